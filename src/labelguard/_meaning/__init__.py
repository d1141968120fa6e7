"""Says why labels are wrong, and works out their repair. Pure functions of the facts: no I/O happens here.

A wrong cause is worse than none, so each cause is given only on strong evidence.
"""

from collections.abc import Sequence
from importlib import import_module

from labelguard._config.command_lines import CommandLines
from labelguard._meaning.evidence import VALUE_RULES, Evidence
from labelguard._meaning.palettes import pin_colors
from labelguard._model.change import UserMap
from labelguard._model.results import Cause, Finding
from labelguard._survey import Survey

# Modules in `causes`. Each takes what it explains out of the evidence, so the more specific come first.
CHANNEL_CAUSES = ("one_hot", "alpha_mask", "swapped_channels", "color_mask", "gray_as_rgb")
VALUE_CAUSES = (
    "separators",
    "misspelled",
    "blank",
    "swapped_channels",
    "already_remapped",
    "scaled",
    "instance_ids",
    "raw_label_ids",
    "wrapped",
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
_EXPLAINABLE_RULES = frozenset(
    [
        *VALUE_RULES,
        "multi-channel",
        "palette-mismatch",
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
    pinned: UserMap | None = None,
    *,
    applies_config: bool = False,
) -> Evidence:
    """Try every cause, and return the evidence with the causes that were found and their repairs.

    `pinned` holds the user's own mapping, which no repair overrides.
    """
    evidence = Evidence(survey, {finding.rule for finding in findings}, commands)
    evidence.applies_config = applies_config
    if pinned and pinned.colors:
        pin_colors(evidence, pinned.colors)
    if "multi-channel" in evidence.reported_rules:
        for name in CHANNEL_CAUSES:
            _try_cause(name, evidence)
    # These decide which class each index is, and the user's mapping is of those classes.
    _try_cause("palette_shades", evidence)
    _try_cause("palette_order", evidence)
    if pinned and pinned.values:
        evidence.pin(pinned.values)
    for name in VALUE_CAUSES:
        _try_cause(name, evidence)
    return evidence


def _try_cause(name: str, evidence: Evidence) -> None:
    module = import_module(f"{__name__}.causes.{name}")
    evidence.causes.extend(module.diagnose(evidence))


def explain(survey: Survey, findings: Sequence[Finding], commands: CommandLines) -> list[Cause]:
    """Return the causes behind these findings."""
    paths = {finding.path for finding in findings if finding.rule in _EXPLAINABLE_RULES}
    if not paths:
        return []
    causes = diagnose(survey, findings, commands).causes
    # A finding without a path is about the whole dataset, so any cause may be behind it.
    if None in paths:
        return causes
    return [cause for cause in causes if not paths.isdisjoint(cause._paths)]
