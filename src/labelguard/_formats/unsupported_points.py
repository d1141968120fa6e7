"""Tells point clouds from masks among NumPy arrays."""

import io
from itertools import islice

from labelguard._base.errors import ScanError
from labelguard._discover.tree import Files, Tree, paths_of, peek
from labelguard._formats.unsupported import PEEKED_BYTES
from labelguard._formats.unsupported_kinds import POINT_CLOUD
from labelguard._model.request import Unreadable

_FEWEST_POINTS = 500
_MOST_COLUMNS = 16
"""A place, a color, a normal and a few labels. No mask of that height is so narrow."""
_PEEKED_FILES = 8


def refuse_point_clouds(tree: Tree, masks: Files, images: Files) -> None:
    """Raise ScanError if the arrays that were taken for masks have a row for each point of a cloud."""
    folder = next(iter(masks), "")
    if not masks or not all(name.endswith(".npy") for name in masks[folder]):
        return
    if not all(_rows_of(tree, path)[0] for path in islice(paths_of(masks), _PEEKED_FILES)):
        return
    # A flattened mask has rows too, but no coordinates beside it.
    for files in ({folder: tree.having(["npy"])[folder]}, images):
        for path in islice(paths_of(files), _PEEKED_FILES):
            if _rows_of(tree, path)[1]:
                raise ScanError(POINT_CLOUD.sentence(tree.shown(path)))


def _rows_of(tree: Tree, path: str) -> tuple[bool, bool]:
    """Return whether a file is an array of many short rows, and whether those hold coordinates."""
    import numpy as np

    from labelguard._rasters.readers.npy import parse_header

    head = io.BytesIO(peek(tree, path, PEEKED_BYTES))
    try:
        flat = parse_header(head)
    except Unreadable:
        return False, False
    rows, columns, *further = (*flat.shape, 1, 1)
    if rows < _FEWEST_POINTS or columns > _MOST_COLUMNS or max(further, default=1) > 1:
        return False, False
    if columns < 3 or flat.dtype.kind != "f":
        return True, False
    content = head.read()
    values = np.frombuffer(content, flat.dtype, len(content) // flat.dtype.itemsize)
    return True, bool((values != np.rint(values)).any())
