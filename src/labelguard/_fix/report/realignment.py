"""What `fix --deep` says of the labels that it turns, moves or leaves."""

from collections.abc import Iterator, Sequence

from labelguard._base.wording import counted, inflected, listed
from labelguard._deep.realignment import UNPLACED_FOLDER
from labelguard._deep.remedy_words import describe_turn
from labelguard._fix.plan import Plan
from labelguard._model.turns import Turn
from labelguard._report.text import Paint, indented, labelled

_EXAMPLES = 3


def undone_lines(plan: Plan, paint: Paint) -> Iterator[str]:
    """Yield a heading and examples for each turn, for the moves, and for the labels that get no place."""
    turned: dict[Turn, list[str]] = {}
    moved = []
    for output in plan.outputs:
        if output.undo and output.undo.turn:
            turned.setdefault(output.undo.turn, []).append(output.label)
        elif output.undo:
            moved.append(f"{output.label} -> {output.name}")
    for turn, labels in turned.items():
        yield f"{paint('repair[turn]', 'label')}  {counted(len(labels), 'label')} {describe_turn(turn)}"
        yield _examples(labels)
    if moved:
        heading = "# <label renamed for the image that it fits|labels renamed for the images that they fit>"
        yield f"{paint('repair[move]', 'label')}  {inflected(heading, len(moved))}"
        yield _examples(moved)
    if plan.unplaced:
        heading = "# <label lies|labels lie> past the end of the images, and <is|are> kept in"
        yield f"{paint('unplaced', 'warning')}  {inflected(heading, len(plan.unplaced))} {UNPLACED_FOLDER}/"
        yield _examples([output.label for output in plan.unplaced])


def declined_lines(plan: Plan, paint: Paint) -> Iterator[str]:
    """Yield the labels that stay misaligned, grouped by the reason."""
    by_reason: dict[str, list[str]] = {}
    for label, reason in sorted(plan.realignment.declined.items()):
        by_reason.setdefault(reason, []).append(label)
    for reason, labels in by_reason.items():
        heading = inflected("# <label is|labels are> not turned or moved", len(labels))
        yield f"{paint('declined', 'warning')}  {heading}"
        yield _examples(labels)
        yield from labelled("why", reason, paint)


def _examples(items: Sequence[str]) -> str:
    return indented(listed(items, _EXAMPLES))
