"""Finds the files of formats that are recognized but not checked, so that users are told so."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from labelguard._base.errors import ScanError
from labelguard._discover.folders import roles_in
from labelguard._discover.names import (
    PHOTO_EXTENSIONS,
    SAMPLE_EXTENSIONS,
    by_extension,
    marks_a_label,
    split_extension,
)
from labelguard._discover.run_outputs import without_outputs
from labelguard._discover.tree import Files, Tree, paths_of, peek, peek_text, subtract
from labelguard._formats.unsupported_kinds import (
    KINDS,
    PANOPTIC,
    TEXT_EXTENSIONS,
    Holds,
    Unsupported,
    has_rows_of_numbers,
    kind_of,
)
from labelguard._storage import join

PEEKED_BYTES = 1 << 16
_PEEKED_FILES = 20
# Each look is a request in a bucket, so a search of the whole tree takes only a few.
_PEEKED_IN_A_SEARCH = 40
_FEW_FILES = 8
_PEEKED_OF_MANY = 3
_PEEKED_SIBLING_FOLDERS = 3
_TAR_MARK = b"ustar"
_TAR_MARK_AT = 257
_EXTENSIONS = frozenset(extension for kind in KINDS for extension in kind.extensions)
_DATA_EXTENSIONS = frozenset(
    extension
    for kind in KINDS
    if not kind.recognizes and kind.holds is Holds.ANYTHING
    for extension in kind.extensions
)


def _head(tree: Tree, path: str) -> str:
    if split_extension(path)[1] not in TEXT_EXTENSIONS:
        return ""
    return peek_text(tree, path, PEEKED_BYTES)


def kind_of_file(tree: Tree, path: str) -> Unsupported | None:
    """Return the format of a file under the root, if that is not checked."""
    return kind_of(posixpath.basename(path), _head(tree, path))


def is_tar(tree: Tree, path: str) -> bool:
    """True for a tar archive, whatever its name."""
    return peek(tree, path, 2 * _TAR_MARK_AT).startswith(_TAR_MARK, _TAR_MARK_AT)


def _spread(items: Sequence[str], most: int) -> Sequence[str]:
    """Return up to `most` of the items, at even steps."""
    return items[:: -(-len(items) // most) or 1]


def kind_of_most(tree: Tree, paths: Sequence[str]) -> tuple[str, Unsupported] | None:
    """Return one of these files and its format, if they are of a format that is not checked.

    An odd file among labels that can be checked is a broken label, so those decide.
    """
    found = []
    others = 0
    for path in _spread(paths, _PEEKED_FILES):
        head = _head(tree, path)
        if kind := kind_of(posixpath.basename(path), head):
            found.append((path, kind))
        elif split_extension(path)[1] != "txt" or has_rows_of_numbers(head):
            return None
        elif head.strip():
            others += 1
    return found[0] if len(found) > others else None


def refuse_unsupported(tree: Tree, labels: Files) -> None:
    """Raise ScanError if the files that the user gave as labels are of a format that is not checked."""
    found = kind_of_most(tree, paths_of(labels))
    if found and found[1].holds is not Holds.ANYTHING:
        raise ScanError(found[1].sentence(tree.shown(found[0])))


def unsupported_files(tree: Tree, labels: Files) -> dict[Unsupported, str]:
    """Return a file of each such format under the root, other than these labels, in the table's order."""
    found: dict[Unsupported, str] = {}
    for folder, names in subtract(tree.having(_EXTENSIONS - TEXT_EXTENSIONS), labels).items():
        for name in names:
            if kind := kind_of(name, ""):
                found.setdefault(kind, join(folder, name))
    texts = subtract(tree.having(TEXT_EXTENSIONS), labels)
    for path in islice(_files_to_peek_at(texts), _PEEKED_IN_A_SEARCH):
        if kind := kind_of_file(tree, path):
            found.setdefault(kind, path)
    return {kind: tree.shown(found[kind]) for kind in KINDS if kind in found}


def _files_to_peek_at(texts: Files) -> Iterator[str]:
    """Yield a few files of each extension in each folder. Of many like folders, a few will do."""
    seen: Counter[tuple[int, str, frozenset[str]]] = Counter()
    for folder in sorted(texts, key=_search_order):
        by_type = by_extension(texts[folder])
        # Folders below the top that hold the same types are most likely cities, cases or videos.
        likeness = folder.count("/"), folder.partition("/")[0], frozenset(by_type)
        seen[likeness] += 1
        if seen[likeness] > _PEEKED_SIBLING_FOLDERS and "label" not in roles_in(posixpath.basename(folder)):
            continue
        for names in by_type.values():
            chosen = names if len(names) <= _FEW_FILES else _spread(names, _PEEKED_OF_MANY)
            yield from (join(folder, name) for name in chosen)


def _search_order(folder: str) -> tuple[bool, int, str]:
    """Order folders for a search: the root and those named for labels, then the others from the top down."""
    is_likely = not folder or "label" in roles_in(posixpath.basename(folder))
    return not is_likely, folder.count("/"), folder


def notes_on_unsupported(tree: Tree, labels: Files) -> list[str]:
    """Return a note for each format that lies beside these labels and may hold others."""
    return [
        f"not checked: {path} is {kind.name}"
        for kind, path in unsupported_files(tree, labels).items()
        if kind.holds is not Holds.ANYTHING
    ]


def refuse_images_of_unsupported(tree: Tree, pictures: Files) -> None:
    """Raise ScanError if pictures that pair with nothing may be the images of labels that are not checked."""
    for kind, path in unsupported_files(tree, {}).items():
        if kind.holds is Holds.LABELS and not _are_named_as_masks(pictures, tree.relative(path)):
            way_out = f"If the pictures under {tree.root} are masks, name them with --labels."
            raise ScanError(f"{kind.sentence(path)}\n{way_out}")


def _are_named_as_masks(pictures: Files, other_label: str) -> bool:
    """True if the names of pictures say that they are masks, and not the images of that other label."""
    for folder, names in pictures.items():
        stem, extension = split_extension(names[0])
        # The second form is for a word after the mark, as in gtFine_color.
        if marks_a_label(stem) or marks_a_label(stem.rpartition("_")[0]):
            return True
        is_apart = folder != posixpath.dirname(other_label)
        if is_apart and extension not in PHOTO_EXTENSIONS and "label" in roles_in(folder):
            return True
    return False


def without_panoptic_pictures(tree: Tree) -> Tree:
    """Return the tree without the pictures of COCO panoptic files, which number segments, not classes."""
    named = (folder for folder in tree.files if "panoptic" in posixpath.basename(folder).lower())
    folders = [folder for folder in named if kind_of_file(tree, f"{folder}.json") is PANOPTIC]
    return without_outputs(tree, folders, SAMPLE_EXTENSIONS, f"the pictures of {PANOPTIC.name}")


def unsupported_beside(labels: Files, tree: Tree) -> Files:
    """Return the files of unsupported types in the labels' folders."""
    return {folder: names for folder, names in tree.having(_DATA_EXTENSIONS).items() if folder in labels}
