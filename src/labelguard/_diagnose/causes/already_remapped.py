"""Train ids are fed to a config that remaps raw ids."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_setting, subject
from labelguard._diagnose.evidence import Evidence
from labelguard._model.results import Cause
from labelguard._survey.remapping import find_double_remap

_PRESETS_WITHOUT_REMAP = {"cityscapes-labelids": "cityscapes", "coco-stuff-raw": "coco-stuff"}


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if "double-remap" not in evidence.reported or not (found := find_double_remap(evidence.survey)):
        return
    groups = set(found.groups)
    cases = [case for case in evidence.cases if case.group in groups]
    if not found.everywhere:
        advice = ["The other masks hold raw ids. Put the raw versions of these back."]
    elif evidence.commands.config and (preset := _PRESETS_WITHOUT_REMAP.get(evidence.config.preset or "")):
        advice = [
            "Take the mapping out of your loader, and check with:",
            f"  {evidence.commands.check(preset)}",
        ]
    else:
        advice = by_setting(
            evidence, "Take the mapping out of your loader, and check with", remap=None, remap_default=None
        )
    yield evidence.conclude(
        "already-remapped",
        cases,
        f"{subject(evidence, cases)} train ids already, and the loader maps them as if they were raw ids. "
        "Training runs without an error and learns the wrong classes.",
        [*advice, "or give the loader the raw files."] if found.everywhere else advice,
        ("double-remap",),
    )
    evidence.settle(cases)
