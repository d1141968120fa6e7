"""The dataset as it is once labels have been turned and moved."""

from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._deep.realignment import Realignment, Undo
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import Facts, MaskFacts
from labelguard._model.flaws import Flaw
from labelguard._model.shapes import squeezed
from labelguard._survey import Survey


def rearranged(dataset: Dataset, realignment: Realignment) -> Dataset:
    """Return the dataset with each label, in its old order and under its old path, given to its new image.

    An image that loses its label gets a flaw, even where one without a label would count as a background.
    """
    places = {label: undo.place for label, undo in realignment.undone.items() if undo.place}
    if not places and not realignment.unplaced:
        return dataset
    filled = {place.images for place in places.values()}
    samples = []
    flaws = []
    for sample in dataset.labeled:
        if sample.label in places:
            samples.append(replace_fields(places[sample.label], label=sample.label))
        elif sample.label not in realignment.unplaced:
            samples.append(sample)
            continue
        if sample.images and sample.images not in filled:
            samples.append(Sample("", sample.root, sample.images, sample.split))
            message = f"is left without a label: {sample.label} belongs to another image"
            flaws.append(Flaw(sample.images[0], message, rule="missing-label"))
    samples += [sample for sample in dataset.unlabeled if sample.images not in filled]
    return replace(dataset, samples=samples).with_flaws(flaws)


def realigned_survey(survey: Survey, realignment: Realignment) -> Survey:
    """Return the survey that the turns and moves would give, without reading anything."""
    undone = realignment.undone
    facts = [
        _turned(facts, undone.get(sample.label))
        for sample, facts in zip(survey.dataset.labeled, survey.facts)
        if sample.label not in realignment.unplaced
    ]
    pairs = [
        replace_fields(pair, misfit=None)
        if pair.sample.label in undone or pair.sample.label in realignment.faint
        else pair
        for pair in survey.alignment.pairs
        if pair.sample.label not in realignment.unplaced
    ]
    dataset = rearranged(survey.dataset, realignment)
    return replace(survey, dataset=dataset, facts=facts, alignment=replace(survey.alignment, pairs=pairs))


def _turned(facts: Facts, undo: Undo | None) -> Facts:
    if undo is None or undo.turn is None or not isinstance(facts, MaskFacts):
        return facts
    return replace_fields(facts, shape=undo.turn.shape_after(squeezed(facts.shape)))
