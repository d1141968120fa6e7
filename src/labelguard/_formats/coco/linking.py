"""Finds the images that COCO files name. A name is looked up in the listing, and never opened."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from msgspec.structs import replace as replace_fields

from labelguard._base.paths import shared_names
from labelguard._base.wording import counted, listed
from labelguard._config.command_lines import as_argument, shell_line
from labelguard._discover.describe import describe_paths
from labelguard._discover.folders import roles_in, split_of, without_splits
from labelguard._discover.misplaced_files import MisplacedFiles, loose_path
from labelguard._discover.names import PICTURE_EXTENSIONS, core, stem_of
from labelguard._discover.samples import listed_twice
from labelguard._discover.selection import select
from labelguard._discover.tree import Tree
from labelguard._formats.coco.by_name import images_by_name
from labelguard._formats.coco.reading import lists_images_alone
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import Facts, ObjectFacts
from labelguard._model.flaws import Flaw, missing_file
from labelguard._model.splits import Memberships
from labelguard._storage import join

_VOTING_NAMES = 200


def link(tree: Tree, config: Config, dataset: Dataset, facts: Sequence[Facts]) -> Dataset:
    linker = _Linker(tree, config)
    samples = []
    without_images: list[tuple[Sample, list[str], str]] = []
    for sample, record in zip(dataset.labeled, facts):
        if sample.split is None and lists_images_alone(record):
            linker.notes.append(f"{sample.label} lists only images, without annotations")
        if isinstance(record, ObjectFacts) and record.images:
            names = [image.name for image in record.images]
            if linked := linker.with_images(sample, names):
                sample = linked
            else:
                without_images.append((sample, names, record.names_checksum))
        samples.append(sample)
    dataset = replace(dataset, samples=samples)
    images = dataset.image_paths()
    used = {posixpath.dirname(image) or "." for image in images}
    for sample, names, checksum in without_images:
        folders = linker.likely_folders(sample, names, used)
        if folders or (used and linker.needs_images(sample, names)):
            linker.report_none_found(sample, names, checksum, folders)
        elif used:
            linker.notes.append(f"the images of {sample.label} are not here, so it is checked alone")
    # A picture that a label has lost is reported as that.
    if not without_images and not any(flaw.rule == "missing-file" for flaw in linker.flaws):
        linker.report_splits_without_labels(used)
    return dataset.with_flaws(linker.flaws).with_notes(linker.notes).described(images=describe_paths(images))


def _joined(base: str, name: str) -> str:
    return join(base, name) if "://" in base else posixpath.normpath(posixpath.join(base, name))


def _file_name(name: str) -> str:
    return posixpath.basename(name.replace("\\", "/"))


class _Linker:
    """Looks the names of images up among the pictures under one PATH, and collects the flaws."""

    def __init__(self, tree: Tree, config: Config) -> None:
        pictures = tree.having(PICTURE_EXTENSIONS)
        if named := select("images", config, tree, pictures):
            pictures = named.require().files
        self._tree = tree
        self._config = config
        self._images_are_named = config.is_given("images")
        self._misplaced = MisplacedFiles(tree)
        self._pictures = {tree.shown(folder): set(names) for folder, names in pictures.items()}
        self._excluded = set(tree.shown_paths(tree.excluded))
        self._excluded_names = set(map(posixpath.basename, self._excluded))
        self._memberships = Memberships()
        self.flaws: list[Flaw] = []
        self.notes: list[str] = []

    def report_splits_without_labels(self, used: set[str]) -> None:
        """Record each folder that lies like the used ones, and is of a split that no label has images of."""
        # Then the user has chosen among the files.
        if self._config.is_given("labels") or self._tree.excluded:
            return
        splits = set(map(self._split_of, used))
        places = {without_splits(self._tree.relative(folder)) for folder in used if self._split_of(folder)}
        for folder, names in self._pictures.items():
            split = split_of(self._tree.relative(folder), self._config.unlabeled_splits)
            is_lost = split and split not in splits and not self._config.is_unlabeled(split)
            if is_lost and without_splits(self._tree.relative(folder)) in places:
                message = f"holds {counted(len(names), 'image')} of {split}, and no annotation file names any"
                self.flaws.append(Flaw(folder, message, rule="missing-label", offenders=("split",)))

    def _split_of(self, folder: str) -> str | None:
        return split_of(self._tree.relative(folder))

    def _find(self, base: str, name: str) -> str | None:
        """Return the path of the picture that a name means, taken from the folder `base`."""
        if "/" not in name:
            return join(base, name) if name in self._pictures.get(base, ()) else None
        folder, file = posixpath.split(path := _joined(base, name))
        return path if file in self._pictures.get(folder or ".", ()) else None

    @cached_property
    def _by_loose_path(self) -> dict[str, str]:
        paths = sorted(join(folder, file) for folder, files in self._pictures.items() for file in files)
        return {loose_path(path): path for path in paths}

    def _find_otherwise_spelled(self, base: str, name: str) -> str | None:
        """Return the picture that this file system opens under another spelling, as macOS does."""
        path = self._by_loose_path.get(loose_path(_joined(base, name.replace("\\", "/"))))
        return path if path and self._tree.store.kind(join(base, name)) == "file" else None

    def _base_folder(self, sample: Sample, names: Sequence[str]) -> str | None:
        """Return the folder that the names are relative to, or None if no folder holds any of them.

        Splits and datasets reuse names, so the label's own folder and split come first, and then the nearest.
        """
        votes: Counter[str] = Counter()
        home = posixpath.dirname(sample.label) or "."
        for name in names[:: max(1, len(names) // _VOTING_NAMES)]:
            subfolder, file = posixpath.split(posixpath.normpath(name.replace("\\", "/")))
            for folder, held in self._pictures.items():
                if file in held and (not subfolder or f"/{folder}".endswith(f"/{subfolder}")):
                    votes[folder.removesuffix(subfolder).rstrip("/") or "."] += 1
            if subfolder.startswith("..") and self._find(home, name):
                votes[home] += 1
        if not votes:
            votes.update(one for one in self._pictures if self._find_otherwise_spelled(one, names[0]))

        def rank(base: str) -> tuple[bool, bool, int, int]:
            shared_folders = len(shared_names([base, home]))
            return base == home, self._split_of(base) == sample.split, votes[base], shared_folders

        return max(votes, key=rank, default=None)

    def _by_name(self, sample: Sample, names: Sequence[str], base: str | None) -> dict[str, str]:
        """Return the pictures of these names, if the user has said where the images are and no path works."""
        if not self._images_are_named or (base is not None and any(self._find(base, n) for n in names)):
            return {}
        own = {f: held for f, held in self._pictures.items() if self._split_of(f) == sample.split}
        return images_by_name(names, own or self._pictures)

    def with_images(self, sample: Sample, names: Sequence[str]) -> Sample | None:
        """Return the sample with the images that are there, and report the others. None if none is there."""
        base = self._base_folder(sample, names)
        # Another split's pictures may have the same names.
        if (base is None or self._split_of(base)) and self._is_split_excluded(sample.split, names):
            return sample
        if by_name := self._by_name(sample, names, base):
            note = f"the paths in {sample.label} do not exist here, so its images were found by name"
            self.notes.append(note)
        elif base is None:
            return None
        base = base or "."
        found = {}
        for name in names:
            if by_name:
                path = by_name.get(name)
                is_excluded = not path and _file_name(name) in self._excluded_names
            else:
                path = self._find(base, name) or self._find_otherwise_spelled(base, name)
                is_excluded = not path and _joined(base, name) in self._excluded
            if path:
                found[name] = path
                if sample.split and (earlier := self._memberships.add(path, sample.split)):
                    self.flaws.append(listed_twice(path, earlier, sample.split))
            elif not is_excluded:
                place = self._config.images if by_name else base
                where = self._misplaced.hint(name, join(base, name))
                message = f"names the image {name}, which is not in {place}{where}"
                self.flaws.append(missing_file(sample.label, name, message))
        return replace_fields(sample, images=tuple(found.values()), image_names=tuple(found))

    def _is_split_excluded(self, split: str | None, names: Sequence[str]) -> bool:
        """True if no picture of the split is left, and these are among its excluded ones."""
        if not self._excluded or not split or split in map(self._split_of, self._pictures):
            return False
        folders = self._tree.excluded.items()
        excluded = {name for folder, held in folders if split_of(folder) == split for name in held}
        return excluded.issuperset(map(_file_name, names))

    def needs_images(self, sample: Sample, names: Sequence[str]) -> bool:
        """True unless the user has set this label's images aside, or nothing trains on its split."""
        if self._config.is_unlabeled(sample.split):
            return False
        # `images` may name one split's folder, or pass over the folder that these are in.
        if self._images_are_named and (split_of(self._config.images or "") or self._misplaced.find(names[0])):
            return False
        return self._excluded_names.isdisjoint(map(_file_name, names))

    def likely_folders(self, sample: Sample, names: Sequence[str], used: set[str]) -> list[str]:
        """Return the folders that seem meant to hold a label's images, although none of those is there."""
        unused = sorted(self._pictures.keys() - used)
        cores = {core(stem_of(name)) for name in names} if unused else set()
        return [
            folder
            for folder in unused
            if (not used or self._split_of(folder) == sample.split)
            and not self._holds_renderings(folder, cores)
        ]

    def _holds_renderings(self, folder: str, cores: set[str]) -> bool:
        """True if the folder is named for masks or the like, and most of its pictures for these images."""
        if {"label", "other"}.isdisjoint(roles_in(self._tree.relative(folder))):
            return False
        matching = sum(core(stem_of(name)) in cores for name in self._pictures[folder])
        return 2 * matching >= min(len(self._pictures[folder]), len(cores))

    def report_none_found(
        self, sample: Sample, names: Sequence[str], checksum: str, folders: list[str]
    ) -> None:
        example = names[0]
        if folders:
            message = f"names images such as {example}, and none of them is in {listed(folders, 2)}"
            base = folders[0]
        else:
            message = (
                f"names {counted(len(names), 'image')} such as {example}, and none of them is here, "
                "while those of other files are"
            )
            base = posixpath.dirname(sample.label)
        message += self._misplaced.hint(example, join(base, example))
        by_name = (f for f in folders if images_by_name(names, {f: self._pictures[f]}))
        if not self._images_are_named and (folder := next(by_name, None)):
            flag = shell_line(["--images", as_argument(self._tree.relative(folder) or ".")])
            message += f". If your loader uses only the file names, pass {flag}"
        flaw = missing_file(sample.label, example, message)
        self.flaws.append(replace_fields(flaw, identity=(f"all images {checksum}",)))
