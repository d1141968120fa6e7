"""Pairs labels as a YOLO trainer does: from each image that its file names, to the label's path."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec.structs import replace

from labelguard._base.wording import inflected, listed
from labelguard._discover.describe import describe_paths
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.folders import read_segment, split_of
from labelguard._discover.label_paths import LabelPaths
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension, stem_of, without_label_suffix
from labelguard._discover.samples import ambiguous_pair, lone_image, without_lone_files
from labelguard._discover.splits import TrainerSplits
from labelguard._discover.tree import Files, Tree, is_in_tool_folder, is_under
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import Habits, Trainer
from labelguard._storage import FileProblem, Store, read_limited

_MAX_COMPARED = 256 << 20


def pair_as_the_trainer_does(tree: Tree, config: Config, trainer: Trainer, labels: Files) -> Dataset | None:
    """Return the samples that the trainer reads, and those of the other `labels` under PATH.

    Return None if PATH holds only labels, such as those that `fix` wrote, and the trainer reads others.
    """
    index = FolderIndex(tree)
    splits = TrainerSplits(tree, trainer)
    named = splits.images(index, config)
    habits = trainer.habits
    claimed = list(tree.shown_paths(labels))
    pictures = index.pictures_under(tree.root, config, PICTURE_EXTENSIONS | habits.image_extensions)
    own_images = set(pictures).difference(claimed)
    foreign = {label for label in claimed if not is_under(label, trainer.extent)}
    claimed = [label for label in claimed if label not in foreign]
    paths = LabelPaths(tree, index, habits)
    pairs = _Pairs(tree.store, paths, splits.spelled, config)
    unpaired = [image for image in named if not pairs.add(image)]
    left_out = pairs.add_unnamed(sorted(own_images.difference(named)), foreign)
    if claimed and pairs.images_of and not own_images and not any(map(tree.holds, pairs.images_of)):
        return None
    unseen = _skipped_by_trainer(named, splits.hidden, habits)
    lone = _needing_labels(unpaired, unseen, config)
    left_out.update(set(unpaired).difference(lone))
    lone = pairs.add_misplaced(lone, named, claimed)
    samples = _labeled_samples(tree, config, pairs, named, claimed, has_images=bool(named or own_images))
    flaws = [*splits.flaws, *pairs.flaws]
    flaws += [Flaw(image, unseen[image], rule="skipped-image") for image in sorted(unseen.keys() - left_out)]
    flaws += [ambiguous_pair(s.label, s.images, "images") for s in samples if len(s.images) > 1]
    notes = [*trainer.notes, *_notes(tree, trainer, named, samples, foreign)]
    if lone and not pairs.images_of:
        notes.append(f"the trainer looks for the label of {lone[0]} at {pairs.sought(lone[0])}")
    unlabeled = [lone_image(image, tree.root, named[image], config) for image in lone]
    dataset = Dataset(samples + unlabeled, flaws)
    if index.excluded:
        dataset = without_lone_files(dataset, _partners_of(index.excluded, lone, paths))
    return dataset.described(
        labels=describe_paths(sample.label for sample in samples),
        images=describe_paths(dataset.image_paths()),
        left_out=describe_paths(sorted(left_out)),
        notes=notes,
    )


def _partners_of(excluded: Collection[str], lone_images: Iterable[str], paths: LabelPaths) -> set[str]:
    """Return the labels of the excluded images, and those of the lone images whose label is excluded."""
    stems = {split_extension(path)[0] for path in excluded}
    images = {image for image in lone_images if split_extension(paths.sought(image))[0] in stems}
    return images.union(label for path in excluded if (label := paths.find(path)[0]))


def _needing_labels(images: Iterable[str], unseen: Collection[str], config: Config) -> list[str]:
    """Return the images that the trainer sees. Thumbnails do no harm where an image needs a mask to train."""
    needs_masks = config.unit == "pixel"
    return [one for one in images if one not in unseen and not (needs_masks and is_in_tool_folder(one))]


class _Pairs:
    """The images of each label, with a flaw for each image that the trainer does not give its label."""

    def __init__(self, store: Store, paths: LabelPaths, spelled: Mapping[str, str], config: Config) -> None:
        self._store = store
        self._paths = paths
        self._spelled = spelled
        self._config = config
        self.images_of: dict[str, list[str]] = defaultdict(list)
        self.replaced: set[str] = set()
        """The labels in whose place the trainer reads others."""
        self.flaws: list[Flaw] = []

    def add(self, image: str) -> bool:
        """Pair the image, and return False if it has no label."""
        label, is_diverted = self._paths.find(image, self._spelled.get(image))
        if is_diverted and (meant := self._paths.find(image)[0]):
            if label is None:
                self._add_unfound(image, meant)
                return True
            self.replaced.add(meant)
            if _differ(self._store, label, meant):
                message = (
                    f"has two labels that differ: the trainer reads {self.sought(image)}, and not {meant}"
                )
                self.flaws.append(Flaw(image, message, rule="ambiguous-pair", files=(label, meant)))
        if label:
            self.images_of[label].append(image)
        return label is not None

    def add_unnamed(self, images: Iterable[str], foreign: set[str]) -> set[str]:
        """Pair images that no split names with the labels that are still free, and return the others."""
        taken = self.images_of.keys() | self.replaced | foreign
        others = set()
        for image in images:
            label, _ = self._paths.find(image)
            if label and label not in taken:
                self.images_of[label].append(image)
            else:
                others.add(image)
        return others

    def add_misplaced(self, images: list[str], splits: Mapping[str, str], labels: Iterable[str]) -> list[str]:
        """Pair each image with a free label of its name that lies near it, and return the others."""
        spare: dict[str, list[str]] = defaultdict(list)
        for label in labels if images else ():
            if label not in self.images_of:
                spare[_sample_name(label)].append(label)
        others = []
        for image in images:
            same_name = spare.get(_sample_name(image), ()) if spare else ()
            near = [label for label in same_name if _lies_near(label, image, self._paths.sought(image))]
            if near and not self._config.is_unlabeled(splits[image]):
                self._add_unfound(image, near[0])
            else:
                others.append(image)
        return others

    def _add_unfound(self, image: str, label: str) -> None:
        """Pair the image with a label that the trainer does not find."""
        self.images_of[label].append(image)
        flaw = label_not_found(image, label, self.sought(image), self._config)
        if name := self._paths.misspelled_folder(image):
            remedy = f"Rename the folder {name} to {name.lower()}, and correct the paths that name it"
            flaw = replace(flaw, message=f"{flaw.message}. {remedy}")
        self.flaws.append(flaw)

    def sought(self, image: str) -> str:
        """Return where the trainer looks for the image's label, with the reason if that is unexpected."""
        spelled = self._spelled.get(image)
        path = self._paths.sought(image, spelled)
        if path != self._paths.sought(image):
            return f"{path} (it knows the image's folder as {spelled})"
        return path


