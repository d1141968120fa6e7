"""Proves that each label holds the same pixels or objects of each class, by name."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from labelguard._base.wording import counted, dimensions
from labelguard._fix.classes.translation import LEFT_OUT, Meaning
from labelguard._fix.decisions.table import DECIDED
from labelguard._fix.output import Output
from labelguard._fix.plan import Plan, WholePlan
from labelguard._meaning.parts import marks_an_area
from labelguard._model.config import Config
from labelguard._model.facts import MALFORMED, POLYGON, ROW_FLAG_BITS, LabelFacts, ObjectFacts
from labelguard._model.shapes import squeezed
from labelguard._model.value_map import Status, Value
from labelguard._storage import join
from labelguard._survey import Survey
from labelguard._survey.naming import loosely

_Names = Mapping[Value, str]
"""For each stored value, its class in words that are equal for equal classes."""

_IGNORED = "ignored"
_NO_CLASS = "no class"


@cache
def _class(name: str) -> str:
    return f"`{loosely(name)}`"


def class_differences(whole: WholePlan, after: Survey, out: str) -> Iterator[str]:
    facts_after = dict(zip((sample.label for sample in after.dataset.labeled), after.facts))
    by_id = all(map(_only_counts_classes, whole.plans))
    names_after = _names_in_output(after, replace(after.config, classes={}) if by_id else after.config)
    classes_before: dict[str, str] = {}
    classes_after = {name for names in names_after.values() for name in names.values()}
    for plan in whole.plans:
        expected = _Expected(plan, by_id=by_id)
        for output in plan.outputs:
            label, path = output.label, join(out, output.name)
            facts = facts_after.get(path)
            if not isinstance(output.facts, LabelFacts):
                continue
            if not isinstance(facts, LabelFacts):
                yield f"{label} could no longer be read"
            elif difference := _difference(plan, output, expected, facts, names_after.get(path)):
                yield f"{label} {difference}"
        classes_before |= expected.classes_to_keep()
        yield from _of_class_lists(plan, after)
    for name in sorted(classes_before.keys() - classes_after - {_IGNORED, _NO_CLASS, LEFT_OUT}):
        yield f"the class {name} of {classes_before[name]} would occur nowhere"


def _only_counts_classes(plan: Plan) -> bool:
    """True if the user's config names no classes, so that a file's names may follow `--map`."""
    config = plan.written_config
    is_counted = bool(config.n_classes) and not config.names()
    return is_counted and plan.config.traits.classes_by == "id" and not plan.translation


def _names_in_output(survey: Survey, config: Config) -> dict[str, _Names]:
    """Return what each label's values are under the output's own files. Raw colors are nothing."""
    found: dict[str, _Names] = {}
    for group in survey.groups:
        if group.has_ids:
            names = {
                stored: _received(value, status, config)
                for stored, value, status in zip(group.stored, group.values, group.statuses)
            }
            found.update((sample.label, names) for sample in group.members.samples)
    if config.traits.classes_by != "id":
        found = {sample.label: _by_own_words(facts) for sample, facts in survey.object_labels}
    return found


def _received(value: Value, status: Status, config: Config) -> str:
    if status is Status.CLASS:
        return _class(config.class_name(int(value)))
    return _IGNORED if status is Status.IGNORED else _NO_CLASS


def _by_own_words(facts: ObjectFacts) -> _Names:
    """Return the classes of a label that names them itself."""
    declared: dict[Value, str] = {category.id: _class(category.name) for category in facts.categories}
    if declared:
        return {stored: declared.get(stored, _NO_CLASS) for stored in facts.stored}
    return {stored: _class(str(stored)) for stored in facts.stored}


class _Expected:
    """What the source's values have to be in the output: what they were, or what the user has asked for."""

    def __init__(self, plan: Plan, *, by_id: bool) -> None:
        self._plan = plan
        self._by_id = by_id
        self._by_table: dict[int, _Names] = {}

    def names(self, output: Output) -> _Names | None:
        """Return the classes of a label's values, or None if they are no ids and must stay as they are."""
        names = self._before_relabeling(output)
        relabeled = self.by_image(output).get("") if output.relabelings else None
        return {**names, **relabeled} if names and relabeled else names

    def by_image(self, output: Output) -> dict[str, _Names]:
        """Return the values that get other classes in single images. A label of one image calls it ""."""
        return {
            target.image_name: {old: self._name(new) if new else LEFT_OUT for old, (_, new) in moves.items()}
            for target, _, moves, _ in output.relabelings
        }

    def _before_relabeling(self, output: Output) -> _Names | None:
        plan, facts, change = self._plan, output.facts, output.change
        if output.meanings is not None:
            return self._of_meanings(output.meanings)
        if not isinstance(facts, ObjectFacts) or plan.config.traits.classes_by == "id":
            return None
        names = dict(_by_own_words(facts))
        declared: dict[Value, str] = {category.id: category.name for category in facts.categories}
        # Only the user's word gives a label that names its classes other names.
        if not declared:
            for old, new in plan.mapped.values.items():
                names[old] = _IGNORED if new == plan.config.traits.void_name else _class(str(new))
        elif change and not change.renumbering and (plan.task.maps or plan.task.assumed):
            names |= {old: _class(declared[new]) for old, new in change.table.items() if new in declared}
        elif change:
            names |= {
                old: _class(declared[new]) for old, new in plan.mapped.values.items() if new in declared
            }
        return names

    def _of_meanings(self, meanings: Mapping[Value, Meaning]) -> _Names:
        if id(meanings) not in self._by_table:
            self._by_table[id(meanings)] = {stored: self._name(one) for stored, one in meanings.items()}
        return self._by_table[id(meanings)]

    def _name(self, meaning: Meaning) -> str:
        translation = self._plan.translation
        asked = translation.asked_for(meaning) if translation else None
        if asked == LEFT_OUT:
            return LEFT_OUT
        config = self._plan.written_config if translation else self._plan.config
        if isinstance(asked, int):
            return _IGNORED if asked in config.ignore_index else _class(config.class_name(asked))
        if meaning.name is None:
            return _IGNORED if meaning.is_ignored else _NO_CLASS
        if self._by_id and meaning.class_id is not None:
            return _class(str(meaning.class_id))
        voids = [_class(config.class_name(void)) for void in config.ignore_index if void in config.classes]
        return _IGNORED if translation and _class(meaning.name) in voids else _class(meaning.name)

    def classes_to_keep(self) -> dict[str, str]:
        """Return the classes of drawn shapes and of dropped masks, each with a label."""
        plan = self._plan
        classes: dict[str, str] = {}
        voids = {_class(plan.config.class_name(void)) for void in plan.config.ignore_index}
        for output in plan.outputs if plan.task.to_masks else ():
            assert isinstance(output.facts, ObjectFacts)
            objects = _objects(output.facts, self.names(output) or {}, output)
            classes |= dict.fromkeys((name for name, _, _ in objects if name not in voids), output.label)
        decided = {drop.source for drop in plan.drops.entries if drop.findings[0].rule == DECIDED}
        for label in plan.drops.files - plan.drops.emptied - decided if plan.survey.masks else ():
            if label in plan.by_label and (meanings := plan.by_label[label].meanings):
                classes |= dict.fromkeys(self._of_meanings(meanings).values(), label)
        return classes


