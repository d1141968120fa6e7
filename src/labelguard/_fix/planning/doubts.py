"""Finds what a repair would take for granted."""

from collections.abc import Iterator, Sequence

from labelguard._base.text import natural_order
from labelguard._base.wording import inflected
from labelguard._fix.doubts import Doubt
from labelguard._fix.plan import Plan
from labelguard._fix.planning.numbering_of_masks import doubts_on_numbering, doubts_on_splits
from labelguard._meaning.interpretation import Interpretation
from labelguard._model.choices import Choice
from labelguard._model.fix_task import FOLLOW, KEEP
from labelguard._model.results import Finding


def repair_doubts(plan: Plan, findings: Sequence[Finding]) -> Iterator[Doubt]:
    if plan.realignment.faint and plan.task.faint is None:
        yield _of_faint_labels(plan)
    if "threshold" in plan.applied_steps:
        yield from _of_a_threshold(plan, findings)
    if plan.task.to_masks and not plan.unconvertible:
        yield from doubts_on_numbering(plan, findings)
        yield from doubts_on_splits(plan)


def _of_faint_labels(plan: Plan) -> Doubt:
    labels = sorted(plan.realignment.faint, key=natural_order)
    message = inflected(
        "# <label is|labels are> too faint to judge alone, in a set whose other labels are out of place.",
        len(labels),
    )
    choices = [
        Choice("If one step misplaced the whole set", flags=["--faint", FOLLOW]),
        Choice("If these are sound", flags=["--faint", KEEP]),
    ]
    return Doubt(message, choices, labels, stops_all=False)


def _of_a_threshold(plan: Plan, findings: Sequence[Finding]) -> Iterator[Doubt]:
    erased = {finding.path for finding in findings if finding.rule == "foreground-ignored"}
    labels = [output.sample.label for output in plan.outputs if output.sample.label in erased]
    if labels:
        message = inflected("# <mask has|masks have> a foreground that `threshold` would erase.", len(labels))
        rules = {**plan.survey.config.rules, "foreground-ignored": "off"}
        choices = [
            Choice("If every value above 0 is foreground", settings={"threshold": 0}),
            Choice("If these masks are blank", settings={"rules": rules}),
        ]
        yield Doubt(message, choices, labels)


def value_doubts(reading: Interpretation) -> Iterator[Doubt]:
    for one in reading.diagnoses:
        if one.is_doubt:
            choices = [choice for choice in one.choices if not choice.preset]
            yield Doubt(
                one.message, choices, sorted(one.labels, key=natural_order), one.advice, stops_all=False
            )
