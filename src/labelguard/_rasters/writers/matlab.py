"""Write MATLAB files, keeping their other variables and fields."""

from typing import BinaryIO

from scipy.io import savemat

from labelguard._model.change import Change
from labelguard._model.request import Unreadable
from labelguard._rasters.readers.matlab import arrays, load
from labelguard._rasters.writers.pixels import ANY_SIZE, repaired_pixels


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    pixels = repaired_pixels(original, change)
    variables = load(original, ANY_SIZE, matlab_types=True)
    for key, holder, name in arrays(variables):
        if key == change.facts.form.key:
            # MATLAB may store an array in a narrower type than the one that it has.
            holder[name] = pixels.astype(holder[name].dtype) if change.keeps_values else pixels
    try:
        savemat(output, variables, long_field_names=True, do_compression=True)
    except (TypeError, ValueError) as error:
        raise Unreadable(f"holds a variable that SciPy cannot write ({error})") from None
