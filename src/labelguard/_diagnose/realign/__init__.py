"""Decides which misfits `fix --deep` undoes, and why it leaves the others."""

from collections.abc import Sequence

from labelguard._diagnose.realign.moves import plan_moves
from labelguard._diagnose.realign.obstacles import Obstacles
from labelguard._diagnose.realign.turns import plan_turns
from labelguard._model.alignment import Pair
from labelguard._model.realignment import Realignment
from labelguard._model.results import Finding
from labelguard._survey import Survey

_TURNED_OFF = "The rule misaligned-mask is turned off."
_REUSED = "A label that is a copy of another image's says nothing of its own image."
_TIE = "No one remedy stands out clearly enough, and nothing is guessed."
_EXIF = "The fault is in the image's EXIF orientation, so the image is what to repair."
_SHIFT = "A shift has lost the pixels along one edge, which cannot be restored."
_FORMAT = "Only masks and YOLO labels are turned or moved."


def realign(survey: Survey, findings: Sequence[Finding]) -> Realignment:
    """Return the turns and the moves that the evidence settles."""
    reported = _reported(survey, findings)
    declined: dict[str, str] = {}
    for pair in survey.alignment.pairs:
        if reason := _never_repaired(pair, survey, reported):
            declined.setdefault(pair.sample.label, reason)
    if not survey.config.traits.realigned:
        return Realignment(declined=declined)
    obstacles = Obstacles(survey, findings)
    moves = plan_moves(survey, obstacles, declined.keys())
    turns = plan_turns(survey, obstacles, {*declined, *moves.undone, *moves.declined, *moves.unplaced})
    return Realignment(
        {**turns.undone, **moves.undone}, {**declined, **turns.declined, **moves.declined}, moves.unplaced
    )


def _reported(survey: Survey, findings: Sequence[Finding]) -> set[str]:
    """Return the labels whose misfit an enabled rule reports."""
    if survey.config.rules.get("misaligned-mask") != "off":
        return {pair.sample.label for pair, _ in survey.alignment.misfits}
    return {label for finding in findings if finding.rule == "misaligned-dataset" for label in finding._files}


def _never_repaired(pair: Pair, survey: Survey, reported: set[str]) -> str | None:
    """Return why a pair's fault is of a kind that is never repaired, or None."""
    misfit = pair.misfit
    if misfit and pair.sample.label not in reported:
        return _TURNED_OFF
    if pair.reuses and (misfit or survey.config.rules.get("reused-mask") != "off"):
        return _REUSED
    if misfit is None:
        return None
    if misfit.remedy is None:
        return _TIE
    if misfit.by_exif:
        return _EXIF
    if misfit.remedy.shift:
        return _SHIFT
    if not survey.config.traits.realigned:
        return _FORMAT
    return None
