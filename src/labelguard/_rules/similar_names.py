import re
from collections.abc import Iterator
from difflib import get_close_matches

from labelguard._base.wording import counted
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.naming import loosely

_SIMILARITY = 0.85
_RARE = 0.2
_COMPARED_NAMES = 1000


def check(survey: Survey) -> Iterator[Flaw]:
    if survey.config.traits.classes_by != "name" or not survey.config.names_found:
        return
    counts = survey.totals.counts
    # The most common spelling of each name so far, by its loose form.
    usual: dict[str, str] = {}
    for class_id, count in counts.most_common():
        name = survey.config.class_name(class_id)
        key = loosely(name)
        twin = usual.get(key)
        if twin is None:
            twin = _close_name(key, usual)
            usual[key] = name
            if twin is None or count > _RARE * counts.most_common(1)[0][1]:
                continue
        path = min(sample.label for sample, facts in survey.object_labels if name in facts.stored)
        message = f"`{name}` ({counted(count, 'object')}, as in {path}) is nearly `{twin}`"
        yield Flaw(None, message, offenders=(name,))


def _close_name(key: str, usual: dict[str, str]) -> str | None:
    """Return the name in `usual` that is spelled most like `key`, or None if none is close."""
    # class1 and class2 are meant to differ.
    candidates = [other for other in list(usual)[:_COMPARED_NAMES] if _digits(other) == _digits(key)]
    matches = get_close_matches(key, candidates, 1, _SIMILARITY)
    if not matches:
        return None
    return usual[matches[0]]


def _digits(name: str) -> list[str]:
    return re.findall(r"\d+", name)


RULE = Rule(
    name="similar-names",
    severity="warning",
    check=check,
    headline="# <class name is|class names are> nearly another's",
    summary="Without a class list: VOC names that are nearly the same.",
    why="Each spelling becomes a class of its own, which splits one class's objects between two.",
    example="Most files say `cat`, and three say `Cat`.",
    remedy="List the true names in `classes`, so that the others become `unknown-class`.",
)
