"""What a series' names hint at, and what a few of its files hold."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from labelguard._discover.folders import (
    Folder,
    Role,
    demo_words,
    is_colored,
    is_derived,
    is_original,
    read_folders,
    read_segment,
    split_in_name,
    split_of,
    without_splits,
    words_without_roles,
)
from labelguard._discover.names import PHOTO_EXTENSIONS, core, marks_a_label, marks_an_image, shape_of
from labelguard._discover.pairing.places import places_of
from labelguard._discover.pairing.series import (
    MOST_KINDS,
    Series,
    SeriesFile,
    entries_of,
    kinds_by_name,
    kinds_in,
    spread,
)
from labelguard._discover.selection import Selection
from labelguard._discover.tree import Files, Tree, subtract
from labelguard._model.config import Config
from labelguard._model.facts import Facts, ImageFacts, LookFacts
from labelguard._model.request import Request
from labelguard._model.shapes import squeezed

_SIDES: tuple[Role, Role] = ("label", "image")
_HEADER = Request("image")
# Figures are at most so many files, and a dataset has so many times more.
_FIGURE_FILES = 2
_FIGURE_RATIO = 10
FILES_LOOKED_AT = 3
_NAMES_COMPARED = 200
ROUGHNESS_LIMITS = (0.05, 0.002, 0.35)
"""Masks are rarely rougher than the first. The second finds them beside nearly empty images, and the third
those that JPEG or resizing has blurred."""

Index = dict[Hashable, tuple[SeriesFile, ...]]


@dataclass(frozen=True)
class Sampler:
    """Reads the few files that discovery looks at."""

    tree: Tree
    config: Config

    def looks(self, entries: Sequence[SeriesFile]) -> list[Facts]:
        config = self.config
        request = Request("look", max_pixels=config.max_pixels, array_key=config.array_key)
        return self._measure(entries, request)

    def values(self, entries: Sequence[SeriesFile]) -> list[Facts]:
        """Return the facts that a scan takes of these masks."""
        return self._measure(entries, Request.for_labels(replace(self.config, label_format="masks")))

    def headers(self, entries: Sequence[SeriesFile]) -> list[Facts]:
        return self._measure(entries, _HEADER)

    def _measure(self, entries: Sequence[SeriesFile], request: Request) -> list[Facts]:
        return self.tree.measure([self.tree.shown(entry.path) for entry in entries], request)


@dataclass(eq=False)
class Candidate(Series):
    """A series that may be labels or images. Its files are read only if a question needs them."""

    folder: Folder
    sampler: Sampler
    group: tuple[str, ...] = ()
    """Equal for labels and images whose folders differ only in the names that give their roles."""
    declared: Role | None = None
    """The role that the config gives it."""
    siblings: list["Candidate"] = field(default_factory=list)
    """The other series in its folders."""
    has_named_partner: bool = False
    """Its group has both a folder that is named for labels and one that is named for images."""
    indexes: dict[Hashable, Index] = field(default_factory=dict, init=False)
    """Its files by their keys, for each way to link labels to it that was tried."""

    @cached_property
    def split(self) -> str | None:
        path = self.entries[0].folder
        return split_of(path, self.sampler.config.unlabeled_splits) or split_in_name(path.rpartition("/")[2])

    @cached_property
    def home(self) -> tuple[str, ...]:
        """Its folders down to the one that gives its role, without splits and numbers."""
        names = self.template[: self.folder.depth or None]
        return tuple(filter(None, (shape_of(without_splits(name)).strip("# ") for name in names)))

    @cached_property
    def affixes(self) -> list[str]:
        """The longest prefix and suffix of its names, unless all the names in its folder have them."""
        theirs = [{*one.prefixes, *one.suffixes} for one in self.siblings]
        longest = [*self.prefixes[-1:], *self.suffixes[-1:]]
        return [affix for affix in longest if not theirs or not all(affix in its for its in theirs)]

    @cached_property
    def role_in_names(self) -> Role | None:
        """The role that its files' own names give it."""
        if any(map(marks_a_label, self.affixes)):
            return "label"
        is_marked = any(marks_an_image(without_splits(affix)) for affix in self.affixes)
        if is_marked and self.siblings and self.folder.role != "label":
            return "image"
        return None

    @property
    def hint(self) -> Role | None:
        """The role that the config or the names give it."""
        if self.declared:
            return self.declared
        if self.siblings or not self.folder.role:
            return self.role_in_names or self.folder.role
        return self.folder.role

    @cached_property
    def folder_words(self) -> frozenset[str]:
        """The words in its folders' names, other than those for a role."""
        return frozenset(word for name in self.template for word in words_without_roles(name))

    @cached_property
    def words(self) -> frozenset[str]:
        """Those words, and the ones in its affixes."""
        return self.folder_words.union(*map(words_without_roles, self.affixes))

    @cached_property
    def marks(self) -> frozenset[tuple[str, str]]:
        """The words of its folders and of its usual affixes other than splits, and its extension."""
        affixes = " ".join([*self.prefixes[-1:], *self.suffixes[-1:]])
        marks = {("folder", word) for name in self.template for word in without_splits(name).split()}
        marks.update(("name", word) for word in without_splits(affixes).split())
        return frozenset({*marks, ("extension", self.extension)})

    def is_derived(self, beside: "Candidate", *, as_images: bool = False) -> bool:
        """True if a name that `beside` does not share says that it was made from other files."""
        # The name of a single file is no pattern.
        affixes = self.affixes if self.siblings or len(self) > 1 else []
        names = {*self.template, *affixes} - {*beside.template, *beside.affixes}
        if as_images:
            names = {name for name in names if not is_original(name)}
        elif self.folder.role == "label" and self.sampler.config.read_as == "color":
            names = {name for name in names if not is_colored(name)}
        return any(is_derived(name) or read_segment(name).second_choice for name in names)

    def is_in_demo_folder(self, samples: Sequence["Candidate"]) -> bool:
        """True if its folders have a word such as `docs`, `demo` or `results` that the samples lack."""
        marks = self._demo_words
        return bool(marks and marks.difference(*(other._demo_words for other in samples)))

    @cached_property
    def _demo_words(self) -> set[str]:
        return set().union(*map(demo_words, self.template))

    def is_few(self, dataset_size: int) -> bool:
        """True for a file or two, in no place for labels, beside a dataset of so many samples."""
        if self.declared or self.folder.role == "label" or split_of(self.folder.path):
            return False
        return len(self) <= _FIGURE_FILES and _FIGURE_RATIO * len(self) <= dataset_size

    @cached_property
    def name_shapes(self) -> list[str]:
        return [shape_of(core(entry.stem)) for entry in spread(self.entries, _NAMES_COMPARED)]

    def is_like_samples(self, samples: Sequence["Candidate"]) -> bool:
        """True if most of its names differ from some of theirs in nothing but numbers."""
        usual = {shape for other in samples for shape in other.name_shapes}
        return 2 * sum(shape in usual for shape in self.name_shapes) > len(self.name_shapes)

    @cached_property
    def roughness(self) -> float | None:
        """That of a typical file. None if none could be read."""
        looks = self.sampler.looks(spread(self.entries, FILES_LOOKED_AT))
        known = sorted(look.roughness for look in looks if isinstance(look, LookFacts))
        # The lower median. To import `statistics` would add a fiftieth to a small scan.
        return known[(len(known) - 1) // 2] if known else None

    @property
    def is_unknown(self) -> bool:
        """True if neither its names nor its contents say what it is."""
        return self.hint != "label" and self.roughness is None

    @property
    def has_many_siblings(self) -> bool:
        """True if its folder holds more kinds of file than a sample can have."""
        return len(self.siblings) >= MOST_KINDS

    def is_plain(self, limit: float) -> bool:
        """True if its files are no rougher than the limit. Where none can be read, their type decides."""
        if self.roughness is None:
            return self.extension not in PHOTO_EXTENSIONS
        return self.roughness <= limit

    def is_rough(self, limit: float) -> bool:
        return not self.is_plain(limit)

    @cached_property
    def holds_vectors(self) -> bool:
        """True if its files are arrays of one axis, such as tags or features."""
        if self.extension not in ("npy", "mat"):
            return False
        headers = self.sampler.headers(spread(self.entries, FILES_LOOKED_AT))
        return all(isinstance(header, ImageFacts) and _is_vector(header.shape) for header in headers)


def _is_vector(shape: tuple[int, ...]) -> bool:
    return sum(length > 1 for length in squeezed(shape)) < 2


def candidates_of(
    files: Files,
    labels: Selection | None,
    images: Selection | None,
    sampler: Sampler,
    *,
    by_kind: bool = True,
) -> list[Candidate]:
    """Return a candidate for each series. Without `by_kind`, a folder is one series."""
    named = {role: one for role, one in zip(_SIDES, (labels, images)) if one}
    parts: dict[Role | None, Files] = {role: one.files for role, one in named.items()}
    parts[None] = subtract(files, *parts.values())
    places = places_of(list(dict.fromkeys(folder for part in parts.values() for folder in part)))
    folders = read_folders(list({"/".join(place.template): None for place in places.values()}))
    has_label_folder = any(folder.role == "label" for folder in folders.values())
    candidates = []
    for role, part in parts.items():
        by_template: dict[tuple[str, ...], list[SeriesFile]] = defaultdict(list)
        for path in filter(part.get, part):
            by_template[places[path].template] += entries_of({path: part[path]}, places[path].case)
        for template, entries in by_template.items():
            folder = folders["/".join(template)]
            group = folder.group
            if role and labels and images and labels.folder and images.folder:
                group = template[(named[role].folder or "").count("/") + 1 :]
            whole = Candidate(template, entries, folder, sampler, group, role)
            candidates += _kinds(whole, has_label_folder=has_label_folder) if by_kind else [whole]
    _set_siblings(candidates)
    return candidates


def _kinds(whole: Candidate, *, has_label_folder: bool) -> list[Candidate]:
    """Return a series for each kind of file in a folder."""
    role, is_of_cases = whole.folder.role, bool(whole.entries[0].case)
    kinds = kinds_in(whole.entries, by_label_word=not has_label_folder or not role)
    if len(kinds) > 1 or (role and not is_of_cases):
        return [replace(whole, entries=kind) for kind in kinds]
    by_name = [replace(whole, entries=kind) for kind in kinds_by_name(whole.entries)]
    if len(by_name) == 1 or is_of_cases:
        return by_name
    # Only contents tell the few files of one case from a few samples.
    return by_name if len({one.is_plain(ROUGHNESS_LIMITS[0]) for one in by_name}) > 1 else [whole]


def _set_siblings(candidates: Sequence[Candidate]) -> None:
    """Tell each series of those that lie in the same folders, and in the same group."""
    by_template = defaultdict(list)
    roles = defaultdict(set)
    for one in candidates:
        by_template[one.template].append(one)
        roles[one.group].add(one.declared or one.folder.role)
    for one in candidates:
        one.siblings = [other for other in by_template[one.template] if other is not one]
        one.has_named_partner = roles[one.group].issuperset(_SIDES)
