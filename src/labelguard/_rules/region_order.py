from labelguard._rules.base import Rule

RULE = Rule(
    name="region-order",
    severity="warning",
    headline="# <region is|regions are> predicted as the wrong class",
    summary="A `regions_class_order` in nnU-Net's dataset.json that paints a region with a wrong id.",
    why=(
        "nnU-Net paints the predicted regions one over another, each with its id in `regions_class_order`. "
        "Training looks fine, but the predictions and the final validation scores are wrong."
    ),
    example='`"whole": [1, 2], "core": 1` with the order `[1, 2]` swaps the classes. It must be `[2, 1]`.',
    remedy=(
        "List the regions from the outermost to the innermost, and give each the id that is left of it when "
        "the later ones are taken away."
    ),
)
