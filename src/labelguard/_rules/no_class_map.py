from labelguard._rules.base import Rule

RULE = Rule(
    name="no-class-map",
    severity="error",
    headline="the values were not checked",
    summary=(
        "The classes are not known, so the label values were not checked. The other checks ran. No config "
        "or baseline hides this finding. If it is the only error, the exit status is 2."
    ),
    why="The labels cannot say how many outputs the model has, or which value the loss ignores.",
    example="`labelguard scan data` on a folder of images and masks, without a config or a class file.",
    remedy="Pass --n-classes N, or --config with a file or a preset. `labelguard init` drafts a config.",
)
