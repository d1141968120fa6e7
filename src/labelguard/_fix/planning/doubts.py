"""Finds what a repair would take for granted."""

from collections.abc import Iterator, Sequence

from labelguard._base.text import natural_order
from labelguard._base.wording import inflected, listed
from labelguard._fix.doubts import Choice, Doubt
from labelguard._fix.plan import Plan
from labelguard._fix.planning.changes import Changes
from labelguard._fix.planning.numbering_of_masks import doubts_on_numbering, doubts_on_splits
from labelguard._meaning.evidence import Case, Evidence, ordered
from labelguard._meaning.regions import marks_an_area
from labelguard._model.fix_task import FOLLOW, KEEP
from labelguard._model.results import Finding
from labelguard._model.value_map import Value
from labelguard._survey.groups import gray_levels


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


def leave_emptied_masks(changes: Changes, evidence: Evidence) -> Iterator[Doubt]:
    """Take back the repairs that would make a blank of a binary mask which marks something faintly."""
    if evidence.n_classes != 2 or not evidence.masks:
        return
    labels: list[str] = []
    faint: set[Value] = set()
    for case in evidence.cases:
        if levels := _erased_levels(case):
            marked = [sample.label for sample, facts in case.group.members if marks_an_area(facts)]
            labels += marked
            faint.update(levels if marked else ())
    if not labels:
        return
    for label in labels:
        changes.by_label.pop(label, None)
        changes.meanings.pop(label, None)
        changes.mended.discard(label)
    if evidence.applies_config:
        changes.not_applied.update(labels)
    values = list(map(str, ordered(faint)))
    message = inflected("# <mask holds|masks hold> only values near black", len(labels))
    message += f" ({listed(values)}), which the repair of the others would erase."
    choices = [Choice("If they are blank", dict.fromkeys(values, "0"))]
    advice = "If they mark something, repair these masks on their own, with --map."
    if len(values) == 1:
        choices.append(Choice("If that is their foreground, in all masks", {values[0]: "1"}))
    yield Doubt(message, choices, sorted(labels, key=natural_order), advice, stops_all=False)


def _erased_levels(case: Case) -> list[Value]:
    """Return the grays above black, if a repair that the user has not asked for makes all of them 0."""
    group = case.group
    if not case.repairs or "--map" in case.repairs or case.facts.palette or set(case.current or ()) != {0}:
        return []
    levels = list(group.decoded) if group.channels == 1 else gray_levels(group) or []
    if len(levels) < 2 or levels == case.current:
        return []
    return [level for level in levels if level != 0]
