from labelguard._rules.base import Rule

RULE = Rule(
    name="bad-box",
    severity="error",
    headline="# <box has|boxes have> no area",
    summary=(
        "A box with a zero or negative width or height, one that was normalized twice, a COCO box "
        "completely outside its image, or an object in a mask that is one pixel wide or high."
    ),
    why=(
        "Box losses take a logarithm of the size or divide by it, which gives NaN. torchvision stops with "
        "`All bounding boxes should have positive height and width`."
    ),
    example="A click without a drag left a box with `xmin` equal to `xmax`.",
    remedy=(
        "Remove the box or draw it again. If there are many, check whether the export mixes up corners and "
        "sizes, or divides by the image's size once too often."
    ),
)
