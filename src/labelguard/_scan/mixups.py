"""Finds the samples in which one picture stands in the place of the other, although all values are legal.

No look at a mask alone tells a photograph from an unsure probability map, so each is held against its image.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import filterfalse

from labelguard._discover.pairing.candidates import ROUGHNESS_LIMITS
from labelguard._model.facts import Facts, LookFacts, MaskFacts, PixelFacts
from labelguard._model.flaws import Flaw
from labelguard._model.levels import COMMON_VALUES, PHOTO_ROUGHNESS, SAME_LEVEL
from labelguard._model.request import Request
from labelguard._survey import Survey

_Pair = tuple[str, str]
"""An image and its mask."""

_FIRST_BATCH = 4
"""So many of the likeliest pairs show whether a dataset has the fault at all."""


def find_photos_as_masks(survey: Survey) -> list[Flaw]:
    """Return a flaw for each photograph that is read as a mask, where the sample's image shows it."""
    config = survey.config
    # Only these steps make every value of a photograph legal.
    if (config.threshold is None and config.remap_default is None) or config.is_off("photo-as-mask"):
        return []
    suspects = {
        (sample.images[0], sample.label): share
        for sample, facts in survey.masks
        if sample.images and (share := _rare_share(facts)) > PHOTO_ROUGHNESS
    }
    return list(_likeliest_first(survey, suspects, partial(_photos_among, survey)))


def find_resaved_masks(survey: Survey, thumbnails: Mapping[str, bytes] | None = None) -> list[Flaw]:
    """Return a flaw for each image that shows just what its mask does: of these, or of those of `--deep`."""
    if not survey.masks or survey.config.is_off("mask-as-image"):
        return []
    from labelguard._rasters.thumbnail import flat_share

    if thumbnails is None:
        thumbnails = _thumbnails(survey.deep["pixels"])
    suspects = {
        (image, sample.label): flat_share(thumbnails[image])
        for sample in survey.masks.samples
        for image in sample.images
        if image in thumbnails
    }

    masks = {sample.label: facts for sample, facts in survey.masks}

    def copies_among(pairs: Sequence[_Pair]) -> Iterator[Flaw]:
        # The facts spare most masks from being decoded.
        pairs = [(image, mask) for image, mask in pairs if _may_show(thumbnails[image], masks[mask])]
        for image, mask in _showing_the_same(survey, pairs):
            yield Flaw(image, f"is a copy of its mask, {mask}", rule="mask-as-image", files=(mask,))

    return list(_likeliest_first(survey, suspects, copies_among))


def _may_show(thumbnail: bytes, mask: MaskFacts) -> bool:
    """False if a mask of plain grays is, on the whole, much brighter or darker than a picture."""
    from labelguard._rasters.thumbnail import mean_level

    if (mask.channels, mask.dtype, len(mask.shape)) != (1, "uint8", 2) or mask.palette or not mask.complete:
        return True
    mean = sum(int(value) * count for value, count in zip(mask.stored, mask.counts)) / sum(mask.counts)
    return abs(mean - mean_level(thumbnail)) <= SAME_LEVEL


def _likeliest_first(
    survey: Survey, suspects: Mapping[_Pair, float], check: Callable[[Sequence[_Pair]], Iterator[Flaw]]
) -> Iterator[Flaw]:
    """Check a few pairs with the highest scores, and the others only if one of those has the flaw."""
    known = (flaw for flaw in survey.dataset.flaws if flaw.rule in ("mask-as-image", "photo-as-mask"))
    reported = {path for flaw in known for path in (flaw.path, *flaw.files)}
    pairs = [pair for pair in suspects if pair[0] != pair[1] and reported.isdisjoint(pair)]
    pairs.sort(key=suspects.__getitem__, reverse=True)
    if pairs and (flaws := list(check(pairs[:_FIRST_BATCH]))):
        yield from flaws
        yield from check(pairs[_FIRST_BATCH:])


