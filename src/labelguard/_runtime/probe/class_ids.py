"""Judges loaders that yield class ids, for images or for objects, where the rules on masks do not hold."""

from collections.abc import Sequence
from dataclasses import replace

from labelguard._base.wording import inflected, listed
from labelguard._config.command_lines import CommandLines
from labelguard._model.flaws import Flaw
from labelguard._model.results import Cause, Finding
from labelguard._rules import RULES
from labelguard._scan.judge import findings_of
from labelguard._survey import Survey

_RULES_FOR_IDS = ("out-of-range", "non-integer", "unreadable", "bad-box", "box-target")


def findings_for_ids(
    survey: Survey, findings: Sequence[Finding], *, of_objects: bool, has_background: bool
) -> list[Finding]:
    """Return the findings that hold for class ids, and one for the classes that never occur."""
    kept = [finding for finding in findings if finding.rule in _RULES_FOR_IDS]
    config, used = survey.config, survey.totals.counts
    unused = [i for i in config.trained_classes() if i not in used and not (has_background and i == 0)]
    if not unused or survey.faulty_labels or config.is_off("unused-class"):
        return kept
    opening = inflected("# <class never occurs|classes never occur>", len(unused))
    message = f"{opening}: {listed([config.class_label(i) for i in unused])}"
    # A detector can learn from one class, and a classifier cannot.
    flaw = Flaw(None, message, is_fatal=len(used) < (1 if of_objects else 2))
    return [*findings_of(RULES["unused-class"], [flaw], survey), *kept]


def with_background(cause: Cause, survey: Survey, commands: CommandLines) -> Cause:
    """Return the cause for a detector that counts its background as class 0, so that ids start at 1."""
    ids = {value for group in survey.groups for value in group.stored}
    count = survey.config.n_classes or 0
    if "out-of-range" not in cause._rules or not ids <= set(range(1, count + 1)):
        return cause
    advice = (
        "torchvision's detectors count the background as class 0. For those, give the model "
        f"{count + 1} outputs:\n  {commands.check(n_classes=count + 1)}\n"
        "For a model without a background class, subtract 1 from every id."
    )
    return replace(cause, message=f"The ids count from 1, and the highest is {count}.", advice=advice)