def _differ(store: Store, one: str, other: str) -> bool:
    try:
        return read_limited(store, one, _MAX_COMPARED) != read_limited(store, other, _MAX_COMPARED)
    except FileProblem:
        return True


def _labeled_samples(
    tree: Tree,
    config: Config,
    pairs: _Pairs,
    splits: Mapping[str, str],
    claimed: Iterable[str],
    *,
    has_images: bool,
) -> list[Sample]:
    """Return a sample for each label, with or without an image, in the order of their paths."""
    found = {}
    # Where the trainer reads no label, all are counted, to show what the files hold.
    reads_some = any(images[0] in splits for images in pairs.images_of.values())
    for path, images in pairs.images_of.items():
        split = splits.get(images[0])
        found[path] = Sample(path, tree.root, tuple(images), split, is_unused=reads_some and not split)
    if spare := [path for path in claimed if path not in found]:
        by_folder = {posixpath.dirname(path): sample.split for path, sample in reversed(found.items())}
        for path in spare:
            folder = posixpath.dirname(path)
            if folder not in by_folder:
                by_folder[folder] = split_of(tree.relative(folder), config.unlabeled_splits)
            is_orphan = has_images and path not in pairs.replaced
            found[path] = Sample(path, tree.root, (), by_folder[folder], is_orphan, is_unused=reads_some)
    return [found[path] for path in sorted(found)]


def label_not_found(image: str, label: str, sought: str, config: Config) -> Flaw:
    """Return the flaw of an image whose label is not where, or not named as, the trainer looks for it."""
    fate = "is skipped" if config.unit == "pixel" else "trains as background"
    message = f"{fate}: the trainer looks for {sought}, and its label is {label}"
    return Flaw(image, message, rule="missing-label", files=(label,))


def _skipped_by_trainer(images: Iterable[str], hidden: Collection[str], habits: Habits) -> dict[str, str]:
    """Return the images that the trainer passes over for their names, each with the reason."""
    reasons = dict.fromkeys(hidden, "is skipped, because a dot starts its name or its folder's")
    if habits.image_extensions:
        for image in images:
            extension = split_extension(image)[1]
            if extension not in habits.image_extensions:
                reasons[image] = f"is skipped, because the trainer does not take .{extension} files"
    return reasons


def _sample_name(path: str) -> str:
    """Return a file's name without the slips of exports, as in `A.txt`, `a_label.txt` and `a.jpg.txt`."""
    stem = stem_of(path)
    inner, extension = split_extension(stem)
    return without_label_suffix(inner if extension in PICTURE_EXTENSIONS else stem).casefold()


def _lies_near(label: str, image: str, sought: str) -> bool:
    """True if the label's path adds only folders of labels to the sought one, or to the image's."""
    ours, theirs = label.split("/")[:-1], image.split("/")[:-1]
    if all(
        read_segment(name).role == "label" and not split_of(name) for name in {*ours} - {*sought.split("/")}
    ):
        return True
    if len(ours) != len(theirs):
        return False
    differing = [(read_segment(our), read_segment(their)) for our, their in zip(ours, theirs) if our != their]
    return len(differing) <= 1 and all(
        our.role == "label" and our.split == their.split for our, their in differing
    )


def _notes(
    tree: Tree, trainer: Trainer, images: Iterable[str], samples: Iterable[Sample], foreign: set[str]
) -> Iterator[str]:
    """Yield what the trainer reads in place of the files under PATH, and which of those it does not read."""
    base = trainer.bases[0]
    is_here = trainer.habits.paths_from_working_directory or tree.holds(base) or is_under(tree.root, base)
    if not is_here and tree.holds(trainer.file) and all(map(tree.holds, images)):
        yield f"`path` in {trainer.file} leads to {base}, which the trainer reads instead"
    if unused := sum(sample.is_unused for sample in samples):
        yield inflected("# <label|labels> in no split <is|are> checked, but not counted", unused)
    if foreign:
        others = listed(describe_paths(sorted(foreign)), 2)
        yield f"not checked, because {trainer.file} describes only {trainer.extent}: {others}"
