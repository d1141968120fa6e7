from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import counted
from labelguard._diff.comparison import Comparison
from labelguard._diff.scales import Scale
from labelguard._model.flaws import Flaw
from labelguard._model.turns import TURN_NAMES


def compare(comparison: Comparison) -> Iterator[Flaw]:
    found = [(one.misplacement, one.item.place) for one in comparison.differences if one.misplacement]
    splits = {
        one.misplacement.exchange or one.item.place: one.old.sample.split
        for one in comparison.differences
        if one.misplacement and one.old
    }
    if not comparison.old.is_bulk(splits.values()):
        return
    label = "mask" if comparison.new.config.unit == "pixel" else "label"
    places: dict[tuple[str, bool, Scale | None], list[str]] = {}
    for how, place in found:
        places.setdefault((how.part, how.turn is not None, how.scale), []).append(place)
    for (part, is_turned, scale), its_places in places.items():
        moved, other = (label, "image") if part == "label" else ("image", label)
        what = "replaced by that of another sample"
        if scale:
            what = f"scaled (its boxes are {scale[0]:.2g} times as wide and {scale[1]:.2g} times as high)"
        elif is_turned:
            turns = Counter(one.turn for one, _ in found if one.turn and one.part == part)
            name = TURN_NAMES.get(turns.most_common(1)[0][0])
            what = f"mirrored or turned{f' ({name})' if name else ''}"
        samples = counted(len(its_places), "sample")
        yield Flaw(
            None, f"in {samples}, the {moved} was {what} and the {other} was not, such as {its_places[0]}"
        )
