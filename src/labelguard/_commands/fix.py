"""Plans repairs, and writes the repaired labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec.structs import replace as replace_fields

from labelguard._diagnose.plan import Plan, make_plan, parse_mapping
from labelguard._measure.meter import Options
from labelguard._model.realignment import Realignment
from labelguard._model.results import Report
from labelguard._pipeline.collect import collect
from labelguard._pipeline.judge import judge
from labelguard._pipeline.repair.carry_out import carry_out
from labelguard._pipeline.repair.staging import destination
from labelguard._pipeline.source import Source
from labelguard._report import text
from labelguard._report.plan import render_changes, render_next_steps, render_plan


@dataclass(frozen=True)
class Repair:
    """A plan and, if it was carried out, the scan of what was written."""

    plan: Plan
    command: str | None = None
    """The command line that would carry the plan out."""
    report: Report | None = None
    folder: str = ""

    @property
    def ok(self) -> bool:
        """True if no errors remain, or none would."""
        return self.report.ok if self.report else not self.plan.remaining

    def render(self, paint: text.Paint) -> str:
        if self.report is None:
            return render_plan(self.plan, self.command, paint)
        next_steps = render_next_steps(self.plan, self.folder, ok=self.ok)
        return "\n".join([render_changes(self.plan, paint), text.render(self.report, paint), next_steps])


def run_fix(
    source: Source, options: Options, maps: Sequence[str], out: str | None, *, deep: bool = False
) -> Repair:
    """Repair the labels into the folder `out` or, without one, only plan that.

    With `deep`, also turn and move the labels that do not fit their images.
    """
    if out is not None:
        # A folder that cannot be used must show before the scan, not after it.
        destination(out, source.paths)
    source = replace_fields(source, commands=replace(source.commands, deep=deep))
    survey = collect(source, options, deep=deep, to_rewrite=True)
    mapping = parse_mapping(maps, of_names=survey.config.traits.classes_by == "name")
    findings = judge(survey)
    realignment, after_realignment = Realignment(), findings
    if deep:
        from labelguard._diagnose.realign import realign
        from labelguard._pipeline.repair.realigned import foresee

        realignment = realign(survey, findings)
        if realignment.undone or realignment.unplaced:
            after_realignment = judge(foresee(survey, realignment))
    plan = make_plan(survey, findings, mapping, source.commands, realignment, after_realignment)
    if out is None:
        return Repair(plan, command=source.commands.fix(mapping))
    report = carry_out(plan, source, out, options, deep=deep)
    return Repair(plan, report=report, folder=source.store.resolve(out))
