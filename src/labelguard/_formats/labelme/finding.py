"""Finds LabelMe files, and the images that they name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._discover.describe import describe, describe_left_out, describe_paths
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.folders import split_of, with_split_open
from labelguard._discover.list_paths import find_lists
from labelguard._discover.lists import Lists
from labelguard._discover.misplaced_files import MisplacedFiles
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension, stem_of
from labelguard._discover.samples import ambiguous_pair, lone_image, with_backgrounds
from labelguard._discover.selection import select
from labelguard._discover.tree import Tree, by_folder, paths_of, peek_text, subtract
from labelguard._formats.claims import NO_CLAIM, Claim, Strength, claim_as_named, claim_of
from labelguard._formats.name_lists import with_name_lists
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import Facts, NamedImage, ObjectFacts
from labelguard._model.flaws import Flaw, missing_file
from labelguard._storage import join

_REASON = "JSON files of LabelMe shapes"
_PEEKED_FILES = 5
_PEEKED_BYTES = 4096
# The oldest releases wrote the keys in any order, so the image may come first.
_LEADING_IMAGE = re.compile(r'"imageData"\s*:\s*"[\w+/]{256}')


def claim(tree: Tree, config: Config) -> Claim:
    files = tree.having(["json"])
    if files and (named := select("labels", config, tree, files)):
        if named.error:
            return claim_as_named(named, _REASON)
        files = named.files
    first_files = (join(folder, name) for folder, names in files.items() for name in names[:_PEEKED_FILES])
    if config.label_format != "labelme" and not any(_has_signs(tree, path) for path in first_files):
        return NO_CLAIM
    pictures = tree.having(PICTURE_EXTENSIONS)
    found, doubtful = [], []
    for folder, names in files.items():
        sure = _recognized(tree, folder, names, pictures.get(folder, []))
        for name in names:
            if name in sure:
                found.append(join(folder, name))
            # A file that is empty or cut short shows no signs, and must be reported all the same.
            elif _is_broken(peek_text(tree, join(folder, name), _PEEKED_BYTES)):
                doubtful.append(join(folder, name))
    return claim_of(by_folder(sorted(found + doubtful)), Strength.SOURCE, _REASON, by_folder(doubtful))


def _has_signs(tree: Tree, path: str) -> bool:
    head = peek_text(tree, path, _PEEKED_BYTES)
    if '"shapes"' in head:
        return any(key in head for key in ('"flags"', '"points"', '"imagePath"'))
    return bool(_LEADING_IMAGE.search(head))


def _is_broken(head: str) -> bool:
    """True unless this is a whole JSON document, or may be the start of a long one."""
    text = head.strip()
    is_long = len(head) >= _PEEKED_BYTES // 4
    return not text.startswith(("{", "[")) or not (is_long or text.endswith(("}", "]")))


def _recognized(tree: Tree, folder: str, names: list[str], pictures: list[str]) -> set[str]:
    """Return a folder's LabelMe files. Beside one, any file named for a picture there is one too."""
    stems = {split_extension(name)[0] for name in pictures}
    named_for_pictures = {name for name in names if split_extension(name)[0] in stems}
    found: set[str] = set()
    for name in names:
        if name not in found and _has_signs(tree, join(folder, name)):
            if not found:
                found |= named_for_pictures
            found.add(name)
    return found


def find(tree: Tree, config: Config, claim: Claim) -> Dataset:
    samples = [
        Sample(tree.shown(join(folder, name)), tree.root, split=split_of(folder, config.unlabeled_splits))
        for folder, names in claim.files.items()
        for name in names
    ]
    others = subtract(tree.having(["json"]), claim.files)
    return Dataset(samples).described(
        labels=describe(claim.files, tree), left_out=describe_left_out(others, tree)
    )


def link(tree: Tree, config: Config, dataset: Dataset, facts: Sequence[Facts]) -> Dataset:
    linker = _Linker(tree, config)
    samples = []
    for sample, record in zip(dataset.labeled, facts):
        named = record.images[0] if isinstance(record, ObjectFacts) and record.images else None
        image = linker.image_of(sample.label, named)
        samples.append(replace_fields(sample, images=(image,) if image else ()))
    dataset = replace(dataset, samples=samples + linker.lone_images(samples))
    dataset = dataset.with_flaws(linker.flaws + _shared_images(samples))
    if config.lists:
        dataset = Lists(dataset, find_lists(tree, config), tree, config).apply()
    images = dataset.image_paths()
    unused = subtract(tree.having(PICTURE_EXTENSIONS), by_folder(map(tree.relative, images)))
    left_out = [*dataset.description.left_out, *describe_left_out(unused, tree)]
    places = describe_paths(images)
    if embedded := linker.embedded_only:
        places.append(f"inside the labels ({embedded:,})")
    dataset = with_backgrounds(dataset).described(images=places, left_out=left_out)
    return with_name_lists(dataset, tree, config)


