from labelguard._rules.base import Rule

RULE = Rule(
    name="two-class-box",
    severity="warning",
    headline="# <object has|objects have> two classes",
    summary="Two objects in one image with different classes, nearly the same box, and the same outline.",
    why="The same pixels are taught as both classes, and most detectors can give them only one.",
    example="A box got its class corrected in a copy, and the old one stayed.",
    remedy=(
        "Remove the one with the wrong class. If objects are meant to have several classes, set "
        "`rules: {two-class-box: off}`."
    ),
)
