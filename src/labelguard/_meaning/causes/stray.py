"""A few files with illegal values in an otherwise clean dataset."""

from collections.abc import Iterator

from labelguard._base.wording import inflected, listed, spelled
from labelguard._meaning.advice import by_fix, subject
from labelguard._meaning.evidence import Case, Evidence, count_files, illegal_values, make_cause, ordered
from labelguard._model.results import Cause
from labelguard._model.value_map import Value, unpack

_MAX_VALUES_TO_MAP = 3


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    cases = evidence.faulty
    if not 0 < count_files(cases) <= evidence.few_files:
        return
    values = ordered(illegal_values(cases))
    shown = [_shown(evidence, value) for value in values]
    message = (
        f"{subject(evidence, cases)} {listed(shown)} in a dataset that is otherwise in range: "
        "a slip in the labels, not in the config. Training runs until it draws one, and then fails."
    )
    yield make_cause("stray", cases, message, _advice(evidence, cases, values))


def _shown(evidence: Evidence, value: Value) -> str:
    """Return the value as a message gives it: a color under `read_as: color`."""
    if evidence.config.read_as == "color":
        return spelled(unpack(int(value)))
    return str(value)


def _advice(evidence: Evidence, cases: list[Case], values: list[Value]) -> list[str]:
    if evidence.survey.dataset.probed:
        return [
            "If `labelguard scan` finds the files clean, look at the transforms, "
            "and at the value that they pad with."
        ]
    template = "Correct <it|them> in your annotation tool, or leave <it|them> out with `exclude`."
    advice = [inflected(template, count_files(cases))]
    # `--map` takes stored values, and these may be decoded ones.
    if len(values) > _MAX_VALUES_TO_MAP or any(case.facts.decoded is not None for case in cases):
        return advice
    void = evidence.void_value()
    if void is not None and void >= 0 and evidence.masks:
        advice += by_fix(evidence, "If those pixels may be ignored instead", dict.fromkeys(values, void))
    elif not evidence.config.from_shards:
        example = _shown(evidence, values[0])
        advice.append(
            f"Once you know which class {example} should be, "
            f"`labelguard fix --map {example}=CLASS` changes it."
        )
    return advice
