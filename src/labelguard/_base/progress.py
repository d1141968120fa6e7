"""Callbacks through which a long task reports its progress."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int], object]
"""Takes the number of steps that were just finished."""
Progress = Callable[[str, int | None], AbstractContextManager[Advance]]
"""Takes the name of a stage and its number of steps. Its context gives the stage's Advance."""


def unwatched(steps: int) -> None:
    """Ignore the steps. This is the Advance for work that nobody watches."""


def silent(stage: str, total: int | None) -> AbstractContextManager[Advance]:
    """Show nothing. This is the Progress for callers that want no progress bar."""
    return nullcontext(unwatched)
