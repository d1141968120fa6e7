"""Finds the config that a scan should use, and reads it with all that it extends."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path
from labelguard._config import scalars
from labelguard._config.layers import Layer, combine
from labelguard._config.nodes import MAX_DEPTH, Node, parse_yaml
from labelguard._config.presets import find_preset, preset_text, require_preset
from labelguard._config.textfiles import beside, read_text
from labelguard._config.trainers import USUAL_NAMES, file_of_model, find_trainer, trainer_layer
from labelguard._config.unknowns import without_supplied
from labelguard._model.config import Config
from labelguard._storage import Storage, Store, join

FILE_NAME = "labelguard.yaml"
FILE_NAMES = (FILE_NAME, "labelguard.yml")


def load_config(
    named: str | None, overrides: Mapping[str, Node], store: Storage, paths: Sequence[str], *, search: bool
) -> Config:
    """Return the named config or the nearest one, with the overrides applied. `paths` lie in `store`."""
    file, layers, origin = _chosen_config(named, store, paths, search=search)
    flags = Layer.read(overrides)
    config = combine([*layers, flags], origin, file)
    roots = paths or [dataset_root(store, config.root or ".")]
    if trainer := _trainer_in(store, roots, config, layers):
        trainer_file, trainer_settings = trainer
        if layers:
            origin = f"{origin} over {trainer_file}"
        else:
            origin = trainer_file
        # It lies underneath, so a labelguard.yaml needs to say only what the trainer's file does not.
        layers = [trainer_settings, *layers]
        file = file or trainer_file
    if overrides and layers:
        origin += " with " + ", ".join(overrides) + " overridden"
    return without_supplied(combine([*layers, flags], origin, file), [*layers, flags], store, paths)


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
        return file, [], "flags"
    own = named is not None or not any(file in _configs_in(store, path) for path in paths)
    return file, _file_layers(store, file, (), own=own), file


def _trainer_in(
    store: Store, roots: Sequence[str], config: Config, layers: list[Layer]
) -> tuple[str, Layer] | None:
    """Return the path and the layer of a trainer's file in the dataset, if one applies.

    The trainer's label format wins over a preset's, which is then removed from `layers`.
    """
    if config.trainer or len(roots) > 1 or store.kind(roots[0]) != "folder":
        return None
    if config.labels and config.n_classes:
        return None
    if config.preset and config.label_format and config.unit == "pixel":
        return None
    found = find_trainer(store, roots[0])
    if not found or not config.label_format:
        return found
    if "label_format" in config.preferences:
        for layer in layers:
            layer.values.pop("label_format", None)
        return found
    _, trainer_settings = found
    if config.label_format != trainer_settings.values["label_format"]:
        return None
    return found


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
    top = store.walk(root, lambda folder: "/" not in folder and folder != "__MACOSX").folders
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
        complaint = f"{parent.where}: `extends` names `{spelled}`, which is no file and no preset."
        return [*_preset_layers(require_preset(spelled, complaint)), layer]
    chain = (*chain, file)
    if target in chain or len(chain) > MAX_DEPTH:
        parent.fail(f"`extends` runs in a loop: {' -> '.join((*chain, target))}.")
    return [*_file_layers(store, target, chain, own=own), layer]
