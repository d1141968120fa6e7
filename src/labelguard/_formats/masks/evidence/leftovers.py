"""Decides what becomes of the series that pair with nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from labelguard._discover.pairing import Pairing
from labelguard._formats.masks.evidence.clues import Candidate
from labelguard._formats.masks.evidence.figures import are_figures
from labelguard._formats.masks.evidence.kin import is_in_a_like_place, is_kin
from labelguard._formats.masks.evidence.matching import MaskSet

_FULLY = 0.9


@dataclass
class Leftovers:
    """Weighs each such series against the chosen sets, and against what the names alone had made of it."""

    chosen: Sequence[MaskSet]
    by_names: Pairing
    limit: float
    """The roughness up to which a series is taken for masks."""

    def are_masks(self, one: Candidate) -> bool:
        """True if the series is masks whose images are lost, or strays among the masks."""
        if one.declared or self.chosen[0].masks.declared:
            return one.declared == "label"
        if any(one.is_derived(chosen.masks) for chosen in self.chosen) or one.holds_vectors:
            return False
        if any(one in chosen.masks.siblings for chosen in self.chosen):
            return one.hint == "label" or one.is_plain(self.limit)
        if any(is_kin(one, chosen.masks, chosen.images) for chosen in self.chosen):
            return one.hint == "label" or bool(one.split) or one.is_plain(self.limit)
        if not _is_mostly_in(one, self._named_masks):
            return False
        if one.hint != "label" and not one.is_plain(self.limit):
            return False
        if _is_mostly_in(one, self._masks_paired_apart):
            return one.hint == "label"
        return not self._pair_fully or len(one) > sum(len(chosen.masks) for chosen in self.chosen)

    def are_images(self, one: Candidate, masks: set[str]) -> bool:
        """True if the series is images that need masks, or that pair with these by the usual affixes."""
        if one.declared or self.chosen[0].images.declared:
            return one.declared == "image"
        partners = [self._named_partner[e.path] for e in one.series.entries if e.path in self._named_partner]
        if 2 * len(partners) > len(one):
            # Another series serves these masks better, or they have turned out to be no masks.
            waiting = masks.difference(self._paired_masks)
            if not waiting.isdisjoint(partners):
                return True
            return one.hint == "image" and masks.isdisjoint(partners)
        if one.hint == "image" and are_figures(one, self.chosen):
            return False
        return self._have_lost_their_masks(one)

    def _have_lost_their_masks(self, one: Candidate) -> bool:
        """True if a series that pairs with nothing is named or placed like the chosen images."""
        if any(one.is_derived(chosen.images) for chosen in self.chosen):
            return _is_mostly_in(one, self._named_images) and one.hint == "image"
        if not self.by_names.images and any(one in chosen.spare for chosen in self.chosen):
            return False
        if one.hint == "image" and (not self.by_names.images or _is_mostly_in(one, self._named_images)):
            return True
        if any(one in chosen.images.siblings for chosen in self.chosen):
            return one.is_rough(self.limit)
        is_placed = bool(one.split) or _is_mostly_in(one, self._named_images)
        return any(
            is_kin(one, chosen.images, chosen.masks) and (is_placed or is_in_a_like_place(one, chosen.images))
            for chosen in self.chosen
        )

    @cached_property
    def _named_masks(self) -> set[str]:
        return {member.path for member in self.by_names.labels}

    @cached_property
    def _named_images(self) -> set[str]:
        return {member.path for member in self.by_names.images}

    @cached_property
    def _named_partner(self) -> dict[str, str]:
        """The mask that the names alone give each image."""
        pairs = zip(self.by_names.labels, self.by_names.partners)
        return {image: mask.path for mask, images in pairs for image in images}

    @cached_property
    def _paired_masks(self) -> set[str]:
        return {mask.path for chosen in self.chosen for mask in chosen.pairs}

    @cached_property
    def _masks_paired_apart(self) -> set[str]:
        """The masks that the names alone pair with images which no chosen mask has."""
        taken = {image.path for chosen in self.chosen for image in chosen.mask_of}
        return {mask for image, mask in self._named_partner.items() if image not in taken}

    @cached_property
    def _pair_fully(self) -> bool:
        """True if nearly all the chosen masks and their images have a partner."""
        images = {match.images: len(match.link.index) for chosen in self.chosen for match in chosen.matches}
        masks = sum(len(chosen.masks) for chosen in self.chosen)
        return len(self._paired_masks) >= _FULLY * max(masks, sum(images.values()))


def _is_mostly_in(one: Candidate, paths: set[str]) -> bool:
    return 2 * sum(entry.path in paths for entry in one.series.entries) > len(one)
