"""Flags and keyword arguments, in the form that config files take."""

from collections.abc import Collection, Mapping, Sequence

from labelguard._base.errors import ScanError
from labelguard._base.secrets import masked_if_url
from labelguard._config.nodes import Node, from_python, parse_yaml, yaml_scalar
from labelguard._config.schema import PATH_KEYS

CLASS_MAP_FLAGS = ("n_classes", "ignore_index")
OWN_FLAGS = (*CLASS_MAP_FLAGS, "labels", "images", "read_as", "label_format")


def from_keywords(settings: Mapping[str, object]) -> dict[str, Node]:
    """Return the settings that the Python API's keyword arguments give."""
    return {key: from_python(value, f"argument {key}") for key, value in settings.items()}


def from_flags(
    flags: Mapping[str, str | Sequence[str] | None], assignments: Sequence[str]
) -> dict[str, Node]:
    """Return the settings that a command line gives.

    `flags` holds the keys that have a flag of their own. They override `assignments`, the values of --set.
    """
    nodes = _from_assignments(assignments)
    for key, given in flags.items():
        where = _flag_name(key)
        if isinstance(given, str):
            nodes[key] = Node(given, where)
        elif given:
            parts = [Node(part, where) for part in ",".join(given).split(",")]
            if len(parts) == 1:
                nodes[key] = parts[0]
            else:
                nodes[key] = Node(parts, where)
    return nodes


def _flag_name(key: str) -> str:
    return "--" + key.replace("_", "-")


def _from_assignments(assignments: Sequence[str]) -> dict[str, Node]:
    """Return the settings of --set. `KEY.ENTRY=VALUE` and `rules=...` add to an earlier mapping."""
    nodes: dict[str, Node] = {}
    for assignment in assignments:
        key, equals, spelled = assignment.partition("=")
        if not equals:
            raise ScanError(f"--set {assignment}: write it as KEY=VALUE, such as --set threshold=127.")
        key, dot, entry = key.strip().partition(".")
        key = key.replace("-", "_")
        node = _parse_value(key, spelled, f"--set {key}")
        if dot:
            node = Node({entry: node}, node.where)
        if key in nodes and (dot or key == "rules"):
            earlier = nodes[key].value
            if isinstance(earlier, dict) and isinstance(node.value, dict):
                node = Node(earlier | node.value, node.where)
        nodes[key] = node
    return nodes


def _parse_value(key: str, spelled: str, where: str) -> Node:
    """Parse the VALUE of --set as YAML, unless it is a bare path or pattern."""
    # To YAML, a pattern that starts with `{` is a mapping and one that starts with `*` an alias.
    if key in PATH_KEYS and _is_bare(spelled):
        return Node(spelled, where)
    return parse_yaml(spelled, where, numbered=False)


def _is_bare(spelled: str) -> bool:
    """True unless the text starts as a YAML list or in quotes."""
    return not spelled.lstrip().startswith(("[", '"', "'"))


def to_flags(overrides: Mapping[str, Node], own_flags: Collection[str] = OWN_FLAGS) -> list[str]:
    """Return the command-line words that give these overrides again, for the commands in messages."""
    words = []
    for key, node in overrides.items():
        # Without its quotes, a folder named `null` would clear the setting.
        text = None
        if isinstance(node.value, str) and not Node(node.value, node.where).is_null:
            text = node.value
        if key in own_flags and text:
            words += [_flag_name(key), text]
        elif key == "ignore_index" and isinstance(node.value, list) and node.value:
            for item in node.value:
                words += ["--ignore-index", flow(item)]
        elif key in PATH_KEYS and text and _is_bare(text):
            words += ["--set", f"{key}={text}"]
        else:
            words += ["--set", f"{key}={flow(node)}"]
    return list(map(masked_if_url, words))


def flow(node: Node, keep_quotes: bool = False) -> str:
    """Return a node as YAML on one line. Trainers need `keep_quotes`: to them, `"1"` and `1` differ."""
    if isinstance(node.value, list):
        return "[" + ", ".join(flow(item, keep_quotes) for item in node.value) + "]"
    if isinstance(node.value, dict):
        entries = (f"{yaml_scalar(key)}: {flow(item, keep_quotes)}" for key, item in node.value.items())
        return "{" + ", ".join(entries) + "}"
    if node.is_null:
        return "null"
    scalar = yaml_scalar(node.value)
    return f'"{scalar}"' if keep_quotes and node.quoted and scalar == node.value else scalar
