"""Decides what a trainer's file or a class file has to call the classes of the new labels."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from labelguard._fix.classes.renumbering import needs_names
from labelguard._fix.plan import Plan
from labelguard._fix.planning.mapped_numbers import refuse_unclear_merges
from labelguard._formats.class_files import ClassFile, has_background
from labelguard._model.config import ClassInfo, Config
from labelguard._model.value_map import Value, ValueMap
from labelguard._survey.naming import loosely


def names_for_trainer(plan: Plan, own: Config) -> tuple[str, ...]:
    """Return the new names of a trainer's file whose own settings are `own`, or none if it keeps its own."""
    config = plan.written_config
    if plan.new_names:
        return plan.new_names
    if config.n_classes in (None, own.n_classes):
        return ()
    # Where the user's loader renumbers, the file goes on describing the stored ids.
    is_read_alike = (config.remap, config.reduce_zero_label) == (own.remap, own.reduce_zero_label)
    return _followed(plan, own, own.origin) if is_read_alike or plan.applied_steps else ()


def names_for_class_file(plan: Plan, file: ClassFile) -> tuple[str, ...] | None:
    """Return the new names of a class file. None means that it is still true, and () that none are known."""
    config, is_judged = plan.written_config, file.path in plan.survey.dataset.class_lists
    is_recounted = config.n_classes not in (None, len(file.classes))
    if plan.new_names and config.renumbers:
        # The file may name the stored ids, and the new names are of those that the loss receives.
        return ()
    if plan.new_names or plan.task.to_masks or (plan.applied_steps and not (is_judged and is_recounted)):
        return plan.new_names
    if plan.config.traits.classes_by != "id":
        return _beside_names(plan, file, is_judged=is_judged)
    return None if file.problem else _beside_ids(plan, file, is_judged=is_judged)


def _beside_ids(plan: Plan, file: ClassFile, *, is_judged: bool) -> tuple[str, ...] | None:
    config = plan.written_config
    moved = {old for old, meaning in plan.meanings if old != meaning.value}
    if not file.names and not moved.isdisjoint(file.classes):
        # Its own ids have gaps or start above 0, and the masks no longer hold them.
        return ()
    if config.n_classes in (None, len(file.classes)):
        return None
    if is_judged and not config.renumbers:
        return _followed(plan, Config(n_classes=len(file.classes), classes=file.classes), file.path)
    # A list may leave the background out, or name the stored ids, so its names cannot be followed.
    is_moved = plan.mapped.colors or not moved.isdisjoint([*file.classes, len(file.classes)])
    return () if is_moved and not config.names() else None


def _beside_names(plan: Plan, file: ClassFile, *, is_judged: bool) -> tuple[str, ...] | None:
    """The labels hold names, so only this file tells a converter their ids."""
    config, by_name = plan.written_config, plan.config.traits.classes_by == "name"
    if by_name and plan.task.maps and not plan.config.names_found:
        return ()
    if is_judged:
        return renamed_lists(plan).get(file.path)
    if file.problem or config.renumbers:
        return None
    if not config.names():
        return _renamed(plan, file.names) if by_name else None
    return None if _listed(file.classes) == _listed(config.classes) else tuple(config.names_by_id())


def renamed_lists(plan: Plan) -> dict[str, tuple[str, ...]]:
    """Return the new names of the lists that the labels' names are held to, where `--map` brings any in."""
    if plan.config.traits.classes_by != "name" or plan.task.to_masks:
        return {}
    lists = plan.survey.dataset.class_lists
    return {path: new for path, names in lists.items() if (new := _renamed(plan, names))}


def _listed(classes: Mapping[int, ClassInfo]) -> list[str]:
    """Return the names in the order of their ids, without a background."""
    real = (one for _, one in sorted(classes.items()) if not has_background({0: one}))
    return [loosely(one.name or "") for one in real]


def _renamed(plan: Plan, names: Sequence[str]) -> tuple[str, ...] | None:
    """Return a list with the names that `--map` brings in. A name goes only if the config has no room."""
    new_names, asked = _with_new_names(plan, names), plan.mapped.values
    gone = asked.keys() - {new for old, new in asked.items() if old not in plan.mapped.left_out}
    if plan.survey.dataset.class_folders and list(names) == sorted(names):
        # The ids of folders are their places in sorted order.
        new_names = sorted(name for name in new_names if name not in gone)
    elif (count := plan.written_config.n_classes) and len(new_names) > count and gone.intersection(new_names):
        new_names = [name for name in new_names if name not in gone]
        # The count may leave the background out.
        if len(_listed(dict(enumerate(map(ClassInfo, new_names))))) > count:
            return ()
    return None if new_names == list(names) else tuple(new_names)


def _with_new_names(plan: Plan, names: Sequence[str]) -> list[str]:
    new_names, asked = list(names), plan.mapped.values
    for old, new in asked.items():
        is_unknown = old not in names and old not in plan.survey.ids_by_stored
        if is_unknown or new in new_names or new in (old, plan.config.traits.void_name):
            continue
        if old in new_names and old not in asked.values():
            new_names[new_names.index(str(old))] = str(new)
        else:
            new_names.append(str(new))
    return new_names


def _followed(plan: Plan, own: Config, file: str) -> tuple[str, ...]:
    """Return the config's names or, if it only counts its classes, each name of `own` where its labels went.

    A class that is new, or made of several, is called by its id. Raise ScanError if the names are in doubt.
    """
    config = plan.written_config
    if config.names() and not config.names_found:
        return tuple(config.names_by_id())
    own_id = ValueMap.of(own).apply
    moves = {(own_id(stored)[0], new) for stored, new in plan.final_classes}
    held = {old for old, _ in moves}
    if reason := _doubt(plan, own, moves):
        raise needs_names(file, reason)
    sources: dict[Value | None, list[str]] = defaultdict(list)
    for old, name in own.names().items():
        for new in (new for one, new in moves if one == old):
            sources[new].append(name)
    for old in sorted(own.names().keys() - held - plan.mapped.left_out):
        # A class without labels takes only a place that has none either.
        place = plan.survey.id_map.apply(plan.mapped.values.get(old, old))[0]
        if all(place != taken for _, taken in moves):
            sources[place].append(own.class_name(old))
    if config.unit == "pixel" and (0, 0) in moves and has_background(own.classes):
        sources[0] = [own.class_name(0)]
    return tuple(sources[i][0] if len(sources[i]) == 1 else str(i) for i in range(config.n_classes or 0))


def _doubt(plan: Plan, own: Config, moves: Collection[tuple[Value, int | None]]) -> str | None:
    """Return why the names of `own` cannot follow these moves from its ids to the new ones, if so."""
    held = {old for old, _ in moves}
    if len(moves) > len(held):
        return "one of its classes becomes several"
    # Labels in doubt have no final class.
    own_id = ValueMap.of(own).apply
    held.update(own_id(value)[0] for _, facts in plan.survey.object_labels for value in facts.stored)
    unnamed = held - {*range(own.n_classes or 0), *own.ignore_index, *plan.config.ignore_index}
    if own.n_classes in unnamed and 0 not in held:
        return "the labels seem to count from 1, and the names count from 0"
    if all(new in (None, old) for old, new in moves):
        return None
    if plan.origin.is_merge:
        return "each dataset of a merge is renumbered by itself"
    if unnamed:
        return f"it has no name for the {min(unnamed)} that the labels hold"
    refuse_unclear_merges(plan, own.n_classes, {})
    return None
