"""Convert PyTorch tensors and other array-like values to NumPy arrays."""

import sys
from typing import Any

import numpy as np

from labelguard._rasters.raster import Array


def is_tensor(value: object) -> bool:
    """True if the value is a PyTorch tensor. This never imports PyTorch."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(value: Any) -> Array:
    if not is_tensor(value):
        return np.asarray(value)
    tensor = value.detach().cpu()
    # NumPy has no bfloat16.
    if "bfloat" in str(tensor.dtype):
        tensor = tensor.float()
    return np.asarray(tensor.numpy())
