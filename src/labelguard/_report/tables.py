"""Tables as lines of text."""

from collections.abc import Collection, Sequence


def aligned(table: Sequence[Sequence[str]], left_aligned: Collection[int]) -> list[str]:
    """Return each row as a line, with its cells padded to the width of their columns."""
    widths = [max(map(len, column)) for column in zip(*table)]
    lines = []
    for row in table:
        cells = []
        for column, cell in enumerate(row):
            if column in left_aligned:
                cells.append(cell.ljust(widths[column]))
            else:
                cells.append(cell.rjust(widths[column]))
        lines.append("  ".join(cells).rstrip())
    return lines
