"""Holds the files that were found against what a dataset.json promises."""

import posixpath
from collections import defaultdict

from labelguard._base.wording import counted
from labelguard._discover.describe import describe_paths
from labelguard._discover.names import (
    SAMPLE_EXTENSIONS,
    split_channel,
    split_extension,
    stem_of,
    without_label_suffix,
)
from labelguard._discover.splits import FolderIndex
from labelguard._discover.tree import Tree
from labelguard._model.config import Cases
from labelguard._model.dataset import Dataset, MissingFile, Sample
from labelguard._storage import join

_COLOR_ENDINGS = (".png", ".bmp", ".tif", ".jpg", ".jpeg")


def check_cases(dataset: Dataset, tree: Tree, file: str, cases: Cases) -> None:
    home = posixpath.dirname(file) or "."
    # PATH may be a copy of the dataset, or only some of its labels.
    if not tree.holds(file) and "imagesTr" not in tree.files:
        return
    base, folder_index = home if tree.holds(file) else tree.root, FolderIndex(tree)
    if cases.listed:
        _link_listed(dataset, tree, base, folder_index, file, cases)
        found = len(cases.listed)
    elif cases.ending:
        found = _check_folders(dataset, base, folder_index, file, cases, cases.ending)
    else:
        return
    if cases.number not in (None, found) and not tree.excluded:
        where = "it lists" if cases.listed else "imagesTr holds"
        message = f"says `numTraining` is {cases.number:,}, but {where} {counted(found, 'case')}"
        faults = dataset.missing if found < (cases.number or 0) else dataset.misfits
        faults.append(MissingFile(file, None, f"{found} cases", message))


def _check_folders(
    dataset: Dataset, base: str, folder_index: FolderIndex, file: str, cases: Cases, ending: str
) -> int:
    """Returns the number of cases, which nnU-Net takes from the images."""
    images, labels = join(base, "imagesTr"), join(base, "labelsTr")
    channels: dict[str, set[int]] = defaultdict(set)
    for folder in (images, labels):
        for name in sorted(folder_index.names(folder)):
            path, parts = join(folder, name), split_channel(name.removesuffix(ending))
            if not name.endswith(ending):
                if split_extension(name)[1] in SAMPLE_EXTENSIONS:
                    message = f"is never read: `file_ending` in {file} is {ending}"
                    dataset.misfits.append(MissingFile(path, None, "ending", message))
            elif folder == images and parts and not (parts[1] and name in folder_index.names(labels)):
                channels[parts[0]].add(parts[1])
            elif folder == images:
                channels.setdefault(name.removesuffix(ending), set())
                message = f"has no channel number: name it {name.removesuffix(ending)}_0000{ending}"
                dataset.misfits.append(MissingFile(path, None, "channel", message))

    for sample in dataset.labels:
        stem = stem_of(sample.label)
        meant = (stem, without_label_suffix(stem), stem.removesuffix("_0000"))
        case = next((name for name in meant if name in channels), None)
        lacking = case and sample.split != "Ts" and case + ending not in folder_index.names(labels)
        if lacking and sample.label.endswith(ending):
            message = f"is never read: nnU-Net looks for {labels}/{case}{ending}"
            dataset.misfits.append(MissingFile(sample.label, None, "name", message))

    wanted = set(range(cases.channels or 0))
    if ending in _COLOR_ENDINGS and len(wanted) in (3, 4) and all(held <= {0} for held in channels.values()):
        # One color picture holds all the channels.
        wanted = {0}
    for case, held in channels.items():
        for number in sorted(wanted ^ held) if held and wanted else ():
            path = join(images, f"{case}_{number:04}{ending}")
            if number in held:
                message = f"is channel {number}, and {file} names {counted(len(wanted), 'channel')}"
                dataset.misfits.append(MissingFile(path, None, "channel", message))
            elif path not in folder_index.excluded:
                message = f"names {counted(len(wanted), 'channel')}, and {path} is not there"
                dataset.missing.append(MissingFile(file, None, posixpath.basename(path), message))
    return len(channels)


def _link_listed(
    dataset: Dataset, tree: Tree, base: str, folder_index: FolderIndex, file: str, cases: Cases
) -> None:
    def find(spelled: str, variants: list[str]) -> list[str]:
        """The path itself, or else all its variants."""
        path = tree.store.resolve(posixpath.join(base, spelled))
        names = folder_index.names(posixpath.dirname(path) or ".")
        stem, extension = split_extension(path)
        split_up = [f"{stem}{variant}.{extension}" for variant in variants]
        paths = split_up if any(posixpath.basename(one) in names for one in split_up) else [path]
        for one in paths:
            if posixpath.basename(one) not in names and one not in folder_index.excluded:
                shown = posixpath.join(posixpath.dirname(spelled), posixpath.basename(one))
                dataset.missing.append(MissingFile(file, None, shown, f"names {shown}, which is not there"))
        return [one for one in paths if posixpath.basename(one) in names]

    # Version 1 of nnU-Net lists a case under its plain name, and keeps a file for each channel.
    numbers = [f"_{number:04}" for number in range(cases.channels or 1)]
    labels = {sample.label: sample for sample in dataset.labels}
    listed: set[str] = set()
    its_images: set[str] = set()
    for label_name, image_names in cases.listed:
        images = tuple(path for name in image_names for path in find(name, numbers))
        its_images.update(images)
        for path in find(label_name, []):
            labels[path] = Sample(path, tree.root, images, "Tr")
            listed.add(path)
    dataset.labels = [sample for path, sample in sorted(labels.items()) if path not in its_images]
    listed |= its_images
    dataset.lone_images = [image for image in dataset.lone_images if image.path not in listed]
    dataset.ambiguities = [entry for entry in dataset.ambiguities if entry.path not in listed]
    dataset.label_places = describe_paths(sample.label for sample in dataset.labels)
    dataset.image_places = describe_paths(dataset.image_paths())
