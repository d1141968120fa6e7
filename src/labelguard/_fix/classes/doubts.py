"""The classes that have no place in the config, and those on which a source's own files disagree."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product

from labelguard._base.wording import closest, counted, inflected, listed
from labelguard._fix.classes.translation import LEFT_OUT, Meaning, Translation, as_name
from labelguard._fix.plan import Doubt, Plan
from labelguard._model.choices import Choice
from labelguard._model.config import Config
from labelguard._model.facts import ObjectFacts
from labelguard._model.value_map import UNDECLARED, Value
from labelguard._survey.naming import loosely

_MOST_NAMED = 40


def class_doubts(plan: Plan, renumbered: Collection[Value]) -> Iterator[Doubt]:
    """`renumbered` are the stored ids that a repair changes."""
    translation, config = plan.translation, plan.config
    if translation:
        occurring = _occurring(plan)
        if doubt := _between_rivals(occurring, translation, plan, renumbered):
            yield doubt
        elif placeless := {one: n for one, n in occurring.items() if translation.place_of(one) is None}:
            yield _without_place(placeless, translation.file, translation.target, plan)
    elif config.traits.classes_by == "name" and not config.names_found:
        names = Counter(name for output in plan.outputs for name in output.written_values())
        ids = plan.survey.ids_by_stored
        unknown = {Meaning(name, str(name)): n for name, n in names.items() if ids.get(name) == UNDECLARED}
        if unknown and config.rules.get("unknown-class", "error") == "error":
            yield _without_place(unknown, "", config, plan)


def _occurring(plan: Plan) -> Counter[Meaning]:
    """Return in how many of the labels to be written each class or value occurs."""
    files: Counter[Meaning] = Counter()
    for output in plan.outputs:
        if meanings := output.meanings:
            values = output.kept_values() if isinstance(output.facts, ObjectFacts) else meanings
            files.update(dict.fromkeys((meanings[value] for value in values), 1))
    return files


def _without_place(files: Mapping[Meaning, int], own_file: str, target: Config, plan: Plan) -> Doubt:
    by_words: dict[str, int] = Counter()
    for meaning, count in files.items():
        by_words[str(meaning)] += count
    shown = listed([f"{words} ({counted(count, 'file')})" for words, count in by_words.items()], _MOST_NAMED)
    of_file = f" of {own_file}" if own_file else ""
    has = inflected("<has|have>", len(by_words))
    message = f"{shown}{of_file} {has} no place among the classes of {target.classes_file or target.origin}."
    choices = _places_to_offer(files.keys(), target, plan)
    advice = f"{'Or add' if choices else 'Add'} what is missing to `classes`, "
    advice += "or give it a class with --map OLD=NEW."
    if own_file:
        advice += f" If {own_file} is out of date, correct it."
    return Doubt(message, choices, advice=advice)


def _places_to_offer(meanings: Collection[Meaning], target: Config, plan: Plan) -> list[Choice]:
    settings = {} if target.ignore_index or target.unit != "pixel" else {"ignore_index": 255}
    classes = [one for one in meanings if not one.is_ignored]
    if not classes:
        return [Choice("To keep ignored pixels ignored", settings=settings)] if settings else []
    olds = _olds_for(classes, plan)
    choices = []
    alike = {old: as_name(name) for old in olds if (name := closest(old, target.names().values()))}
    if olds and len(alike) == len(olds):
        choices.append(Choice("If only the spelling differs", alike))
    if olds and target.unit != "image":
        action = "To leave these objects out" if target.unit == "object" else "To ignore these pixels"
        choices.append(Choice(action, dict.fromkeys(olds, LEFT_OUT), settings=settings))
    if any(one.name is None for one in classes) and not plan.task.drop:
        choices.append(Choice("To leave out what has a value without a class", flags=["--drop"]))
    return choices


def _olds_for(classes: Sequence[Meaning], plan: Plan) -> list[str]:
    """Return what `--map` calls each. In a merge, a number would hold for the other datasets too."""
    usable = (one for one in classes if one.name or not plan.origin.is_merge)
    olds = dict.fromkeys(as_name(one.name) if one.name else str(one.value) for one in usable)
    return list(olds)[:_MOST_NAMED]


def _ids_by_old(plan: Plan, renumbered: Collection[Value]) -> dict[str, int]:
    """Return each class's id by the number that `--map` takes for it, which no repair has renumbered."""
    pairs = {
        (one.class_id, str(stored if stored in renumbered else one.value))
        for stored, one in plan.meanings
        if one.class_id is not None
    }
    return {old: class_id for class_id, old in sorted(pairs)}


def _between_rivals(
    occurring: Counter[Meaning], translation: Translation, plan: Plan, renumbered: Collection[Value]
) -> Doubt | None:
    """Return the doubt if another reading has a name for every class that occurs, and not the same one."""
    origin, own = plan.origin, plan.origin.naming
    classes = [one for one in occurring if one.class_id is not None and one.value not in translation.by_value]
    ids = sorted({one.class_id for one in occurring if one.class_id is not None})
    rivals = [rival for rival in origin.rivals if all(map(rival.name, ids))]
    for rival, meaning in product(rivals, classes):
        theirs = rival.name(meaning.class_id or 0)
        if own and loosely(theirs) != loosely(meaning.name or ""):
            message = (
                f"Class {meaning.class_id} is {meaning} if {own.file} {own.condition}, and `{theirs}` if "
                f"{rival.file} {rival.condition}."
            )
            olds = _ids_by_old(plan, renumbered)
            choices = [
                Choice(
                    f"If {one.file} {one.condition}", {old: as_name(one.name(i)) for old, i in olds.items()}
                )
                for one in (() if origin.is_merge else (own, *rivals))
            ]
            advice = "correct the file that is wrong. If each holds for its own folder, give each as a PATH."
            if own.file == rival.file:
                advice = "give that dataset a labelguard.yaml whose `classes` name every id, from 0."
            advice = f"Or {advice}" if choices else advice[0].upper() + advice[1:]
            return Doubt(message, choices, advice=advice)
    return None
