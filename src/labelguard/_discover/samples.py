"""Turns a pairing into samples."""

from collections import defaultdict

from labelguard._discover.lists import is_unlabeled
from labelguard._discover.names import (
    VOLUME_EXTENSIONS,
    split_extension,
)
from labelguard._discover.pairing import Pairing
from labelguard._discover.tree import Tree
from labelguard._model.config import Config
from labelguard._model.dataset import Ambiguity, Dataset, LoneImage, Sample
from labelguard._storage import join


def assemble(pairing: Pairing, tree: Tree, config: Config) -> Dataset:
    dataset = Dataset()
    root, prefix = tree.root, join(tree.root, "x")[:-1]
    has_images = bool(pairing.images)
    owners: dict[str, str] = {}
    rivals: dict[str, list[str]] = defaultdict(list)
    for member, partners in zip(pairing.labels, pairing.partners):
        path = prefix + member.path
        images = (prefix + partners[0],) if len(partners) == 1 else tuple(prefix + p for p in partners)
        dataset.labels.append(Sample(path, root, images, member.split, has_images and not images))
        if len(images) > 1 and not _are_channels(images, pairing.by_channel):
            dataset.ambiguities.append(Ambiguity(path, images, "images"))
        for partner in partners:
            if owners.setdefault(partner, path) is not path:
                rivals[partner].append(path)
    for image, others in rivals.items():
        dataset.ambiguities.append(Ambiguity(prefix + image, (owners[image], *others), "labels"))
    dataset.lone_images = [
        LoneImage(prefix + image.path, image.split, not is_unlabeled(image.split, config))
        for image in pairing.images
        if image.path not in owners
    ]
    if pairing.by_channel:
        # One finding for a case without a label, not one for each of its channels.
        cases: dict[str, LoneImage] = {}
        for lone in dataset.lone_images:
            lone.needs_label &= cases.setdefault(lone.path.rpartition("_")[0], lone) is lone
    return dataset


def _are_channels(images: tuple[str, ...], numbered: bool) -> bool:
    """A case's scans, such as `a_t1` and `a_flair`, as against one image in two formats or folders."""
    stems, extensions = zip(*(split_extension(image.rpartition("/")[2]) for image in images))
    return len(set(stems)) == len(images) and (numbered or VOLUME_EXTENSIONS.issuperset(extensions))
