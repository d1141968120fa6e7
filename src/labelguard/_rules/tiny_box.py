from labelguard._rules.base import Rule

RULE = Rule(
    name="tiny-box",
    severity="warning",
    spoils="object",
    headline="# <box is|boxes are> smaller than a pixel",
    summary="A box with a side of less than one pixel of its image.",
    why="It shows nothing to learn. Trainers drop it when they augment, and score it as a miss.",
    example="Widths and heights were divided by the image's size twice.",
    remedy="Remove the box or draw it again. If there are many, check how the export scales their sizes.",
)
