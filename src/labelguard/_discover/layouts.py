"""Recognizes the usual ways to lay out images and masks."""

import re
from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix

from labelguard._base.errors import ScanError
from labelguard._discover.folders import Folder, Role, read_folders, read_segment, split_of
from labelguard._discover.names import PHOTO_EXTENSIONS, core, marks_a_label, split_extension
from labelguard._discover.pairing import Member, pair
from labelguard._discover.siblings import choose_kind
from labelguard._discover.tree import Files, subtract
from labelguard._model.config import Config


class Layout:
    """Sorts the pictures under one PATH into labels and images."""

    def __init__(self, pictures: Files, config: Config) -> None:
        self._pictures = pictures
        self._config = config
        self._folders = read_folders(list(pictures))

    def members(self, files: Files) -> list[Member]:
        found = []
        for folder, names in files.items():
            group, split = self._folders[folder].group, split_of(folder, self._config.unlabeled_splits)
            prefix = folder and folder + "/"
            found += [Member(prefix + name, group, split_extension(name)[0], split) for name in names]
        return found

    def labels(self, images: Files | None = None) -> Files:
        """The label files. `images` are those that the config names, if it does."""
        pool = subtract(self._pictures, images or {})
        if named := self._with_role(pool, "label"):
            known = images if images is not None else self._with_role(pool, "image")
            return choose_kind(self._settle(self._first_choices(named), known, "labels"), self._config)
        unnamed = self._with_role(pool, None)
        if images is not None:
            return choose_kind(self._settle(self._partnered(unnamed, images), images, "labels"), self._config)
        if beside := self._side_by_side(self._with_role(pool, None, "image")):
            return choose_kind(beside, self._config)
        if photos := self._with_role(pool, "image") or self._only_photos(unnamed):
            partnered = self._partnered(subtract(unnamed, photos), photos)
            if partnered or self._with_role(pool, "image"):
                return choose_kind(self._settle(partnered, photos, "labels"), self._config)
        around = [read_segment(name).role for name in commonprefix([f.split("/") for f in pool])]
        if next(filter(None, reversed(around)), None) == "image":
            return {}
        return choose_kind(unnamed, self._config)

    def images(self, labels: Files) -> Files:
        pool = subtract(self._pictures, labels)
        if named := self._with_role(pool, "image"):
            return self._settle(named, labels, "images")
        unnamed = self._with_role(pool, None)
        # Beside labels, a name that marks a label is another rendering, not an image.
        for folder in unnamed.keys() & labels.keys():
            unnamed[folder] = [
                name for name in unnamed[folder] if not marks_a_label(split_extension(name)[0])
            ]
        return self._settle(
            self._partnered({f: n for f, n in unnamed.items() if n}, labels), labels, "images"
        )

    def images_for_boxes(self, pictures: Files, labels: Files) -> Files:
        if named := self._with_role(pictures, "image"):
            return named
        beside = {folder: names for folder, names in pictures.items() if folder in labels}
        return {**self._partnered(self._with_role(pictures, None), labels), **beside}

    def _with_role(self, files: Files, *roles: Role | None) -> Files:
        return {folder: names for folder, names in files.items() if self._folders[folder].role in roles}

    def _first_choices(self, files: Files) -> Files:
        def rank(path: str) -> tuple[bool, bool]:
            folder = self._folders[path]
            return folder.colored and self._config.read_as == "color", not folder.second_choice

        best = max(map(rank, files))
        return {folder: names for folder, names in files.items() if rank(folder) == best}

    def _cores(self, folder: str, files: Files) -> set[str]:
        return {core(split_extension(name)[0]) for name in files[folder]}

    def _side_by_side(self, files: Files) -> Files:
        for is_label in (_is_marked, _is_no_photo):
            labels = {folder: list(filter(is_label, names)) for folder, names in files.items()}
            labels = {folder: names for folder, names in labels.items() if names}
            others = subtract(files, labels)
            if any(self._cores(f, labels) & self._cores(f, others) for f in labels.keys() & others.keys()):
                return labels
        return {}

    def _only_photos(self, files: Files) -> Files:
        return {folder: names for folder, names in files.items() if not any(map(_is_no_photo, names))}

    def _partnered(self, candidates: Files, others: Files) -> Files:
        """The folders that pair with `others`, and those like them whose partners are all gone."""
        if not candidates or not others:
            return {}
        theirs = self.members(others)
        pairing = pair(self.members(candidates), theirs)
        found = {
            _folder_of(member.path) for member, images in zip(pairing.labels, pairing.partners) if images
        }
        found |= {_folder_of(path) for paths in pair(theirs, pairing.labels).partners for path in paths}
        depths = {len(self._folders[folder].group) for folder in found}
        parents = {_folder_of(folder) for folder in found if "/" in folder}
        by_split = any(map(split_of, found))

        def alike(folder: str) -> bool:
            if len(self._folders[folder].group) not in depths:
                return False
            return bool(split_of(folder)) if by_split else _folder_of(folder) in parents or len(found) > 1

        return {folder: names for folder, names in candidates.items() if folder in found or alike(folder)}

    def _settle(self, files: Files, others: Files, key: str) -> Files:
        """Where several folders offer the same samples, keep the best, or ask."""
        if len(files) < 2:
            return files
        their_groups = {self._folders[folder].group for folder in others}
        matched = {f: names for f, names in files.items() if self._folders[f].group in their_groups}
        if matched:
            # A folder such as masks_old repeats samples that are taken already.
            apart = {folder: names for folder, names in matched.items() if folder not in others}
            spare = [f for f in files if f not in matched and self._is_variant(f, apart, files)]
            files = {folder: names for folder, names in files.items() if folder not in spare}
        contests: dict[object, list[str]] = defaultdict(list)
        for folder in files:
            contests[self._folders[folder].group if matched or not others else split_of(folder)].append(
                folder
            )
        losers = {loser for rivals in contests.values() for loser in self._losers(rivals, files, key)}
        return {folder: names for folder, names in files.items() if folder not in losers}

    def _family(self, folder: str) -> tuple[str, ...]:
        """The part of the path that gives the role, with the split left open."""
        names = folder.split("/")[: self._folders[folder].depth or None]
        splits = [read_segment(name).split for name in names]
        return tuple(re.sub(s, "*", name, flags=re.I) if s else name for name, s in zip(names, splits))

    def _is_variant(self, folder: str, matched: Files, files: Files) -> bool:
        family = self._family(folder)
        kin = [f for f in matched if self._family(f)[:-1] == family[:-1] and split_of(f) == split_of(folder)]
        if any(self._family(f) == family for f in kin):
            return False
        return any(self._cores(folder, files) & self._cores(f, files) for f in kin)

    def _losers(self, rivals: list[str], files: Files, key: str) -> list[str]:
        families = {self._family(folder) for folder in rivals}
        if len(families) < 2:
            return []
        wished = set((getattr(self._config, key) or "").split("/"))
        scores = {folder: len(wished.intersection(folder.split("/"))) for folder in rivals}
        best = [folder for folder in rivals if scores[folder] == max(scores.values())]
        owners: dict[str, str] = {}
        for folder in best:
            for stem in sorted(self._cores(folder, files)):
                owner = owners.setdefault(stem, folder)
                if self._family(owner) != self._family(folder):
                    raise ScanError(self._ask([self._folders[f] for f in best], key))
        return [folder for folder in rivals if folder not in best]

    def _ask(self, rivals: Iterable[Folder], key: str) -> str:
        families = sorted({self._family(folder.path) for folder in rivals})
        shared = len(commonprefix(families))
        choices = ["/".join(["**"] * bool(shared) + list(family[shared:])) or "." for family in families]
        lines = "\n".join(f'  {key}: "{choice}"' for choice in choices[:6])
        return (
            f"{len(families)} folders could each be the {key}. Put one of these lines in the config, "
            f"or pass its value to --{key}:\n{lines}"
        )


def _folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def _is_marked(name: str) -> bool:
    return marks_a_label(split_extension(name)[0])


def _is_no_photo(name: str) -> bool:
    return split_extension(name)[1] not in PHOTO_EXTENSIONS
