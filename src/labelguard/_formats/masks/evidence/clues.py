"""What a series' names hint at, and what a few of its files hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median_low

from labelguard._discover.folders import (
    Folder,
    Role,
    is_derived,
    is_for_documents,
    is_original,
    read_segment,
    split_in_name,
    split_of,
    telling_words,
    without_splits,
)
from labelguard._discover.links import Link
from labelguard._discover.names import marks_a_label, marks_an_image
from labelguard._discover.series import Entry, Series, spread
from labelguard._discover.tree import Tree
from labelguard._model.config import Config
from labelguard._model.facts import Facts, ImageFacts, LookFacts
from labelguard._model.request import Request
from labelguard._model.shapes import fits, squeezed

_HEADER = Request("image")
# Figures are at most so many files, and a dataset has so many times more.
_FIGURE_FILES = 2
_FIGURE_RATIO = 10


@dataclass(frozen=True)
class Sampler:
    """Reads the few files that discovery looks at."""

    tree: Tree
    config: Config
    files_per_series: int

    def looks(self, entries: Sequence[Entry]) -> list[Facts]:
        config = self.config
        return self._measure(
            entries, Request("look", max_pixels=config.max_pixels, array_key=config.array_key)
        )

    def values(self, entries: Sequence[Entry]) -> list[Facts]:
        """Return the facts that a scan takes of these masks."""
        return self._measure(entries, Request.for_labels(replace(self.config, label_format="masks")))

    def headers(self, entries: Sequence[Entry]) -> list[Facts]:
        return self._measure(entries, _HEADER)

    def _measure(self, entries: Sequence[Entry], request: Request) -> list[Facts]:
        return self.tree.measure([self.tree.shown(entry.path) for entry in entries], request)

    def sizes_agree(self, link: Link) -> bool:
        """True if most of a few labels have the size of their image."""
        labels = spread(list(link.pairs), self.files_per_series)
        images = [link.pairs[label][0] for label in labels]
        agreeing = sum(map(_same_size, self.headers(labels), self.headers(images)))
        return 2 * agreeing > len(labels)


def _same_size(label: Facts, image: Facts) -> bool:
    if not isinstance(label, ImageFacts) or not isinstance(image, ImageFacts):
        return False
    # Either may have an axis of channels, and a turned photo has its sides exchanged.
    return (
        fits(label.shape, label.file_type, image.shape, image.file_type)
        or fits(image.shape, image.file_type, label.shape, label.file_type)
        or label.shape == image.shape[::-1]
    )


@dataclass(eq=False)
class Candidate:
    """A series that may be labels or images. Its files are read only if a question needs them."""

    series: Series
    folder: Folder
    sampler: Sampler
    declared: Role | None = None
    """The role that the config gives it."""
    siblings: list["Candidate"] = field(default_factory=list)
    """The other series in its folders."""

    def __len__(self) -> int:
        return len(self.series)

    @cached_property
    def split(self) -> str | None:
        path = self.folder.path
        return split_of(path, self.sampler.config.unlabeled_splits) or split_in_name(path.rpartition("/")[2])

    @cached_property
    def affixes(self) -> list[str]:
        """The longest prefix and suffix of its names that its siblings' names do not have."""
        theirs = {affix for one in self.siblings for affix in (*one.series.prefixes, *one.series.suffixes)}
        longest = [*self.series.prefixes[-1:], *self.series.suffixes[-1:]]
        return [affix for affix in longest if affix not in theirs]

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
        return frozenset(word for name in self.series.template for word in telling_words(name))

    @cached_property
    def words(self) -> frozenset[str]:
        """Those words, and the ones in its affixes."""
        return self.folder_words.union(*map(telling_words, self.affixes))

    def is_derived(self, beside: "Candidate", *, as_images: bool = False) -> bool:
        """True if a name that `beside` does not share says that it was made from other files."""
        if self.folder.role == "label" and self.folder.second_choice != beside.folder.second_choice:
            wanted = self.folder.colored and self.sampler.config.read_as == "color"
            return self.folder.second_choice and not wanted
        names = {*self.series.template, *self.affixes} - {*beside.series.template, *beside.affixes}
        if as_images:
            names = {name for name in names if not is_original(name)}
        segments = map(read_segment, names)
        return any(map(is_derived, names)) or any(s.role == "other" or s.second_choice for s in segments)

    def is_among_documents(self, samples: Sequence["Candidate"]) -> bool:
        """True if its folders have a word such as `readme` or `docs`, which those of the samples do not."""
        own_words = self.folder_words.difference(*(other.folder_words for other in samples))
        return any(map(is_for_documents, own_words))

    def may_be_a_figure(self, dataset_size: int) -> bool:
        """True for a file or two, in no place for labels, beside a dataset of so many samples."""
        if self.declared or self.folder.role == "label" or split_of(self.folder.path):
            return False
        return len(self) <= _FIGURE_FILES and _FIGURE_RATIO * len(self) <= dataset_size

    @cached_property
    def roughness(self) -> float | None:
        """That of a typical file. None if none could be read."""
        looks = self.sampler.looks(spread(self.series.entries, self.sampler.files_per_series))
        known = [look.roughness for look in looks if isinstance(look, LookFacts)]
        if not known:
            return None
        return median_low(known)

    def is_plain(self, limit: float) -> bool:
        """True if its files are known to be no rougher than the limit."""
        return self.roughness is not None and self.roughness <= limit

    def is_rough(self, limit: float) -> bool:
        return self.roughness is not None and self.roughness > limit

    @cached_property
    def holds_vectors(self) -> bool:
        """True if its files are arrays of one axis, such as tags or features."""
        if self.series.extension not in ("npy", "mat"):
            return False
        headers = self.sampler.headers(spread(self.series.entries, self.sampler.files_per_series))
        return all(isinstance(header, ImageFacts) and _is_vector(header.shape) for header in headers)


def _is_vector(shape: tuple[int, ...]) -> bool:
    return sum(length > 1 for length in squeezed(shape)) < 2
