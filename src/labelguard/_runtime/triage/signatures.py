"""The error texts that `triage` knows, and the verdict that each points to.

A text matches in any letter case, and with any punctuation or line breaks between its words.
`{value}`, `{classes}` and `{negative}` take numbers, and `...` skips a short stretch. A name in quotes at the
end of a text matches only as a whole, and a name before a final `(` only as a call.
"""

from enum import IntEnum
from typing import NamedTuple


class Weight(IntEnum):
    """How much a signature proves. A kernel's own assertion outranks the exception that surfaces later."""

    CONTEXT = 0
    HINT = 1
    SYMPTOM = 2
    LIKELY = 3
    STATED = 4
    ASSERTED = 5


class Signature(NamedTuple):
    """A group of error texts with one meaning and one verdict."""

    verdict: str
    weight: Weight
    meaning: str
    texts: tuple[str, ...]
    needs_context: bool = False
    """It counts only if the log also speaks of a loss or of one-hot targets."""
    is_wrong_form: bool = False
    """The target's channels, size or type are wrong, and not its values."""
    is_device_assert: bool = False
    """A kernel ran and failed an assertion, so a CUDA build too old for the GPU is not the cause."""
    advice: str | None = None
    """The key of its advice, where the verdict's own does not fit."""


# The source lines with which Keras, and hand-written code, make one-hot targets in NumPy.
_ONE_HOT_STEPS = ("to_categorical", "categorical[np.arange(", "one_hot", "np.eye(")
_COCO_FIELDS = ("bbox", "area", "iscrowd", "segmentation", "category_id", "annotations", "categories")
_VOC_FIELDS = ("difficult", "bndbox", "xmin", "ymin", "xmax", "ymax")
_XML_FAILURES = ("invalid literal for int()", "'NoneType' object has no attribute 'text'")

