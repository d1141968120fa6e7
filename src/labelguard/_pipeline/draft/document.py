"""The text of a drafted config."""

import textwrap
from dataclasses import dataclass, field

from labelguard._base.wording import listed, printable
from labelguard._config.nodes import from_python, yaml_scalar
from labelguard._config.overrides import flow
from labelguard._config.schema import KEYS
from labelguard._model.config import ClassInfo, Config

_ALWAYS = ("labels", "images", "n_classes", "ignore_index")
_WHEN_SET = ("read_as",)
_REMARKS = {
    "n_classes": "the number of outputs that your model has",
    "ignore_index": "must equal your loss's ignore_index",
    "read_as": "only if your loader really looks the colors up",
}


@dataclass
class Draft:
    root: str
    config: Config
    given: set[str]
    label_places: list[str]
    image_places: list[str]
    notes: list[str] = field(default_factory=list)
    extends: str | None = None
    """A trainer's file, which says all that the draft would."""


def render(draft: Draft) -> str:
    config = draft.config
    lines = [
        "# Drafted by `labelguard init` from the data alone. Make it describe your loader and your loss.",
        f"root: {_text(draft.root)}",
    ]
    if draft.extends:
        lines.append(f"extends: {_text(draft.extends)}")
    for key, places in (("labels", draft.label_places), ("images", draft.image_places)):
        if places and getattr(config, key) is None:
            lines.append(f"# {key} are detected: {printable(listed(places, 2))}")
    for key in dict.fromkeys([*_ALWAYS, *KEYS]):
        value = getattr(config, key)
        is_set = key in draft.given or (
            not draft.extends and key in _ALWAYS + _WHEN_SET and value != getattr(Config(), key)
        )
        if is_set and key not in ("root", "classes"):
            single = key == "ignore_index" and len(value) == 1
            remark = f"  # {_REMARKS[key]}" if key in _REMARKS and key not in draft.given else ""
            lines.append(f"{key}: {flow(from_python(value[0] if single else value, key))}{remark}")
    if config.ignore_colors and "ignore_colors" not in draft.given:
        lines.append(f"ignore_colors: {[list(color) for color in config.ignore_colors]}")
    if config.classes and (not draft.extends or "classes" in draft.given):
        lines += ["classes:", *(f"  {class_id}: {_entry(info)}" for class_id, info in config.classes.items())]
    for note in draft.notes:
        lines += textwrap.wrap(
            printable(note), 110, initial_indent="# ", subsequent_indent="#   ", break_on_hyphens=False
        )
    return "\n".join(lines) + "\n"


def _text(text: str) -> str:
    """Quoted also where another YAML reader would take it for a number or a truth value."""
    plain = yaml_scalar(text)
    typed = plain[0] in "-0123456789" or plain.lower() in (
        "yes",
        "no",
        "on",
        "off",
        "true",
        "false",
        "y",
        "n",
    )
    return f'"{plain}"' if typed else plain


def _entry(info: ClassInfo) -> str:
    name = _text(info.name) if info.name else None
    if info.color is None:
        return name or "{}"
    return "{" + (f"name: {name}, " if name else "") + f"color: {list(info.color)}}}"
