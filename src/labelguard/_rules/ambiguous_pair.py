from labelguard._rules.base import Rule

RULE = Rule(
    name="ambiguous-pair",
    severity="error",
    headline="# <file has|files have> more than one partner",
    summary=(
        "Two labels for one image, two images for one label, a list's row that contradicts the names, or "
        "COCO images with different objects and one `file_name`."
    ),
    why=(
        "Which one the loader takes depends on the order of a listing, and a loader that pairs by position "
        "is shifted from there on. A list that was written from two such listings keeps the shift."
    ),
    example="Both `masks/a.png` and `masks/a.tif` match `images/a.jpg`.",
    remedy=(
        'Remove the spare file, or choose with a pattern such as `labels: "masks/{id}.png"`. '
        "In a list, correct the row, or rename the files if the row is right. "
        "In a COCO file, correct `file_name`, or merge the entries if they are one image."
    ),
)
