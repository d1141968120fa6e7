"""255 stands beside valid classes, and is not ignored."""

from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._meaning.advice import by_fix, by_setting, subject
from labelguard._meaning.evidence import (
    Case,
    Evidence,
    count_files,
    illegal_values,
    make_cause,
    pixels_by_value,
)
from labelguard._meaning.numbering import VOID_NAMES, usual_values
from labelguard._model.config import Config
from labelguard._model.results import Cause
from labelguard._model.value_map import Value


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    config = evidence.config
    if not evidence.masks or config.read_as == "color" or evidence.n_classes == 255:
        return
    voids = {value for value in illegal_values(evidence.faulty) if evidence.received(value) == 255}
    cases = [case for case in evidence.faulty if case.illegal & voids]
    if not _looks_like_void(evidence, cases, voids):
        return

    if config.ignore_index:
        setting = f"the ignore index is {listed(config.ignore_index)}"
    else:
        setting = "no ignore index is set"
    message = (
        f"{subject(evidence, cases)} 255 beside valid classes. "
        f"By convention it marks void pixels, but {setting}, so the loss crashes on it."
    )
    held = {evidence.received(value) for value in pixels_by_value(evidence.cases)}
    advice = _ways_to_ignore(evidence, voids, held)
    if voids == {255} and evidence.loader_keeps_values and 0 not in held:
        message += " But 0 never occurs, so 255 may be the background, which would then never be learned."
        advice += by_fix(evidence, "or, if it is the background", {255: 0})
    yield make_cause("ignore-not-set", cases, message, advice)
    evidence.set_aside(cases, voids)


def _ways_to_ignore(evidence: Evidence, voids: set[Value], held: set[Value]) -> list[str]:
    """Return the steps by which 255 comes to be ignored. `held` are the values that reach the loss."""
    config = evidence.config
    # An ignore index that the masks use must stay one.
    in_use = [index for index in config.ignore_index if index in held]
    condition = _condition(config)
    # A trainer ignores one value, and the two can be merged only if both are stored as void.
    if _has_keys(config) and in_use and (voids != {255} or _is_real_class(config, in_use[0])):
        condition += f", and {config.class_label(in_use[0])} is a class to learn"
        in_use = []
    advice = by_setting(evidence, condition, ignore_index=[*in_use, 255] if in_use else 255)
    replacement = _replacement(evidence)
    is_merged_already = _has_keys(config) and in_use
    if replacement is not None and replacement >= 0 and voids == {255} and not is_merged_already:
        advice += by_fix(evidence, f"or change it to {config.class_label(replacement)}", {255: replacement})
    return advice


def _has_keys(config: Config) -> bool:
    return bool(config.trainer and config.trainer.keys)


def _is_real_class(config: Config, value: int) -> bool:
    """True if the config gives the value a name, and not one such as "void"."""
    return config.class_name(value).lower() not in {str(value), *VOID_NAMES}


def _condition(config: Config) -> str:
    # A training config has said already what the loss ignores.
    if _has_keys(config):
        return "If 255 is void"
    return "If your loss has `ignore_index=255`, or can be given it"


def _looks_like_void(evidence: Evidence, cases: list[Case], voids: set[Value]) -> bool:
    """True if `voids`, the values that reach the loss as 255, stand beside real classes in these masks."""
    ignore_index = evidence.config.ignore_index
    # With an ignore index of another value, a rare 255 is just a stray.
    if ignore_index and (count_files(cases) <= evidence.few_files or evidence.is_speck(cases, voids)):
        return False
    classes = {evidence.received(value) for case in cases for value in case.unexplained.keys() - case.illegal}
    if not classes - {0, *ignore_index}:
        return False
    other_illegal = (illegal_values(cases) & usual_values(evidence)) - voids
    return len(other_illegal) <= len(classes)


def _replacement(evidence: Evidence) -> int | None:
    """Return what 255 could become: an ignored value, or else a class with a name such as "void"."""
    void = evidence.void_value()
    if void is not None and not _is_real_class(evidence.config, void):
        return void
    for class_id in evidence.config.classes:
        if evidence.config.class_name(class_id).lower() in VOID_NAMES:
            return class_id
    return None
