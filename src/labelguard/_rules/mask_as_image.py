from labelguard._rules.base import Rule

RULE = Rule(
    name="mask-as-image",
    severity="error",
    headline="# <image is a copy of its mask|images are copies of their masks>",
    summary=(
        "An image with the same bytes as its own mask, unless both are blank. With `--deep`, also its mask "
        "saved again in other channels or another file type."
    ),
    why="The model is shown the answer, so it scores well and learns nothing about real images.",
    example="A script has copied the masks into the folder of the images, under the same names.",
    remedy="Restore the images from their source.",
)
