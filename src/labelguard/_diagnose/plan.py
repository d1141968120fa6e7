"""What `fix` will write, worked out from the facts alone."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._config.command_lines import CommandLines
from labelguard._diagnose import diagnose
from labelguard._diagnose.evidence import VALUE_RULES, Case, Evidence
from labelguard._diagnose.palettes import declared_colors
from labelguard._formats import optional
from labelguard._model.change import Change
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, LabelFacts, ObjectFacts
from labelguard._model.realignment import UNPLACED_FOLDER, Realignment, Undo
from labelguard._model.results import Cause, Finding
from labelguard._model.value_map import Status, Value, plain_float
from labelguard._survey import Survey
from labelguard._survey.palettes import palette_color

_MENDED_WITH_THE_VALUES = (*VALUE_RULES, "multi-channel", "unknown-class", "palette-mismatch")


@dataclass(frozen=True)
class Output:
    """One label to write, changed or as it is."""

    sample: Sample
    name: str
    """Relative to the output folder."""
    change: Change | None
    data_file: str | None
    """The file that holds the pixels, if the label is a detached header."""
    undo: Undo | None = None

    @property
    def replaces(self) -> str:
        """The label whose place this one takes: itself, unless it moves. Empty if the image had none."""
        if self.undo and self.undo.place:
            return self.undo.replaces
        return self.sample.label


@dataclass(frozen=True)
class Plan:
    """Every label that `fix` will write, and the errors that will remain."""

    survey: Survey
    outputs: Sequence[Output]
    causes: Sequence[Cause]
    remaining: Sequence[Finding]
    """The errors that no repair addresses."""
    unused_maps: Sequence[Value] = ()
    """The values that `--map` names and no label holds."""
    cautions: Sequence[str] = ()
    realignment: Realignment = field(default_factory=Realignment)
    unplaced: Sequence[Output] = ()
    """The labels that lose their place and get no other. They are kept apart from the outputs."""

    def totals(self) -> dict[tuple[str, ...], tuple[int, int]]:
        """Return the numbers of files and of changed pixels or objects, for each chain of repairs."""
        totals: dict[tuple[str, ...], tuple[int, int]] = {}
        for change in (output.change for output in self.outputs if output.change):
            if change.keeps_values:
                continue
            files, changed = totals.get(change.repairs, (0, 0))
            totals[change.repairs] = (files + 1, changed + change.changed)
        return totals


def parse_mapping(words: Sequence[str], *, of_names: bool) -> dict[Value, Value]:
    """Read the values of `--map`. One that maps numbers may hold several pairs, parted by commas."""
    if not of_names:
        words = [part for text in words for part in text.split(",")]
    mapping: dict[Value, Value] = {}
    for word in words:
        if of_names:
            old, new = _name_pair(word)
        else:
            old, new = _number_pair(word)
        if mapping.setdefault(old, new) != new:
            raise ScanError(f"--map gives {old} two new values.")
    return mapping


def _name_pair(word: str) -> tuple[Value, Value]:
    old, _, new = word.partition("=")
    if not old or not new:
        raise ScanError(f"--map {word}: write it as OLD=NEW with names, such as --map Cat=cat.")
    return old, new


def _number_pair(word: str) -> tuple[Value, Value]:
    old, _, new = word.partition("=")
    try:
        if old.strip().lstrip("-").isdigit():
            return int(old), int(new)
        return plain_float(float(old)), int(new)
    except ValueError:
        raise ScanError(f"--map {word}: write it as OLD=NEW with a whole NEW, such as --map 255=1.") from None


def make_plan(
    survey: Survey,
    findings: Sequence[Finding],
    mapping: Mapping[Value, Value],
    commands: CommandLines,
    realignment: Realignment,
    after_realignment: Sequence[Finding],
) -> Plan:
    """Return what to write for each label: the repairs that the evidence settles, and the mapping.

    `after_realignment` are the findings that would be left if labels were only turned and moved.
    """
    evidence = diagnose(survey, findings, commands, mapping)
    changes, mended = _changes(evidence)
    _cover_malformed_rows(changes, evidence, mapping)
    samples = survey.dataset.labeled
    undos = [realignment.undone.get(sample.label) for sample in samples]
    names = _output_names([undo.place if undo and undo.place else own for own, undo in zip(samples, undos)])
    outputs = []
    unplaced = []
    for sample, facts, name, undo in zip(samples, survey.facts, names, undos):
        if sample.label in realignment.unplaced:
            unplaced.append(Output(sample, f"{UNPLACED_FOLDER}/{name}", None, _data_file(facts)))
        else:
            change = _with_undo(changes.get(sample.label), facts, undo)
            name = _final_name(sample, name, change, evidence)
            outputs.append(Output(sample, name, change, _data_file(facts), undo))
    _refuse_shared_names(outputs)
    remaining = _remaining(after_realignment, mended, survey)
    held = {value for case in evidence.cases for value in case.group.stored} | evidence.pinned
    unused_maps = [old for old in mapping if old not in held]
    return Plan(
        survey, outputs, evidence.causes, remaining, unused_maps, evidence.cautions, realignment, unplaced
    )


def _remaining(findings: Sequence[Finding], mended: set[str], survey: Survey) -> list[Finding]:
    """Return the errors that the repairs of values leave."""
    unmendable = survey.malformed_labels(mendable=False)
    return [f for f in findings if f.severity == "error" and not _is_mended(f, mended, unmendable)]


def _with_undo(change: Change | None, facts: Facts, undo: Undo | None) -> Change | None:
    """Return the change with the label's turn, or with the new name of its data file."""
    if undo is None or not isinstance(facts, LabelFacts):
        return change
    if undo.turn:
        return replace(change or Change((), {}, None, facts, 0, {}, facts.palette), turn=undo.turn)
    if change and undo.data_file:
        form = replace_fields(facts.form, data_file=undo.data_file)
        return replace(change, facts=replace_fields(facts, form=form))
    return change


