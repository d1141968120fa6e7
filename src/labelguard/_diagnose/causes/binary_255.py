"""Two classes, with the foreground saved as white."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, by_setting, subject
from labelguard._diagnose.evidence import Evidence, files
from labelguard._diagnose.numbering import contradiction
from labelguard._model.results import Cause

_SILENT_RULES = ("single-class", "foreground-ignored")


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    config = evidence.config
    ignored = 255 in config.ignore_index
    if evidence.n_classes != 2 or not evidence.plain or not evidence.masks:
        return
    white = [case for case in evidence.cases if 255 in case.open]
    cases = [case for case in white if case.open.keys() <= {0, 255} and not case.true_ids]
    if ignored:
        cases = [c for c in cases if not c.group.is_unlabeled(config)]
    mixed = [case for case in white if case.open.keys() - {0, 255}]
    if not any(0 in case.open for case in cases) or any(1 in case.open for case in mixed):
        return
    if files(mixed) > min(evidence.few, files(cases)):
        return
    if ignored and not (mixed or evidence.causes or any(rule in evidence.reported for rule in _SILENT_RULES)):
        return

    effect = (
        "255 is ignored, so the model silently learns no foreground from them."
        if ignored
        else ("Cross entropy crashes on 255, and BCEWithLogitsLoss takes it and silently learns nonsense.")
    )
    advice = by_fix(evidence, "Change 255 to 1")
    if any(1 in case.open for case in evidence.cases):
        advice += by_setting(evidence, "or, if your loader takes all but 0 as foreground", threshold=0)
    else:
        advice += by_setting(evidence, "or, if your loader divides by 255 or thresholds", threshold=127)
    cases += mixed
    if against := contradiction(evidence, cases, {0: 0, 255: 1}):
        advice = [f"`fix` leaves them alone, because {against}. Say what they mean with --map."]
        evidence.settle(cases)
    else:
        evidence.repair(cases, {255: 1}, "binary-255")
    message = f"{subject(evidence, cases, '<marks its|mark their>')} foreground with 255, not 1. {effect}"
    yield evidence.conclude("binary-255", cases, message, advice, ("out-of-range", *_SILENT_RULES))
