"""Looks into the tuples, dicts and objects that loaders yield, without importing any framework."""

import numbers
from collections.abc import Mapping
from typing import Any

from PIL import Image

Route = tuple[str, ...]
"""The keys, positions or attribute names that lead from a sample to a value. () is the sample itself."""


def is_sequence(value: Any) -> bool:
    """True for a list or a tuple whose items have no names."""
    return isinstance(value, list | tuple) and not hasattr(value, "_fields")


def is_numeric(value: Any) -> bool:
    """True for a number, a PIL image, an array, a tensor, or lists of numbers that would make an array."""
    if isinstance(value, list | tuple):
        if all(map(is_sequence, value)):
            return len(set(map(len, value))) == 1 and all(map(is_numeric, value))
        return all(isinstance(item, numbers.Number) for item in value)
    if hasattr(value, "__array__"):
        return getattr(getattr(value, "dtype", None), "kind", "") not in ("S", "U")
    return isinstance(value, numbers.Number | Image.Image)


def children(value: Any) -> dict[str, Any]:
    """Return the parts of a value by name: its keys, its positions or its public attributes."""
    if isinstance(value, list | tuple):
        names = getattr(value, "_fields", None) or map(str, range(len(value)))
        return dict(zip(names, value))
    if isinstance(value, Mapping):
        return {str(key): child for key, child in value.items()}
    attributes = getattr(value, "__dict__", {})
    return {name: child for name, child in attributes.items() if not name.startswith("_")}


def shape_of(value: Any) -> tuple[int, ...]:
    """Return the shape of an array, a tensor or a PIL image, or () for anything else."""
    if isinstance(value, Image.Image):
        return value.height, value.width
    return tuple(getattr(value, "shape", ()))


def is_floating(value: Any) -> bool:
    """True for an array or a tensor of floats."""
    return "float" in str(getattr(value, "dtype", ""))


def are_alike(values: Any) -> bool:
    """True for a sequence of arrays of one type and rank: one target's scales, or a batch's targets."""
    if not is_sequence(values) or not all(map(is_numeric, values)):
        return False
    return len({(len(shape_of(one)), getattr(one, "dtype", None)) for one in values}) == 1


def dotted(route: Route) -> str:
    """Return a route as `--target` takes it."""
    return ".".join(route)
