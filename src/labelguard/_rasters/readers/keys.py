"""Chooses among the arrays of one file."""

import math
from collections.abc import Mapping

from labelguard._base.wording import listed
from labelguard._model.request import NeedsKey, Request, Unreadable


def choose_key(shapes: Mapping[str, tuple[int, ...]], request: Request, usual: str | None = None) -> str:
    """Return the key of the array to read.

    For an image, that is the largest. For a label, it is `array_key`, else `usual`, else the only array.
    """
    if not shapes:
        raise Unreadable("holds no array")
    if request.kind in ("image", "pixels"):
        return max(shapes, key=lambda key: math.prod(shapes[key]))
    if request.array_key is not None:
        if request.array_key not in shapes:
            raise Unreadable(
                f"has no array `{request.array_key}`, which `array_key` names: only {listed([*shapes])}"
            )
        return request.array_key
    if usual is not None and usual in shapes:
        return usual
    if len(shapes) > 1:
        raise NeedsKey(shapes)
    return next(iter(shapes))
