"""Finds the labels and images under each PATH, and pairs them. It never judges a label's content."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from labelguard._base.errors import NoLabels, ScanError
from labelguard._base.paths import absolute_path
from labelguard._base.wording import counted, listed
from labelguard._config.unknowns import refuse_unknowns
from labelguard._discover.folders import split_in_name, split_of
from labelguard._discover.misplaced_files import with_lost_images
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension
from labelguard._discover.project_files import example_folders, refuse_example, without_project_clutter
from labelguard._discover.run_outputs import is_a_run, output_folders, without_outputs
from labelguard._discover.tree import Measure, Tree, by_folder, count, paths_of, walk
from labelguard._formats import module_of, optional
from labelguard._formats.choosing import Winner, choose, formats_of_files
from labelguard._formats.unsupported import (
    is_tar,
    notes_on_unsupported,
    refuse_unsupported,
    unsupported_files,
    without_panoptic_pictures,
)
from labelguard._formats.unsupported_kinds import TAR, Holds, kind_of
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Description, Sample, Scope
from labelguard._model.facts import Facts
from labelguard._model.flaws import Flaw
from labelguard._model.label_formats import LABEL_EXTENSIONS
from labelguard._model.splits import Split, purpose_of
from labelguard._scan.empty_folders import empty_split_folders
from labelguard._storage import Storage

_MOST_FORMATS_NAMED = 3
_EXAMPLE = "an example, which is checked only when it is PATH"


@dataclass(frozen=True)
class PathDataset:
    """The dataset under one PATH, before its labels are read."""

    dataset: Dataset
    to_link: tuple[Tree, Config] | None = None
    """Kept only for labels that name their own images, because a large tree takes much memory."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The fields of the config that the labels' container decides."""

    def linked(self, facts: Sequence[Facts]) -> Dataset:
        """Return the dataset with the images that its labels name."""
        link = optional(self.dataset.label_format, "link")
        if link is None or self.to_link is None:
            return self.dataset
        dataset: Dataset = link(*self.to_link, self.dataset, facts)
        return dataset


def discover(store: Storage, paths: Sequence[str], config: Config, measure: Measure) -> list[PathDataset]:
    """Return a part for each folder, and one for all the files. No two parts share a sample."""
    refuse_unknowns(config)
    # Sorting makes the result the same in any order, and puts a folder before those inside it.
    kinds = {path: store.kind(path) for path in sorted(paths)}
    for path, kind in kinds.items():
        if kind is None:
            raise NoLabels(f"{path} does not exist.{_who_names(path, config)}")
    parts = [_from_folder(store, path, config, measure) for path, kind in kinds.items() if kind == "folder"]
    files = [path for path, kind in kinds.items() if kind == "file"]
    if shards := [path for path in files if _is_shard(path)]:
        parts.append(_from_shards(Tree(store, ".", by_folder(shards), measure=measure), config))
    if files := [path for path in files if not _is_shard(path)]:
        parts.append(_from_files(store, files, config))
    if any(part.settings != parts[0].settings for part in parts):
        raise ScanError(
            "these paths mix Parquet shards with other labels, or with shards of another mode. "
            "Scan each on its own."
        )
    formats = sorted(one.name for one in {part.dataset.label_format for part in parts})
    if len(formats) > 1:
        raise ScanError(
            f"these paths hold labels of different formats ({listed(formats)}). Scan each on its own."
        )
    return _without_repeats(parts) if len(parts) > 1 else parts


def _who_names(path: str, config: Config) -> str:
    """Return a sentence to append if the path is the root in a trainer's file, or else ""."""
    if not config.trainer or not config.trainer.sources or path != config.root:
        return ""
    sources = config.trainer.sources
    if not sources.root or absolute_path(path) != absolute_path(sources.root.path):
        return ""
    return f" It comes from {sources.root.key}. Run labelguard where you train, or give the folder as PATH."


def _without_repeats(parts: list[PathDataset]) -> list[PathDataset]:
    """Drop the samples that an earlier PATH has found already."""
    seen: set[str] = set()
    kept = []
    for part in parts:
        samples = [sample for sample in part.dataset.samples if sample.path not in seen]
        seen.update(path for sample in samples for path in (sample.path, *sample.images))
        kept.append(replace(part, dataset=replace(part.dataset, samples=samples)))
    return kept


def _part(dataset: Dataset, tree: Tree, config: Config) -> PathDataset:
    if optional(dataset.label_format, "link"):
        return PathDataset(dataset, (tree, config))
    return PathDataset(dataset)


def _choose(tree: Tree, config: Config) -> tuple[Tree, Winner]:
    """Return the tree without what only looks like labels, and the format to check."""
    if config.is_given("labels"):
        winner = choose(tree, config)
        if winner.label_format.unit == "object" and not config.is_given("label_format"):
            refuse_unsupported(tree, winner.claim.files)
        return tree, winner
    outputs = output_folders(tree)
    if config.trainer:
        sources = [f"/{split.source}/" for split in config.trainer.splits]
        outputs = [folder for folder in outputs if not any(f"/{folder}/" in source for source in sources)]
    tree = without_outputs(without_panoptic_pictures(tree), outputs, LABEL_EXTENSIONS)
    tree = without_outputs(tree, list(filter(is_a_run, outputs)), PICTURE_EXTENSIONS)
    winner = choose(tree, config)
    is_found_by_names = winner.label_format.extensions and not (config.trainer and config.trainer.splits)
    if is_found_by_names and (examples := example_folders(winner.claim.files)):
        tree = without_outputs(tree, examples, LABEL_EXTENSIONS | PICTURE_EXTENSIONS, _EXAMPLE)
        winner = choose(tree, config)
    if winner.label_format.unit == "object":
        tree = without_outputs(tree, outputs, PICTURE_EXTENSIONS)
    return tree, winner


