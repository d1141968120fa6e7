"""Class names and colors, from the files that annotation tools leave beside their exports."""

import csv
import json
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from labelguard._base.errors import ScanError
from labelguard._base.secrets import masked
from labelguard._base.text import letters_and_digits
from labelguard._config.schema import MAX_CLASSES
from labelguard._config.textfiles import read_text
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension
from labelguard._discover.tree import Tree
from labelguard._formats.class_scopes import scopes_of, too_few
from labelguard._model.config import ClassInfo, Color
from labelguard._model.dataset import Dataset
from labelguard._storage import join

Classes = dict[int, ClassInfo]
_Row = list[str]

_ZERO_WIDTH_SPACE = "\u200b"
_CVAT_LINE = re.compile(r"(?P<name>.+?)\s*:\s*(?P<color>\d+\s*,\s*\d+\s*,\s*\d+)?\s*(?::[^:]*:[^:]*)?")
_BOX_ROW = re.compile(r"\S+(?:[\s,]+-?[\d.]+){4}.*")
VOID_NAMES = frozenset(["void", "ignore", "ignored", "unlabeled", "unlabelled", "nodata"])
_BACKGROUND_NAMES = VOID_NAMES | {"background", "bg", "none", "other"}
COLOR_FILE = re.compile(
    r"label_?map\.txt|label_colou?rs\.txt|(.*class_dict.*|label_colors)\.[ct]sv", re.IGNORECASE
)
"""The names of the files that give classes their colors."""
_DELIMITERS = ",;\t|"
_HEADINGS = {
    "id": ("id", "index", "value", "pixelvalue", "classid", "trainid", "labelid"),
    "name": ("name", "class", "label", "classname", "classnames", "labelname", "category"),
    "r": ("r", "red"),
    "g": ("g", "green"),
    "b": ("b", "blue"),
    "color": ("color", "colour", "rgb", "hex"),
}
"""For each column of a table, the headings that it may have."""
_COLUMNS = {heading: column for column, headings in _HEADINGS.items() for heading in headings}
_COLUMNS_WITHOUT_HEADER = {"name": 0, "r": 1, "g": 2, "b": 3}


class ClassFile(Struct):
    """A file that names classes, and what was read from it."""

    path: str
    classes: Classes
    problem: str | None = None
    """Why it could not be read."""

    @property
    def has_colors(self) -> bool:
        """True if it is the kind of file that gives classes their colors."""
        return bool(COLOR_FILE.fullmatch(posixpath.basename(self.path)))

    @property
    def names(self) -> tuple[str, ...]:
        """The class names by id, or none unless the file is sound and its ids run from 0 without gaps."""
        if self.problem or list(self.classes) != list(range(len(self.classes))):
            return ()
        return tuple(info.name or "" for info in self.classes.values())


def _content_lines(text: str) -> list[str]:
    """Return the stripped lines, without blank ones, comments and Markdown fences."""
    lines = (line.strip().strip(_ZERO_WIDTH_SPACE) for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith(("#", "```"))]


def _parse_integer(text: str) -> int:
    """Parse a whole number, which may be written as `3.0` or `3,0`."""
    if not re.fullmatch(r"-?\d{1,9}([.,]0+)?", text.strip()):
        raise ValueError(f"`{text}` is not a whole number")
    return int(float(text.replace(",", ".")))


def _parse_color(parts: list[str]) -> Color:
    """Parse a color from three numbers, or from one text that holds three numbers or `#rrggbb`."""
    if len(parts) == 1:
        if hexadecimal := re.fullmatch(r"#?([0-9a-fA-F]{6})", parts[0]):
            red, green, blue = bytes.fromhex(hexadecimal[1])
            return red, green, blue
        parts = re.findall(r"\d+", parts[0])
    channels = [_parse_integer(part) for part in parts]
    if len(channels) != 3 or not all(0 <= channel < 256 for channel in channels):
        raise ValueError(f"`{', '.join(parts)}` is not a color")
    return channels[0], channels[1], channels[2]


