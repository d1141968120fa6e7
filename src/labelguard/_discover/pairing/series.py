"""Groups files into series: files of one kind, with one for each sample.

A folder is one series, unless its names show that it holds several files for each sample. A stray file
therefore stays with its neighbors, where it becomes a finding.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, TypeVar

from msgspec import Struct

from labelguard._discover.names import (
    core,
    leading_word_ends,
    marks_a_label,
    may_hold_renderings,
    normalized,
    numbers_in,
    rendering_of,
    shape_of,
    shared_extension,
    split_extension,
    stems_of,
    without_digits,
    without_number,
    word_starts,
)
from labelguard._discover.tree import Files, grouped

# A sample has at most so many files in one folder, and an affix at most so many words.
MOST_KINDS = 16
_MOST_WORDS = 3
# With fewer files than this, a kind is taken for strays beside a much larger one.
_FEWEST_FILES = 5
_NAMES_SURVEYED = 200
_STRETCHES = 10
_STRETCH = 48
_NEARLY_ALL = 0.9
_BAND_DIGITS = 2
SEPARATORS = "_-. "
_FIRST_WORD = re.compile(r"[^\W_]*")

_Item = TypeVar("_Item")


class SeriesFile(Struct, frozen=True, eq=False, gc=False):
    """One file of a series."""

    folder: str
    name: str
    stem: str
    extension: str
    case: tuple[str, ...]

    @property
    def path(self) -> str:
        if self.folder:
            return f"{self.folder}/{self.name}"
        return self.name


_Kinds = list[list[SeriesFile]]


@dataclass(eq=False)
class Series:
    """Files that lie in the same place, and whose names follow one pattern."""

    template: tuple[str, ...]
    entries: list[SeriesFile]

    def __len__(self) -> int:
        return len(self.entries)

    @cached_property
    def suffixes(self) -> list[str]:
        """The endings that most stems have, the shortest first. Each starts with a word."""
        return self._usual(lambda stem: [stem[start:] for start in word_starts(stem)[-_MOST_WORDS:]])

    @cached_property
    def prefixes(self) -> list[str]:
        """The leading words that most stems have, the shortest first."""
        return self._usual(lambda stem: [stem[:end] for end in leading_word_ends(stem)[:_MOST_WORDS]])

    @cached_property
    def extension(self) -> str:
        """The extension that most files have."""
        surveyed = spread(self.entries, _NAMES_SURVEYED)
        return Counter(entry.extension for entry in surveyed).most_common(1)[0][0]

    def _usual(self, affixes: Callable[[str], list[str]]) -> list[str]:
        surveyed = spread(self.entries, _NAMES_SURVEYED)
        counts = Counter(affix for entry in surveyed for affix in affixes(entry.stem))
        usual = []
        for affix, count in counts.items():
            # A number that only most names have belongs to the names of the samples.
            share = _NEARLY_ALL if numbers_in(affix) else 0.5
            if count > share * len(surveyed):
                usual.append(affix)
        return sorted(usual, key=len)


def spread(items: Sequence[_Item], most: int) -> list[_Item]:
    """Return at most so many of the items, evenly spaced."""
    if len(items) <= most:
        return list(items)
    return [items[(2 * i + 1) * len(items) // (2 * most)] for i in range(most)]


def files_of(entries: Iterable[SeriesFile]) -> Files:
    """Return the entries' names by folder, sorted."""
    files: Files = defaultdict(list)
    for folder, neighbors in groupby(entries, attrgetter("folder")):
        files[folder] += [entry.name for entry in neighbors]
    return {folder: sorted(names) for folder, names in sorted(files.items())}


def entries_of(files: Files, case: tuple[str, ...] = ()) -> list[SeriesFile]:
    entries: list[SeriesFile] = []
    for folder, names in files.items():
        if extension := shared_extension(names):
            entries += [
                SeriesFile(folder, name, stem, extension, case) for name, stem in zip(names, stems_of(names))
            ]
        else:
            entries += [SeriesFile(folder, name, *split_extension(name), case) for name in names]
    return entries


