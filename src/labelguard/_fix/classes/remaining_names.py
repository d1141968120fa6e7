"""Names the classes of a config that only counts them, where `--map` speaks of the dataset's own."""

from collections.abc import Sequence
from dataclasses import replace

from labelguard._fix.classes.own_names import own_classes
from labelguard._fix.classes.translation import AS_NAME, LEFT_OUT
from labelguard._fix.map_pairs import pairs_in
from labelguard._measure.meter import Options
from labelguard._model.config import ClassInfo, Config
from labelguard._scan.source import Source
from labelguard._survey import Survey


def with_remaining_names(source: Source, options: Options, maps: Sequence[str]) -> Config:
    """Return the config with the dataset's own classes that `--map` leaves by name, if it counts as many."""
    config, gone = source.config, _names_that_go(maps)
    if config.renumbers or gone is None:
        return config
    own = own_classes(source, source.paths[0], options)
    if not own or not own.naming or own.rivals:
        return config
    listed = list(own.naming.classes.values())
    kept = [one for one in listed if one.name not in gone]
    if len(listed) == config.n_classes and own.label_format.unit == "pixel":
        return replace(config, classes=dict(enumerate(listed)), classes_file=own.naming.file)
    if len(listed) < (config.n_classes or 0) and own.label_format.unit == "object":
        further = [ClassInfo(str(i)) for i in range(len(listed), config.n_classes or 0)]
        return replace(config, classes=dict(enumerate(listed + further)), classes_file=own.naming.file)
    if len(kept) != config.n_classes or len(kept) == len(listed):
        return config
    return replace(config, classes=dict(enumerate(kept)), origin=f"{own.naming.file} that --map leaves")


def declared_names(survey: Survey) -> list[str]:
    """Return the classes that the list or the categories of labels with names declare, whatever the count."""
    config = survey.config
    if not config.names_found or config.traits.classes_by == "id" or survey.dataset.class_folders:
        return []
    categories = (one for _, facts in survey.object_labels for one in facts.categories if not one.is_parent)
    names = dict.fromkeys(one.name for one in sorted(set(categories), key=lambda one: one.id))
    return list(names or survey.dataset.stated_names)


def with_remaining_declared_names(source: Source, survey: Survey, maps: Sequence[str]) -> Config | None:
    """The same for labels that name their classes, which show only once they are read. None if it fails."""
    config, gone = source.config, _names_that_go(maps)
    if gone is None or source.paths[1:] or config.classes or not config.n_classes:
        return None
    declared = declared_names(survey)
    if len(declared) <= config.n_classes:
        return None
    new_names = {old: new for old, new in _pairs(maps) if new not in (*declared, LEFT_OUT)}
    renamed = (new_names.get(name, name) for name in declared)
    kept = [name for name in dict.fromkeys(renamed) if name not in gone]
    if len(kept) != config.n_classes:
        return None
    return replace(
        config, classes=dict(enumerate(map(ClassInfo, kept))), origin="the dataset that --map leaves"
    )


def _pairs(maps: Sequence[str]) -> list[tuple[str, str]]:
    return [(pair.old.strip(), pair.new.strip()) for pair in pairs_in(maps)]


def _names_that_go(maps: Sequence[str]) -> set[str] | None:
    """Return the classes that `--map` empties by name, or None if it names none or gives any number."""
    pairs = _pairs(maps)
    olds, news = {old for old, _ in pairs}, {new for _, new in pairs}
    named = set(filter(_is_name, olds))
    if not all(map(_is_name, news)) or not (named or news - {LEFT_OUT}):
        return None
    return {old.removeprefix(AS_NAME) for old in named - news}


def _is_name(side: str) -> bool:
    return not side.startswith("#") and any(map(str.isalpha, side))
