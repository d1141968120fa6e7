"""Finds Cityscapes train ids that went through the dataset's table again on disk.

A second pass keeps only the six train ids that are also raw ids of classes, and renumbers them 0 to 5.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.void import VOID, MaskPixels, class_pixels, has_much_void, summed

_CLASSES = 19
_ROAD = 0
_CAR_AFTER_TWO_PASSES = 4
_LAST_SURVIVOR = 5
_ENOUGH_CLASSES = 3
_WHOLE_SCENES = 0.9
"""The share of sound masks that must show a whole street, before single masks are judged."""
_LEAST_VOID = 0.25
"""A second pass makes void of road, sidewalk, buildings and sky, which cover more than this of a scene."""
_MOST_SIGNS = 0.1
"""The share of a scene that traffic signs may cover. A second pass gives them the id of the road."""
_REMAINS = (
    "that is what remains of Cityscapes' train ids after its table is applied a second time. Road and sky "
    "are gone, and cars are class 4"
)
EVERYWHERE = ("all",)


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.masks or not survey.dataset.whole or not _may_be_cityscapes(survey):
        return
    # Loaders without an ignore index make void class 19.
    if not has_much_void(survey, [_CLASSES]):
        return
    # A second pass takes that 19 for the raw id of traffic lights, and makes it 6.
    highest = _LAST_SURVIVOR + 1 if survey.config.n_classes == _CLASSES + 1 else _LAST_SURVIVOR
    low: list[MaskPixels] = []
    sound: list[MaskPixels] = []
    for mask in class_pixels(survey, [_CLASSES]):
        (low if max(mask.pixels, default=0) <= highest else sound).append(mask)
    complaint = f"are mostly void, and show only the ids 0 to 5: {_REMAINS}"
    if not sound and _look_converted_twice(low):
        yield Flaw(None, f"the masks {complaint}", offenders=EVERYWHERE)
        return
    splits = _whole_splits(low, sound)
    for split in splits:
        yield Flaw(None, f"the masks of {split} {complaint}", offenders=(split,))
    for path in _among_sound_masks([mask for mask in low if mask.sample.split not in splits], sound):
        yield Flaw(path, f"has much void and only ids up to 5, unlike the other masks: {_REMAINS}")


def _may_be_cityscapes(survey: Survey) -> bool:
    """True if the classes or the files' names are those of train ids, and the loader keeps the ids."""
    config = survey.config
    first_class = config.class_name(_ROAD).lower()
    if config.remap or first_class not in ("0", "road"):
        return False
    if config.n_classes == _CLASSES:
        return True
    if config.n_classes == _CLASSES + 1 and (first_class == "road" or _CLASSES in config.ignore_index):
        return True
    # Whoever names fewer classes has made train ids of their own.
    return first_class == "0" and all("_labelTrainIds." in sample.label for sample, _ in survey.masks)


def _look_converted_twice(masks: Sequence[MaskPixels]) -> bool:
    """True if the masks together are mostly void, with the ids of signs, plants, people and cars."""
    pixels = summed(masks)
    void = pixels.pop(VOID, 0)
    return (
        void > pixels.total()
        and len(pixels) >= _ENOUGH_CLASSES
        and _CAR_AFTER_TWO_PASSES in pixels
        and 2 * pixels[_ROAD] < pixels.total()
    )


def _whole_splits(low: Sequence[MaskPixels], sound: Sequence[MaskPixels]) -> list[str]:
    """Return the splits that have only masks of low ids, which look converted twice."""
    candidates = {mask.sample.split for mask in low} - {mask.sample.split for mask in sound}
    return [
        name
        for name in sorted(filter(None, candidates))
        if _look_converted_twice([mask for mask in low if mask.sample.split == name])
    ]


def _among_sound_masks(low: Sequence[MaskPixels], sound: Sequence[MaskPixels]) -> list[str]:
    """Return the paths of the masks of low ids that were converted twice.

    A crop or a sparse label may look the same, so the other masks must be whole streets, fully labeled.
    """
    suspects = [mask for mask in low if _has_void_for_road(mask.pixels)]
    others = [*sound, *(mask for mask in low if mask.pixels[VOID] <= _LEAST_VOID * mask.pixels.total())]
    scenes = sum(_ROAD in mask.pixels and 2 * mask.pixels[VOID] < mask.pixels.total() for mask in sound)
    if not scenes or scenes < _WHOLE_SCENES * len(others):
        return []
    if not _look_converted_twice(suspects) or not any(_look_converted_twice([mask]) for mask in suspects):
        return []
    return sorted(mask.sample.label for mask in suspects)


def _has_void_for_road(pixels: Counter[int]) -> bool:
    """True if a mask has much void and hardly any road, but still some other class."""
    total = pixels.total()
    return pixels[VOID] > _LEAST_VOID * total and pixels[_ROAD] < _MOST_SIGNS * total and max(pixels) > _ROAD


RULE = Rule(
    name="converted-twice",
    severity="error",
    check=check,
    headline="masks were converted twice",
    summary=(
        "Cityscapes masks that were converted to train ids twice: all masks, one split, or single files."
    ),
    why="Every value stays legal. 13 of the 19 classes become void, and the other six become other classes.",
    example="A conversion script ran twice on the same folder, and wrote over its input.",
    remedy=(
        "The lost classes cannot be restored. Make the train ids again, once, from the dataset's "
        "`*_labelIds.png`."
    ),
)
