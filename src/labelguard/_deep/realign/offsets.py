"""Extends a numbering that is off by some places to the labels that could not be judged alone."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from labelguard._base.text import natural_order
from labelguard._model.alignment import Pair
from labelguard._model.dataset import Sample
from labelguard._survey import Survey

_NUMBER = re.compile(r"([0-9]{1,18})")


def follow_offsets(survey: Survey, free: Collection[str]) -> dict[str, str | None]:
    """Return the image of each unjudged `free` label that moves with its set, or None past its end."""
    by_split: dict[str | None, list[Pair]] = {}
    for pair in survey.alignment.pairs:
        if pair.sample.label in free:
            by_split.setdefault(pair.sample.split, []).append(pair)
    images: dict[str, str | None] = {}
    for split, pairs in by_split.items():
        if moves := [(pair, image) for pair in pairs if (image := _image_by_set_offset(pair))]:
            samples = [sample for sample in survey.dataset.samples if sample.split == split]
            images.update(_following(moves, pairs, samples, free))
    return images


def _image_by_set_offset(pair: Pair) -> str | None:
    if pair.misfit and pair.misfit.with_set and pair.misfit.remedy:
        return pair.misfit.remedy.image
    return None


def _following(
    moves: Sequence[tuple[Pair, str]], pairs: Sequence[Pair], samples: Sequence[Sample], free: Collection[str]
) -> Iterator[tuple[str, str | None]]:
    """Yield the same for one split, if all of its known moves are by as many places."""
    order = _in_order(samples)
    places = {image: place for place, sample in enumerate(order) for image in sample.images}
    offset, *others = {places[new] - places[pair.image] if new in places else None for pair, new in moves}
    if offset is None or others:
        return
    folders = {pair.folder for pair, _ in moves}
    for pair in pairs:
        if not pair.judged and pair.folder in folders:
            place = places[pair.image] + offset
            yield pair.sample.label, order[place].images[0] if 0 <= place < len(order) else None
    steps = {pair.sample.label: order[places[image]].label for pair, image in moves}
    yield from _orphans(samples, steps, free).items()


def ends_of_runs(survey: Survey, targets: Mapping[str, Sample]) -> set[str]:
    """Return the labels that a run displaces, and that have no image to go to.

    `targets` has the sample that each label moves to. The image that such a label would move to is past the
    end of the split, or has a copy of it already.
    """
    offsets = {
        targets[pair.sample.label].label: misfit.remedies[0].offset
        for pair, misfit in survey.alignment.misfits
        if misfit.in_run and pair.sample.label in targets
    }
    ordered = _in_order(survey.dataset.samples) if offsets else []
    ends = set()
    for pair in survey.alignment.pairs:
        label = pair.sample.label
        if label in offsets and label not in targets and (pair.reuses or not pair.judged):
            order = [sample for sample in ordered if sample.split == pair.sample.split]
            place = order.index(pair.sample) + offsets[label]
            if not 0 <= place < len(order) or pair.reuses in order[place].images:
                ends.add(label)
    return ends


def _in_order(samples: Sequence[Sample]) -> list[Sample]:
    """Return the samples that have images, in the order of the images' names."""
    return sorted((one for one in samples if one.images), key=lambda one: natural_order(one.images[0]))


def _orphans(samples: Sequence[Sample], steps: Mapping[str, str], free: Collection[str]) -> dict[str, str]:
    """Return the image of each orphan whose name continues the count, if every move counts alike.

    `steps` has for each label that moves the label whose place it takes, if there is one.
    """
    strides = {_stride(old, new) for old, new in steps.items() if new}
    stride = strides.pop() if len(strides) == 1 else None
    if stride is None:
        return {}
    patterns = {_parts(label)[0] for label in steps}
    by_name = {_parts(sample.label): sample for sample in samples if sample.label and sample.images}
    found = {}
    for sample in samples:
        if sample.orphan and sample.label in free:
            pattern, numbers = _parts(sample.label)
            place = by_name.get((pattern, tuple(number + by for number, by in zip(numbers, stride))))
            if place and pattern in patterns:
                found[sample.label] = place.images[0]
    return found


def _stride(old: str, new: str) -> tuple[int, ...] | None:
    """Return by how much each number differs between two paths, or None if more than numbers do."""
    (old_pattern, old_numbers), (new_pattern, new_numbers) = _parts(old), _parts(new)
    if old_pattern != new_pattern:
        return None
    return tuple(after - before for before, after in zip(old_numbers, new_numbers))


def _parts(path: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Return the text around a path's numbers, and the numbers."""
    parts = _NUMBER.split(path)
    return tuple(parts[0::2]), tuple(map(int, parts[1::2]))
