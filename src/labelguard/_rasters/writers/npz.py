"""Write NumPy's .npz archives. The other arrays are copied as they are."""

import shutil
import zipfile
from typing import BinaryIO

import numpy as np

from labelguard._model.change import Change
from labelguard._rasters.readers.npz import unzipping
from labelguard._rasters.writers.pixels import repaired_pixels


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    pixels = repaired_pixels(original, change)
    with unzipping(), zipfile.ZipFile(original) as old, zipfile.ZipFile(output, "w") as new:
        for member in old.infolist():
            entry = zipfile.ZipInfo(member.filename, member.date_time)
            entry.compress_type = member.compress_type
            with new.open(entry, "w", force_zip64=True) as target:
                if member.filename == f"{change.facts.form.key}.npy":
                    np.save(target, pixels, allow_pickle=False)
                else:
                    shutil.copyfileobj(old.open(member), target)
