"""Labels that hold the same set of values share one verdict, which is worked out once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import cast

from msgspec import Struct, field

from labelguard._model.config import Config
from labelguard._model.dataset import Sample
from labelguard._model.facts import LabelFacts, numbers_of
from labelguard._model.value_map import Status, Value, ValueMap, pack, unpack
from labelguard._survey.pairs import Pairs

_LEGAL = frozenset([Status.CLASS, Status.IGNORED])
_ONLY_CLASSES = frozenset([Status.CLASS])

_RARE = 0.05
"""A fault of the config or of an export touches a larger share of the files than this, and a slip fewer."""
_HANDFUL, _RARE_AMONG_FEW = 3, 0.2
"""In a small dataset, so many files are an exception too, while they are no larger a share than this."""
_SUMMED_AT_ONCE = 10_000


class Group(Struct, eq=False, gc=False):
    """Labels that store the same values, with what the class map makes of each value."""

    stored: tuple[Value, ...]
    decoded: tuple[Value, ...]
    values: tuple[Value, ...]
    """What reaches the loss for each stored value."""
    statuses: tuple[Status, ...]
    status_set: frozenset[Status]
    channels: int
    has_ids: bool
    """False for several channels under `read_as: raw`. Such a group has no values and no statuses."""
    members: Pairs[LabelFacts]

    @property
    def first(self) -> LabelFacts:
        """One member's facts, for what all have in common, such as the palette."""
        return self.members.facts[0]

    @property
    def legal(self) -> bool:
        """True if every value is a class or is ignored."""
        return self.has_ids and self.status_set <= _LEGAL

    def classes(self) -> dict[int, int]:
        """Return the class id of each column of `stored` that has one."""
        columns = enumerate(zip(self.values, self.statuses))
        return {column: int(value) for column, (value, status) in columns if status is Status.CLASS}

    def class_ids(self) -> frozenset[int]:
        if self.status_set == _ONLY_CLASSES:
            return frozenset(cast(tuple[int, ...], self.values))
        return frozenset(self.classes().values())

    def is_unlabeled(self, config: Config) -> bool:
        """True if all members lie in `unlabeled_splits`."""
        return all(config.is_unlabeled(sample.split) for sample in self.members.samples)

    def by_split(self) -> dict[str | None, list[LabelFacts]]:
        labels = defaultdict(list)
        for sample, facts in self.members:
            labels[sample.split].append(facts)
        return labels

    def pixels(self, labels: Sequence[LabelFacts] = ()) -> Sequence[int]:
        """Return each stored value's count, summed over these members or else over all."""
        labels = labels or self.members.facts
        if len(labels) == 1:
            return labels[0].counts
        stride = 2 * len(self.stored)
        sums = [0] * len(self.stored)
        for start in range(0, len(labels), _SUMMED_AT_ONCE):
            by_length: dict[int, list[bytes]] = defaultdict(list)
            for facts in labels[start : start + _SUMMED_AT_ONCE]:
                by_length[len(facts.table)].append(facts.table)
            for length, tables in by_length.items():
                numbers = numbers_of(b"".join(tables), length // (stride or 1))
                sums = [total + sum(numbers[column::stride]) for column, total in enumerate(sums)]
        return sums


def group_labels(
    labels: Iterable[tuple[Sample, LabelFacts]], config: Config, value_map: ValueMap
) -> list[Group]:
    """Group the labels by their values, and apply the class map once for each group."""
    columns: dict[object, tuple[list[Sample], list[LabelFacts]]] = {}
    for sample, facts in labels:
        key = (
            facts.stored,
            facts.decoded,
            facts.channels,
            facts.complete,
            facts.lossy,
            facts.narrowed,
            facts.nodata,
            facts.form.one_hot,
            facts.form.binary_bands,
            facts.palette,
        )
        samples, records = columns.setdefault(key, ([], []))
        samples.append(sample)
        records.append(facts)
    apply = cache(value_map.apply)
    # With many classes nearly each label is a group, but most hold only ids that stay as they are.
    unchanged: set[Value] = set()
    all_classes = cache(lambda count: (Status.CLASS,) * count)
    groups = []
    for samples, records in columns.values():
        facts = records[0]
        decoded = facts.decoded or facts.stored
        has_ids = facts.channels == 1 or config.read_as != "raw"
        values: tuple[Value, ...] = ()
        statuses: tuple[Status, ...] = ()
        status_set: frozenset[Status] = frozenset()
        if has_ids and decoded and unchanged.issuperset(decoded):
            values, statuses, status_set = decoded, all_classes(len(decoded)), _ONLY_CLASSES
        elif has_ids and decoded:
            values, statuses = zip(*map(apply, decoded))
            status_set = frozenset(statuses)
            if status_set == _ONLY_CLASSES and values == decoded:
                unchanged.update(decoded)
        members = Pairs(samples, records)
        groups.append(
            Group(facts.stored, decoded, values, statuses, status_set, facts.channels, has_ids, members)
        )
    return groups


def gray_levels(group: Group) -> list[Value] | None:
    """Return the gray level of each stored color, or None unless all are grays and alpha adds nothing."""
    color_channels = 3 if group.channels > 2 else 1
    levels: list[Value] = []
    for value in group.stored:
        color = unpack(int(value), group.channels)[:color_channels]
        if min(color) != max(color):
            return None
        levels.append(color[0])
    return levels if len(set(levels)) == len(levels) else None


def colors_in(groups: Iterable[Group]) -> set[int]:
    """Return the packed colors of the masks that are in color."""
    in_color = (
        group for group in groups if group.channels in (3, 4) and not group.has_ids and not gray_levels(group)
    )
    return {int(value) >> 8 * (group.channels - 3) for group in in_color for value in group.stored}


def as_one_channel(group: Group, class_colors: Collection[int], value_map: ValueMap) -> Group | None:
    """Return a group of several channels as one of ids, if it holds plain ids: one-hot, or as grays."""
    facts = group.first
    if group.has_ids or not group.stored or facts.narrowed or not facts.complete:
        return None
    ids = list(group.stored) if facts.form.one_hot else gray_levels(group)
    if ids is None:
        return None
    # Grays may be the colors of classes, and then they are no ids.
    if not facts.form.one_hot and all(pack((int(i), int(i), int(i))) in class_colors for i in ids):
        return None
    values, statuses = zip(*map(value_map.apply, ids))
    return Group(tuple(ids), tuple(ids), values, statuses, frozenset(statuses), 1, True, group.members)


class Totals(Struct):
    """The number of pixels or objects of each class id, and of the files that hold any."""

    counts: Counter[int] = field(default_factory=Counter)
    files: Counter[int] = field(default_factory=Counter)


def class_totals(groups: Iterable[Group]) -> Totals:
    # Adding to a Counter takes three times as long.
    counts: dict[int, int] = defaultdict(int)
    files: dict[int, int] = defaultdict(int)
    for group in groups:
        class_ids = group.class_ids()
        if not class_ids:
            continue
        for value, status, count in zip(group.values, group.statuses, group.pixels()):
            if status in _ONLY_CLASSES and isinstance(value, int):
                counts[value] += count
        members = len(group.members.facts)
        for class_id in class_ids:
            files[class_id] += members
    return Totals(Counter(counts), Counter(files))


def few_files_among(total: int) -> int:
    """Return the most files that still count as an exception among `total` files."""
    return max(int(_RARE * total), min(_HANDFUL, int(_RARE_AMONG_FEW * total)))
