"""Changes the classes of single labels after all other repairs: as the user has decided, or to undo swaps."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from labelguard._base.text import natural_order
from labelguard._base.wording import inflected, listed
from labelguard._fix.classes.translation import Meaning
from labelguard._fix.decisions.matching import Target
from labelguard._fix.decisions.table import DECIDED, REPAIR
from labelguard._fix.output import ClassMove, Output, Relabeling
from labelguard._fix.plan import Doubt, Plan
from labelguard._fix.planning.label_classes import CannotRelabel, LabelClasses, is_same_class
from labelguard._fix.planning.label_maps import read_map
from labelguard._fix.planning.merges import mapped_classes
from labelguard._model.change import Change
from labelguard._model.choices import Assumption, Choice
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import Finding
from labelguard._model.review import SWAPPED_CLASSES, Review, Swap
from labelguard._model.value_map import Value


def relabel(plan: Plan, oriented: Collection[str]) -> None:
    """Add the decided repairs to the changes, and undo the swaps that the user has said nothing about."""
    review = plan.survey.review or Review()
    swaps = _reported_swaps(review.swaps_with(), plan.findings)
    relabeler = Relabeler(plan)
    relabeler.follow(swaps)
    decided = {one.target.key for one in plan.decisions}

    def is_open(target: Target) -> bool:
        return target.key not in decided and target.sample.label not in oriented

    plan.doubts += relabeler.undo({one: classes for one, classes in swaps.items() if is_open(one)})
    for objection in dict.fromkeys(swap.objection for swap in review.swaps if swap.objection):
        alike = _reported_swaps(review.swaps_with(objection), plan.findings)
        if paths := [target.path for target in alike if is_open(target)]:
            plan.doubts.append(_ask_which_side(paths, objection))


def _reported_swaps(swaps: Iterable[Swap], findings: Sequence[Finding]) -> dict[Target, list[int]]:
    """Return the classes that change places in each label or image, two by two."""
    reported = {finding.path for finding in findings if finding.rule == SWAPPED_CLASSES}
    found: dict[Target, list[int]] = defaultdict(list)
    for swap in swaps:
        sample = swap.sample
        if sample.label in reported or swap.image in reported:
            target = Target(sample)
            if sample.image_names:
                target = Target(sample, swap.image, sample.name_of(swap.image))
            found[target] += swap.classes
    return dict(found)


def _ask_which_side(paths: Collection[str], objection: str) -> Doubt:
    """Return the doubt about labels that have two classes the other way round than the rest."""
    fact = inflected("# <label has|labels have> two classes swapped against the others.", len(paths))
    choices = [Choice("If these are the wrong ones", flags=[Assumption.SWAPPED.flag])]
    advice = (
        "If the others are, run that too, and then exchange the two classes in its result with --map. "
        "If all are sound, turn `swapped-classes` off."
    )
    return Doubt(f"{fact} {objection}", choices, paths, advice, stops_all=False)


class Relabeler:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._classes: dict[str, LabelClasses] = {}
        self._objects: dict[str, Mapping[str, Sequence[tuple[Value, Value]]]] = {}
        moves = () if plan.translation else mapped_classes(plan).values()
        self._mapped = {one for old, new in moves if old not in (None, new) for one in (old, new)}
        """The classes that `--map` has changed already, so that their ids now have two meanings."""

    def follow(self, swaps: Mapping[Target, list[int]]) -> None:
        """Carry out the decisions to repair, or raise ScanError."""
        for row, target in self._plan.decisions:
            if row.verdict != REPAIR:
                continue
            try:
                if row.map:
                    self._relabel(target, read_map(row.map, self._classes_of(target)), DECIDED)
                elif target.sample.label not in self._plan.realignment.undone:
                    self._relabel(target, self._swap(target, swaps.get(target, [])), DECIDED)
            except CannotRelabel as reason:
                raise row.refusal(f"{target.path} cannot be repaired: {reason}") from None

    def undo(self, swaps: Mapping[Target, list[int]]) -> Iterator[Doubt]:
        """Undo the swaps, and yield a doubt about those that cannot be undone."""
        declined = defaultdict(list)
        for target, class_ids in swaps.items():
            try:
                self._relabel(target, self._swap(target, class_ids), SWAPPED_CLASSES)
            except CannotRelabel as reason:
                declined[str(reason)].append(target.path)
        for cause, paths in declined.items():
            message = inflected(
                "# <label has|labels have> swapped classes, and cannot be repaired.", len(paths)
            )
            advice = f"{inflected('<This label|Each label>', len(paths))} stays as it is, because {cause}"
            yield Doubt(message, [], paths, advice, stops_all=False)

    def _classes_of(self, target: Target) -> LabelClasses:
        output = self._plan.by_label[target.sample.label]
        if output.label not in self._classes:
            self._classes[output.label] = LabelClasses(self._plan, output)
            if target.image and isinstance(output.facts, ObjectFacts):
                self._objects[output.label] = output.facts.by_image()
        return self._classes[output.label]

    def _swap(self, target: Target, class_ids: Sequence[int]) -> list[ClassMove]:
        label, realignment = target.sample.label, self._plan.realignment
        if not class_ids and not self._plan.task.deep:
            raise CannotRelabel("give a map, or add --deep to apply what its finding says.")
        if not class_ids:
            reason = realignment.declined.get(label, "No finding says how. Give a map, such as 1=2.")
            raise CannotRelabel(reason[0].lower() + reason[1:])
        if label in realignment.undone or label in realignment.unplaced:
            raise CannotRelabel("it was out of place when it was compared. Run `fix --deep` on the result.")
        meanings = list(filter(None, map(self._classes_of(target).with_id, set(class_ids))))
        if len(meanings) != len(class_ids):
            raise CannotRelabel("its swaps contradict each other. Give it a map with --decisions.")
        by_id = {one.class_id: one for one in meanings}
        # Positions 0 and 1 are a pair, 2 and 3 the next.
        return [ClassMove(by_id[one], by_id[class_ids[i ^ 1]]) for i, one in enumerate(class_ids)]

    def _relabel(self, target: Target, pairs: Sequence[ClassMove], repair: str) -> None:
        output, classes = self._plan.by_label[target.sample.label], self._classes_of(target)
        named = {one.class_id for pair in pairs for one in pair if one and one.class_id is not None}
        if twice := sorted(named & self._mapped):
            raise CannotRelabel(
                f"--map changes {classes.config.class_label(twice[0])} too. Run `fix` without --map first, "
                "and then with --map on the result."
            )
        counts = self._counts(target, classes)
        moves = {
            stored: ClassMove(classes.held[stored], new)
            for stored in counts
            for old, new in pairs
            if is_same_class(classes.held[stored], old) and not (new and is_same_class(old, new))
        }
        if not moves:
            held = sorted({in_words(classes.held[stored]) for stored in counts}, key=natural_order)
            raise CannotRelabel(f"the map changes nothing in it. It holds {listed(held, 12) or 'no object'}.")
        values = {stored: classes.value_for(new) if new else None for stored, (_, new) in moves.items()}
        if target.image:
            self._in_image(output, target.image_name, values, repair)
        else:
            _in_label(output, classes, values, repair)
        output.change_before_relabeling = classes.change
        left_over = _left_over(classes, counts.keys(), moves)
        output.relabelings = [*output.relabelings, Relabeling(target, repair, moves, left_over)]

    def _counts(self, target: Target, classes: LabelClasses) -> Mapping[Value, int]:
        """Return the pixels or the objects of each stored value."""
        if target.image:
            objects = self._objects[target.sample.label].get(target.image_name, ())
            return Counter(stored for stored, _ in objects)
        if classes.change and (restoring := classes.change.restoring):
            return {level: pixels for level, pixels in zip(restoring.levels, restoring.pixels) if pixels}
        return dict(zip(classes.facts.stored, classes.facts.counts))

    def _in_image(
        self, output: Output, image: str, values: Mapping[Value, Value | None], repair: str
    ) -> None:
        assert isinstance(output.facts, ObjectFacts)
        objects = [
            (stored, place) for stored, place in self._objects[output.label][image] if stored in values
        ]
        gone = [place for stored, place in objects if values[stored] is None]
        if any(output.facts.places.count(place) > 1 for place in gone):
            raise CannotRelabel("an object to leave out shares its id with another. Give each its own id.")
        change = output.change or Change.none(output.facts)
        output.alter(
            repairs=tuple(dict.fromkeys([*change.repairs, repair])),
            by_image={**change.by_image, image: {old: new for old, new in values.items() if new is not None}},
            dropped=change.dropped.union(gone),
            changed=change.changed + sum(change.table.get(stored, stored) == stored for stored, _ in objects),
        )


def _in_label(
    output: Output, classes: LabelClasses, values: Mapping[Value, Value | None], repair: str
) -> None:
    if output.change is None and classes.config.unit == "pixel":
        # The mask is written as it is read. One that is read as gray becomes gray.
        palette = classes.facts.palette if classes.config.read_as == "raw" else None
        output.alter(table={stored: one.value for stored, one in classes.held.items()}, palette=palette)
    table = {stored: new for stored, new in values.items() if new is not None}
    output.store(table, repair, values.keys() - table.keys())
    output.mended_values = {*output.mended_values, *values}
    illegal = {stored for stored, one in classes.held.items() if one.class_id is None and not one.is_ignored}
    output.is_mended |= bool(illegal) and illegal.issubset(values)


def in_words(meaning: Meaning | None) -> str:
    """Return a class as its id and its name, such as `3 (road)`."""
    if meaning is None:
        return "left out"
    if meaning.class_id is None:
        return "ignored" if meaning.is_ignored else str(meaning.value)
    return str(meaning.class_id) + ("" if meaning.name == str(meaning.class_id) else f" ({meaning.name})")


def _left_over(
    classes: LabelClasses, held: Collection[Value], moves: Mapping[Value, ClassMove]
) -> list[Meaning] | None:
    """Return the classes that the moves leave, if that is one of several, the background, or none."""
    before = {classes.held[stored].class_id for stored in held} - {None}
    meanings = (moves[stored].new if stored in moves else classes.held[stored] for stored in held)
    after = {one.class_id: one for one in meanings if one and one.class_id is not None}
    is_blank = classes.config.unit == "pixel" and after.keys() == {0} != before
    if is_blank or len(after) < min(len(before), 2):
        return list(after.values())
    return None
