"""Two classes, with the foreground saved as white."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, by_setting, subject
from labelguard._diagnose.evidence import Case, Evidence, count_files, make_cause
from labelguard._diagnose.numbering import objection_to
from labelguard._model.results import Cause

_SILENT_RULES = ("single-class", "foreground-ignored")
"""The rules that report such masks when 255 is ignored, and nothing crashes."""


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if evidence.n_classes != 2 or not evidence.loader_keeps_values or not evidence.masks:
        return
    binary, mixed = _masks_with_255(evidence)
    if not _is_foreground(evidence, binary, mixed):
        return

    cases = binary + mixed
    if objection := objection_to(evidence, cases, {0: 0, 255: 1}):
        advice = [f"`fix` leaves them alone, because {objection}. Say what they mean with --map."]
        evidence.set_aside(cases)
    else:
        advice = _advice(evidence)
        evidence.repair(cases, {255: 1}, "binary-255")
    if 255 in evidence.config.ignore_index:
        effect = "255 is ignored, so the model silently learns no foreground from them."
    else:
        effect = "Cross entropy crashes on 255, and BCEWithLogitsLoss takes it and silently learns nonsense."
    message = f"{subject(evidence, cases, '<marks its|mark their>')} foreground with 255, not 1. {effect}"
    yield make_cause("binary-255", cases, message, advice, ("out-of-range", *_SILENT_RULES))


def _masks_with_255(evidence: Evidence) -> tuple[list[Case], list[Case]]:
    """Return the masks that hold 255 and at most 0 beside it, and those that hold 255 among other values."""
    config = evidence.config
    with_255 = [case for case in evidence.cases if 255 in case.unexplained]
    binary = [case for case in with_255 if case.unexplained.keys() <= {0, 255} and not case.true_ids]
    if 255 in config.ignore_index:
        binary = [case for case in binary if not case.group.is_unlabeled(config)]
    mixed = [case for case in with_255 if case.unexplained.keys() - {0, 255}]
    return binary, mixed


def _is_foreground(evidence: Evidence, binary: list[Case], mixed: list[Case]) -> bool:
    """True if 255 stands for class 1 in these masks, and not for void."""
    if not any(0 in case.unexplained for case in binary):
        return False
    if any(1 in case.unexplained for case in mixed):
        return False
    if count_files(mixed) > min(evidence.few_files, count_files(binary)):
        return False
    if 255 not in evidence.config.ignore_index:
        return True
    # An ignored 255 is legal, so it takes some other sign of trouble.
    if mixed or evidence.causes:
        return True
    return any(rule in evidence.reported_rules for rule in _SILENT_RULES)


def _advice(evidence: Evidence) -> list[str]:
    advice = by_fix(evidence, "Change 255 to 1")
    if any(1 in case.unexplained for case in evidence.cases):
        advice += by_setting(evidence, "or, if your loader takes all but 0 as foreground", threshold=0)
    else:
        advice += by_setting(evidence, "or, if your loader divides by 255 or thresholds", threshold=127)
    return advice
