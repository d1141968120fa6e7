"""Pairs images with labels as the rows of a list say, and finds the rows that contradict the names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec.structs import replace as replace_fields

from labelguard._base.wording import listed
from labelguard._discover.names import core, stem_of
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.flaws import Flaw

_BLANK = re.compile(r"(?<![a-z])(empty|blank|black|background|bg|zeros?|negative|dummy|none)(?![a-z])", re.I)
_FEWEST_SHARING_IMAGES = 3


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
        named = images_of.get(sample.label)
        # A row may name one of a case's channels, which leaves the others in place.
        if named and (sample.label in ambiguous or not named.keys() <= set(sample.images)):
            sample = replace_fields(sample, images=tuple(named), orphan=False)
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
    flaws += _doubtful_rows(labeled, by_name, pairs)
    return replace(by_name, samples=labeled + lone, flaws=flaws)


def _doubtful_rows(labeled: Sequence[Sample], by_name: Dataset, pairs: Sequence[ListedPair]) -> list[Flaw]:
    """Return the flaws of the rows that contradict the names, and of the others that share a label."""
    contradictions = list(_contradictions(by_name, pairs))
    reported = {flaw.files for flaw in contradictions}
    others = [pair for pair in pairs if (pair.image, pair.label) not in reported]
    return [*contradictions, *_shared_labels(labeled, by_name, others)]


def _contradictions(by_name: Dataset, pairs: Sequence[ListedPair]) -> Iterator[Flaw]:
    """Yield a flaw for each row that gives a file another partner than the one that bears its name."""
    images_of = {sample.label: sample.images for sample in by_name.labeled}
    label_of = {image: sample.label for sample in by_name.labeled for image in sample.images}
    confirmed = {pair.label for pair in pairs if pair.image in images_of[pair.label]}
    for image, label, list_path, line in pairs:
        same_name = images_of[label]
        if image in same_name:
            continue
        # Such a label lies in a folder where pairing by name did not look.
        name = core(stem_of(label))
        if not same_name and name and name == core(stem_of(image)):
            continue
        if image in label_of:
            by_names = f"the image's label is {label_of[image]}"
        elif same_name and label not in confirmed and not _starts_with_word(stem_of(image), name):
            by_names = f"that is the label of {same_name[0]}"
        else:
            continue
        message = f"pairs {image} with {label}, but by the names {by_names}"
        offenders = (stem_of(image), stem_of(label))
        yield Flaw(list_path, message, line, "ambiguous-pair", offenders, files=(image, label))


def _shared_labels(
    labeled: Sequence[Sample], by_name: Dataset, pairs: Sequence[ListedPair]
) -> Iterator[Flaw]:
    """Yield a flaw for each label that the rows give to several unrelated images."""
    rows_of: dict[str, list[ListedPair]] = defaultdict(list)
    for pair in pairs:
        rows_of[pair.label].append(pair)
    # Two views of one scene may share a label, but hardly while another label is left over.
    fewest = _FEWEST_SHARING_IMAGES
    if any(not sample.images for sample in labeled):
        fewest = 2
    for sample in by_name.labeled:
        rows = rows_of.get(sample.label, [])
        # Images with nothing in them may share one blank label.
        if len(rows) < fewest or _BLANK.search(stem_of(sample.label)):
            continue
        unrelated = _unrelated(rows, sample)
        if len(unrelated) >= fewest:
            images = [pair.image for pair in unrelated]
            message = f"gives {sample.label} to {len(images):,} different images: {listed(images)}"
            _, label, list_path, line = unrelated[1]
            offenders = (stem_of(label), f"{len(images)} images")
            yield Flaw(list_path, message, line, "ambiguous-pair", offenders, files=(label,))


def _unrelated(rows: Sequence[ListedPair], sample: Sample) -> list[ListedPair]:
    """Return the first row of each original image. Its channels and altered copies count as that image."""
    name = core(stem_of(sample.label))
    stems = {stem_of(row.image) for row in rows}
    first_rows: dict[str, ListedPair] = {}
    for row in rows:
        stem = stem_of(row.image)
        starts = [stem[: gap.start()] for gap in re.finditer(r"[\W_]", stem)]
        original = next((start for start in starts if start in stems), stem)
        if row.image in sample.images or _starts_with_word(stem, name):
            original = name
        first_rows.setdefault(original, row)
    return list(first_rows.values())


def _starts_with_word(stem: str, word: str) -> bool:
    """True for `a_flipped` and `a`: an altered image may use the label of its original."""
    return bool(word) and stem.startswith(word) and not stem[len(word) :][:1].isalnum()
