"""Finds the columns of a list that a scan can follow, and that a loader cannot use as written."""

import csv
import posixpath
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from labelguard._base.paths import absolute_path
from labelguard._config.trainers.paths import is_absolute
from labelguard._discover.list_files import first_of_lines
from labelguard._discover.list_rows import ListRow
from labelguard._discover.list_tables import ListTable, is_path
from labelguard._discover.names import endings
from labelguard._discover.tree import Tree
from labelguard._model.flaws import Flaw
from labelguard._storage import join


def swapped_columns(path: str, rows: Sequence[ListRow], table: ListTable) -> Iterator[Flaw]:
    """Yield one flaw for the rows whose image or label stands under the heading of the other."""
    swapped = []
    for row in rows:
        if not row.has_label or row.cells[0].name == row.cells[1].name:
            continue
        image, label = row.cells[0].name, row.cells[1].name
        if table.mask_column is not None and table.cell(row.line, table.mask_column) == image:
            swapped.append((row.number, f"has the image {image} under the heading of the masks"))
        elif table.image_column is not None and table.cell(row.line, table.image_column) == label:
            swapped.append((row.number, f"has the label {label} under the heading of the images"))
    if swapped:
        number, message = swapped[0]
        message += f": swap the headings{first_of_lines(len(swapped))}"
        yield Flaw(path, message, number, "malformed", ("swapped columns",))


def misread_rows(
    path: str, lines: Sequence[tuple[int, str]], rows: Sequence[ListRow], table: ListTable
) -> Iterator[Flaw]:
    """Yield one flaw for a table's rows of bare commas, and one for those that are split unlike the rest."""
    # A text file with tabs may be split at any white space.
    if not rows or not table.delimiter or (table.delimiter == "\t" and path.endswith(".txt")):
        return
    if empty := [number for number, line in lines if number > rows[0].number and not line.strip(",;")]:
        message = "has a row of empty cells, which loaders take for a sample: remove it"
        yield Flaw(path, message + first_of_lines(len(empty)), empty[0], "malformed", ("empty rows",))
    rows = [row for row in rows if row.cells]
    for skips_spaces in (False, True):
        misread = []
        for row in rows:
            cells = next(csv.reader([row.line], delimiter=table.delimiter, skipinitialspace=skips_spaces))
            if lost := [cell.name for cell in row.cells if cell.name not in cells]:
                misread.append((row.number, lost[0]))
        if 0 < 2 * len(misread) <= len(rows):
            number, name = misread[0]
            message = f"separates its columns unlike the other rows, so loaders misread {name}"
            yield Flaw(path, message + first_of_lines(len(misread)), number, "malformed", ("separators",))
            return


def unusable_paths(
    path: str, rows: Sequence[ListRow], table: ListTable, backslashes: Sequence[Flaw], tree: Tree
) -> list[Flaw]:
    """Return a warning if the paths were written for another machine, which may be the one that trains."""
    column = next(iter(table.name_columns), 0)
    names = [(row.number, cell.name) for row in rows for cell in row.cells]
    names += [(row.number, table.cell(row.line, column)) for row in rows if not row.cells]
    names = [(line, name) for line, name in sorted(names) if "/" in name and is_path(name)]
    if names and backslashes:
        return [replace(flaw, rule="stale-path") for flaw in backslashes]
    return list(_absent_folders(path, names, tree))


def _absent_folders(path: str, names: Sequence[tuple[int, str]], tree: Tree) -> Iterator[Flaw]:
    """Yield a flaw for the first absolute path whose folder is not on this machine."""
    first_in_folder = {posixpath.dirname(name): (line, name) for line, name in reversed(names)}
    # A URL or a network share is not looked up.
    absolute = [folder for folder in first_in_folder if is_absolute(folder) and "//" not in folder]
    if not absolute or "://" in tree.root or tree.store.is_archived(tree.root):
        return
    # Loaders put their root before a path such as /JPEGImages/a.jpg.
    root = absolute_path(tree.root)
    own = {end for folder in tree.with_excluded().files for end in endings(join(root, folder))}
    elsewhere = [folder for folder in absolute if folder != "/" and folder.strip("/") not in own]
    if absent := [first_in_folder[folder] for folder in elsewhere if not tree.store.kind(folder)]:
        line, name = min(absent)
        message = f"names {name}, which is not on this machine. The file of that name here was checked"
        yield Flaw(path, message, line, "stale-path", ("absolute lines",))
