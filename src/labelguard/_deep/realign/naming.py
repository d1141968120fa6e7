"""Gives a label that moves its new name."""

import posixpath
from collections.abc import Sequence
from os.path import commonprefix
from string import digits

from labelguard._discover.names import split_extension, stem_of
from labelguard._model.dataset import Sample

_FEWEST_EXAMPLES = 2


def without_extension(path: str) -> str:
    folder, slash, name = path.rpartition("/")
    return folder + slash + split_extension(name)[0]


def with_extension_of(label: str, stem: str) -> str:
    """Return the path with the label's own extension, since its file type stays."""
    return stem + label.removeprefix(without_extension(label))


def label_stem_for(unlabeled: Sample, labeled: Sequence[Sample]) -> str | None:
    """Return the path that an image's label would have, without an extension, if all its neighbors agree."""
    image = unlabeled.images[0]
    peers = [sample for sample in labeled if sample.images and sample.split == unlabeled.split]
    folder = posixpath.dirname(image)
    peers = [sample for sample in peers if posixpath.dirname(sample.images[0]) == folder] or peers
    if len(peers) < _FEWEST_EXAMPLES or any(len(sample.images) > 1 for sample in peers):
        return None
    own, *others = _differing_parts([image, *(sample.images[0] for sample in peers)])
    surroundings = [
        _text_around(without_extension(sample.label), part) for sample, part in zip(peers, others)
    ]
    shared = set.intersection(*surroundings)
    if len(shared) != 1:
        return None
    before, after = shared.pop()
    return before + own + after


def _differing_parts(paths: Sequence[str]) -> list[str]:
    """Return each path without the start and the end that all of them share. Numbers stay whole."""
    stems = [without_extension(path) for path in paths]
    start = commonprefix(stems).rstrip(digits)
    stems = [stem.removeprefix(start) for stem in stems]
    end = commonprefix([stem[::-1] for stem in stems]).rstrip(digits)[::-1]
    return [stem.removesuffix(end) for stem in stems]


def _text_around(text: str, part: str) -> set[tuple[str, str]]:
    """Return what comes before and after each occurrence of the part."""
    return {(text[:at], text[at + len(part) :]) for at in range(len(text)) if text.startswith(part, at)}


def data_file_for(data_file: str, label: str, new_label: str) -> str:
    """Return the name that a detached header's data file gets along with the header."""
    ending = data_file.removeprefix(stem_of(label))
    if not ending.startswith("."):
        ending = posixpath.splitext(data_file)[1]
    return stem_of(new_label) + ending
