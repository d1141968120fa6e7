"""LabelMe annotations: a JSON file of named shapes for each image, judged as labelme itself reads them."""

from typing import Any

from labelguard._formats.labelme.finding import claim, find, link
from labelguard._formats.labelme.reading import embedded_image, outlines, read, rewrite

__all__ = ["claim", "draw_mask", "embedded_image", "find", "link", "outlines", "read", "rewrite"]


def draw_mask(*arguments: Any) -> Any:
    """Call `drawing.draw_mask`, which loads NumPy and Pillow. A scan does without those."""
    from labelguard._formats.labelme import drawing

    return drawing.draw_mask(*arguments)
