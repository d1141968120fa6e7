from labelguard._rules.base import Rule

RULE = Rule(
    name="zero-id",
    severity="warning",
    headline="# <annotation has|annotations have> the id 0",
    summary="A COCO annotation with the id 0.",
    why="pycocotools uses 0 to mean no match, so it scores that object as missed even when it was found.",
    example="An export numbers its annotations from 0.",
    remedy="Number the annotations from 1.",
)
