"""Flags and keyword arguments, in the form that config files take."""

from collections.abc import Mapping, Sequence

from labelguard._base.errors import ScanError
from labelguard._config.nodes import Node, from_python, parse_yaml, yaml_scalar
from labelguard._config.schema import PATH_KEYS

OWN_FLAGS = ("n_classes", "ignore_index", "labels", "images", "read_as", "label_format")


def from_keywords(settings: Mapping[str, object]) -> dict[str, Node]:
    return {key: from_python(value, f"argument {key}") for key, value in settings.items()}


def from_flags(
    flags: Mapping[str, str | Sequence[str] | None], assignments: Sequence[str]
) -> dict[str, Node]:
    """`flags` holds the keys that have a flag of their own; `assignments` are those of --set."""
    nodes: dict[str, Node] = {}
    for assignment in assignments:
        key, equals, spelled = assignment.partition("=")
        if not equals:
            raise ScanError(f"--set {assignment}: write it as KEY=VALUE, such as --set threshold=127.")
        key, dot, entry = key.strip().partition(".")
        key = key.replace("-", "_")
        node = _value(key, spelled, f"--set {key}")
        if dot:
            node = Node({entry: node}, node.where)
        earlier = nodes[key].value if key in nodes else None
        if (dot or key == "rules") and isinstance(earlier, dict) and isinstance(node.value, dict):
            node = Node(earlier | node.value, node.where)
        nodes[key] = node
    for key, given in flags.items():
        where = "--" + key.replace("_", "-")
        if isinstance(given, str):
            nodes[key] = Node(given, where)
        elif given:
            parts = [Node(part, where) for text in given for part in text.split(",")]
            nodes[key] = parts[0] if len(parts) == 1 else Node(parts, where)
    return nodes


def _value(key: str, spelled: str, where: str) -> Node:
    # To YAML, a pattern that starts with `{` is a mapping and one that starts with `*` an alias.
    if key in PATH_KEYS and not spelled.lstrip().startswith(("[", '"', "'")):
        return Node(spelled, where)
    return parse_yaml(spelled, where, numbered=False)


def to_flags(overrides: Mapping[str, Node]) -> list[str]:
    """Command-line words that give these overrides again, for commands that messages suggest."""
    words = []
    for key, node in overrides.items():
        if key in OWN_FLAGS and isinstance(node.value, str) and not node.is_null:
            words += ["--" + key.replace("_", "-"), node.value]
        elif key == "ignore_index" and isinstance(node.value, list) and node.value:
            words += [word for item in node.value for word in ("--ignore-index", flow(item))]
        elif key in PATH_KEYS and isinstance(node.value, str) and not node.is_null:
            words += ["--set", f"{key}={node.value}"]
        else:
            words += ["--set", f"{key}={flow(node)}"]
    return words


def flow(node: Node) -> str:
    if isinstance(node.value, list):
        return "[" + ", ".join(map(flow, node.value)) + "]"
    if isinstance(node.value, dict):
        entries = (f"{yaml_scalar(key)}: {flow(item)}" for key, item in node.value.items())
        return "{" + ", ".join(entries) + "}"
    return "null" if node.is_null else yaml_scalar(node.value)
