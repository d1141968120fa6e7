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
from labelguard._discover.tree import Tree
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.flaws import Flaw, missing_file
from labelguard._model.shapes import pictures_can_hold
from labelguard._model.trainer import Cases
from labelguard._storage import join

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
    elif cases.ending:
        channels = comparison.read_folders(cases.ending)
        comparison.check_label_names(dataset, channels, cases.ending)
        comparison.check_channels(channels, cases.ending)
        # nnU-Net takes the cases from the images.
        comparison.check_count(len(channels), "imagesTr holds")
    return dataset.with_flaws(comparison.flaws)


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

    def check_label_names(self, dataset: Dataset, channels: _Channels, ending: str) -> None:
        """Report the labels that pair with a case, but not under the name that nnU-Net looks for."""
        for sample in dataset.labeled:
            stem = stem_of(sample.label)
            meant = (stem, without_label_suffix(stem), stem.removesuffix("_0000"))
            case = next((name for name in meant if name in channels), None)
            if not case or sample.split == "Ts" or not sample.label.endswith(ending):
                continue
            if case + ending not in self._index.names(self._labels):
                message = f"is never read: nnU-Net looks for {self._labels}/{case}{ending}"
                self._malformed(sample.label, "name", message)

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
        if self._cases.ending in _COLOR_ENDINGS:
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
        labeled = {sample.label: sample for sample in dataset.labeled} | listed
        taken = listed.keys() | listed_images
        samples = [labeled[path] for path in sorted(labeled.keys() - listed_images)]
        samples += [sample for sample in dataset.unlabeled if sample.path not in taken]
        flaws = [flaw for flaw in dataset.flaws if flaw.rule != "ambiguous-pair" or flaw.path not in taken]
        dataset = replace(dataset, samples=samples, flaws=flaws)
        return dataset.described(
            labels=describe_paths(sample.label for sample in dataset.labeled),
            images=describe_paths(dataset.image_paths()),
        )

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
