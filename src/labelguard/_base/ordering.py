"""Orders for lists that may be cut short."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import TypeVar

_Item = TypeVar("_Item")


def alternating(*groups: Iterable[_Item]) -> Iterator[_Item]:
    """Yield the first of each group, then the second of each, and so on."""
    return (one for one in chain.from_iterable(zip_longest(*groups)) if one is not None)
