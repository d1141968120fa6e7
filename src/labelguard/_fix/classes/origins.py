"""Decides under which config each PATH is read."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._config.command_lines import CommandLines
from labelguard._fix.classes.own_names import (
    OwnClasses,
    own_classes,
    require_agreement,
    with_own_layout,
)
from labelguard._fix.classes.remaining_names import with_remaining_names
from labelguard._measure.meter import Options
from labelguard._model.config import LOADER_STEPS, ClassInfo, Config
from labelguard._model.results import Finding
from labelguard._scan.class_file import Naming, loose_names
from labelguard._scan.source import Source
from labelguard._survey import Survey
from labelguard._survey.naming import loosely


@dataclass(frozen=True)
class Origin:
    """One PATH with files that describe it, or all the PATHs that have none."""

    source: Source
    """With the config to read it under."""
    target: Config
    """The same, with the classes to write it under."""
    naming: Naming | None = None
    """Set if its labels are to be taken from these names to the target's."""
    rivals: Sequence[Naming] = ()
    is_merge: bool = False
    """The user has given several PATHs."""


def origins_of(source: Source, options: Options, maps: Sequence[str]) -> list[Origin]:
    """Return the parts of the work that are read apart, in the order of the PATHs."""
    is_merge = len(source.paths) > 1
    if not is_merge and maps and source.config.n_classes and not source.config.classes:
        source = replace_fields(source, config=with_remaining_names(source, options, maps))
    if not is_merge and not any(info.name for info in source.config.classes.values()):
        return [Origin(source, source.config)]
    described = {root: own for root in source.paths if (own := own_classes(source, root, options))}
    if is_merge:
        source = replace_fields(source, config=_with_shared_names(source.config, described))
    origins = [_origin(source, root, own) for root, own in described.items()]
    if others := tuple(root for root in source.paths if root not in described):
        config = with_own_layout(source, others[0], Config())
        origins.append(Origin(replace_fields(source, paths=others, config=config), config))
    origins.sort(key=lambda origin: source.paths.index(origin.source.paths[0]))
    return [replace(origin, is_merge=is_merge) for origin in origins]


def _with_shared_names(config: Config, described: Mapping[str, OwnClasses]) -> Config:
    """Return the config of a merge. Raise ScanError if the datasets differ, and it cannot settle that."""
    namings = [own.naming for own in described.values() if own.naming]
    if not namings or (config.names() and not config.renumbers):
        return config
    first = namings[0]
    if other := next(
        (one for one in namings if loose_names(one.classes) != loose_names(first.classes)), None
    ):
        if config.names():
            raise ScanError(
                f"{first.file} and {other.file} number their classes differently, so the `remap` or "
                "`reduce_zero_label` of one config cannot hold for both. Merge them without it, with --map."
            )
        names = [info.name or "" for naming in namings for info in naming.classes.values()]
        raise _needs_a_config(f"{first.file} and {other.file}", names)
    return config if config.classes or config.renumbers else _with_names_of(first, config, described)


def _with_names_of(first: Naming, config: Config, described: Mapping[str, OwnClasses]) -> Config:
    """Return the config with the names on which the datasets agree, unless it has another count."""
    count = max(first.classes) + 1
    if config.n_classes not in (None, count):
        return config
    own = next(own for own in described.values() if own.naming)
    stated = own.config if own.config.classes else replace(config, n_classes=count, classes=first.classes)
    ignore_index = config.ignore_index or stated.ignore_index or first.voids
    return replace(config.with_classes_of(stated), ignore_index=ignore_index, classes_file=first.file)


def refuse_differing_names(surveys: Sequence[Survey], findings: Sequence[Finding]) -> None:
    """Raise ScanError if labels that name their own classes differ in a merge without a config."""
    config = surveys[0].config
    if not config.names_found or config.traits.classes_by == "id":
        return
    lists: dict[str, set[str]] = {root: set() for survey in surveys for root in survey.dataset.roots}
    for sample, facts in chain.from_iterable(survey.object_labels for survey in surveys):
        if sample.root in lists:
            names = [one.name for one in facts.categories if not one.is_parent]
            lists[sample.root].update(names or map(str, facts.stored))
    rules = {"class-map-mismatch", "category-order"}
    if len(set(map(frozenset, lists.values()))) > 1:
        rules.add("unknown-class")
    were_read_apart = any(survey.config.names() != config.names() for survey in surveys)
    if were_read_apart or any(finding.rule in rules for finding in findings):
        names = [*config.names().values(), *sorted(set().union(*lists.values()))]
        raise _needs_a_config(" and ".join(lists), names)


