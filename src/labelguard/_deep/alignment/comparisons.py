"""A label's fit to its image, which is what the verdicts are drawn from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

from msgspec import Struct

from labelguard._base.blob import Blob
from labelguard._model.alignment import Pair, Remedy
from labelguard._model.facts import Facts, Fit, ImageFacts, PixelFacts, Question, Sketch
from labelguard._model.shapes import Shape, is_mirrored, readings
from labelguard._model.turns import EXIF_TURNS, Turn, all_turns

CLEAR = 5.0
"""The score from which a fit is no accident."""
LEAST_SCORE_OF_A_TURN = 4.0
"""The best of a faint label's turns comes close to this by chance."""
# A sound label that is nearly symmetric, or has similar neighbors, scores well in wrong places too.
_OWN_WEIGHT = 1.2

Ask = Callable[[Mapping[str, tuple[Question, ...]]], Mapping[str, Facts]]
"""Gives the facts that answer the questions about each image."""


class Scene(Struct, frozen=True, gc=False):
    """An image that a label might belong to."""

    path: str
    header: ImageFacts
    edge_signs: Blob
    split: str | None


class Comparison(Struct, frozen=True, gc=False, eq=False):
    """One pair with its scores."""

    pair: Pair
    scene: Scene
    question: Question
    fit: Fit

    @property
    def sketch(self) -> Sketch:
        return self.question.sketch

    @property
    def own(self) -> float:
        """The score as stored."""
        return self.fit.nearby

    def turned(self) -> list[Remedy]:
        """Return each turn with its score."""
        turns, scores = self.question.turns[1:], self.fit.scores[1:]
        return [Remedy(score, turn=turn) for turn, score in zip(turns, scores)]

    def gain(self, score: float) -> float:
        """Return by how much a score beats what the label as stored could explain."""
        return score - _OWN_WEIGHT * max(self.own, 0)


def by_image(asked: Iterable[tuple[str, Question]]) -> dict[str, tuple[Question, ...]]:
    """Return the questions about each image, in their order."""
    questions: dict[str, list[Question]] = {}
    for image, question in asked:
        questions.setdefault(image, []).append(question)
    return {image: tuple(these) for image, these in questions.items()}


def answers_in(pixels: Mapping[str, Facts]) -> dict[str, Iterator[Fit | None]]:
    """Return the fits on each image, in the order of `by_image`."""
    return {image: iter(facts.fits if type(facts) is PixelFacts else ()) for image, facts in pixels.items()}


def question_for(sketch: Sketch, label_type: str, header: ImageFacts, *, upright: bool) -> Question:
    """Return what to ask of a label's own image. With `upright`, its loader applies EXIF orientations."""
    orientation = header.orientation if upright else 1
    image_shape = header.shape
    if orientation in EXIF_TURNS and len(image_shape) == 2:
        image_shape = EXIF_TURNS[orientation].shape_after(image_shape)
    shapes = tuple(readings(image_shape, header.file_type, label_type))
    # Coordinates and resizing both hide from the sizes that one half of a pair has been turned.
    any_turn = len(sketch.shape) == 2 and (not label_type or header.orientation != 1)
    turns = _possible_turns(sketch.shape, shapes, any_turn)
    return Question(sketch, turns, orientation, is_mirrored(label_type, header.file_type))


@cache
def _possible_turns(shape: Shape, image_shapes: tuple[Shape, ...], any_turn: bool) -> tuple[Turn, ...]:
    """Return the turns that keep the label's shape, or give it the image's."""
    turns = all_turns(len(shape))
    return tuple(turn for turn in turns if any_turn or turn.shape_after(shape) in (shape, *image_shapes))