SIGNATURES = (
    Signature(
        "labels",
        Weight.ASSERTED,
        "A target value is neither a class nor the ignore index.",
        (
            "t >= 0 && t < n_classes",
            "cur_target >= 0 && cur_target < n_classes",
            "Target {value} is out of bounds",
            "target_k >= 0 && target_k < dim",
            "device-side assert triggered at ... ClassNLLCriterion",
            "Class values must be smaller than num_classes",
            "Class values must be non-negative",
            "Received a label value of {value} which is outside the valid range of [0, {classes})",
            "`labels` out of bound",
            "Detected more unique values in `target` than",
            # Paddle
            "The value of label ... expected >= 0 and < {classes}, or == ... but got {value}",
            "The value of label ... expected >= 0 and <",
            "Target {value} is out of upper bound",
            "Target {value} is out of lower bound",
            "label value should less than the shape of axis dimension ... received label value as {value}",
            "label value should less than the shape of axis dimension",
            "label value should >= 0 when label",
            "is out of class_dimension's",
            "label should not out of bound",
            "label >= 0 && label < feature_size_",
            "label[i] >= 0 && label[i] < D",
            "p_in_data[idx] >= 0 && p_in_data[idx] < depth",
            "Illegal index value, Input(input) value should be",
        ),
    ),
    Signature(
        "labels",
        Weight.ASSERTED,
        "A binary loss got a target outside 0 to 1, most often a mask of 0 and 255.",
        (
            "target_val >= zero && target_val <= one",
            "all elements of target should be between 0 and 1",
        ),
    ),
    Signature(
        "labels",
        Weight.ASSERTED,
        "The trainer's own check refused a label.",
        (
            "Label class {value} exceeds nc={classes}",
            "Label class {value} exceeds dataset class count {classes}",
            "Label class {value} exceeds",
            "non-normalized or out of bounds coordinate",
            "negative label values",
            "labels require ... columns",
            "non-integer class labels",
            "are not dataset class ids or 255 ignore",
            "mask size ... does not match image size",
            "Wrong annotation: class_id",
            "All bounding boxes should have positive height and width",
            "Annotation ids ... are not unique",
            "Unexpected labels found in file",
            "contained unexpected labels",
            "Shape mismatch between segmentation and",
            "Spacing mismatch between segmentation and",
            "does not match the geometry of the label",
            "Segmentation contains NaN pixel values",
            "File list format incorrect",
            "Got an invalid category_id={value}",
            "Cannot create a polygon from",
            "x_max is less than or equal to x_min for bbox",
            "y_max is less than or equal to y_min for bbox",
            "for bbox ... to be in the range [0.0, 1.0]",
        ),
    ),
    Signature(
        "labels",
        Weight.STATED,
        "The target has the wrong channels, size or type for the loss.",
        (
            "only batches of spatial targets supported",
            "size mismatch (got input:",
            "input and target batch or spatial sizes don't match",
            "expected scalar type Long but found",
            "Expected object of scalar type Long but got ... target",
            "expected target dtype to be Long or Byte",
            "Expected floating point type for target with class probabilities",
            "multi-target not supported",
            "must be the same as input size",
            "nll_loss_forward_reduce_cuda_kernel ... not implemented for",
            "Expected target size ... got",
            "Using a target size ... different to the input size",
            "Found dtype Long but expected Float",
            "Found dtype Double but expected Float",
            "Found dtype Byte but expected Float",
            "Found dtype Int but expected Float",
            "Found dtype Bool but expected Float",
            "result type Float can't be cast to the desired output type",
            "ignore_index is not supported for floating point target",
            "one_hot is only applicable to index tensor",
        ),
        is_wrong_form=True,
    ),
    Signature(
        "labels",
        Weight.STATED,
        "The target and the model's output differ in length: one of the two was reshaped wrongly.",
        ("Expected input batch_size ... to match target batch_size",),
        is_wrong_form=True,
    ),
    Signature(
        "labels",
        Weight.STATED,
        "The loss has another number of class weights than the model has classes.",
        (
            "weight tensor should be defined either for all {classes} classes",
            "weight tensor should be defined either for all or no classes",
            "The number of weights = ... must be the same as the number of classes = {classes}",
        ),
    ),
    Signature(
        "labels",
        Weight.LIKELY,
        "Probably a label has another size than the prediction for its image.",
        ("The shape of the mask ... does not match the shape of the indexed tensor",),
        needs_context=True,
        is_wrong_form=True,
    ),
    Signature(
        "labels",
        Weight.STATED,
        "Ultralytics found no label for the images of a split.",
        ("No labels found in",),
        advice="no-labels",
    ),
    Signature(
        "labels",
        Weight.STATED,
        "A one-hot step got a class id that it has no column for.",
        tuple(
            f"{step} ... index {{value}} is out of bounds for axis ... with size {{classes}}"
            for step in _ONE_HOT_STEPS
        ),
    ),
    Signature(
        "labels",
        Weight.STATED,
        "The class folders are missing, empty or not the same in each split.",
        (
            "images in ... requires {classes} classes, not",
            "Found no valid file for the classes",
            "Couldn't find any class folder in",
        ),
        advice="class-folders",
    ),
    Signature(
        "labels",
        Weight.STATED,
        "The model needs outlines or oriented boxes, and the label rows are of another task.",
        ("segment dataset incorrectly formatted", "OBB dataset incorrectly formatted"),
        advice="other-task",
    ),
    Signature(
        "labels",
        Weight.LIKELY,
        "Probably a COCO file or annotation lacks a field that the loader reads.",
        tuple(f"KeyError: '{field}'" for field in _COCO_FIELDS),
        advice="bad-field",
    ),
    Signature(
        "labels",
        Weight.LIKELY,
        "Probably a VOC object lacks a field, or has a word or a fraction where the loader wants an integer.",
        tuple(f"{field} ... {failure}" for field in _VOC_FIELDS for failure in _XML_FAILURES),
        advice="bad-field",
    ),
    Signature(
        "labels",
        Weight.STATED,
        "Detectron2 has no image left with an object that it can train on.",
        ("images with no usable annotations. 0 images left", "AssertionError: No valid data found in"),
        advice="no-usable-objects",
    ),
    Signature(
        "labels",
        Weight.STATED,
        "pycocotools got a run-length mask that does not fit its size.",
        ("Invalid RLE mask representation",),
        advice="bad-rle",
    ),
    Signature(
        "labels",
        Weight.ASSERTED,
        "A target box has a negative or NaN width or height.",
        (
            # DETR and its descendants compare predictions, `boxes1`, with targets, `boxes2`.
            "boxes2[:, :2]).all() AssertionError",
            "boxes2[:, :2]).all(), boxes2 AssertionError",
            "ValueError: boxes2 must be in",
        ),
    ),
    Signature(
        "labels",
        Weight.STATED,
        "Box rows and polygon rows are mixed in one dataset.",
        (
            "Box and segment counts should be equal",
            "requires equal numbers of boxes and segments",
            "labels mix segment and detection rows",
        ),
    ),
    Signature(
        "labels",
        Weight.STATED,
        "pycocotools took a polygon of only two points for a box.",
        ("Argument 'bb' has incorrect type",),
        advice="short-polygon",
    ),
    Signature(
        "labels",
        Weight.STATED,
        "The dataset is empty once loaded, most often as the config's class names are not the labels'.",
        (
            "mmdet/datasets ... need at least one array to concatenate",
            "mmyolo/datasets ... need at least one array to concatenate",
            # The lines that raise it in mmengine's dataset, and in the sampler of mmdet 2.
            "np.concatenate(data_list) ... need at least one array to concatenate",
            "np.concatenate(indices) ... need at least one array to concatenate",
        ),
        advice="no-samples",
    ),
    Signature(
        "undetermined",
        Weight.LIKELY,
        "NumPy got an empty list. If that was while a dataset was loaded, no sample was left.",
        ("need at least one array to concatenate",),
        advice="no-samples",
    ),
    Signature(
        "labels",
        Weight.LIKELY,
        "Probably a void value was used as a class index.",
        ("index 255 is out of bounds for dimension",),
    ),
    Signature(
        "labels",
        Weight.LIKELY,
        "Probably a target value was used as an index, as in a one-hot step.",
        (
            "index {value} is out of bounds for dimension",
            "idx_dim >= 0 && idx_dim < index_size",
            "Invalid index in scatter",
            # A kernel of torch.compile's.
            "Assertion `index out of bounds: 0 <=",
        ),
        needs_context=True,
    ),
    Signature(
        "undetermined",
        Weight.LIKELY,
        "A kernel got an index past the end of a tensor. That may be a label, a token id or any other index.",
        ("thread ... index out of bounds ... failed",),
        is_device_assert=True,
    ),
    Signature(
        "not-labels",
        Weight.ASSERTED,
        "Sampling got probabilities that are NaN, infinite or negative.",
        ("probability tensor contains either `inf`, `nan` or element < 0",),
    ),
    Signature(
        "not-labels",
        Weight.ASSERTED,
        "An embedding got an index past its size: check token ids and sequence lengths.",
        (
            "srcIndex < srcSelectDimSize",
            "index out of range in self",
        ),
    ),
    Signature(
        "not-labels",
        Weight.ASSERTED,
        "A binary loss got predictions outside 0 to 1: a missing sigmoid, or NaN.",
        (
            "input_val >= zero && input_val <= one",
            "all elements of input should be between 0 and 1",
            "input >= 0. && input <= 1.",
        ),
    ),
    Signature(
        "not-labels",
        Weight.STATED,
        "The model's layers do not fit its input or its checkpoint.",
        (
            "mat1 and mat2 shapes cannot be multiplied",
            "Given groups=1, weight of size",
            "Expected more than 1 value per channel",
            # Only as an exception: mmengine prints the same sizes for a new head, and goes on.
            "RuntimeError: Error(s) in loading state_dict",
            "and weight type ... should be the same",
        ),
    ),
    Signature(
        "not-labels",
        Weight.STATED,
        "A tensor was not moved to the model's device.",
        ("Expected all tensors to be on the same device",),
    ),
    Signature(
        "not-labels",
        Weight.STATED,
        "The matcher got predictions that are NaN or infinite.",
        (
            "boxes1[:, :2]).all() AssertionError",
            "boxes1[:, :2]).all(), boxes1 AssertionError",
            "boxes1 ... AssertionError: tensor([[nan",
            "ValueError: boxes1 must be in",
            "cost matrix is infeasible",
        ),
        advice="diverged",
    ),
    Signature(
        "undetermined",
        Weight.LIKELY,
        "The matcher's costs hold NaN: most often from the predictions, and sometimes from an empty box.",
        ("matrix contains invalid numeric entries",),
        advice="diverged",
    ),
    Signature(
        "environment",
        Weight.STATED,
        "This build of the framework has no code for the GPU.",
        (
            "no kernel image is available",
            "is not compatible with the current PyTorch installation",
            "invalid device function",
            "unsupported gpu architecture",
        ),
    ),
    Signature(
        "environment",
        Weight.STATED,
        "The driver, CUDA, cuDNN and the framework do not fit together.",
        (
            "CUDA driver version is insufficient",
            "NVIDIA driver on your system is too old",
            "Found no NVIDIA driver",
            "Torch not compiled with CUDA enabled",
            "cuDNN version incompatibility",
            "cuDNN version mismatch",
            "Loaded runtime CuDNN library",
            "Could not load library libcudnn",
            "PTX was compiled with an unsupported toolchain",
            "CUDNN_STATUS_ARCH_MISMATCH",
        ),
    ),
    Signature(
        "memory",
        Weight.STATED,
        "Memory ran out.",
        (
            "out of memory",
            "OutOfMemoryError",
            "can't allocate memory",
            "Cannot allocate memory",
            "not enough memory",
            "Unable to allocate ... for an array",
            "OOM when allocating",
            "insufficient shared memory",
            "out of shared memory",
            "CUBLAS_STATUS_ALLOC_FAILED",
            "CUDNN_STATUS_ALLOC_FAILED",
        ),
    ),
    Signature(
        "undetermined",
        Weight.SYMPTOM,
        "A kernel failed an assertion that labelguard does not know.",
        ("thread ... Assertion ... failed",),
        is_device_assert=True,
    ),
    Signature(
        "undetermined",
        Weight.SYMPTOM,
        "A kernel's assertion failed, but the line that says which one is not in this log.",
        ("device-side assert triggered",),
        is_device_assert=True,
    ),
    Signature(
        "undetermined",
        Weight.SYMPTOM,
        "This error surfaces in a later call, whatever went wrong before it.",
        (
            "CUDNN_STATUS_",
            "CUBLAS_STATUS_",
            "CUDA error",
            "cuda runtime error",
            "illegal memory access",
            "Failed to get convolution algorithm",
            "DNN library is not found",
        ),
    ),
    Signature(
        "undetermined",
        Weight.HINT,
        "The loss is negative. Cross-entropy and 1 - Dice cannot be, while the targets lie in 0 to 1.",
        ("loss {negative}",),
        advice="negative-loss",
    ),
    Signature(
        "",
        Weight.CONTEXT,
        "",
        (
            "one_hot",
            "scatter_(",
            "gather(",
            "loss.py",
            "losses.py",
            "criterion",
            "intersect_and_union",
            "accuracy.py",
        ),
    ),
)
