"""Says why labels are wrong, and works out their repair. Pure functions of the facts: no I/O happens here.

A wrong cause is worse than none, so each cause speaks only on strong evidence.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module

from labelguard._config.command_lines import CommandLines
from labelguard._diagnose.evidence import VALUE_RULES, Evidence
from labelguard._model.results import Cause, Finding
from labelguard._model.value_map import Value
from labelguard._survey import Survey

# Each takes what it explains out of the evidence, so the more specific ones come first.
CHANNEL_CAUSES = ("one_hot", "alpha_mask", "color_mask", "gray_as_rgb")
VALUE_CAUSES = (
    "separators",
    "misspelled",
    "already_remapped",
    "scaled",
    "instance_ids",
    "raw_label_ids",
    "blended",
    "nodata",
    "binary_255",
    "palette_as_gray",
    "ignore_not_set",
    "one_based",
    "id_gaps",
    "foreign_split",
    "mixed_numbering",
    "n_classes_too_small",
    "stray",
)
_EXPLAINABLE = frozenset(
    [
        *VALUE_RULES,
        "multi-channel",
        "malformed",
        "unknown-class",
        "single-class",
        "double-remap",
        "foreground-ignored",
    ]
)


def diagnose(
    survey: Survey,
    findings: Sequence[Finding],
    commands: CommandLines,
    pinned: Mapping[Value, Value] | None = None,
) -> Evidence:
    """`pinned` holds the user's own mapping, which no repair overrides."""
    evidence = Evidence(survey, {finding.rule for finding in findings}, commands)
    for name in CHANNEL_CAUSES if "multi-channel" in evidence.reported else ():
        _consult(name, evidence)
    evidence.pin(pinned or {})
    for name in VALUE_CAUSES:
        _consult(name, evidence)
    return evidence


def _consult(name: str, evidence: Evidence) -> None:
    evidence.causes.extend(import_module(f"{__name__}.causes.{name}").diagnose(evidence))


def explain(survey: Survey, findings: Sequence[Finding], commands: CommandLines) -> list[Cause]:
    """The causes behind these findings."""
    open_paths = {finding.path for finding in findings if finding.rule in _EXPLAINABLE}
    causes = diagnose(survey, findings, commands).causes if open_paths else []
    return [cause for cause in causes if None in open_paths or not open_paths.isdisjoint(cause._paths)]
