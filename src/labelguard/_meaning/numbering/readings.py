"""A way to read values as classes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, files_by_value, illegal_values
from labelguard._model.choices import Choice
from labelguard._model.levels import SAME_LEVEL
from labelguard._model.value_map import Value


class Rank(IntEnum):
    DECLARED = 0
    """The user, the config or a known dataset says so."""
    USUAL = 1
    POSSIBLE = 2
    """It is offered, and never chosen."""


@dataclass
class Numbering:
    cause: str
    parts: Sequence[Part]
    """The labels that it finds fault with."""
    message: str
    choices: list[Choice]
    """How a user says that it is right, where it is not chosen by itself."""
    table: Mapping[Value, Value] | None = None
    """The id of each value. None where the labels are right, or beyond repair."""
    action: str = ""
    """What `fix` does by the table. Without one, `report_steps` words the repair."""
    rank: Rank = Rank.USUAL
    explains: Collection[Value] = ()
    """The values that it accounts for, besides those in the table."""
    strays: Collection[Value] = ()
    """The legal values that are no class by the table."""
    applies_to: Collection[Part] | None = None
    """The labels that the table is for, if those are not all."""
    own_tables: Mapping[Part, Mapping[Value, Value]] = field(default_factory=dict)
    """They take the place of the table for some labels."""
    objection: str | None = None
    """A clause that says why it may be wrong."""
    advice: str = ""
    of_the_loader: Sequence[Choice] = ()
    """For a loader that does the same as the table."""
    renaming: tuple[str, str] | None = None

    def table_for(self, part: Part) -> Mapping[Value, Value]:
        is_concerned = self.applies_to is None or part in self.applies_to
        return self.own_tables.get(part, (self.table or {}) if is_concerned else {})


def usual_values(reading: Interpretation) -> set[Value]:
    """Return the values of the whole dataset, less the illegal ones that only a few files hold."""
    illegal = illegal_values(reading.parts)
    files = files_by_value(reading.parts)
    usual = {value for value, count in files.items() if value not in illegal or count > reading.few_files}
    return usual.union(
        *(part.values.values() for part in reading.faulty if part.is_soft and not part.decided)
    )


def duplicate_grays(parts: Sequence[Part]) -> dict[Value, Value]:
    """Return the commoner gray for each that is another rounding of it, as 127 is of 128, in other masks."""
    files = files_by_value(parts)
    grays = [value for value in files if isinstance(value, int) and value > SAME_LEVEL]
    found: dict[Value, Value] = {}
    for low in grays:
        rarer, commoner = sorted((low, low + 1), key=files.__getitem__)
        is_lone_pair = files[rarer] and sum(abs(other - low) <= SAME_LEVEL for other in grays) == 2
        if is_lone_pair and not any(part.unexplained.keys() >= {rarer, commoner} for part in parts):
            found[rarer] = commoner
    return found


def has_one_numbering(reading: Interpretation) -> bool:
    """True if one numbering can be assumed for all the labels, and they were all seen."""
    is_looked_up = reading.is_numbered or any(part.true_ids for part in reading.parts)
    return reading.loader_keeps_values and reading.survey.dataset.whole and not is_looked_up


def moves(table: Mapping[Value, Value]) -> dict[Value, Value]:
    return {old: new for old, new in table.items() if old != new}


def check(condition: str, **settings: object) -> Choice:
    """Return the choice to check the labels again under other settings."""
    return Choice(condition, settings=settings, checks_only=True)
