"""What is still unexplained, and what the repairs so far have made of each label."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from labelguard._config.command_lines import CommandLines
from labelguard._model.facts import LabelFacts
from labelguard._model.results import Cause
from labelguard._model.value_map import UNDECLARED, Status, Value
from labelguard._survey import Survey
from labelguard._survey.groups import Group

VALUE_RULES = ("out-of-range", "non-integer", "unknown-color")
_SPECK_SHARE = 0.002


@dataclass(eq=False, slots=True)
class Case:
    """The labels of one group, on their way through the repairs."""

    group: Group
    pixels: Sequence[int]
    current: list[Value] | None
    """For each stored value, what it has become. None while there are several channels."""
    open: dict[Value, int] = field(default_factory=dict)
    """The current values that no cause has taken yet, with their pixels."""
    wrong: set[Value] = field(default_factory=set)
    """The illegal ones among them."""
    closed: set[int] = field(default_factory=set)
    """The columns that a repair or the user has decided."""
    repairs: list[str] = field(default_factory=list)
    true_ids: bool = False
    """Its values come from a lookup, so they cannot be in some other numbering."""
    threshold: float | None = None

    @property
    def files(self) -> int:
        return len(self.group.members)

    @property
    def facts(self) -> LabelFacts:
        return self.group.members[0][1]


def files(cases: Iterable[Case]) -> int:
    return sum(len(case.group.members) for case in cases)


def pool(cases: Iterable[Case]) -> Counter[Value]:
    pixels: Counter[Value] = Counter()
    for case in cases:
        pixels.update(case.open)
    return pixels


def holders(cases: Iterable[Case]) -> Counter[Value]:
    """For each value, the files that hold it."""
    found: Counter[Value] = Counter()
    for case in cases:
        found.update(dict.fromkeys(case.open, case.files))
    return found


def wrong_values(cases: Iterable[Case]) -> set[Value]:
    return set().union(*(case.wrong for case in cases))


def ordered(values: Iterable[Value]) -> list[Value]:
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def few_of(total: int) -> int:
    """So many files, or fewer, are the exception among the total."""
    return max(total // 20, min(3, total // 5))


class Evidence:
    def __init__(self, survey: Survey, reported: Collection[str], commands: CommandLines) -> None:
        self.survey, self.config, self.reported, self.commands = survey, survey.config, reported, commands
        config = survey.config
        self.n_classes = config.n_classes or 0
        self.masks = config.label_format == "masks"
        self.noun = "target" if survey.dataset.probed else "mask" if self.masks else "label"
        self.plain = not (config.remap or config.reduce_zero_label or config.read_as == "color") and (
            config.threshold is None and config.remap_default is None
        )
        self.plain &= config.label_format in ("masks", "yolo") or (
            config.category_ids == "raw" and config.label_format == "coco"
        )
        """The loader hands decoded values to the loss as they are."""
        self.apply = cache(survey.value_map.apply)
        self.causes: list[Cause] = []
        self.renumbering: Mapping[Value, int] = {}
        """A repair of the whole numbering, which also covers ids that no label holds."""
        self.renaming: tuple[str, str] | None = None
        """For repaired files: a pattern in their names, and its replacement."""
        self.cases = [
            Case(group, group.pixels(), list(group.decoded) if group.has_ids else None)
            for group in survey.groups
        ]
        self.few = few_of(files(self.cases))
        for case in self.cases:
            # Where decoding clips or truncates, the decoded values say little about the file.
            faithful = case.group.decoded == case.group.stored or case.facts.dtype in (
                "uint8",
                "bool",
                "text",
            )
            if case.group.has_ids and faithful:
                self.reopen(case)

    def reopen(self, case: Case) -> None:
        case.open = {}
        for column, (value, count) in enumerate(zip(case.current or (), case.pixels)):
            if column not in case.closed and value != UNDECLARED:
                case.open[value] = case.open.get(value, 0) + count
        case.wrong = {value for value in case.open if self.apply(value)[1] > Status.IGNORED}

    @property
    def faulty(self) -> list[Case]:
        return [case for case in self.cases if case.wrong]

    @property
    def sound(self) -> list[Case]:
        """The labels that are legal, and take part in training."""
        return [
            case
            for case in self.cases
            if case.open and not case.wrong and not case.group.is_unlabeled(self.config)
        ]

    @property
    def layered(self) -> list[Case]:
        """Those with several channels that no cause has taken."""
        return [
            c
            for c in self.cases
            if c.current is None and c.group.stored and not c.closed and not c.facts.narrowed
        ]

    def is_speck(self, cases: Iterable[Case], values: Collection[Value]) -> bool:
        """Whether these values cover next to nothing of the masks that hold them."""
        having = [case for case in cases if any(value in case.open for value in values)]
        covered = sum(case.open.get(value, 0) for case in having for value in values)
        return self.masks and covered < _SPECK_SHARE * sum(sum(case.pixels) for case in having)

    def flatten(self, case: Case, values: Iterable[Value], cause: str) -> None:
        """Give the case new values, which later causes may still change."""
        case.current = list(values)
        case.repairs.append(cause)
        self.reopen(case)

    def repair(self, cases: Iterable[Case], table: Mapping[Value, Value], cause: str) -> None:
        for case in cases:
            current, changed = case.current or [], False
            for column, value in enumerate(current):
                if value in table and value in case.open and column not in case.closed:
                    changed |= table[value] != value
                    current[column] = table[value]
                    case.closed.add(column)
            if changed:
                case.repairs.append(cause)
            self.settle([case], table)

    def settle(self, cases: Iterable[Case], values: Collection[Value] | None = None) -> None:
        """Take these values, or all, out of the evidence."""
        for case in cases:
            case.open = {} if values is None else {v: n for v, n in case.open.items() if v not in values}
            case.wrong &= case.open.keys()
            if case.current is None:
                case.closed.add(0)

    def pin(self, mapping: Mapping[Value, Value]) -> None:
        for case in self.cases if mapping else ():
            if case.group.channels == 1 and not mapping.keys().isdisjoint(case.group.stored):
                # The mapping is of stored values, whatever `read_as` makes of them.
                case.current = list(case.group.stored)
                self.reopen(case)
            elif not case.repairs:
                continue
            self.repair([case], mapping, "--map")
            # Names and category ids are not what the loss sees, so they are no evidence.
            if not self.masks and case.group.decoded != case.group.stored:
                self.settle([case])

    def stored_for(self, wanted: int) -> int | None:
        """A value to store so that `wanted` reaches the loss."""
        candidates = (wanted, wanted + 1, *self.config.remap, 255)
        return next((value for value in candidates if self.apply(value)[0] == wanted), None)

    def void(self) -> int | None:
        """A value to store for pixels that are to be ignored. One that fits a byte is best."""
        found = (self.stored_for(index) for index in self.config.ignore_index)
        return min((v for v in found if v is not None), key=lambda v: not 0 <= v < 256, default=None)

    def conclude(
        self,
        name: str,
        cases: Sequence[Case],
        message: str,
        advice: Iterable[str],
        rules: tuple[str, ...] = VALUE_RULES,
    ) -> Cause:
        paths = frozenset(sample.label for case in cases for sample, _ in case.group.members)
        return Cause(name, len(paths), message, "\n".join(advice), rules, paths)
