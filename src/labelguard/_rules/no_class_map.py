from labelguard._rules.base import Rule

RULE = Rule(
    name="no-class-map",
    severity="error",
    headline="the values were not checked",
    summary=(
        "Neither a config nor the dataset says what the classes are, so only the checks that need no class "
        "map ran. No config or baseline hides it. Where it is the only error, the exit status is 2."
    ),
    why="The labels cannot say how many outputs the model has, or which value the loss ignores.",
    example="`labelguard scan data` on a folder of images and masks, without a config or a class file.",
    remedy="Pass --n-classes N, or --config with a file or a preset. `labelguard init` drafts a config.",
)
