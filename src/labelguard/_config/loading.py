"""Finds the config that a scan should use, and reads it with all that it extends."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from msgspec import Struct

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path
from labelguard._base.wording import listed
from labelguard._config import scalars
from labelguard._config.layers import Layer, combine
from labelguard._config.nodes import MAX_DEPTH, Node, parse_yaml
from labelguard._config.presets import find_preset, preset_text, require_preset
from labelguard._config.textfiles import beside, read_text
from labelguard._config.trainers import (
    USUAL_NAMES,
    file_of_model,
    may_describe_data,
    trainer_layer,
    trainers_in,
)
from labelguard._config.trainers.paths import lies_under
from labelguard._config.unknowns import without_supplied
from labelguard._model.change import MANIFEST
from labelguard._model.config import NO_FILE, Config
from labelguard._storage import Storage, Store, join
from labelguard._storage.base import names_in, top_of_archive

FILE_NAME = "labelguard.yaml"
FILE_NAMES = (FILE_NAME, "labelguard.yml")


class OwnFile(Struct, frozen=True):
    """The trainer's file that was found under PATH, if any, and what a report should say of the search."""

    file: str | None = None
    layer: Layer | None = None
    notes: tuple[str, ...] = ()


TrainerSearch = Callable[[str, Config], OwnFile]
"""Looks below a root for a trainer's file that suits the user's config."""


def load_config(
    named: str | None,
    overrides: Mapping[str, Node],
    store: Storage,
    paths: Sequence[str],
    *,
    search: bool,
    look_below: TrainerSearch | None = None,
) -> Config:
    """Return the named config or the nearest one, with the overrides applied. `paths` lie in `store`."""
    file, layers, origin = _chosen_config(named, store, paths, search=search)
    notes: tuple[str, ...] = ()
    if file and named is None and (other := _other_root(store, file, layers, paths)):
        notes = (f"{file} is not used, because its `root` is {other}. To use it here: --config {file}",)
        file, layers, origin = None, [], NO_FILE
    flags = Layer.read(overrides)
    config = combine([*layers, flags], origin, file)
    own = _own_file(store, paths or [dataset_root(store, config.root or ".")], config, look_below)
    if own.file and own.layer:
        origin = f"{origin} over {own.file}" if layers else own.file
        # The trainer's label format wins over a preset's.
        for layer in layers:
            if layer.preset:
                layer.values.pop("label_format", None)
        # It lies underneath, so a labelguard.yaml needs to say only what the trainer's file does not.
        layers = [own.layer, *layers]
        file = file or own.file
    if layers:
        origin += overridden(overrides)
    config = replace(combine([*layers, flags], origin, file), notes=(*notes, *own.notes))
    return without_supplied(config, [*layers, flags], store, paths)


def overridden(keys: Collection[str]) -> str:
    """Return the end of a config's origin, which names the keys that flags have set."""
    return f" with {', '.join(keys)} overridden" if keys else ""


def _chosen_config(
    named: str | None, store: Storage, paths: Sequence[str], *, search: bool
) -> tuple[str | None, list[Layer], str]:
    """Return the config's file if it has one, its layers, and its origin in words."""
    file = None
    if named is not None:
        file = file_of_model(store, store.trust(named))
        if store.kind(file) != "file":
            preset = require_preset(named, f"there is no config file or preset `{named}`.")
            return None, _preset_layers(preset), f"{preset}.yaml (preset)"
    elif search:
        file = _nearest(store, paths)
    if not file:
        return file, [], NO_FILE
    own = named is not None or not any(file in _configs_in(store, path) for path in paths)
    return file, _file_layers(store, file, (), own=own), file


def _other_root(store: Storage, file: str, layers: Sequence[Layer], paths: Sequence[str]) -> str | None:
    """Return the config's own `root`, if that is another dataset than any of these paths."""
    roots = [one.values["root"] for one in layers if "root" in one.values and "trainer" not in one.values]
    root: str | None = roots[-1] if roots else None
    # A root that is not there may have been renamed to PATH.
    if not paths or not root or not ("://" in root or store.kind(root)):
        return None
    for path in paths:
        one, other = (place if "://" in place else store.real(place) for place in (path, root))
        spellings = [(one, other), (store.identity(path), store.identity(root))]
        if any(lies_under(a, b) or lies_under(b, a) for a, b in spellings):
            return None
        if file in _configs_in(store, path) or _is_repaired_copy(store, path):
            return None
    return root


def _is_repaired_copy(store: Storage, path: str) -> bool:
    """True in a folder that `fix` has written. Labels alone get no config of their own."""
    folders = [path] if "://" in path else [path, *map(str, Path(path).parents)]
    return any(store.kind(join(folder, MANIFEST)) == "file" for folder in folders)