def _of_class_lists(plan: Plan, after: Survey) -> Iterator[str]:
    """A trainer reads its own file, and not the labelguard.yaml that the classes were named by."""
    lists = dict(after.dataset.class_lists)
    if (trainer := after.config.trainer) and trainer.names and trainer.sources is None:
        lists[trainer.file] = trainer.names
    for file, names in lists.items():
        if plan.new_names and tuple(names) != plan.new_names:
            yield f"{file} would not name the config's classes"


def _difference(
    plan: Plan, output: Output, classes: _Expected, facts: LabelFacts, names: _Names | None
) -> str | None:
    """Return how a new label differs from what it has to be, as the end of a sentence."""
    before, expected = output.facts, classes.names(output)
    assert isinstance(before, LabelFacts)
    if expected is None or names is None:
        expected, names = ({stored: str(stored) for stored in one.stored} for one in (before, facts))
    if isinstance(before, ObjectFacts) and isinstance(facts, ObjectFacts):
        wanted = _objects(before, expected, output, classes.by_image(output))
        return _of_objects(output, wanted, _objects(facts, names))
    if isinstance(before, ObjectFacts):
        return _of_drawing({name for name, _, _ in _objects(before, expected, output)}, set(names.values()))
    return (
        _of_shape(output, before, facts)
        or _of_pixels(output, before, expected, facts, names)
        or (None if output.relabelings else _of_a_blank(plan, before, facts))
    )


_Object = tuple[str, str, tuple[Value, int, int | None]]
"""An object's class and its image, and then its stored class, its flags and the checksum of all in it.

A box that is to be clipped has no checksum.
"""


