"""A few files in an otherwise clean dataset."""

from collections.abc import Iterator

from labelguard._base.wording import inflected, listed, spelled
from labelguard._diagnose.advice import by_fix, subject
from labelguard._diagnose.evidence import Evidence, files, ordered, wrong_values
from labelguard._model.results import Cause
from labelguard._model.value_map import unpack


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    cases = evidence.faulty
    if not 0 < files(cases) <= evidence.few:
        return
    values = ordered(wrong_values(cases))
    colors = evidence.config.read_as == "color"
    shown = [spelled(unpack(int(value))) if colors else value for value in values]
    advice = [
        inflected(
            "Correct <it|them> in your annotation tool, or leave <it|them> out with `exclude`.", files(cases)
        )
    ]
    if evidence.survey.dataset.probed:
        advice = [
            "If `labelguard scan` finds the files clean, look at the transforms, and at the value that they "
            "pad with."
        ]
    elif len(values) <= 3 and all(case.facts.decoded is None for case in cases):
        void = evidence.void()
        if void is not None and void >= 0 and evidence.masks:
            advice += by_fix(evidence, "If those pixels may be ignored instead", dict.fromkeys(values, void))
        else:
            advice += [
                f"Once you know which class {shown[0]} should be, `labelguard fix --map {shown[0]}=CLASS` "
                f"changes it."
            ]
    message = (
        f"{subject(evidence, cases)} {listed(shown)} in a dataset that is otherwise in range: a slip in the "
        f"labels, not "
        "in the config. Training runs until it draws one, and then fails."
    )
    yield evidence.conclude("stray", cases, message, advice)
