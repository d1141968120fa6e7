"""Values such as 26001: a class times 1,000, plus the number of an object."""

from collections.abc import Iterator

from labelguard._diagnose.advice import CRASH, subject
from labelguard._diagnose.evidence import Case, Evidence, ordered, wrong_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_RAW_CITYSCAPES_IDS = 34


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    limit = max(evidence.n_classes + 1, _RAW_CITYSCAPES_IDS)

    def is_instance(value: Value) -> bool:
        return isinstance(value, int) and 0 < value // 1000 < limit and value % 1000 < 500

    def fits(case: Case) -> bool:
        beyond = [
            value
            for value in case.wrong
            if not ((isinstance(value, int) and 0 <= value < limit) or value == 255)
        ]
        return bool(beyond) and all(map(is_instance, beyond))

    cases = list(filter(fits, evidence.faulty)) if evidence.masks else []
    # Objects are numbered from 0 or 1, while ids that are merely spread out end in anything.
    numbered = [int(v) for v in ordered(wrong_values(cases)) if is_instance(v) and 0 < int(v) % 1000 < 4]
    if numbered:
        yield evidence.conclude(
            "instance-ids",
            cases,
            f"{subject(evidence, cases)} instance ids: {numbered[0]} is object {numbered[0] % 1000} of class "
            f"{numbered[0] // 1000}. {CRASH}",
            [
                "Give the loader the semantic masks, such as Cityscapes' *_labelTrainIds.png, and name them "
                "with --labels."
            ],
        )
        evidence.settle(cases)
