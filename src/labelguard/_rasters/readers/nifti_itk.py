"""Where ITK places a NIfTI volume, which is not always where nibabel does.

The tests compare this with SimpleITK.
"""

import math
from typing import Any

import numpy as np

from labelguard._model.facts import Grid, NiftiPlacement
from labelguard._rasters.raster import Array
from labelguard._rasters.readers.grids import LPS_TO_RAS, make_grid

_SCANNER_CODE = 1
_UNIT_BITS = 0b111
_MILLIMETERS = {1: 1000.0, 3: 0.001}
"""The length of a meter and of a micron, by their codes. ITK takes every other unit for a millimeter."""
_SHEAR_TOLERANCE = 1e-4


def placement(header: Any) -> NiftiPlacement:
    """Return what a header says besides nibabel's affine. nibabel must not have corrected it yet."""
    shape = header.get_data_shape()
    zooms = [zoom or 1.0 for zoom in header["pixdim"][1:4].tolist()][: len(shape)]
    unit = _MILLIMETERS.get(int(header["xyzt_units"]) & _UNIT_BITS, 1.0)
    is_placed = header["qform_code"] > 0 or header["sform_code"] > 0
    itk = None
    if pose := _pose(header):
        origin, directions = pose
        # The spacing never comes from the sform.
        steps = [direction * zoom * unit for direction, zoom in zip(directions.T, zooms)]
        itk = make_grid(shape, origin * unit, steps)
    return NiftiPlacement(itk, tuple(map(abs, zooms)), in_millimeters=bool(is_placed and unit == 1))


def affine_grid(header: Any, nifti: NiftiPlacement) -> Grid:
    """Return the grid of nibabel's affine, which carries the rest of the placement."""
    affine = header.get_best_affine()
    grid = make_grid(header.get_data_shape(), affine[:3, 3], affine[:3, :3].T)
    return Grid(grid.size, grid.origin, grid.steps, nifti)


def _pose(header: Any) -> tuple[Array, Array] | None:
    """Return the origin, and each axis's direction as a column. None if ITK refuses the file."""
    has_qform = header["qform_code"] > 0
    sform_code = header["sform_code"]
    if not has_qform and sform_code <= 0:
        return np.zeros(3), np.diag(np.array(LPS_TO_RAS, float))
    if (sform_code == _SCANNER_CODE or not has_qform) and (pose := _sform_pose(header)):
        return pose
    if has_qform:
        return _qform_pose(header)
    return None


def _sform_pose(header: Any) -> tuple[Array, Array] | None:
    """Return the sform's pose, or None unless its axes are at right angles."""
    sform = header.get_sform()
    lengths = np.linalg.norm(sform[:3, :3], axis=0)
    if not np.isfinite(sform).all() or not lengths.all():
        return None
    directions = sform[:3, :3] / lengths
    if abs(directions @ directions.T - np.eye(3)).max() > _SHEAR_TOLERANCE:
        return None
    return sform[:3, 3], directions


def _qform_pose(header: Any) -> tuple[Array, Array]:
    from nibabel.quaternions import quat2mat

    vector = [float(header[f"quatern_{part}"]) for part in "bcd"]
    remainder = 1 - sum(part * part for part in vector)
    # Rounding leaves a half turn with a small remainder, of either sign.
    scalar = math.sqrt(remainder) if remainder >= 1e-7 else 0.0
    directions = quat2mat([scalar, *vector])
    if header["pixdim"][0] < 0:
        directions[:, 2] *= -1
    return np.array([header[f"qoffset_{axis}"] for axis in "xyz"], float), directions
