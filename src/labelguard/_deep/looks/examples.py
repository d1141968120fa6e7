"""The labels and images from which the look of the classes is learned."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec import Struct

from labelguard._base.blob import Blob
from labelguard._model.alignment import Pair
from labelguard._model.dataset import MissingLabel, Sample
from labelguard._model.facts import Facts, PixelFacts, ValueGrid
from labelguard._model.review import CELLS
from labelguard._model.turns import AS_STORED, EXIF_TURNS, Turn
from labelguard._model.value_map import Value
from labelguard._rasters.raster import Array
from labelguard._rasters.sketches import unpacked
from labelguard._rasters.value_grid import GRID_SIDE, grid_of
from labelguard._survey import Survey
from labelguard._survey.image_classes import classes_of_images

ClassTables = Mapping[str, Mapping[Value, int]]
"""For each label, the class id of each stored value that has one."""
Grids = Mapping[tuple[str, str], ValueGrid]
"""By label and image."""

REST = 0
"""The column of what has no class: void in a mask, and the background around objects."""
# Time and memory grow with the classes, and the rarest have too few labels to be learned.
_MOST_CLASSES = 1000
_MOST_CLASSES_OF_CELLS = 255


class Example(Struct, frozen=True, gc=False):
    """One label on one image."""

    sample: Sample
    image: str
    digest: bytes
    """That of the image's pixels."""
    cells: Blob
    turn: Turn
    """What lays the stored image under its label."""
    grid: ValueGrid
    """For the class of a whole image, that class alone."""
    class_ids: Mapping[Value, int]
    pair: Pair | None = None

    def classes(self) -> list[int]:
        return [self.class_ids[value] for value in self.grid.values if value in self.class_ids]


class Targets:
    """Turns labels into shares: for each example, a column for each class, and in it one for each cell."""

    def __init__(self, examples: Sequence[Example], unit: str) -> None:
        self.n_cells = 1 if unit == "image" else CELLS * CELLS
        self.rest_is_void = unit != "object"
        labels = Counter(one for example in examples for one in set(example.classes()))
        commonest = labels.most_common(_MOST_CLASSES if unit == "image" else _MOST_CLASSES_OF_CELLS)
        self.class_ids = [-1, *sorted(class_id for class_id, _ in commonest)]
        """That of each column."""
        self._columns = {class_id: column for column, class_id in enumerate(self.class_ids)}

    def shares(self, examples: Sequence[Example]) -> Array:
        shares = np.zeros((len(examples), len(self.class_ids), self.n_cells), np.float32)
        for own, example in zip(shares, examples):
            ids = (example.class_ids.get(value, -1) for value in example.grid.values)
            columns = np.array([REST, *(self._columns.get(class_id, REST) for class_id in ids)])
            if self.n_cells == 1:
                own[columns[-1]] = 1
            else:
                counts = unpacked(example.grid.counts).reshape(len(columns), -1).astype(np.float32)
                own[:] = (np.arange(len(own))[:, np.newaxis] == columns) @ counts
        # Roots give weight to thin classes, such as cracks, which never fill a cell.
        np.sqrt(shares, out=shares)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def find_examples(
    survey: Survey, pixels: Mapping[str, Facts], grids: Grids, tables: ClassTables
) -> list[Example]:
    """Return each label that can be held against a flat image, in the order of the dataset."""
    config = survey.config
    pairs = {(pair.sample.label, pair.image_name and pair.image): pair for pair in survey.alignment.pairs}
    is_upright = config.applies_exif or not config.traits.is_mask
    examples = []
    for sample, image, grid in _labeled_images(survey, grids):
        facts = pixels.get(image)
        if type(facts) is not PixelFacts or facts.cells is None:
            continue
        # Splits that may lack labels often hold blank ones instead.
        if config.is_unlabeled(sample.split) and len(grid.values) < (2 if config.unit == "pixel" else 1):
            continue
        turn = EXIF_TURNS.get(survey.headers[image].orientation, AS_STORED) if is_upright else AS_STORED
        pair = pairs.get((sample.label, image if sample.image_names else ""))
        example = Example(
            sample, image, facts.digest, facts.cells, turn, grid, tables.get(sample.label, {}), pair
        )
        # Around objects, all is background. A value without a class would count as background too.
        if config.unit != "object" and not example.classes():
            continue
        if config.unit != "object" or len(example.classes()) == len(grid.values):
            examples.append(example)
    return examples


def _labeled_images(survey: Survey, grids: Grids) -> Iterator[tuple[Sample, str, ValueGrid]]:
    no_objects = grid_of((), np.zeros(GRID_SIDE**2, np.uint8))
    stored = classes_of_images(survey) if survey.config.unit == "image" else {}
    for sample in survey.dataset.samples:
        for image in sample.images if sample.image_names else sample.images[:1]:
            if grid := grids.get((sample.label, image)):
                yield sample, image, grid
            elif sample.label and image in stored:
                yield sample, image, ValueGrid((stored[image],), no_objects.counts)
            elif not sample.label and sample.missing_label is MissingLabel.BACKGROUND:
                yield sample, image, no_objects
