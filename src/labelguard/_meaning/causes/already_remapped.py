"""Train ids are fed to a config that remaps raw ids."""

from collections.abc import Iterator

from labelguard._meaning.advice import by_setting, subject
from labelguard._meaning.evidence import Evidence, make_cause
from labelguard._model.results import Cause
from labelguard._survey.remapping import find_double_remap

_PRESETS_WITHOUT_REMAP = {"cityscapes-labelids": "cityscapes", "coco-stuff-raw": "coco-stuff"}


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if "double-remap" not in evidence.reported_rules:
        return
    double_remap = find_double_remap(evidence.survey)
    if not double_remap:
        return
    groups = set(double_remap.groups)
    cases = [case for case in evidence.cases if case.group in groups]
    if double_remap.everywhere:
        advice = [*_advise_no_remap(evidence), "or give the loader the raw files."]
    else:
        advice = ["The other masks hold raw ids. Put the raw versions of these back."]
    message = (
        f"{subject(evidence, cases)} train ids already, and the loader maps them as if they were raw ids. "
        "Training runs without an error and learns the wrong classes."
    )
    yield make_cause("already-remapped", cases, message, advice, ("double-remap",))
    evidence.set_aside(cases)


def _advise_no_remap(evidence: Evidence) -> list[str]:
    """Return the advice to check without the mapping, through a preset where there is one."""
    action = "Take the mapping out of your loader, and check with"
    trainer = evidence.config.trainer
    if trainer and "remap" in trainer.instead:
        return [f"To take the mapping out, {trainer.instead['remap']},"]
    preset = _PRESETS_WITHOUT_REMAP.get(evidence.config.preset or "")
    if evidence.commands.config and preset:
        return [f"{action}:", f"  {evidence.commands.check(preset)}"]
    return by_setting(evidence, action, remap=None, remap_default=None)