def _without_numbers(lines: list[str]) -> list[str]:
    """Return the lines without their ids, if they count from 0 as in `0 road` or `0: road`."""
    numbered = [re.fullmatch(rf"{number}[\s:,;]+(\D.*)", line) for number, line in enumerate(lines)]
    return [match[1] for match in numbered if match] if all(numbered) else lines


def read_names(text: str) -> Classes:
    """Read a file with one class on each line.

    CVAT adds `:r,g,b:parts:actions` to each name, and labelme starts with `__ignore__`.
    """
    classes = []
    for line in _without_numbers(_content_lines(text)):
        if cvat := _CVAT_LINE.fullmatch(line):
            color = _parse_color([cvat["color"]]) if cvat["color"] else None
            classes.append(ClassInfo(cvat["name"], color))
        elif "::" in text:
            raise ValueError(f"`{masked(line)[:60]}` is not in CVAT's form, NAME:R,G,B::")
        elif _BOX_ROW.fullmatch(line) or split_extension(line)[1] in PICTURE_EXTENSIONS:
            raise ValueError(f"`{masked(line)[:60]}` is not a class name")
        elif line != "__ignore__":
            classes.append(ClassInfo(line))
    return dict(enumerate(classes))


def _read_colors_and_names(text: str) -> Classes:
    """Read CamVid's kind of file, with `R G B NAME` on each line."""
    rows = [re.split(r"[\s,;]+", line, maxsplit=3) for line in _content_lines(text)]
    return dict(enumerate(ClassInfo("".join(row[3:]) or None, _parse_color(row[:3])) for row in rows))


def _read_table(text: str) -> Classes:
    """Read a CSV or TSV file with one class in each row."""
    columns, rows = _split_off_header(_parse_rows(text))
    classes: Classes = {}
    for row in rows:
        cells = {column: row[index] for column, index in columns.items() if index < len(row) and row[index]}
        if "name" not in cells or len(cells) == 1:
            raise ValueError(f"the row `{', '.join(row)}` is incomplete")
        # Separate channels win over a color column.
        channels = [cells[column] for column in ("r", "g", "b", "color") if column in cells][:3]
        try:
            class_id = _parse_integer(cells.get("id", "")) if "id" in columns else len(classes)
            color = _parse_color(channels) if channels else None
        except ValueError as error:
            raise ValueError(f"in the row of `{cells['name']}`, {error}") from None
        if class_id in classes:
            raise ValueError(f"`{classes[class_id].name}` and `{cells['name']}` both have the id {class_id}")
        classes[class_id] = ClassInfo(cells["name"], color)
    return classes


def _parse_rows(text: str) -> list[_Row]:
    """Return the rows that are not blank, split by the delimiter that splits the most of them."""
    lines = [line + "\n" for line in _content_lines(text) if not line.lower().startswith("sep=")]
    tables = [list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in _DELIMITERS]
    table = max(tables, key=lambda rows: sum(len(row) > 1 for row in rows))
    return list(filter(any, ([cell.strip() for cell in row] for row in table)))


def _split_off_header(rows: list[_Row]) -> tuple[dict[str, int], list[_Row]]:
    """Return the index of each known column, and the rows below the header that do not repeat it."""
    for number, row in enumerate(rows):
        headings = enumerate(map(letters_and_digits, row))
        columns = {_COLUMNS[heading]: index for index, heading in headings if heading in _COLUMNS}
        if "name" in columns and len(columns) > 1:
            return columns, [other for other in rows[number + 1 :] if other != row]
    return _COLUMNS_WITHOUT_HEADER, rows


def _read_json(text: str) -> Classes:
    """Read a list of names, or an object from ids to names, which may stand under `id2label`."""
    document = json.loads(text)
    if isinstance(document, dict):
        document = document.get("id2label", document)
    if not isinstance(document, dict):
        document = dict(enumerate(document))
    if not all(isinstance(name, str) for name in document.values()):
        raise ValueError("it does not map ids to names")
    return {_parse_integer(str(class_id)): ClassInfo(name.strip()) for class_id, name in document.items()}


