"""Every mask holds one and the same illegal value."""

from collections.abc import Iterator

from labelguard._base.wording import spelled
from labelguard._meaning.advice import subject
from labelguard._meaning.evidence import (
    Evidence,
    illegal_values,
    make_cause,
)
from labelguard._model.results import Cause
from labelguard._model.value_map import unpack


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    cases = evidence.faulty
    if (
        not evidence.masks
        or not evidence.survey.dataset.whole
        or not cases
        or len(cases) < len(evidence.cases)
    ):
        return
    if any(len(case.group.stored) > 1 for case in cases) or len(illegal_values(cases)) > 1:
        return
    (value,) = illegal_values(cases)
    shown = spelled(unpack(int(value))) if evidence.config.read_as == "color" else value
    message = (
        f"{subject(evidence, cases)} nothing but {shown}. A blank mask has no labels that a repair could "
        "save."
    )
    advice = [
        "Export the masks again, with the layer that holds the labels turned on, and look at one of them."
    ]
    yield make_cause("blank", cases, message, advice)
    evidence.set_aside(cases)