def _from_folder(store: Storage, root: str, config: Config, measure: Measure) -> PathDataset:
    if config.trainer and config.trainer.sources is not None:
        if config.trainer.sources.entries and not (config.labels or config.images or config.lists):
            from labelguard._discover.sources import find_as_the_trainer_does

            dataset = find_as_the_trainer_does(store, root, config.trainer.sources, config)
            return PathDataset(dataset.with_notes(config.trainer.notes))
        # The file gives only the class map, so the labels are found as they are without it.
        part = _from_folder(store, root, replace(config, trainer=None), measure)
        return replace(part, dataset=part.dataset.with_notes(config.trainer.notes))
    tree, winner = _choose(replace(walk(store, root, config), measure=measure), config)
    notes = _unopened(tree)
    about_shards = []
    if tree.has_any(["parquet"]):
        from labelguard._scan import shards

        if found := shards.in_folder(tree, winner, config):
            dataset, settings = found
            return PathDataset(_with_remarks(dataset, tree, tree.problems, notes), settings=settings)
        about_shards = shards.notes_on_shards(tree)
    if winner.claim.error:
        raise ScanError("\nnote: ".join([winner.claim.error, *about_shards]))
    notes += about_shards
    dataset = module_of(winner.label_format).find(tree, config, winner.claim)
    if not dataset.labeled:
        raise NoLabels(_no_labels(tree, winner, dataset.with_notes(notes)))
    if not config.is_given("labels"):
        refuse_example(tree, dataset)
    labels = winner.claim.files
    if winner.label_format.unit == "object":
        dataset = with_lost_images(dataset, tree)
        # A trainer's file may lead to labels that no format has claimed.
        if config.trainer:
            labels = by_folder(tree.relative(sample.label) for sample in dataset.labeled)
    notes += notes_on_unsupported(tree, labels)
    if tree.unused_exclusions:
        notes.append(f"in `exclude`, nothing under {tree.root} matches {listed(tree.unused_exclusions, 3)}")
    if config.label_format is None or config.trainer:
        notes += [
            f"there are {other.name} labels too: --label-format {other.name} checks those"
            for other in winner.others
        ]
    dataset = dataset.with_empty_places(empty_split_folders(tree, dataset, config))
    tree = without_project_clutter(tree, dataset)
    problems = tree.problems | _unclaimed_dead_labels(tree, winner, dataset)
    dataset = _with_remarks(dataset, tree, problems, notes)
    return _part(replace(dataset, label_format=winner.label_format), tree, config)


def _with_remarks(dataset: Dataset, tree: Tree, problems: dict[str, str], notes: list[str]) -> Dataset:
    """Return the dataset with its root, and with what the walk has skipped or could not read."""
    if tree.excluded:
        note = f"{counted(count(tree.excluded), 'file')} excluded by the config"
        purposes = {purpose_of(sample.split) for sample in dataset.samples}
        if purposes and purposes <= {Split.VAL, Split.TEST}:
            note += ". No training sample is left, so none was checked"
        notes = [*notes, note]
    unread = (Flaw(tree.shown(path), reason, rule="unreadable") for path, reason in problems.items())
    dataset = dataset.with_flaws(unread).with_notes(notes)
    dataset = dataset.described(
        junk=list(map(tree.shown, tree.junk)), left_out=[*dataset.description.left_out, *_skipped(tree)]
    )
    return replace(dataset, roots=[tree.root])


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
    lines += dataset.description.notes
    if tree.excluded:
        lines.append(f"`exclude` dropped {counted(count(tree.excluded), 'file')}")
    for other, claim in winner.others.items():
        lines.append(f"There are {claim.reason}: --label-format {other.name} checks those")
    sentences = [f"{line}." for line in lines]
    unsupported = list(unsupported_files(tree, {}).items())
    # What is known to hold labels explains more than the files around it.
    unsupported = [(kind, path) for kind, path in unsupported if kind.holds is Holds.LABELS] or unsupported
    sentences += [kind.sentence(path) for kind, path in unsupported[:_MOST_FORMATS_NAMED]]
    if not unsupported:
        sentences.append("Name the label folder with --labels, if there is one.")
    absent = [flaw for flaw in dataset.flaws if flaw.rule == "missing-file"]
    return "\n".join(sentences + [f"{flaw.path} {flaw.message}." for flaw in absent[:3]])


def _is_shard(path: str) -> bool:
    return path.lower().endswith(".parquet")


def _from_shards(tree: Tree, config: Config) -> PathDataset:
    from labelguard._scan import shards

    dataset, settings = shards.in_files(tree, config)
    return PathDataset(dataset, settings=settings)


def _from_files(store: Storage, paths: Sequence[str], config: Config) -> PathDataset:
    for path in paths:
        _require_label(path)
    labels = [path for path in paths if posixpath.basename(path) != "classes.txt"]
    # The settings that pick files out of a folder mean nothing for files that were named.
    config = replace(config, labels=None, images=None, lists=())
    tree = Tree(store, ".", by_folder(labels))
    if len(labels) == 1 and is_tar(tree, labels[0]):
        raise ScanError(TAR.sentence(labels[0]))
    if not config.is_given("label_format"):
        refuse_unsupported(tree, tree.files)
    formats = formats_of_files(tree, config)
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
    kind = kind_of(name, "")
    if kind and kind.holds is Holds.FILES:
        raise ScanError(kind.sentence(path))
