"""Finds the objects of a mask that gives each a number of its own."""

import math
from typing import BinaryIO

import numpy as np

from labelguard._base.wording import dimensions
from labelguard._model.facts import ApartFacts
from labelguard._model.levels import View
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._model.shapes import squeezed
from labelguard._rasters.histogram import is_countable, packed_colors
from labelguard._rasters.neighbors import lies_between
from labelguard._rasters.raster import Array, Raster
from labelguard._rasters.readers import open_raster
from labelguard._rasters.views import viewed

_BYTES_PER_PIXEL = 24
_MOST_OBJECTS = 1 << 16
_LARGEST_NUMBER = 2**53
_SPECK = 0.05
"""A region under this share of the largest is a stray mark, or a tip of the same object."""
_FEWEST_IN_A_RIM = 16
_RIMMED = 0.2
"""Smoothing puts a rim on about half of a border. A glimpse of a hidden object lines far less of it."""

Box = tuple[int, int, int, int]
"""The first column and row of an object, and its last."""


class NumberedMask:
    """A flat mask as runs down its columns. 0 is the background, and in a mask of colors black is."""

    def __init__(self, file: BinaryIO, request: Request) -> None:
        raster = open_raster(file, request)
        self.shape = raster.shape if len(raster.shape) == 2 else squeezed(raster.shape)
        if len(self.shape) != 2 or not is_countable(raster):
            size = dimensions(raster.shape if raster.channels == 1 else (*raster.shape, raster.channels))
            raise Unreadable(f"is {size}, and objects are checked in flat masks only, not in stacks")
        request.reserve(_BYTES_PER_PIXEL * math.prod(self.shape))
        self._pixels = _numbers(raster, "value" if raster.channels < 3 else "color").reshape(self.shape)
        self.is_lossy = raster.lossy
        self.is_whole = _are_whole(self._pixels)
        self.boxes: dict[int, Box] = {}
        self._runs: dict[int, slice] = {}
        if self.is_whole and not self.is_lossy:
            self._find_objects()

    def _find_objects(self) -> None:
        height = self.shape[0]
        flat = self._pixels.T.reshape(-1)
        is_start = np.r_[True, flat[1:] != flat[:-1]]
        is_start[::height] = True
        starts = np.flatnonzero(is_start)
        ends = np.r_[starts[1:], len(flat)]
        order = np.flatnonzero(flat[starts])
        order = order[np.argsort(flat[starts[order]], kind="stable")]
        self._starts, self._ends = starts[order], ends[order]
        numbers, firsts = np.unique(flat[self._starts].astype(np.int64), return_index=True)
        if len(numbers) > _MOST_OBJECTS:
            raise TooLarge(f"holds {len(numbers):,} numbers, and the limit is {_MOST_OBJECTS:,} objects")
        if not len(numbers):
            return
        stops = np.r_[firsts[1:], len(order)]
        sides = (
            self._starts[firsts] // height,
            np.minimum.reduceat(self._starts % height, firsts),
            self._starts[stops - 1] // height,
            np.maximum.reduceat((self._ends - 1) % height, firsts),
        )
        self.boxes = dict(zip(numbers.tolist(), zip(*(side.tolist() for side in sides))))
        self._runs = dict(zip(self.boxes, map(slice, firsts.tolist(), stops.tolist())))
        self._areas = np.add.reduceat(self._ends - self._starts, firsts).tolist()

    def runs_of(self, number: int) -> list[int]:
        """Return the lengths of the runs outside and inside one object, in turn."""
        its = self._runs[number]
        edges = np.c_[self._starts[its], self._ends[its]].ravel()
        lengths: list[int] = np.diff(edges, prepend=0, append=self._pixels.size).tolist()
        return lengths

    def count_regions(self, number: int) -> int:
        """Return how many separate regions have a number, less the specks. Corners connect."""
        starts, ends = self._starts[self._runs[number]], self._ends[self._runs[number]]
        # A gap after each column keeps its last row from touching the first row of the next.
        step = self.shape[0] + 1
        columns = starts // self.shape[0]
        starts, ends = starts + columns, ends + columns
        firsts = np.searchsorted(ends, starts + step).tolist()
        stops = np.searchsorted(starts, ends + step, "right").tolist()
        parents = list(range(len(starts)))

        def root(run: int) -> int:
            while parents[run] != run:
                parents[run] = parents[parents[run]]
                run = parents[run]
            return run

        for run, (first, stop) in enumerate(zip(firsts, stops)):
            for touching in range(first, stop):
                parents[root(touching)] = root(run)
        areas = np.bincount(list(map(root, range(len(parents)))), ends - starts)
        return int(np.count_nonzero(areas >= _SPECK * areas.max()))

    def count_invented(self) -> int:
        """Return how many numbers lie mostly between their neighbors, as after smoothing. One is chance."""
        if len(self.boxes) < 3:
            return 0
        areas = dict(zip(self.boxes, self._areas))
        between = self._pixels[lies_between(self._pixels[..., np.newaxis])]
        numbers, counts = (column.tolist() for column in np.unique(between, return_counts=True))
        invented = sum(2 * count > areas[number] for number, count in zip(numbers, counts) if number)
        # Among many objects that touch, a few are slivers between two others.
        return invented if invented > 1 and 4 * invented > len(areas) else 0

    def find_stray_rim(self) -> int | None:
        """Return a number that lines higher ones far from its own area, as 1 lines 2 after smoothing."""
        if len(self.boxes) < 2:
            return None
        pixels = self._pixels
        is_rim, bare = np.zeros(self.shape, bool), 0
        for turn in (np.asarray, np.transpose, np.flipud, np.rot90):
            along = turn(pixels)
            outer, middle, inner = along[:-2], along[1:-1], along[2:]
            is_border = (outer == 0) & (middle > 0)
            turn(is_rim)[1:-1] |= is_border & (inner > middle)
            bare += int(np.count_nonzero(is_border & (middle > 1) & (inner == middle)))
        needed = max(_FEWEST_IN_A_RIM, _RIMMED * (bare + np.count_nonzero(is_rim)))
        rows, columns = np.nonzero(is_rim)
        if len(rows) < needed:
            return None
        numbers = pixels[rows, columns]
        strays = {}
        for number in np.unique(numbers).tolist():
            its = numbers == number
            strays[int(number)] = self._count_apart(int(number), rows[its], columns[its])
        return max(strays, key=strays.__getitem__) if sum(strays.values()) >= needed else None

    def _count_apart(self, number: int, rows: Array, columns: Array) -> int:
        """Return how many of these pixels lie clear of the box around an object's solid part, if any."""
        left, top, right, bottom = self.boxes[number]
        own = self._pixels[top : bottom + 1, left : right + 1] == number
        own = own[:-2] & own[1:-1] & own[2:]
        ys, xs = np.nonzero(own[:, :-2] & own[:, 1:-1] & own[:, 2:])
        if not len(ys):
            return 0
        # These are the first row and column of each solid 3x3 square. The edge may lie 2 pixels further.
        ys, xs = ys + top, xs + left
        is_near = (rows >= ys.min() - 2) & (rows <= ys.max() + 4)
        is_near &= (columns >= xs.min() - 2) & (columns <= xs.max() + 4)
        return int(np.count_nonzero(~is_near))


