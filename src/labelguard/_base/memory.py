"""Gives freed memory back to the system."""

from contextlib import suppress


def release_freed_memory() -> None:
    """Return the room of large freed lists, which glibc keeps and Python's small objects cannot use."""
    # Other C libraries have no such function.
    with suppress(ImportError, OSError, AttributeError, TypeError):
        import ctypes

        ctypes.CDLL(None).malloc_trim(0)
