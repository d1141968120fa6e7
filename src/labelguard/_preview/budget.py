"""Bounds the bytes and the time that a part of the page may take."""

import time
from collections.abc import Iterable

from labelguard._model.request import TooLarge, Unreadable
from labelguard._storage import FileProblem

CANNOT_DRAW = (FileProblem, Unreadable, TooLarge, OSError, MemoryError)
"""The scan has reported what cannot be read, and a report must not fail for a picture."""


class Budget:
    """What is left to spend on pictures."""

    def __init__(self, max_bytes: int, max_seconds: float = 20) -> None:
        self._bytes_left = max_bytes
        self._deadline = time.monotonic() + max_seconds

    @property
    def is_spent(self) -> bool:
        return self._bytes_left < 0 or time.monotonic() > self._deadline

    def admits(self, uris: Iterable[str]) -> bool:
        """Count these pictures, and return True if there is room for them."""
        self._bytes_left -= sum(map(len, uris))
        return self._bytes_left >= 0
