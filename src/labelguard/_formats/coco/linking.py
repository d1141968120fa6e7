"""Finds the images that COCO files name."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence

from labelguard._base.wording import listed
from labelguard._discover.describe import describe_paths
from labelguard._discover.folders import split_of
from labelguard._model.dataset import Dataset, MissingFile, Sample
from labelguard._storage import join


def link_images(dataset: Dataset, names: Sequence[Sequence[str]]) -> None:
    """`names` are the `file_name` entries of each label. They are only ever looked up in the listing."""
    splits: dict[str, str] = {}
    homeless = []
    for sample, its_names in zip(dataset.labels, names):
        base = _base(sample, its_names, dataset.pictures)
        if base is None:
            homeless += [(sample, its_names[0])] if its_names else []
            continue
        found = dataset.linked[sample.label] = {}
        for name in its_names:
            if path := _find(base, name, dataset.pictures):
                found[name] = path
                if sample.split and splits.setdefault(path, sample.split) != sample.split:
                    dataset.relisted[path] = (splits[path], sample.split)
            elif posixpath.basename(name) not in dataset.excluded_names:
                dataset.missing.append(
                    MissingFile(sample.label, None, name, f"names the image {name}, which is not in {base}")
                )
        sample.images = tuple(found.values())

    used = {posixpath.dirname(image) or "." for sample in dataset.labels for image in sample.images}
    spare = sorted(folder for folder in dataset.pictures.keys() - used)
    for sample, example in homeless:
        near = [folder for folder in spare if not used or split_of(folder) == sample.split]
        if near := [folder for folder in near if "mask" not in folder.lower() and "panoptic" not in folder]:
            message = f"names images such as {example}, and none of them is in {listed(near, 2)}"
            plain = re.split(r"[/\\]", example)[-1]
            if any(plain in dataset.pictures[folder] for folder in near):
                message += f" under that path, though {plain} is"
            dataset.missing.append(MissingFile(sample.label, None, example, message))
        elif used:
            dataset.notes.append(f"the images of {sample.label} are not here, so it is checked alone")
    dataset.image_places = describe_paths(dataset.image_paths())


def _find(base: str, name: str, pictures: dict[str, set[str]]) -> str | None:
    if "/" not in name:
        return join(base, name) if name in pictures.get(base, ()) else None
    path = join(base, name) if "://" in base else posixpath.normpath(posixpath.join(base, name))
    folder, file = posixpath.split(path)
    return path if file in pictures.get(folder or ".", ()) else None


def _base(sample: Sample, names: Sequence[str], pictures: dict[str, set[str]]) -> str | None:
    """The folder that the names are relative to.

    Splits often reuse names, so the label's own split comes first.
    """
    votes: Counter[str] = Counter()
    home = posixpath.dirname(sample.label) or "."
    for name in names[:: max(1, len(names) // 200)]:
        subfolder, file = posixpath.split(posixpath.normpath(name))
        for folder in (folder for folder, held in pictures.items() if file in held):
            if folder == subfolder or f"/{folder}".endswith(f"/{subfolder}") or not subfolder:
                votes[folder.removesuffix(subfolder).rstrip("/") or "."] += 1
        votes[home] += bool(subfolder.startswith("..") and _find(home, name, pictures))
    ranks = {
        base: (base == home, split_of(base) == sample.split, count) for base, count in votes.items() if count
    }
    return max(ranks, key=ranks.__getitem__, default=None)
