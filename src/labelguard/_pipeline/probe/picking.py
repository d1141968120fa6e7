"""Finds the target and the image in a sample."""

import numbers
from collections.abc import Iterator, Mapping
from typing import Any

from PIL import Image

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed

Route = tuple[str, ...]
"""Keys, positions or attribute names, from the sample down."""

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


def _is_numeric(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(item, numbers.Number) for item in value)
    return isinstance(value, numbers.Number | Image.Image) or hasattr(value, "__array__")


def _children(item: Any) -> dict[str, Any]:
    if isinstance(item, Mapping):
        return {str(key): value for key, value in item.items()}
    if isinstance(item, list | tuple):
        return dict(zip(getattr(item, "_fields", None) or map(str, range(len(item))), item))
    return {name: value for name, value in getattr(item, "__dict__", {}).items() if not name.startswith("_")}


def _candidates(item: Any, route: Route = ()) -> Iterator[Route]:
    if _is_numeric(item) and (route or not isinstance(item, tuple | list)):
        yield route
    elif len(route) < _MAX_DEPTH:
        for name, child in _children(item).items():
            yield from _candidates(child, (*route, name))


def find_target(item: Any) -> Route:
    routes = list(_candidates(item))
    named = [route for route in routes if route and route[-1].lower() in _TARGET_NAMES]
    others = [route for route in routes if not route or route[0].lower() not in _IMAGE_NAMES]
    # Beside a mask, a plain number is most often an index.
    pictures = [
        route
        for route in others
        if len(shape_of(follow(item, route))) >= 2 and len(shape_of(find_image(item, route))) >= 2
    ]
    for choice in (named or others, [] if named else pictures):
        if len(choice) == 1:
            return choice[0]
    raise ScanError(f"the target in a sample is not clear. Name it with --target. {_offer(item)}")


def _offer(item: Any) -> str:
    choices = [
        f"{'.'.join(route)} with the shape {shape_of(follow(item, route))}" for route in _candidates(item)
    ]
    return (
        f"A sample has: {listed(choices, 12)}."
        if choices
        else f"A sample is a {type(item).__name__} with no arrays."
    )


def follow(item: Any, route: Route, *, first: bool = False) -> Any:
    """A route that fails on the first sample is a wrong flag, and not a fault of that sample."""
    found = item
    for name in route:
        children = _children(found)
        if (
            isinstance(found, list | tuple)
            and name.lstrip("-").isdecimal()
            and -len(found) <= int(name) < len(found)
        ):
            found = found[int(name)]
        elif name in children or (not isinstance(found, Mapping | list | tuple) and hasattr(found, name)):
            found = children[name] if name in children else getattr(found, name)
        elif first:
            raise ScanError(f"--target {'.'.join(route)} is not in the first sample. {_offer(item)}")
        else:
            raise LookupError(name)
    return found


def find_image(item: Any, target: Route) -> Any:
    children = _children(item) if target else {}
    found = (children[name] for name in _IMAGE_NAMES if name in children and name != target[0])
    return next((image for image in found if len(shape_of(image)) >= 2), None)


def shape_of(value: Any) -> tuple[int, ...]:
    if isinstance(value, Image.Image):
        return value.height, value.width
    return tuple(getattr(value, "shape", ()))
