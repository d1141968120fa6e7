"""Asks the user for the settings that a trainer's file does not reveal."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from msgspec import structs

from labelguard._base.errors import ScanError
from labelguard._config.layers import Layer
from labelguard._model.config import Config
from labelguard._storage import Store

_FLAGS = {
    "n_classes": "--n-classes N",
    "ignore_index": "--ignore-index N",
    "reduce_zero_label": "--set reduce_zero_label=false (or true)",
    "read_as": "--read-as raw (or another decoder)",
    "remap": '--set "remap={OLD: NEW}" (or "remap={}")',
    "root": "PATH",
    "labels": "PATH --labels FOLDER",
}


def without_supplied(config: Config, layers: Sequence[Layer], store: Store, paths: Sequence[str]) -> Config:
    """Return the config without the unknowns that PATH, a flag or a file above the trainer's supplies."""
    trainer = config.trainer
    if not trainer or not trainer.unknowns:
        return config
    supplied = {key for layer in layers if "trainer" not in layer.values for key in layer.values}
    if "classes" in supplied:
        supplied.add("n_classes")
    if paths:
        supplied.add("root")
    if paths and all(store.kind(path) == "file" for path in paths):
        supplied.add("labels")
    left = {setting: reason for setting, reason in trainer.unknowns.items() if setting not in supplied}
    return replace(config, trainer=structs.replace(trainer, unknowns=left))


def refuse_unknowns(config: Config, only: Collection[str] = tuple(_FLAGS)) -> None:
    """Raise ScanError if one of these settings is still unknown, with the flag for each."""
    if (trainer := config.trainer) and (asked := [one for one in trainer.unknowns if one in only]):
        lines = [f"{trainer.unknowns[setting]}. Supply it with {_FLAGS[setting]}." for setting in asked]
        raise ScanError("\n".join([*lines, f"{trainer.file} was read as a config of {trainer.title}."]))
