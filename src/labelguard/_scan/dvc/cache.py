"""Finds the files of an earlier output in DVC's cache."""

import configparser
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from labelguard._scan.dvc.outputs import DvcOutput, ListedFile


def cached_files(output: DvcOutput) -> dict[str, str] | None:
    """Return where the cache would hold each file of an output, or None if it does not list them."""
    project = next((one for one in Path(output.pointer).parents if (one / ".dvc").is_dir()), None)
    if project is None:
        return None
    cache = _cache_folder(project / ".dvc") / ("files/md5" if output.kind == "md5" else "")

    def path_of(md5: str) -> str:
        return os.path.join(cache, md5[:2], md5[2:])

    if not output.md5.endswith(".dir"):
        return {output.place: path_of(output.md5)}
    try:
        files = msgspec.json.decode(Path(path_of(output.md5)).read_bytes(), type=list[ListedFile])
    except (OSError, msgspec.DecodeError):
        return None
    return {f"{output.place}/{file.relpath}": path_of(file.md5) for file in files}


def _cache_folder(settings: Path) -> Path:
    config = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error, UnicodeError):
        config.read([settings / "config", settings / "config.local"], encoding="utf-8")
    return settings / os.path.expanduser(config.get("cache", "dir", fallback="cache"))
