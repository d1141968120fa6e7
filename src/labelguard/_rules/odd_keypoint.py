from labelguard._rules.base import Rule

RULE = Rule(
    name="odd-keypoint",
    severity="warning",
    spoils="object",
    headline="# <object has|objects have> a keypoint that is probably wrong",
    summary=(
        "A YOLO or COCO keypoint that is labeled at 0, 0 outside its box, or is visible and further from its "
        "box than half of the box's longer side. In YOLO, also a visibility above 2."
    ),
    why="The loss pulls the prediction to each keypoint whose visibility is not 0, wherever it lies.",
    example="A converter wrote `0 0 2` for the keypoints that were not labeled.",
    remedy=(
        "Move the keypoint onto its object. Write an absent one as `0 0 0`, for which YOLO's `kpt_shape` "
        "must end in 3."
    ),
)
