"""The extent of a dataset: which of the series that pair with nothing still belong to it.

Such a series belongs where it lies in the dataset's own folders, or mirrors them in another split or part. It
has lost its partners, and its files become findings. All other pictures in the project are left out.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from labelguard._discover.folders import Role, read_segment, roles_in
from labelguard._discover.pairing.candidates import Candidate
from labelguard._discover.pairing.matching import LabelSet
from labelguard._discover.pairing.roles import are_photographs, looks_like_masks
from labelguard._discover.pairing.side_folders import FEWEST_SAMPLES, SideFolders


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
        images = list(dict.fromkeys(link.images for one in chosen for link in one.all_links))
        self._label_places = SideFolders(labels, images, rejected)
        self._image_places = SideFolders(images, labels, rejected)
        settled = {*labels, *images, *rejected, *(spare for one in chosen for spare in one.spare)}
        others = [one for one in candidates if one not in settled] if chosen else []
        self._has_declared_images = any(one.declared == "image" for one in candidates)
        self._unlinked = self._unlinked_parts(others)
        self.labels = labels + list(filter(self._are_labels, others))
        taken = set(self.labels)
        self.images = images + [one for one in others if one not in taken and self._are_images(one)]

    def _unlinked_parts(self, others: Sequence[Candidate]) -> dict[Candidate, Role]:
        """Return the sides of the parts whose names do not pair, or whose files cannot be read.

        They are two series of about one size in a folder of their own, one of them plain and one not.
        """
        if self._limit is None:
            return {}
        by_parent = defaultdict(list)
        for one in others:
            is_demo = one.is_in_demo_folder(self._label_places.series) or self._label_places.is_derived(one)
            if len(one) >= FEWEST_SAMPLES and len(one.template) > 1 and not is_demo:
                by_parent[one.template[:-1]].append(one)
        roles: dict[Candidate, Role] = {}
        for pair in (pair for pair in by_parent.values() if len(pair) == 2):
            plain = [one for one in pair if looks_like_masks(one, self._limit)]
            is_told = len(plain) == 1 or all(one.is_unknown for one in pair)
            if is_told and 2 * min(map(len, pair)) > max(map(len, pair)):
                roles |= {one: "label" if one in plain else "image" for one in pair}
        return roles

    def _are_labels(self, one: Candidate) -> bool:
        if one.declared or self.chosen[0].labels.declared or self._limit is None:
            return one.declared == "label"
        places = self._label_places
        if places.hold(one):
            return self._has_role(one, places, self._image_places, is_label=True)
        if one in self._unlinked:
            return self._unlinked[one] == "label"
        if places.is_derived(one) or one.is_in_demo_folder(places.series) or one.holds_vectors:
            return False
        paired = sum(map(len, places.series))
        if one.hint == "label":
            return len(one) > paired or one.has_named_partner
        is_example = paired < min(len(one), FEWEST_SAMPLES) and self.chosen[0].links
        return bool(is_example) and one.hint is None and one.is_plain(self._limit)

    def _are_images(self, one: Candidate) -> bool:
        if one.declared or self._has_declared_images:
            return one.declared == "image"
        places = self._image_places
        if places.hold(one):
            return self._has_role(one, places, self._label_places, is_label=False)
        if one in self._unlinked or self._has_an_empty_partner(one):
            return True
        if one.hint not in ("image", None):
            return False
        if one.group in self._groups_without_images and (one.hint or self._is_beside_labels(one)):
            return one.has_named_partner or one.is_like_samples(self.labels) or not one.is_few(self._size)
        # Labels that find no image at all are checked alone only if nothing could be their images.
        if places.series or one.is_in_demo_folder(self.labels) or one.is_few(self._size):
            return False
        return one.hint == "image" or are_photographs(one)

    def _has_role(self, one: Candidate, own: SideFolders, opposite: SideFolders, *, is_label: bool) -> bool:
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

    def _has_an_empty_partner(self, one: Candidate) -> bool:
        """True for `part/images` beside a `part/masks` that holds nothing."""
        if one.hint != "image" or one.is_in_demo_folder(self.labels):
            return False
        return _without_roles(one.entries[0].folder) in self._empty_label_folders

    @cached_property
    def _empty_label_folders(self) -> set[tuple[str, ...]]:
        empty = self.labels[0].sampler.tree.empty_folders()
        return {_without_roles(folder) for folder in empty if "label" in roles_in(folder)}

    def _is_beside_labels(self, one: Candidate) -> bool:
        has_labels = any(sibling in self.labels for sibling in one.siblings)
        return has_labels and (self._limit is None or one.is_rough(self._limit))

    @cached_property
    def _size(self) -> int:
        return sum(map(len, self.labels))

    @cached_property
    def _groups_without_images(self) -> set[tuple[str, ...]]:
        paired = {one.labels for one in self.chosen if one.links}
        return {one.group for one in self.labels if one not in paired}


def _without_roles(folder: str) -> tuple[str, ...]:
    return tuple(filter(None, (read_segment(name).rest for name in folder.split("/"))))
