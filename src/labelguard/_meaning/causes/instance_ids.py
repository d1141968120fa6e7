"""Values such as 26001: a class times 1,000, plus the number of an object."""

from collections.abc import Iterator

from labelguard._meaning.advice import CRASH, subject
from labelguard._meaning.evidence import Case, Evidence, illegal_values, make_cause
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_RAW_CITYSCAPES_IDS = 34
_CLASS_STEP = 1000
_MAX_OBJECTS = 500
_FIRST_OBJECTS = (1, 2, 3)


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks:
        return
    class_limit = max(evidence.n_classes + 1, _RAW_CITYSCAPES_IDS)
    cases = [case for case in evidence.faulty if _holds_instance_ids(case, class_limit)]
    ids = [int(value) for value in illegal_values(cases) if _is_instance_id(value, class_limit)]
    # Objects are numbered from 0 or 1, while ids that are merely spread out end in anything.
    first_objects = [value for value in ids if value % _CLASS_STEP in _FIRST_OBJECTS]
    if not first_objects:
        return
    example = min(first_objects)
    class_id, number = divmod(example, _CLASS_STEP)
    message = (
        f"{subject(evidence, cases)} instance ids: {example} is object {number} of class {class_id}. {CRASH}"
    )
    advice = [
        "Give the loader the semantic masks, such as Cityscapes' *_labelTrainIds.png, "
        "and name them with --labels."
    ]
    yield make_cause("instance-ids", cases, message, advice)
    evidence.set_aside(cases)


def _holds_instance_ids(case: Case, class_limit: int) -> bool:
    """True if the mask has illegal values besides raw class ids and 255, and all are instance ids."""
    others = [value for value in case.illegal if not _is_class_id(value, class_limit) and value != 255]
    return bool(others) and all(_is_instance_id(value, class_limit) for value in others)


def _is_class_id(value: Value, class_limit: int) -> bool:
    return isinstance(value, int) and 0 <= value < class_limit


def _is_instance_id(value: Value, class_limit: int) -> bool:
    if not isinstance(value, int):
        return False
    class_id, number = divmod(value, _CLASS_STEP)
    return 0 < class_id < class_limit and number < _MAX_OBJECTS
