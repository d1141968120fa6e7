from labelguard._rules.base import Rule

RULE = Rule(
    name="ambiguous-pair",
    severity="error",
    headline="# <file has|files have> more than one partner",
    summary="Two labels for one image, or two images for one label.",
    why=(
        "Which one the loader takes depends on the order of a listing, and a loader that pairs by position "
        "is shifted from there on."
    ),
    example="Both `masks/a.png` and `masks/a.tif` match `images/a.jpg`.",
    remedy='Remove the spare file, or choose with a pattern such as `labels: "masks/{id}.png"`.',
)
