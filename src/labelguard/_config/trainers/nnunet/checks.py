"""What nnU-Net refuses in a dataset.json, or gets wrong because of it."""

from collections.abc import Iterator

from labelguard._base.text import label_encoding
from labelguard._base.wording import listed
from labelguard._config import scalars
from labelguard._config.nodes import MAX_BYTES, Node
from labelguard._model.flaws import Flaw
from labelguard._storage import Store, read_limited

_REQUIRED = ("channel_names", "numTraining", "file_ending")

Labels = list[tuple[str, list[int]]]
"""Each name in `labels` with its ids. A region has several."""


def malformed(file: str, complaint: str) -> Flaw:
    return Flaw(file, complaint, rule="malformed", offenders=(complaint,))


def encoding_complaints(store: Store, file: str) -> Iterator[str]:
    """Yield a complaint unless the file is plain UTF-8, as Python's `json.load` needs it."""
    data = read_limited(store, file, MAX_BYTES)
    encoding = label_encoding(data)
    advice = "which nnU-Net cannot load: save it as UTF-8 without a byte-order mark"
    if encoding == "utf-8-sig":
        yield f"starts with a byte-order mark, {advice}"
    elif encoding != "utf-8":
        yield f"is in {encoding.upper()}, {advice}"
    elif data.decode(errors="ignore").encode() != data:
        yield f"has bytes that are not UTF-8, {advice}"


def numbering_complaints(ids: list[int], ignored: list[int]) -> Iterator[str]:
    """Yield a complaint unless the ids run from 0 without gaps, with the ignored id last."""
    if ids != list(range(len(ids))):
        yield f"has the ids {listed(ids, 8)} in `labels`, and they must run from 0 without gaps"
    elif ignored not in ([], [len(ids)]):
        yield f"gives `ignore` the id {listed(ignored)}, and it must be {len(ids)}, after the last class"


def version_2_complaints(
    nodes: dict[str, Node], entries: dict[str, Node], labels: Labels, old_form: bool
) -> Iterator[str]:
    """Yield a complaint for each thing that nnU-Net version 2 refuses to start without."""
    if old_form:
        yield 'maps ids to names in `labels`. Since version 2 it is the other way round: {"background": 0}'
    elif dict(labels).get("background") != [0]:
        yield 'has no `"background": 0` in `labels`'
    if lacking := [f"`{key}`" for key in _REQUIRED if key not in nodes]:
        yield f"has no {listed(lacking)}"
    yield from _type_complaints(nodes, entries, labels)


def _type_complaints(nodes: dict[str, Node], entries: dict[str, Node], labels: Labels) -> Iterator[str]:
    """Yield a complaint for each value whose meaning is clear, but whose JSON type nnU-Net refuses."""
    if "background" in entries and isinstance(entries["background"].value, list):
        yield "gives `background` a list, and it must be the number 0"
    elif "background" in entries and entries["background"].quoted and _regions(labels):
        yield "must give `background` the number 0 without quotes, or it counts as a region"
    ignore = entries.get("ignore")
    if ignore and not ignore.is_null and (ignore.quoted or not scalars.word(ignore).lstrip("-").isdecimal()):
        yield "must give `ignore` one whole number, without quotes or brackets"
    if "numTraining" in nodes and nodes["numTraining"].quoted:
        yield "must give `numTraining` a number, without quotes"
    if "channel_names" in nodes and not isinstance(nodes["channel_names"].value, dict):
        yield 'must give `channel_names` a mapping, such as {"0": "CT"}'


def _regions(labels: Labels) -> Labels:
    """Return what training predicts if it is region-based: all but the background."""
    if all(len(ids) <= 1 for _, ids in labels):
        return []
    return [(name, ids) for name, ids in labels if set(ids) != {0}]


def region_flaws(file: str, labels: Labels, node: Node | None) -> Iterator[Flaw]:
    """Yield flaws unless `regions_class_order`, the node, turns perfect predictions back into the labels."""
    regions, order = _regions(labels), scalars.items(node) if node else []
    if regions and len(order) != len(regions):
        needed = "a `regions_class_order` with an id for each"
        yield malformed(file, f"has {len(regions)} regions in `labels`, and needs {needed}")
    elif regions:
        yield from _order_flaws(file, regions, [scalars.integer(one, "regions_class_order") for one in order])


def _order_flaws(file: str, regions: Labels, order: list[int]) -> Iterator[Flaw]:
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
