"""Finds what a dataset's own files call its classes."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._config.loading import FILE_NAMES, load_config
from labelguard._discover.tree import Tree, is_under, walk
from labelguard._fix.classes.nearby import (
    classes_in_manifest,
    configs_in,
    described_above,
    refuse_inner_datasets,
)
from labelguard._formats.class_files import (
    ClassFile,
    read_class_files,
)
from labelguard._measure.meter import Options
from labelguard._model.config import ClassInfo, Config
from labelguard._model.dataset import Dataset
from labelguard._model.label_formats import LABEL_FORMATS, LabelFormat
from labelguard._model.value_map import ValueMap
from labelguard._scan.class_file import Naming, contradictions, loose_names, ways_to_count
from labelguard._scan.collect import find_parts
from labelguard._scan.source import Source
from labelguard._storage import join
from labelguard._survey.naming import loosely

_FLAGS_OF_THE_OUTPUT = ("n_classes", "classes", "ignore_index")


class OwnClasses(NamedTuple):
    """What one PATH says of itself."""

    config: Config
    """Its labelguard.yaml over its trainer's file. Without either, it has no `file`."""
    label_format: LabelFormat
    naming: Naming | None = None
    rivals: Sequence[Naming] = ()
    """Other files, or another way to count, that give some id another name."""


def own_classes(source: Source, root: str, options: Options) -> OwnClasses | None:
    """Return what the folder's own files say, or None if it has none."""
    if source.store.kind(root) != "folder":
        return None
    own = _own_config(source, root)
    provisional = with_own_layout(source, root, own).with_classes_of(own)
    tree = walk(source.store, root, provisional)
    class_files = list(read_class_files(tree))
    is_stated = _has_names(own.classes, source.config)
    inner = [] if is_stated else _configs_below(source, tree)
    above = None
    if not (is_stated or inner or class_files):
        class_files = classes_in_manifest(source.store, root)
        above = None if class_files else described_above(source, root)
    if not any((own.file, class_files, inner, above)):
        return None
    dataset = _dataset(replace_fields(source, paths=(root,), config=provisional), own, class_files, options)
    if dataset.label_format.classes_by != "id":
        # The labels name their own classes.
        return OwnClasses(own, dataset.label_format) if own.file else None
    inner = [config for config in inner if config.label_format in (None, dataset.label_format.name)]
    if not is_stated:
        refuse_inner_datasets(source, root, inner, class_files, dataset)
    if above and above.config:
        # Its patterns and its splits start from another folder.
        own = replace(own, file=above.config.file, origin=above.config.origin).with_classes_of(above.config)
    namings = _namings(source, own, above.class_files if above else class_files, dataset)
    namings += [Naming(config.classes_file, config.classes) for config in inner]
    if not namings:
        return OwnClasses(own, dataset.label_format) if own.file else None
    rivals = [] if provisional.is_off("class-map-mismatch") else _rivals(namings, own, dataset.label_format)
    return OwnClasses(own, dataset.label_format, namings[0], rivals)


def _dataset(source: Source, own: Config, class_files: Sequence[ClassFile], options: Options) -> Dataset:
    """Discover the labels, unless the dataset's own config says all that is needed of them."""
    if own.label_format and own.names() and not class_files:
        return Dataset(label_format=LABEL_FORMATS[own.label_format])
    (part,) = find_parts(source, options)
    return part.dataset


def _configs_below(source: Source, tree: Tree) -> list[Config]:
    """Return the configs in PATH's subfolders, first those whose `path` leads to a folder that is there."""
    files = tree.having(["yaml", "yml", "data", "json"])
    configs = [
        one for folder in files if folder for one in configs_in(source, tree.shown(folder), files[folder])
    ]
    return sorted(configs, key=lambda config: config.root == posixpath.dirname(config.file or ""))


def _namings(source: Source, own: Config, class_files: Sequence[ClassFile], dataset: Dataset) -> list[Naming]:
    """Return what each of the dataset's files says, the one that a scan would follow first."""
    stated = [Naming(own.classes_file, own.classes)] if _has_names(own.classes, source.config) else []
    if dataset.label_format.unit == "pixel":
        listed = list(_of_masks(class_files, source, own.classes if stated else {}))
    else:
        listed = list(_of_objects(own, dataset))
        if not stated and not listed:
            listed = [Naming(one.path, one.classes) for one in class_files if not one.problem]
    return stated + [one for one in listed if _has_names(one.classes, source.config)]


