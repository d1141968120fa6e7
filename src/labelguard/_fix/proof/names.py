"""Proves that a file which is rewritten for another number of classes gives no label another's name."""

from collections.abc import Iterator

from labelguard._config.loading import load_config
from labelguard._fix.plan import Plan, WholePlan
from labelguard._formats.class_files import has_background
from labelguard._model.config import ClassInfo, Config
from labelguard._model.value_map import ValueMap
from labelguard._storage import join
from labelguard._survey import Survey


def name_differences(whole: WholePlan, after: Survey, out: str) -> Iterator[str]:
    for plan in whole.plans:
        # Names that the user has given are proved with the classes.
        if plan.config.traits.classes_by == "id" and not plan.origin.target.names() and not plan.translation:
            for file, old, new in _namings(plan, after, out):
                if old.names_by_id() != new.names_by_id():
                    yield from dict.fromkeys(_misnamed(plan, file, old, new))


def _namings(plan: Plan, after: Survey, out: str) -> Iterator[tuple[str, Config, Config]]:
    """Yield each file that names the source's classes, with what it says there and in the output."""
    if plan.config.trainer and after.config.trainer and plan.config.trainer.sources is None:
        file = plan.config.trainer.file
        old = load_config(file, {}, plan.store, plan.origin.source.paths, search=False)
        yield file, old, load_config(after.config.trainer.file, {}, plan.store, [out], search=False)
    for file, names in plan.survey.dataset.class_lists.items():
        path = join(out, plan.layout.name(file)) if plan.layout.holds(file) else ""
        if new_names := after.dataset.class_lists.get(path):
            old, new = (
                Config(n_classes=len(one), classes=dict(enumerate(map(ClassInfo, one))))
                for one in (names, new_names)
            )
            yield file, old, new


def _misnamed(plan: Plan, file: str, old: Config, new: Config) -> Iterator[str]:
    """That each label has the id of its meaning is proved with the classes."""
    own_id, old_names, new_names = ValueMap.of(old).apply, old.names(), new.names()
    for stored, meaning in plan.meanings:
        class_id, old_id = meaning.class_id, own_id(stored)[0]
        if class_id is None or class_id not in new_names or stored in plan.mapped.left_out:
            continue
        name = old_names.get(old_id, old_id) if isinstance(old_id, int) else old_id
        joins_background = class_id == 0 and plan.config.unit == "pixel" and has_background(new.classes)
        if name != new_names[class_id] and not joins_background:
            yield f"what {file} calls `{name}` would be `{new_names[class_id]}`"
