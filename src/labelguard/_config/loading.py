"""Finds the config that a scan should use, and reads it with all that it extends."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._config import scalars
from labelguard._config.layers import Layer, combine
from labelguard._config.nodes import MAX_DEPTH, Node, parse_yaml
from labelguard._config.presets import find_preset, preset_text, require_preset
from labelguard._config.textfiles import beside, read_text
from labelguard._config.trainers import USUAL_NAMES, find_trainer, trainer_layer
from labelguard._model.config import Config
from labelguard._storage import Storage, Store, join

FILE_NAME = "labelguard.yaml"
_FILE_NAMES = (FILE_NAME, "labelguard.yml")


def load_config(
    named: str | None, overrides: Mapping[str, Node], store: Storage, paths: Sequence[str], *, search: bool
) -> Config:
    """The named config or the nearest one, under the overrides. `paths` lie in `store`."""
    file = store.trust(named) if named is not None else _nearest(store, paths) if search else None
    layers, origin = [], "flags"
    if named is not None and store.kind(file or "") != "file":
        preset = require_preset(named, f"there is no config file or preset `{named}`.")
        file, layers, origin = None, _preset_layers(preset), f"{preset}.yaml (preset)"
    elif file:
        own = named is not None or not any(file in _configs_in(store, path) for path in paths)
        layers, origin = _file_layers(store, file, (), own=own), file
    flags = Layer.read(overrides)
    config = combine([*layers, flags], origin, file)
    roots = paths or [dataset_root(store, config.root or ".")]
    if trainer := _trainer_in(store, roots, config, layers):
        # It lies underneath, so a labelguard.yaml needs to say only what the trainer's file does not.
        origin = f"{origin} over {trainer[0]}" if layers else trainer[0]
        layers, file = [trainer[1], *layers], file or trainer[0]
    if overrides and layers:
        origin += " with " + ", ".join(overrides) + " overridden"
    return combine([*layers, flags], origin, file)


def _trainer_in(
    store: Store, roots: Sequence[str], config: Config, layers: list[Layer]
) -> tuple[str, Layer] | None:
    if (
        config.trainer
        or len(roots) > 1
        or store.kind(roots[0]) != "folder"
        or (config.labels and config.n_classes)
    ):
        return None
    if config.preset and config.label_format and config.unit == "pixel":
        return None
    found = find_trainer(store, roots[0])
    chosen = None if "label_format" in config.preferences else config.label_format
    if found and config.label_format and not chosen:
        for layer in layers:
            layer.values.pop("label_format", None)
    return found if found and chosen in (None, found[1].values["label_format"]) else None


def load_preset(name: str) -> Config:
    return combine(_preset_layers(name), f"{name}.yaml (preset)", None)


def _nearest(store: Storage, paths: Sequence[str]) -> str | None:
    inside = [file for path in paths if store.kind(path) == "folder" for file in _configs_in(store, path)]
    if len(set(inside)) > 1:
        raise ScanError(
            f"{inside[0]} and {inside[-1]} both apply. Scan one at a time, or choose with --config."
        )
    here = Path(store.local.base)
    above = (
        file for folder in (here, *here.parents) for file in _configs_in(store, store.resolve(str(folder)))
    )
    return inside[0] if inside else next(above, None)


def dataset_root(store: Storage, path: str) -> str:
    """Archives often wrap a dataset, config and all, in one folder."""
    root = store.trust(path)
    if store.container(root) != root or not store.is_archived(root):
        return root
    top = store.walk(root, lambda folder: "/" not in folder and folder != "__MACOSX").folders
    inner = next((folder for folder in top if folder), "")
    has_config = not {*_FILE_NAMES, *USUAL_NAMES}.isdisjoint(top[inner])
    return join(root, inner) if len(top) == 2 and has_config and top[""] in ([], [".DS_Store"]) else root


def _configs_in(store: Store, folder: str) -> Iterator[str]:
    return (join(folder, name) for name in _FILE_NAMES if store.kind(join(folder, name)) == "file")


def _settings(text: str, name: str) -> dict[str, Node]:
    document = parse_yaml(text, name)
    if document.is_null:
        return {}
    if not isinstance(document.value, dict):
        document.fail("a config is a set of `key: value` lines, such as `n_classes: 19`.")
    return dict(document.value)


def _preset_layers(name: str) -> list[Layer]:
    nodes = _settings(preset_text(name), f"{name}.yaml (preset)")
    parent = nodes.pop("extends", None)
    below = _preset_layers(scalars.text(parent, "extends")) if parent else []
    return [*below, Layer.read(nodes, preset=name)]


def _file_layers(store: Storage, file: str, chain: tuple[str, ...], *, own: bool = False) -> list[Layer]:
    """The user's `own` file may extend a URL. One that came with the dataset may not."""
    text = read_text(store, file)
    if trainer := trainer_layer(store, file, text):
        return [trainer]
    nodes = _settings(text, file)
    parent = nodes.pop("extends", None)
    layer = Layer.read(nodes)
    if layer.values.get("root"):
        layer.values["root"] = beside(store, file, layer.values["root"])
    if parent is None or parent.is_null:
        return [layer]

    spelled = scalars.path(parent, "extends")
    target = store.trust(spelled) if own and "://" in spelled else beside(store, file, spelled)
    # A file may carry the name of the preset that it adapts.
    if store.kind(target) != "file" or (target == file and find_preset(spelled)):
        complaint = f"{parent.where}: `extends` names `{spelled}`, which is no file and no preset."
        return [*_preset_layers(require_preset(spelled, complaint)), layer]
    chain = (*chain, file)
    if target in chain or len(chain) > MAX_DEPTH:
        parent.fail(f"`extends` runs in a loop: {' -> '.join((*chain, target))}.")
    return [*_file_layers(store, target, chain), layer]