def _numbers(raster: Raster, view: View) -> Array:
    """Return one number for each pixel: its value, its gray, or its packed color."""
    pixels = viewed(raster, view)
    is_gray = pixels.shape[-1] == 1 or bool((pixels == pixels[..., :1]).all())
    return pixels[..., 0] if is_gray else packed_colors(pixels)


def _are_whole(pixels: Array) -> bool:
    if pixels.dtype.kind != "f":
        return True
    return bool((pixels == np.rint(pixels)).all()) and float(np.abs(pixels).max()) < _LARGEST_NUMBER


def measure_apart(file: BinaryIO, request: Request) -> ApartFacts:
    raster = open_raster(file, request)
    request.reserve(_BYTES_PER_PIXEL * math.prod(raster.shape))
    values = _numbers(raster, request.view)
    in_the_open, touching = [], []
    for axis in range(values.ndim):
        along = np.moveaxis(values, axis, 0)
        differs = along[1:] != along[:-1]
        first, second = along[1:][differs], along[:-1][differs]
        for own, other in ((first, second), (second, first)):
            in_the_open.append(own[other == 0])
            touching.append(own[(own != 0) & (other != 0)])
    free, held = (
        dict(zip(*(column.tolist() for column in np.unique(np.concatenate(sides), return_counts=True))))
        for sides in (in_the_open, touching)
    )
    apart = sum(length > held.get(value, 0) for value, length in free.items())
    return ApartFacts(len(free.keys() | held.keys()), apart)
