"""What is still unexplained, and what the repairs so far have made of each label."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache

from msgspec.structs import replace as replace_fields

from labelguard._config.command_lines import CommandLines
from labelguard._model.config import Config
from labelguard._model.facts import LabelFacts
from labelguard._model.results import Cause
from labelguard._model.trainer import HIGH_BYTE
from labelguard._model.value_map import UNDECLARED, Status, Value
from labelguard._survey import Survey
from labelguard._survey.groups import Group, few_files_among

VALUE_RULES = ("out-of-range", "non-integer", "unknown-color")
_SPECK_SHARE = 0.002
_SAFELY_DECODED_DTYPES = ("uint8", "bool", "text")


@dataclass(eq=False, slots=True)
class Case:
    """A group of labels that hold the same values, and the state of its repair.

    A column is an index into `group.stored`, `pixels` and `current`.
    """

    group: Group
    pixels: Sequence[int]
    """For each stored value, its pixels or objects over all the labels."""
    current: list[Value] | None
    """For each stored value, what it has become. None while there are several channels."""
    unexplained: dict[Value, int] = field(default_factory=dict)
    """The current values that no cause has taken yet, with their pixels."""
    illegal: set[Value] = field(default_factory=set)
    """The unexplained values that the loss cannot take."""
    closed: set[int] = field(default_factory=set)
    """The columns that a repair or the user has decided."""
    repairs: list[str] = field(default_factory=list)
    """The names of the causes that have changed its values, in order."""
    true_ids: bool = False
    """Its values come from a lookup, so they cannot be in some other numbering."""
    threshold: float | None = None
    """Set by a repair that makes the values above it class 1, and the rest class 0."""
    snap_to: Mapping[int, int] | None = None
    """For blended colors: the value of each true one. Only the pixels can tell whether they snap to those."""

    @property
    def n_files(self) -> int:
        return len(self.group.members)

    @property
    def facts(self) -> LabelFacts:
        """The facts of the first label, which stands for the group."""
        return self.group.members[0][1]


def count_files(cases: Iterable[Case]) -> int:
    return sum(len(case.group.members) for case in cases)


def label_paths(cases: Iterable[Case]) -> list[str]:
    return [sample.label for case in cases for sample, _ in case.group.members]


def pixels_by_value(cases: Iterable[Case]) -> Counter[Value]:
    """Return how many pixels each unexplained value covers in these cases."""
    pixels: Counter[Value] = Counter()
    for case in cases:
        pixels.update(case.unexplained)
    return pixels


def files_by_value(cases: Iterable[Case]) -> Counter[Value]:
    """Return how many files of these cases hold each unexplained value."""
    files: Counter[Value] = Counter()
    for case in cases:
        files.update(dict.fromkeys(case.unexplained, case.n_files))
    return files


def illegal_values(cases: Iterable[Case]) -> set[Value]:
    """Return the illegal values of these cases that no cause has taken yet."""
    return set().union(*(case.illegal for case in cases))


def ordered(values: Iterable[Value]) -> list[Value]:
    """Sort the values, numbers before text."""
    return sorted(values, key=lambda value: (isinstance(value, str), value))


class Evidence:
    """The state that the causes share. Each sets aside or repairs the values that it explains."""

    def __init__(self, survey: Survey, reported_rules: Collection[str], commands: CommandLines) -> None:
        config = survey.config
        self.survey = survey
        self.config = config
        self.reported_rules = reported_rules
        self.commands = commands
        self.n_classes = config.n_classes or 0
        self.masks = config.unit == "pixel"
        self.loader_keeps_values = _loader_keeps_values(config)
        self.apply = cache(survey.value_map.apply)
        self.causes: list[Cause] = []
        self.cautions: list[str] = []
        """What a repair takes for granted and the user should check. `fix` repeats these."""
        self.pinned: set[Value] = set()
        """The values that the user's mapping has applied to."""
        self.applies_config = False
        """`fix` is to store what the loss receives."""
        self.mapped_colors: Mapping[int, int] = {}
        """The user's value for each packed color. It takes the place of any declared one."""
        self.renumbering: Mapping[Value, int] = {}
        """A repair of the whole numbering, which also covers ids that no label holds."""
        self.renaming: tuple[str, str] | None = None
        """For repaired files: a pattern in their names, and its replacement."""
        self.cases = [self._new_case(group) for group in survey.groups]
        self.few_files = few_files_among(count_files(self.cases))
        """So many files, or fewer, are an exception in this dataset."""

    def _new_case(self, group: Group) -> Case:
        if not group.has_ids:
            return Case(group, group.pixels(), current=None)
        case = Case(group, group.pixels(), current=list(group.decoded))
        # Where decoding clips or truncates, the decoded values say little about the file.
        if group.decoded == group.stored or case.facts.dtype in _SAFELY_DECODED_DTYPES:
            self._recount(case)
        return case

    def _recount(self, case: Case) -> None:
        """Rebuild the case's unexplained and illegal values from its current ones."""
        case.unexplained = {}
        for column, (value, count) in enumerate(zip(case.current or (), case.pixels)):
            if column not in case.closed and value != UNDECLARED:
                case.unexplained[value] = case.unexplained.get(value, 0) + count
        case.illegal = {value for value in case.unexplained if self.apply(value)[1] > Status.IGNORED}

    @property
    def noun(self) -> str:
        """The word for one label in messages."""
        if self.survey.dataset.probed:
            return "target"
        if self.masks:
            return "mask"
        return "label"

    @property
    def faulty(self) -> list[Case]:
        """The cases with illegal values that no cause has taken."""
        return [case for case in self.cases if case.illegal]

    @property
    def sound(self) -> list[Case]:
        """The cases that are legal, and take part in training."""
        return [
            case
            for case in self.cases
            if case.unexplained and not case.illegal and not case.group.is_unlabeled(self.config)
        ]

    @property
    def multi_channel(self) -> list[Case]:
        """The cases with several channels that no cause has taken."""
        return [
            case
            for case in self.cases
            if case.current is None and case.group.stored and not case.closed and not case.facts.narrowed
        ]

    def received(self, value: Value) -> Value:
        """Return what the loss receives for a decoded value."""
        return self.apply(value)[0]

    def outcome_of(self, case: Case, column: int) -> tuple[Value, Status]:
        """Return what the loss receives for one of a case's values once it is repaired."""
        assert case.current is not None
        # An id in place of a color needs no looking up, as long as the output is read without that step.
        if self.applies_config and (case.true_ids or column in case.closed):
            return self.survey.id_map.apply(case.current[column])
        return self.apply(case.current[column])

    def is_legal(self, value: Value) -> bool:
        """True if a decoded value reaches the loss as a class, or is ignored."""
        return self.apply(value)[1] <= Status.IGNORED

    def is_speck(self, cases: Iterable[Case], values: Collection[Value]) -> bool:
        """True if these values cover next to nothing of the masks that hold them."""
        if not self.masks:
            return False
        wanted = values if isinstance(values, set) else set(values)
        covered = area = 0
        for case in cases:
            if held := case.unexplained.keys() & wanted:
                covered += sum(case.unexplained[value] for value in held)
                area += sum(case.pixels)
        return covered < _SPECK_SHARE * area

    def replace_values(self, case: Case, values: Iterable[Value], cause: str) -> None:
        """Give the case a new value for each stored one. Later causes may still change them."""
        case.current = list(values)
        case.repairs.append(cause)
        self._recount(case)

    def repair(self, cases: Iterable[Case], table: Mapping[Value, Value], cause: str) -> None:
        """Map the unexplained values through the table. No later cause changes those that it covers."""
        for case in cases:
            current = case.current or []
            changed = False
            for column, value in enumerate(current):
                if value in table and value in case.unexplained and column not in case.closed:
                    if table[value] != value:
                        changed = True
                    current[column] = table[value]
                    case.closed.add(column)
            if changed:
                case.repairs.append(cause)
            self.set_aside([case], table)

    def set_aside(self, cases: Iterable[Case], values: Collection[Value] | None = None) -> None:
        """Take these values, or all, out of the evidence, so that no later cause explains them."""
        for case in cases:
            if values is None:
                case.unexplained = {}
            else:
                case.unexplained = {
                    value: count for value, count in case.unexplained.items() if value not in values
                }
            case.illegal &= case.unexplained.keys()
            if case.current is None:
                # Any closed column keeps the case out of `multi_channel`.
                case.closed.add(0)

    def split_off(self, case: Case, chosen: Sequence[bool]) -> Case:
        """Return a case of the chosen members alone. The others stay in this one."""
        group = case.group
        if all(chosen) or group in self.survey.palette_conflicts:
            return case
        part = replace(case, current=copy(case.current), closed=set(case.closed), repairs=list(case.repairs))
        for one, wanted in ((part, True), (case, False)):
            members = group.members.where(is_chosen == wanted for is_chosen in chosen)
            one.group = replace_fields(group, members=members)
            one.pixels = one.group.pixels()
            taken = set(one.current or ()) - one.unexplained.keys()
            self._recount(one)
            self.set_aside([one], taken)
        self.cases.append(part)
        return part

    def pin(self, mapping: Mapping[Value, Value]) -> None:
        """Apply the user's `--map` as a repair."""
        for case in self.cases:
            if (
                case.group.channels == 1
                and not case.true_ids
                and not mapping.keys().isdisjoint(case.group.stored)
            ):
                # The mapping is of stored values, whatever `read_as` makes of them.
                case.current = list(case.group.stored)
                self._recount(case)
            elif not case.repairs:
                continue
            self.pinned |= mapping.keys() & case.unexplained.keys()
            self.repair([case], mapping, "--map")
            # Names and category ids are not what the loss sees, so they are no evidence.
            if not self.masks and case.group.decoded != case.group.stored:
                self.set_aside([case])

    def stored_for(self, wanted: int) -> int | None:
        """Return a value to store so that `wanted` reaches the loss, or None if none is found."""
        for value in (wanted, wanted + 1, *self.config.remap, 255):
            if self.survey.id_map.apply(value)[0] == wanted:
                return value
        return None

    def void_value(self) -> int | None:
        """Return a value to store for pixels that are to be ignored, preferring one that fits a byte."""
        found = (self.stored_for(index) for index in self.config.ignore_index)
        candidates = [value for value in found if value is not None]
        for value in candidates:
            if 0 <= value < 256:
                return value
        return candidates[0] if candidates else None


def _loader_keeps_values(config: Config) -> bool:
    """True if the loader hands decoded values to the loss as they are."""
    if config.remap or config.reduce_zero_label or config.read_as == "color":
        return False
    if config.threshold is not None or config.remap_default is not None:
        return False
    if config.habits.kept_byte == HIGH_BYTE:
        return False
    if config.traits.classes_by == "category":
        return config.category_ids == "raw"
    return config.traits.classes_by == "id"


def make_cause(
    name: str,
    cases: Sequence[Case],
    message: str,
    advice: Iterable[str],
    rules: tuple[str, ...] = VALUE_RULES,
) -> Cause:
    """Return the cause that explains what `rules` find in the labels of these cases."""
    paths = frozenset(label_paths(cases))
    return Cause(name, len(paths), message, "\n".join(advice), rules, paths)
