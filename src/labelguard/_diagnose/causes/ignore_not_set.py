"""255 stands beside valid classes, and is not ignored."""

from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._diagnose.advice import by_fix, by_setting, subject
from labelguard._diagnose.evidence import Evidence, files, wrong_values
from labelguard._diagnose.numbering import VOID_NAMES, usual_values
from labelguard._model.results import Cause


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    config = evidence.config
    voids = {value for value in wrong_values(evidence.faulty) if evidence.apply(value)[0] == 255}
    cases = [case for case in evidence.faulty if case.wrong & voids]
    if not evidence.masks or config.read_as == "color" or evidence.n_classes == 255:
        return
    # With an ignore index of another value, a rare 255 is just a stray.
    if config.ignore_index and (files(cases) <= evidence.few or evidence.is_speck(cases, voids)):
        return
    classes = {evidence.apply(value)[0] for case in cases for value in case.open.keys() - case.wrong}
    others = (wrong_values(cases) & usual_values(evidence)) - voids
    if not classes - {0, *config.ignore_index} or len(others) > len(classes):
        return

    setting = (
        f"the ignore index is {listed(config.ignore_index)}"
        if config.ignore_index
        else "no ignore index is set"
    )
    advice = by_setting(evidence, "If your loss has `ignore_index=255`, or can be given it", ignore_index=255)
    target = evidence.void()
    if target is None:
        target = next((i for i in config.classes if config.class_name(i).lower() in VOID_NAMES), None)
    if target is not None and target >= 0 and voids == {255}:
        advice += by_fix(evidence, f"or change it to {config.class_label(target)}", {255: target})
    message = (
        f"{subject(evidence, cases)} 255 beside valid classes. By convention it marks void pixels, but "
        f"{setting}, "
        "so the loss crashes on it."
    )
    yield evidence.conclude("ignore-not-set", cases, message, advice)
    evidence.settle(cases, voids)
