from labelguard._rules.base import Rule

RULE = Rule(
    name="duplicate-id",
    severity="error",
    headline="# <id is|ids are> used twice",
    summary="COCO image, category or annotation ids that repeat.",
    why="pycocotools keeps the last entry for each id, so objects vanish or land on another image.",
    example="Two exports were joined, and both number from 1.",
    remedy="Number the entries again, and update the references to them.",
)
