"""Finds the trainer's file that describes the data under PATH, wherever in a project it lies."""

import posixpath

from labelguard._config.command_lines import CommandLines
from labelguard._config.loading import OwnFile
from labelguard._config.trainers import USUAL_NAMES, may_describe_data
from labelguard._discover.tree import walk_and_keep
from labelguard._model.config import Config
from labelguard._storage import Storage, join

# A checkout of a trainer ships about 200.
_MOST_FILES_READ = 500


def search_trainer(store: Storage, commands: CommandLines, root: str, config: Config) -> OwnFile:
    """Return the trainer's file for the data under the root. Raise ScanError if the user must choose."""
    tree = walk_and_keep(store, root, config)
    paths = [
        join(folder, name)
        for folder, names in tree.having(["yaml", "yml", "data", "json"]).items()
        if "/." not in f"/{folder}"
        for name in may_describe_data(names)
    ]
    # One that lies in PATH itself applies even if it leads nowhere, so that its faults are reported.
    if not paths or (len(paths) == 1 and "/" not in paths[0]):
        return OwnFile()
    from labelguard._scan.trainer_choice import choose_file

    paths.sort(key=lambda path: (posixpath.basename(path) not in USUAL_NAMES, path.count("/")))
    return choose_file(tree, list(map(tree.shown, paths[:_MOST_FILES_READ])), commands, config)