def _objects(
    facts: ObjectFacts,
    names: _Names,
    output: Output | None = None,
    by_image: Mapping[str, _Names] | None = None,
) -> list[_Object]:
    """Return a label's objects in their order, less those that the output's change leaves out."""
    change = output.change if output else None
    checksums = memoryview(facts.checksum_bytes).cast("I")
    objects = []
    for position, (column, place, mark) in enumerate(facts.objects()):
        stored, number = facts.stored[column], mark >> ROW_FLAG_BITS
        image = facts.images[number - 1].name if checksums and number else ""
        is_gone = change and (
            place in change.dropped or stored in change.left_out or image in change.dropped_images
        )
        name = by_image.get(image, {}).get(stored, names[stored]) if by_image else names[stored]
        if not is_gone and name != LEFT_OUT:
            flags = mark & (POLYGON | MALFORMED)
            checksum = checksums[position] if checksums else number
            is_clipped = change and place in change.tidying.clipped
            objects.append((name, image, (stored, flags, None if is_clipped else checksum)))
    return objects


def _of_objects(output: Output, before: list[_Object], after: list[_Object]) -> str | None:
    assert isinstance(output.facts, ObjectFacts)
    if any(flaw.mendable for flaw in output.facts.flaws):
        # A row that could not be read was not counted, and is once it is mended.
        lost = Counter(name for name, _, _ in before) - Counter(name for name, _, _ in after)
        return f"would lose objects of {next(iter(lost))}" if lost else None
    if len(before) != len(after):
        return f"would have {counted(len(after), 'object')}, and not {len(before):,}"
    is_turned = bool(output.change and output.change.turn)
    for (name, image, content), (new_name, new_image, new_content) in zip(before, after):
        if name != new_name:
            return f"has an object of {name}, which would be {new_name}"
        # The checksum covers the stored class too.
        is_comparable = content[0] == new_content[0] and content[2] is not None and not is_turned
        if image != new_image or content[1] != new_content[1] or (is_comparable and content != new_content):
            return f"has an object of {name}, which would lie elsewhere"
    return None


def _of_drawing(drawn: set[str], found: set[str]) -> str | None:
    """A later shape may cover an earlier one, so not every class has to show."""
    if len(found - drawn - {_IGNORED}) > 1:
        return (
            f"would have classes in its mask that none of its shapes has: {', '.join(sorted(found - drawn))}"
        )
    if drawn and drawn.isdisjoint(found) and _IGNORED not in found:
        return "has shapes that cover no pixel of its image, so its mask would be blank"
    return None


def _of_shape(output: Output, before: LabelFacts, after: LabelFacts) -> str | None:
    change = output.change
    shape = squeezed(change.size if change and change.size else before.shape)
    if change and change.turn:
        shape = change.turn.shape_after(shape)
    if squeezed(after.shape) != shape:
        return f"would be {dimensions(after.shape)}, and not {dimensions(shape)}"
    return None


def _of_pixels(
    output: Output, before: LabelFacts, expected: _Names, after: LabelFacts, names: _Names
) -> str | None:
    change = output.change
    found, found_at = _tally(after, names)
    if change and change.restoring:
        wanted, wanted_at = {_IGNORED: change.restoring.far_pixels}, found_at
        for level, pixels in zip(change.restoring.levels, change.restoring.pixels):
            name = expected.get(level, _NO_CLASS)
            wanted[name] = wanted.get(name, 0) + pixels
    else:
        wanted, wanted_at = _tally(before, expected)
    unlisted = math.prod(before.shape) - sum(wanted.values())
    for name in sorted({*wanted, *found}) if wanted != found else ():
        old, new = wanted.get(name, 0), found.get(name, 0)
        if change and change.size:
            if bool(old) != bool(new) and name.startswith("`") and not unlisted:
                return f"would {'lose' if old else 'gain'} the class {name}"
        elif after.complete and not old <= new <= old + unlisted:
            return f"has {counted(old, 'pixel')} of {name}, and would have {new:,}"
    # Equal counts would hide an exchange of two classes of one size, or a flip.
    if wanted_at != found_at and before.complete and not (change and (change.size or change.turn)):
        return "would have its classes in other places"
    return None


def _of_a_blank(plan: Plan, before: LabelFacts, after: LabelFacts) -> str | None:
    task = plan.task
    if after.stored != (0,) or task.maps or task.assumed or task.apply_config or plan.translation:
        return None
    is_plain = before.channels == 1 and not before.palette
    if is_plain and plan.config.n_classes == 2 and marks_an_area(before):
        return "marks something, and would be blank"
    return None


def _tally(facts: LabelFacts, names: _Names) -> tuple[dict[str, int], dict[str, int]]:
    """Return the number of each class's pixels, and the place of its first."""
    classes = list(map(names.__getitem__, facts.stored))
    if len(set(classes)) == len(classes):
        return dict(zip(classes, facts.counts)), dict(zip(classes, facts.firsts))
    pixels: dict[str, int] = {}
    firsts: dict[str, int] = {}
    for name, count, first in zip(classes, facts.counts, facts.firsts):
        pixels[name] = pixels.get(name, 0) + count
        firsts[name] = min(firsts.get(name, first), first)
    return pixels, firsts
