from labelguard._rules.base import Rule

RULE = Rule(
    name="near-duplicate",
    severity="warning",
    headline="# <object is|objects are> labeled twice, in nearly the same place",
    summary=(
        "Two objects of one class in one image whose sides differ by less than 2% of their size, and whose "
        "outlines and keypoints, if they have any, are exactly the same."
    ),
    why="Trainers drop only exact copies. The model matches one of the two, and the other scores as a miss.",
    example="A model's suggestions were accepted on top of the boxes that were there.",
    remedy="Remove the copy. `labelguard fix` does that.",
)
