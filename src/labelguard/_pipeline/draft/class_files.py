"""Class names and colors, from the files that annotation tools leave beside their exports."""

import csv
import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from labelguard._base.errors import ScanError
from labelguard._config.schema import MAX_CLASSES
from labelguard._config.textfiles import read_text
from labelguard._discover.tree import Tree
from labelguard._model.config import ClassInfo, Color
from labelguard._storage import join

Classes = dict[int, ClassInfo]


@dataclass
class ClassFile:
    path: str
    classes: Classes
    problem: str | None = None


def _lines(text: str) -> list[str]:
    lines = (line.strip().strip("\u200b") for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith(("#", "```"))]


def _whole(text: str) -> int:
    if not re.fullmatch(r"-?\d{1,9}([.,]0+)?", text.strip()):
        raise ValueError(f"`{text}` is no whole number")
    return int(float(text.replace(",", ".")))


def _color(parts: list[str]) -> Color:
    if len(parts) == 1:
        hexadecimal = re.fullmatch(r"#?([0-9a-fA-F]{6})", parts[0])
        parts = (
            [str(b) for b in bytes.fromhex(hexadecimal[1])] if hexadecimal else re.findall(r"\d+", parts[0])
        )
    channels = [_whole(part) for part in parts]
    if len(channels) != 3 or not all(0 <= channel < 256 for channel in channels):
        raise ValueError(f"`{', '.join(parts)}` is no color")
    return channels[0], channels[1], channels[2]


def read_names(text: str) -> Classes:
    """One class on each line. CVAT adds `:r,g,b:parts:actions`, and labelme starts with `__ignore__`."""
    classes: Classes = {}
    for line in _lines(text):
        if cvat := re.fullmatch(r"(.+?)\s*:\s*(\d+\s*,\s*\d+\s*,\s*\d+)?\s*(?::[^:]*:[^:]*)?", line):
            classes[len(classes)] = ClassInfo(cvat[1], _color([cvat[2]]) if cvat[2] else None)
        elif "::" in text:
            raise ValueError(f"`{line[:60]}` is not in CVAT's form, NAME:R,G,B::")
        elif line != "__ignore__":
            classes[len(classes)] = ClassInfo(line)
    return classes


_COLUMNS = {
    "id": ("id", "index", "value", "pixelvalue", "classid", "trainid", "labelid"),
    "name": ("name", "class", "label", "classname", "classnames", "labelname", "category"),
    "r": ("r", "red"),
    "g": ("g", "green"),
    "b": ("b", "blue"),
    "color": ("color", "colour", "rgb", "hex"),
}


def _read_table(text: str) -> Classes:
    lines = [line + "\n" for line in _lines(text) if not line.lower().startswith("sep=")]
    tables = [list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in ",;\t|"]
    table = max(tables, key=lambda rows: sum(len(row) > 1 for row in rows))
    rows = [[cell.strip() for cell in row] for row in table if any(cell.strip() for cell in row)]
    columns = {"name": 0, "r": 1, "g": 2, "b": 3}
    for number, row in enumerate(rows):
        headings = [re.sub(r"[\W_]", "", cell).lower() for cell in row]
        found = {
            key: i for key, names in _COLUMNS.items() for i, cell in enumerate(headings) if cell in names
        }
        if "name" in found and len(found) > 1:
            columns, rows = found, [other for other in rows[number + 1 :] if other != row]
            break
    classes: Classes = {}
    for row in rows:
        cells = {key: row[i] if i < len(row) else "" for key, i in columns.items()}
        if not cells["name"] or not any(cell for key, cell in cells.items() if key != "name"):
            raise ValueError(f"the row `{', '.join(row)}` is incomplete")
        parts = [cells[key] for key in ("r", "g", "b", "color") if cells.get(key)][:3]
        class_id = _whole(cells["id"]) if "id" in cells else len(classes)
        classes[class_id] = ClassInfo(cells["name"], _color(parts) if parts else None)
    return classes


def _read_json(text: str) -> Classes:
    document = json.loads(text)
    if isinstance(document, dict):
        document = document.get("id2label", document)
    entries = list(document.items() if isinstance(document, dict) else enumerate(document))
    if not all(isinstance(name, str) for _, name in entries):
        raise ValueError("it does not map ids to names")
    return {_whole(str(class_id)): ClassInfo(name.strip()) for class_id, name in entries}


# Those that say most come first.
READERS: dict[str, Callable[[str], Classes]] = {
    r"label_?map\.txt": read_names,
    r"(.*class_dict.*|_?classes|class_map|label_colors)\.[ct]sv": _read_table,
    r".*id2label\.json": _read_json,
    r"(class_names|classes|labels)\.txt|.*\.names": read_names,
}


def find_class_file(tree: Tree) -> ClassFile | None:
    for pattern, read in READERS.items():
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        found = [
            join(folder, name) for folder, names in tree.files.items() for name in filter(matches, names)
        ]
        if not found:
            continue
        path = tree.shown(min(found, key=lambda path: path.count("/")))
        try:
            classes = dict(sorted(read(read_text(tree.store, path)).items()))
            if not classes or max(classes) >= MAX_CLASSES:
                raise ValueError("it names no usable classes")
        except (ValueError, TypeError, RecursionError, csv.Error, ScanError) as error:
            return ClassFile(path, {}, str(error).rstrip("."))
        return ClassFile(path, classes)
    return None
