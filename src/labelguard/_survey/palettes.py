"""Finds the palette masks in which a color stands for another id than elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from labelguard._model.config import Config
from labelguard._model.levels import GRAY
from labelguard._model.value_map import Status, Value, ValueMap, color_table, pack, unpack
from labelguard._survey.groups import Group

VOID = "void"
"""What every ignored value means."""

Meanings = dict[int, Value]
"""For each packed color, the id that the loss receives for it, or VOID."""

# Nearly every palette has these, so alone they do not show that two masks use one set of colors.
_BLACK, _WHITE = 0x000000, 0xFFFFFF
_CLOSE = 8
"""Colors look alike if no channel differs by more."""


class Conflict(Struct, frozen=True):
    """The colors that mean something else in a group of masks than they should."""

    own: Meanings
    expected: Meanings
    declared: bool
    """`expected` comes from `classes`, not from the other masks."""


def palette_color(palette: bytes, index: Value) -> int:
    """Return the packed color of an index. Past the palette's end, viewers show black."""
    return int.from_bytes(palette[3 * int(index) : 3 * int(index) + 3].ljust(3, b"\0"), "big")


def shown_colors(group: Group) -> list[int] | None:
    """Return the color of each stored index, or None if the palette says nothing about classes."""
    palette = group.first.palette
    if not palette or group.channels > 1 or group.decoded != group.stored:
        return None
    colors = [palette_color(palette, index) for index in group.stored]
    # A ramp of grays only spells the ids out.
    is_ramp = palette[:6] == b"\0\0\0\1\1\1" and colors == [GRAY * int(i) for i in group.stored]
    return None if is_ramp else colors


