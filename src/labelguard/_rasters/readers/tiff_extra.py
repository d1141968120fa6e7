"""Finds out whether the `tiff` extra is installed."""

from functools import cache
from typing import Any


@cache
def with_tifffile() -> Any:
    """Return the reader that uses tifffile, or None if tifffile is not installed."""
    try:
        from labelguard._rasters.readers import tiff_tifffile
    except ImportError:
        return None
    return tiff_tifffile
