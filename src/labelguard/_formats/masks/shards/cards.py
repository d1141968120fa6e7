"""The `features` in a dataset's README.md, which `datasets` puts before those of the shards."""

import posixpath
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from labelguard._discover.tree import Tree
from labelguard._storage import FileProblem, join
from labelguard._storage.parquet import converted_mode

_NAME = "README.md"
_MAX_BYTES = 8 << 20
# As in `data/CONFIG/SPLIT/0000.parquet`.
_MOST_FOLDERS_UP = 3
_FRONT_MATTER = re.compile(r"\s*---\r?\n(.*?)\r?\n---", re.DOTALL)


class CardFeatures(NamedTuple):
    """What a README.md says about the columns of a shard."""

    path: str
    modes: dict[str, str | None]
    """Every column, with the Pillow mode that its pictures are converted to."""


class Cards:
    """Finds the README.md that describes a shard, and reads each one once."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._by_path: dict[str, dict[str, Any]] = {}

    def features_of(self, shard: str) -> CardFeatures | None:
        """Return the features that the nearest README.md with `dataset_info` gives a shard, if any."""
        folder, below = posixpath.split(shard)
        for _ in range(1 + _MOST_FOLDERS_UP):
            path = join(folder, _NAME)
            if path not in self._by_path:
                self._by_path[path] = self._read(path)
            if "dataset_info" in (card := self._by_path[path]):
                # A card of another form than `datasets` writes says nothing that can be relied on.
                with suppress(LookupError, TypeError, AttributeError):
                    return CardFeatures(path, {one["name"]: _mode(one) for one in _features(card, below)})
                return None
            # A bucket may refuse to say what lies outside PATH.
            if "://" in folder and folder == self._tree.root:
                break
            folder, name = posixpath.split(folder)
            below = f"{name}/{below}"
        return None

    def _read(self, path: str) -> dict[str, Any]:
        """Return a file's front matter, which is empty if there is none."""
        if self._tree.store.kind(path) != "file":
            return {}
        import yaml

        with suppress(FileProblem, OSError, yaml.YAMLError, ValueError, RecursionError):
            with self._tree.store.open(path) as file:
                front = _FRONT_MATTER.match(file.read(_MAX_BYTES).decode("utf-8-sig", "replace"))
            if front and isinstance(card := yaml.safe_load(front[1]), dict):
                return card
        return {}


def _features(card: dict[str, Any], shard: str) -> Any:
    """Return the features of the config that holds a shard, or raise LookupError."""
    infos = {info.get("config_name", "default"): info for info in _as_list(card["dataset_info"])}
    names = [config["config_name"] for config in card.get("configs", ()) if _holds(config, shard)]
    if not card.get("configs"):
        names = list(infos) if len(infos) == 1 else ["default"]
    return infos[names[0]]["features"]


def _holds(config: dict[str, Any], shard: str) -> bool:
    entries = _as_list(config.get("data_files", "*"))
    patterns = [path for one in entries for path in _as_list(one["path"] if isinstance(one, dict) else one)]
    folder = config.get("data_dir", "")
    return any(
        fnmatchcase(shard, posixpath.normpath(join(folder, path)).replace("**/", "*")) for path in patterns
    )


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _mode(feature: dict[str, Any]) -> str | None:
    dtype = feature.get("dtype")
    return converted_mode(dtype.get("image") or {}) if isinstance(dtype, dict) else None
