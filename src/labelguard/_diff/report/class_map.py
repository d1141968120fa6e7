"""Says how the class map has changed."""

from collections.abc import Iterator

from labelguard._base.wording import listed, spelled
from labelguard._model.config import Config

_KEYS = (
    "n_classes",
    "ignore_index",
    "ignore_colors",
    "read_as",
    "threshold",
    "reduce_zero_label",
    "remap_default",
    "category_ids",
    "array_key",
    "channel_axis",
    "exclude",
)


def class_map_changes(old: Config, new: Config) -> Iterator[tuple[str, str, str]]:
    """Yield each setting that differs, with its old and its new value."""
    for key in _KEYS:
        if getattr(old, key) != getattr(new, key):
            yield key, _shown(getattr(old, key)), _shown(getattr(new, key))
    for class_id in sorted(old.classes.keys() | new.classes.keys()):
        was, now = old.classes.get(class_id), new.classes.get(class_id)
        if (was and was.name) != (now and now.name):
            yield f"class {class_id}", _shown(was and was.name), _shown(now and now.name)
        if was and now and was.color != now.color:
            yield f"color of class {class_id}", _shown(was.color), _shown(now.color)
    for stored in sorted(old.remap.keys() | new.remap.keys()):
        if old.remap.get(stored) != new.remap.get(stored):
            yield f"remap of {stored}", _shown(old.remap.get(stored)), _shown(new.remap.get(stored))
    for rule in sorted(old.rules.keys() | new.rules.keys()):
        if old.rules.get(rule) != new.rules.get(rule):
            yield f"rule {rule}", old.rules.get(rule, "default"), new.rules.get(rule, "default")


def _shown(value: object) -> str:
    if value is None or value == ():
        return "none"
    if isinstance(value, tuple) and isinstance(value[0], str):
        return listed(value)
    return spelled(value)
