"""What a walk has met in the project around a dataset, and what of it concerns the dataset."""

import posixpath
from collections import defaultdict
from dataclasses import replace

from labelguard._base.errors import ScanError
from labelguard._base.paths import shared_names
from labelguard._base.wording import listed
from labelguard._discover.describe import describe
from labelguard._discover.folders import demo_words, read_segment
from labelguard._discover.names import SAMPLE_EXTENSIONS
from labelguard._discover.tree import Files, Tree, count, is_under
from labelguard._model.change import INCOMPLETE
from labelguard._model.dataset import Dataset


def without_project_clutter(tree: Tree, dataset: Dataset) -> Tree:
    """Return the tree less the junk outside the dataset's folder, and the dead links that tools left there.

    Any other dead link may have stood for a part of the dataset, or for a larger one.
    """
    if not tree.junk and not tree.problems:
        return tree
    top = _top_folder(tree, dataset)
    environments = [folder for folder, names in tree.files.items() if folder and "pyvenv.cfg" in names]

    def is_left_by_a_tool(path: str) -> bool:
        is_output = bool(demo_words(posixpath.dirname(path))) and INCOMPLETE not in path
        return not is_under(path, top) and (is_output or any(is_under(path, one) for one in environments))

    return replace(
        tree,
        junk=[path for path in tree.junk if is_under(path, top)],
        problems={path: reason for path, reason in tree.problems.items() if not is_left_by_a_tool(path)},
    )


def example_folders(labels: Files) -> list[str]:
    """Return the folders such as `tests` or `demo` that hold a few of these labels, beside the dataset."""
    tops: dict[str, int] = defaultdict(int)
    for folder, names in labels.items():
        path = folder.split("/")
        if depth := next((i for i, name in enumerate(path, 1) if demo_words(name)), None):
            tops["/".join(path[:depth])] += len(names)
    in_examples = sum(tops.values())
    return list(tops) if 2 * in_examples <= count(labels) - in_examples else []


def refuse_example(tree: Tree, dataset: Dataset) -> None:
    """Raise ScanError if the only labels are an example, beside far more pictures that have none."""
    first = tree.relative(dataset.labeled[0].label)
    if not demo_words(posixpath.dirname(first)) or not (top := _top_folder(tree, dataset)):
        return
    others = {
        folder: names for folder, names in tree.having(SAMPLE_EXTENSIONS).items() if not demo_words(folder)
    }
    own = sum(len(names) for folder, names in tree.files.items() if is_under(folder, top))
    if demo_words(top) and count(others) > 2 * own:
        raise ScanError(
            f"the only labels under {tree.root} are those in {tree.shown(top)}, which looks like an example. "
            f"These pictures have none: {listed(describe(others, tree), 2)}. To check the example, give its "
            "folder as PATH. If the labels are elsewhere, name them with --labels."
        )


def _top_folder(tree: Tree, dataset: Dataset) -> str:
    """Return the folder that holds all the samples, and would hold their other splits and their images."""
    folders = {
        path.rpartition("/")[0] for sample in dataset.samples for path in (sample.path, *sample.images)
    }
    names = shared_names(map(tree.relative, folders))
    while names and (read_segment(names[-1]).role or read_segment(names[-1]).split):
        names.pop()
    top = "/".join(names)
    return top if top in tree.files else ""
