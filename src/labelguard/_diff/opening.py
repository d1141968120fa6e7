"""Surveys the two versions of a dataset."""

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import NoClassMap
from labelguard._base.wording import listed
from labelguard._diff.versions import Version, Versions
from labelguard._measure.meter import Options
from labelguard._scan.collect import collect
from labelguard._scan.source import Source


def of_folders(old: Source, new: Source, options: Options, *, deep: bool) -> Versions:
    """Survey two datasets, each under its own config."""
    notes: list[str] = []
    new_version = Version(new, collect(new, options, deep=deep))
    old_version = survey_old(old, new, options, notes, deep=deep)
    config = new_version.config
    if config.exclude and config.file and config.file == old_version.config.file:
        notes.append(f"both versions are read with {config.file}, so what it excludes is not compared")
    return Versions(old_version, new_version, listed(old.paths), notes)


def survey_old(old: Source, new: Source, options: Options, notes: list[str], *, deep: bool) -> Version:
    """Survey the old version. If it has no config of its own, it gets the new one."""
    lacks_config = old.config.file is None and new.config.file is not None and not old.commands.paths
    if not lacks_config:
        try:
            return Version(old, collect(old, options, deep=deep))
        except NoClassMap:
            if new.config.n_classes is None:
                raise
    old = replace_fields(old, config=new.config, paths=old.paths if old.commands.paths else new.paths)
    version = Version(old, collect(old, options, deep=deep))
    notes.append(f"the old version has no class map, and is read with {new.config.origin}")
    return version
