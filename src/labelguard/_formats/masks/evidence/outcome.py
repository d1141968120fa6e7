"""Turns the chosen series into files and their pairing."""

from collections.abc import Sequence
from dataclasses import replace

from labelguard._discover.names import normalized
from labelguard._discover.pairing import Pairing
from labelguard._discover.series import Entry, Series, files_of
from labelguard._formats.masks.evidence.clues import Candidate
from labelguard._formats.masks.evidence.matching import MaskSet
from labelguard._formats.masks.sorting import Sorting


def sorting_of(
    chosen: Sequence[MaskSet],
    masks: Sequence[Candidate],
    more_images: Sequence[Candidate],
    by_names: Sorting,
) -> Sorting:
    """Return the sorting in which the chosen sets pair as they were found to, and the rest by their names."""
    matches = [match for one in chosen for match in one.matches]
    bands = dict.fromkeys(match.images.series for one in chosen for match in one.bands)
    firsts = list(
        dict.fromkeys([*(match.images.series for match in matches), *(one.series for one in more_images)])
    )
    mask_files = files_of([one.series for one in masks])
    layout = by_names.layout
    lone_bands = [Series(one.images.series.template, _lone_bands(one)) for one in chosen]
    labels, images = layout.members(mask_files), layout.members(files_of([*firsts, *lone_bands]))
    partners = _partners_by_names(by_names.pairing, {image.path for image in images})
    pairing = Pairing(labels, images, [])
    pairing.by_channel = by_names.pairing.by_channel or any(
        match.link.image_key.kept == "channel" for match in matches
    )
    for one in chosen:
        partners.update(_partners_in(one, pairing))
    pairing.partners = [partners.get(label.path, ()) for label in labels]
    return replace(
        by_names, labels=mask_files, images=files_of([*firsts, *bands]), pairing=pairing, error=None
    )


def _lone_bands(one: MaskSet) -> list[Entry]:
    """Return an image of each sample that has only further bands, so that it is one finding."""
    if not one.bands:
        return []
    seen: set[tuple[tuple[str, ...], str]] = set()
    lone = []
    for match in (one.matches[0], *one.bands):
        paired = {image for images in match.link.pairs.values() for image in images}
        for image in match.images.series.entries:
            sample = image.case, normalized(match.link.image_key.of(image))
            if match in one.bands and image not in paired and sample not in seen:
                lone.append(image)
            seen.add(sample)
    return lone


def _partners_by_names(pairing: Pairing, images: set[str]) -> dict[str, tuple[str, ...]]:
    return {
        label.path: tuple(filter(images.__contains__, partners))
        for label, partners in zip(pairing.labels, pairing.partners)
    }


def _partners_in(one: MaskSet, pairing: Pairing) -> dict[str, tuple[str, ...]]:
    """Return the images of each mask, and record in the pairing which have bands and which lack one."""
    partners = {}
    for mask, firsts in one.pairs.items():
        images = list(firsts)
        for band in one.bands:
            images += band.link.partners(mask)
            if not band.link.partners(mask) and mask in one.matches[0].link.pairs:
                pairing.lacking[mask.path] = band.images.series.entries[0].path
        if one.bands and len(images) <= len(one.bands) + 1 and len(firsts) == 1:
            pairing.with_bands.add(mask.path)
        partners[mask.path] = tuple(image.path for image in images)
    return partners
