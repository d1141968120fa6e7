"""Says what to do about swapped classes, with one cause for each pair of classes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from labelguard._base.wording import inflected
from labelguard._config.command_lines import CommandLines
from labelguard._model.choices import Assumption
from labelguard._model.results import Cause, Finding
from labelguard._model.review import SWAPPED_CLASSES
from labelguard._survey import Survey

_LOOK = "Look at them with `scan --deep --report report.html`."


def explain_swaps(survey: Survey, findings: Sequence[Finding], commands: CommandLines) -> Iterator[Cause]:
    if survey.review is None:
        return
    reported = {finding.path for finding in findings if finding.rule == SWAPPED_CLASSES}
    by_classes: dict[tuple[int, int], list[str]] = defaultdict(list)
    for swap in survey.review.swaps:
        if swap.sample.label in reported:
            by_classes[swap.classes].append(swap.sample.label)
    objections = {swap.classes: swap.objection for swap in survey.review.swaps if swap.objection}
    for classes, labels in sorted(by_classes.items(), key=lambda entry: -len(entry[1])):
        first, second = map(survey.config.class_in_words, classes)
        opening = inflected("In # <label|labels>,", len(labels))
        message = f"{opening} {first} looks like {second} in the other samples, and the reverse."
        advice = _LOOK
        if classes in objections:
            message += f" {objections[classes]}"
            if command := commands.fix(deep=True, also=[Assumption.SWAPPED.flag]):
                advice += f" If these are the wrong ones:\n  {command}"
        elif command := commands.fix(deep=True):
            advice += f" To swap them back:\n  {command}"
        yield Cause(SWAPPED_CLASSES, len(labels), message, advice, (SWAPPED_CLASSES,), frozenset(labels))