# The reader for each pattern of file names. The files that say the most about a class come first.
READERS: dict[str, Callable[[str], Classes]] = {
    r"label_?map\.txt": read_names,
    r"(.*class_dict.*|_?classes|class_map|label_colors)\.[ct]sv": _read_table,
    r"label_colou?rs\.txt": _read_colors_and_names,
    r".*id2label\.json": _read_json,
    r"(class_names|classes|labels)\.txt|.*\.names|_darknet\.labels": read_names,
}
_EXTENSIONS = ("txt", "csv", "tsv", "json", "names", "labels")


def is_class_file(path: str) -> bool:
    return any(re.fullmatch(pattern, posixpath.basename(path), re.IGNORECASE) for pattern in READERS)


def read_class_files(tree: Tree) -> Iterator[ClassFile]:
    """Read each class file: in the order of the patterns in READERS, and the nearest to the root first."""
    for path, read in _readers_by_file(tree).items():
        yield _read_class_file(tree, path, read)


def find_class_file(tree: Tree, dataset: Dataset) -> ClassFile | None:
    """Return the class file that speaks for the most labels. That it is for too few is a problem."""
    readers = _readers_by_file(tree)
    scopes = scopes_of(tree, readers, dataset)
    if not scopes:
        return None
    # Of the files for the same labels, the first says the most.
    firsts = {scope: path for path, scope in reversed(scopes.items())}
    files = {scope: _read_class_file(tree, path, readers[path]) for scope, path in firsts.items()}
    best = files[next(iter(scopes.values()))]
    agreeing = [scope for scope, one in files.items() if one.classes == best.classes]
    return replace(best, problem=best.problem or too_few(agreeing, dataset))


def _readers_by_file(tree: Tree) -> dict[str, Callable[[str], Classes]]:
    files = tree.having(_EXTENSIONS)
    readers: dict[str, Callable[[str], Classes]] = {}
    for pattern, read in READERS.items():
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        paths = [join(folder, name) for folder, names in files.items() for name in filter(matches, names)]
        readers |= {tree.shown(path): read for path in sorted(paths, key=lambda path: path.count("/"))}
    return readers


def _read_class_file(tree: Tree, path: str, read: Callable[[str], Classes]) -> ClassFile:
    """Return the file with its classes in the order of their ids, or with the problem that it has."""
    try:
        classes = read(read_text(tree.store, path))
    except (ValueError, TypeError, RecursionError, csv.Error, ScanError) as error:
        return ClassFile(path, {}, str(error).rstrip("."))
    if not classes:
        return ClassFile(path, {}, "it names no classes")
    if max(classes) >= MAX_CLASSES:
        return ClassFile(path, {}, "it names no usable classes")
    return ClassFile(path, dict(sorted(classes.items())))


def split_off_voids(classes: Classes) -> tuple[Classes, list[int]]:
    """Return the real classes, and the ids that have a name such as "void" and lie outside their range."""
    voids = []
    for class_id, info in classes.items():
        if (info.name or "").lower() in VOID_NAMES and not 0 <= class_id < len(classes):
            voids.append(class_id)
    return {class_id: info for class_id, info in classes.items() if class_id not in voids}, voids


def has_background(classes: Mapping[int, ClassInfo]) -> bool:
    """True if a class is named like a background or a void."""
    return any((info.name or "").strip("_").lower() in _BACKGROUND_NAMES for info in classes.values())


def lacks_background(classes: Classes, n_ids: int) -> bool:
    """True if these classes are all but the background of masks that hold so many ids."""
    return bool(classes) and len(classes) == n_ids - 1 and not has_background(classes)


def with_background(classes: Classes) -> Classes:
    """Return the classes after a background, numbered from 0."""
    return dict(enumerate([ClassInfo("background"), *classes.values()]))
