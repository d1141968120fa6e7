"""What speaks against taking folders for classes, when the user has not said that they are."""

import posixpath
import re
from collections import Counter
from itertools import accumulate
from statistics import median_low

from labelguard._base.text import letters_and_digits
from labelguard._discover.folders import demo_words, read_segment, words_without_roles
from labelguard._discover.names import core, stems_of
from labelguard._discover.tree import Tree, count, is_under, paths_of
from labelguard._formats.class_files import read_class_files
from labelguard._formats.classification.layouts import FolderLayout, Root, first_below
from labelguard._formats.unsupported import unsupported_files
from labelguard._formats.unsupported_kinds import KINDS, Holds
from labelguard._model.config import Config
from labelguard._model.splits import SPLIT_WORDS
from labelguard._storage import join

_FEWEST_PICTURES = 3
"""The usual class has at least so many. Folders of fewer are cases."""
_ODD_SHARE = 1 / 3
"""Among many classes, a few may well be called `mask`, `train` or `red`."""
_NAMES_COMPARED = 1000
_NEARLY_ALL = 0.95
"""Classes often count their files from 1 each, but only views of one sample share all their names."""
_VIEW_WORDS = (
    "r g b a red green blue nir swir ir infrared thermal sar optical vv vh band channel ch left right "
    "pre post before after t flair ct mr mri pet ce lr hr noisy"
)
_VIEWS = frozenset(_VIEW_WORDS.split())
_ARCHIVES = ("zip", *(one for kind in KINDS if kind.holds is Holds.FILES for one in kind.extensions))
_NUMBERED_CLASS = re.compile(r"(?:class|category|label|grade|digit)[ _-]?\d+", re.IGNORECASE)
_SPLIT = re.compile("|".join(sorted(SPLIT_WORDS, key=len, reverse=True)), re.IGNORECASE)
_BARE_CODE = re.compile(r"[cn]?\d+|\d+[._ -]+\D+")


def expects_other_labels(tree: Tree, config: Config) -> bool:
    """True if the settings or the files show that these images have, or had, labels of another kind."""
    if config.trainer or config.preset or config.lists or config.kpt_shape or config.colors():
        return True
    if config.read_as != "raw" or config.threshold is not None or config.reduce_zero_label:
        return True
    with_files = (folder.split("/") for folder, names in tree.files.items() if names)
    filled = {above for steps in with_files for above in accumulate(steps, join)}
    lost = [*(tree.files.keys() - filled), *tree.problems, *tree.skipped]
    if any(read_segment(posixpath.basename(folder)).role == "label" for folder in lost):
        return True
    return any(kind.holds is Holds.LABELS for kind in unsupported_files(tree, {}))


def splits_agree(layout: FolderLayout) -> bool:
    """True if several splits have mostly the same folders, which cases and places do not."""
    first = layout.roots[0].classes.keys()
    others = [root.classes.keys() for root in layout.roots[1:] if len(root.classes) > 1]
    return bool(others) and all(2 * len(first & its) > min(len(first), len(its)) for its in others)


def are_surely_classes(layout: FolderLayout, tree: Tree, config: Config) -> bool:
    """True if the layout can hardly be anything else."""
    root = layout.roots[0]
    if len(root.classes) < 2 or config.images or config.ignore_index:
        return False
    # Below `images`, one expects labels to lie beside that folder.
    if any(read_segment(name).role for name in root.folder.split("/") if not read_segment(name).split):
        return False
    others = [one for one in layout.roots[1:] if one.classes and not config.is_unlabeled(one.split)]
    if any(root.classes.keys().isdisjoint(one.classes) for one in others):
        return False
    usual_size = median_low(len(root.directly_in(name)) for name in root.classes)
    return (
        (usual_size >= _FEWEST_PICTURES or splits_agree(layout))
        and _are_named_like_classes(root, config, in_several_splits=splits_agree(layout))
        and not _has_packed_labels(tree)
        and not _show_the_same_samples(root, _NEARLY_ALL if splits_agree(layout) else 0.5)
        and not _hold_other_files(root, tree)
    )


def class_file_of_others(root: Root, tree: Tree) -> str | None:
    """Return a class file beside the folders, if none there names any of them, by name or by id."""
    top = root.folder if root.wrapper is None else root.wrapper
    beside = {root.folder, top, posixpath.dirname(top)}
    files = [
        file
        for file in read_class_files(tree)
        if file.classes and posixpath.dirname(tree.relative(file.path)) in beside
    ]
    folders = [letters_and_digits(name) for name in root.classes]
    for file in files:
        # A line may hold more than the name, as `n01440764 tench` does.
        lines = "\n".join(letters_and_digits(info.name or "") for info in file.classes.values())
        if any(name in lines or (name.isdecimal() and int(name) in file.classes) for name in folders):
            return None
    return files[0].path if files else None


def _has_packed_labels(tree: Tree) -> bool:
    """True if an archive, or a folder that holds one, is named for masks or labels."""
    names = (name for path in paths_of(tree.having(_ARCHIVES)) for name in path.split("/"))
    return any(read_segment(name.partition(".")[0]).role == "label" for name in names)


def _are_named_like_classes(root: Root, config: Config, *, in_several_splits: bool) -> bool:
    names = list(root.classes)
    if len(names) == config.n_classes and set(names) == set(map(str, range(len(names)))):
        return True
    views = set(filter(_names_a_view, names))
    # A band has other bands beside it, unless it is one of a pair.
    if len(views) == 1 and len(names) > 2:
        views.clear()
    odd = len(views.union(filter(_names_a_part, names)))
    # Names such as `traincrop` and `valcrop` differ only in their splits.
    rests = [rest for name in names if (rest := _SPLIT.sub("", name)) != name]
    if odd >= _ODD_SHARE * len(names) or len(set(rests)) < len(rests):
        return False
    numbered = [
        name
        for name in names
        if re.search(r"\d", name)
        and not _NUMBERED_CLASS.fullmatch(name)
        and not (in_several_splits and _BARE_CODE.fullmatch(name))
    ]
    return 2 * len(numbered) < len(names)


def _names_a_part(name: str) -> bool:
    """True for the name of a split, a role or a folder of figures."""
    segment = read_segment(name)
    return bool(segment.role or segment.split or demo_words(name))


def _names_a_view(name: str) -> bool:
    words = {word for word in words_without_roles(name) if not word.isdecimal()}
    return bool(words) and words <= _VIEWS


def _show_the_same_samples(root: Root, share: float) -> bool:
    """True if two folders have over this share of their names in common, as bands, dates and videos do."""
    largest = sorted(map(root.directly_in, root.classes), key=len)[-2:]
    first, second = ({core(stem) for stem in stems_of(names[:_NAMES_COMPARED])} for names in largest)
    return len(first & second) > share * max(len(first), len(second))


def _hold_other_files(root: Root, tree: Tree) -> bool:
    """True if files that may be labels lie among the pictures, or if the root is rather a project's."""
    others: Counter[str] = Counter()
    for folder, names in tree.files.items():
        if folder != root.folder and is_under(folder, root.folder):
            name = first_below(root.folder, folder)
            if not name.startswith("."):
                shown = sum(not one.startswith(".") for one in names)
                others[name] += shown - len(root.pictures.get(folder, ()))
    if not root.split and any(others[name] for name in others.keys() - root.classes.keys()):
        return True
    return 2 * others.total() >= count(root.pictures)