def _needs_a_config(sources: str, names: Sequence[str]) -> ScanError:
    distinct = {loosely(name): name for name in names if name}
    return ScanError(
        f"{sources} give different classes. Write those of the merged dataset into a file such as "
        "common.yaml, and add --config common.yaml:\n"
        f"  classes: {json.dumps(list(distinct.values()), ensure_ascii=False)}"
    )


def _origin(source: Source, root: str, own: OwnClasses) -> Origin:
    is_merge = len(source.paths) > 1
    target = with_own_layout(source, root, own.config)
    as_given = target if is_merge else replace(source.config, exclude=target.exclude)
    unchanged = Origin(replace_fields(source, paths=(root,), config=as_given), as_given)
    if own.label_format.classes_by != "id":
        return unchanged
    naming = own.naming
    if naming is None and is_merge and own.config.loader_steps() and target.n_classes:
        classes = {i: ClassInfo(target.class_name(i)) for i in range(target.n_classes)}
        naming = Naming(own.config.file or "", classes)
    if naming is None or not target.n_classes or (own.naming and not _can_match(naming, target)):
        return unchanged
    reading = _reading(source, own, naming, target)
    if reading is None:
        return unchanged
    # Merged masks need one palette, whatever their ids.
    needs_palette = is_merge and own.label_format.unit == "pixel" and not target.loader_steps()
    if _reads_alike(reading, target) and not own.rivals and not needs_palette:
        return unchanged
    # Advice on its values is in its own numbers, so it is advice to repair this dataset alone.
    commands = CommandLines((root,), None, {}, source.commands.out, can_link=source.commands.can_link)
    return Origin(Source(source.store, (root,), reading, commands), target, naming, own.rivals)


def _can_match(naming: Naming, target: Config) -> bool:
    """False if the config calls its classes by their ids, unless those numbers are the source's names."""
    numbers = {info.name for info in target.classes.values()}
    return bool(target.names()) or all(info.name in numbers for info in naming.classes.values())


def _reading(source: Source, own: OwnClasses, naming: Naming, target: Config) -> Config | None:
    """Return the config that gives the labels their own names, or None if the user's says more."""
    stated = own.config
    has_own_steps = bool(set(stated.loader_steps()) - source.commands.overrides.keys())
    is_whole_config = bool(stated.file) and not (stated.trainer and stated.trainer.file == stated.file)
    if not (has_own_steps or is_whole_config):
        # A list of names does not say how the values are read.
        if target.renumbers:
            require_agreement(naming, target)
        if target.renumbers or target.read_as == "color":
            return None
        stated = replace(stated, **{key: getattr(target, key) for key in LOADER_STEPS})
    count = max(i for i in naming.classes if i not in stated.ignore_index) + 1
    if naming.classes is stated.classes:
        count = stated.n_classes or count
    elif stated.renumbers and stated.n_classes not in (None, count):
        raise ScanError(
            f"{naming.file} names {count} classes, and {stated.file} renumbers them to {stated.n_classes} "
            f"without naming those. Add their names to {stated.file}, as `classes: [first, second]`."
        )
    free = [value for value in target.ignore_index if not 0 <= value < count]
    stated = replace(
        stated,
        n_classes=count,
        classes=_with_colors(naming.classes, target),
        classes_file=naming.file,
        ignore_index=tuple(dict.fromkeys([*stated.ignore_index, *naming.voids, *free])),
        ignore_colors=stated.ignore_colors or target.ignore_colors,
    )
    return replace(target.with_classes_of(stated), origin=naming.file)


def _with_colors(classes: Mapping[int, ClassInfo], target: Config) -> Mapping[int, ClassInfo]:
    """Return the classes with their own colors or, if they have none, with those of the config."""
    if any(info.color for info in classes.values()):
        return classes
    colors = {loosely(target.class_name(i)): color for i, color in target.colors().items()}
    return {i: ClassInfo(one.name, colors.get(loosely(one.name or ""))) for i, one in classes.items()}


def _reads_alike(reading: Config, target: Config) -> bool:
    """True if both configs make the same class of every stored value."""
    keys = ("n_classes", "classes", "ignore_colors", *LOADER_STEPS)
    is_same = all(getattr(reading, key) == getattr(target, key) for key in keys)
    return is_same and set(reading.ignore_index) <= set(target.ignore_index)
