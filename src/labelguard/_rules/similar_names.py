import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from unicodedata import normalize

from labelguard._base.wording import counted
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.naming import NearNames, spelling_key

_SIMILARITY = 0.85
_RARE = 0.2
# A name is compared in full with this many of the commonest, and with others that are one slip away.
_COMMON_NAMES = 20


def check(survey: Survey) -> Iterator[Flaw]:
    if survey.config.traits.classes_by != "name" or not survey.config.names_found:
        return
    by_count = survey.totals.counts.most_common()
    # The most common spelling of each name so far, by its loose form.
    usual: dict[str, str] = {}
    index = NearNames()
    slips = []
    for class_id, count in by_count:
        name = survey.config.class_name(class_id)
        key = spelling_key(name)
        twin = usual.get(key)
        if twin is None:
            if count <= _RARE * by_count[0][1]:
                twin = _close_name(key, usual, index)
            usual[key] = name
            index.add(key)
        if twin is not None:
            slips.append((name, count, twin))
    if not slips:
        return
    first_paths: dict[object, str] = {}
    for sample, facts in sorted(survey.object_labels, key=lambda member: member[0].label, reverse=True):
        first_paths.update(dict.fromkeys(facts.stored, sample.label))
    for name, count, twin in slips:
        message = f"`{name}` ({counted(count, 'object')}, as in {first_paths[name]}) is nearly `{twin}`"
        if normalize("NFC", name) == normalize("NFC", twin):
            message += ": they look alike, and differ in their Unicode normalization"
        yield Flaw(None, message, offenders=(name,), identity=(name,) * count)


def _close_name(key: str, usual: dict[str, str], index: NearNames) -> str | None:
    """Return the name in `usual` that is spelled most like `key`, or None if none is close."""
    digits = _digits(key)
    others = {*index.near(key), *islice(usual, _COMMON_NAMES)}
    # class1 and class2 are meant to differ, and so are nmos and pmos: a slip is seldom in the first letter.
    candidates = [other for other in others if _digits(other) == digits and other[:1] == key[:1]]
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
    headline="# <class name looks|class names look> misspelled",
    summary="Without a class list: VOC names that are nearly the same.",
    why="Each spelling becomes a class of its own, which splits one class's objects between two.",
    example="Most files say `cat`, and three say `Cat`.",
    remedy="List the true names in `classes`, so that the others become `unknown-class`.",
)
