"""Plans repairs, and writes the repaired labels."""

from dataclasses import dataclass, replace

from msgspec.structs import replace as replace_fields

from labelguard._config.command_lines import CommandLines
from labelguard._fix.carry_out import Written, carry_out
from labelguard._fix.plan import WholePlan
from labelguard._fix.planning.start import plan_repairs
from labelguard._fix.report.outcome import render_plan, render_result
from labelguard._fix.writing.staging import destination
from labelguard._measure.meter import Options
from labelguard._model.fix_task import COPY, FixTask
from labelguard._report.text import Paint
from labelguard._scan.judge import fitted
from labelguard._scan.source import Source


@dataclass(frozen=True)
class Repair:
    """A plan and, if it was carried out, what was written."""

    plan: WholePlan
    commands: CommandLines
    written: Written | None = None

    @property
    def ok(self) -> bool:
        """True if nothing is in doubt and no errors remain, or none would."""
        if self.plan.doubts or self.plan.is_stopped:
            return False
        return self.written.report.ok if self.written else not self.plan.remaining

    def render(self, paint: Paint) -> str:
        if self.written is None:
            return render_plan(self.plan, self.commands, paint)
        return render_result(self.plan, self.written, self.commands, paint)


def run_fix(source: Source, options: Options, task: FixTask, out: str | None) -> Repair:
    """Repair the labels into the folder `out` or, without one, only plan that."""
    if out is not None:
        # A folder that cannot be used must show before the scan, not after it.
        destination(out, source.paths)
    if task.to_masks and not task.with_images:
        task = replace_fields(task, with_images=COPY)
    commands = replace(
        source.commands,
        out=out or source.commands.out,
        deep=task.deep,
        model=options.model,
        with_images=task.with_images,
        fix_flags=task.flags(),
        maps=task.maps,
    )
    with options.lanes:
        plan = plan_repairs(replace_fields(source, commands=commands), task, options)
        commands = fitted(commands, plan.plans[0].survey)
        if out is None or plan.is_stopped:
            return Repair(plan, commands)
        return Repair(plan, commands, carry_out(plan, out, options))
