"""For causes that suspect another numbering: which labels follow it, and whether a repair is safe."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from labelguard._diagnose.evidence import Case, Evidence, holders, pool, wrong_values
from labelguard._model.value_map import Status, Value, color_table, pack

VOID_NAMES = frozenset(["void", "ignore", "ignored", "unlabeled", "unlabelled", "nodata"])


@dataclass
class Sorting:
    suspects: list[Case]
    """Illegal, and in the other numbering."""
    either: list[Case]
    """Legal in both numberings, with different meanings."""
    converted: list[Case]
    """Legal, and impossible in the other numbering."""


def sort_by(evidence: Evidence, table: Mapping[Value, int]) -> Sorting:
    """A rare illegal value outside the table is another fault, and does not clear a label."""
    faulty = evidence.faulty
    held = holders(faulty)
    common = {value for value in wrong_values(faulty) if held[value] > evidence.few}
    found = Sorting([], [], [])
    for case in faulty:
        unknown = case.open.keys() - table.keys()
        if not unknown or (unknown <= case.wrong - common and len(unknown) == 1 and case.wrong & common):
            found.suspects.append(case)
    sound = set(evidence.sound)
    for case in evidence.cases:
        if case.wrong or not case.open:
            continue
        if case.true_ids or not case.open.keys() <= table.keys():
            found.converted += [case] * (case in sound)
        elif any(table[value] != value for value in case.open):
            found.either.append(case)
    return found


def usual_values(evidence: Evidence) -> set[Value]:
    """The values of the whole dataset, less the illegal ones that only a few files hold."""
    held, wrong = holders(evidence.cases), wrong_values(evidence.cases)
    return {value for value, count in held.items() if value not in wrong or count > evidence.few}


def is_uniform(evidence: Evidence) -> bool:
    """Whether one numbering can be assumed for all the labels, and they were all seen."""
    return (
        evidence.plain and evidence.survey.dataset.whole and not any(case.true_ids for case in evidence.cases)
    )


def contradiction(evidence: Evidence, cases: Iterable[Case], table: Mapping[Value, int]) -> str | None:
    """What the config declares that speaks against this renumbering."""
    config = evidence.config
    for sample, facts in evidence.survey.object_labels:
        if others := [category for category, _, _ in facts.categories if category not in table]:
            return f"{sample.label} also declares the category {others[0]}"
    declared = {info.name: class_id for class_id, info in config.classes.items()}
    for path, names in evidence.survey.dataset.class_lists.items():
        for stored, meant in enumerate(names):
            if stored in table and declared.get(meant, stored) not in (table[stored], stored):
                return f"{path} makes {stored} the class {meant}"
    for class_id, info in config.classes.items():
        name = info.name or ""
        if name.isdecimal() and name != str(class_id) and table.get(int(name), class_id) != class_id:
            return f"class {class_id} is named {name}"
    owners = color_table(config)
    palettes = {facts.palette for case in cases for _, facts in case.group.members} if owners else ()
    for palette in sorted(palettes, key=bool):
        for old, new in table.items():
            if (
                isinstance(old, int)
                and 0 <= old < 256
                and (palette or evidence.apply(old)[1] > Status.IGNORED)
            ):
                color = (
                    int.from_bytes(palette[3 * old : 3 * old + 3], "big")
                    if palette
                    else pack((old, old, old))
                )
                if (owner := owners.get(color)) not in (None, new) and (color or old == 0):
                    return f"the value {old} has the color of class {config.class_label(owner or 0)}"
    return None


def resembles(cases: Sequence[Case], table: Mapping[Value, int], others: Sequence[Case]) -> bool:
    """Whether the table makes the class shares of these labels much more like those of the others."""
    before, theirs = pool(cases), pool(others)
    after: Counter[Value] = Counter()
    for value, count in before.items():
        after[table.get(value, value)] += count

    def distance(ours: Counter[Value]) -> float:
        mine, other = ours.total(), theirs.total()
        return sum(abs(ours[value] / mine - theirs[value] / other) for value in ours.keys() | theirs.keys())

    return bool(before and theirs) and distance(after) < min(0.6, distance(before) / 2)
