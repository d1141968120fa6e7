"""What `fix` tells its user before and after it writes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from labelguard._base.text import natural_order
from labelguard._base.wording import counted, inflected, listed, printable
from labelguard._config.command_lines import CommandLines
from labelguard._discover.describe import describe_paths
from labelguard._fix.carry_out import Written
from labelguard._fix.plan import Plan, WholePlan
from labelguard._fix.report.repairs import render_changes
from labelguard._fix.writing.contents import Contents
from labelguard._model.change import MANIFEST
from labelguard._model.fix_task import LINK
from labelguard._report import text
from labelguard._report.report import Report
from labelguard._report.text import Paint, describe, indented, labelled
from labelguard._storage import join
from labelguard._survey.inputs import describe_inputs

_EXAMPLES = 5


def render_plan(whole: WholePlan, commands: CommandLines, paint: Paint) -> str:
    """Return the text of a run that writes nothing: inputs, repairs, what remains, and the command."""
    lines: list[str] = []
    for plan in whole.plans:
        lines += [""] * bool(lines)
        lines += describe(describe_inputs(plan.survey), paint)
        lines += ["", render_changes(plan, paint).rstrip()]
        lines += _what_remains(plan, paint)
    lines += _unused_maps(whole)
    lines += _doubt_lines(whole, commands, paint)
    for plan in whole.plans:
        lines += _why_nothing_is_written(plan)
    has_work = any(output.change or output.undo for output in whole.outputs) or whole.task.with_images
    if whole.is_stopped:
        lines += ["", "Nothing was written."]
    elif (has_work or any(plan.drops.entries for plan in whole.plans)) and (command := commands.fix()):
        lines += ["", "Nothing was written. To write the repaired labels:", f"  {printable(command)}"]
    return "\n".join(lines) + "\n"


def _what_remains(plan: Plan, paint: Paint) -> Iterator[str]:
    repaired = {name for repairs in plan.by_repairs for name in repairs}
    if plan.remaining:
        rules = Counter(finding.rule for finding in plan.remaining)
        left = listed([f"{rule} ({count:,})" for rule, count in rules.items()])
        yield from ["", f"{paint('would remain', 'error')}  {left}"]
    if plan.remaining or plan.drops.entries:
        for cause in plan.causes:
            if cause.cause not in repaired:
                yield from labelled("cause", cause.message, paint)
                yield from labelled("next", cause.advice, paint)


def _unused_maps(whole: WholePlan) -> Iterator[str]:
    named = dict.fromkeys(old for plan in whole.plans for old in plan.unused_maps)
    # A name is unused only in the sources that have it, and a number in all.
    unused = [old for old in named if not any(_uses_map(plan, old) for plan in whole.plans)]
    if unused:
        yield printable(f"No label holds {listed(unused)}, which --map names.")


def _uses_map(plan: Plan, old: str) -> bool:
    is_name = not old.startswith("#") and not old.lstrip("-")[:1].isdigit()
    return old not in plan.unused_maps and (not is_name or old in plan.config.names().values())


def _doubt_lines(whole: WholePlan, commands: CommandLines, paint: Paint) -> Iterator[str]:
    """Yield each doubt, with all its files and a command for each reading."""
    for doubt in whole.doubts:
        yield from ["", f"{paint('undecided', 'error')}  {printable(doubt.message)}"]
        # The message says so where it is about all the labels.
        if not 1 < len(doubt.files) == len(whole.outputs):
            yield from map(indented, sorted(doubt.files, key=natural_order))
        advice = [
            f"{choice.condition}:\n  {line}" for choice in doubt.choices if (line := commands.fix_by(choice))
        ]
        yield from labelled("next", "\n".join(filter(None, [*advice, doubt.advice])), paint)


def _why_nothing_is_written(plan: Plan) -> Iterator[str]:
    blocked = set(plan.unconvertible)
    findings = [finding for finding in plan.remaining if finding.path in blocked]
    if not findings and not blocked.difference(*(doubt.files for doubt in plan.doubts)):
        return
    labels = inflected("# <label|labels>", len(plan.unconvertible))
    yield from ["", f"{labels} cannot be converted, and a folder must not mix two forms:"]
    yield from (indented(str(one)) for one in (findings or plan.unconvertible)[:_EXAMPLES])
    yield "Correct that, or give --map. --drop leaves out what cannot be repaired."


def render_result(whole: WholePlan, written: Written, commands: CommandLines, paint: Paint) -> str:
    """Return what was changed, the scan of the output, how to use it, and last what was proved."""
    again = replace(commands.after_fix(written.contents.out), of_output=False)
    lines = [render_changes(plan, paint) for plan in whole.plans]
    lines += _unused_maps(whole)
    # A scan cannot see what is in doubt, so its pass would mislead.
    if not (whole.doubts and written.report.ok):
        lines.append(text.render(_without_doubted_causes(written, whole), paint, on_one_screen=False))
    lines += _doubt_lines(whole, again, paint)
    lines += [""] * bool(whole.doubts)
    notes = [
        *_side_files(written.contents),
        *_next_steps(whole, written, again),
        *written.contents.notes,
        written.proved,
    ]
    return "\n".join([*lines, *map(printable, notes)]) + "\n"


def _without_doubted_causes(written: Written, whole: WholePlan) -> Report:
    """A scan of the output would explain the labels in doubt again, and by other neighbors than they had."""
    doubted = {file for doubt in whole.doubts for file in doubt.files}
    paths = {join(written.contents.out, one.name) for one in whole.outputs if one.label in doubted}
    return replace(
        written.report, causes=tuple(one for one in written.report.causes if not one._paths <= paths)
    )


def _side_files(contents: Contents) -> Iterator[str]:
    by_reason = defaultdict(list)
    for path, reason in contents.left_behind.items():
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        yield f"Not copied, because {reason}: {_briefly(paths)}."
    if contents.outdated:
        names = listed(contents.outdated)
        yield f"Copied unchanged, with the names of files that were renamed or left out: {names}."
    if contents.with_old_classes:
        yield f"Still with the source's own class names and ids: {listed(contents.with_old_classes)}."


def _briefly(paths: Sequence[str]) -> str:
    """Return the paths, with one pattern for those of a folder that has many."""
    by_folder = defaultdict(list)
    for path in paths:
        by_folder[path.rpartition("/")[0]].append(path)
    places = [
        one for its in by_folder.values() for one in (its if len(its) <= _EXAMPLES else describe_paths(its))
    ]
    return listed(places, 2 * _EXAMPLES)


def _next_steps(whole: WholePlan, written: Written, again: CommandLines) -> Iterator[str]:
    out, outputs, task = written.contents.out, whole.outputs, whole.task
    yield f"Wrote {counted(len(outputs), 'label')} to {out}. {out}/{MANIFEST} lists every change."
    if whole.doubts:
        yield "What is in doubt is as it was, so this is not ready for training."
    elif any(one.rule == "config-conflict" and one.severity == "error" for one in written.report.findings):
        yield "Do not train yet. Correct the trainer's file, or run `fix` again with that file's settings."
    elif not written.report.ok:
        yield "Errors remain in them, so they are not ready for training."
        if not task.drop:
            yield "--drop leaves out the objects and samples that cannot be repaired."
    if whole.doubts or not written.report.ok:
        return
    renamed = [output for output in outputs if not output.replaces.endswith(output.name.rpartition("/")[2])]
    if renamed and not task.to_masks:
        yield f"{inflected('# <has a new name|have new names>', len(renamed))}, such as {renamed[0].name}."
    if steps := dict.fromkeys(key for plan in whole.plans for key in plan.applied_steps):
        keys = listed([f"`{key}`" for key in steps])
        yield f"They hold what the loss receives. Load them as they are, without {keys}."
    if task.with_images:
        yield from _how_to_train(whole, out, written.contents.trainer_name)
    elif again.with_images:
        yield from ["That folder has no images. For a whole dataset to train on:", f"  {again.fix()}"]
    else:
        yield "The originals are untouched."


def _how_to_train(whole: WholePlan, out: str, trainer_name: str | None) -> Iterator[str]:
    trainer = whole.plans[0].survey.config.trainer
    if trainer_name:
        yield f"Give your trainer {out}/{trainer_name}. The originals are untouched."
    elif trainer and trainer.sources and trainer.sources.root and not whole.is_merge:
        yield (
            f"To train on it, set {trainer.sources.root.key} to {out}, and lead every other path into "
            f"{whole.source.paths[0]} there too: those of validation, and of lists."
        )
    else:
        yield f"Point your loader at {out}. The originals are untouched."
    if whole.task.with_images == LINK and any(plan.survey.images for plan in whole.plans):
        yield "Its images are links to the originals. To move it or keep it alone, use --with-images copy."
