"""Pairs images with labels as the rows of a list say, and finds the rows that contradict the names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec.structs import replace as replace_fields

from labelguard._discover.names import core, stem_of
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.flaws import Flaw


class ListedPair(NamedTuple):
    """An image and a label of the dataset, and the row that pairs them."""

    image: str
    label: str
    list_path: str
    line: int


def paired_as_listed(by_name: Dataset, pairs: Sequence[ListedPair]) -> Dataset:
    """Return the dataset with each listed label on the images of its rows."""
    if not pairs:
        return by_name
    images_of: dict[str, dict[str, None]] = defaultdict(dict)
    for pair in pairs:
        images_of[pair.label][pair.image] = None
    ambiguous = {flaw.path for flaw in by_name.flaws if flaw.rule == "ambiguous-pair"}
    labeled = []
    for sample in by_name.labeled:
        listed = images_of.get(sample.label)
        # A row may name one of a case's channels, which leaves the others in place.
        if listed and (sample.label in ambiguous or not listed.keys() <= set(sample.images)):
            sample = replace_fields(sample, images=tuple(listed), orphan=False)
        labeled.append(sample)

    taken = {image for sample in labeled for image in sample.images}
    lone = [sample for sample in by_name.unlabeled if sample.path not in taken]
    for sample in by_name.labeled:
        for image in sample.images:
            if image not in taken:
                taken.add(image)
                lone.append(Sample("", sample.root, (image,), sample.split))
    settled = {*images_of, *(pair.image for pair in pairs)}
    flaws = [flaw for flaw in by_name.flaws if flaw.rule != "ambiguous-pair" or flaw.path not in settled]
    flaws += _contradictions(by_name, pairs)
    return replace(by_name, samples=labeled + lone, flaws=flaws)


def _contradictions(by_name: Dataset, pairs: Sequence[ListedPair]) -> Iterator[Flaw]:
    """Yield a flaw for each row that gives a file another partner than the one that bears its name."""
    images_of = {sample.label: sample.images for sample in by_name.labeled}
    label_of = {image: sample.label for sample in by_name.labeled for image in sample.images}
    confirmed = {pair.label for pair in pairs if pair.image in images_of[pair.label]}
    for image, label, list_path, line in pairs:
        namesakes = images_of[label]
        if image in namesakes:
            continue
        # Such a label lies in a folder where pairing by name did not look.
        name = core(stem_of(label))
        if not namesakes and name and name == core(stem_of(image)):
            continue
        if image in label_of:
            by_names = f"the image's label is {label_of[image]}"
        elif namesakes and label not in confirmed and not _starts_with_word(stem_of(image), name):
            by_names = f"that is the label of {namesakes[0]}"
        else:
            continue
        message = f"pairs {image} with {label}, but by the names {by_names}"
        offenders = (stem_of(image), stem_of(label))
        yield Flaw(list_path, message, line, "ambiguous-pair", offenders, files=(image, label))


def _starts_with_word(stem: str, word: str) -> bool:
    """True for `a_flipped` and `a`: an altered image may use the label of its original."""
    return bool(word) and stem.startswith(word) and not stem[len(word) :][:1].isalnum()
