"""A mask in class colors, with its offending pixels marked so that a single one is easy to see."""

import math
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageFilter

from labelguard._base.wording import position
from labelguard._model.alignment import Pair
from labelguard._model.facts import LabelFacts
from labelguard._model.results import Finding, Picture
from labelguard._preview.canvas import MARK, SIDE, draw_ring, flattened, frame_for, picture
from labelguard._preview.layers import at_frame
from labelguard._preview.masks import open_mask
from labelguard._preview.paint import OFFENDING, has_classes, paint
from labelguard._preview.photos import photo
from labelguard._preview.planes import Plane, plane_through
from labelguard._rasters.raster import Array, Block, Raster
from labelguard._rasters.small import take
from labelguard._storage import Store
from labelguard._survey import Survey

_ZOOM_RADIUS = 10
_ZOOM_FACTOR = 9


def draw_bad_pixels(
    store: Store, survey: Survey, pair: Pair, facts: LabelFacts, finding: Finding
) -> Iterator[Picture]:
    """Yield pictures of the image, the mask and its offending pixels."""
    point = finding.values[0].first if finding.values else None
    plane = plane_through(facts, point)
    frame = frame_for(*plane.size)
    in_classes = has_classes(facts.channels, survey)
    offending = _OffendingCells(plane)
    with open_mask(store, survey, pair.sample, facts) as raster:
        blocks = offending.marking(raster, survey) if point and in_classes else raster.blocks
        views = take(raster, blocks, [plane.cut, plane.around(point, _ZOOM_RADIUS)] if point else [plane.cut])
    painted = [paint(plane.flat(view), raster, survey) for view in views]

    if image := photo(store, survey, pair.image, plane, facts.file_type):
        yield picture("Image" + plane.caption, flattened(image, frame), "JPEG")
    mask = painted[0].picture(frame)
    yield picture(
        f"Mask{plane.caption} {'in class colors; ignored is black' if in_classes else 'as stored'}", mask
    )
    if point:
        faded = mask.convert("L").point(lambda level: 165 + level // 3).convert("RGB")
        marks = Image.fromarray(at_frame(offending.cells, frame)).convert("L")
        faded.paste(MARK, mask=marks.filter(ImageFilter.MaxFilter(3)))
        y, x = (np.add(plane.of(point), 0.5) * frame / plane.size).tolist()
        draw_ring(faded, x, y, "black")
        yield picture("Offending pixels", faded)
        height, width = painted[1].places.shape
        yield picture(
            f"Around {position(point)}", painted[1].picture((height * _ZOOM_FACTOR, width * _ZOOM_FACTOR))
        )


class _OffendingCells:
    """A coarse grid over a plane, which is True where any pixel offends. Sampling would lose single ones."""

    def __init__(self, plane: Plane) -> None:
        self._plane = plane
        self._step = math.ceil(max(plane.size) / (2 * SIDE))
        self.cells = np.zeros([math.ceil(length / self._step) for length in plane.size], bool)

    def marking(self, raster: Raster, survey: Survey) -> Iterator[Block]:
        """Yield the raster's blocks, and mark the cells on the way."""
        for origin, block in raster.blocks:
            index = [
                slice(None) if at is None else at - start for at, start in zip(self._plane.place, origin)
            ]
            if all(isinstance(at, slice) or 0 <= at < length for at, length in zip(index, block.shape)):
                swatches, places = paint(block[tuple(index)], raster, survey)
                if OFFENDING in swatches:
                    self._mark(np.array([one is OFFENDING for one in swatches]).take(places), origin)
            yield origin, block

    def _mark(self, offends: Array, origin: tuple[int, ...]) -> None:
        indexes = []
        for axis, start in enumerate(self._plane.of(origin)):
            cells, firsts = np.unique(
                (start + np.arange(offends.shape[axis])) // self._step, return_index=True
            )
            offends = np.logical_or.reduceat(offends, firsts, axis)
            indexes.append(cells)
        self.cells[np.ix_(*indexes)] |= offends
