"""Class frequencies for each split, and class weights."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median

from labelguard._model.facts import ROW_FLAG_BITS, ObjectFacts
from labelguard._model.splits import is_training, training_splits
from labelguard._model.value_map import Status, Value
from labelguard._survey import Survey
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
        self.counts += other.counts
        self.files += other.files
        self.exposure += other.exposure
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


def _frequencies_by_split(survey: Survey, repeats: dict[str, str]) -> dict[str, Frequencies]:
    """Return each split's frequencies, with the training splits first."""
    by_split: dict[str, Frequencies] = defaultdict(Frequencies)
    for group in as_loaded(survey.groups, survey.config):
        for sample, facts in group.members:
            if sample.label in repeats:
                continue
            split = by_split[sample.split or NO_SPLIT]
            own: Counter[int] = Counter()
            for value, status, count in zip(group.values, group.statuses, facts.counts):
                split.total += count
                if status is Status.CLASS:
                    own[int(value)] += count
                elif status is Status.IGNORED:
                    split.ignored += count
            if not group.has_ids:
                split.total += math.prod(facts.shape)
            split.labels += 1
            split.counts.update(own)
            split.files.update(own.keys())
            split.exposure.update(dict.fromkeys(own, sum(facts.counts)))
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
