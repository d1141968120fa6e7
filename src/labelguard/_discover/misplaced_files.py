"""Says where a file is that a label or a list names, when it is not at that path."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from msgspec.structs import replace as replace_fields

from labelguard._discover.folders import roles_in, split_of
from labelguard._discover.names import PICTURE_EXTENSIONS, SAMPLE_EXTENSIONS, split_extension
from labelguard._discover.tree import Tree, paths_of
from labelguard._model.dataset import Dataset

NAMED_EXTENSIONS = SAMPLE_EXTENSIONS | {"txt", "xml", "json"}
"""The types of the files that labels and lists name."""
# A name that more files share says nothing about which one is meant.
_MOST_WITH_ONE_NAME = 20


def loose_path(name: str) -> str:
    """Return a path in a form in which slashes, letter case and the form of accents do not count."""
    return unicodedata.normalize("NFC", name.replace("\\", "/")).casefold()


class MisplacedFiles:
    """Looks for files under one PATH by their names. Nothing is indexed until a file is missed."""

    def __init__(
        self, tree: Tree, extensions: Collection[str] = PICTURE_EXTENSIONS, *, labels_too: bool = False
    ) -> None:
        self._labels_too = labels_too
        self._tree = tree
        self._extensions = extensions

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in paths_of(self._tree.having(self._extensions)):
            for key in _keys(path):
                found[key].append(path)
        return found

    def find(self, sought: str, besides: Collection[str] = ()) -> str | None:
        """Return the file that is most likely meant by a path that leads nowhere. It is none of `besides`."""
        wanted = self._tree.relative(sought.replace("\\", "/"))
        for key in _keys(wanted):
            same_name = self._by_key.get(key, [])
            if len(same_name) > _MOST_WITH_ONE_NAME:
                return None
            fitting = [
                path
                for path in same_name
                if self._tree.shown(path) not in besides and self._may_be(wanted, path)
            ]
            if fitting:
                return self._tree.shown(max(fitting, key=lambda path: _nearness(wanted, path)))
        return None

    def _may_be(self, wanted: str, path: str) -> bool:
        """False for the label or the preview that shares the name of a missing image."""
        ours, theirs = split_extension(wanted)[1], split_extension(path)[1]
        if ours in NAMED_EXTENSIONS and ours != theirs and not {ours, theirs} <= SAMPLE_EXTENSIONS:
            return False
        if theirs not in SAMPLE_EXTENSIONS or _role(path) in (None, "image"):
            return True
        if self._labels_too:
            return ours not in NAMED_EXTENSIONS or _role(path) == _role(wanted)
        return loose_path(posixpath.dirname(path)) == loose_path(posixpath.dirname(wanted))

    def hint(self, name: str, sought: str | None = None, besides: Collection[str] = ()) -> str:
        """Return the end of a sentence on a missing file that says where it is, or "" if it is nowhere.

        `name` is as the label or the list spells it, and `sought` the path to which that leads.
        """
        found = self.find(sought or name, besides)
        if found is None:
            return ""
        return self.hint_at(name, sought or name, found)

    def hint_at(self, name: str, sought: str, found: str) -> str:
        """Return the same clause for a file or a folder that has been found already."""
        clause = f", though there is {found}"
        if reason := self._difference(name, sought, found):
            clause += f": {reason}"
        return clause

    def _difference(self, name: str, sought: str, found: str) -> str | None:
        """Return what is easily overlooked about a file that seems to be the one sought."""
        wanted = self._tree.relative(sought.replace("\\", "/"))
        found = self._tree.relative(found)
        theirs, ours = _split(wanted), _split(found)
        if theirs and ours and theirs != ours:
            return "that is in another split"
        if "\\" in name and loose_path(wanted) == loose_path(found):
            return "backslashes work in paths only on Windows"
        # Compare the end that the two paths share: the whole of them, or only the file's name.
        pairs = zip(reversed(wanted.split("/")), reversed(found.split("/")))
        for one, other in pairs:
            if split_extension(one)[1] not in NAMED_EXTENSIONS and other == posixpath.basename(found):
                other = split_extension(other)[0]
            if loose_path(one) != loose_path(other):
                break
            if unicodedata.normalize("NFC", one) != unicodedata.normalize("NFC", other):
                return "they differ in letter case"
            if one != other:
                return "their accents differ in Unicode normalization, which only macOS ignores"
        return None


def _keys(path: str) -> Iterator[str]:
    """Yield ever vaguer forms of a path: all of it, its end and its name, then without the extension."""
    loose = loose_path(path)
    end = "/".join(loose.split("/")[-2:])
    name = end.rpartition("/")[2]
    extension = split_extension(name)[1]
    yield f"/{loose}"
    yield from dict.fromkeys([end, name])
    if extension in NAMED_EXTENSIONS:
        yield from dict.fromkeys(form.removesuffix(f".{extension}") for form in (end, name))


def _role(path: str) -> str | None:
    return next(reversed(roles_in(posixpath.dirname(path))), None)


def _split(path: str) -> str | None:
    """Return the start of the name of a file's split, which `val` and `valid` share."""
    # Further up, a path from another machine may hold anything.
    splits = map(split_of, reversed(path.split("/")[-4:-1]))
    return next((split[:3] for split in splits if split), None)


def _nearness(wanted: str, path: str) -> tuple[bool, int, int]:
    """Return how near two paths are: in their split, in how they end, and in how they start."""
    ours, theirs = loose_path(wanted).split("/"), loose_path(path).split("/")
    end = len(posixpath.commonprefix([ours[::-1], theirs[::-1]]))
    return _split(wanted) == _split(path), end, len(posixpath.commonprefix([ours, theirs]))


def with_lost_images(dataset: Dataset, tree: Tree, names: Mapping[str, str] | None = None) -> Dataset:
    """Say for each label without an image where a spare picture of its name lies.

    `names` has the image that a label names itself. Otherwise the label's own name counts.
    """
    if not any(sample.orphan for sample in dataset.samples):
        return dataset
    misplaced = MisplacedFiles(tree)
    taken = {image for sample in dataset.labeled for image in sample.images}
    samples = []
    for sample in dataset.samples:
        if sample.orphan and not sample.lost_image:
            folder, own_name = posixpath.split(sample.label)
            name = (names or {}).get(sample.label) or split_extension(own_name)[0]
            clause = misplaced.hint(name, posixpath.join(folder, name), taken)
            sample = replace_fields(sample, lost_image=clause)
        samples.append(sample)
    return replace(dataset, samples=samples)
