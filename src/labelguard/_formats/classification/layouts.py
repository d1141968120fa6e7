"""Finds the folders whose subfolders could be classes."""

import posixpath
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from labelguard._discover.folders import demo_words, split_of
from labelguard._discover.tree import Files, count, is_under
from labelguard._model.config import Config
from labelguard._model.splits import is_training
from labelguard._storage import join


@dataclass
class Root:
    """A folder that a loader is pointed at."""

    folder: str
    split: str | None
    pictures: Files
    """All those below it."""
    wrapper: str | None = None
    """The split's folder, or the one that the user named, if this one lies further down."""

    @cached_property
    def classes(self) -> dict[str, Files]:
        """The pictures in and below each subfolder that is not hidden."""
        found: dict[str, Files] = defaultdict(dict)
        for folder, names in self.pictures.items():
            name = first_below(self.folder, folder)
            if name and not name.startswith("."):
                found[name][folder] = names
        return dict(found)

    def directly_in(self, name: str) -> list[str]:
        return self.pictures.get(join(self.folder, name), [])


@dataclass
class FolderLayout:
    """The roots of one dataset, with that for training first."""

    roots: list[Root]

    @property
    def pictures(self) -> Files:
        return {folder: names for root in self.roots for folder, names in root.pictures.items()}

    @property
    def size(self) -> int:
        """How many pictures lie right in a class folder."""
        return sum(len(root.directly_in(name)) for root in self.roots for name in root.classes)


def is_hidden_or_demo(path: str) -> bool:
    """True for a path through a hidden folder, or one of figures, examples or a program's output."""
    return any(name.startswith(".") or demo_words(name) for name in path.split("/"))


def best_layout(pictures: Files, config: Config, top: str | None = None) -> FolderLayout | None:
    """Return the layout with the most pictures in class folders. `top` is a folder that the user named."""
    layouts = _with_splits(pictures, config)
    taken = {folder for layout in layouts for folder in layout.pictures}
    rest = {folder: names for folder, names in pictures.items() if folder not in taken}
    if top is not None and not layouts:
        layouts = [FolderLayout([_root(top, split_of(top), rest)])]
    elif (parent := _fullest_parent(rest)) is not None:
        below = {folder: names for folder, names in rest.items() if is_under(folder, parent)}
        layouts.append(FolderLayout([Root(parent, None, below)]))
    return max(
        (layout for layout in layouts if any(root.classes for root in layout.roots)),
        key=lambda layout: (not is_hidden_or_demo(layout.roots[0].folder), layout.size),
        default=None,
    )


def first_below(top: str, folder: str) -> str:
    return folder.removeprefix(top).lstrip("/").partition("/")[0]


def _with_splits(pictures: Files, config: Config) -> list[FolderLayout]:
    """Return a layout for each folder that holds splits, of which one at least has subfolders."""
    by_parent: dict[str, dict[str, Files]] = defaultdict(lambda: defaultdict(dict))
    for folder, names in pictures.items():
        steps = folder.split("/")
        depths = (i for i, step in enumerate(steps, 1) if split_of(step, config.unlabeled_splits))
        if depth := _depth_of_split(list(depths), steps):
            top = "/".join(steps[:depth])
            by_parent[posixpath.dirname(top)][top][folder] = names
    layouts = []
    for splits in by_parent.values():
        roots = [
            _root(top, split_of(posixpath.basename(top), config.unlabeled_splits), below)
            for top, below in splits.items()
        ]
        roots.sort(key=lambda root: (len(root.classes) < 2, not is_training(root.split), root.folder))
        if roots[0].classes:
            layouts.append(FolderLayout(roots))
    return layouts


def _depth_of_split(depths: list[int], steps: list[str]) -> int | None:
    """Return the first of these depths, since further down `train` may be the vehicle.

    A name such as `training_data` gives way to a plain split with subfolders.
    """
    plain = (i for i in depths if i < len(steps) and steps[i - 1].lower() == split_of(steps[i - 1]))
    return next(plain, depths[0] if depths else None)


def _root(top: str, split: str | None, pictures: Files) -> Root:
    """Return the root at a folder or, where that only wraps another as `train/images` does, at that one."""
    root = outer = Root(top, split, pictures)
    while len(root.classes) == 1 and top not in pictures:
        (name,) = root.classes
        top = join(top, name)
        inner = Root(top, split, root.classes[name], outer.folder)
        if top in pictures or not inner.classes:
            break
        root = inner
    return root


def _fullest_parent(pictures: Files) -> str | None:
    """Return the folder whose subfolders hold the most pictures."""
    by_parent: dict[str, Files] = defaultdict(dict)
    for folder, names in pictures.items():
        if folder:
            by_parent[posixpath.dirname(folder)][folder] = names
    return max(by_parent, key=lambda one: (not is_hidden_or_demo(one), count(by_parent[one])), default=None)
