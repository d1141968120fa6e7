"""Names the classes of a config that only counts them, where `--map` speaks of the dataset's own."""

from collections.abc import Sequence
from dataclasses import replace

from labelguard._config.command_lines import split_pairs
from labelguard._fix.classes.own_names import own_classes
from labelguard._fix.classes.translation import AS_NAME, LEFT_OUT
from labelguard._measure.meter import Options
from labelguard._model.config import Config
from labelguard._scan.source import Source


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
    if len(kept) != config.n_classes or len(kept) == len(listed):
        return config
    return replace(config, classes=dict(enumerate(kept)), origin=f"{own.naming.file} that --map leaves")


def _names_that_go(maps: Sequence[str]) -> set[str] | None:
    """Return the classes that `--map` empties by name, or None if it names none or gives any number."""
    pairs = [pair.partition("=") for word in maps for pair in split_pairs(word)]
    olds, news = {old.strip() for old, _, _ in pairs}, {new.strip() for _, _, new in pairs}
    named = set(filter(_is_name, olds))
    if not all(map(_is_name, news)) or not (named or news - {LEFT_OUT}):
        return None
    return {old.removeprefix(AS_NAME) for old in named - news}


def _is_name(side: str) -> bool:
    return not side.startswith("#") and any(map(str.isalpha, side))
