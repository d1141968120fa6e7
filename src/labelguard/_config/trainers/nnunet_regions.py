"""Checks that nnU-Net's `regions_class_order` turns perfect predictions back into the labels."""

from collections.abc import Iterator, Sequence

from labelguard._base.wording import listed
from labelguard._model.flaws import Flaw


def order_flaws(file: str, regions: Sequence[tuple[str, list[int]]], order: Sequence[int]) -> Iterator[Flaw]:
    """Yield a flaw for each region that comes out as a wrong id. Later regions paint over earlier ones."""
    last_painter = {class_id: number for number, (_, ids) in enumerate(regions) for class_id in ids}
    for number, (name, ids) in enumerate(regions):
        members = set(ids)
        left = sorted(class_id for class_id in members if last_painter[class_id] == number)
        if left and order[number] not in left:
            message = (
                f"paints `{name}` as {order[number]} in `regions_class_order`, but what later regions leave "
                f"of it is {listed(left, 8)}"
            )
        elif not left and any(order[last_painter[class_id]] not in members for class_id in members):
            message = (
                f"lists `{name}` before regions that paint over all of it: move it after them, in `labels` "
                "and in `regions_class_order`"
            )
        else:
            continue
        yield Flaw(file, message, rule="region-order", offenders=(name,))
