from labelguard._rules.base import Rule

RULE = Rule(
    name="out-of-bounds",
    severity="warning",
    spoils="object",
    headline="# <object is|objects are> partly or fully outside the image",
    summary=(
        "A box that is more than one pixel outside the image. In YOLO, a box or polygon that is more than "
        "0.01 outside it, or completely outside."
    ),
    why=(
        "Augmentation libraries refuse such boxes, and many of them point to a wrong image size or box "
        "format."
    ),
    example="A box ends at x = 700 in an image that is 640 wide.",
    remedy=(
        "Check that the object lies in the right place, and clip it to the image. `labelguard fix` clips "
        "the boxes that lie mostly inside, unless other findings suggest that their coordinates are wrong."
    ),
)
