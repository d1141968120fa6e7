"""Runs the rules over a survey, and puts the report together."""

from collections.abc import Sequence
from dataclasses import replace

from labelguard._config.command_lines import CommandLines
from labelguard._formats import optional
from labelguard._model.config import Config
from labelguard._model.explainable import needs_reading
from labelguard._model.fix_task import COPY, LINK
from labelguard._model.flaws import Flaw
from labelguard._model.results import Cause, ClassCount, Extras, Finding, Severity, Summary
from labelguard._model.value_map import stored_values
from labelguard._report.report import Report
from labelguard._rules import RULES, runnable_rules
from labelguard._rules.base import Rule
from labelguard._rules.reach import Reach, explain_reach
from labelguard._survey import Survey
from labelguard._survey.inputs import describe_inputs


def judge(survey: Survey) -> list[Finding]:
    """Return the findings, sorted by path, line and rule, with those about the whole dataset first."""
    flaws = {
        rule.name: [*survey.flaws.get(rule.name, ()), *(rule.check(survey) if rule.check else ())]
        for rule in runnable_rules(survey)
    }
    reach = Reach(survey, {name: its for name, its in flaws.items() if name not in survey.config.rules})
    findings = [one for name, its in flaws.items() for one in findings_of(RULES[name], its, survey, reach)]
    if survey.config.from_shards:
        findings.sort(key=_in_order_of_rows)
    else:
        findings.sort(key=lambda finding: (finding.path or "", finding.line or 0))
    return findings


def findings_of(
    rule: Rule, flaws: Sequence[Flaw], survey: Survey, reach: Reach | None = None
) -> list[Finding]:
    if not flaws:
        return []
    severity = _severity(rule, survey)
    may_rise = rule.name not in survey.config.rules
    findings = []
    for flaw in flaws:
        how_far = reach.of(rule.name, flaw) if reach and rule.spoils else ""
        findings.append(
            Finding(
                rule.name,
                "error" if may_rise and (flaw.is_fatal or how_far) else severity,
                flaw.path,
                flaw.message,
                flaw.line,
                flaw.values,
                flaw.distinct_values,
                flaw.offenders,
                flaw.files,
                flaw.annotation_id,
                flaw.identity,
                fits=flaw.fits,
                _reach=how_far,
                _twins=flaw.twins,
            )
        )
    return findings


def _in_order_of_rows(finding: Finding) -> tuple[str, int, str]:
    """Return a sort key that puts a shard's row 2 before its row 10."""
    shard, _, cell = (finding.path or "").rpartition("/row-")
    if not shard:
        return cell, 0, ""
    digits_of_row = cell.find(".")
    return shard, digits_of_row, cell


def _severity(rule: Rule, survey: Survey) -> Severity:
    """Return the level that the user has set or, without one, the level for this format."""
    if level := survey.config.rules.get(rule.name):
        return "error" if level == "error" else "warning"
    if rule.name in survey.config.traits.errors:
        return "error"
    return rule.severity


def _first_root(survey: Survey) -> str:
    """Return the PATH of the first label. Shards that are all damaged give findings, but no label."""
    if survey.dataset.labeled:
        return survey.dataset.labeled[0].root
    return next(iter(survey.dataset.roots), ".")


def fitted(commands: CommandLines, survey: Survey, *, for_decisions: bool = False) -> CommandLines:
    """Return the commands with the `fix` that suits this dataset: one that gives a whole one, if it can."""
    # Class folders have no label files to repair, but a decision can move or drop their pictures.
    can_write = optional(survey.config.traits, "rewrite") or (for_decisions and survey.dataset.class_folders)
    if survey.config.from_shards or not can_write:
        return replace(commands, out=None)
    if survey.images and survey.dataset.whole and not commands.with_images:
        return replace(commands, with_images=LINK if commands.suggests_links else COPY)
    return commands


def for_changing_classes(commands: CommandLines, config: Config) -> CommandLines:
    """Return the commands with a `fix` that can give a label any class. Some configs leave no id for one."""
    if config.traits.classes_by != "id" or "--apply-config" in commands.fix_flags:
        return commands
    if config.read_as != "color" and all(stored_values([one], config) for one in config.trained_classes()):
        return commands
    return replace(commands, fix_flags=[*commands.fix_flags, "--apply-config"])


def build_report(
    survey: Survey, findings: Sequence[Finding], commands: CommandLines, *, strict: bool = False
) -> Report:
    """Return the report of these findings, with their causes."""
    config, totals = survey.config, survey.totals
    errors = sum(finding.severity == "error" for finding in findings)
    classes = tuple(
        ClassCount(i, config.class_name(i), totals.counts.get(i, 0), totals.files.get(i, 0))
        for i in range(config.n_classes or 0)
    )
    summary = Summary(len(survey.facts), len(survey.images), errors, len(findings) - errors, survey.cached)
    causes: tuple[Cause, ...] = ()
    commands = fitted(commands, survey)
    if needs_reading(findings):
        from labelguard._meaning import explain

        causes = tuple(explain(survey, findings, commands))
    if any(finding.rule == "size-mismatch" for finding in findings):
        from labelguard._deep.sizes import explain_sizes

        causes += tuple(explain_sizes(survey, findings, commands))
    if findings and survey.alignment.misfits:
        from labelguard._deep.causes import explain_misfits

        causes += tuple(explain_misfits(survey, findings, commands))
    if any(finding.rule == "swapped-classes" for finding in findings):
        from labelguard._deep.swap_causes import explain_swaps

        causes += tuple(explain_swaps(survey, findings, for_changing_classes(commands, config)))
    causes += tuple(explain_reach(findings, causes))
    extras = Extras(
        config.file or _first_root(survey),
        config.unit,
        config.colors(),
        compared=survey.alignment.counts(),
        label_noun=config.traits.label_noun,
    )
    return Report(tuple(findings), causes, classes, summary, describe_inputs(survey), strict, extras)
