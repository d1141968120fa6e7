"""Recognizes the usual ways to lay out images and masks."""

import re
from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix
from typing import NamedTuple

from labelguard._discover.folders import Folder, Role, read_folders, read_segment, split_of
from labelguard._discover.names import (
    PHOTO_EXTENSIONS,
    core,
    marks_a_label,
    shared_extension,
    split_extension,
    stems_of,
    without_numbering,
)
from labelguard._discover.pairing import Member, pair
from labelguard._discover.siblings import choose_kind
from labelguard._discover.tree import Files, subtract
from labelguard._model.config import Config


class Choice(NamedTuple):
    """The files that were chosen as labels or as images."""

    files: Files
    question: str | None = None
    """Set where several folders fit equally well, and the user must choose."""


class Layout:
    """Sorts the pictures under one PATH into labels and images."""

    def __init__(self, pictures: Files, config: Config) -> None:
        self._pictures = pictures
        self._config = config
        self.folders = read_folders(list(pictures))

    def members(self, files: Files) -> list[Member]:
        """Return the files for pairing, grouped by what their folders' names say."""
        found = []
        for folder, names in files.items():
            group = self.folders[folder].group
            split = split_of(folder, self._config.unlabeled_splits)
            prefix = folder + "/" if folder else ""
            found += [Member(prefix + name, group, stem, split) for name, stem in zip(names, stems_of(names))]
        return found

    def labels(self, images: Files | None = None) -> Choice:
        """Choose the label files. `images` are those that the config names, if it does."""
        files, question = self._label_candidates(images)
        return Choice(choose_kind(files, self._config), question)

    def _label_candidates(self, images: Files | None) -> Choice:
        pool = subtract(self._pictures, images or {})
        if named := self._with_role(pool, "label"):
            if images is None:
                images = self._with_role(pool, "image")
            return self._settle(self._first_choices(named), images, "labels")
        unnamed = self._with_role(pool, None)
        if images is not None:
            return self._settle(self._partnered(unnamed, images), images, "labels")
        if beside := self._side_by_side(self._with_role(pool, None, "image")):
            return Choice(beside)
        if photos := self._with_role(pool, "image") or self._only_photos(unnamed):
            partnered = self._partnered(subtract(unnamed, photos), photos)
            if partnered or self._with_role(pool, "image"):
                return self._settle(partnered, photos, "labels")
        around = [read_segment(name).role for name in commonprefix([f.split("/") for f in pool])]
        if next(filter(None, reversed(around)), None) == "image":
            return Choice({})
        return Choice(unnamed)

    def images(self, labels: Files) -> Choice:
        """Choose the images of these masks."""
        pool = subtract(self._pictures, labels)
        if named := self._with_role(pool, "image"):
            return self._settle(named, labels, "images")
        unnamed = self._with_role(pool, None)
        # Beside labels, a name that marks a label is another rendering, not an image.
        for folder in unnamed.keys() & labels.keys():
            unnamed[folder] = [name for name in unnamed[folder] if not _is_marked(name)]
        unnamed = {folder: names for folder, names in unnamed.items() if names}
        return self._settle(self._partnered(unnamed, labels), labels, "images")

    def images_for_objects(self, pictures: Files, labels: Files) -> Files:
        """Return the images of labels that are no pictures themselves."""
        if named := self._with_role(pictures, "image"):
            return named
        beside = {folder: names for folder, names in pictures.items() if folder in labels}
        return {**self._partnered(self._with_role(pictures, None), labels), **beside}

    def _with_role(self, files: Files, *roles: Role | None) -> Files:
        return {folder: names for folder, names in files.items() if self.folders[folder].role in roles}

    def _first_choices(self, files: Files) -> Files:
        """Return the label folders of the best kind, such as gtFine before gtCoarse."""

        def rank(path: str) -> tuple[bool, bool]:
            folder = self.folders[path]
            return folder.colored and self._config.read_as == "color", not folder.second_choice

        best = max(map(rank, files))
        return {folder: names for folder, names in files.items() if rank(folder) == best}

    def _cores(self, folder: str, files: Files) -> set[str]:
        return {core(split_extension(name)[0]) for name in files[folder]}

    def _side_by_side(self, files: Files) -> Files:
        """Return the labels that lie in the same folder as their images."""
        for labels_among in (_marked, _no_photos):
            labels = {folder: labels_among(names) for folder, names in files.items()}
            labels = {folder: names for folder, names in labels.items() if names}
            others = subtract(files, labels)
            if any(self._cores(f, labels) & self._cores(f, others) for f in labels.keys() & others.keys()):
                return labels
        return {}

    def _only_photos(self, files: Files) -> Files:
        return {folder: names for folder, names in files.items() if not _no_photos(names)}

    def _partnered(self, candidates: Files, others: Files) -> Files:
        """Return the folders that pair with `others`, and those like them whose partners are all gone."""
        if not candidates or not others:
            return {}
        theirs = self.members(others)
        pairing = pair(self.members(candidates), theirs)
        found = {
            _folder_of(member.path) for member, images in zip(pairing.labels, pairing.partners) if images
        }
        found |= {_folder_of(path) for paths in pair(theirs, pairing.labels).partners for path in paths}
        depths = {len(self.folders[folder].group) for folder in found}
        parents = {_folder_of(folder) for folder in found if "/" in folder}
        by_split = any(map(split_of, found))

        def alike(folder: str) -> bool:
            if len(self.folders[folder].group) not in depths:
                return False
            if by_split:
                return bool(split_of(folder))
            return _folder_of(folder) in parents or len(found) > 1

        return {folder: names for folder, names in candidates.items() if folder in found or alike(folder)}

    def _settle(self, files: Files, others: Files, key: str) -> Choice:
        """Where several folders offer the same samples, keep the best, or ask."""
        if len(files) < 2:
            return Choice(files)
        their_groups = {self.folders[folder].group for folder in others}
        matched = {f: names for f, names in files.items() if self.folders[f].group in their_groups}
        if matched:
            files = _without_folders(files, self._variants(files, matched, others))
        contests: dict[object, list[str]] = defaultdict(list)
        for folder in files:
            contest = self.folders[folder].group if matched or not others else split_of(folder)
            contests[contest].append(folder)
        losers = []
        for rivals in contests.values():
            if len({self._family(folder) for folder in rivals}) < 2:
                continue
            best = self._most_like_the_setting(rivals, key)
            if self._share_a_sample(best, files):
                return Choice(files, self._ask([self.folders[folder] for folder in best], key))
            losers += [folder for folder in rivals if folder not in best]
        return Choice(_without_folders(files, losers))

    def _variants(self, files: Files, matched: Files, others: Files) -> list[str]:
        """Return the folders, such as masks_old, that repeat samples which are taken already."""
        apart = _without_folders(matched, others)
        return [
            folder for folder in files if folder not in matched and self._is_variant(folder, apart, files)
        ]

    def _family(self, folder: str) -> tuple[str, ...]:
        """Return the part of the path that gives the role, with the split left open."""
        names = folder.split("/")[: self.folders[folder].depth or None]
        splits = [read_segment(name).split for name in names]
        return tuple(re.sub(s, "*", name, flags=re.I) if s else name for name, s in zip(names, splits))

    def _is_variant(self, folder: str, matched: Files, files: Files) -> bool:
        """True if a sibling folder that pairs with the other side holds some of the same samples."""
        family = self._family(folder)
        kin = [f for f in matched if self._family(f)[:-1] == family[:-1] and split_of(f) == split_of(folder)]
        if any(self._family(f) == family for f in kin):
            return False
        return any(self._cores(folder, files) & self._cores(f, files) for f in kin)

    def _most_like_the_setting(self, rivals: list[str], key: str) -> list[str]:
        """Return the folders that share most names with a preset's `labels` or `images`."""
        wished = set((getattr(self._config, key) or "").split("/"))
        scores = {folder: len(wished.intersection(folder.split("/"))) for folder in rivals}
        best = max(scores.values())
        return [folder for folder in rivals if scores[folder] == best]

    def _share_a_sample(self, folders: list[str], files: Files) -> bool:
        """True if two folders of different families hold files of the same name."""
        owners: dict[str, tuple[str, ...]] = {}
        for folder in folders:
            family = self._family(folder)
            if any(owners.setdefault(stem, family) != family for stem in self._cores(folder, files)):
                return True
        return False

    def _ask(self, rivals: Iterable[Folder], key: str) -> str:
        families = sorted({self._family(folder.path) for folder in rivals})
        shared = len(commonprefix(families))
        start = ["**"] if shared else []
        choices = ["/".join([*start, *family[shared:]]) or "." for family in families]
        lines = "\n".join(f'  {key}: "{choice}"' for choice in choices[:6])
        return (
            f"{len(families)} folders could each be the {key}. Put one of these lines in the config, "
            f"or pass its value to --{key}:\n{lines}"
        )


def _without_folders(files: Files, folders: Iterable[str]) -> Files:
    unwanted = set(folders)
    return {folder: names for folder, names in files.items() if folder not in unwanted}


def _folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def _is_marked(name: str) -> bool:
    return marks_a_label(split_extension(name)[0])


def _marked(names: list[str]) -> list[str]:
    return list(filter(_is_marked, names)) if any(map(_is_marked, without_numbering(names))) else []


def _no_photos(names: list[str]) -> list[str]:
    if extension := shared_extension(names):
        return [] if extension in PHOTO_EXTENSIONS else list(names)
    return [name for name in names if split_extension(name)[1] not in PHOTO_EXTENSIONS]
