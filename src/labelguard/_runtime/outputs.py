"""Reads the number of classes from a model's output, for a loss that does not say how it uses it."""

import math
from collections.abc import Iterator
from typing import Any

from labelguard._runtime.containers import children, shape_of

Shape = tuple[int, ...]

_MAX_DEPTH = 3


def scores_for_each(output: Any, target: Shape) -> int | None:
    """Return how many scores the output has for each value of the target, or None if that is not clear.

    The output may hold several tensors, such as one for each scale. Those that fit the target must agree.
    """
    if hasattr(output, "shape"):
        return _at_the_same_size(tuple(output.shape), target) or _at_another_size(output.shape, target)
    shapes = list(_shapes(output))
    for count_scores in (_at_the_same_size, _at_another_size):
        counts = {count_scores(shape, target) for shape in shapes} - {None}
        if counts:
            return counts.pop() if len(counts) == 1 else None
    return None


def _shapes(output: Any, depth: int = 0) -> Iterator[Shape]:
    if hasattr(output, "shape"):
        yield shape_of(output)
    elif depth < _MAX_DEPTH:
        for child in children(output).values():
            yield from _shapes(child, depth + 1)


def _at_the_same_size(scores: Shape, target: Shape) -> int | None:
    if len(scores) > 1 and target in (scores[:1] + scores[2:], (scores[0], 1, *scores[2:])):
        return scores[1]
    if scores and target in (scores[:-1], (*scores[:-1], 1)) and target != scores:
        return scores[-1]
    if [length for length in scores if length != 1] == [length for length in target if length != 1]:
        return 1
    return None


def _at_another_size(scores: Shape, target: Shape) -> int | None:
    """The loss may flatten the target, or scale the scores up to it."""
    if len(scores) == 2 and scores[0] == math.prod(target):
        return scores[1]
    sides = target[2:] if target[1:2] == (1,) else target[1:]
    if len(sides) >= 2 and len(sides) == len(scores) - 2 and scores[0] == target[0]:
        return scores[1]
    return None
