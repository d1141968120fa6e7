"""Decides what `fix` leaves out: decided samples and, with --drop, whatever has errors."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted, inflected
from labelguard._fix.classes.remaining_names import declared_names
from labelguard._fix.decisions.settling import decided_drops
from labelguard._fix.drops import Drop, Drops
from labelguard._fix.output import Output
from labelguard._fix.plan import Plan
from labelguard._formats import optional
from labelguard._model.dataset import Sample
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import Finding, place_of
from labelguard._model.value_map import UNDECLARED, Value
from labelguard._storage import FileProblem, Store
from labelguard._storage.stand_ins import is_pointer
from labelguard._survey import Survey

_SEE_THE_CAUSE = "Such a fault is one of the config or of the export: see its cause."


def plan_drops(plan: Plan, findings: Sequence[Finding]) -> None:
    """Choose the drops, and take them out of the plan's changes and of its remaining errors."""
    plan.drops = decided = Drops(decided_drops(plan.decisions, plan.survey, findings))
    if decided.entries:
        _refuse_to_empty_a_split(decided, plan.survey)
    if plan.task.drop:
        faulty = _choose_drops(plan, _left_by(decided, plan.droppable))
        plan.drops = Drops([*decided.entries, *faulty.entries], faulty.refusal)
    plan.remaining = _left_by(plan.drops, plan.remaining)
    for label in plan.drops.places.keys() & plan.by_label.keys():
        plan.by_label[label].drop(plan.drops.places[label])
    for sample, facts in plan.survey.object_labels:
        if images := _excluded_images(plan, sample, facts).union(
            plan.drops.image_names.get(sample.label, ())
        ):
            plan.by_label[sample.label].alter(dropped_images=frozenset(images))


def _left_by(drops: Drops, errors: Sequence[Finding]) -> list[Finding]:
    """Return the errors that are in nothing that is left out."""
    gone = {id(finding) for drop in drops.entries for finding in drop.findings}
    return [finding for finding in errors if id(finding) not in gone and finding.path not in drops.files]


def _excluded_images(plan: Plan, sample: Sample, facts: ObjectFacts) -> set[str]:
    """Return the images of a label of many that `exclude` takes out, and that the output so lacks."""
    if not (plan.config.exclude and plan.task.with_images and sample.image_names):
        return set()
    missing = {name for flaw in plan.survey.flaws.get("missing-file", ()) for name in flaw.offenders}
    return {image.name for image in facts.images} - set(sample.image_names) - missing


def _choose_drops(plan: Plan, errors: Sequence[Finding]) -> Drops:
    unreadable = (one.path or "" for one in errors if one.rule == "unreadable")
    pointers = {path for path in unreadable if _is_unfetched(plan.store, path)}
    chooser = _Chooser(plan)
    entries = [drop for one in errors if one.path not in pointers for drop in chooser.drops_for(one)]
    drops = Drops(_without_repeats([*entries, *_of_emptied_labels(plan, entries)]))
    reason = _too_many(drops, plan.survey)
    if not reason and (split := _emptied_split(drops, plan.survey)):
        reason = f"no label of the split {split} would be left. {_SEE_THE_CAUSE}"
    if reason := reason or _emptied_class(drops, plan) or _uncounted_class(drops, plan.survey):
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


def _refuse_to_empty_a_split(decided: Drops, survey: Survey) -> None:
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


def _uncounted_class(drops: Drops, survey: Survey) -> str | None:
    """Say so if objects would go while the config has no room for all that the dataset declares."""
    declared, count = declared_names(survey), survey.config.n_classes or 0
    if len(declared) <= count or not any(drop.kind == "object" for drop in drops.entries):
        return None
    return (
        f"the dataset declares {len(declared)} classes and `n_classes` is {count}, so a whole class may go. "
        "Name the one to leave out, as in --map NAME=ignore."
    )


