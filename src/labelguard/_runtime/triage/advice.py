"""The next step for each verdict. A line that starts with a space is a command to paste."""

from collections.abc import Mapping

_FIND_OUT = (
    "Run one batch on the CPU, where a bad label gives a plain error. "
    "Or get the failing kernel's own line with:\n"
    "  CUDA_LAUNCH_BLOCKING=1 python train.py > train.log 2>&1\n"
    "A notebook hides that line, so run a script. "
    "A crash after some good steps hints at the data, and one in the first convolution at the environment. "
    "To rule the labels out:\n"
    "  labelguard scan DATASET --n-classes N"
)
_AT_RUN_TIME = (
    "check what the loader yields, or wrap the loss with `labelguard.torch.guard(loss)`:\n"
    "  labelguard probe MODULE:FACTORY --n-classes {classes}"
)
_ADVICE = {
    "undetermined": _FIND_OUT,
    "unknown": "Make sure that the log holds standard error, up to the crash. " + _FIND_OUT,
    "environment": (
        "The labels are not the cause. "
        "Install a build of the framework whose CUDA fits your GPU and driver. To see what you have:\n"
        "  python -m torch.utils.collect_env"
    ),
    "memory": (
        "The labels are not the cause. Lower the batch size, the crop size or the number of workers, "
        "and see whether another process holds the memory."
    ),
    "diverged": (
        "Training has probably diverged, so that the model's outputs are NaN or infinite. "
        "Lower the learning rate, clip the gradients, and try without mixed precision. "
        "If it fails in the first steps, or always on one batch, rule out empty or oversized boxes:\n"
        "  labelguard scan DATASET"
    ),
    "short-polygon": "Find the annotations whose `segmentation` is too short:\n  labelguard scan DATASET",
    "bad-rle": "Find the annotations whose `counts` do not add up:\n  labelguard scan DATASET",
    "no-labels": "See where it looks for them, and where they are:\n  labelguard scan --config data.yaml",
    "class-folders": (
        "Class ids follow the sorted names of the folders, so a stray or missing folder shifts them. "
        "Compare the splits:\n"
        "  labelguard scan DATASET --label-format classification"
    ),
    "other-task": (
        "Train a detector on these labels, or export them again for the model's task. "
        "To find the rows that do not fit, with `segment` or `obb` for TASK:\n"
        "  labelguard scan --config data.yaml --set task=TASK"
    ),
    "bad-field": "Find the annotations whose field is missing or wrong:\n  labelguard scan DATASET",
    "no-usable-objects": (
        "It drops images that have no annotation, or only those with `iscrowd: 1`, "
        "and annotations without a valid polygon. See what the file holds:\n"
        "  labelguard scan DATASET"
    ),
    "negative-loss": (
        "The usual cause is masks of 0 and 255 in a binary loss, above all if the loss falls below -1 "
        "or an IoU or Dice score rises above 1. To see whether yours are:\n"
        "  labelguard scan DATASET --n-classes 2\n"
        "If they are clean, " + _AT_RUN_TIME.format(classes=2) + "\n"
        "Some losses are negative by design, such as -Dice and the log-likelihood of a density. "
        "NLLLoss is negative when it gets no log-probabilities."
    ),
    "no-samples": (
        "mmdet drops every object whose class is not in the config's `metainfo` or `classes`, "
        "and then every image without objects. Check the config's paths, "
        "and compare its class names, letter for letter, with those that this prints:\n"
        "  labelguard stats DATASET"
    ),
    "not-labels": (
        "The labels are not the cause. Look at the model and its input, where the traceback points."
    ),
}
_VOC_GRAYS = (38, 75, 113, 147, 220)
_LARGEST_16_BIT_VALUE = 65_535
_LARGEST_CITYSCAPES_ID = 33
_CITYSCAPES_CLASS_COUNTS = (19, 20)
_SMALLEST_INSTANCE_ID = 1000


def advise(verdict: str, numbers: Mapping[str, int], *, is_wrong_form: bool = False) -> str:
    """Return the next step for a verdict. `numbers` has the `value` and `classes` that the log gave."""
    if verdict != "labels":
        return _ADVICE[verdict]
    value = numbers.get("value")
    classes = numbers.get("classes")
    at_run_time = _AT_RUN_TIME.format(classes=classes or "N")
    scan = f"  labelguard scan DATASET --n-classes {classes or 'N'}"
    if value is not None and not 0 <= value <= _LARGEST_16_BIT_VALUE:
        return (
            f"No 8- or 16-bit mask can hold {value}, so it probably arises after loading: "
            f"in a transform, in padding or in memory. To catch it, {at_run_time}\n"
            f"If your labels are 32-bit files or text, also run:\n{scan}"
        )
    opening = "Find the files"
    if is_wrong_form:
        opening = "Check the files' channels and sizes"
    advice = f"{opening}:\n{scan}\nIf they are clean, {at_run_time}"
    if value is None:
        return advice
    return f"{_likely_origin(value, classes)} {advice}"


def _likely_origin(value: int, classes: int | None) -> str:
    """Return a sentence on where an illegal target value probably comes from."""
    if value == 255:
        return (
            "255 is void where the loss has no `ignore_index=255`, "
            "or the foreground of a mask saved as 0 and 255."
        )
    if value == classes:
        return (
            f"{value} equals the number of classes: "
            "the ids count from 1, or the model has one output too few."
        )
    if value in _VOC_GRAYS:
        return f"{value} is the brightness of a PASCAL VOC color: a palette mask was converted to gray."
    if value >= _SMALLEST_INSTANCE_ID:
        return f"{value} may be an instance id, or a 16-bit nodata value."
    if classes is not None and value <= _LARGEST_CITYSCAPES_ID:
        if classes in _CITYSCAPES_CLASS_COUNTS:
            return f"{value} may be a raw Cityscapes id (0-33), which was not mapped to a train id."
        return (
            f"{value} is past the last class id, {classes - 1}: "
            "the labels were made for a longer class list, or their ids have gaps."
        )
    if value <= _LARGEST_CITYSCAPES_ID:
        return (
            f"{value} may be your number of classes, with ids that count from 1, "
            "or a raw Cityscapes id (0-33)."
        )
    return f"{value} may be a gray level, a raw id, or a value that resizing invented."
