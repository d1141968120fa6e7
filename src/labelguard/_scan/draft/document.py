"""The text of a drafted config."""

import textwrap
from dataclasses import dataclass, field

from labelguard._base.wording import listed, printable
from labelguard._config.nodes import from_python, yaml_scalar
from labelguard._config.overrides import flow
from labelguard._config.schema import KEYS
from labelguard._model.config import ClassInfo, Config

_LEADING_KEYS = ("labels", "images", "n_classes", "ignore_index")
"""These are written whenever they differ from the default, and the others only if the user gave them."""
_REMARKS = {
    "n_classes": "the number of outputs that your model has",
    "ignore_index": "must equal your loss's ignore_index",
}
_YAML_BOOLEANS = ("yes", "no", "on", "off", "true", "false", "y", "n")
_COMMENT = textwrap.TextWrapper(110, initial_indent="# ", subsequent_indent="#   ", break_on_hyphens=False)


@dataclass
class Draft:
    """A config that `init` is putting together, with the comments that go into its file."""

    root: str
    config: Config
    given: set[str]
    """The keys that the user set. They are written as they are."""
    label_places: list[str]
    image_places: list[str]
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    """The notes that bear on the number of classes, which a scan without a class map shows too."""
    extends: str | None = None
    """A trainer's file, which already holds all the settings that could be inferred."""
    inherits_root: bool = False
    """That file names the same root, so the draft follows it when it changes."""
    heading: str = (
        "Drafted by `labelguard init` from the data alone. Edit it to match your loader and your loss."
    )


def render(draft: Draft) -> str:
    """Return the draft as the text of a YAML file."""
    lines = [f"# {draft.heading}"]
    if not draft.inherits_root:
        lines.append(f"root: {_yaml_string(draft.root)}")
    if draft.extends:
        lines.append(f"extends: {_yaml_string(draft.extends)}")
    for key, places in (("labels", draft.label_places), ("images", draft.image_places)):
        if places and getattr(draft.config, key) is None:
            lines.append(f"# {key} are detected: {printable(listed(places, 2))}")
    for key in dict.fromkeys([*_LEADING_KEYS, *KEYS]):
        if key not in ("root", "classes") and _is_written(draft, key):
            lines.append(_setting_line(draft, key))
    lines += _class_lines(draft)
    for note in (*draft.caveats, *draft.notes):
        lines += _COMMENT.wrap(printable(note))
    return "\n".join(lines) + "\n"


def _is_written(draft: Draft, key: str) -> bool:
    """True if the user gave this key, or it was inferred to differ from the default."""
    if key in draft.given:
        return True
    if draft.extends or key not in _LEADING_KEYS:
        return False
    return bool(getattr(draft.config, key) != getattr(Config(), key))


def _setting_line(draft: Draft, key: str) -> str:
    """Return `key: value`, with a remark if the value was inferred and needs checking."""
    value = getattr(draft.config, key)
    if key == "ignore_index" and len(value) == 1:
        value = value[0]
    line = f"{key}: {flow(from_python(value, key))}"
    if key in _REMARKS and key not in draft.given:
        line += f"  # {_REMARKS[key]}"
    return line


def _class_lines(draft: Draft) -> list[str]:
    """Return the lines for `ignore_colors` and `classes`."""
    config = draft.config
    lines = []
    if config.ignore_colors and "ignore_colors" not in draft.given:
        lines.append(f"ignore_colors: {[list(color) for color in config.ignore_colors]}")
    if config.classes and (not draft.extends or "classes" in draft.given):
        lines.append("classes:")
        for class_id, info in config.classes.items():
            lines.append(f"  {class_id}: {_class_entry(info)}")
    return lines


def _class_entry(info: ClassInfo) -> str:
    """Return a class as YAML: its name alone, or a mapping if it has a color or no name."""
    if info.name and info.color is None:
        return _yaml_string(info.name)
    fields = []
    if info.name:
        fields.append(f"name: {_yaml_string(info.name)}")
    if info.color is not None:
        fields.append(f"color: {list(info.color)}")
    return "{" + ", ".join(fields) + "}"


def _yaml_string(text: str) -> str:
    """Return the text as a YAML scalar, quoted also where another reader would see a number or a boolean."""
    scalar = yaml_scalar(text)
    if scalar[0] in "-0123456789" or scalar.lower() in _YAML_BOOLEANS:
        return f'"{scalar}"'
    return scalar
