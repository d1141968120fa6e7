"""The extent of a dataset: which of the series that pair with nothing still belong to it.

Such a series belongs where it lies in the dataset's own folders, or mirrors them in another split or part. It
has lost its partners, and its files become findings. All other pictures in the project are left out.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from labelguard._discover.folders import read_segment
from labelguard._discover.names import shape_of
from labelguard._discover.pairing.candidates import Candidate
from labelguard._discover.pairing.matching import LabelSet
from labelguard._discover.pairing.roles import are_photographs, looks_like_masks
from labelguard._discover.pairing.series import spread

# Fewer samples than this may be an example, beside a larger dataset that does not pair.
FEWEST_SAMPLES = 5
# A folder of figures hardly ever has so many.
_MANY_PICTURES = 20
_SIZES_COMPARED = 8


class Extent:
    """The labels and the images of a dataset, from its chosen sets and all the other series."""

    def __init__(
        self,
        chosen: Sequence[LabelSet],
        rejected: Sequence[Candidate],
        candidates: Sequence[Candidate],
        limit: float | None,
    ) -> None:
        """`rejected` are the labels that have lost to the chosen ones.

        `limit` is the roughness up to which a series is masks. It is None if labels are no pictures.
        """
        self.chosen = chosen
        self._limit = limit
        labels = [one.labels for one in chosen]
        images = list(dict.fromkeys(match.images for one in chosen for match in one.all_matches))
        self._label_places = _Places(labels, images, rejected)
        self._image_places = _Places(images, labels, rejected)
        settled = {*labels, *images, *rejected, *(spare for one in chosen for spare in one.spare)}
        others = [one for one in candidates if one not in settled] if chosen else []
        self._has_declared_images = any(one.declared == "image" for one in candidates)
        self.labels = labels + list(filter(self._are_labels, others))
        taken = set(self.labels)
        self.images = images + [one for one in others if one not in taken and self._are_images(one)]

    def _are_labels(self, one: Candidate) -> bool:
        if one.declared or self.chosen[0].labels.declared or self._limit is None:
            return one.declared == "label"
        places = self._label_places
        if places.hold(one):
            return self._has_role(one, places, self._image_places, is_label=True)
        if places.is_derived(one) or one.is_on_show(places.series) or one.holds_vectors:
            return False
        paired = sum(map(len, places.series))
        if one.hint == "label":
            return len(one) > paired or one.has_named_partner
        is_example = paired < min(len(one), FEWEST_SAMPLES) and self.chosen[0].matches
        return bool(is_example) and one.hint is None and one.is_plain(self._limit)

    def _are_images(self, one: Candidate) -> bool:
        if one.declared or self._has_declared_images:
            return one.declared == "image"
        places = self._image_places
        if places.hold(one):
            return self._has_role(one, places, self._label_places, is_label=False)
        if one.hint not in ("image", None):
            return False
        if one.group in self._groups_without_images and (one.hint or self._is_beside_labels(one)):
            return one.is_like_samples(self.labels) or not one.is_few(self._size)
        # Labels that find no image at all are checked alone only if nothing could be their images.
        if places.series or one.is_on_show(self.labels) or one.is_few(self._size):
            return False
        return one.hint == "image" or are_photographs(one)

    def _has_role(self, one: Candidate, own: "_Places", opposite: "_Places", *, is_label: bool) -> bool:
        """True if a series in a place of this side is of this side. Some folders hold both."""
        if own.is_derived(one) or one.holds_vectors:
            return False
        if self._limit is None:
            return True
        if not one.siblings and own.mirror(one):
            is_shared = opposite.mirror(one)
            return not is_shared or (one.role_in_names == "label" or one.is_plain(self._limit)) == is_label
        if opposite.mirror(one) and not own.mirror(one):
            return False
        return looks_like_masks(one, self._limit) == is_label

    def _is_beside_labels(self, one: Candidate) -> bool:
        has_labels = any(sibling in self.labels for sibling in one.siblings)
        return has_labels and (self._limit is None or one.is_rough(self._limit))

    @cached_property
    def _size(self) -> int:
        return sum(map(len, self.labels))

    @cached_property
    def _groups_without_images(self) -> set[tuple[str, ...]]:
        paired = {one.labels for one in self.chosen if one.matches}
        return {one.group for one in self.labels if one not in paired}


class _Places:
    """The folders of one side of a dataset."""

    def __init__(
        self, series: Sequence[Candidate], partners: Sequence[Candidate], rejected: Sequence[Candidate]
    ) -> None:
        self.series = series
        self._homes = {one.home for one in series}
        self._parents = {one.series.template[:-1] for one in series if one.split} - {
            one.series.template for one in series
        }
        self._rejected_homes = {one.home for one in rejected}
        self._splits: dict[tuple[str, ...], set[str | None]] = defaultdict(set)
        self._parts: dict[tuple[object, ...], set[str]] = defaultdict(set)
        for one in series:
            if (top := _above_split(one)) is not None:
                self._splits[top].add(one.split)
            for name, rest in _with_one_name_open(one):
                self._parts[rest].add(name)
        self._shared_names = {name for one in partners for name in one.series.template}

    def hold(self, one: Candidate) -> bool:
        """True if a series lies in these folders, or in like ones of another split or part."""
        if self.mirror(one):
            return True
        if one.home in self._rejected_homes or one.is_on_show(self.series):
            return False
        if not self._is_another_split(one) and not self._is_another_part(one):
            return False
        return one.is_like_samples(self.series) or _are_uniform(one)

    def mirror(self, one: Candidate) -> bool:
        """True for the same folder in any split. Files beside the splits must be named like samples."""
        if one.home not in self._homes:
            return False
        return bool(one.split) or one.series.template not in self._parents or one.is_like_samples(self.series)

    def is_derived(self, one: Candidate) -> bool:
        return all(one.is_derived(other) for other in self.series)

    def _is_another_split(self, one: Candidate) -> bool:
        """True for `data/val` or `data/val/pictures` beside `data/train/images`."""
        top = _above_split(one)
        return top is not None and top in self._splits and one.split not in self._splits[top]

    def _is_another_part(self, one: Candidate) -> bool:
        """True for `south/images`, if `north/images` pairs with `north/masks`."""
        known = (self._parts.get(rest, set()) for _, rest in _with_one_name_open(one))
        return any(len(names) > 1 or not names.isdisjoint(self._shared_names) for names in known)


def _above_split(one: Candidate) -> tuple[str, ...] | None:
    template = one.series.template
    return next((template[:depth] for depth, name in enumerate(template) if read_segment(name).split), None)


def _with_one_name_open(one: Candidate) -> list[tuple[str, tuple[object, ...]]]:
    """Return each name of a series' folders, with what another part's series would have in common."""
    template = one.series.template
    return [
        (name, (template[:depth], template[depth + 1 :], one.folder.role, one.series.extension))
        for depth, name in enumerate(template)
    ]


def _are_uniform(one: Candidate) -> bool:
    """True for many pictures, or for several of which most share a pattern of names or a size."""
    entries = one.series.entries
    if not 1 < len(entries) < _MANY_PICTURES:
        return len(entries) > 1
    if _most_are_equal([shape_of(entry.stem) for entry in entries]):
        return True
    headers = one.sampler.headers(spread(entries, _SIZES_COMPARED))
    return _most_are_equal([getattr(header, "shape", number) for number, header in enumerate(headers)])


def _most_are_equal(values: Sequence[object]) -> bool:
    return 2 * max(Counter(values).values()) > len(values)
