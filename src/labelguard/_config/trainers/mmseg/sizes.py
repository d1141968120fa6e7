"""The sizes that a pipeline's steps give a picture."""

import math
import re
from collections.abc import Iterable, Sequence

from labelguard._config.trainers.entries import Entry, NotKnown
from labelguard._config.trainers.mmseg.dataset_classes import type_name
from labelguard._model.shapes import Shape

_SIZING = re.compile("Resize|[Ss]cale|Mosaic|Crop|Pad")


def changes_size(step: Entry) -> bool:
    return bool(_SIZING.search(type_name(step)) or step["auto_bound"].value)


def sizes_after(
    steps: Sequence[Entry], shapes: Iterable[Shape], padding: Entry | None = None
) -> set[Shape] | None:
    """Return the heights and widths that these can come out as, or None if that is not known.

    Of a random range, the two ends stand for all. `padding` is a last step, or the data preprocessor.
    """
    sizes: set[Shape] = {shape for shape in shapes if len(shape) == 2}
    try:
        for step in filter(changes_size, steps):
            sizes = {new for size in sizes for new in _after(step, *size)}
        if padding:
            sizes = {_padded(size, padding) for size in sizes}
    except (NotKnown, ArithmeticError):
        return None
    return sizes


def smallest_view(steps: Sequence[Entry], shape: Shape) -> float:
    """Return the least share of a picture that the steps' crops leave."""
    sizing = [step for step in steps if type_name(step) != "Pad"]
    cropped = sizes_after(sizing, [shape])
    whole = sizes_after([step for step in sizing if type_name(step) != "RandomCrop"], [shape])
    if not cropped or not whole:
        return 1
    return min(map(math.prod, cropped)) / max(1, *map(math.prod, whole))


def _sides(entry: Entry) -> tuple[int, int]:
    """Return a size in the order of the config, where one number stands for a square."""
    if not entry.is_list:
        return entry.integer(), entry.integer()
    if entry.length() != 2:
        entry.reject("two numbers")
    first, second = entry.each()
    return first.integer(), second.integer()


def _padded(size: Shape, step: Entry) -> Shape:
    """Return the size after a data preprocessor, or after the step Pad."""
    if step["size_divisor"].is_given:
        divisor = step["size_divisor"].integer()
        return tuple(math.ceil(side / divisor) * divisor for side in size)
    least = _sides(step["size"])
    # Pad takes the width first, except in 0.x, which alone has a `seg_pad_val`.
    if type_name(step) == "Pad" and not step["seg_pad_val"].is_given:
        least = least[::-1]
    return tuple(map(max, size, least))


def _after(step: Entry, height: int, width: int) -> list[Shape]:
    name = type_name(step)
    if name == "RandomCrop":
        return [tuple(map(min, (height, width), _sides(step["crop_size"])))]
    if name == "Pad":
        return [_padded((height, width), step)]
    if name not in ("Resize", "RandomResize", "RandomChoiceResize") or step["resize_type"].is_given:
        step["type"].reject("a step whose sizes are known")
    sizes: list[Shape] = []
    for across, down in _scales(step):
        if step["keep_ratio"].truth():
            factor = min(max(across, down) / max(height, width), min(across, down) / min(height, width))
            sizes.append((int(height * factor + 0.5), int(width * factor + 0.5)))
        else:
            sizes.append((down, across))
    return sizes


def _scales(step: Entry) -> list[tuple[int, int]]:
    """Return the widths and heights that a resizing step chooses from."""
    if isinstance(step["scales"].value, list):
        return list(map(_sides, step["scales"].each()))
    across, down = _sides(step["scale"])
    ratios = [ratio.number() for ratio in step["ratio_range"].each()] or [1]
    return [(int(across * ratio), int(down * ratio)) for ratio in ratios]
