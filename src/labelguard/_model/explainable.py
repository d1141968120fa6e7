"""The findings for which the values are read anew. A scan without any need not import what reads them."""

from collections.abc import Sequence

from labelguard._model.results import Finding

VALUE_RULES = ("out-of-range", "non-integer", "unknown-color")
EXPLAINABLE_RULES = frozenset(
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


def needs_reading(findings: Sequence[Finding]) -> bool:
    """True if the values may mean something other than the config says."""
    return any(finding.rule in EXPLAINABLE_RULES for finding in findings)
