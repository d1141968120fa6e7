"""What `fix` tells its user."""

import os
from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import counted, inflected, listed, printable, spelled
from labelguard._config.command_lines import as_argument, shell_line
from labelguard._diagnose.plan import Plan
from labelguard._model.change import MANIFEST
from labelguard._model.value_map import Value, unpack
from labelguard._report.realignment import declined_lines, undone_lines
from labelguard._report.text import Paint, describe, labelled
from labelguard._survey.inputs import describe_inputs

_MAX_COPIED_PATHS = 4
"""The most files or folders that the suggested `cp` command names."""


def render_changes(plan: Plan, paint: Paint) -> str:
    """Return what each chain of repairs changes, what to check, and how many labels are only copied."""
    unit = plan.survey.config.unit
    lines = []
    for repairs, (files, changed) in plan.totals().items():
        tag = paint(f"repair[{', '.join(repairs)}]", "label")
        lines += [
            f"{tag}  {counted(changed, unit)} in {counted(files, 'file')}",
            f"  {_moves(plan, repairs)}",
        ]
    lines += undone_lines(plan, paint)
    copied = sum(1 for output in plan.outputs if output.change is None and output.undo is None)
    if not lines:
        if plan.remaining or plan.realignment.declined:
            lines.append("There is nothing that can be repaired.")
        else:
            lines.append("There is nothing to repair.")
    lines += declined_lines(plan, paint)
    for caution in plan.cautions:
        lines += labelled("check", caution, paint)
    if plan.unused_maps:
        lines.append(printable(f"No label holds {listed(plan.unused_maps)}, which --map names."))
    if copied:
        lines.append(inflected("# <label is|labels are> copied unchanged.", copied))
    return "\n".join(lines) + "\n"


def _moves(plan: Plan, repairs: tuple[str, ...]) -> str:
    """Return what this chain of repairs replaces, such as `255 -> 1`."""
    moves: dict[str, Value] = {}
    # Labels of one group share their table, so one change for each table is enough.
    changes = {
        id(output.change.table): output.change
        for output in plan.outputs
        if output.change and output.change.repairs == repairs
    }
    for change in changes.values():
        if change.threshold is not None and change.facts.channels == 1:
            return f"above {change.threshold:g} -> 1, the rest -> 0"
        if change.facts.form.one_hot:
            return "the channel that is set -> its number"
        for old, new in change.table.items():
            if old != new or change.facts.channels > 1:
                moves[f"{_shown(old, change.facts.channels)} -> {new}"] = old
    if moves:
        return listed(sorted(moves, key=lambda move: (isinstance(moves[move], str), moves[move])), 8)
    if "separators" in repairs:
        return "integer ids, decimal points and spaces, in UTF-8"
    return "the list of categories"


def _shown(value: Value, channels: int) -> str:
    if channels > 1:
        return spelled(unpack(int(value), channels))
    return spelled(value)


def render_plan(plan: Plan, command: str | None, paint: Paint) -> str:
    """Return the text of a dry run: the inputs, the repairs, what would remain, and the command."""
    lines = [*describe(describe_inputs(plan.survey), paint), "", render_changes(plan, paint).rstrip()]
    repaired = {name for repairs in plan.totals() for name in repairs}
    if plan.remaining:
        rules = Counter(finding.rule for finding in plan.remaining)
        left = listed([f"{rule} ({count:,})" for rule, count in rules.items()])
        lines += ["", f"{paint('would remain', 'error')}  {left}"]
        for cause in plan.causes:
            if cause.cause not in repaired:
                lines += [*labelled("cause", cause.message, paint), *labelled("next", cause.advice, paint)]
    if (repaired or plan.realignment.undone) and command:
        lines += ["", "Nothing was written. To write the repaired labels:", f"  {printable(command)}"]
    return "\n".join(lines) + "\n"


def render_next_steps(plan: Plan, out: str, *, ok: bool) -> str:
    """Return what was written to `out`, and how to use it."""
    top_names = sorted({output.name.split("/")[0] for output in plan.outputs})
    folder = out
    if len(top_names) == 1 and "/" in plan.outputs[0].name:
        folder = f"{out}/{top_names[0]}"
    lines = [f"Wrote {counted(len(plan.outputs), 'label')} to {out}. {out}/{MANIFEST} lists every change."]
    if not ok:
        return printable(lines[0]) + "\nErrors remain in them, so they are not ready for training.\n"
    if plan.cautions:
        lines.append("Before you use them, see `check` above.")
    renamed = [output for output in plan.outputs if not output.replaces.endswith(output.name)]
    if renamed:
        lines.append(
            f"{inflected('# <has a new name|have new names>', len(renamed))}, such as {renamed[0].name}."
        )
    traits = plan.survey.config.traits
    if traits.per_image and any(facts.images for _, facts in plan.survey.object_labels):
        lines.append("Each names its image by a relative path, so they belong where the originals are.")
        lines.append("The originals are untouched.")
    else:
        lines.append(f"Point your loader at {folder}. The originals are untouched.")
    base = plan.outputs[0].replaces.removesuffix(plan.outputs[0].name)
    # A copy would leave the old file wherever no new one has its name.
    if (
        not renamed
        and not plan.unplaced
        and len(top_names) <= _MAX_COPIED_PATHS
        and os.path.isdir(base or ".")
    ):
        lines += _copy_advice(out, top_names, base or ".")
    return "\n".join(map(printable, lines)) + "\n"


def _copy_advice(out: str, top_names: list[str], base: str) -> list[str]:
    """Return the lines that offer to copy the new labels over the old, or that say why not to."""
    for name in _written_names(out):
        original = os.path.join(base, name)
        if _is_shared(original):
            return [
                f"Do not copy the new labels over them: {original} is a link, as DVC and git-annex make, "
                "so the copy would also change what it is linked to."
            ]
        if os.path.exists(original) and not os.access(original, os.W_OK):
            return []
    paths = [*(f"{out}/{top}" for top in top_names), base]
    copy = shell_line(["cp", "-R", *map(as_argument, paths)])
    return ["Once you have a backup, you can copy the new labels over them:", f"  {copy}"]


def _written_names(out: str) -> Iterator[str]:
    """Yield the relative path of each folder and file in `out`. Labels may have other files beside them."""
    prefix = os.path.join(out, "")
    for folder, subfolders, files in os.walk(out):
        subfolders.sort()
        for name in [*subfolders, *sorted(files)]:
            yield os.path.join(folder, name).removeprefix(prefix)


def _is_shared(path: str) -> bool:
    """True for a symbolic link, and for a file that has another name through a hard link."""
    return os.path.islink(path) or (os.path.isfile(path) and os.stat(path).st_nlink > 1)
