"""Compares the files on disk with a dataset.json."""

import os
import posixpath
from collections import defaultdict
from dataclasses import replace

from labelguard._base.secrets import masked_if_url
from labelguard._base.wording import counted
from labelguard._discover.describe import describe_paths
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.names import (
    SAMPLE_EXTENSIONS,
    split_channel,
    split_extension,
    stem_of,
    without_label_suffix,
)
from labelguard._discover.tree import Tree, is_under
from labelguard._formats.masks.spacing_files import unequal_spacings
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.flaws import Flaw, missing_file
from labelguard._model.shapes import pictures_can_hold
from labelguard._model.trainer import ITK, TIFFFILE, Cases
from labelguard._storage import join
from labelguard._storage.base import names_in

_COLOR_ENDINGS = (".png", ".bmp", ".tif", ".jpg", ".jpeg")

_Channels = dict[str, set[int]]
"""For each case, the numbers of its channel files."""


def check_cases(dataset: Dataset, tree: Tree, file: str, cases: Cases) -> Dataset:
    """Return the dataset with the pairs that `file` lists, and a flaw for each promise that does not hold."""
    # PATH may be a copy of the dataset, or only some of its labels.
    if not tree.holds(file) and "imagesTr" not in tree.files:
        return dataset
    comparison = _Comparison(tree, file, cases)
    if cases.listed:
        dataset = comparison.pair_as_listed(dataset)
        comparison.check_count(len(cases.listed), "it lists")
        comparison.check_listed_channels()
        if cases.ending:
            dataset = comparison.without_unlisted(dataset)
    elif cases.ending:
        channels = comparison.read_folders(cases.ending)
        comparison.check_hidden_images(cases.ending)
        dataset = comparison.without_unread_labels(dataset, channels, cases.ending)
        comparison.check_channels(channels, cases.ending)
        # nnU-Net takes the cases from the images.
        comparison.check_count(len(channels), "imagesTr holds")
    if cases.libraries == (TIFFFILE,):
        comparison.flaws += unequal_spacings(tree.store, dataset)
    return dataset.with_flaws(comparison.flaws)


def _with_samples(dataset: Dataset, samples: list[Sample]) -> Dataset:
    dataset = replace(dataset, samples=samples)
    return dataset.described(
        labels=describe_paths(sample.label for sample in dataset.labeled),
        images=describe_paths(dataset.image_paths()),
    )


