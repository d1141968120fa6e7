"""What `fix` will write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from labelguard._deep.realignment import Realignment, Undo
from labelguard._fix.classes.origins import Origin
from labelguard._fix.classes.translation import Meaning, Translation
from labelguard._fix.decisions.matching import Decision
from labelguard._fix.doubts import Doubt
from labelguard._fix.drops import Drops
from labelguard._fix.planning.applying import steps_of
from labelguard._fix.planning.output_names import OutputLayout
from labelguard._fix.relabeling import Relabelings
from labelguard._model.change import Change
from labelguard._model.config import Config
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, LabelFacts, ObjectFacts
from labelguard._model.fix_task import FixTask
from labelguard._model.results import Cause, Finding
from labelguard._model.value_map import Value
from labelguard._scan.source import Source
from labelguard._survey import Survey


@dataclass(frozen=True)
class Output:
    """One label to write, changed or as it is."""

    sample: Sample
    facts: Facts
    name: str
    """Relative to the output folder."""
    change: Change | None
    undo: Undo | None = None

    @property
    def data_file(self) -> str | None:
        """The file that holds the pixels, if the label is a detached header."""
        return self.facts.form.data_file if isinstance(self.facts, LabelFacts) else None

    @property
    def place(self) -> Sample:
        """The sample that it will be: its own, unless it moves to another image."""
        return self.undo.place if self.undo and self.undo.place else self.sample

    @property
    def replaces(self) -> str:
        """The label whose place this one takes: itself, unless it moves. Empty if the image had none."""
        if self.undo and self.undo.place:
            return self.undo.replaces
        return self.sample.label

    def kept_values(self) -> set[Value]:
        """Return the stored classes of the objects that stay."""
        facts, change = self.facts, self.change
        if not isinstance(facts, ObjectFacts):
            return set()
        if change is None:
            return set(facts.stored)
        kept = {facts.stored[column] for column, place, _ in facts.objects() if place not in change.dropped}
        return kept - change.left_out

    def written_values(self) -> set[Value]:
        """Return what is written for those."""
        table = self.change.table if self.change else {}
        return {table.get(stored, stored) for stored in self.kept_values()}


@dataclass(frozen=True)
class Plan:
    """Every label that `fix` will write of one origin, and the errors that will remain."""

    origin: Origin
    survey: Survey
    task: FixTask
    layout: OutputLayout
    outputs: Sequence[Output]
    causes: Sequence[Cause]
    remaining: Sequence[Finding]
    """The errors that no repair addresses."""
    unused_maps: Sequence[str] = ()
    """What `--map` names and no label holds."""
    merges: Sequence[str] = ()
    """A sentence for each class that `--map` makes of several."""
    realignment: Realignment = field(default_factory=Realignment)
    unplaced: Sequence[Output] = ()
    """The labels that lose their place and get no other. They are kept apart from the outputs."""
    drops: Drops = field(default_factory=Drops)
    unconvertible: Sequence[str] = ()
    """The labels that cannot take the new form. No folder may mix the two forms, so nothing is written."""
    renaming: tuple[str, str] | None = None
    """A pattern in the labels' names, and its replacement."""
    repointed: Mapping[tuple[str, int], str] = field(default_factory=dict)
    """For each line of a list that has another machine's path: the file that it will lead to."""
    translation: Translation | None = None
    meanings: Mapping[str, Mapping[Value, Meaning]] = field(default_factory=dict)
    """For each label whose values are ids or categories, what each stored value is in the source."""
    decisions: Sequence[Decision] = ()
    relabelings: Relabelings = field(default_factory=Relabelings)
    doubts: Sequence[Doubt] = ()

    @cached_property
    def before_relabeling(self) -> list[Output]:
        """The outputs, without the changes to the classes of single labels."""
        earlier = self.relabelings.earlier_changes
        return [
            replace(output, change=earlier[output.sample.label]) if output.sample.label in earlier else output
            for output in self.outputs
        ]

    @property
    def written_config(self) -> Config:
        """The config that the new labels are to be read with."""
        config = self.origin.target
        if self.translation is None and self.survey.config.unit == "pixel":
            # The class map may have come from a class file.
            config = self.survey.config
        config = replace(config, label_format=self.survey.dataset.label_format.name)
        return config.without_loader_steps() if self.task.apply_config else config

    @property
    def file_of_names(self) -> str:
        """The file that the written class names were read from."""
        return self.written_config.classes_file or next(iter(self.survey.dataset.class_lists), "")

    def uses_map(self, old: str) -> bool:
        """False if no label holds this OLD of `--map`, or if it is a name of another source."""
        is_name = not old.startswith("#") and not old.lstrip("-")[:1].isdigit()
        return old not in self.unused_maps and (not is_name or old in self.survey.config.names().values())

    @property
    def applied_steps(self) -> list[str]:
        """The config keys that the new labels have been through."""
        if not (self.task.apply_config or self.translation):
            return []
        return [key for key in steps_of(self.survey.config) if key not in steps_of(self.written_config)]

    @property
    def new_names(self) -> tuple[str, ...]:
        """The config's class names, where the labels are renumbered to them. Their own lists must follow."""
        config = self.written_config
        if self.translation or (self.applied_steps and self.origin.target.names()):
            return tuple(config.names_by_id())
        return ()

    @cached_property
    def outdated_names(self) -> set[str]:
        """The source's classes that were renamed, or all of them if an id means something else now."""
        own = self.survey.config.names()
        if self.translation:
            is_same = all(self.written_config.class_name(i) == name for i, name in own.items())
            return set() if is_same else set(own.values())
        tables = (output.change.table for output in self.before_relabeling if output.change)
        return {old for table in tables for old in table if isinstance(old, str)}

    def totals(self) -> dict[tuple[str, ...], tuple[int, int]]:
        """Return the numbers of files and of changed pixels or objects, for each chain of repairs."""
        totals: dict[tuple[str, ...], tuple[int, int]] = {}
        for change in (output.change for output in self.before_relabeling if output.change):
            if change.keeps_values:
                continue
            files, changed = totals.get(change.repairs, (0, 0))
            totals[change.repairs] = (files + 1, changed + change.changed)
        return totals


@dataclass(frozen=True)
class WholePlan:
    """The plans of all the origins, which make one output."""

    source: Source
    """As the user has given it."""
    task: FixTask
    layout: OutputLayout
    plans: Sequence[Plan]

    @property
    def outputs(self) -> list[Output]:
        return [output for plan in self.plans for output in plan.outputs]

    @property
    def doubts(self) -> list[Doubt]:
        return [doubt for plan in self.plans for doubt in plan.doubts]

    @property
    def remaining(self) -> list[Finding]:
        return [finding for plan in self.plans for finding in plan.remaining]

    @property
    def is_stopped(self) -> bool:
        """True if nothing may be written."""
        return any(plan.unconvertible for plan in self.plans) or any(doubt.stops_all for doubt in self.doubts)

    @property
    def is_merge(self) -> bool:
        return len(self.source.paths) > 1
