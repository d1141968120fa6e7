"""Says why labels do not fit their images, with one cause for each kind of misfit."""

from collections import Counter
from collections.abc import Sequence

from labelguard._base.wording import counted, inflected
from labelguard._config.command_lines import CommandLines
from labelguard._deep.realign import realign
from labelguard._deep.realign.obstacles import NEEDS_RESIZE
from labelguard._deep.realignment import Realignment
from labelguard._deep.remedy_words import describe_shift, describe_turn
from labelguard._model.alignment import Misfit, Pair
from labelguard._model.fix_task import FOLLOW
from labelguard._model.results import Cause, Finding
from labelguard._model.turns import TURN_NAMES, Turn
from labelguard._survey import Survey

_RULES = ("misaligned-dataset", "misaligned-mask")
_FEWEST_WITH_ONE_OFFSET = 3
_LOOK = "Look at them over their images with `scan --deep --report report.html`."
_IN_A_LOADER = (
    "Check that each flip, turn and crop draws its random numbers once for the image and its target, and "
    "that both are listed in the same order."
)

_Kind = tuple[str, Turn | int | None]
"""A cause's name, and the turn or the offset that its labels share."""


def explain_misfits(survey: Survey, findings: Sequence[Finding], commands: CommandLines) -> list[Cause]:
    """Return the causes of the misfits that are among the findings, the commonest first."""
    reported = {finding.path for finding in findings if finding.rule in _RULES}
    misfits = [entry for entry in survey.alignment.misfits if reported & {None, entry[0].sample.label}]
    offsets = Counter(misfit.remedy.offset for _, misfit in misfits if misfit.remedy)
    partners = {pair.image: misfit.remedy.image for pair, misfit in misfits if misfit.remedy}
    groups: dict[_Kind, list[tuple[Pair, Misfit]]] = {}
    for pair, misfit in misfits:
        groups.setdefault(_kind(pair, misfit, offsets, partners), []).append((pair, misfit))
    realignment = Realignment() if survey.dataset.probed else realign(survey, findings)
    causes = []
    for kind, members in sorted(groups.items(), key=lambda group: -len(group[1])):
        message = inflected(_message(kind, [misfit for _, misfit in members]), len(members))
        labels = frozenset(pair.sample.label for pair, _ in members)
        advice = _advice(kind[0], labels, survey, realignment, commands)
        causes.append(Cause(kind[0], len(labels), message, advice, _RULES, labels))
    return causes


def _kind(pair: Pair, misfit: Misfit, offsets: Counter[int], partners: dict[str, str | None]) -> _Kind:
    remedy = misfit.remedies[0] if misfit.with_most or misfit.in_run else misfit.remedy
    if remedy is None:
        return "misaligned", None
    if misfit.by_exif:
        return "exif-one-half", None
    if remedy.turn:
        if TURN_NAMES.get(remedy.turn, "").startswith("rotate"):
            return "rotated", remedy.turn
        keeps_axes = remedy.turn.axes == tuple(sorted(remedy.turn.axes))
        return "flipped" if keeps_axes else "transposed", remedy.turn
    if remedy.image is None:
        return "shifted", None
    if partners.get(remedy.image) == pair.image:
        return "swapped-pair", None
    if offsets[remedy.offset] >= _FEWEST_WITH_ONE_OFFSET:
        return "numbering-offset", remedy.offset
    return "wrong-image", None


def _message(kind: _Kind, misfits: Sequence[Misfit]) -> str:
    """Return a cause's message, as a template for `inflected`."""
    name, shared = kind
    if isinstance(shared, Turn):
        return f"# <label fits its image|labels fit their images> when {describe_turn(shared)}."
    if isinstance(shared, int):
        places = "1 place" if abs(shared) == 1 else f"{abs(shared):,} places"
        way = "after" if shared > 0 else "before"
        return f"The numbering is off by {abs(shared):,}: # labels fit the image {places} {way} their own."
    if name == "shifted":
        shifts = sorted(shift for misfit in misfits if (shift := misfit.remedies[0].shift))
        example = describe_shift(shifts[len(shifts) // 2])
        return f"# <label is shifted: it fits|labels are shifted: a typical one fits> when {example}."
    return {
        "exif-one-half": "EXIF orientation is applied to one half of # <pair|pairs>, and not to the other.",
        "swapped-pair": "# labels have changed places, two by two.",
        "wrong-image": "# <label belongs to another image|labels belong to other images>.",
        "misaligned": "# <label fits|labels fit> better in another way, but the evidence settles no remedy.",
    }[name]


def _advice(
    name: str, labels: frozenset[str], survey: Survey, realignment: Realignment, commands: CommandLines
) -> str:
    if name == "exif-one-half":
        return (
            "OpenCV and most annotation tools turn a photo by its EXIF orientation, and Pillow does not. "
            "Make every loader see what the annotator saw: save each image again with "
            "`PIL.ImageOps.exif_transpose` applied or, if its label fits the stored pixels, "
            "without its EXIF data."
        )
    if survey.dataset.probed:
        return _IN_A_LOADER
    if name == "shifted":
        return f"Look for padding or a crop that only one of the two got, and export them again. {_LOOK}"
    command = commands.fix(deep=True)
    if name == "misaligned":
        return f"{_LOOK} Export again those that are out of place."
    if not command or commands.of_output:
        return f"Export them again. {_LOOK}"
    reasons = Counter(realignment.declined[label] for label in sorted(labels & realignment.declined.keys()))
    why = max(reasons, key=reasons.__getitem__, default="")
    if why == NEEDS_RESIZE:
        command = commands.fix(deep=True, also=["--resize"])
        return f"{_LOOK} To write them so that they fit, at the size of their images:\n  {command}"
    if not why and labels & realignment.faint:
        why = "They are too faint to judge alone, so it asks about them."
    repaired = len(labels & realignment.undone.keys())
    if not repaired and labels & realignment.faint:
        return (
            f"{_LOOK} If one step misplaced them all:\n  {commands.fix(deep=True, also=['--faint', FOLLOW])}"
        )
    if not repaired:
        return f"Export them again, since `fix` leaves them as they are. {why} {_LOOK}"
    if repaired < len(labels):
        left = counted(len(labels) - repaired, "label")
        return f"{_LOOK} `fix` leaves {left}. {why} To write the rest so that they fit:\n  {command}"
    return f"{_LOOK} To write them so that they fit:\n  {command}"
