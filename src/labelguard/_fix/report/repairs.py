"""Lists what `fix` changes, leaves out and declines."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from labelguard._base.wording import counted, dimensions, inflected, listed, printable, spelled
from labelguard._fix.output import Output
from labelguard._fix.plan import Plan
from labelguard._fix.planning.merges import class_of
from labelguard._fix.planning.numbering_of_masks import mask_config
from labelguard._fix.planning.one_form import PLAIN_GRAY
from labelguard._fix.report.realignment import declined_lines, undone_lines
from labelguard._fix.report.relabeling import decision_lines, relabeled_lines
from labelguard._model.change import Change
from labelguard._model.config import Config
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import locate
from labelguard._model.value_map import Value, color_table, unpack
from labelguard._report.text import Paint, indented, labelled

_EXAMPLES = 5
_MOST_VALUES_OF_ONE_TARGET = 32
"""More than these are shades, not classes, and share a line."""


def render_changes(plan: Plan, paint: Paint) -> str:
    """Return what each chain of repairs changes, and how many labels are only copied."""
    unit = plan.config.unit
    lines = []
    for repairs, outputs in plan.by_repairs.items():
        changes = [change for output in outputs if (change := output.common_change)]
        tag = paint(f"repair[{', '.join(repairs)}]", "label")
        changed = sum(change.changed for change in changes)
        lines.append(f"{tag}  {counted(changed, unit)} in {counted(len(changes), 'file')}")
        lines += map(indented, _table(outputs, changes, plan))
    for sentence in plan.merges:
        lines += labelled("merge", sentence, paint)
    lines += [
        *relabeled_lines(plan, paint),
        *_resized(plan, paint),
        *_tidied(plan, paint),
        *undone_lines(plan, paint),
        *_dropped(plan, paint),
        *_drawn(plan, paint),
    ]
    if count := len(plan.repointed):
        repointed = inflected("# <line leads|lines lead> to the file of that folder and name", count)
        lines.append(f"{paint('repair[lists]', 'label')}  {repointed}")
    if not lines:
        has_faults = plan.remaining or plan.realignment.declined
        lines.append(f"There is nothing {'that can be repaired' if has_faults else 'to repair'}.")
    lines[:0] = decision_lines(plan, paint)
    lines += declined_lines(plan, paint)
    lines += map(printable, _notes(plan))
    if plan.translation or plan.origin.is_merge:
        lines.insert(0, printable(_whose_names(plan)))
    return "\n".join(lines) + "\n"


def _whose_names(plan: Plan) -> str:
    roots = listed(plan.survey.dataset.roots)
    config = plan.written_config.classes_file or plan.written_config.origin
    if plan.translation:
        own = plan.translation.file
        return (
            f"The labels in {roots} are read under the names in {own}, and written under those in {config}."
        )
    if plan.config.names_found:
        return f"The labels in {roots} keep their own classes."
    return f"The labels in {roots} are read and written under the classes of {config}."


def _notes(plan: Plan) -> Iterator[str]:
    if plan.drops.refusal:
        yield plan.drops.refusal
    steps = [f"`{key}`" for key in plan.origin.target.loader_steps()]
    if steps and not plan.task.apply_config:
        were = inflected("<was|were>", len(steps))
        yield f"{listed(steps)} {were} not applied: your loader still does that. Or give --apply-config."
    elif plan.task.apply_config and not plan.applied_steps and not steps:
        yield "The config changes no value, so --apply-config has nothing to do."
    copied = sum(1 for output in plan.outputs if output.change is None and output.undo is None)
    if copied and not plan.task.to_masks:
        yield inflected("# <label is|labels are> copied unchanged.", copied)


def _table(outputs: Sequence[Output], changes: Sequence[Change], plan: Plan) -> Iterator[str]:
    """Yield a line for each value that these labels' changes replace, such as `255 -> 1 (road)`."""
    first = changes[0]
    if first.facts.form.one_hot and not plan.translation:
        yield "the channel that is set -> its number"
        return
    rows = _rows(outputs, plan)
    yield from rows
    if far := sum(change.restoring.far_pixels for change in changes if change.restoring):
        share = far / sum(math.prod(change.facts.shape) for change in changes)
        yield f"{counted(far, 'pixel')} far from every class ({share:.2%}) -> ignored"
    if not rows and "separators" in first.repairs:
        yield "integer ids, decimal points and spaces, in UTF-8"
    elif not rows and PLAIN_GRAY in first.repairs:
        yield "the same ids, in 8-bit gray"
    elif not rows:
        yield "the palette" if first.palette else "the list of categories"


def _rows(outputs: Sequence[Output], plan: Plan) -> list[str]:
    sources: dict[str, dict[str, Value]] = defaultdict(dict)
    # Labels of one group share their meanings, so one label for each group is enough.
    for output in {id(one.meanings or one): one for one in outputs}.values():
        for old, old_words, new_words in _moves(output, plan):
            sources[new_words][old_words] = old
    rows = []
    for new_words, olds in sources.items():
        if len(olds) > _MOST_VALUES_OF_ONE_TARGET:
            olds = {f"{listed(list(olds), 3)}": next(iter(olds.values()))}
        rows += [((isinstance(old, str), old), f"{words} -> {new_words}") for words, old in olds.items()]
    return [row for _, row in sorted(rows)]


