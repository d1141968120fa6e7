"""Decides what a trainer's file or a class file has to call the classes of the new labels."""

from collections import defaultdict
from collections.abc import Mapping

from labelguard._fix.plan import Plan
from labelguard._formats.class_files import ClassFile, has_background
from labelguard._model.config import ClassInfo, Config
from labelguard._survey.naming import loosely


def names_for_trainer(plan: Plan, own: Config) -> tuple[str, ...]:
    """Return the new names of a trainer's file whose own settings are `own`, or none if it keeps its own."""
    config = plan.written_config
    if plan.new_names:
        return plan.new_names
    # Where the user's loader renumbers, the file goes on describing the stored ids.
    is_read_alike = (config.remap, config.reduce_zero_label) == (own.remap, own.reduce_zero_label)
    if config.n_classes in (None, own.n_classes) or not is_read_alike:
        return ()
    return _followed(plan, own.names())


def names_for_class_file(plan: Plan, file: ClassFile) -> tuple[str, ...] | None:
    """Return the new names of a class file. None means that it is still true, and () that none are known."""
    config = plan.config
    is_renamed = config.traits.classes_by == "name" and plan.task.maps and not config.names_found
    if plan.translation or plan.applied_steps or plan.task.to_masks or is_renamed:
        return plan.new_names
    config, is_judged = plan.written_config, file.path in plan.survey.dataset.class_lists
    if file.problem or not config.n_classes or config.remap or config.reduce_zero_label:
        return None
    if plan.config.traits.classes_by != "id":
        # The labels hold names, so only this file tells a converter their ids.
        is_true = is_judged or not config.names() or _listed(file.classes) == _listed(config.classes)
        return None if is_true else tuple(config.names_by_id())
    if len(file.classes) == config.n_classes:
        return None
    if is_judged:
        return _followed(plan, dict(enumerate(file.names)))
    # Beside masks, a list may leave the background out, so its names cannot be followed.
    is_moved = not config.names() and not file.classes.keys().isdisjoint(plan.mapped.values)
    return () if is_moved else None


def _listed(classes: Mapping[int, ClassInfo]) -> list[str]:
    """Return the names in the order of their ids, without a background."""
    real = (one for _, one in sorted(classes.items()) if not has_background({0: one}))
    return [loosely(one.name or "") for one in real]


def _followed(plan: Plan, old_names: Mapping[int, str]) -> tuple[str, ...]:
    """Return the config's names or, if it only counts its classes, the old ones where `--map` takes them.

    A class that is new, or made of several, is called by its id.
    """
    config, mapped = plan.written_config, plan.mapped
    if config.names():
        return tuple(config.names_by_id())
    sources: dict[object, list[str]] = defaultdict(list)
    # Behind a loader's mapping, the numbers in `--map` are no class ids.
    if not (config.remap and mapped.values):
        for old_id in old_names.keys() - mapped.left_out:
            sources[mapped.values.get(old_id, old_id)].append(old_names[old_id])
    ids = range(config.n_classes or 0)
    return tuple(sources[i][0] if len(sources[i]) == 1 else str(i) for i in ids)
