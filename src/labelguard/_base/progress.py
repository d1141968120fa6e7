"""How long work tells its caller how far it is."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int], object]
Progress = Callable[[str, int | None], AbstractContextManager[Advance]]
"""Takes the name of a stage and its number of steps."""


def unwatched(steps: int) -> None:
    pass


def silent(stage: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(unwatched)