def _shared_images(samples: Sequence[Sample]) -> list[Flaw]:
    """Return a flaw for each image that several labels name, as after copying a label."""
    labels: dict[str, list[str]] = defaultdict(list)
    for sample in samples:
        for image in sample.images:
            labels[image].append(sample.label)
    return [
        ambiguous_pair(image, its_labels, "labels") for image, its_labels in labels.items() if its_labels[1:]
    ]


class _Linker:
    """Finds the image of each label, and collects the flaws."""

    def __init__(self, tree: Tree, config: Config) -> None:
        self._tree = tree
        self._config = config
        self._index = FolderIndex(tree)
        self._misplaced = MisplacedFiles(tree)
        pictures = tree.having(PICTURE_EXTENSIONS)
        named = select("images", config, tree, pictures)
        self._images_are_named = named is not None
        self._pictures = list(map(tree.shown, paths_of(named.require().files if named else pictures)))
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in self._pictures:
            self._by_stem[stem_of(path)].append(path)
        self.flaws: list[Flaw] = []
        self.embedded_only = 0

    def image_of(self, label: str, named: NamedImage | None) -> str | None:
        """Return the image file of a label. `named` is None for a label that could not be read."""
        same_stem = self._pictures_named_like(label)
        if self._images_are_named and same_stem:
            return same_stem[0]
        folder = label[: label.rfind("/") + 1]
        if named and folder + named.name in same_stem:
            return folder + named.name
        beside = next(
            (path for path in same_stem if posixpath.dirname(path) == posixpath.dirname(label)), None
        )
        if named is None:
            return beside
        path = self._resolved(label, named.name)
        exists = self._exists(path)
        if named.embedded:
            # labelme reads the copy, so `imagePath` may be stale, or lead to another picture by now.
            found = path if exists and stem_of(path) == stem_of(label) else beside
            if found is None:
                self.embedded_only += 1
            return found
        if exists:
            return path
        if path not in self._index.excluded:
            self._report_missing(label, named.name, path, same_stem)
        return beside

    def _pictures_named_like(self, label: str) -> list[str]:
        """Return the pictures with the label's stem, those of its own split first."""
        same_stem = self._by_stem.get(stem_of(label), [])
        if len(same_stem) < 2:
            return same_stem
        own_split = self._split_of(label)
        return sorted(same_stem, key=lambda path: self._split_of(path) != own_split)

    def _split_of(self, path: str) -> str | None:
        return split_of(posixpath.dirname(self._tree.relative(path)), self._config.unlabeled_splits)

    def _place_of(self, path: str) -> tuple[str, ...]:
        return with_split_open(posixpath.dirname(self._tree.relative(path)))

    def _resolved(self, label: str, name: str) -> str:
        relative = name.replace("\\", "/").replace("\0", "\N{REPLACEMENT CHARACTER}")
        return self._tree.store.resolve(posixpath.join(posixpath.dirname(label) or ".", relative))

    def _exists(self, path: str) -> bool:
        """True for a picture that is there. A label is untrusted, so it may name no other kind of file."""
        folder, name = posixpath.split(path)
        if split_extension(name)[1] not in PICTURE_EXTENSIONS or not self._tree.worth_trying([path]):
            return False
        return name in self._index.names(folder or ".")

    def _report_missing(self, label: str, name: str, sought: str, same_stem: list[str]) -> None:
        message = f"names the image {name}, which is not there"
        # labelme takes backslashes for slashes on every system.
        message += self._misplaced.hint(name.replace("\\", "/"), sought)
        if same_stem:
            folder = posixpath.dirname(self._tree.relative(same_stem[0])) or "."
            message += (
                f". If it is {same_stem[0]}, correct `imagePath`, or pair by name with `images: {folder}`"
            )
        self.flaws.append(missing_file(label, name, message))

    def lone_images(self, samples: Sequence[Sample]) -> list[Sample]:
        """Return the pictures without a label that lie where the labels' images do, in any split."""
        used = {image for sample in samples for image in sample.images}
        if used.issuperset(self._pictures):
            return []
        places = {self._place_of(image) for image in used}
        explained = {stem_of(path) for path in self._index.excluded}
        explained |= {stem_of(sample.label) for sample in samples}
        return [
            lone_image(path, self._tree.root, self._split_of(path), self._config)
            for path in self._pictures
            if path not in used
            and stem_of(path) not in explained
            and (self._images_are_named or self._place_of(path) in places)
        ]
