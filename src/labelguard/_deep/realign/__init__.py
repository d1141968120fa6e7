"""Decides which misfits `fix --deep` undoes, and why it leaves the others."""

from collections.abc import Collection, Sequence

from labelguard._deep.realign.moves import plan_moves
from labelguard._deep.realign.obstacles import Obstacles
from labelguard._deep.realign.turns import MIXED_SET, plan_turns
from labelguard._deep.realignment import Realignment
from labelguard._model.alignment import Pair
from labelguard._model.results import Finding
from labelguard._survey import Survey

_TURNED_OFF = "The rule misaligned-mask is turned off."
_REUSED = "A label that is a copy of another image's says nothing of its own image."
_TIE = "No one remedy stands out clearly enough, and nothing is guessed."
_EXIF = "The fault is in the image's EXIF orientation, so the image is what to repair."
_SHIFT = "A shift has lost the pixels along one edge, which cannot be restored."
_FORMAT = "Only masks and YOLO labels are turned or moved."
_KEPT = "The moves would overwrite {}, which you keep. Decide the same for both labels."
_DROPPED = "The image that fits is dropped along with {}. Repair both labels, or drop both."
_EVIDENT_GAIN = 2.0


def realign(
    survey: Survey,
    findings: Sequence[Finding],
    *,
    faint_follow: bool = False,
    following: Collection[str] = (),
    kept: Collection[str] = (),
    dropped: Collection[str] = (),
    resize: bool = False,
) -> Realignment:
    """Return the turns and the moves that the evidence settles, of all labels but the `kept` and `dropped`.

    A label that is too faint to judge alone is treated like the rest of its set if it is among `following`,
    or with `faint_follow`. With `resize`, masks at another scale will get the size of their images.
    """
    reported = _reported(survey, findings)
    declined: dict[str, str] = {}
    for pair in survey.alignment.pairs:
        if reason := _never_repaired(pair, survey, reported):
            declined.setdefault(pair.sample.label, reason)
    if not survey.config.traits.realigned:
        return Realignment(declined=declined)
    obstacles = Obstacles(survey, findings, resize=resize)
    settled = set(obstacles.facts) if faint_follow else _evident(survey).union(following)
    staying = dict.fromkeys(kept, _KEPT) | dict.fromkeys(dropped, _DROPPED)
    moves = plan_moves(survey, obstacles, declined.keys(), staying, settled)
    decided = {*declined, *staying, *moves.undone, *moves.declined, *moves.unplaced, *moves.faint}
    turns = plan_turns(survey, obstacles, decided, settled)
    undone = {**turns.undone, **moves.undone}
    declined = {label: reason for label, reason in declined.items() if label not in moves.unplaced}
    declined = {**declined, **turns.declined, **moves.declined}
    return Realignment(undone, declined, moves.unplaced, moves.faint | turns.faint)


def _evident(survey: Survey) -> set[str]:
    """Return the labels whose own image shows that they are out of place."""
    return {
        pair.sample.label
        for pair, misfit in survey.alignment.misfits
        if not misfit.with_set or misfit.remedies[0].score - (pair.score or 0) >= _EVIDENT_GAIN
    }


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
    if misfit.with_most:
        return MIXED_SET
    if misfit.remedy is None:
        return _TIE
    if misfit.by_exif:
        return _EXIF
    if misfit.remedy.shift:
        return _SHIFT
    if not survey.config.traits.realigned:
        return _FORMAT
    return None