def _own_grays(group: Group) -> list[int] | None:
    """Return the gray level of each stored index, if the palette has just the grays that the mask shows."""
    colors = shown_colors(group)
    if not colors or any(color % GRAY for color in colors):
        return None
    palette = group.first.palette or b""
    # Writers pad a palette with black.
    if len(palette.rstrip(b"\0")) > 3 * len(colors):
        return None
    return [color // GRAY for color in colors]


def ids_in_grays(groups: Sequence[Group], config: Config) -> dict[Group, list[int]]:
    """Return the ids of the masks that hold them as the grays of their palettes, and not as indices.

    An optimizer does that to a gray mask: it lists the levels that occur, and stores places in that list.
    """
    grays = {group: levels for group in groups if (levels := _own_grays(group))}
    if not grays:
        return {}
    indices: dict[Value, set[Value]] = defaultdict(set)
    for group in groups:
        if group in grays or (group.channels == 1 and not shown_colors(group)):
            for level, index in zip(grays.get(group, group.stored), group.stored):
                indices[level].add(index)
    ids = {*range(config.n_classes or 2 * len(indices)), *config.ignore_index, *config.remap, 255}
    for group, levels in grays.items():
        moved = {level for level, index in zip(levels, group.stored) if level != index} - {0, 255}
        if ids.issuperset(levels) and any(len(indices[level]) > 1 for level in moved):
            return grays
    return {}


def _gray_conflicts(grays: Mapping[Group, list[int]], config: Config) -> dict[Group, Conflict]:
    """Return the groups whose indices mean something else than the ids that their grays spell."""
    value_map = ValueMap.of(config)
    conflicts = {}
    for group, levels in grays.items():
        spelled: Meanings = {}
        for level in levels:
            value, status = value_map.apply(level)
            spelled[GRAY * level] = VOID if status is Status.IGNORED else value
        own = {color: meaning for color, meaning in meanings_of(group).items() if meaning != spelled[color]}
        if own:
            conflicts[group] = Conflict(own, {color: spelled[color] for color in own}, declared=False)
    return conflicts


def meanings_of(group: Group) -> Meanings:
    """Return what each color means in a group, leaving out those that stand for several ids within it."""
    meanings: dict[int, set[Value]] = defaultdict(set)
    for color, value, status in zip(shown_colors(group) or (), group.values, group.statuses):
        meanings[color].add(VOID if status is Status.IGNORED else value)
    return {color: values.pop() for color, values in meanings.items() if len(values) == 1}


def declared_meanings(config: Config) -> Meanings:
    """Return what `classes` and `ignore_colors` make of each color that only one class has."""
    owners = Counter(pack(color) for i, color in config.colors().items() if i not in config.ignore_index)
    meanings: Meanings = {}
    for color, class_id in color_table(config).items():
        if owners[color] < 2:
            meanings[color] = VOID if class_id is None or class_id in config.ignore_index else class_id
    return meanings


def _usual_meanings(by_group: Mapping[Group, Meanings], declared: Meanings) -> Meanings:
    """Return what most masks make of each color. Those that agree with `classes` are right however few."""
    votes: dict[int, Counter[Value]] = defaultdict(Counter)
    for group, meanings in by_group.items():
        for color, meaning in meanings.items():
            votes[color][meaning] += len(group.members)
    usual = {color: tally.most_common(1)[0][0] for color, tally in votes.items()}
    return usual | {color: meaning for color, meaning in declared.items() if meaning in votes.get(color, ())}


def find_conflicts(groups: Sequence[Group], config: Config) -> dict[Group, Conflict]:
    """Return the groups that disagree with `classes` or, where that does not settle it, with most masks."""
    if config.read_as == "color" or not any(group.first.palette for group in groups):
        return {}
    declared = declared_meanings(config)
    grays = {
        group: levels
        for group, levels in ids_in_grays(groups, config).items()
        if not all(GRAY * level in declared for level in levels)
    }
    others = [group for group in groups if group not in grays]
    return _gray_conflicts(grays, config) | _color_conflicts(others, declared, config)


def _color_conflicts(groups: Sequence[Group], declared: Meanings, config: Config) -> dict[Group, Conflict]:
    """Return the groups in which a color has another meaning than the declared or the usual one."""
    by_group = {group: meanings for group in groups if (meanings := meanings_of(group))}
    usual = _usual_meanings(by_group, declared)
    foreign_palettes = {
        group.first.palette for group, meanings in by_group.items() if meanings.keys() - declared.keys()
    }
    agreed_colors = {
        color
        for meanings in by_group.values()
        if not _differences(meanings, usual, config)
        for color in meanings
    }
    conflicts = {}
    for group, meanings in by_group.items():
        colors = set(shown_colors(group) or ())
        # A blank mask under a palette of other colors is black by chance.
        by_chance = colors <= {_BLACK, _WHITE} and group.first.palette in foreign_palettes
        is_declared = colors <= declared.keys() and not by_chance
        expected = _differences(meanings, declared if is_declared else usual, config)
        is_telling = is_declared or expected.keys() - {_BLACK, _WHITE} or colors <= agreed_colors
        if expected and is_telling:
            conflicts[group] = Conflict({color: meanings[color] for color in expected}, expected, is_declared)
    return _split_colors(by_group, usual, config) | conflicts


def _split_colors(
    by_group: Mapping[Group, Meanings], usual: Meanings, config: Config
) -> dict[Group, Conflict]:
    """Return the groups that spread one color over several ids, where most masks have one id for it.

    A palette with an entry for each level of transparency does that.
    """
    shared = Counter(map(pack, config.colors().values()))
    files: Counter[int] = Counter()
    palettes: dict[int, set[bytes | None]] = defaultdict(set)
    for group, meanings in by_group.items():
        for color in meanings:
            files[color] += len(group.members)
            palettes[color].add(group.first.palette)
    n_files = sum(len(group.members) for group in by_group)
    # Black also pads palettes, and stands for indices past their end.
    common = {color for color in files if 2 * files[color] > n_files and shared[color] < 2} - {_BLACK}
    conflicts = {}
    for group, meanings in by_group.items():
        palette = group.first.palette
        expected: Meanings = {}
        for color in set(shown_colors(group) or ()) - meanings.keys():
            alike = [other for other in sorted(common) if look_alike(color, other)]
            # Under one palette, classes may well share a color.
            if alike and not any(palette in palettes[other] for other in (color, *alike)):
                expected[color] = usual[color if color in alike else alike[0]]
        if expected and (own := _largest_departures(group, expected)):
            conflicts[group] = Conflict(own, {color: expected[color] for color in own}, declared=False)
    return conflicts


def look_alike(color: int, other: int) -> bool:
    """True if two packed colors are too close to tell apart, as when one was picked by eye."""
    if _BLACK in (color, other):
        return color == other
    return all(abs(a - b) <= _CLOSE for a, b in zip(unpack(color), unpack(other)))


def _largest_departures(group: Group, expected: Meanings) -> Meanings:
    """Return for each color the id with the most pixels that is neither the expected one nor void."""
    own: Meanings = {}
    columns = zip(group.pixels(), shown_colors(group) or (), group.values, group.statuses)
    for _, color, value, status in sorted(columns, key=lambda column: column[0]):
        if status is not Status.IGNORED and expected.get(color, value) != value:
            own[color] = value
    return own


def _differences(meanings: Meanings, reference: Meanings, config: Config) -> Meanings:
    """Return the reference's meaning of each color that has another one here."""
    return {
        color: reference[color]
        for color, meaning in meanings.items()
        # A raw id that `remap` sends to void may well share its color with a class.
        if reference.get(color, meaning) != meaning and not (meaning == VOID and config.remap)
    }
