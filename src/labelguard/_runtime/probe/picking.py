"""Finds the target and the image in a sample."""

from collections.abc import Iterator, Mapping
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed
from labelguard._runtime.containers import Route, are_alike, children, dotted, is_numeric, shape_of
from labelguard._runtime.structure import CLASS_NAMES, IMAGE_NAMES, holds_objects

_IMAGE_NAMES = ("0", *IMAGE_NAMES)
_MAX_DEPTH = 3
_LISTED_CANDIDATES = 12


def _candidates(item: Any, route: Route = ()) -> Iterator[Route]:
    """Yield the route to each value in a sample that could be a target."""
    # A sample that is a list or a tuple is taken apart, and is not one target.
    is_sample_of_parts = not route and isinstance(item, tuple | list)
    # An image without objects may have an empty list.
    is_empty_list = isinstance(item, list) and not item
    is_arrays = is_numeric(item) or are_alike(item) or is_empty_list
    if (is_arrays and not is_sample_of_parts) or holds_objects(item):
        yield route
    elif len(route) < _MAX_DEPTH:
        for name, child in children(item).items():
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
    """Return the routes to objects or with a target's name, or else those that do not lead to the image."""
    routes = list(_candidates(item))
    named = [
        route
        for route in routes
        if holds_objects(follow(item, route)) or (route and route[-1].lower() in CLASS_NAMES)
    ]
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
        value = follow(item, route)
        what = "boxes" if holds_objects(value) else f"the shape {shape_of(value)}"
        choices.append(f"{dotted(route) or 'itself'} with {what}")
    if not choices:
        return f"A sample is a {type(item).__name__} with no arrays."
    return f"A sample has: {listed(choices, _LISTED_CANDIDATES)}."


def follow(item: Any, route: Route, *, first: bool = False) -> Any:
    """Return the value at the end of a route, or raise LookupError if the sample has none.

    For the `first` sample it raises ScanError instead: then --target is wrong, and not the sample.
    """
    found = item
    for name in route:
        parts = children(found)
        if _is_position_in(found, name):
            found = found[int(name)]
        elif name in parts:
            found = parts[name]
        elif not isinstance(found, Mapping | list | tuple) and hasattr(found, name):
            found = getattr(found, name)
        elif first:
            raise ScanError(
                f"--target {dotted(route)} is not in the first sample. {_describe_candidates(item)}"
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
    if not target and not holds_objects(item):
        return None
    parts = children(item)
    for name in _IMAGE_NAMES:
        if name in parts and (name,) != target[:1] and _is_picture(parts[name]):
            return parts[name]
    return None