def _emptied_class(drops: Drops, plan: Plan) -> str | None:
    """Say so if the sound pixels or objects of a class all lie in samples that go for another fault."""
    kept: set[str] = set()
    lost: dict[str, str] = {}
    for output in plan.outputs if drops.files else ():
        names = {meaning.name for meaning in (output.meanings or {}).values() if meaning.name}
        if isinstance(output.facts, ObjectFacts) and plan.config.traits.classes_by == "name":
            names = {str(one) for one in output.facts.stored if plan.survey.ids_by_stored[one] != UNDECLARED}
        if output.label not in drops.files:
            kept |= names
        elif output.label not in drops.emptied:
            lost |= dict.fromkeys(names, output.label)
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
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._traits = plan.config.traits
        self._by_image: dict[str, list[Sample]] = defaultdict(list)
        for sample in plan.survey.dataset.samples:
            for image in sample.images:
                self._by_image[image].append(sample)
        self._ids: dict[str, Counter[Value]] = {}

    def drops_for(self, finding: Finding) -> list[Drop]:
        plan, path = self._plan, finding.path or ""
        if output := plan.by_label.get(path):
            # Where most objects of a split are wrong in one way, the others are too, without showing it.
            if place_of(finding) is not None and finding._reach:
                return []
            if self._traits.per_image:
                return [self._in_label_of_one(output, finding)]
            return self._in_label_of_many(output, finding)
        if path in self._by_image:
            return [_of_image(sample, path, finding) for sample in self._by_image[path]]
        trainer = plan.config.trainer
        is_in_list = (
            finding.line and finding.rule == "missing-file" and not (trainer and trainer.file == path)
        )
        return [Drop("line", path, [finding], finding.line)] if is_in_list and plan.task.with_images else []

    def _in_label_of_one(self, output: Output, finding: Finding) -> Drop:
        place = place_of(finding) if isinstance(output.facts, ObjectFacts) else None
        # Facts may know an object by another place than the line of its fault.
        if place is not None and (object_at := optional(self._traits, "object_at")):
            with self._plan.store.open(output.label) as file:
                place = object_at(file, place)
        return Drop("sample" if place is None else "object", output.label, [finding], place)

    def _in_label_of_many(self, output: Output, finding: Finding) -> list[Drop]:
        sample, facts = output.sample, output.facts
        if not isinstance(facts, ObjectFacts):
            return []
        place = finding.line if self._traits.placed_by == "line" else finding.annotation_id
        if place is not None:
            # Of two annotations with one id, nothing says which is meant.
            if sample.label not in self._ids:
                self._ids[sample.label] = Counter(facts.places)
            is_unique = self._ids[sample.label][place] <= 1
            return [Drop("object", sample.label, [finding], place)] if is_unique else []
        if finding._files and finding._files[0] in sample.images:
            return [_of_image(sample, finding._files[0], finding)]
        if finding.rule == "missing-file" and finding._offenders:
            name = finding._offenders[0]
            # One finding stands for all the images of a split that has none.
            if sample.images and any(image.name == name for image in facts.images):
                return [Drop("sample", sample.label, [finding], image_name=name)]
        return []


def _of_image(sample: Sample, image: str, finding: Finding) -> Drop:
    return Drop(
        "sample", sample.path, [finding], image_name=sample.name_of(image), has_label=bool(sample.label)
    )


def _of_emptied_labels(plan: Plan, entries: list[Drop]) -> Iterator[Drop]:
    """Yield a drop for each image that loses all its objects, and would train as a background."""
    by_label: dict[str, dict[Value, Drop]] = defaultdict(dict)
    for drop in entries:
        if drop.kind == "object" and drop.place is not None:
            by_label[drop.source][drop.place] = drop
    for label, drops in by_label.items():
        output = plan.by_label[label]
        facts, gone = output.facts, output.gone_places().union(drops)
        assert isinstance(facts, ObjectFacts)
        if plan.config.traits.per_image:
            places_by_image = {"": list(drops)} if len(gone) >= _objects_in(facts, drops) else {}
        else:
            places_by_image = {name: [at for _, at in its] for name, its in facts.by_image().items()}
        for name, places in places_by_image.items():
            findings = [one for place in places if place in drops for one in drops[place].findings]
            if findings and gone.issuperset(places):
                yield Drop("sample", label, findings, image_name=name, is_emptied=True)


def _objects_in(facts: ObjectFacts, drops: dict[Value, Drop]) -> int:
    """Return the number of a label's objects, with those that are too malformed to have been counted."""
    malformed = {place for place, drop in drops.items() if drop.findings[0].rule == "malformed"}
    return len(facts.places) + len(malformed.difference(facts.places))
