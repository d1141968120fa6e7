from labelguard._rules.base import Rule

RULE = Rule(
    name="ambiguous-pair",
    severity="error",
    headline="# <file matches|files match> more than one image or label",
    summary=(
        "Two labels for one image, two images for one label, a list's row that contradicts the names, or "
        "COCO images with different objects and one `file_name`."
    ),
    why=(
        "The loader takes whichever file is listed first. If it pairs files by position, every later image "
        "gets the wrong label."
    ),
    example="Both `masks/a.png` and `masks/a.tif` match `images/a.jpg`.",
    remedy=(
        'Remove the extra file, or choose with a pattern such as `labels: "masks/{id}.png"`. '
        "In a list, correct the row, or rename the files if the row is right. "
        "In a COCO file, correct `file_name`, or merge the entries if they are one image."
    ),
)
