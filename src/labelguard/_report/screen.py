"""Decides how much of each section to show, so that a report fits on one screen."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from labelguard._model.results import Severity
from labelguard._report.sections import Section

WIDTH = 110
HEIGHT = 40


class Detail(IntEnum):
    """How much of a section is shown. Each level leaves out more than the one above it."""

    NAME = 0
    """The rule and its count, on a line that it shares."""
    HEADLINE = 1
    """With the first place, but no advice."""
    FIRST_CAUSES = 2
    ONE_EXAMPLE = 3
    FEW_EXAMPLES = 4
    FULL = 5


class ScreenLayout(NamedTuple):
    """What a report shows."""

    details: tuple[Detail, ...]
    """One for each section."""
    is_dense: bool = False
    """No empty lines part the sections, and only the first notes are shown."""

    def showing(self, position: int, detail: Detail) -> "ScreenLayout":
        return self._replace(details=(*self.details[:position], detail, *self.details[position + 1 :]))


# Examples go before advice does, and warnings before errors.
_CUTS: tuple[tuple[Severity, Detail], ...] = (
    ("warning", Detail.FEW_EXAMPLES),
    ("error", Detail.FEW_EXAMPLES),
    ("warning", Detail.ONE_EXAMPLE),
    ("error", Detail.ONE_EXAMPLE),
    ("warning", Detail.FIRST_CAUSES),
    ("warning", Detail.HEADLINE),
    ("warning", Detail.NAME),
    ("error", Detail.FIRST_CAUSES),
    ("error", Detail.HEADLINE),
    ("error", Detail.NAME),
)


def rows_on_screen(lines: Sequence[str]) -> int:
    """Count the rows that the lines take in a terminal, which wraps the long ones."""
    return sum(max(1, -(-len(line) // WIDTH)) for line in lines)


def fitted(
    sections: Sequence[Section], layout: ScreenLayout, lines_of: Callable[[ScreenLayout], list[str]]
) -> ScreenLayout:
    """Return the layout, cut until its lines fit, or as far as it can be."""

    def fits(candidate: ScreenLayout) -> bool:
        return rows_on_screen(lines_of(candidate)) <= HEIGHT

    made = []
    for position, detail in _cuts(sections):
        if detail >= layout.details[position]:
            continue
        if fits(layout):
            break
        if detail < Detail.ONE_EXAMPLE and not layout.is_dense:
            layout = layout._replace(is_dense=True)
            if fits(layout):
                break
        made.append((position, detail, layout.details[position]))
        layout = layout.showing(position, detail)
    # The last cut may have freed room for some of what the earlier ones took.
    for position, detail, before in reversed(made):
        if layout.details[position] is detail and fits(layout.showing(position, before)):
            layout = layout.showing(position, before)
    return layout


def _cuts(sections: Sequence[Section]) -> Iterator[tuple[int, Detail]]:
    """Yield the position of a section and the detail to cut it to, starting with what is missed least."""
    # `labelguard rules` has a rule's remedy, but only the report has a cause's command.
    least_needed_first = sorted(range(len(sections)), key=lambda i: (bool(sections[i].causes), -i))
    for severity, detail in _CUTS:
        for position in least_needed_first:
            keeps_its_advice = position == 0 and detail < Detail.FIRST_CAUSES
            if sections[position].severity == severity and not keeps_its_advice:
                yield position, detail
