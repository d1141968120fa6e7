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
    shifted = _shifted(survey) if survey.config.traits.classes_by == "category" else ""

    @cache
    def complain(stored: Value, value: Value) -> str:
        if survey.config.traits.classes_by == "category":
            quoted = ", in quotes" if isinstance(stored, str) else ""
            return f"has the category id {stored}{quoted}, which `categories` does not list{shifted}"
        if twin := next((name for name in names if loosely(name) == loosely(str(stored))), None):
            return f"has the class `{stored}`, which differs from `{twin}` only in letter case or spaces"
        return (
            f"has the class `{stored}`, which is not declared.{did_you_mean(str(stored), names)}"
        ).removesuffix(".")

    return class_flaws(survey, Status.UNKNOWN_CLASS, complain)


def _shifted(survey: Survey) -> str:
    used = {value for _, facts in survey.object_labels for value in facts.stored}
    declared = {category for _, facts in survey.object_labels for category, _, _ in facts.categories}
    for shift in (-1, 1) if len(declared) > 1 else ():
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