def _own_file(
    store: Store, roots: Sequence[str], config: Config, look_below: TrainerSearch | None
) -> OwnFile:
    """Return the trainer's file that applies without being named."""
    if config.trainer or len(roots) > 1 or store.kind(roots[0]) != "folder":
        return OwnFile()
    if config.labels and config.n_classes:
        return OwnFile()
    if config.preset and config.label_format and config.unit == "pixel":
        return OwnFile()
    root = roots[0]
    names = may_describe_data(names_in(store, root))
    found = list(islice(trainers_in(store, root, filter(USUAL_NAMES.__contains__, names)), 1))
    below = look_below(root, config) if look_below and not found else OwnFile()
    if below.file:
        return below
    found = found or list(trainers_in(store, root, names))
    if len(found) > 1:
        files = listed([posixpath.basename(file) for file, _ in found])
        raise ScanError(f"{files} in {root} each describe a dataset. Choose with --config.")
    if found and suits(found[0][1], config):
        return OwnFile(*found[0], below.notes)
    return below


def suits(trainer: Layer, config: Config) -> bool:
    """False if the user has asked for another label format than that of the trainer's file."""
    return not config.is_given("label_format") or config.label_format == trainer.values["label_format"]


def load_preset(name: str) -> Config:
    return combine(_preset_layers(name), f"{name}.yaml (preset)", None)


def _nearest(store: Storage, paths: Sequence[str]) -> str | None:
    """Return the config file in the scanned folders, or else in or above the working directory."""
    inside = [file for path in paths if store.kind(path) == "folder" for file in _configs_in(store, path)]
    if len(set(inside)) > 1:
        raise ScanError(
            f"{inside[0]} and {inside[-1]} both apply. Scan one at a time, or choose with --config."
        )
    if inside:
        return inside[0]
    here = Path(store.local.base)
    folders = (relative_path(str(folder), str(here)) for folder in (here, *here.parents))
    above = (store.resolve(file) for folder in folders for file in _configs_in(store, folder))
    return next(above, None)


def dataset_root(store: Storage, path: str) -> str:
    """Return the path's root or, if an archive wraps a dataset and its config in one folder, that folder."""
    root = store.trust_root(path)
    if store.container(root) != root or not store.is_archived(root):
        return root
    top = top_of_archive(store, root)
    inner = next((folder for folder in top if folder), "")
    has_config = not {*FILE_NAMES, *USUAL_NAMES}.isdisjoint(top[inner])
    is_only_entry = len(top) == 2 and top[""] in ([], [".DS_Store"])
    if has_config and is_only_entry:
        return join(root, inner)
    return root


def _configs_in(store: Store, folder: str) -> Iterator[str]:
    return (join(folder, name) for name in FILE_NAMES if store.kind(join(folder, name)) == "file")


def _settings(text: str, name: str) -> dict[str, Node]:
    """Parse a config's text, and return its nodes by key."""
    document = parse_yaml(text, name)
    if document.is_null:
        return {}
    if not isinstance(document.value, dict):
        document.fail("a config is a set of `key: value` lines, such as `n_classes: 19`.")
    return dict(document.value)


def _preset_layers(name: str) -> list[Layer]:
    """Return the layers of a preset and of those that it extends, lowest first."""
    nodes = _settings(preset_text(name), f"{name}.yaml (preset)")
    parent = nodes.pop("extends", None)
    below = []
    if parent:
        below = _preset_layers(scalars.text(parent, "extends"))
    return [*below, Layer.read(nodes, preset=name)]


def _file_layers(store: Storage, file: str, chain: tuple[str, ...], *, own: bool = False) -> list[Layer]:
    """Return the layers of a config file and of all that it extends, lowest first.

    `chain` holds the files that led here. The user's `own` file may extend a URL, and what it extends may
    read environment variables. One that came with the dataset may not.
    """
    text = read_text(store, file)
    if trainer := trainer_layer(store, file, text, own=own):
        return [trainer]
    nodes = _settings(text, file)
    parent = nodes.pop("extends", None)
    layer = Layer.read(nodes)
    if layer.values.get("root"):
        layer.values["root"] = beside(store, file, layer.values["root"])
    if parent is None or parent.is_null:
        return [layer]

    spelled = scalars.path(parent, "extends")
    if own and not chain and "://" in spelled:
        target = store.trust(spelled)
    else:
        target = beside(store, file, spelled)
    target = file_of_model(store, target)
    # A file may carry the name of the preset that it adapts.
    if store.kind(target) != "file" or (target == file and find_preset(spelled)):
        complaint = f"{parent.where}: `extends` names `{spelled}`, which is neither a file nor a preset."
        return [*_preset_layers(require_preset(spelled, complaint)), layer]
    chain = (*chain, file)
    if target in chain:
        parent.fail(f"`extends` runs in a loop: {' -> '.join((*chain, target))}.")
    if len(chain) > MAX_DEPTH:
        parent.fail(f"{chain[0]} extends more than {MAX_DEPTH} files in a row, which is the limit.")
    return [*_file_layers(store, target, chain, own=own), layer]
