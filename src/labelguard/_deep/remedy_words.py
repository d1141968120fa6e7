"""Says what would fit a misaligned label: in words, and as the `fits` of a finding."""

from labelguard._base.wording import counted
from labelguard._model.alignment import Pair, Remedy
from labelguard._model.turns import TURN_NAMES, Turn

_FLAT_TURNS = {
    "flip-left-right": "mirrored left to right",
    "flip-top-bottom": "mirrored top to bottom",
    "rotate-90": "turned 90 degrees counterclockwise",
    "rotate-180": "turned 180 degrees",
    "rotate-270": "turned 90 degrees clockwise",
    "transpose": "transposed",
    "transverse": "transposed and turned 180 degrees",
}


def describe_turn(turn: Turn) -> str:
    """Return words that follow "when", such as "mirrored left to right"."""
    if turn in TURN_NAMES:
        return _FLAT_TURNS[TURN_NAMES[turn]]
    steps = []
    if turn.axes != tuple(sorted(turn.axes)):
        steps.append(f"transposed to the axes {turn.axes}")
    if turn.flipped:
        noun = "axis" if len(turn.flipped) == 1 else "axes"
        steps.append(f"flipped along {noun} {' and '.join(map(str, turn.flipped))}")
    return " and then ".join(steps)


def describe_shift(shift: tuple[int, int]) -> str:
    """Return words that follow "when", such as "moved about 4 pixels up"."""
    directions = (("up", "down"), ("left", "right"))
    moves = [f"{counted(abs(by), 'pixel')} {way[by > 0]}" for by, way in zip(shift, directions) if by]
    return f"moved about {' and '.join(moves)}"


def describe_remedy(remedy: Remedy) -> str:
    """Return words that follow "fits", such as "when transposed" or the name of an image."""
    if remedy.turn:
        return f"when {describe_turn(remedy.turn)}"
    if remedy.shift:
        return f"when {describe_shift(remedy.shift)}"
    return remedy.image or ""


def as_fits(remedy: Remedy, pair: Pair) -> dict[str, object]:
    """Return a remedy as reports for programs give it."""
    if remedy.shift:
        return {"transform": "shift", "by": list(remedy.shift)}
    turn = remedy.turn
    if turn is None:
        return {"image": remedy.image}
    axis = pair.slice_axis
    if axis is None:
        return {"transform": TURN_NAMES[turn]}
    name = "reorder-axes"
    if turn.axes[axis] == axis and axis not in turn.flipped:
        name = TURN_NAMES[turn.within_slices(axis)]
    return {"transform": name, "axes": list(turn.axes), "flip": list(turn.flipped)}
