"""Says what speaks against turning a label, or against giving it to another image."""

import math
from collections.abc import Sequence
from functools import cached_property

from labelguard._deep.sizes import new_sizes
from labelguard._model.dataset import Sample
from labelguard._model.facts import Grid, ImageFacts, LabelFacts, MaskFacts, ObjectFacts
from labelguard._model.results import Finding
from labelguard._model.shapes import Shape, fits, squeezed
from labelguard._model.turns import AS_STORED, EXIF_TURNS, Turn
from labelguard._survey import Survey

_TOLERANCE = 0.01
"""In pixels, as for `grid-mismatch`."""
_GRID_RULES = ("grid-mismatch", "ambiguous-grid")
_FLAWS_THAT_KEEP_A_ROW_READABLE = (
    *("byte-order-mark", "duplicate-row", "near-duplicate", "two-class-box"),
    *("out-of-bounds", "tiny-box", "odd-corners"),
)

_NO_IMAGE = "A label without a readable image cannot be checked against one."
_SHAPE = "The result would not have its image's shape."
NEEDS_RESIZE = "The result would not have its image's shape without --resize."
_GRID = "The mask's header places it differently from the image's, and the header may be what is right."
_OWN_GRID = "The mask's header places it in the world and the image's does not, so a turn may falsify it."
_EXIF = "The image has an EXIF orientation, so loaders differ on which turn is right."
_DEPTH = "The mask has more bits or bands than can be read and written again."
_KEYPOINTS = "Keypoints are not turned, since left and right ones may have to change places."
_ROWS = "Some rows are neither sound boxes nor sound polygons."


class Obstacles:
    """Checks a turn or a move against the sizes and the headers. Each check returns a sentence, or None."""

    def __init__(self, survey: Survey, findings: Sequence[Finding], *, resize: bool) -> None:
        self._survey = survey
        self._resize = resize
        self._off_grid = {finding.path for finding in findings if finding.rule in _GRID_RULES}
        self._corner_boxes = any(finding.rule == "corner-boxes" for finding in findings)
        self.facts: dict[str, LabelFacts] = {
            sample.label: facts for sample, facts in (*survey.masks, *survey.object_labels)
        }

    @cached_property
    def _new_sizes(self) -> dict[str, Shape]:
        return new_sizes(self._survey)

    def to_turn(self, sample: Sample, turn: Turn) -> str | None:
        facts = self.facts[sample.label]
        headers = self._headers(sample)
        if not headers:
            return _NO_IMAGE
        if any(header.orientation != 1 for header in headers):
            return _EXIF
        if isinstance(facts, ObjectFacts):
            return self._to_turn_rows(facts)
        shape = squeezed(facts.shape)
        if len(shape) != len(turn.axes):
            return _SHAPE
        if not _has_shape(turn.shape_after(shape), facts, headers):
            size = self._new_sizes.get(sample.label)
            if reason := self._to_resize(size and turn.shape_after(size), facts, headers):
                return reason
        if sample.label in self._off_grid or _is_off_grid(facts, headers):
            return _GRID
        if _is_placed(facts.form.grid) and not any(header.grid for header in headers):
            return _OWN_GRID
        if facts.dtype == "unknown" or (facts.narrowed and facts.file_type != "PNG"):
            return _DEPTH
        return None

    def _to_resize(self, size: Shape | None, facts: LabelFacts, headers: Sequence[ImageFacts]) -> str | None:
        """Check the size that a mask of another shape than these images would have after `--resize`."""
        if not size or not _has_shape(size, facts, headers):
            return _SHAPE
        return None if self._resize else NEEDS_RESIZE

    def _to_turn_rows(self, facts: ObjectFacts) -> str | None:
        if self._survey.config.kpt_shape:
            return _KEYPOINTS
        faults = [flaw for flaw in facts.flaws if flaw.rule not in _FLAWS_THAT_KEEP_A_ROW_READABLE]
        if self._corner_boxes or not all(flaw.mendable for flaw in faults):
            return _ROWS
        return None

    def to_move(self, label: str, place: Sample) -> str | None:
        facts = self.facts[label]
        headers = self._headers(place)
        if not headers:
            return _NO_IMAGE
        if isinstance(facts, ObjectFacts):
            return None
        if not _has_shape(facts.shape, facts, headers):
            return self._to_resize(self._new_sizes.get(label), facts, headers)
        if _is_off_grid(facts, headers):
            return _GRID
        return None

    def fits_as_stored(self, sample: Sample) -> bool:
        """False for a mask that cannot be sound, since it lacks its image's shape at any scale."""
        facts = self.facts[sample.label]
        if not isinstance(facts, MaskFacts) or sample.label in self._new_sizes:
            return True
        return _has_shape(facts.shape, facts, self._headers(sample))

    def is_unaffected(self, sample: Sample, turn: Turn) -> bool:
        """True for a blank label that a turn would not change, or that has its image's shape already."""
        facts = self.facts[sample.label]
        if not isinstance(facts, MaskFacts):
            return isinstance(facts, ObjectFacts) and not facts.stored and not facts.flaws
        if not facts.complete or len(facts.stored) != 1:
            return False
        keeps_axes = turn.axes == tuple(sorted(turn.axes))
        return keeps_axes or _has_shape(facts.shape, facts, self._headers(sample))

    def _headers(self, sample: Sample) -> list[ImageFacts]:
        return [self._survey.headers[image] for image in sample.images if image in self._survey.headers]


def _has_shape(shape: Shape, facts: LabelFacts, headers: Sequence[ImageFacts]) -> bool:
    """True if a mask of this shape fits each image, as stored or as EXIF turns it."""
    for header in headers:
        shapes = [header.shape]
        if len(header.shape) == 2:
            shapes.append(EXIF_TURNS.get(header.orientation, AS_STORED).shape_after(header.shape))
        if not any(fits(shape, facts.file_type, image, header.file_type) for image in shapes):
            return False
    return True


def _is_off_grid(facts: LabelFacts, headers: Sequence[ImageFacts]) -> bool:
    """True if a mask of the image's size would lie elsewhere than the image, under the header that it has."""
    ours = facts.form.grid
    return ours is not None and any(header.grid and not _coincide(ours, header.grid) for header in headers)


def _coincide(ours: Grid, theirs: Grid) -> bool:
    axes = [axis for axis, length in enumerate(theirs.size) if length > 1]
    pixel = min((math.hypot(*theirs.steps[axis]) for axis in axes), default=0)
    gaps = [math.dist(ours.steps[axis], theirs.steps[axis]) * (theirs.size[axis] - 1) for axis in axes]
    return all(gap <= _TOLERANCE * pixel for gap in (math.dist(ours.origin, theirs.origin), *gaps))


def _is_placed(grid: Grid | None) -> bool:
    """True if a header says more than the default, which is steps of 1 from the origin."""
    if grid is None:
        return False
    spacings = {math.hypot(*step) for step, length in zip(grid.steps, grid.size) if length > 1}
    return any(grid.origin) or spacings != {1}