def _refuse_shared_names(outputs: Sequence[Output]) -> None:
    """Raise ScanError if two labels would be written to the same path."""
    for name, count in Counter(output.name for output in outputs).most_common(1):
        if count > 1:
            labels = " and ".join(output.sample.label for output in outputs if output.name == name)
            raise ScanError(
                f"{labels} would both be written as {name}. Remove one, or leave it out with `exclude`."
            )


def _changes(evidence: Evidence) -> tuple[dict[str, Change], set[str]]:
    """Return the change to each label that gets one, and the labels whose values are all legal after it."""
    changes = {}
    mended = set()
    mendable = evidence.survey.malformed_labels(mendable=True)
    for case in evidence.cases:
        if case.current is None or not _covers_all_values(case):
            continue
        table, legal = _outcome(case, evidence)
        palette = _new_palette(case, table, evidence)
        for sample, facts in case.group.members:
            repairs = list(case.repairs)
            if sample.label in mendable:
                repairs.append("separators")
            # A label without such objects still lists the categories.
            if not repairs and evidence.renumbering and isinstance(facts, ObjectFacts) and facts.categories:
                repairs.append("categories")
            if not repairs:
                continue
            changed = _count_changed(case, table, facts)
            changes[sample.label] = Change(
                tuple(repairs),
                table,
                case.threshold,
                facts,
                changed,
                evidence.renumbering,
                palette,
                case.nearest,
            )
            if legal and (case.true_ids or case.group not in evidence.survey.palette_conflicts):
                mended.add(sample.label)
    return changes, mended


def _covers_all_values(case: Case) -> bool:
    """False if the case's record lacks values, and its repair has no rule for those."""
    has_rule = case.threshold is not None or case.nearest is not None
    return case.facts.complete or has_rule or case.repairs == ["--map"]


