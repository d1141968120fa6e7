from labelguard._rules.base import Rule

RULE = Rule(
    name="outline-mismatch",
    severity="warning",
    spoils="object",
    headline="# <label has|labels have> outlines that are absent or away from their boxes",
    counts_labels=True,
    summary="A COCO object without an outline among objects that have one, or with one far outside its box.",
    why=(
        "A trainer of boxes does not notice. A trainer of masks stops at an empty `segmentation`, and learns "
        "an empty or a wrong mask from one that lies elsewhere. An absent outline is an error where at "
        "least half of the objects have one."
    ),
    example='A few objects were drawn with the box tool, and have `"segmentation": []`.',
    remedy=(
        "Draw those outlines again. If there are many, check the units and the box format of the export. If "
        "you train only on boxes, set `rules: {outline-mismatch: warning}`."
    ),
)
