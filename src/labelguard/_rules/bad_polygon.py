from labelguard._rules.base import Rule

RULE = Rule(
    name="bad-polygon",
    severity="error",
    headline="# <outline is|outlines are> broken",
    summary=(
        "A polygon with fewer than three points or an odd number of coordinates, a broken or inverted RLE, "
        "or a COCO outline that covers no pixel of its image."
    ),
    why=(
        "pycocotools takes a first polygon of four numbers for a box and crashes, and decodes a broken RLE "
        "into a wrong mask."
    ),
    example='`"segmentation": [[2, 2, 2, 8]]`.',
    remedy="Remove the outline or draw it again.",
)
