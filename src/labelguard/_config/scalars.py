"""Turns YAML nodes into typed values, or says what was expected."""

import math
import re
import unicodedata
from collections.abc import Collection
from typing import NoReturn

from labelguard._base.secrets import masked, masked_if_url
from labelguard._base.wording import did_you_mean, encodable
from labelguard._config.nodes import Node
from labelguard._model.config import Color

_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")
_QUOTES = "\u2018\u2019\u201c\u201d"


def reject(node: Node, key: str, expected: str, hint: str = "") -> NoReturn:
    """Raise a ScanError that says what `key` must be, and what it is instead."""
    if isinstance(node.value, list):
        found = "a list"
    elif isinstance(node.value, dict):
        found = "a mapping"
    elif node.value:
        found = f"`{masked(node.value)[:60]}`"
    else:
        found = "empty"
    node.fail(f"`{key}` must be {expected}, not {found}.{hint}")


def word(node: Node) -> str:
    """Return a scalar's normalized text, or "" for a list or a mapping.

    This undoes what keyboards and word processors add: wide digits, curly quotes and spaces.
    """
    if not isinstance(node.value, str):
        return ""
    return unicodedata.normalize("NFKC", node.value).replace("\u2212", "-").strip().strip(_QUOTES)


def text(node: Node, key: str) -> str:
    """Return a scalar's stripped text, which must not be empty."""
    if isinstance(node.value, dict):
        reject(node, key, "text", " Put quotes around a pattern that starts with `{`.")
    if not isinstance(node.value, str) or not node.value.strip():
        reject(node, key, "text")
    return node.value.strip()


def path(node: Node, key: str) -> str:
    """Return a path with forward slashes, without curly quotes around it, and without a URL's secrets."""
    return masked_if_url(text(node, key).strip(_QUOTES).replace("\\", "/"))


def can_spell_path(name: str) -> bool:
    """True if a config can hold this path, so that `path` reads it back as it is."""
    return name == name.strip().strip(_QUOTES) and "\\" not in name and encodable(name) == name


def number(node: Node, key: str) -> float:
    """Return a finite number."""
    try:
        value = float(word(node))
    except ValueError:
        reject(node, key, "a number")
    if not math.isfinite(value):
        reject(node, key, "a number")
    return value


def integer(node: Node, key: str, low: int = -(2**63), high: int = 2**63 - 1) -> int:
    """Return a whole number from `low` to `high`. It may be written as 1_000, 1000.0, 0x3e8 or 1e3."""
    digits = word(node).replace("_", "")
    if re.fullmatch(r"[+-]?\d{1,30}(\.0*)?", digits):
        value = int(digits.partition(".")[0])
    elif re.fullmatch(r"0x[0-9a-fA-F]{1,30}", digits):
        value = int(digits, 16)
    elif re.fullmatch(r"\d{1,9}(\.\d+)?[eE]\+?\d{1,2}", digits) and float(digits).is_integer():
        value = int(float(digits))
    else:
        reject(node, key, "a whole number")
    if value < low:
        reject(node, key, f"at least {low:,}")
    if value > high:
        reject(node, key, f"at most {high:,}")
    return value


def boolean(node: Node, key: str) -> bool:
    spelled = word(node).lower()
    if spelled not in _TRUE + _FALSE:
        reject(node, key, "true or false")
    return spelled in _TRUE


def choice(node: Node, key: str, choices: Collection[str]) -> str:
    """Return the one of `choices` that the node names, in any letter case and with `_` for `-`."""
    spelled = word(node).lower().replace("_", "-")
    if spelled not in choices:
        reject(node, key, "one of " + ", ".join(choices), did_you_mean(spelled, choices))
    return spelled


def items(node: Node) -> list[Node]:
    """Return the items of a list. A single value stands for a list of one."""
    if isinstance(node.value, list):
        return node.value
    return [node]


def mapping(node: Node, key: str, example: str) -> dict[str, Node]:
    """Return the entries of a mapping. The message for anything else shows `example`."""
    if not isinstance(node.value, dict):
        reject(node, key, f"a mapping such as {example}")
    for name, value in node.value.items():
        if ":" in name and value.is_null:
            value.fail(f"`{name}` needs a space after its colon.")
    return node.value


def by_integer(node: Node, key: str, example: str) -> dict[int, Node]:
    """Return the entries of a mapping whose keys are distinct whole numbers."""
    entries: dict[int, Node] = {}
    for spelled, value in mapping(node, key, example).items():
        entry_id = integer(Node(spelled, value.where), f"{key} id")
        if entry_id in entries:
            value.fail(f"`{key}` gives {entry_id} twice.")
        entries[entry_id] = value
    return entries


def color(node: Node, key: str) -> Color:
    """Return a color that is given as "#rrggbb", or as three numbers in a list or in text."""
    if re.fullmatch(r"#[0-9a-fA-F]{6}", word(node)):
        red, green, blue = bytes.fromhex(word(node)[1:])
        return red, green, blue
    parts = node.value
    if isinstance(parts, str):
        parts = [Node(part, node.where) for part in re.split(r"[,\s]+", word(node).strip("()"))]
    if not isinstance(parts, list) or len(parts) != 3:
        reject(node, key, 'a color such as [128, 64, 128] or "#804080" (with the quotes)')
    red, green, blue = (integer(part, key, 0, 255) for part in parts)
    return red, green, blue
