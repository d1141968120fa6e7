"""What a command works on: the paths, the storage that holds them, and the config in force."""

import os
from collections.abc import Mapping, Sequence
from functools import partial

from msgspec import Struct

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path
from labelguard._config.command_lines import CommandLines, free_name
from labelguard._config.loading import OwnFile, dataset_root, load_config
from labelguard._config.nodes import Node
from labelguard._model.config import Config
from labelguard._rules import RULES, no_class_map, no_such_rule
from labelguard._storage import Storage


class Source(Struct, frozen=True):
    store: Storage
    paths: tuple[str, ...]
    config: Config
    commands: CommandLines
    notes: tuple[str, ...] = ()
    """What a report should say about the store."""


def open_source(
    paths: Sequence[str],
    named: str | None,
    overrides: Mapping[str, Node],
    *,
    search: bool = True,
    below: bool = True,
    store: Storage | None = None,
    command: str = "scan",
) -> Source:
    """Resolve the paths and load their config.

    Without `search`, no labelguard.yaml is looked for, and without `below` no trainer's file in a subfolder.
    A question to the user offers the `command`.
    """
    store = store or Storage()
    store.kept_walks.clear()
    # A root above the working directory changes how the paths under it are spelled, so all roots come first.
    for path in paths:
        store.trust_root(path)
    given = tuple(dict.fromkeys(dataset_root(store, path) for path in paths))

    def look_below(root: str, config: Config) -> OwnFile:
        from labelguard._scan.trainer_search import search_trainer

        return search_trainer(store, CommandLines(given, named, overrides, check_with=command), root, config)

    load = partial(
        load_config, named, overrides, store, given, search=search, look_below=look_below if below else None
    )
    config = load()
    if not given and store.resolve(".") != ".":
        # The config names such a root, which was not known when the config's own paths were spelled.
        config = load()
    _check_rule_names(config)
    roots = given or (dataset_root(store, config.root or "."),)
    can_link = not any("://" in root or store.is_archived(root) for root in roots)
    commands = CommandLines(given, named, overrides, _free_folder(roots), can_link=can_link)
    return Source(store, roots, config, commands)


def reopened(source: Source, store: Storage) -> Source:
    """Return what the user's paths, config and flags mean in another store."""
    commands = source.commands
    return open_source(commands.paths, commands.config, commands.overrides, store=store)


def _check_rule_names(config: Config) -> None:
    for name, place in config.rule_places.items():
        if name not in RULES:
            raise ScanError(f"{place}: {no_such_rule(name)}")
        if name == no_class_map.RULE.name:
            raise ScanError(f"{place}: `{name}` cannot be changed. {no_class_map.RULE.remedy}")


def _free_folder(roots: Sequence[str]) -> str:
    """Return a name for `fix --out` that is not taken, outside the dataset."""
    here = os.path.join(os.getcwd(), "")
    stem = "fixed"
    for root in map(os.path.realpath, roots):
        if here.startswith(os.path.join(root, "")):
            stem = relative_path(root + "-fixed")
    return free_name(stem) if os.path.lexists(stem) else stem
