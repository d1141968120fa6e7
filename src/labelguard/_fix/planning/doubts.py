"""Finds what a repair would take for granted."""

from collections.abc import Iterator

from labelguard._base.wording import inflected
from labelguard._fix.plan import Doubt, Plan
from labelguard._fix.planning.numbering_of_masks import doubts_on_numbering, doubts_on_splits
from labelguard._meaning.interpretation import Interpretation
from labelguard._model.choices import Choice
from labelguard._model.fix_task import FOLLOW, KEEP


def value_doubts(reading: Interpretation) -> Iterator[Doubt]:
    for one in reading.diagnoses:
        if one.is_doubt:
            choices = [choice for choice in one.choices if not choice.preset]
            yield Doubt(one.message, choices, one.labels, one.advice, stops_all=False)


def repair_doubts(plan: Plan) -> Iterator[Doubt]:
    if (faint := plan.realignment.faint) and plan.task.faint is None:
        message = (
            "# <label is|labels are> too faint to judge alone, in a set whose other labels are out of place."
        )
        choices = [
            Choice("If one step misplaced the whole set", flags=["--faint", FOLLOW]),
            Choice("If these are sound", flags=["--faint", KEEP]),
        ]
        yield Doubt(inflected(message, len(faint)), choices, faint, stops_all=False)
    if "threshold" in plan.applied_steps:
        yield from _of_a_threshold(plan)
    if plan.task.to_masks and not plan.unconvertible:
        yield from doubts_on_numbering(plan)
        yield from doubts_on_splits(plan)


def _of_a_threshold(plan: Plan) -> Iterator[Doubt]:
    erased = {finding.path for finding in plan.findings if finding.rule == "foreground-ignored"}
    if labels := [output.label for output in plan.outputs if output.label in erased]:
        message = inflected("# <mask has|masks have> a foreground that `threshold` would erase.", len(labels))
        rules = {**plan.config.rules, "foreground-ignored": "off"}
        choices = [
            Choice("If every value above 0 is foreground", settings={"threshold": 0}),
            Choice("If these masks are blank", settings={"rules": rules}),
        ]
        yield Doubt(message, choices, labels)