def _new_palette(case: Case, table: Mapping[Value, Value], evidence: Evidence) -> bytes | None:
    """Return the palette of the repaired masks, in which each class keeps its color."""
    old = case.facts.palette
    # `--map` alone changes classes, not their numbers, so each id keeps its color.
    if not old or case.repairs in ([], ["--map"]):
        return old
    colors = [palette_color(old, index) for index in range(256)]
    moves = {**evidence.renumbering, **table}
    # An index that was looked up by its color may have been a mere shade.
    kept = {index for index, new in table.items() if index == new and not case.true_ids}
    # Where several indices merge, the commonest one gives the color.
    pixels = dict(zip(case.group.stored, case.pixels))
    for index in sorted(moves, key=lambda index: pixels.get(index, 0)):
        if isinstance(index, int) and index < 256 and moves[index] in range(256) and moves[index] not in kept:
            colors[int(moves[index])] = palette_color(old, index)
    if case.true_ids:
        for color, index in declared_colors(evidence).items():
            if 0 <= index < 256:
                colors[index] = color
    return b"".join(color.to_bytes(3, "big") for color in colors)


def _cover_malformed_rows(
    changes: dict[str, Change], evidence: Evidence, mapping: Mapping[Value, Value]
) -> None:
    """Extend the changes to malformed rows. Their ids are not counted, but must move with the rest."""
    table = {**evidence.renumbering, **mapping}
    if not table or evidence.config.traits.classes_by != "id":
        return
    for sample, facts in evidence.survey.object_labels:
        if any(flaw.rule == "malformed" for flaw in facts.flaws):
            change = changes.get(sample.label) or Change(("renumbering",), {}, None, facts, 0, {})
            changes[sample.label] = replace(change, table={**table, **change.table})


def _is_mended(finding: Finding, mended: set[str], unmendable: frozenset[str]) -> bool:
    """True if the planned repairs remove this finding."""
    if finding.path is None:
        return finding.rule == "single-class" and bool(mended)
    if finding.rule == "malformed":
        return finding.path not in unmendable
    return finding.path in mended and finding.rule in _MENDED_WITH_THE_VALUES


def _outcome(case: Case, evidence: Evidence) -> tuple[dict[Value, Value], bool]:
    """Return what each stored value becomes, and whether all are then legal."""
    group = case.group
    current = case.current or []
    if evidence.masks or group.decoded == group.stored:
        legal = all(evidence.apply(value)[1] <= Status.IGNORED for value in current)
        return dict(zip(group.stored, current)), legal
    table = {}
    for column, old in enumerate(group.stored):
        if column in case.closed:
            table[old] = current[column]
        else:
            table[old] = old
    legal = all(
        status <= Status.IGNORED or column in case.closed for column, status in enumerate(group.statuses)
    )
    return table, legal


def _count_changed(case: Case, table: Mapping[Value, Value], facts: LabelFacts) -> int:
    """Return how many of the label's pixels or objects change."""
    changed = sum(n for old, n in zip(facts.stored, facts.counts) if facts.channels > 1 or table[old] != old)
    if case.threshold is not None or case.nearest:
        changed += sum(pixels for _, _, pixels in facts.omitted)
    mendable_rows = sum(1 for flaw in getattr(facts, "flaws", ()) if flaw.mendable)
    return max(changed, mendable_rows)


def _output_names(samples: Sequence[Sample]) -> list[str]:
    """Return each label's path in the output: below PATH or, if some lie outside, below a folder above."""
    roots = {sample.root for sample in samples}
    keys = [sample.key for sample in samples]
    if len(roots) == 1 and None not in keys:
        return list(filter(None, keys))
    labels = [sample.label for sample in samples]
    base = posixpath.commonpath([posixpath.abspath(path) for path in (*roots, *labels)])
    return [posixpath.relpath(path, base) for path in labels]


def _final_name(sample: Sample, name: str, change: Change | None, evidence: Evidence) -> str:
    """Return the name after what a repair does to it, such as another extension."""
    if evidence.renaming:
        name = re.sub(*evidence.renaming, name)
    if change and (output_name := optional(evidence.config.traits, "output_name")):
        name = output_name(sample.label, name, change)
    return name


def _data_file(facts: Facts) -> str | None:
    return facts.form.data_file if isinstance(facts, LabelFacts) else None
