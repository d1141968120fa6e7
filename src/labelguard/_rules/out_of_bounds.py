from labelguard._rules.base import Rule

RULE = Rule(
    name="out-of-bounds",
    severity="warning",
    spoils="object",
    headline="# <object leaves|objects leave> the image",
    summary="A box that leaves the image by more than one pixel, "
    "or a YOLO box or polygon by more than 0.01 or altogether.",
    why=(
        "Augmentation libraries refuse such boxes, and many of them point to a wrong image size or box "
        "format."
    ),
    example="A box ends at x = 700 in an image that is 640 wide.",
    remedy=(
        "Check that the object lies in the right place, and clip it to the image. `labelguard fix` clips the "
        "boxes that lie mostly inside, unless other findings put their numbers in doubt."
    ),
)