def _moves(output: Output, plan: Plan) -> Iterator[tuple[Value, str, str]]:
    """Yield each stored value that changes, with words for it and for what it becomes."""
    change = output.common_change
    assert change
    channels = _channels_of_keys(change)
    for old in {**change.table, **dict.fromkeys(change.left_out)}:
        new = change.table.get(old, old)
        old_name, new_name = _names(old, new, output, plan)
        old_words = _named(old if channels == 1 else spelled(unpack(int(old), channels)), old_name)
        if change.restoring:
            yield old, f"around {old_words}", _named(new, new_name)
        elif old in change.left_out:
            yield old, old_words, "left out"
        elif old != new or channels > 1 or (plan.translation and old_name and old_name != new_name):
            yield old, old_words, _named(new, new_name)


def _channels_of_keys(change: Change) -> int:
    """Return how many channels are packed into each key of the change's table."""
    if change.restoring:
        return 3 if change.restoring.view == "color" else 1
    return change.facts.channels


def _names(old: Value, new: Value, output: Output, plan: Plan) -> tuple[str | None, str | None]:
    """Return the class that a stored value was in its source, if it was any, and the one that it becomes."""
    config, change = plan.config, output.common_change
    assert change
    meaning = (output.meanings or {}).get(old)
    if plan.translation and meaning:
        place = plan.translation.place_of(meaning)
        new_name = _name_of(place, plan.translation.target) if isinstance(place, int) else None
        return "ignored" if meaning.is_ignored else meaning.name, new_name
    if isinstance(change.facts, ObjectFacts) and change.facts.categories:
        declared: dict[Value, str] = {one.id: one.name for one in change.facts.categories}
        # A renumbering takes the categories along.
        old_name = declared.get(old)
        category = plan.mapped.values.get(old, old) if change.renumbering else new
        return old_name, declared.get(category, old_name)
    # A list of another length no longer says what the new ids are called.
    lists = plan.survey.dataset.class_lists.values() if config.names_found else ()
    if meaning is None or any(len(names) != config.n_classes for names in lists):
        return None, None
    new_name = "ignored" if meaning.is_ignored else meaning.name
    if _channels_of_keys(change) > 1:
        color = int(old) >> 8 * max(0, _channels_of_keys(change) - 3)
        return _name_of(color_table(config).get(color), config) if plan.task.maps else None, new_name
    # Only the user's own mapping is of values that meant a class.
    return _name_of(class_of(old, plan.survey), config) if change.repairs == ("--map",) else None, new_name


def _name_of(class_id: int | None, config: Config) -> str | None:
    if class_id in config.ignore_index:
        return "ignored"
    return None if class_id is None or class_id not in config.classes else config.class_name(class_id)


def _named(value: Value, name: str | None) -> str:
    return str(value) if name in (None, str(value)) else f"{value} ({name})"


def _resized(plan: Plan, paint: Paint) -> Iterator[str]:
    changes = (output.change for output in plan.outputs if output.change)
    sizes = Counter((change.facts.shape, change.size) for change in changes if change.size)
    if sizes:
        yield f"{paint('repair[--resize]', 'label')}  {counted(sizes.total(), 'mask')}, with nearest-neighbor"
        pairs = [
            f"{dimensions(old)} -> {dimensions(new)} ({count:,})" for (old, new), count in sizes.most_common()
        ]
        yield indented(listed(pairs, _EXAMPLES))


def _tidied(plan: Plan, paint: Paint) -> Iterator[str]:
    tidyings = [output.change.tidying for output in plan.outputs if output.change]
    for repair, words, counts in (
        ("clip", "# <box is|boxes are> clipped to the image", [len(one.clipped) for one in tidyings]),
        ("copies", "# repeated <object is|objects are> removed", [len(one.copies) for one in tidyings]),
    ):
        if any(counts):
            files = counted(sum(map(bool, counts)), "file")
            yield f"{paint(f'repair[{repair}]', 'label')}  {inflected(words, sum(counts))}, in {files}"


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
        yield indented(statement)


def _drawn(plan: Plan, paint: Paint) -> Iterator[str]:
    if plan.task.to_masks and not plan.unconvertible:
        config, background = mask_config(plan)
        yield f"{paint('repair[--to masks]', 'label')}  {counted(len(plan.outputs), 'mask')}, with these ids"
        for class_id in config.classes:
            remark = ", wherever there is no shape" if class_id == background else ""
            remark += " (ignored)" if class_id in config.ignore_index else ""
            yield indented(f"{config.class_name(class_id)} -> {class_id}{remark}")
        if plan.config.ignore_index not in ((), config.ignore_index):
            old, new = listed(plan.config.ignore_index), listed(config.ignore_index)
            yield f"The masks' ignore index is {new}, in place of {old}."
        if without := len(plan.survey.dataset.unlabeled):
            yield inflected(
                "# <image has no label file, and is|images have no label file, and are> left out.", without
            )
