"""Tells whether a series lies where one side of a dataset does, in the same or in another split or part."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from labelguard._discover.folders import read_segment
from labelguard._discover.names import shape_of
from labelguard._discover.pairing.candidates import Candidate
from labelguard._discover.pairing.series import spread

FEWEST_SAMPLES = 5
"""Fewer files than this may be an example or some figures."""
# A folder of figures hardly ever has so many.
_MANY_PICTURES = 20
_SIZES_COMPARED = 8


class SideFolders:
    """The folders of one side of a dataset."""

    def __init__(
        self, series: Sequence[Candidate], partners: Sequence[Candidate], rejected: Sequence[Candidate]
    ) -> None:
        self.series = series
        self._homes = {one.home for one in series}
        templates = {one.template for one in series}
        self._parents = {one.template[:-1] for one in series if one.split} - templates
        self._tops = {template[0] for template in templates if len(template) > 1}
        self._rejected_homes = {one.home for one in rejected}
        self._splits: dict[tuple[str, ...], set[str | None]] = defaultdict(set)
        self._parts: dict[tuple[object, ...], set[str]] = defaultdict(set)
        for one in series:
            if (top := _above_split(one)) is not None:
                self._splits[top].add(one.split)
            for name, rest in _with_one_name_open(one):
                self._parts[rest].add(name)
        self._shared_names = {name for one in partners for name in one.group}

    def hold(self, one: Candidate) -> bool:
        """True if a series lies in these folders, or in like ones of another split or part."""
        if self.mirror(one):
            return True
        if one.home in self._rejected_homes or one.is_in_demo_folder(self.series):
            return False
        if self._is_another_split(one):
            return one.is_like_samples(self.series) or _are_uniform(one)
        return self._is_another_part(one)

    def mirror(self, one: Candidate) -> bool:
        """True for the same folder in any split. Files beside the splits must be named like samples."""
        if one.home not in self._homes:
            return False
        return bool(one.split) or one.template not in self._parents or one.is_like_samples(self.series)

    def is_derived(self, one: Candidate) -> bool:
        return all(one.is_derived(other) for other in self.series)

    def _is_another_split(self, one: Candidate) -> bool:
        """True for `data/val` or `data/val/pictures` beside `data/train/images`."""
        top = _above_split(one)
        return top is not None and top in self._splits and one.split not in self._splits[top]

    def _is_another_part(self, one: Candidate) -> bool:
        """True for `south/images`, if `north/images` pairs with `north/masks`."""
        known = [self._parts.get(rest, set()) for _, rest in _with_one_name_open(one)]
        known = [names for names in known if len(names) > 1 or not names.isdisjoint(self._shared_names)]
        if not known:
            return False
        is_inside = not self._tops.isdisjoint(one.template[:1])
        if is_inside or one.split or any(len(names) > 1 for names in known):
            return one.is_like_samples(self.series) or _are_uniform(one)
        # At the top of a project, any folder is a neighbor of the only part.
        are_samples = one.is_like_samples(self.series) or (len(one) >= FEWEST_SAMPLES and _are_uniform(one))
        return bool(one.folder.role) and are_samples


def _above_split(one: Candidate) -> tuple[str, ...] | None:
    template = one.template
    return next((template[:depth] for depth, name in enumerate(template) if read_segment(name).split), None)


def _with_one_name_open(one: Candidate) -> list[tuple[str, tuple[object, ...]]]:
    """Return each name that tells a series' part, with what another part's series would have in common."""
    # Unpacking a zip file often repeats a folder.
    names = tuple(dict.fromkeys(one.group))
    depth = len(dict.fromkeys(one.template))
    return [(name, (names[:i], names[i + 1 :], depth, one.folder.role)) for i, name in enumerate(names)]


def _are_uniform(one: Candidate) -> bool:
    """True for many pictures, or for several of which most share a pattern of names or a size."""
    entries = one.entries
    if not 1 < len(entries) < _MANY_PICTURES:
        return len(entries) > 1
    if _most_are_equal([shape_of(entry.stem) for entry in entries]):
        return True
    headers = one.sampler.headers(spread(entries, _SIZES_COMPARED))
    return _most_are_equal([getattr(header, "shape", number) for number, header in enumerate(headers)])


def _most_are_equal(values: Sequence[object]) -> bool:
    return 2 * max(Counter(values).values()) > len(values)
