"""What `fix` will write."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from labelguard._deep.realignment import Realignment
from labelguard._fix.classes.origins import Origin
from labelguard._fix.classes.translation import Meaning, Translation, meaning_of
from labelguard._fix.decisions.matching import Decision
from labelguard._fix.drops import Drops
from labelguard._fix.output import Output
from labelguard._fix.planning.output_names import OutputLayout
from labelguard._model.change import UserMap
from labelguard._model.choices import Choice
from labelguard._model.config import Config
from labelguard._model.fix_task import FixTask
from labelguard._model.results import Cause, Finding, place_of
from labelguard._model.value_map import Value, stored_values
from labelguard._scan.source import Source
from labelguard._storage import Storage
from labelguard._survey import Survey


class Doubt(NamedTuple):
    """What `fix` would have to take for granted, and so leaves to its user."""

    message: str
    choices: Sequence[Choice]
    files: Collection[str] = ()
    """The labels that are left as they are."""
    advice: str = ""
    """What to do where no command helps."""
    stops_all: bool = True
    """Nothing is written, since a folder with these files as they are would mix two forms."""


@dataclass
class Plan:
    """What becomes of the labels of one origin. The steps in `planning` fill in the fields with a default."""

    origin: Origin
    survey: Survey
    findings: Sequence[Finding]
    task: FixTask
    layout: OutputLayout
    decisions: Sequence[Decision]
    outputs: list[Output]
    """The labels to write: at first all, and in the end without those that are dropped or unplaced."""
    realignment: Realignment = field(default_factory=Realignment)
    unplaced: Sequence[Output] = ()
    """The labels that lose their place and get no other. They are kept apart from the outputs."""
    translation: Translation | None = None
    mapped: UserMap = field(default_factory=lambda: UserMap({}, {}, set(), {}))
    unused_maps: Sequence[str] = ()
    """What `--map` names and no label holds."""
    merges: Sequence[str] = ()
    """A sentence for each class that `--map` makes of several."""
    renaming: tuple[str, str] | None = None
    """A pattern in the labels' names, and its replacement."""
    causes: Sequence[Cause] = ()
    remaining: Sequence[Finding] = ()
    """The errors that no repair addresses."""
    repointed: Mapping[tuple[str, int], str] = field(default_factory=dict)
    """For each line of a list that has another machine's path: the file that it will lead to."""
    drops: Drops = field(default_factory=Drops)
    doubts: list[Doubt] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.by_label = {output.label: output for output in self.outputs}
        """Every label, including those that are not written."""

    @property
    def config(self) -> Config:
        """The config that the source is read under."""
        return self.survey.config

    @property
    def store(self) -> Storage:
        return self.origin.source.store

    @property
    def unconvertible(self) -> list[str]:
        return [output.label for output in self.outputs if output.is_unconvertible]

    @property
    def droppable(self) -> list[Finding]:
        """The errors that --drop may act on. A label in doubt goes only whole, and with all of its doubt."""
        going: set[str | None] = set(self.drops.files)
        if self.config.traits.per_image:
            going.update(finding.path for finding in self.remaining if place_of(finding) is None)
        staying = {file for doubt in self.doubts if not going.issuperset(doubt.files) for file in doubt.files}
        return [finding for finding in self.remaining if finding.path not in staying]

    @cached_property
    def meanings(self) -> list[tuple[Value, Meaning]]:
        """Each stored value of any label, with each thing that it is in the source."""
        tables = {id(output.meanings): output.meanings or {} for output in self.by_label.values()}
        return list(dict.fromkeys(pair for table in tables.values() for pair in table.items()))

    @cached_property
    def final_classes(self) -> set[tuple[Value, int | None]]:
        """Each stored id with the class that it is after all changes, or None if it is none or left out."""
        left_out = self.mapped.left_out
        return {(stored, None if stored in left_out else one.class_id) for stored, one in self.meanings}

    @cached_property
    def classes_by_id(self) -> list[Meaning]:
        """The source's classes, each with the value that stands for it there."""
        config = self.config
        values = [next(iter(stored_values([i], config)), i) for i in range(config.n_classes or 0)]
        classes = (meaning_of(value, class_id, config) for class_id, value in enumerate(values))
        return [one for one in classes if one.class_id is not None]

    @cached_property
    def storing_config(self) -> Config:
        """The config that says what to store for a class."""
        config = self.translation.target if self.translation else self.config
        return config.without_loader_steps() if self.task.apply_config else config

    @cached_property
    def written_config(self) -> Config:
        """The config that goes with the new labels. Labels of objects go on naming their own classes."""
        # The class map of masks may have come from a class file.
        config = self.config if self.config.unit == "pixel" and not self.translation else self.origin.target
        config = replace(config, label_format=self.survey.dataset.label_format.name)
        return config.without_loader_steps() if self.task.apply_config else config

    @property
    def file_of_names(self) -> str:
        """The file that the written class names were read from."""
        return self.written_config.classes_file or next(iter(self.survey.dataset.class_lists), "")

    @property
    def applied_steps(self) -> list[str]:
        """The config keys that the new labels have been through."""
        if not (self.task.apply_config or self.translation):
            return []
        return [key for key in self.config.loader_steps() if key not in self.written_config.loader_steps()]

    @property
    def new_names(self) -> tuple[str, ...]:
        """The config's class names, where the labels are renumbered to them. Their own lists must follow."""
        if self.translation or (self.applied_steps and self.origin.target.names()):
            return tuple(self.written_config.names_by_id())
        return ()

    @cached_property
    def outdated_names(self) -> set[str]:
        """The source's classes that were renamed, or all of them if an id means something else now."""
        own = self.config.names()
        if self.translation:
            is_same = all(self.written_config.class_name(i) == name for i, name in own.items())
            return set() if is_same else set(own.values())
        changes = filter(None, (output.common_change for output in self.outputs))
        return {old for change in changes for old in change.table if isinstance(old, str)}

    @cached_property
    def by_repairs(self) -> dict[tuple[str, ...], list[Output]]:
        """The outputs whose values are repaired, for each chain of repairs."""
        found: dict[tuple[str, ...], list[Output]] = {}
        for output in self.outputs:
            if (change := output.common_change) and change.repairs:
                found.setdefault(change.repairs, []).append(output)
        return found


@dataclass(frozen=True)
class WholePlan:
    """The plans of all the origins, which make one output."""

    source: Source
    """As the user has given it."""
    task: FixTask
    layout: OutputLayout
    plans: Sequence[Plan]

    @cached_property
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
