"""Class frequencies for each split, and class weights."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median

from labelguard._model.facts import ROW_FLAG_BITS, LabelFacts, ObjectFacts
from labelguard._model.splits import is_training, training_splits
from labelguard._model.value_map import Status, Value
from labelguard._survey import Survey
from labelguard._survey.groups import Group
from labelguard._survey.loaded import as_loaded
from labelguard._survey.values import Values, count_values

NO_SPLIT = "other"
_ENET_OFFSET = 1.02


@dataclass
class Frequencies:
    """How often each class id occurs in a set of labels."""

    labels: int = 0
    counts: Counter[int] = field(default_factory=Counter)
    files: Counter[int] = field(default_factory=Counter)
    exposure: Counter[int] = field(default_factory=Counter)
    """For each class, all the pixels or objects of the files that hold it."""
    ignored: int = 0
    total: int = 0
    """All pixels or objects, also the ignored and the illegal ones."""

    @property
    def ignored_share(self) -> float:
        return self.ignored / (self.total or 1)

    def absorb(self, other: "Frequencies") -> None:
        """Add the other's numbers to these."""
        self.labels += other.labels
        self.counts.update(other.counts)
        self.files.update(other.files)
        self.exposure.update(other.exposure)
        self.ignored += other.ignored
        self.total += other.total


@dataclass
class Stats:
    """What `labelguard stats` shows."""

    splits: dict[str, Frequencies]
    missing: dict[str, list[int]]
    """For each split, the classes that only other splits have."""
    weighed_on: str
    weights: dict[str, list[float]]
    overall: Frequencies
    repeats: dict[str, str]
    """The labels that are not counted, each with the label that holds all of its objects too."""
    values: Values | None = None
    """Only where there is no class map."""


def compute_stats(survey: Survey) -> Stats:
    """Return the frequencies by split, and weights from the training splits or else from all labels."""
    repeats = _repeats(survey)
    splits = _frequencies_by_split(survey, repeats)
    overall = Frequencies()
    for split in splits.values():
        overall.absorb(split)
    missing = {}
    for name, split in splits.items():
        if split.counts or not survey.config.is_unlabeled(name):
            missing[name] = sorted(survey.totals.counts.keys() - split.counts.keys())
    training = training_splits(splits)
    pooled = Frequencies()
    for name in training or splits:
        pooled.absorb(splits[name])
    weighed_on = ", ".join(training) or "all labels"
    if survey.config.n_classes is None:
        return Stats(splits, {}, "", {}, overall, repeats, count_values(survey))
    return Stats(splits, missing, weighed_on, _weights(pooled, survey.config.n_classes), overall, repeats)


def _repeats(survey: Survey) -> dict[str, str]:
    """Return the labels whose objects another label of their split has too, as COCO's person_keypoints."""
    if survey.config.traits.per_image:
        return {}
    by_split = defaultdict(list)
    for sample, facts in sorted(survey.object_labels, key=lambda member: -len(member[1].places)):
        by_split[sample.split].append((sample.label, facts))
    repeats = {}
    for members in by_split.values():
        if len(members) < 2:
            continue
        counted: dict[str, set[tuple[str, Value, Value]]] = {}
        for label, facts in members:
            objects = _identities(facts)
            if twin := next((other for other, its in counted.items() if objects and objects <= its), None):
                repeats[label] = twin
            else:
                counted[label] = objects
    return repeats


def _identities(facts: ObjectFacts) -> set[tuple[str, Value, Value]]:
    """Return the image, the id and the class of each object."""
    images = ["", *(image.name for image in facts.images)]
    return {
        (images[mark >> ROW_FLAG_BITS], its_id, facts.stored[column])
        for column, its_id, mark in facts.objects()
    }


def _frequencies_in(group: Group, labels: list[LabelFacts]) -> Frequencies:
    """Return the frequencies in some labels of a group, which all hold the same values."""
    totals: list[int] = list(map(sum, zip(*(facts.counts for facts in labels))))
    found = Frequencies(len(labels))
    for value, status, count in zip(group.values, group.statuses, totals):
        found.total += count
        if status is Status.CLASS:
            found.counts[int(value)] += count
            found.files[int(value)] = len(labels)
            found.exposure[int(value)] = sum(totals)
        elif status is Status.IGNORED:
            found.ignored += count
    if not group.has_ids:
        found.total += sum(math.prod(facts.shape) for facts in labels)
    return found


def _frequencies_by_split(survey: Survey, repeats: dict[str, str]) -> dict[str, Frequencies]:
    """Return each split's frequencies, with the training splits first."""
    by_split: dict[str, Frequencies] = defaultdict(Frequencies)
    for group in as_loaded(survey.groups, survey.config):
        labels: dict[str, list[LabelFacts]] = defaultdict(list)
        for sample, facts in group.members:
            if sample.label not in repeats:
                labels[sample.split or NO_SPLIT].append(facts)
        for name, its_labels in labels.items():
            by_split[name].absorb(_frequencies_in(group, its_labels))
    names = sorted(by_split, key=lambda name: (not is_training(name), name))
    return {name: by_split[name] for name in names}


def _weights(found: Frequencies, n_classes: int) -> dict[str, list[float]]:
    """Return the class weights under each formula. A class that never occurs gets 0."""
    counts = found.counts
    total = counts.total()
    where_present = {i: count / found.exposure[i] for i, count in counts.items()}
    middle = median(where_present.values() or [0])
    formulas = {
        "inverse_frequency": {i: total / (len(counts) * count) for i, count in counts.items()},
        "median_frequency": {i: middle / share for i, share in where_present.items()},
        "enet": {i: 1 / math.log(_ENET_OFFSET + count / total) for i, count in counts.items()},
    }
    return {
        name: [float(f"{table.get(i, 0):.5g}") for i in range(n_classes)] for name, table in formulas.items()
    }
