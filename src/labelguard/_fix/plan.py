"""What `fix` will write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from labelguard._fix.drops import Drops
from labelguard._fix.planning.output_names import Layout
from labelguard._model.change import Change
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, LabelFacts
from labelguard._model.fix_task import FixTask
from labelguard._model.realignment import Realignment, Undo
from labelguard._model.results import Cause, Finding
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


@dataclass(frozen=True)
class Plan:
    """Every label that `fix` will write, and the errors that will remain."""

    survey: Survey
    task: FixTask
    layout: Layout
    outputs: Sequence[Output]
    causes: Sequence[Cause]
    remaining: Sequence[Finding]
    """The errors that no repair addresses."""
    unused_maps: Sequence[str] = ()
    """What `--map` names and no label holds."""
    merges: Sequence[str] = ()
    """A sentence for each class that `--map` makes of several."""
    cautions: Sequence[str] = ()
    realignment: Realignment = field(default_factory=Realignment)
    unplaced: Sequence[Output] = ()
    """The labels that lose their place and get no other. They are kept apart from the outputs."""
    drops: Drops = field(default_factory=Drops)
    not_snapped: Mapping[str, str] = field(default_factory=dict)
    unconvertible: Sequence[str] = ()
    """The labels that cannot take the new form. No folder may mix the two forms, so nothing is written."""
    renaming: tuple[str, str] | None = None
    """A pattern in the labels' names, and its replacement."""
    new_names: tuple[str, ...] = ()
    """The config's class names, where the labels are renumbered to them. Their own lists must follow."""
    repointed: int = 0
    """How many lines of lists name a missing file, and will lead to the one that is meant."""

    def totals(self) -> dict[tuple[str, ...], tuple[int, int]]:
        """Return the numbers of files and of changed pixels or objects, for each chain of repairs."""
        totals: dict[tuple[str, ...], tuple[int, int]] = {}
        for change in (output.change for output in self.outputs if output.change):
            if change.keeps_values:
                continue
            files, changed = totals.get(change.repairs, (0, 0))
            totals[change.repairs] = (files + 1, changed + change.changed)
        return totals