def kinds_in(entries: list[SeriesFile], *, by_label_word: bool) -> _Kinds:
    """Return a folder's files by their kind. Each file is in exactly one.

    With `by_label_word`, a word such as `mask` sets a file apart, however few have it.
    """
    kinds = _by_label_word(entries) if by_label_word else [entries]
    for separate in (_by_rendering, _by_suffix, _by_prefix, _by_words):
        kinds = [part for kind in kinds for part in separate(kind)]
    return kinds


def kinds_by_name(entries: list[SeriesFile]) -> _Kinds:
    """Return the files of each name, if each case has the same few, such as scan.png and outline.png."""
    surveyed = _surveyed(entries)
    counts = Counter(entry.name for entry in surveyed)
    recurring = [entry for entry in surveyed if counts[entry.name] > 1 or not entry.case]
    if 2 * sum(len(numbers_in(entry.stem)) <= _BAND_DIGITS for entry in recurring) <= len(surveyed):
        return [entries]
    return _separated(entries, _cut_all)


def _by(kind_of: Callable[[SeriesFile], Hashable], entries: list[SeriesFile]) -> _Kinds:
    return list(map(list, grouped(zip(map(kind_of, entries), entries)).values()))


def _by_rendering(entries: list[SeriesFile]) -> _Kinds:
    if not may_hold_renderings([entry.name for entry in entries]):
        return [entries]
    return _by(lambda entry: rendering_of(entry.name), entries)


def _by_label_word(entries: list[SeriesFile]) -> _Kinds:
    patterns = without_digits([entry.stem for entry in entries])
    marked = set(filter(_is_marked, set(patterns)))
    labels = [entry for entry, pattern in zip(entries, patterns) if pattern in marked]
    if 0 < len(labels) < len(entries):
        others = [entry for entry, pattern in zip(entries, patterns) if pattern not in marked]
        samples = {core(entry.stem) for entry in spread(labels, _NAMES_SURVEYED)}
        # The images of `a_mask` may be `a`, `a_rgb`, or `a_10m_ir` and further bands.
        starts = tuple(f"{sample}_" for sample in samples)
        if any(entry.stem.startswith(starts) or core(entry.stem) in samples for entry in others):
            return [labels, others]
    return [entries]


def _is_marked(stem: str) -> bool:
    return marks_a_label(stem) or marks_a_label(without_number(stem))


class _Tag(NamedTuple):
    """What is left of a file's name without the part that names its sample."""

    nearest: str
    """The word next to that part."""
    affix: str
    extension: str


_Cuts = Callable[[SeriesFile], Iterator[tuple[str, _Tag]]]
"""Yields each way to cut a name into a sample's key and a tag, the shortest tag first."""


def _cut_suffixes(entry: SeriesFile) -> Iterator[tuple[str, _Tag]]:
    stem = entry.stem
    yield stem, _Tag("", "", entry.extension)
    for start in reversed(word_starts(stem)[-_MOST_WORDS:]):
        if key := stem[:start].rstrip(SEPARATORS):
            suffix = stem[start:]
            yield key, _Tag(_FIRST_WORD.findall(suffix)[0], suffix, entry.extension)


def _cut_prefixes(entry: SeriesFile) -> Iterator[tuple[str, _Tag]]:
    stem = entry.stem
    yield normalized(stem), _Tag("", "", entry.extension)
    word_start = 0
    for end in leading_word_ends(stem)[:_MOST_WORDS]:
        if key := normalized(stem[end:]):
            yield key, _Tag(stem[word_start:end], stem[:end], entry.extension)
        word_start = end


def _cut_words(entry: SeriesFile) -> Iterator[tuple[str, _Tag]]:
    if key := numbers_in(entry.stem):
        shape = shape_of(entry.stem)
        yield key, _Tag(shape, shape, entry.extension)


