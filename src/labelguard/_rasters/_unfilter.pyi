from collections.abc import Iterable

def count(
    strips: Iterable[bytes], width: int, pixel_bits: int, limit: int, /
) -> tuple[tuple[int, ...], bytes] | None:
    """The ascending values of filtered PNG rows, and the table of their counts and first flat indices.

    None for an unknown filter, a strip that is not whole rows, or more than `limit` values.
    """

def count_pairs(
    strips: Iterable[tuple[bytes, bytes]], width: int, limit: int, /
) -> tuple[tuple[int, ...], bytes] | None:
    """The same for two masks of 8 bits and one size. A value is the first mask's byte, then the second's."""
