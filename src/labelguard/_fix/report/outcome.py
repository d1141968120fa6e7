"""What `fix` tells its user."""

from collections import Counter
from collections.abc import Iterator, Sequence

from labelguard._base.wording import counted, escape_ci_command, inflected, listed, printable
from labelguard._fix.plan import Output, Plan
from labelguard._fix.planning.applying import steps_of
from labelguard._fix.report.repairs import render_changes
from labelguard._model.change import MANIFEST
from labelguard._model.fix_task import LINK
from labelguard._report.text import Paint, describe, labelled
from labelguard._survey.inputs import describe_inputs

_EXAMPLES = 5


def render_plan(plan: Plan, command: str | None, paint: Paint) -> str:
    """Return the text of a dry run: the inputs, the repairs, what would remain, and the command."""
    lines = [*describe(describe_inputs(plan.survey), paint), "", render_changes(plan, paint).rstrip()]
    repaired = {name for repairs in plan.totals() for name in repairs}
    if plan.remaining:
        rules = Counter(finding.rule for finding in plan.remaining)
        left = listed([f"{rule} ({count:,})" for rule, count in rules.items()])
        lines += ["", f"{paint('would remain', 'error')}  {left}"]
    if plan.remaining or plan.drops.entries:
        for cause in plan.causes:
            if cause.cause not in repaired:
                lines += [*labelled("cause", cause.message, paint), *labelled("next", cause.advice, paint)]
    has_work = any(output.change or output.undo for output in plan.outputs)
    if plan.unconvertible:
        lines += ["", *_why_nothing_is_written(plan)]
    elif (has_work or plan.drops.entries or plan.task.with_images) and command:
        lines += ["", "Nothing was written. To write the repaired labels:", f"  {printable(command)}"]
    return "\n".join(lines) + "\n"


def _why_nothing_is_written(plan: Plan) -> Iterator[str]:
    labels = inflected("# <label|labels>", len(plan.unconvertible))
    yield f"Nothing was written, because {labels} cannot be converted, and a folder must not mix two forms:"
    blocked = set(plan.unconvertible)
    findings = [finding for finding in plan.remaining if finding.path in blocked]
    for line in [*map(str, findings[:_EXAMPLES])] or plan.unconvertible[:_EXAMPLES]:
        yield "  " + escape_ci_command(printable(line))
    yield "Correct that, or give --map. --drop leaves out what cannot be repaired."


def render_next_steps(
    plan: Plan,
    outputs: Sequence[Output],
    out: str,
    trainer_name: str | None,
    whole_command: str | None,
    *,
    ok: bool,
) -> str:
    """Return what was written to `out`, and how to use it."""
    lines = [f"Wrote {counted(len(outputs), 'label')} to {out}. {out}/{MANIFEST} lists every change."]
    if not ok:
        lines.append("Errors remain in them, so they are not ready for training.")
        if not plan.task.drop:
            lines.append("--drop leaves out the objects and samples that cannot be repaired.")
        return "\n".join(map(printable, lines)) + "\n"
    if plan.cautions:
        lines.append("Before you use them, see `check` above.")
    renamed = [output for output in outputs if not output.replaces.endswith(output.name)]
    if renamed and not plan.task.to_masks:
        lines.append(
            f"{inflected('# <has a new name|have new names>', len(renamed))}, such as {renamed[0].name}."
        )
    steps = steps_of(plan.survey.config)
    if steps and plan.task.apply_config:
        keys = listed([f"`{key}`" for key in steps])
        lines.append(f"They hold what the loss receives. Load them as they are, without {keys}.")
    if plan.task.with_images:
        lines += _how_to_train(plan, out, trainer_name)
    elif whole_command:
        lines += ["That folder has no images. For a whole dataset to train on:", f"  {whole_command}"]
    else:
        lines.append("The originals are untouched.")
    return "\n".join(map(printable, lines)) + "\n"


def _how_to_train(plan: Plan, out: str, trainer_name: str | None) -> Iterator[str]:
    trainer = plan.survey.config.trainer
    if trainer_name:
        yield f"Give your trainer {out}/{trainer_name}. The originals are untouched."
    elif trainer and trainer.sources and trainer.sources.root:
        yield f"To train on it, set {trainer.sources.root.key} to {out}. The originals are untouched."
    else:
        yield f"Point your loader at {out}. The originals are untouched."
    if plan.task.with_images == LINK and plan.survey.images:
        yield "Its images are links to the originals. To move it or keep it alone, use --with-images copy."
