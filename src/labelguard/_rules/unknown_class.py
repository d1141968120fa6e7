from collections.abc import Iterator

from labelguard._base.wording import did_you_mean
from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Status, Value
from labelguard._rules.base import Rule
from labelguard._rules.objects import class_flaws
from labelguard._survey import Survey
from labelguard._survey.naming import NearNames, loosely

# Comparing a name with every class takes time in proportion to their number.
_FULLY_COMPARED = 20


def check(survey: Survey) -> Iterator[Flaw]:
    if not any(survey.groups_with(Status.UNKNOWN_CLASS)):
        return
    if survey.config.traits.classes_by == "category":
        note = _shift_note(survey)
        yield from class_flaws(
            survey, Status.UNKNOWN_CLASS, lambda stored, _: _category_message(stored) + note
        )
    else:
        messages = _name_messages(survey)
        yield from class_flaws(survey, Status.UNKNOWN_CLASS, lambda stored, _: messages[str(stored)])


def _category_message(category: Value) -> str:
    if isinstance(category, str):
        return f"has the category id {category}, in quotes, which `categories` does not list"
    return f"has the category id {category}, which `categories` does not list"


def _name_messages(survey: Survey) -> dict[str, str]:
    """Return the message for each name that is not declared."""
    declared = [survey.config.class_name(class_id) for class_id in survey.config.classes]
    by_loose = {loosely(name): name for name in reversed(declared)}
    index = NearNames(by_loose)
    unknown = {
        str(stored)
        for group in survey.groups_with(Status.UNKNOWN_CLASS)
        for stored, status in zip(group.stored, group.statuses)
        if status is Status.UNKNOWN_CLASS
    }
    messages = {}
    for rank, name in enumerate(sorted(unknown)):
        if twin := by_loose.get(loosely(name)):
            messages[name] = (
                f"has the class `{name}`, which differs from `{twin}` only in letter case or spaces"
            )
            continue
        candidates = [by_loose[key] for key in index.near(loosely(name))]
        if not candidates and rank < _FULLY_COMPARED:
            candidates = declared
        message = f"has the class `{name}`, which is not declared.{did_you_mean(name, candidates)}"
        messages[name] = message.removesuffix(".")
    return messages


def _shift_note(survey: Survey) -> str:
    """Return a sentence to append if the used ids are the declared ones, off by one."""
    used = {value for _, facts in survey.object_labels for value in facts.stored}
    declared = {category for _, facts in survey.object_labels for category, _, _ in facts.categories}
    if len(declared) < 2:
        return ""
    for shift in (-1, 1):
        if used == {category + shift for category in declared}:
            start = min(declared)
            return f". The annotations count from {start + shift}, and the categories from {start}"
    return ""


RULE = Rule(
    name="unknown-class",
    severity="error",
    check=check,
    headline="# <object has|objects have> a class that is not declared",
    summary="A class name or category id that is not declared.",
    why="The loader stops with a KeyError, or silently skips the object, which then trains as background.",
    example="The classes are `cat` and `dog`, and a file says `Cat`.",
    remedy="Correct the label, or declare the class.",
)
