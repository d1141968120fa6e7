from labelguard._rules.base import Rule

RULE = Rule(
    name="box-before-outline",
    severity="warning",
    spoils="object",
    headline="# <row has|rows have> a box before the polygon",
    summary="A YOLO row whose first four numbers are the center and the size of the polygon after them.",
    why=(
        "The trainer takes the center and the size for corners, so the object gets a wrong polygon and a "
        "wrong box."
    ),
    example="A converter wrote COCO's `bbox` and then its `segmentation` into each row.",
    remedy="Remove the four numbers after the class id. If the points are keypoints, set `kpt_shape`.",
)
