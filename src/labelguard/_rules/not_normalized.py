from labelguard._rules.base import Rule

RULE = Rule(
    name="not-normalized",
    severity="error",
    headline="# <row has|rows have> coordinates outside 0 to 1",
    summary="A YOLO box, keypoint or polygon whose position or size lies outside [-0.01, 1.01].",
    why="Ultralytics drops the whole image with a warning that scrolls past, and trains on what is left.",
    example="`0 320 240 100 80` is in pixels.",
    remedy=(
        "If the numbers are pixels, divide x and width by the image's width, and y and height by its height. "
        "If they lie just past the edge, clip them to 0 to 1."
    ),
)
