"""Finds the labels and images under each PATH, and pairs them. It never judges a label's content."""

import posixpath
from collections.abc import Sequence

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted, listed
from labelguard._discover.folders import split_in_name, split_of
from labelguard._discover.names import split_extension
from labelguard._discover.splits import locate
from labelguard._discover.tree import Tree, count, walk
from labelguard._formats.choosing import BOX_FORMATS, discover_in
from labelguard._formats.unsupported import unsupported_files, unsupported_format
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._storage import Store, join


def discover(store: Store, paths: Sequence[str], config: Config) -> Dataset:
    kinds = {path: store.kind(path) for path in paths}
    for path, kind in kinds.items():
        if kind is None:
            raise ScanError(f"{path} does not exist.")
    parts = [_from_folder(store, path, config) for path, kind in kinds.items() if kind == "folder"]
    if files := [path for path, kind in kinds.items() if kind == "file"]:
        parts.append(_from_files(files, config))
    if len(formats := sorted({part.label_format for part in parts})) > 1:
        raise ScanError(
            f"these paths hold labels of different formats ({listed(formats)}). Scan each on its own."
        )
    for part in parts[1:]:
        parts[0].absorb(part)
    return parts[0]


def _from_folder(store: Store, root: str, config: Config) -> Dataset:
    tree = walk(store, root, config)
    dataset = discover_in(tree, config)
    if config.trainer and config.trainer.cases:
        from labelguard._formats.masks.cases import check_cases

        check_cases(dataset, tree, config.trainer.file, config.trainer.cases)
    if not dataset.labels:
        raise ScanError(
            "\n".join([_no_labels(tree), *(f"{m.named_in} {m.message}." for m in dataset.missing[:3])])
        )
    guessed = config.labels is None and not dataset.image_places and dataset.label_format == "masks"
    if guessed and (unsupported := unsupported_format(tree)) and "Cityscapes" not in unsupported:
        raise ScanError(f"{unsupported} If the pictures under {root} are masks, name them with --labels.")
    if config.trainer and dataset.label_format == "masks":
        for split in config.trainer.splits:
            locate(split, config.trainer, tree, dataset)
    dataset.roots = [root]
    dataset.junk = [tree.shown(path) for path in tree.junk]
    dataset.unlistable |= {tree.shown(path): reason for path, reason in tree.problems.items()}
    dataset.notes += _unopened(tree)
    if tree.excluded:
        dataset.notes.append(f"{counted(count(tree.excluded), 'file')} excluded by the config")
    return dataset


def _unopened(tree: Tree) -> list[str]:
    zips = [
        tree.shown(join(folder, name)) for folder, names in tree.having(["zip"]).items() for name in names
    ]
    return [f"not opened: {listed(zips, 2)}; a zip file is scanned when it is PATH"] if zips else []


def _from_files(paths: Sequence[str], config: Config) -> Dataset:
    by_extension = {extension: name for name, (_, extension) in BOX_FORMATS.items()}
    formats, labels = set(), []
    for path in paths:
        folder, name = posixpath.split(path)
        extension = split_extension(name)[1]
        if extension in ("yaml", "yml", "data") or name == "dataset.json":
            raise ScanError(f"{path} is a config, not a label. Name it with --config.")
        if name.lower().endswith((".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".7z", ".rar")):
            raise ScanError(f"{path} is an archive, and only zip files are read in place. Unpack it first.")
        if name == "classes.txt":
            continue
        formats.add(by_extension.get(extension, "masks"))
        split = split_in_name(name) if extension == "json" else None
        split = split or split_of("/".join(folder.split("/")[-2:]), config.unlabeled_splits)
        labels.append(Sample(path, folder or ".", split=split))
    if len(formats) != 1:
        raise ScanError(f"these files are labels of {len(formats)} formats. Name those of one format.")
    return Dataset(formats.pop(), labels=labels, label_places=[listed(paths, 2)], whole=False)


def _no_labels(tree: Tree) -> str:
    lines = [f"no labels found under {tree.root}: looked at {counted(count(tree.files), 'file')}"]
    folders = [tree.shown(folder) for folder, names in tree.files.items() if names]
    lines[0] += f" in {listed(folders)}." if folders else "."
    lines += [f"{tree.shown(path)}: {reason}." for path, reason in list(tree.problems.items())[:3]]
    lines += [f"{note}." for note in _unopened(tree)]
    if tree.having(["xml"]):
        lines.append("For VOC boxes, the preset is voc-detection.")
    if tree.excluded:
        lines.append(f"`exclude` dropped {counted(count(tree.excluded), 'file')}.")
    lines.append(
        unsupported_format(tree)
        or unsupported_files(tree)
        or "Name the label folder with --labels, if there is one."
    )
    return "\n".join(lines)
