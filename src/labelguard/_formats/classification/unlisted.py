"""Accounts for the pictures that no list of classes names."""

import posixpath
import re
from collections.abc import Iterator

from labelguard._base.paths import shared_names
from labelguard._base.wording import counted
from labelguard._config.command_lines import as_argument, shell_line
from labelguard._discover.describe import describe
from labelguard._discover.folders import split_in_name, split_of
from labelguard._discover.list_files import MAX_BYTES
from labelguard._discover.names import PICTURE_EXTENSIONS, stem_of
from labelguard._discover.tree import (
    Files,
    Tree,
    by_folder,
    count,
    is_under,
    paths_of,
    peek_text,
    subtract,
)
from labelguard._formats.classification.layouts import best_layout, is_hidden_or_demo
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.flaws import Flaw

LIST_EXTENSIONS = ("txt", "csv", "tsv")
_MOST_LISTS = 50
"""A folder with more such files has one for each image."""


def possible_lists(tree: Tree) -> Files:
    texts = tree.having(LIST_EXTENSIONS)
    return {folder: names for folder, names in texts.items() if len(names) <= _MOST_LISTS}


def with_unlisted(dataset: Dataset, tree: Tree, config: Config) -> Dataset:
    """Return the dataset with those pictures as left out, and with a flaw where a list seems cut off."""
    pictures = tree.having(PICTURE_EXTENSIONS)
    named = by_folder(map(tree.relative, dataset.image_paths()))
    unlisted = subtract(pictures, named)
    if not unlisted:
        return dataset
    apart = {folder: names for folder, names in unlisted.items() if folder not in named}
    left_out = [*dataset.description.left_out, *describe(apart, tree)]
    if among := list(tree.shown_paths(subtract(unlisted, apart))):
        left_out.append(f"{counted(len(among), 'image')} that no checked list names, such as {among[0]}")
    # Where the user has chosen among the lists, the others may name the rest.
    if not config.labels and not any(name.endswith(LIST_EXTENSIONS) for name in paths_of(tree.excluded)):
        dataset = dataset.with_flaws(_mostly_unlisted(dataset, tree, config, pictures, unlisted))
    notes = _notes_on_class_folders(dataset, tree, config, apart)
    return dataset.described(left_out=left_out).with_notes(notes)


def _mostly_unlisted(
    dataset: Dataset, tree: Tree, config: Config, pictures: Files, unlisted: Files
) -> Iterator[Flaw]:
    """Yield a flaw for each list's image folder in which most pictures are in no list."""
    homes = {}
    for sample in dataset.samples:
        if sample.images and not config.is_unlabeled(sample.split):
            folders = sorted(by_folder(map(tree.relative, sample.images)))
            homes[_shared_folder(folders), folders[0].count("/") if len(folders) > 1 else None] = sample.label
    for (home, depth), label in homes.items():
        # A list that is sorted by class loses whole folders.
        own = [one for one in pictures if _lies_at(one, home, depth, config)]
        total = sum(len(pictures[one]) for one in own)
        lost = paths_of({one: unlisted[one] for one in own if one in unlisted})
        if 2 * len(lost) > total:
            mentioned = _stems_in_other_lists(dataset, tree)
            lost = [path for path in lost if stem_of(posixpath.basename(path)) not in mentioned]
        if 2 * len(lost) > total:
            message = (
                f"may be cut off: {len(lost):,} of the {total:,} images in {tree.shown(home)} are in no "
                f"list, such as {posixpath.basename(lost[0])}"
            )
            yield Flaw(label, message, rule="unlisted-images")


def _shared_folder(folders: list[str]) -> str:
    return "/".join(shared_names(folders))


def _lies_at(folder: str, home: str, depth: int | None, config: Config) -> bool:
    """True for `home` or, given a depth, for a folder that deep below it whose images need classes."""
    if depth is None:
        return folder == home
    is_labeled = not config.is_unlabeled(split_of(folder, config.unlabeled_splits))
    return (
        is_under(folder, home) and folder.count("/") == depth and is_labeled and not is_hidden_or_demo(folder)
    )


def _stems_in_other_lists(dataset: Dataset, tree: Tree) -> set[str]:
    """Return what may be the stems of images in the lists without classes, such as one for testing."""
    checked = {sample.label for sample in dataset.samples if sample.images}
    stems: set[str] = set()
    for path in paths_of(possible_lists(tree)):
        if tree.shown(path) not in checked and (split_in_name(path) or "submission" in path.lower()):
            cells = re.findall(r'[^\r\n\t,;"/\\]+', peek_text(tree, path, MAX_BYTES))
            stems.update(cells, (stem_of(cell.strip()) for cell in cells))
    return stems


def _notes_on_class_folders(dataset: Dataset, tree: Tree, config: Config, pictures: Files) -> list[str]:
    layout = best_layout(pictures, config)
    if not layout or len(layout.roots[0].classes) < 2 or is_hidden_or_demo(layout.roots[0].folder):
        return []
    top = _shared_folder([root.folder for root in layout.roots])
    # Lists would come first there too.
    if any(is_under(tree.relative(sample.path), top) for sample in dataset.samples):
        way = "`exclude` the lists to check those"
    else:
        command = ["labelguard", "scan", as_argument(tree.shown(top)), "--label-format", "classification"]
        way = f"to check those, run {shell_line(command)}"
    return [
        f"{tree.shown(top)} may hold class folders with {counted(count(layout.pictures), 'image')}: {way}"
    ]