class _Comparison:
    """The checks of one dataset.json, and the flaws that they find."""

    def __init__(self, tree: Tree, file: str, cases: Cases) -> None:
        self._tree = tree
        self._file = file
        self._cases = cases
        self._index = FolderIndex(tree)
        self._base = tree.root
        if tree.holds(file):
            self._base = posixpath.dirname(file) or "."
        self._images = join(self._base, "imagesTr")
        self._labels = join(self._base, "labelsTr")
        self._listed_labels: set[str] = set()
        self.flaws: list[Flaw] = []

    def _malformed(self, path: str, known_by: str, message: str) -> None:
        self.flaws.append(Flaw(path, message, rule="malformed", offenders=(known_by,)))

    def check_count(self, found: int, where: str) -> None:
        promised = self._cases.number
        if promised is None or promised == found or self._tree.excluded:
            return
        message = f"says `numTraining` is {promised:,}, but {where} {counted(found, 'case')}"
        if found < promised:
            self.flaws.append(missing_file(self._file, f"{found} cases", message))
        else:
            self._malformed(self._file, f"{found} cases", message)

    def read_folders(self, ending: str) -> _Channels:
        """Return the cases in imagesTr, and report the files that nnU-Net would not read."""
        channels: _Channels = defaultdict(set)
        for folder in (self._images, self._labels):
            for name in sorted(self._index.names(folder)):
                if name.endswith(ending) and folder == self._images:
                    self._add_channel(channels, name, ending)
                elif not name.endswith(ending) and split_extension(name)[1] in SAMPLE_EXTENSIONS:
                    message = f"is never read: `file_ending` in {self._file} is {ending}"
                    self._malformed(join(folder, name), "ending", message)
        return channels

    def _add_channel(self, channels: _Channels, name: str, ending: str) -> None:
        stem = name.removesuffix(ending)
        case, number = split_channel(stem) or (stem, None)
        # With a label of the very same name, the number belongs to the case's name.
        if number is None or (number > 0 and name in self._index.names(self._labels)):
            channels.setdefault(stem, set())
            message = f"has no channel number: name it {stem}_0000{ending}"
            self._malformed(join(self._images, name), "channel", message)
        else:
            channels[case].add(number)

    def check_hidden_images(self, ending: str) -> None:
        """Report the files that are junk or hidden to the walk, and cases to nnU-Net."""
        walked = self._index.names(self._images)
        for name in sorted(set(names_in(self._tree.store, self._images)) - walked) if walked else ():
            path = join(self._images, name)
            if name.endswith(ending) and name.startswith(".") and path not in self._index.excluded:
                self._malformed(path, "hidden", "is taken for a case by nnU-Net, which then stops: delete it")

    def without_unread_labels(self, dataset: Dataset, channels: _Channels, ending: str) -> Dataset:
        """Report the labels that nnU-Net does not look for, and leave out those that have no image either."""
        read = {join(self._labels, case + ending) for case in channels}
        orphans = set()
        for sample in dataset.labeled:
            if sample.label in read or sample.split == "Ts" or not sample.label.endswith(ending):
                continue
            stem = stem_of(sample.label)
            meant = (stem, without_label_suffix(stem), stem.removesuffix("_0000"))
            case = next((name for name in meant if name in channels), None)
            if case and case + ending not in self._index.names(self._labels):
                message = f"is never read: nnU-Net looks for {self._labels}/{case}{ending}"
                self._malformed(sample.label, "name", message)
            elif sample.orphan:
                orphans.add(sample.label)
                self.flaws.append(Flaw(sample.label, f"has no image{sample.lost_image}", rule="orphan-label"))
            elif sample.images and not case and is_under(sample.label, self._labels):
                message = f"is never read: nnU-Net takes its cases from the files directly in {self._images}"
                self._malformed(sample.label, "name", message)
        if not orphans:
            return dataset
        return _with_samples(dataset, [sample for sample in dataset.samples if sample.label not in orphans])

    def check_channels(self, channels: _Channels, ending: str) -> None:
        """Report each channel file that is one too many or too few."""
        wanted = set(range(self._cases.channels or 0))
        promise = f"names {counted(len(wanted), 'channel')}"
        files = 1 + max((number for held in channels.values() for number in held), default=0)
        if self._can_hold_channels(files):
            wanted = set(range(files))
        for case, held in channels.items():
            if not held or not wanted:
                continue
            for number in sorted(wanted ^ held):
                name = f"{case}_{number:04}{ending}"
                path = join(self._images, name)
                if number in held:
                    self._malformed(path, "channel", f"is channel {number}, and {self._file} {promise}")
                elif path not in self._index.excluded:
                    self.flaws.append(missing_file(self._file, name, f"{promise}, and {path} is not there"))

    def _can_hold_channels(self, files: int) -> bool:
        """True if a case of that many files may have the named channels. A color picture holds several."""
        channels = self._cases.channels or 0
        if self._cases.ending in _COLOR_ENDINGS and self._cases.libraries not in ((ITK,), (TIFFFILE,)):
            return pictures_can_hold(files, channels)
        return files == channels

    def check_listed_channels(self) -> None:
        """Report each case of nnU-Net's `dataset` that lists too many images or too few."""
        if not self._cases.libraries or not self._cases.channels:
            return
        promise = f"names {counted(self._cases.channels, 'channel')}"
        for label, images in self._cases.listed:
            if not self._can_hold_channels(len(images)):
                self._malformed(
                    self._file, label, f"{promise}, and lists {counted(len(images), 'image')} for {label}"
                )

    def pair_as_listed(self, dataset: Dataset) -> Dataset:
        """Return the dataset with the listed pairs in place of those that were detected."""
        # Version 1 of nnU-Net lists a case under its plain name, and keeps a file for each channel.
        numbers = []
        if not self._cases.ending:
            numbers = [f"_{number:04}" for number in range(self._cases.channels or 1)]
        listed: dict[str, Sample] = {}
        listed_images: set[str] = set()
        for label_name, image_names in self._cases.listed:
            images = tuple(path for name in image_names for path in self._existing(name, numbers))
            listed_images.update(images)
            for path in self._existing(label_name, []):
                listed[path] = Sample(path, self._tree.root, images, "Tr")
        self._listed_labels = set(listed)
        labeled = {sample.label: sample for sample in dataset.labeled} | listed
        taken = listed.keys() | listed_images
        samples = [labeled[path] for path in sorted(labeled.keys() - listed_images)]
        samples += [sample for sample in dataset.unlabeled if sample.path not in taken]
        flaws = [flaw for flaw in dataset.flaws if flaw.rule != "ambiguous-pair" or flaw.path not in taken]
        return _with_samples(replace(dataset, flaws=flaws), samples)

    def without_unlisted(self, dataset: Dataset) -> Dataset:
        """Return the dataset without the training files that the list leaves out, as nnU-Net does."""
        if not self._listed_labels:
            return dataset
        kept = [s for s in dataset.samples if s.label in self._listed_labels or s.split == "Ts"]
        unlisted = sorted({sample.path for sample in dataset.samples} - {sample.path for sample in kept})
        left_out = [f"{place}, which {self._file} does not list" for place in describe_paths(unlisted)]
        return _with_samples(dataset, kept).described(left_out=[*dataset.description.left_out, *left_out])

    def _existing(self, spelled: str, suffixes: list[str]) -> list[str]:
        """Return the listed file or, if it is split up, its parts with these suffixes. Report absent ones."""
        spelled = masked_if_url(spelled)
        path = posixpath.join(self._base, spelled)
        # nnU-Net expands variables. Their values may be secret, so no server and no message gets them.
        if self._cases.ending and "://" not in path:
            path = posixpath.join(self._base, os.path.expandvars(spelled))
        folder, name = posixpath.split(self._tree.store.resolve(path))
        present = self._index.names(folder or ".")
        stem, extension = split_extension(name)
        names = [f"{stem}{suffix}.{extension}" for suffix in suffixes]
        if present.isdisjoint(names):
            names = [name]
        for one in names:
            if one not in present and join(folder, one) not in self._index.excluded:
                shown = spelled
                if one != name:
                    shown = posixpath.join(posixpath.dirname(spelled), one)
                self.flaws.append(missing_file(self._file, shown, f"names {shown}, which is not there"))
        return [join(folder, one) for one in names if one in present]
