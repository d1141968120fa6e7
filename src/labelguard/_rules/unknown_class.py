from collections.abc import Iterator
from functools import cache

from labelguard._base.wording import did_you_mean
from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Status, Value
from labelguard._rules.base import Rule
from labelguard._rules.objects import class_flaws
from labelguard._survey import Survey
from labelguard._survey.naming import loosely


def check(survey: Survey) -> Iterator[Flaw]:
    names = [survey.config.class_name(class_id) for class_id in survey.config.classes]
    by_category = survey.config.traits.classes_by == "category"
    shift_note = _shift_note(survey) if by_category else ""

    @cache
    def complain(stored: Value, value: Value) -> str:
        if by_category:
            return _category_message(stored) + shift_note
        return _name_message(str(stored), names)

    return class_flaws(survey, Status.UNKNOWN_CLASS, complain)


def _category_message(category: Value) -> str:
    if isinstance(category, str):
        return f"has the category id {category}, in quotes, which `categories` does not list"
    return f"has the category id {category}, which `categories` does not list"


def _name_message(name: str, declared: list[str]) -> str:
    twin = next((other for other in declared if loosely(other) == loosely(name)), None)
    if twin:
        return f"has the class `{name}`, which differs from `{twin}` only in letter case or spaces"
    message = f"has the class `{name}`, which is not declared.{did_you_mean(name, declared)}"
    return message.removesuffix(".")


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
