from labelguard._rules.base import Rule

RULE = Rule(
    name="annotation-field",
    severity="warning",
    headline="# <label has|labels have> annotations that some loaders drop or refuse",
    counts_labels=True,
    summary=(
        "A COCO annotation without `area`, `iscrowd` or `num_keypoints`, or with an `area` of 0, `ignore` or "
        "a quoted id. A LabelMe field that labelme's newer releases refuse. VOC XML without `<size>`, "
        "or with a size such as `640.0`."
    ),
    why=(
        "MMDetection silently drops an object whose `area` is 0. pycocotools needs `area` and `iscrowd` for "
        "scoring, so a run stops only after its first epoch. A missing field is therefore an error, except "
        "in a file of the training split. It is also an error if most of a file's objects are dropped. VOC "
        "XML without `<size>` stops Detectron2, and not torchvision or MMDetection, so it is a warning. A "
        "size that is no integer stops MMDetection too, and is an error."
    ),
    example='A converter writes `"area": 0` for every box.',
    remedy=(
        "Give each annotation an integer `id`, an `iscrowd` of 0 or 1, and its `area` in pixels, which for a "
        "box is width times height. Remove those that have `ignore`, or make them crowds. In LabelMe or "
        "VOC, add or correct the field that the message names."
    ),
)
