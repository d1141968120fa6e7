"""Decides what `fix --drop` leaves out: the objects, samples and lines of lists that have errors."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted, inflected
from labelguard._fix.drops import Drop, Drops
from labelguard._fix.planning.changes import Changes
from labelguard._formats import optional
from labelguard._model.change import Change
from labelguard._model.dataset import Sample
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import Finding, place_of
from labelguard._model.value_map import UNDECLARED, Value
from labelguard._storage import FileProblem, Store
from labelguard._storage.stand_ins import is_pointer
from labelguard._survey import Survey

_SEE_THE_CAUSE = "Such a fault is one of the config or of the export: see its cause."


def choose_drops(
    survey: Survey, errors: Sequence[Finding], changes: Changes, store: Store, *, has_lists: bool
) -> Drops:
    """Return what to leave out for these errors. With `has_lists`, lists are written too."""
    pointers = {
        one.path for one in errors if one.rule == "unreadable" and _is_unfetched(store, one.path or "")
    }
    chooser = _Chooser(survey, store, has_lists)
    entries = [drop for one in errors if one.path not in pointers for drop in chooser.drops_for(one)]
    entries += chooser.of_emptied_labels(entries, changes)
    drops = Drops(_without_repeats(entries))
    reason = _too_many(drops, survey)
    if not reason and (split := _emptied_split(drops, survey)):
        reason = f"no label of the split {split} would be left. {_SEE_THE_CAUSE}"
    if reason := reason or _emptied_class(drops, survey, changes):
        return Drops(refusal=f"--drop leaves out nothing, because {reason}")
    if pointers:
        files = inflected("# <file that is|files that are>", len(pointers))
        return Drops(drops.entries, f"--drop keeps {files} only not downloaded yet.")
    return drops


def _is_unfetched(store: Store, path: str) -> bool:
    """True for a pointer that stands in for a file which has not been downloaded."""
    with suppress(FileProblem, OSError), store.open(path, header_only=True) as file:
        return is_pointer(file.read(512))
    return False


def refuse_to_empty_a_split(decided: Drops, survey: Survey) -> None:
    if all(sample.label in decided.files for sample in survey.dataset.labeled):
        raise ScanError("the decisions drop every label, so there is nothing to write.")
    if split := _emptied_split(decided, survey):
        raise ScanError(
            f"the decisions drop every label of the split {split}. To do without it, use `exclude`."
        )


def _too_many(drops: Drops, survey: Survey) -> str | None:
    samples = len(survey.dataset.labeled) if survey.config.traits.per_image else len(survey.headers)
    objects = sum(len(facts.places) for _, facts in survey.object_labels)
    lost_samples = sum(1 for drop in drops.entries if drop.kind == "sample" and drop.has_label)
    lost_objects = sum(1 for drop in drops.entries if drop.kind == "object")
    for lost, total, noun in ((lost_samples, samples, "sample"), (lost_objects, objects, "object")):
        if 2 * lost > total and lost > 1:
            return f"{counted(lost, noun)} would go, which is most of them. {_SEE_THE_CAUSE}"
    return None


def _emptied_split(drops: Drops, survey: Survey) -> str | None:
    without_images = {
        sample.label
        for sample, facts in survey.object_labels
        if sample.label in drops.image_names
        if drops.image_names[sample.label].issuperset(image.name for image in facts.images)
    }
    kept, lost = set(), set()
    for sample in survey.dataset.samples:
        if sample.path in drops.files or sample.label in without_images:
            lost.add(sample.split)
        elif sample.label:
            kept.add(sample.split)
    emptied = sorted(split for split in lost - kept if split and not survey.config.is_unlabeled(split))
    return emptied[0] if emptied else None


def _emptied_class(drops: Drops, survey: Survey, changes: Changes) -> str | None:
    """Say so if the sound pixels or objects of a class all lie in samples that go for another fault."""
    if not drops.files:
        return None
    kept: set[str] = set()
    lost: dict[str, str] = {}
    for sample, facts in (*survey.masks, *survey.object_labels):
        meanings = changes.meanings.get(sample.label, {})
        names = {meaning.name for meaning in meanings.values() if meaning.name}
        if isinstance(facts, ObjectFacts) and survey.config.traits.classes_by == "name":
            names = {str(name) for name in facts.stored if survey.ids_by_stored[name] != UNDECLARED}
        if sample.label not in drops.files:
            kept |= names
        elif sample.label not in drops.emptied:
            lost |= dict.fromkeys(names, sample.label)
    for name in sorted(lost.keys() - kept):
        return (
            f"the class `{name}` would be lost with {lost[name]}. Repair that sample or, to do without the "
            "class, leave it out with `exclude`."
        )
    return None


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
    def __init__(self, survey: Survey, store: Store, has_lists: bool) -> None:
        self._survey = survey
        self._store = store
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
        place = place_of(finding)
        # Where most objects of a split are wrong in one way, the others are too, without showing it.
        if place is not None and finding._reach:
            return []
        if self._survey.config.traits.per_image:
            is_in_object = place is not None and sample.label in self._facts
            if is_in_object and (place := self._object_at(sample, place or 0)) is not None:
                return [Drop("object", sample.label, [finding], place)]
            return [Drop("sample", sample.label, [finding])]
        facts = self._facts.get(sample.label)
        if facts is None:
            return []
        place = finding.line if self._survey.config.traits.placed_by == "line" else finding.annotation_id
        if place is not None:
            # Of two annotations with one id, nothing says which is meant.
            if sample.label not in self._ids:
                self._ids[sample.label] = Counter(facts.places)
            is_unique = self._ids[sample.label][place] <= 1
            return [Drop("object", sample.label, [finding], place)] if is_unique else []
        if finding._files and finding._files[0] in sample.images:
            return [self._of_image(sample, finding._files[0], finding)]
        if finding.rule == "missing-file" and finding._offenders:
            name = finding._offenders[0]
            # One finding stands for all the images of a split that has none.
            if sample.images and any(image.name == name for image in facts.images):
                return [Drop("sample", sample.label, [finding], image_name=name)]
        return []

    def _object_at(self, sample: Sample, place: Value) -> Value | None:
        """Return the place by which facts know the object at a line or an id, or None if none is there."""
        if find := optional(self._survey.config.traits, "object_at"):
            with self._store.open(sample.label) as file:
                found: Value | None = find(file, place)
                return found
        return place

    def _of_image(self, sample: Sample, image: str, finding: Finding) -> Drop:
        if sample.image_names:
            return Drop("sample", sample.label, [finding], image_name=sample.name_of(image))
        return Drop("sample", sample.path, [finding], has_label=bool(sample.label))

    def of_emptied_labels(self, entries: list[Drop], changes: Changes) -> list[Drop]:
        """Return a drop for each image that loses all its objects, and would train as a background."""
        by_label: dict[str, dict[Value | None, Drop]] = defaultdict(dict)
        for drop in entries:
            if drop.kind == "object":
                by_label[drop.source][drop.place] = drop
        emptied = []
        for label, drops in by_label.items():
            facts = self._facts[label]
            gone = left_out_places(facts, changes.by_label.get(label)).union(drops)
            if self._survey.config.traits.per_image:
                places_by_image = {"": list(drops)} if len(gone) >= _objects_in(facts, drops) else {}
            else:
                places_by_image = {name: [at for _, at in its] for name, its in facts.by_image().items()}
            for name, places in places_by_image.items():
                findings = [one for place in places if place in drops for one in drops[place].findings]
                if findings and gone.issuperset(places):
                    emptied.append(Drop("sample", label, findings, image_name=name, is_emptied=True))
        return emptied


def left_out_places(facts: ObjectFacts, change: Change | None) -> set[Value | None]:
    """Return the lines or the ids of the objects that go with their class."""
    if change is None or not (change.left_out or change.dropped):
        return set()
    places = (place for column, place, _ in facts.objects() if facts.stored[column] in change.left_out)
    return {*places, *change.dropped}


def _objects_in(facts: ObjectFacts, drops: dict[Value | None, Drop]) -> int:
    """Return the number of a label's objects, with those that are too malformed to have been counted."""
    uncounted = [
        place
        for place, drop in drops.items()
        if place not in facts.places and any(finding.rule == "malformed" for finding in drop.findings)
    ]
    return len(facts.places) + len(uncounted)
