"""Stacks presets, files and flags into one Config."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct, field

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed
from labelguard._config.nodes import Node
from labelguard._config.schema import read_setting
from labelguard._model.config import ClassInfo, Color, Config


class Layer(Struct):
    """The settings of one source. None clears what lower layers set."""

    values: dict[str, Any]
    places: dict[str, str]
    preset: str | None = None
    rule_places: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, nodes: Mapping[str, Node], preset: str | None = None) -> "Layer":
        """Return the layer that these YAML nodes describe, with the place where each key was set."""
        values = {key: read_setting(key, node) for key, node in nodes.items()}
        layer = cls(values, {key: node.where for key, node in nodes.items()}, preset)
        if "rules" in nodes and isinstance(nodes["rules"].value, dict):
            layer.rule_places = {name: level.where for name, level in nodes["rules"].value.items()}
        return layer


def combine(layers: Sequence[Layer], origin: str, file: str | None) -> Config:
    """Return the Config that the layers add up to. Later layers win."""
    values, source = _merge(layers)
    places = {key: source[key].places[key] for key in values if key in source}
    if "classes" in values:
        values["n_classes"] = _class_count(values, places)
    config = Config(
        **values,
        origin=origin,
        file=file,
        preset=next((layer.preset for layer in reversed(layers) if layer.preset), None),
        preset_keys=frozenset(key for key in places if source[key].preset),
        states_category_ids="category_ids" in values,
        classes_file=places.get("classes", "").rsplit(", line ", 1)[0],
        rule_places={name: place for layer in layers for name, place in layer.rule_places.items()},
    )
    # Without classes, a class file may still give the colors.
    if config.classes:
        require_colors(config, places["classes"])
    return config


def _merge(layers: Sequence[Layer]) -> tuple[dict[str, Any], dict[str, Layer]]:
    """Return the value of each key that is set, and the last layer that gave each key."""
    values: dict[str, Any] = {}
    source: dict[str, Layer] = {}
    for layer in layers:
        _drop_outdated(values, layer)
        for key, value in layer.values.items():
            if key == "rules" and value is not None:
                levels = values.get(key, {}) | value
                value = {name: level for name, level in levels.items() if level}
            values[key] = value
            source[key] = layer
        values = {key: value for key, value in values.items() if value is not None}
    return values, source


def _drop_outdated(values: dict[str, Any], layer: Layer) -> None:
    """Drop an inherited `classes` or `n_classes` that the layer's own class map outdates."""
    if "classes" not in values:
        if layer.values.get("classes") and "n_classes" not in layer.values:
            values.pop("n_classes", None)
        return
    old_count = values.get("n_classes")
    new_count = layer.values.get("n_classes")
    if layer.values.get("classes"):
        values.pop("n_classes", None)
    elif new_count and not _agree(values["classes"], new_count, values.get("ignore_index", ())):
        del values["classes"]
    elif "ignore_index" in layer.values and old_count:
        # An inherited name for the old ignore index is no class.
        values["classes"] = {i: info for i, info in values["classes"].items() if 0 <= i < old_count}


def _agree(classes: Mapping[int, ClassInfo], count: int, ignored: Sequence[int]) -> bool:
    """True if the ids in `classes` are those from 0 to `count` - 1, apart from the ignored ones."""
    return classes.keys() - set(ignored) == set(range(count)) - set(ignored)


def _class_count(values: Mapping[str, Any], places: Mapping[str, str]) -> int:
    """Return `n_classes`, as given or as `classes` implies it. Raise ScanError if the two disagree."""
    classes = values["classes"]
    ignored = values.get("ignore_index", ())
    count: int = values.get("n_classes") or max((i for i in classes if i not in ignored), default=0) + 1
    if "n_classes" not in values:
        while count in classes:
            count += 1
    if count <= len(classes) + len(ignored) and _agree(classes, count, ignored):
        return count
    ids = sorted(i for i in classes if i not in ignored)
    if ids == list(range(len(ids))):
        raise ScanError(
            f"{places['classes']}: `classes` names {len(ids)} classes, but `n_classes` is {count}. "
            "Make them agree, or leave `n_classes` out."
        )
    raise ScanError(
        f"{places['classes']}: the ids in `classes` must run from 0 without gaps, and these are "
        f"{listed(ids, 8)}. These are the ids that the loss sees. Use `remap` if the files store other "
        "values, and `ignore_index` for a void id."
    )


def require_colors(config: Config, where: str) -> None:
    """Raise ScanError if colors are looked up, unless each class has one of its own."""
    if config.read_as != "color":
        return
    owners: dict[Color, int] = {}
    for class_id in config.trained_classes() or [0]:
        color = config.classes.get(class_id, ClassInfo()).color
        if color is None:
            raise ScanError(
                f"{where}: `read_as: color` needs a color for every class, and class "
                f"{config.class_label(class_id)} has none. Write `classes` as "
                "{0: {name: road, color: [128, 64, 128]}, ...}."
            )
        if color in owners or color in config.ignore_colors:
            if color in owners:
                rival = f"class {config.class_label(owners[color])}"
            else:
                rival = "`ignore_colors`"
            raise ScanError(
                f"{where}: class {config.class_label(class_id)} and {rival} share the color {list(color)}, "
                "so `read_as: color` cannot tell them apart."
            )
        owners[color] = class_id