def _cut_all(entry: SeriesFile) -> Iterator[tuple[str, _Tag]]:
    yield "", _Tag(entry.stem, entry.stem, entry.extension)


def _surveyed(entries: list[SeriesFile]) -> list[SeriesFile]:
    """Return stretches of neighbors from all over the list. The files of one sample sort together."""
    starts = spread(range(0, len(entries), _STRETCH), _STRETCHES)
    return [entry for start in starts for entry in entries[start : start + _STRETCH]]


def _by_suffix(entries: list[SeriesFile]) -> _Kinds:
    tags = _parallel_tags(_surveyed(entries), _cut_suffixes)
    if not 2 <= len(tags) <= MOST_KINDS:
        return [entries]
    longest_first = sorted(tags, key=lambda tag: -len(tag.affix))

    def tag_of(entry: SeriesFile) -> _Tag | None:
        for tag in longest_first:
            if tag.extension == entry.extension and entry.stem.endswith(tag.affix):
                return tag
        return None

    return _by(tag_of, entries)


def _by_prefix(entries: list[SeriesFile]) -> _Kinds:
    if _vary_among_few(entries, lambda stem: shape_of(stem).partition("#")[0]):
        return _separated(entries, _cut_prefixes)
    return [entries]


def _by_words(entries: list[SeriesFile]) -> _Kinds:
    if _vary_among_few(entries, shape_of):
        return _separated(entries, _cut_words)
    return [entries]


def _vary_among_few(entries: list[SeriesFile], part: Callable[[str], str]) -> bool:
    """True if this part of the stems takes a few values. Only then is it worth cutting every name."""
    if len(entries) <= _STRETCH * _STRETCHES:
        return True
    return 2 <= len({part(entry.stem) for entry in _surveyed(entries)}) <= MOST_KINDS


def _separated(entries: list[SeriesFile], cuts: _Cuts) -> _Kinds:
    """Return the entries by kind, or as one list if this way to cut their names shows no kinds."""
    if len({shape_of(entry.name) for entry in _surveyed(entries)}) == 1:
        return [entries]
    tags = _parallel_tags(entries, cuts)
    if not 2 <= len(tags) <= MOST_KINDS:
        return [entries]

    def longest_tag(entry: SeriesFile) -> tuple[_Tag, ...]:
        return tuple(tag for _, tag in cuts(entry) if tag in tags)[-1:]

    return _by(longest_tag, entries)


def _parallel_tags(entries: list[SeriesFile], cuts: _Cuts) -> set[_Tag]:
    """Return the tags that many files have, each beside another file of the same key."""
    by_key: dict[tuple[str, str], list[_Tag]] = defaultdict(list)
    for entry in entries:
        for key, tag in cuts(entry):
            by_key[entry.folder, key].append(tag)
    votes: Counter[_Tag] = Counter()
    shared = {place: tags for place, tags in by_key.items() if _are_kinds(tags)}
    for (folder, key), tags in shared.items():
        if len(shared) > 1 or _names_a_sample(key, folder, tags):
            votes.update(tags)
    # Two kinds that fill a small folder are not strays.
    fewest = min(_FEWEST_FILES, len(entries) / (len(votes) + 1))
    return {tag for tag, count in votes.items() if count >= fewest}


def _are_kinds(tags: list[_Tag]) -> bool:
    # If the tags all go on with the same word, that word is part of the key.
    return 2 <= len(tags) <= MOST_KINDS and len({tag.nearest or tag.extension for tag in tags}) > 1


def _names_a_sample(key: str, folder: str, tags: list[_Tag]) -> bool:
    """False if the key is a mere word that all the names share, as `mask` is in ash_mask and elm_mask."""
    return bool(numbers_in(key)) or key in folder or not all(tag.affix for tag in tags)
