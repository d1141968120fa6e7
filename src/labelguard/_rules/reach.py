"""Severity follows reach: a fault that is a warning in a few samples is an error in most of a split."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from labelguard._base.wording import counted, listed
from labelguard._model.dataset import MissingLabel
from labelguard._model.flaws import Flaw
from labelguard._model.results import Cause, Finding
from labelguard._model.splits import is_training
from labelguard._rules import RULES
from labelguard._survey import Survey
from labelguard._survey.splits import FEWEST_OBJECTS, is_most

_Unit = Literal["sample", "object"]


class _Part(NamedTuple):
    """One split of one PATH."""

    root: str
    split: str | None


class Reach:
    """Knows which flaws take part in the loss of most of a labeled split."""

    def __init__(self, survey: Survey, flaws: Mapping[str, Sequence[Flaw]]) -> None:
        """`flaws` has all that was found, by rule."""
        self._survey = survey
        self._words: dict[tuple[str, str], str] = {}
        for unit in ("sample", "object"):
            costly = {rule: its for rule, its in flaws.items() if its and RULES[rule].spoils == unit}
            if costly and survey.is_whole_split:
                self._judge(costly, unit)

    def of(self, rule: str, flaw: Flaw) -> str:
        """Return in words how far the fault reaches, if that makes it an error. Otherwise it is empty."""
        words = (self._words.get((rule, path), "") for path in _paths(flaw))
        return next(filter(None, words), "")

    def _judge(self, flaws: Mapping[str, Sequence[Flaw]], unit: _Unit) -> None:
        sizes, parts = self._parts([flaw for its in flaws.values() for flaw in its], unit)
        spoiled: dict[_Part, dict[str, set[tuple[str, object]]]] = defaultdict(lambda: defaultdict(set))
        for rule, its_flaws in flaws.items():
            for flaw in its_flaws:
                for path in filter(parts.__contains__, _paths(flaw)):
                    spoiled[parts[path]][rule].add((path, (flaw.line, flaw.annotation_id)))
        for part, by_rule in spoiled.items():
            size = _size(part, sizes)
            rules, count = _fewest_rules_for_most(by_rule, size)
            if self._survey.config.is_unlabeled(part.split) or (unit == "object" and count < FEWEST_OBJECTS):
                continue
            for rule in rules:
                words = f"affects {count:,} of the {counted(size, unit)} of {part.split or part.root}"
                if others := [f"`{other}`" for other in rules if other != rule]:
                    words += f", together with {listed(others)}"
                self._words |= {(rule, path): words for path, _ in by_rule[rule]}

    def _parts(self, flaws: Sequence[Flaw], unit: _Unit) -> tuple[Counter[_Part], dict[str, _Part]]:
        """Return the number of samples or objects in each part, and the part of each file with a flaw."""
        dataset = self._survey.dataset
        named = {path for flaw in flaws for path in _paths(flaw)}
        parts = {one.path: _Part(one.root, one.split) for one in dataset.samples if one.path in named}
        sizes: Counter[_Part] = Counter()
        if unit == "object":
            for sample, facts in self._survey.object_labels:
                sizes[_Part(sample.root, sample.split)] += len(facts.places)
            return sizes, parts
        needed = [one for one in dataset.unlabeled if one.missing_label is not MissingLabel.ALLOWED]
        places = Counter((one.root, one.split) for one in (*dataset.labeled, *needed))
        sizes.update({_Part(*place): count for place, count in places.items()})
        for flaw in flaws:
            if flaw.path and flaw.split and flaw.path not in parts:
                parts[flaw.path] = _Part(dataset.roots[0], flaw.split)
                sizes[parts[flaw.path]] += 1
        return sizes, parts


def _paths(flaw: Flaw) -> Sequence[str]:
    return [flaw.path] if flaw.path else flaw.files


def _size(part: _Part, sizes: Counter[_Part]) -> int:
    """Return what a part's loss is held against. Files in no split may be leftovers, or lost training."""
    if part.split:
        return sizes[part]
    training = (size for (root, split), size in sizes.items() if root == part.root and is_training(split))
    return sizes[part] + sum(training)


def _fewest_rules_for_most(
    spoiled: Mapping[str, set[tuple[str, object]]], size: int
) -> tuple[list[str], int]:
    """Return the largest faults that together spoil most of a split, with their count, or no rule at all."""
    rules = []
    together: set[tuple[str, object]] = set()
    for rule in sorted(spoiled, key=lambda rule: -len(spoiled[rule])):
        rules.append(rule)
        together |= spoiled[rule]
        if is_most(len(together), size):
            return rules, len(together)
    return [], 0


def explain_reach(findings: Iterable[Finding], causes: Iterable[Cause]) -> Iterator[Cause]:
    """Yield why warnings have become errors, where none of the causes says more."""
    explained = {rule for cause in causes for rule in cause._rules}
    paths: dict[tuple[str, str], set[str]] = defaultdict(set)
    for finding in findings:
        if finding._reach and finding.rule not in explained:
            paths[finding.rule, finding._reach].update([finding.path] if finding.path else finding._files)
    for (rule, words), its_paths in paths.items():
        yield Cause(
            "most-of-a-split",
            len(its_paths),
            f"This fault {words}. That is more than half, so it is an error.",
            f"{RULES[rule].remedy} If this is intended, set `rules: {{{rule}: warning}}`.",
            (rule,),
            frozenset(its_paths),
        )
