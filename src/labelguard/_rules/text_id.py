from labelguard._rules.base import Rule

RULE = Rule(
    name="text-id",
    severity="error",
    headline="# <entry has|entries have> text where an integer id belongs",
    summary="COCO image ids that are text, or annotation ids that are not numbers.",
    why=(
        "pycocotools takes a text id for a list of letters, so a loader that asks for one image's objects "
        "gets none and trains on background. Its scoring stops at such an annotation id."
    ),
    example='An export uses the file\'s stem as the id: `"id": "im1"`.',
    remedy="Number the images and the annotations with integers from 1, and update each `image_id`.",
)