def with_own_layout(source: Source, root: str, own: Config) -> Config:
    """Return the user's config, with the dataset's own word on where its files are and how they are read."""
    config = source.config
    if any(other != root and is_under(config.file or "", other) for other in source.paths):
        # It is the config of another of the datasets, and only its classes hold for this one.
        config = replace(config, labels=None, images=None, lists=(), exclude=(), trainer=None)
    unset = Config()
    keys = ("label_format", "labels", "images", "lists", "unlabeled_splits", "kpt_shape", "array_key")
    taken = {
        key: getattr(own, key)
        for key in (*keys, "task", "channel_axis", "max_pixels")
        if getattr(own, key) != getattr(unset, key)
        if getattr(config, key) == getattr(unset, key) or key in config.preset_keys
    }
    is_training_config = bool(config.trainer and config.trainer.sources is not None)
    return replace(
        config,
        **taken,
        preset_keys=(config.preset_keys - taken.keys()) | (own.preset_keys & taken.keys()),
        exclude=tuple(dict.fromkeys([*config.exclude, *own.exclude])),
        rules={**own.rules, **config.rules},
        trainer=own.trainer if own.trainer and not is_training_config else config.trainer,
    )


def _own_config(source: Source, root: str) -> Config:
    """Return the dataset's config as `scan` would find it there, with the flags that say how to read."""
    given, commands = source.config, source.commands
    flags = {key: node for key, node in commands.overrides.items() if key not in _FLAGS_OF_THE_OUTPUT}
    if given.trainer:
        is_given = given.trainer.file == given.file == join(root, posixpath.basename(given.trainer.file))
    else:
        is_given = given.root == root
    if is_given and given.file:
        return load_config(commands.config, flags, source.store, [root], search=True)
    has_config = any(source.store.kind(join(root, name)) == "file" for name in FILE_NAMES)
    own = load_config(None, flags, source.store, [root], search=has_config)
    if given.trainer and given.trainer.extent and not own.classes:
        # The trainer's file was found below PATH, and gives the classes.
        return given
    if given.label_format and own.label_format and given.traits.unit != own.traits.unit:
        # It describes other labels of the same images.
        return Config()
    return own


def _has_names(classes: Mapping[int, ClassInfo], target: Config) -> bool:
    """False for classes that are only called by their ids, unless the config calls others that."""
    wanted = set(target.names().values())
    return any(info.name and (info.name != str(i) or info.name in wanted) for i, info in classes.items())


def _of_objects(own: Config, dataset: Dataset) -> Iterator[Naming]:
    lists = {own.trainer.file: own.trainer.names} if own.trainer else {}
    for file, names in {**lists, **dataset.class_lists}.items():
        yield Naming(file, dict(enumerate(map(ClassInfo, names))))


def _of_masks(
    class_files: Sequence[ClassFile], source: Source, stated: Mapping[int, ClassInfo]
) -> Iterator[Naming]:
    """Yield what the class files say. `stated` are the classes of a config in the dataset, if it has any."""
    for number, found in enumerate(class_files):
        decides = not stated and number == 0
        if found.problem and decides and len(source.paths) > 1:
            raise ScanError(
                f"{found.path} cannot be read: {found.problem}. Correct it or, if it does not name this "
                "dataset's classes, leave it out with `exclude`."
            )
        # The rows of a table of colors may stand in any order, so it contradicts no other file.
        if not found.problem and (decides or not found.has_colors):
            counted_for = replace(source.config, classes=stated) if stated else source.config
            yield from ways_to_count(found, counted_for)[: 1 if stated else None]


def require_agreement(naming: Naming, target: Config) -> None:
    """Raise ScanError unless a list names the stored ids, or the received ones, as the config does."""
    ids = {loosely(name): class_id for class_id, name in target.names().items()}
    wanted = {i: ids[name] for i, name in loose_names(naming.classes).items() if name in ids}
    received = ValueMap.of(target).apply
    is_of_received = all(own_id == class_id for own_id, class_id in wanted.items())
    if not is_of_received and not all(received(own_id)[0] == class_id for own_id, class_id in wanted.items()):
        raise ScanError(
            f"{naming.file} has the classes in another order than {target.origin}, which also renumbers "
            "them. If that file is right, give a config without `remap` and `reduce_zero_label`. If it is "
            "out of date, leave it out with `exclude`."
        )


def _rivals(namings: Sequence[Naming], own: Config, label_format: LabelFormat) -> list[Naming]:
    """Return those that contradict the first."""
    rivals = []
    for naming in namings[1:]:
        if contradictions(naming, namings[0], label_format.unit):
            if own.renumbers and namings[0].classes is own.classes:
                # The config names what the loss receives, and a list may name what is stored.
                require_agreement(naming, own)
            else:
                rivals.append(naming)
    return rivals