def _rare_share(facts: MaskFacts) -> float:
    """Return the share of pixels with a rare value, which a mask's roughness cannot exceed."""
    if not facts.complete:
        # Countless floats are probabilities, and countless colors or integers may be a photograph.
        return 0 if facts.dtype.startswith("float") else 1
    if len(facts.stored) <= COMMON_VALUES:
        return 0
    counts = facts.counts
    pixels, commonest = sum(counts), max(counts)
    # That settles most soft masks without sorting.
    if commonest >= (1 - PHOTO_ROUGHNESS) * pixels:
        return 0
    return sum(sorted(counts)[:-COMMON_VALUES]) / pixels


def _photos_among(survey: Survey, pairs: Sequence[_Pair]) -> Iterator[Flaw]:
    exchanged = _exchanged(survey, pairs)
    for image, mask in exchanged:
        message = f"looks like a photograph, and its image {image} like a mask"
        yield Flaw(mask, message, rule="photo-as-mask", files=(image,))
    others = list(filterfalse(set(exchanged).__contains__, pairs))
    for image, mask in _showing_the_same(survey, others):
        yield Flaw(mask, f"is a copy of its image, {image}", rule="photo-as-mask", files=(image,))


def _exchanged(survey: Survey, pairs: Sequence[_Pair]) -> list[_Pair]:
    """Return the pairs whose mask can only be the image, and whose image can be the mask."""
    looks = _measure(survey, [path for pair in pairs for path in pair], "look")
    roughness = {path: facts.roughness for path, facts in looks.items() if type(facts) is LookFacts}
    suspects = [
        (image, mask)
        for image, mask in pairs
        if roughness.get(mask, 0) > PHOTO_ROUGHNESS and roughness.get(image, 1) <= ROUGHNESS_LIMITS[-1]
    ]
    # A drawing with a noisy probability map looks the same. But the drawing has many values, and the map
    # has no colors.
    colorful = {sample.label for sample, facts in survey.masks if facts.channels > 2 and not facts.complete}
    sure = {image for image, mask in suspects if mask in colorful and roughness[image] <= ROUGHNESS_LIMITS[0]}
    as_masks = _measure(survey, [image for image, _ in suspects if image not in sure], "masks")
    return [(image, mask) for image, mask in suspects if image in sure or _is_sharp(as_masks[image])]


def _is_sharp(facts: Facts) -> bool:
    """True for a picture of few values, or of black and white with the noise of JPEG or a soft rim."""
    if type(facts) is not MaskFacts:
        return False
    if len(facts.stored) <= COMMON_VALUES or facts.dtype != "uint8":
        return 0 < len(facts.stored) <= COMMON_VALUES
    # The lowest byte of a packed gray is its level.
    levels = [(int(value) % 256, count) for value, count in zip(facts.stored, facts.counts)]
    black = sum(count for level, count in levels if level <= SAME_LEVEL)
    white = sum(count for level, count in levels if level >= 255 - SAME_LEVEL)
    return sum(facts.counts) - black - white < min(black, white)


def _showing_the_same(survey: Survey, pairs: Sequence[_Pair]) -> list[_Pair]:
    """Return the pairs whose two files are the same picture in gray."""
    from labelguard._rasters.thumbnail import have_same_grays

    decoded = survey.deep.get("pixels", {})
    paths = [path for pair in pairs for path in pair]
    found = _thumbnails({path: decoded[path] for path in paths if path in decoded})
    found |= _thumbnails(_measure(survey, [path for path in paths if path not in decoded], "pixels"))
    return [
        (image, mask)
        for image, mask in pairs
        if image in found and mask in found and have_same_grays(found[image], found[mask])
    ]


def _thumbnails(measured: Mapping[str, Facts]) -> dict[str, bytes]:
    pictures = ((path, facts) for path, facts in measured.items() if type(facts) is PixelFacts)
    return {path: facts.thumbnail for path, facts in pictures if facts.thumbnail}


def _measure(survey: Survey, paths: Sequence[str], kind: str) -> dict[str, Facts]:
    request = Request(kind, max_pixels=survey.config.max_pixels)
    return dict(zip(paths, survey.measure_again(paths, request))) if paths else {}
