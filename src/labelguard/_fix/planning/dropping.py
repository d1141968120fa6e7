"""Decides what `fix --drop` leaves out: the objects, samples and lines of lists that have errors."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from labelguard._base.wording import counted
from labelguard._fix.drops import Drop, Drops
from labelguard._model.dataset import Sample
from labelguard._model.facts import ROW_FLAG_BITS, ObjectFacts
from labelguard._model.results import Finding
from labelguard._model.value_map import Value
from labelguard._survey import Survey

IsObject = Callable[[Sample, Value], bool]
"""Says whether a line of a label, or an id in it, is that of an object."""


def choose_drops(survey: Survey, errors: Sequence[Finding], is_object: IsObject, *, has_lists: bool) -> Drops:
    """Return what to leave out for these errors. With `has_lists`, lists are written too."""
    chooser = _Chooser(survey, is_object, has_lists)
    entries = [drop for finding in errors for drop in chooser.drops_for(finding)]
    entries += chooser.of_emptied_labels(entries)
    drops = Drops(_without_repeats(entries))
    samples = len(survey.dataset.labeled) if survey.config.traits.per_image else len(survey.headers)
    objects = sum(len(facts.places) for _, facts in survey.object_labels)
    lost_samples = sum(1 for drop in drops.entries if drop.kind == "sample" and drop.has_label)
    lost_objects = sum(1 for drop in drops.entries if drop.kind == "object")
    for lost, total, noun in ((lost_samples, samples, "sample"), (lost_objects, objects, "object")):
        if 2 * lost > total and lost > 1:
            return Drops(
                refusal=f"--drop leaves out nothing, because {counted(lost, noun)} would go, which is most "
                "of them. Such a fault is one of the config or of the export: see its cause."
            )
    return drops


def _without_repeats(entries: list[Drop]) -> list[Drop]:
    """Keep one drop for each thing, and none for the objects of a sample that goes whole."""
    whole = {drop.source for drop in entries if drop.kind == "sample" and not drop.image_name}
    kept: dict[tuple[object, ...], Drop] = {}
    for drop in entries:
        if drop.kind != "object" or drop.source not in whole:
            first = kept.setdefault((drop.kind, drop.source, drop.place, drop.image_name), drop)
            if first is not drop:
                first.findings.extend(drop.findings)
    return list(kept.values())


class _Chooser:
    def __init__(self, survey: Survey, is_object: IsObject, has_lists: bool) -> None:
        self._survey = survey
        self._is_object = is_object
        self._has_lists = has_lists
        self._facts = {sample.label: facts for sample, facts in survey.object_labels}
        self._by_label = {sample.label: sample for sample in survey.dataset.labeled}
        self._by_image: dict[str, list[Sample]] = defaultdict(list)
        for sample in survey.dataset.samples:
            for image in sample.images:
                self._by_image[image].append(sample)
        self._ids: dict[str, Counter[Value]] = {}

    def drops_for(self, finding: Finding) -> list[Drop]:
        path = finding.path or ""
        if sample := self._by_label.get(path):
            return self._in_label(sample, finding)
        if path in self._by_image:
            return [self._of_image(sample, path, finding) for sample in self._by_image[path]]
        trainer = self._survey.config.trainer
        is_in_list = (
            finding.line and finding.rule == "missing-file" and not (trainer and trainer.file == path)
        )
        if is_in_list and self._has_lists:
            return [Drop("line", path, [finding], finding.line)]
        return []

    def _in_label(self, sample: Sample, finding: Finding) -> list[Drop]:
        place = finding.line if finding.annotation_id is None else finding.annotation_id
        if self._survey.config.traits.per_image:
            if place is not None and sample.label in self._facts and self._is_object(sample, place):
                return [Drop("object", sample.label, [finding], place)]
            return [Drop("sample", sample.label, [finding])]
        facts = self._facts.get(sample.label)
        if facts is None:
            return []
        if finding.annotation_id is not None:
            # Of two annotations with one id, nothing says which is meant.
            is_unique = self._ids.setdefault(sample.label, Counter())
            if not is_unique:
                is_unique.update(facts.places)
            return (
                [Drop("object", sample.label, [finding], place)]
                if is_unique[finding.annotation_id] <= 1
                else []
            )
        if finding._files and finding._files[0] in sample.images:
            return [self._of_image(sample, finding._files[0], finding)]
        if finding.rule == "missing-file" and finding._offenders:
            name = finding._offenders[0]
            # One finding stands for all the images of a split that has none.
            if sample.images and any(image.name == name for image in facts.images):
                return [Drop("sample", sample.label, [finding], image_name=name)]
        return []

    def _of_image(self, sample: Sample, image: str, finding: Finding) -> Drop:
        if sample.image_names:
            name = sample.image_names[sample.images.index(image)]
            return Drop("sample", sample.label, [finding], image_name=name)
        return Drop("sample", sample.path, [finding], has_label=bool(sample.label))

    def of_emptied_labels(self, entries: list[Drop]) -> list[Drop]:
        """Return a drop for each image that loses all its objects, and would train as a background."""
        by_label: dict[str, dict[Value | None, Drop]] = defaultdict(dict)
        for drop in entries:
            if drop.kind == "object":
                by_label[drop.source][drop.place] = drop
        emptied = []
        for label, drops in by_label.items():
            facts = self._facts[label]
            if self._survey.config.traits.per_image:
                if len(drops) >= _objects_in(facts, drops):
                    emptied.append(
                        Drop(
                            "sample",
                            label,
                            [one for drop in drops.values() for one in drop.findings],
                            is_emptied=True,
                        )
                    )
                continue
            kept = {mark >> ROW_FLAG_BITS for _, place, mark in facts.objects() if place not in drops}
            for _, place, mark in facts.objects():
                if (number := mark >> ROW_FLAG_BITS) and number not in kept:
                    name = facts.images[number - 1].name
                    emptied.append(
                        Drop("sample", label, list(drops[place].findings), image_name=name, is_emptied=True)
                    )
        return emptied


def _objects_in(facts: ObjectFacts, drops: dict[Value | None, Drop]) -> int:
    """Return the number of a label's objects, with those that are too malformed to have been counted."""
    uncounted = [
        place
        for place, drop in drops.items()
        if place not in facts.places and any(finding.rule == "malformed" for finding in drop.findings)
    ]
    return len(facts.places) + len(uncounted)
