"""Finds the labels and images under each PATH, and pairs them. It never judges a label's content."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted, listed
from labelguard._discover.folders import split_in_name, split_of
from labelguard._discover.names import split_extension
from labelguard._discover.tree import Measure, Tree, by_folder, count, paths_of, walk
from labelguard._formats import module_of, optional
from labelguard._formats.choosing import Winner, choose, formats_of_files
from labelguard._formats.unsupported import unsupported_file
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Description, Sample, Scope
from labelguard._model.facts import Facts
from labelguard._model.flaws import Flaw
from labelguard._storage import Store

_OTHER_ARCHIVES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".7z", ".rar")


@dataclass(frozen=True)
class Part:
    """The dataset under one PATH, before its labels are read."""

    dataset: Dataset
    to_link: tuple[Tree, Config] | None = None
    """Kept only for labels that name their own images, because a large tree takes much memory."""

    def linked(self, facts: Sequence[Facts]) -> Dataset:
        """Return the dataset with the images that its labels name."""
        link = optional(self.dataset.label_format, "link")
        if link is None or self.to_link is None:
            return self.dataset
        dataset: Dataset = link(*self.to_link, self.dataset, facts)
        return dataset


def discover(store: Store, paths: Sequence[str], config: Config, measure: Measure) -> list[Part]:
    """Return a part for each folder, and one for all the files. No two parts share a sample."""
    # Sorting makes the result the same in any order, and puts a folder before those inside it.
    kinds = {path: store.kind(path) for path in sorted(paths)}
    for path, kind in kinds.items():
        if kind is None:
            raise ScanError(f"{path} does not exist.")
    parts = [_from_folder(store, path, config, measure) for path, kind in kinds.items() if kind == "folder"]
    if files := [path for path, kind in kinds.items() if kind == "file"]:
        parts.append(_from_files(store, files, config))
    formats = sorted({part.dataset.label_format.name for part in parts})
    if len(formats) > 1:
        raise ScanError(
            f"these paths hold labels of different formats ({listed(formats)}). Scan each on its own."
        )
    return _without_repeats(parts) if len(parts) > 1 else parts


def _without_repeats(parts: list[Part]) -> list[Part]:
    """Drop the samples that an earlier PATH has found already."""
    seen: set[str] = set()
    kept = []
    for part in parts:
        samples = [sample for sample in part.dataset.samples if sample.path not in seen]
        seen.update(path for sample in samples for path in (sample.path, *sample.images))
        kept.append(replace(part, dataset=replace(part.dataset, samples=samples)))
    return kept


def _part(dataset: Dataset, tree: Tree, config: Config) -> Part:
    if optional(dataset.label_format, "link"):
        return Part(dataset, (tree, config))
    return Part(dataset)


def _from_folder(store: Store, root: str, config: Config, measure: Measure) -> Part:
    tree = replace(walk(store, root, config), measure=measure)
    winner = choose(tree, config)
    if winner.claim.error:
        raise ScanError(winner.claim.error)
    dataset = module_of(winner.label_format).find(tree, config, winner.claim)
    if not dataset.labeled:
        raise ScanError(_no_labels(tree, winner, dataset))
    notes = _unopened(tree)
    if config.label_format is None or config.trainer:
        notes += [
            f"there are {other.name} labels too: --label-format {other.name} checks those"
            for other in winner.others
        ]
    if tree.excluded:
        notes.append(f"{counted(count(tree.excluded), 'file')} excluded by the config")
    problems = tree.problems | _unclaimed_dead_labels(tree, winner, dataset)
    unread = (Flaw(tree.shown(path), reason, rule="unreadable") for path, reason in problems.items())
    dataset = dataset.with_flaws(unread).with_notes(notes)
    dataset = dataset.described(
        junk=list(map(tree.shown, tree.junk)), left_out=[*dataset.description.left_out, *_skipped(tree)]
    )
    return _part(replace(dataset, label_format=winner.label_format, roots=[root]), tree, config)


def _unclaimed_dead_labels(tree: Tree, winner: Winner, dataset: Dataset) -> dict[str, str]:
    """Return the dead links that may be labels, but were not taken because their content cannot be seen."""
    # Masks are taken by their names alone.
    if not tree.dead_files or winner.label_format.unit == "pixel":
        return {}
    labels = {sample.label for sample in dataset.labeled}
    reported = labels | {flaw.path for flaw in dataset.flaws}
    extensions = {split_extension(label)[1] for label in labels}
    # At the top of a dataset with a label for each image, such a file is a README or a license.
    top_counts = not winner.label_format.per_image or any("/" not in tree.relative(label) for label in labels)
    unclaimed = {}
    for path, reason in tree.dead_files.items():
        may_be_label = split_extension(path)[1] in extensions and (top_counts or "/" in path)
        if may_be_label and tree.shown(path) not in reported:
            unclaimed[path] = reason
    return unclaimed


def _skipped(tree: Tree) -> list[str]:
    return [f"{tree.shown(path)} ({what})" for path, what in sorted(tree.skipped.items())]


def _unopened(tree: Tree) -> list[str]:
    zips = list(map(tree.shown, paths_of(tree.having(["zip"]))))
    if not zips:
        return []
    return [f"not opened: {listed(zips, 2)}; a zip file is scanned when it is PATH"]


def _no_labels(tree: Tree, winner: Winner, dataset: Dataset) -> str:
    """Return the message for a PATH without labels: where the scan looked, and what it saw instead."""
    opening = f"no labels found under {tree.root}: looked at {counted(count(tree.files), 'file')}"
    if folders := [tree.shown(folder) for folder, names in tree.files.items() if names]:
        opening += f" in {listed(folders)}"
    lines = [opening]
    problems = tree.problems | tree.dead_files
    lines += [f"{tree.shown(path)}: {reason}" for path, reason in list(problems.items())[:3]]
    if tree.skipped:
        lines.append(f"Left out: {listed(_skipped(tree), 3)}")
    lines += _unopened(tree)
    if tree.excluded:
        lines.append(f"`exclude` dropped {counted(count(tree.excluded), 'file')}")
    for other, claim in winner.others.items():
        lines.append(f"There are {claim.reason}: --label-format {other.name} checks those")
    sentences = [f"{line}." for line in lines]
    if found := unsupported_file(tree):
        sentences.append(found[1].sentence(found[0]))
    else:
        sentences.append("Name the label folder with --labels, if there is one.")
    absent = [flaw for flaw in dataset.flaws if flaw.rule == "missing-file"]
    return "\n".join(sentences + [f"{flaw.path} {flaw.message}." for flaw in absent[:3]])


def _from_files(store: Store, paths: Sequence[str], config: Config) -> Part:
    for path in paths:
        _require_label(path)
    labels = [path for path in paths if posixpath.basename(path) != "classes.txt"]
    # The settings that pick files out of a folder mean nothing for files that were named.
    config = replace(config, labels=None, images=None, lists=())
    formats = formats_of_files(Tree(store, ".", by_folder(labels)), config)
    if len(formats) != 1:
        raise ScanError(f"these files are labels of {len(formats)} formats. Name those of one format.")
    label_format = formats.pop()
    samples = []
    for path in labels:
        folder, name = posixpath.split(path)
        split = None if label_format.per_image else split_in_name(name)
        split = split or split_of("/".join(folder.split("/")[-2:]), config.unlabeled_splits)
        samples.append(Sample(path, folder or ".", split=split))
    dataset = Dataset(
        samples, description=Description([listed(paths, 2)]), label_format=label_format, scope=Scope.FILES
    )
    return _part(dataset, Tree(store, ".", {}), config)


def _require_label(path: str) -> None:
    name = posixpath.basename(path)
    if split_extension(name)[1] in ("yaml", "yml", "data") or name == "dataset.json":
        raise ScanError(f"{path} is a config, not a label. Name it with --config.")
    if name.lower().endswith(_OTHER_ARCHIVES):
        raise ScanError(f"{path} is an archive, and only zip files are read in place. Unpack it first.")
