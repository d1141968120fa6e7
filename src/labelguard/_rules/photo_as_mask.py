from labelguard._rules.base import Rule

RULE = Rule(
    name="photo-as-mask",
    severity="error",
    headline="# <mask is a photograph|masks are photographs>",
    summary=(
        "With `threshold` or `remap_default`: a mask that is a copy of its own image, or that looks like a "
        "photograph while its image looks like a mask."
    ),
    why="The loader makes every value legal, so nothing crashes, and the model learns brightness.",
    example="The images and the masks of `val` were saved into each other's folders.",
    remedy="Put the right masks back, or name the folders with `--labels` and `--images`.",
)
