"""Finds the images that COCO files name. A name is looked up in the listing, and never opened."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._base.wording import listed
from labelguard._discover.describe import describe_paths
from labelguard._discover.folders import read_segment, split_of
from labelguard._discover.names import PICTURE_EXTENSIONS, core, stem_of
from labelguard._discover.samples import listed_twice
from labelguard._discover.selection import select
from labelguard._discover.tree import Tree
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import Facts, ObjectFacts
from labelguard._model.flaws import Flaw, checksum, missing_file
from labelguard._storage import join

_VOTING_NAMES = 200


def link(tree: Tree, config: Config, dataset: Dataset, facts: Sequence[Facts]) -> Dataset:
    linker = _Linker(tree, config)
    samples = []
    homeless: list[tuple[Sample, list[str]]] = []
    for sample, record in zip(dataset.labeled, facts):
        names = [image.name for image in record.images] if isinstance(record, ObjectFacts) else []
        base = linker.base_folder(sample, names)
        if base is not None:
            sample = linker.with_images(sample, names, base)
        elif names:
            homeless.append((sample, names))
        samples.append(sample)
    dataset = replace(dataset, samples=samples)
    images = dataset.image_paths()
    used = {posixpath.dirname(image) or "." for image in images}
    notes = []
    for sample, names in homeless:
        if folders := linker.likely_folders(sample, names, used):
            linker.report_none_found(sample, names, folders)
        elif used:
            notes.append(f"the images of {sample.label} are not here, so it is checked alone")
    return dataset.with_flaws(linker.flaws).with_notes(notes).described(images=describe_paths(images))


class _Linker:
    """Looks the names of images up among the pictures under one PATH, and collects the flaws."""

    def __init__(self, tree: Tree, config: Config) -> None:
        pictures = tree.having(PICTURE_EXTENSIONS)
        if named := select("images", config, tree, pictures):
            pictures = named.require().files
        self._tree = tree
        self._pictures = {tree.shown(folder): set(names) for folder, names in pictures.items()}
        self._excluded = {name for names in tree.excluded.values() for name in names}
        self._splits: dict[str, str] = {}
        self._by_spelling: dict[str, dict[str, str]] = {}
        self.flaws: list[Flaw] = []

    def _split_of(self, folder: str) -> str | None:
        return split_of(self._tree.relative(folder))

    def _find(self, base: str, name: str) -> str | None:
        """Return the path of the picture that a name means, taken from the folder `base`."""
        if "/" not in name:
            return join(base, name) if name in self._pictures.get(base, ()) else None
        path = join(base, name) if "://" in base else posixpath.normpath(posixpath.join(base, name))
        folder, file = posixpath.split(path)
        return path if file in self._pictures.get(folder or ".", ()) else None

    def _spellings(self, folder: str) -> dict[str, str]:
        """Return a folder's pictures by their loose names."""
        if folder not in self._by_spelling:
            self._by_spelling[folder] = {
                _loosely(file): file for file in sorted(self._pictures.get(folder, ()))
            }
        return self._by_spelling[folder]

    def _find_loosely(self, base: str, name: str) -> str | None:
        """Return the picture that a name means if slashes, case and the form of accents do not count."""
        subfolder, file = posixpath.split(name.replace("\\", "/"))
        for form in ("NFC", "NFD"):
            folder = join(base, unicodedata.normalize(form, subfolder))
            if "://" not in base:
                folder = posixpath.normpath(folder)
            if found := self._spellings(folder).get(_loosely(file)):
                return join(folder, found)
        return None

    def _opens_as_a_twin(self, base: str, name: str) -> bool:
        """True if this file system opens a picture under another spelling of its name, as macOS does."""
        return bool(self._find_loosely(base, name)) and self._tree.store.kind(join(base, name)) == "file"

    def base_folder(self, sample: Sample, names: Sequence[str]) -> str | None:
        """Return the folder that the names are relative to, or None if no folder holds any of them.

        Splits often reuse names, so the label's own folder and its own split come first.
        """
        votes: Counter[str] = Counter()
        home = posixpath.dirname(sample.label) or "."
        for name in names[:: max(1, len(names) // _VOTING_NAMES)]:
            subfolder, file = posixpath.split(posixpath.normpath(name.replace("\\", "/")))
            for folder, held in self._pictures.items():
                if file in held and (
                    not subfolder or f"/{folder}".endswith(f"/{subfolder}") or folder == subfolder
                ):
                    votes[folder.removesuffix(subfolder).rstrip("/") or "."] += 1
            if subfolder.startswith("..") and self._find(home, name):
                votes[home] += 1
        if names and not votes:
            votes.update(folder for folder in self._pictures if self._opens_as_a_twin(folder, names[0]))
        return max(
            votes,
            key=lambda base: (base == home, self._split_of(base) == sample.split, votes[base]),
            default=None,
        )

    def with_images(self, sample: Sample, names: Sequence[str], base: str) -> Sample:
        """Return the sample with the images that are there, and report the others."""
        found = {}
        for name in names:
            path = self._find(base, name)
            twin = None if path else self._find_loosely(base, name)
            if twin and self._opens_as_a_twin(base, name):
                path = twin
            if path:
                found[name] = path
                if sample.split and self._splits.setdefault(path, sample.split) != sample.split:
                    self.flaws.append(listed_twice(path, self._splits[path], sample.split))
            elif posixpath.basename(name) not in self._excluded:
                message = f"names the image {name}, which is not in {base}"
                if twin:
                    message += f", though {twin} is: {_difference(name, twin)}"
                self.flaws.append(missing_file(sample.label, name, message))
        return replace_fields(sample, images=tuple(found.values()), image_names=tuple(found))

    def likely_folders(self, sample: Sample, names: Sequence[str], used: set[str]) -> list[str]:
        """Return the folders that seem meant to hold a label's images, although none of those is there."""
        cores = {core(stem_of(name)) for name in names}
        return [
            folder
            for folder in sorted(self._pictures.keys() - used)
            if (not used or self._split_of(folder) == sample.split)
            and not self._holds_renderings(folder, cores)
        ]

    def _holds_renderings(self, folder: str, cores: set[str]) -> bool:
        """True if the folder is named for masks or the like, and most of its pictures for these images."""
        roles = {read_segment(name).role for name in self._tree.relative(folder).split("/")}
        if roles.isdisjoint({"label", "other"}):
            return False
        matching = sum(core(stem_of(name)) in cores for name in self._pictures[folder])
        return 2 * matching >= min(len(self._pictures[folder]), len(cores))

    def report_none_found(self, sample: Sample, names: Sequence[str], folders: list[str]) -> None:
        example = names[0]
        message = f"names images such as {example}, and none of them is in {listed(folders, 2)}"
        plain = re.split(r"[/\\]", example)[-1]
        if any(plain in self._pictures[folder] for folder in folders):
            message += f" under that path, though {plain} is"
        elif twin := next(filter(None, (self._find_loosely(folder, example) for folder in folders)), None):
            message += f", though {twin} is: {_difference(example, twin)}"
        flaw = missing_file(sample.label, example, message)
        self.flaws.append(replace_fields(flaw, identity=(f"all images {checksum(sorted(names))}",)))


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _difference(name: str, twin: str) -> str:
    """Return why a name does not open the picture that it seems to mean."""
    if "\\" in name:
        return "backslashes part folders only on Windows"
    if unicodedata.normalize("NFC", twin).endswith(unicodedata.normalize("NFC", posixpath.basename(name))):
        return "their accents are composed differently, which only macOS overlooks"
    return "they differ in letter case"
