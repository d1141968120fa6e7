"""Labels that hold the same values, and what has been made of those so far."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from labelguard._model.facts import LabelFacts
from labelguard._model.levels import AREA_PIXELS, SAME_LEVEL, WHITE, WHITE_16, View
from labelguard._model.value_map import Value
from labelguard._survey.groups import Group

_ID_SPREAD = 2
"""Ids may run this many times as far as there are ids, because of classes that happen not to occur."""
_LONG_LIST = 21
"""From so many classes on, as PASCAL VOC has, a sample of a dataset misses twice as many again."""


@dataclass(eq=False, slots=True)
class Part:
    """A key is a stored value or, once a blended mask's levels are known, one of those."""

    group: Group
    values: dict[Value, Value]
    """What each key stands for so far. Empty while the masks have several channels."""
    pixels: dict[Value, int]
    """For each key, its pixels or objects in all the labels."""
    view: View = "value"
    steps: list[str] = field(default_factory=list)
    """The causes whose repairs have changed its values, in order."""
    decided: set[Value] = field(default_factory=set)
    """The keys whose values are final."""
    mapped: set[Value] = field(default_factory=set)
    """Those of them that the user's mapping has given as numbers."""
    mapped_colors: set[Value] = field(default_factory=set)
    """The keys that the user's mapping has given an id by their color."""
    left_out: set[Value] = field(default_factory=set)
    """The keys whose objects the user's mapping leaves out by the name of their class."""
    unexplained: dict[Value, int] = field(default_factory=dict)
    """The other values that occur, with their pixels, less those that a cause has taken."""
    illegal: set[Value] = field(default_factory=set)
    """Those of them that the loss cannot take."""
    in_color: bool = False
    """The values are packed colors, which have yet to be looked up."""
    true_ids: bool = False
    """The values come from a lookup, so they cannot be in some other numbering."""
    shades: list[Value] | None = None
    """For a blended mask: what each stored value is in the `view`."""
    is_left: bool = False
    """No repair may change its files."""

    @property
    def n_files(self) -> int:
        return len(self.group.members)

    @property
    def facts(self) -> LabelFacts:
        """The facts of the first label, which stands for the part."""
        return self.group.members[0][1]

    @property
    def is_soft(self) -> bool:
        return self.shades is not None

    def most_pixels(self) -> Counter[Value]:
        """Return for each value the most pixels that it has in one label."""
        most: Counter[Value] = Counter()
        if self.is_soft:
            for key, value in self.values.items():
                most[value] += self.pixels[key] // self.n_files
            return most
        columns = zip(*(facts.counts for facts in self.group.members.facts))
        for value, counts in zip(self.values.values(), columns):
            most[value] += max(counts)
        return most


def count_files(parts: Iterable[Part]) -> int:
    return sum(part.n_files for part in parts)


def label_paths(parts: Iterable[Part]) -> Iterator[str]:
    return (sample.label for part in parts for sample in part.group.members.samples)


def pixels_by_value(parts: Iterable[Part]) -> Counter[Value]:
    """Return how many pixels each unexplained value covers in these parts."""
    pixels: Counter[Value] = Counter()
    for part in parts:
        pixels.update(part.unexplained)
    return pixels


def files_by_value(parts: Iterable[Part]) -> Counter[Value]:
    """Return how many files of these parts hold each unexplained value."""
    files: Counter[Value] = Counter()
    for part in parts:
        files.update(dict.fromkeys(part.unexplained, part.n_files))
    return files


def illegal_values(parts: Iterable[Part]) -> set[Value]:
    return set().union(*(part.illegal for part in parts))


def larger_than_specks(parts: Iterable[Part]) -> set[Value]:
    """Return the unexplained values that are more than a speck in some mask. An object is never one."""
    found: set[Value] = set()
    for part in parts:
        least = 0 if part.facts.dtype == "text" else AREA_PIXELS
        # The mean mostly settles it, without a look at each label.
        found.update(value for value, pixels in part.unexplained.items() if pixels >= least * part.n_files)
        if not found.issuperset(part.unexplained):
            found.update(
                value
                for value, most in part.most_pixels().items()
                if most >= least and value in part.unexplained
            )
    return found


def room_for_ids(count: int) -> int:
    """Return how many classes a dataset may have, if so many ids occur in it."""
    return count * _ID_SPREAD * (1 if count < _LONG_LIST else 2)


def looks_black(value: Value) -> bool:
    """True for a value that no eye tells from black, and that a loader which thresholds takes for it."""
    return value in range(SAME_LEVEL + 1)


def looks_white(value: Value) -> bool:
    return value in range(WHITE - SAME_LEVEL, WHITE + 1) or value == WHITE_16


def holds_ids(part: Part) -> bool:
    """True for masks with nothing but values that no eye tells from black, not all of them 0."""
    return part.unexplained.keys() != {0} and all(map(looks_black, part.unexplained))


def are_levels(values: Iterable[Value]) -> bool:
    """True if the eye tells all these numbers apart as grays."""
    return all(high - low > SAME_LEVEL for low, high in pairwise(sorted(map(float, values))))


def holds_grays(part: Part) -> bool:
    """True for masks with several values beside 0, all of which the eye tells apart."""
    values = [value for value in {0, *part.unexplained} if not isinstance(value, str)]
    return len(values) > 2 and are_levels(values)


def marks_an_area(facts: LabelFacts) -> bool:
    """True if more than a speck of a mask has another value than its commonest."""
    return sum(facts.counts) - max(facts.counts, default=0) >= AREA_PIXELS


def ordered(values: Iterable[Value]) -> list[Value]:
    """Sort the values, numbers before text."""
    return sorted(values, key=lambda value: (isinstance(value, str), value))
