from labelguard._rules.base import Rule

RULE = Rule(
    name="duplicate-row",
    severity="warning",
    headline="# <object is|objects are> labeled twice",
    summary="The same object twice in one image.",
    why=(
        "Some trainers drop the copy. Others count it as a second object, which the model is scored as "
        "missing."
    ),
    example="A converter ran twice and appended to its output.",
    remedy="Remove the copy. `labelguard fix` does that.",
)
