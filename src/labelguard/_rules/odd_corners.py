from labelguard._rules.base import Rule

RULE = Rule(
    name="odd-corners",
    severity="warning",
    spoils="object",
    headline="# <row has|rows have> corners that do not form a box",
    summary=(
        "A YOLO row of four corners whose sides cross or lie on one line. Under the `task` obb, also one "
        "that is not convex, or with another number of corners."
    ),
    why=(
        "The task obb trains on the smallest rectangle around the points, whatever they are. The task "
        "segment fills crossed sides as two triangles."
    ),
    example="The corners were written row by row: top left, top right, bottom left, bottom right.",
    remedy="Give the four corners in their order around the object.",
)
