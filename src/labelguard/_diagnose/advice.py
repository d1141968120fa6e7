"""Sentences that several causes share. A line that starts with a space is one to paste."""

from collections.abc import Mapping, Sequence

from labelguard._base.wording import inflected
from labelguard._diagnose.evidence import Case, Evidence, files
from labelguard._model.value_map import Value

CRASH = "The loss crashes on them."


def subject(evidence: Evidence, cases: Sequence[Case], verb: str = "<holds|hold>") -> str:
    """`3 masks hold`, or `All 3 masks hold`."""
    count = files(cases)
    opening = "All " if 1 < count == len(evidence.survey.facts) else ""
    return opening + inflected(f"# {evidence.noun}<|s> {verb}", count)


def by_fix(evidence: Evidence, action: str, mapping: Mapping[Value, Value] | None = None) -> list[str]:
    command = evidence.commands.fix(mapping)
    return [f"{action}:", f"  {command}"] if command else [f"{action}."]


def by_setting(evidence: Evidence, condition: str, **settings: object) -> list[str]:
    # A probe sees what the loader has made of the labels, so nothing about the loader is left to declare.
    if evidence.survey.dataset.probed and not settings.keys() <= {"n_classes", "ignore_index"}:
        return []
    return [f"{condition}:", f"  {evidence.commands.check(None, **settings)}"]
