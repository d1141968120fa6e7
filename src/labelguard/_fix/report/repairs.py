"""Lists what `fix` changes, leaves out and declines."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from labelguard._base.wording import (
    counted,
    dimensions,
    escape_ci_command,
    inflected,
    listed,
    printable,
    spelled,
)
from labelguard._fix.plan import Plan
from labelguard._fix.planning.applying import steps_of
from labelguard._fix.planning.merges import class_of
from labelguard._fix.planning.numbering_of_masks import mask_config
from labelguard._fix.report.realignment import declined_lines, undone_lines
from labelguard._model.change import Change
from labelguard._model.results import locate
from labelguard._model.value_map import Value, color_table, unpack
from labelguard._report.text import Paint, labelled

_EXAMPLES = 5
_MOST_VALUES_OF_ONE_TARGET = 32
"""More than these are shades, not classes, and share a line."""


def render_changes(plan: Plan, paint: Paint) -> str:
    """Return what each chain of repairs changes, what to check, and how many labels are only copied."""
    unit = plan.survey.config.unit
    lines = []
    for repairs, (files, changed) in plan.totals().items():
        tag = paint(f"repair[{', '.join(repairs)}]", "label")
        lines.append(f"{tag}  {counted(changed, unit)} in {counted(files, 'file')}")
        changes = [one.change for one in plan.outputs if one.change and one.change.repairs == repairs]
        lines += map(_indented, _table(changes, plan))
    for sentence in plan.merges:
        lines += labelled("merge", sentence, paint)
    lines += [
        *_resized(plan, paint),
        *undone_lines(plan, paint),
        *_dropped(plan, paint),
        *_drawn(plan, paint),
    ]
    if plan.repointed:
        repointed = inflected("# <line leads|lines lead> to the file of that folder and name", plan.repointed)
        lines.append(f"{paint('repair[lists]', 'label')}  {repointed}")
    if not lines:
        if plan.remaining or plan.realignment.declined:
            lines.append("There is nothing that can be repaired.")
        else:
            lines.append("There is nothing to repair.")
    lines += [*declined_lines(plan, paint), *_not_snapped(plan, paint)]
    for caution in filter(None, [*plan.cautions, plan.drops.refusal]):
        lines += labelled("check", caution, paint)
    lines += map(printable, _notes(plan))
    return "\n".join(lines) + "\n"


def _indented(line: str) -> str:
    return "  " + escape_ci_command(printable(line))


def _notes(plan: Plan) -> Iterator[str]:
    if plan.unused_maps:
        yield f"No label holds {listed(plan.unused_maps)}, which --map names."
    steps = [f"`{key}`" for key in steps_of(plan.survey.config)]
    if steps and not plan.task.apply_config:
        were = inflected("<was|were>", len(steps))
        yield f"{listed(steps)} {were} not applied: your loader still does that. Or give --apply-config."
    elif plan.task.apply_config and not steps:
        yield "The config changes no value, so --apply-config has nothing to do."
    copied = sum(1 for output in plan.outputs if output.change is None and output.undo is None)
    if copied and not plan.task.to_masks:
        yield inflected("# <label is|labels are> copied unchanged.", copied)


def _table(changes: Sequence[Change], plan: Plan) -> Iterator[str]:
    """Yield a line for each value that these changes replace, such as `255 -> 1 (road)`."""
    first = changes[0]
    if first.threshold is not None and first.facts.channels == 1:
        yield f"above {first.threshold:g} -> 1, the rest -> 0"
        return
    if first.facts.form.one_hot:
        yield "the channel that is set -> its number"
        return
    sources: dict[Value, dict[str, Value]] = defaultdict(dict)
    # Labels of one group share their table, so one change for each table is enough.
    for change in {id(change.table): change for change in changes}.values():
        channels = 3 if change.snapping else change.facts.channels
        for old, new in change.table.items():
            if old != new or channels > 1:
                sources[new][_old_value(old, channels, plan)] = old
    rows = []
    for new, olds in sources.items():
        if len(olds) > _MOST_VALUES_OF_ONE_TARGET:
            olds = {f"{listed(list(olds), 3)}": next(iter(olds.values()))}
        rows += [
            ((isinstance(old, str), old), f"{words} -> {_new_value(new, plan)}")
            for words, old in olds.items()
        ]
    yield from (row for _, row in sorted(rows))
    if far := sum(change.snapping.far_pixels for change in changes if change.snapping):
        share = far / sum(change.changed for change in changes)
        yield f"{counted(far, 'pixel')} far from every class ({share:.2%}) -> ignored"
    if not rows:
        is_text = "separators" in first.repairs
        yield "integer ids, decimal points and spaces, in UTF-8" if is_text else "the list of categories"


def _old_value(value: Value, channels: int, plan: Plan) -> str:
    config = plan.survey.config
    if channels == 1:
        # Only the user's own mapping is of values that meant a class.
        is_mapped = bool(plan.task.maps) and not plan.task.apply_config
        return _named(value, class_of(value, plan.survey) if is_mapped else None, plan)
    color = unpack(int(value), channels)
    declared = color_table(config).get(int(value) >> 8 * max(0, channels - 3)) if plan.task.maps else None
    return _named(spelled(color), declared, plan)


def _new_value(value: Value, plan: Plan) -> str:
    if plan.task.apply_config and isinstance(value, int):
        return _named(value, value, plan)
    return _named(value, class_of(value, plan.survey), plan)


def _named(value: Value, class_id: int | None, plan: Plan) -> str:
    config = plan.survey.config
    if class_id in config.ignore_index:
        return f"{value} (ignored)"
    if class_id is None or class_id not in config.classes or config.class_name(class_id) == str(value):
        return str(value)
    return f"{value} ({config.class_name(class_id)})"


def _resized(plan: Plan, paint: Paint) -> Iterator[str]:
    changes = (output.change for output in plan.outputs if output.change)
    sizes = Counter((change.facts.shape, change.size) for change in changes if change.size)
    if sizes:
        yield f"{paint('repair[--resize]', 'label')}  {counted(sizes.total(), 'mask')}, with nearest-neighbor"
        pairs = [
            f"{dimensions(old)} -> {dimensions(new)} ({count:,})" for (old, new), count in sizes.most_common()
        ]
        yield _indented(listed(pairs, _EXAMPLES))


def _dropped(plan: Plan, paint: Paint) -> Iterator[str]:
    entries = plan.drops.entries
    if not entries:
        return
    kinds = Counter(drop.kind if drop.kind != "line" else "line of a list" for drop in entries)
    amounts = [
        counted(count, kind, "lines of lists" if " " in kind else None) for kind, count in kinds.items()
    ]
    rules = Counter("no object left" if drop.is_emptied else drop.findings[0].rule for drop in entries)
    reasons = listed([f"{rule} ({count:,})" for rule, count in rules.most_common()])
    yield f"{paint('dropped', 'warning')}  {' and '.join(amounts)}, for {reasons}"
    for drop in entries[:_EXAMPLES]:
        finding = drop.findings[0]
        statement = f"{locate(finding)} {finding.message}"
        if drop.is_emptied:
            statement = f"{drop.image_name or drop.source} would have no object left: {statement}"
        yield _indented(statement)


def _drawn(plan: Plan, paint: Paint) -> Iterator[str]:
    if plan.task.to_masks and not plan.unconvertible:
        config, background = mask_config(plan)
        yield f"{paint('repair[--to masks]', 'label')}  {counted(len(plan.outputs), 'mask')}, with these ids"
        for class_id in config.classes:
            remark = ", wherever there is no shape" if class_id == background else ""
            yield _indented(f"{config.class_name(class_id)} -> {class_id}{remark}")
        if without := len(plan.survey.dataset.unlabeled):
            yield inflected(
                "# <image has no label file, and is|images have no label file, and are> left out.", without
            )


def _not_snapped(plan: Plan, paint: Paint) -> Iterator[str]:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for label, reason in sorted(plan.not_snapped.items()):
        by_reason[reason].append(label)
    for reason, labels in list(by_reason.items())[:_EXAMPLES]:
        heading = inflected("# blended <mask is|masks are> not given classes", len(labels))
        yield f"{paint('declined', 'warning')}  {heading}"
        yield _indented(listed(labels, 3))
        yield from labelled("why", reason, paint)
