"""Plans repairs, and writes the repaired labels."""

from dataclasses import dataclass, replace

from msgspec.structs import replace as replace_fields

from labelguard._base.wording import printable
from labelguard._config.command_lines import CommandLines
from labelguard._fix.carry_out import Written, carry_out
from labelguard._fix.plan import Plan
from labelguard._fix.planning.start import plan_repairs
from labelguard._fix.report.outcome import render_next_steps, render_plan
from labelguard._fix.report.repairs import render_changes
from labelguard._fix.writing.staging import destination
from labelguard._measure.meter import Options
from labelguard._model.fix_task import COPY, FixTask
from labelguard._pipeline.collect import collect
from labelguard._pipeline.judge import fitted
from labelguard._pipeline.source import Source
from labelguard._report import text


@dataclass(frozen=True)
class Repair:
    """A plan and, if it was carried out, what was written."""

    plan: Plan
    commands: CommandLines
    written: Written | None = None
    folder: str = ""

    @property
    def ok(self) -> bool:
        """True if no errors remain, or none would."""
        if self.written:
            return self.written.report.ok
        return not self.plan.remaining and not self.plan.unconvertible

    def render(self, paint: text.Paint) -> str:
        if self.written is None:
            return render_plan(self.plan, self.commands.fix(), paint)
        report, outputs, trainer_name, notes = self.written
        again = replace(self.commands.after_fix(self.folder), of_output=False)
        whole_command = again.fix() if again.with_images else None
        next_steps = render_next_steps(
            self.plan, outputs, self.folder, trainer_name, whole_command, ok=self.ok
        )
        return "\n".join(
            [render_changes(self.plan, paint), text.render(report, paint), *map(printable, notes), next_steps]
        )


def run_fix(source: Source, options: Options, task: FixTask, out: str | None) -> Repair:
    """Repair the labels into the folder `out` or, without one, only plan that."""
    if out is not None:
        # A folder that cannot be used must show before the scan, not after it.
        destination(out, source.paths)
    if task.to_masks and not task.with_images:
        task = replace_fields(task, with_images=COPY)
    commands = replace(
        source.commands, deep=task.deep, with_images=task.with_images, fix_flags=task.flags(), maps=task.maps
    )
    source = replace_fields(source, commands=commands)
    survey = collect(source, options, deep=task.deep, to_rewrite=True)
    plan = plan_repairs(source, survey, task, options)
    commands = fitted(commands, survey)
    if out is None or plan.unconvertible:
        return Repair(plan, commands)
    return Repair(plan, commands, carry_out(plan, source, out, options), source.store.resolve(out))
