"""Write NumPy's .npy files."""

from typing import BinaryIO

import numpy as np

from labelguard._model.change import Change
from labelguard._rasters.writers.pixels import repaired_pixels


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    np.save(output, repaired_pixels(original, change), allow_pickle=False)
