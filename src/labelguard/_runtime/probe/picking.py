"""Finds the target and the image in a sample."""

import numbers
from collections.abc import Iterator, Mapping
from typing import Any

from PIL import Image

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed

Route = tuple[str, ...]
"""The keys, positions or attribute names that lead from a sample to a value. () is the sample itself."""

_TARGET_NAMES = frozenset(
    [
        "mask",
        "masks",
        "label",
        "labels",
        "target",
        "targets",
        "y",
        "gt",
        "seg",
        "segmentation",
        "annotation",
        "sem_seg",
        "gt_sem_seg",
        "gt_semantic_seg",
    ]
)
_IMAGE_NAMES = ("0", "image", "images", "img", "pixel_values")
_MAX_DEPTH = 3
_LISTED_CANDIDATES = 12


def _is_numeric(value: Any) -> bool:
    """True for a number, a list or tuple of numbers, a PIL image, an array or a tensor."""
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(item, numbers.Number) for item in value)
    return isinstance(value, numbers.Number | Image.Image) or hasattr(value, "__array__")


def _children(item: Any) -> dict[str, Any]:
    """Return the parts of a value by name: its keys, its positions or its public attributes."""
    if isinstance(item, Mapping):
        return {str(key): value for key, value in item.items()}
    if isinstance(item, list | tuple):
        # A named tuple has names for its positions.
        names = getattr(item, "_fields", None) or map(str, range(len(item)))
        return dict(zip(names, item))
    attributes = getattr(item, "__dict__", {})
    return {name: value for name, value in attributes.items() if not name.startswith("_")}


def _candidates(item: Any, route: Route = ()) -> Iterator[Route]:
    """Yield the route to each numeric value in a sample."""
    # A sample that is a list or a tuple of numbers is taken apart, and is not one target.
    is_sample_of_parts = not route and isinstance(item, tuple | list)
    if _is_numeric(item) and not is_sample_of_parts:
        yield route
    elif len(route) < _MAX_DEPTH:
        for name, child in _children(item).items():
            yield from _candidates(child, (*route, name))


def find_target(item: Any) -> Route:
    """Return the route to a sample's target. Raise ScanError unless exactly one value fits."""
    routes = _likely_targets(item)
    if len(routes) != 1:
        raise ScanError(
            f"the target in a sample is not clear. Name it with --target. {_describe_candidates(item)}"
        )
    return routes[0]


def _likely_targets(item: Any) -> list[Route]:
    """Return the routes that are named like a target, or else those that do not lead to the image."""
    routes = list(_candidates(item))
    named = [route for route in routes if route and route[-1].lower() in _TARGET_NAMES]
    if named:
        return named
    others = [route for route in routes if not route or route[0].lower() not in _IMAGE_NAMES]
    if len(others) == 1:
        return others
    # Beside a mask, a plain number is most often an index.
    return [route for route in others if _is_mask_beside_image(item, route)]


def _is_mask_beside_image(item: Any, route: Route) -> bool:
    return _is_picture(follow(item, route)) and _is_picture(find_image(item, route))


def _is_picture(value: Any) -> bool:
    """True if the value has two or more axes."""
    return len(shape_of(value)) >= 2


def _describe_candidates(item: Any) -> str:
    """Return a sentence that lists what --target could name in this sample."""
    choices = []
    for route in _candidates(item):
        shape = shape_of(follow(item, route))
        choices.append(f"{'.'.join(route)} with the shape {shape}")
    if not choices:
        return f"A sample is a {type(item).__name__} with no arrays."
    return f"A sample has: {listed(choices, _LISTED_CANDIDATES)}."


def follow(item: Any, route: Route, *, first: bool = False) -> Any:
    """Return the value at the end of a route, or raise LookupError if the sample has none.

    For the `first` sample it raises ScanError instead: then --target is wrong, and not the sample.
    """
    found = item
    for name in route:
        children = _children(found)
        if _is_position_in(found, name):
            found = found[int(name)]
        elif name in children:
            found = children[name]
        elif not isinstance(found, Mapping | list | tuple) and hasattr(found, name):
            found = getattr(found, name)
        elif first:
            raise ScanError(
                f"--target {'.'.join(route)} is not in the first sample. {_describe_candidates(item)}"
            )
        else:
            raise LookupError(name)
    return found


def _is_position_in(value: Any, name: str) -> bool:
    """True if the value is a list or a tuple, and the name is a valid index of it, such as "1" or "-1"."""
    if not isinstance(value, list | tuple) or not name.lstrip("-").isdecimal():
        return False
    return -len(value) <= int(name) < len(value)


def find_image(item: Any, target: Route) -> Any:
    """Return the image that lies beside the target in a sample, or None."""
    if not target:
        return None
    children = _children(item)
    for name in _IMAGE_NAMES:
        if name in children and name != target[0] and _is_picture(children[name]):
            return children[name]
    return None


def shape_of(value: Any) -> tuple[int, ...]:
    """Return the shape of an array, a tensor or a PIL image, or () for anything else."""
    if isinstance(value, Image.Image):
        return value.height, value.width
    return tuple(getattr(value, "shape", ()))
