"""Class folders, as torchvision's `ImageFolder` reads them. Each image is its own label."""

import posixpath
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from labelguard._base.wording import counted, listed
from labelguard._discover.describe import describe, describe_left_out
from labelguard._discover.exclusions import Exclusions
from labelguard._discover.names import PICTURE_EXTENSIONS, is_junk, shared_extension, split_extension
from labelguard._discover.samples import lone_image
from labelguard._discover.tree import Files, Tree, by_folder, is_under, subtract
from labelguard._formats.claims import Claim
from labelguard._formats.classification.layouts import FolderLayout, Root, first_below
from labelguard._formats.objects import Collector
from labelguard._model.change import Change
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import ROW_FLAG_BITS, Facts
from labelguard._model.flaws import Flaw
from labelguard._storage import join

_LOADED = frozenset(["jpg", "jpeg", "png", "ppm", "bmp", "pgm", "tif", "tiff", "webp"])


@dataclass(frozen=True)
class FolderClaim(Claim):
    layout: FolderLayout = field(kw_only=True)


def find(tree: Tree, config: Config, claim: Claim) -> Dataset:
    assert isinstance(claim, FolderClaim)
    first = claim.layout.roots[0]
    subfolders = _subfolders(tree, config, claim.layout)
    samples: list[Sample] = []
    flaws: list[Flaw] = []
    class_folders = {}
    labeled: Files = {}
    for root in claim.layout.roots:
        loose = {root.folder: root.pictures.get(root.folder, [])}
        # A loader needs a folder even for images without classes, such as test/unknown.
        if root is not first and config.is_unlabeled(root.split) and _is_placeholder_class(root, first):
            loose = root.pictures
        elif root.classes:
            names = sorted(name for name in subfolders[root.folder] if not _is_stray(tree, root, name))
            class_folders[tree.shown(root.folder)] = tuple(names)
            flaws += _flaws_of_folders(tree, root, subfolders[root.folder])
            flaws += _flaws_of_files(tree, root)
            for name, files in root.classes.items():
                labeled |= files
                paths = tree.shown_paths(files)
                samples += [Sample(path, tree.root, (path,), root.split, class_name=name) for path in paths]
        samples += [lone_image(path, tree.root, root.split, config) for path in tree.shown_paths(loose)]
    left_out = describe_left_out(subtract(tree.having(PICTURE_EXTENSIONS), claim.files), tree)
    dataset = Dataset(samples, flaws, class_folders=class_folders)
    dataset = dataset.with_notes([*_notes_on_wrapper(tree, first), *_notes_on_order(dataset.stated_names)])
    places = [f"the class folders in {listed(list(class_folders), 3)}"]
    return dataset.described(labels=places, images=describe(labeled, tree), left_out=left_out)


def _notes_on_wrapper(tree: Tree, root: Root) -> list[str]:
    """Return a note if the classes lie below the folder that a loader is usually given."""
    if root.wrapper is None:
        return []
    return [
        f"point the loader at {tree.shown(root.folder)}: in {tree.shown(root.wrapper)}, `ImageFolder` sees "
        f"only the one class `{first_below(root.wrapper, root.folder)}`"
    ]


def _notes_on_order(names: Sequence[str]) -> list[str]:
    """Return a note if the folders are numbers, and their order as text is not that of the numbers."""
    if not all(name.isdecimal() for name in names):
        return []
    moved = [i for i, name in enumerate(sorted(names, key=int)) if name != names[i]]
    return [f"`ImageFolder` sorts folders as text, so the folder {names[i]} is class {i}" for i in moved[:1]]


def _is_placeholder_class(root: Root, first: Root) -> bool:
    return len(root.classes) == 1 and root.classes.keys().isdisjoint(first.classes)


def _subfolders(tree: Tree, config: Config, layout: FolderLayout) -> dict[str, list[str]]:
    """Return the folders in each folder, with those that the walk has not entered."""
    exclusions = Exclusions(config.exclude, tree.root, tree.files)
    # Where all its files are excluded, so is the folder.
    entered = [one for one, names in tree.files.items() if one and (names or one not in tree.excluded)]
    junk = [path for path in tree.junk if not is_junk(posixpath.basename(path))]
    folders = {*entered, *junk, *tree.tool_folders, *tree.skipped}
    folders.update(path for path in tree.problems if not split_extension(posixpath.basename(path))[1])
    # The walk keeps no record of a cache without samples.
    caches = (join(root.folder, ".cache") for root in layout.roots)
    folders.update(path for path in caches if tree.store.kind(tree.shown(path)) == "folder")
    return defaultdict(list, by_folder(sorted(path for path in folders if not exclusions.covers(path))))


def _is_stray(tree: Tree, root: Root, name: str) -> bool:
    path = join(root.folder, name)
    return name.startswith(".") or path in tree.tool_folders or path in tree.junk


def _flaws_of_folders(tree: Tree, root: Root, names: Sequence[str]) -> Iterator[Flaw]:
    """Yield a flaw for each folder that takes a class id, and is no class or has no image."""
    for class_id, name in enumerate(sorted(names)):
        path = join(root.folder, name)
        if _is_stray(tree, root, name):
            message = f"becomes class {class_id}, because the loader takes every folder for a class"
            yield Flaw(tree.shown(path), message, rule="stray-class", identity=(name,))
        elif name not in root.classes and path not in tree.problems and path not in tree.skipped:
            message = "takes a class id, and holds no image"
            yield Flaw(tree.shown(path), message, rule="empty-class", identity=(name,))


def _flaws_of_files(tree: Tree, root: Root) -> Iterator[Flaw]:
    """Yield the pictures that the loader passes over, and the files that it takes for pictures."""
    for files in root.classes.values():
        for folder, names in files.items():
            for name in () if shared_extension(names) in _LOADED else names:
                if (extension := split_extension(name)[1]) not in _LOADED:
                    message = f"is a .{extension} file, which torchvision's `ImageFolder` passes over"
                    yield Flaw(tree.shown(join(folder, name)), message, rule="skipped-image")
    junk_pictures = [
        tree.shown(path)
        for path in tree.junk
        if split_extension(path)[1] in _LOADED
        and is_under(path, root.folder)
        and posixpath.dirname(path) != root.folder
    ]
    if junk_pictures:
        message = (
            f"the loader fails on {counted(len(junk_pictures), 'junk file')}: {listed(junk_pictures, 3)}"
        )
        yield Flaw(None, message, rule="junk-file", files=tuple(junk_pictures), is_fatal=True)


def facts_from_paths(samples: Sequence[Sample]) -> list[Facts]:
    """Return the facts of each label. Those of one class share a record."""

    @cache
    def facts_of(name: str) -> Facts:
        collector = Collector()
        collector.add(name, 0, zlib.crc32(ascii(name).encode()) << ROW_FLAG_BITS)
        return collector.facts()

    return [facts_of(sample.class_name) for sample in samples]


def output_name(path: str, name: str, change: Change) -> str:
    """Return the image's name in the folder of its new class."""
    (old,) = change.facts.stored
    before, found, after = f"/{name}".rpartition(f"/{old}/")
    return f"{before}/{change.table.get(old, old)}/{after}"[1:] if found else name
