"""What the HTML report's template needs to show its cards."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

from labelguard._base.wording import encodable, printable
from labelguard._model.results import Card, ClassCount
from labelguard._model.review import CELLS


def script_data(card: Card) -> dict[str, object]:
    """Return what the page's script knows of a card."""
    # A stored decision must not outlive the label that it was made on.
    drawn = ascii((card.path, card.overlays[0].uris))
    suggestion = None
    if card.class_map or card.realignment:
        suggestion = ",".join(f"{old}={new}" for old, new in card.class_map)
    return {
        "key": hashlib.sha256(drawn.encode()).hexdigest()[:16],
        "path": encodable(card.path),
        "split": printable(card.split or ""),
        "classes": [swatch.class_id for swatch in card.legend if swatch.class_id is not None],
        "reasons": [reason.kind for reason in card.reasons],
        "suggestion": suggestion,
        "realignment": printable(card.realignment),
        "showsClasses": card.shows_classes,
        "canBeNamed": card.can_be_named,
    }


def filters(cards: Sequence[Card], classes: Sequence[ClassCount]) -> dict[str, list[tuple[object, str]]]:
    """Return the value and the caption of each option of each filter."""

    def options(values: Iterable[str]) -> list[tuple[object, str]]:
        return [(value, f"{value} ({count})") for value, count in sorted(Counter(values).items())]

    ids = Counter(swatch.class_id for card in cards for swatch in card.legend)
    return {
        "Class": [(entry.id, f"{entry.name} ({ids[entry.id]})") for entry in classes if entry.id in ids],
        "Split": options(card.split for card in cards if card.split),
        "Reason": options(reason.kind for card in cards for reason in card.reasons),
    }


def region_path(cells: Sequence[int]) -> str:
    """Return the border of these cells as an SVG path, in which a cell is one unit long."""
    inside = {divmod(int(cell), CELLS) for cell in cells}
    lines = []
    for row, column in sorted(inside):
        for step in (0, 1):
            if (row - 1 + 2 * step, column) not in inside:
                lines.append(f"M{column} {row + step}h1")
            if (row, column - 1 + 2 * step) not in inside:
                lines.append(f"M{column + step} {row}v1")
    return "".join(lines)
