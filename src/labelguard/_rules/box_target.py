from labelguard._rules.base import Rule

RULE = Rule(
    name="box-target",
    severity="error",
    headline="# <target has|targets have> boxes and class ids that a detector cannot use",
    summary=(
        "For `probe`: a target with more or fewer class ids than boxes. Under torchvision's keys, also float "
        "`labels`, and `boxes` of the shape [0]."
    ),
    why="The detector stops, or gives each box the class of another.",
    example="A crop removes a box and leaves its id.",
    remedy="Have the loader give boxes of the shape [N, 4] and N ids of the type int64, also where N is 0.",
)
