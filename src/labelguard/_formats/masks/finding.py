"""Finds segmentation masks and their images."""

from contextlib import suppress

from labelguard._base.errors import ScanError
from labelguard._discover.describe import describe, describe_left_out
from labelguard._discover.folders import read_segment
from labelguard._discover.layouts import Layout
from labelguard._discover.lists import apply_lists, find_lists
from labelguard._discover.names import (
    PICTURE_EXTENSIONS,
    SAMPLE_EXTENSIONS,
    split_extension,
)
from labelguard._discover.pairing import Pairing, pair
from labelguard._discover.samples import assemble
from labelguard._discover.selection import Selection, select
from labelguard._discover.siblings import choose_kind
from labelguard._discover.tree import Files, Tree, count, subtract
from labelguard._formats.masks.voc_lists import excuse_detection_images
from labelguard._formats.unsupported import unsupported_beside
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset


def discover(tree: Tree, config: Config) -> Dataset:
    pictures = _samples(tree)
    labels, images, pairing = _sort_and_pair(tree, config, pictures)
    dataset = assemble(pairing, tree, config)
    if tree.excluded:
        _drop_excluded_partners(dataset, tree, config)
    if config.lists:
        if not apply_lists(dataset, find_lists(tree, config), tree, config) and not dataset.unlistable:
            raise ScanError(f"`lists` names no samples: {', '.join(config.lists)} has no entries.")
    else:
        excuse_detection_images(dataset, labels, tree, config)
    dataset.label_places = describe(labels, tree)
    dataset.image_places = describe(images, tree)
    dataset.left_out = describe_left_out(subtract(pictures, labels, images), tree)
    dataset.left_out += [
        f"{place}, which are not supported" for place in describe(unsupported_beside(labels, tree), tree)
    ]
    return dataset


def _samples(tree: Tree) -> Files:
    """Pictures and arrays, less the decoded copies that Ultralytics leaves beside photos."""
    samples = tree.having(SAMPLE_EXTENSIONS)
    for folder, arrays in tree.having(["npy"]).items():
        is_images = read_segment(folder.rpartition("/")[2]).role == "image" or "/images/" in f"/{folder}/"
        pictures = (split_extension(name) for name in samples[folder])
        stems = {stem for stem, kind in pictures if kind in PICTURE_EXTENSIONS and is_images}
        copies = {name for name in arrays if name[:-4] in stems}
        samples[folder] = [name for name in samples[folder] if name not in copies]
    return samples


def _sort_and_pair(tree: Tree, config: Config, pictures: Files) -> tuple[Files, Files, Pairing]:
    layout = Layout(pictures, config)
    labels, images = (select(key, config, tree, pictures) for key in ("labels", "images"))
    if "images" in config.preferences and not (labels and "labels" in config.preferences):
        images = None
    if labels and (labels.folder is not None or "labels" in config.preferences):
        labels.files = choose_kind(_without_nested(labels, images), config)
    if labels and "labels" in config.preferences and _detection_sees_more(layout, labels):
        labels = None
        images = None if "images" in config.preferences else images
    if labels and images:
        images.files = subtract(images.files, labels.files)
        if "images" in config.preferences and _detection_sees_more(layout, images, labels.files):
            images = None

    label_files = labels.files if labels else layout.labels(images.files if images else None)
    image_files = images.files if images else layout.images(label_files)
    if labels and images:
        shared = sorted(labels.capture_names() & images.capture_names())
        by_capture = bool(set(shared) - {"split"})
        if by_capture or (labels.folder is not None and images.folder is not None):
            sides = (side.members(config, shared) for side in (labels, images))
            return label_files, image_files, pair(*sides, exact=by_capture)
    label_members, image_members = layout.members(label_files), layout.members(image_files)
    for side, members in ((labels, label_members), (images, image_members)):
        for member in members if side and side.captures else ():
            captured = side.captures[member.path] if side else {}
            member.split = captured.get("split", member.split)
    return label_files, image_files, pair(label_members, image_members)


def _without_nested(labels: Selection, images: Selection | None) -> Files:
    """The label folder's files, less the images if those are named more narrowly."""
    if images is None or labels.folder is None:
        return labels.files
    if images.folder is not None and len(images.folder) < len(labels.folder):
        return labels.files
    if images.folder == labels.folder:
        raise ScanError(
            "`labels` and `images` name the same folder. Tell the files apart with patterns, "
            'such as labels: "{id}_mask.png" and images: "{id}.jpg".'
        )
    return subtract(labels.files, images.files)


def _detection_sees_more(layout: Layout, preferred: Selection, labels: Files | None = None) -> bool:
    """A preset's pattern must not hide files, such as a split saved with another extension."""
    with suppress(ScanError):
        detected = layout.labels() if labels is None else layout.images(labels)
        return count(detected) > count(preferred.files) and not subtract(preferred.files, detected)
    return False


def _drop_excluded_partners(dataset: Dataset, tree: Tree, config: Config) -> None:
    """Excluded files take no part in detection, so a second look finds whom they left alone."""
    if not dataset.lone_images and all(sample.images for sample in dataset.labels):
        return
    everything = tree.with_excluded()
    with suppress(ScanError):
        pairing = _sort_and_pair(everything, config, _samples(everything))[2]
        paired = {
            tree.shown(path)
            for sample, images in zip(pairing.labels, pairing.partners)
            if images
            for path in (sample.path, *images)
        }
        dataset.labels = [sample for sample in dataset.labels if sample.images or sample.label not in paired]
        dataset.lone_images = [image for image in dataset.lone_images if image.path not in paired]
