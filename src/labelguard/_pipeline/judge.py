"""Runs the rules over a survey, and puts the report together."""

from collections.abc import Sequence

from labelguard._config.command_lines import CommandLines
from labelguard._diagnose import explain
from labelguard._model.results import ClassCount, Extras, Finding, Report, Severity, Summary
from labelguard._rules import RULES
from labelguard._survey import Survey
from labelguard._survey.inputs import describe_inputs


def find(survey: Survey) -> list[Finding]:
    """Sorted by path, line and rule, with those about the whole dataset first."""
    findings = []
    for rule in RULES.values():
        level = survey.config.rules.get(rule.name, rule.severity)
        if level != "off":
            severity: Severity = "error" if level == "error" else "warning"
            findings += [Finding(rule.name, severity, *problem) for problem in rule.check(survey)]
    findings.sort(key=lambda finding: (finding.path or "", finding.line or 0))
    return findings


def build_report(
    survey: Survey, findings: Sequence[Finding], commands: CommandLines, *, strict: bool
) -> Report:
    config, totals = survey.config, survey.totals
    errors = sum(finding.severity == "error" for finding in findings)
    classes = (
        ClassCount(i, config.class_name(i), totals.counts.get(i, 0), totals.files.get(i, 0))
        for i in range(config.n_classes or 0)
    )
    summary = Summary(len(survey.facts), len(survey.images), errors, len(findings) - errors, survey.cached)
    causes = explain(survey, findings, commands)
    extras = Extras(config.file or survey.dataset.labels[0].root, config.unit, config.colors())
    return Report(
        tuple(findings), tuple(causes), tuple(classes), summary, describe_inputs(survey), strict, extras
    )
