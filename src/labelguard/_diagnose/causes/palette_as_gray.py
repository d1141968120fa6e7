"""The values are the brightness of class colors."""

from collections import defaultdict
from collections.abc import Iterator

from labelguard._base.wording import counted, listed
from labelguard._diagnose.advice import CRASH, by_fix, by_setting, subject
from labelguard._diagnose.causes.gray_as_rgb import grays
from labelguard._diagnose.evidence import Case, Evidence, files, ordered, pool, wrong_values
from labelguard._diagnose.numbering import sort_by
from labelguard._diagnose.palettes import declared_colors, voc_colors
from labelguard._model.results import Cause
from labelguard._model.value_map import Status, Value, unpack
from labelguard._rasters.decoders import libpng_gray, pillow_gray

_CHANCE = 0.1


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks or not evidence.faulty or evidence.config.read_as == "color":
        return
    yield from _made_by_the_loader(evidence)
    declared = declared_colors(evidence) if evidence.config.colors() else None
    for colors in (declared, voc_colors(evidence)):
        if colors:
            yield from _stored(evidence, colors, trusted=declared is None or colors is declared)


def _made_by_the_loader(evidence: Evidence) -> Iterator[Cause]:
    def is_colored(case: Case) -> bool:
        if case.facts.palette:
            return all(
                evidence.apply(index)[1] <= Status.IGNORED or index == 255 for index in case.group.stored
            )
        return (
            case.group.channels > 2 and not grays(case) and len(case.group.stored) <= evidence.n_classes + 1
        )

    cases = [case for case in evidence.faulty if case.facts.decoded and is_colored(case)]
    if not cases:
        return
    if any(case.facts.palette for case in cases):
        advice = by_setting(
            evidence, "Load masks with `np.array(Image.open(path))`, and check with", read_as="raw"
        )
    else:
        advice = by_setting(
            evidence, "Convert the colors to ids. To see how, check them as stored", read_as="raw"
        )
    yield evidence.conclude(
        "palette-as-gray",
        cases,
        f"{subject(evidence, cases, '<is|are>')} in color, and reading them as {evidence.config.read_as} "
        f"gives the "
        f"colors' brightness ({listed(ordered(wrong_values(cases)), 4)}) in place of class ids. {CRASH}",
        advice,
    )
    evidence.settle(cases)


def _stored(evidence: Evidence, colors: dict[int, int], *, trusted: bool) -> Iterator[Cause]:
    readings = []
    for formula in (pillow_gray, libpng_gray):
        owners: dict[Value, set[int]] = defaultdict(set)
        for color, class_id in colors.items():
            owners[formula(*unpack(color))].add(class_id)
        readings.append((files(sort_by(evidence, _first(owners)).suspects), owners))
    # Where Pillow's gray and OpenCV's fit equally well, a level may mean what either says.
    best = [owners for fitting, owners in readings if fitting == max(count for count, _ in readings)]
    merged = {
        level: set().union(*(owners.get(level, ()) for owners in best)) for one in best for level in one
    }
    table = _first(merged)
    found = sort_by(evidence, table)
    levels, suspects = pool(found.suspects).keys() & table.keys(), set(found.suspects)
    illegal = wrong_values(suspects)
    rivals = files(
        case
        for case in evidence.faulty
        if case not in suspects and len(case.wrong & illegal) * 2 > len(case.wrong)
    )
    if (len(table) / 256) ** len(levels - {0}) > _CHANCE or 4 * rivals > files(suspects):
        return

    affected = found.suspects + ([] if found.converted else found.either)
    doubtful = [level for level in ordered(pool(affected)) if len(merged.get(level, ())) > 1]
    obstacle: str | None
    if doubtful:
        obstacle = f"the gray {doubtful[0]} fits the classes {listed(sorted(merged[doubtful[0]]))}"
    elif found.converted and found.either:
        obstacle = f"{counted(files(found.either), 'legal mask')} may hold either grays or ids"
    else:
        obstacle = (
            None if trusted else "the grays are those of PASCAL VOC's colors, and `classes` declares others"
        )
    if obstacle:
        advice = [
            f"Export the masks again without converting them to gray. `fix` cannot undo it: {obstacle}."
        ]
        evidence.settle(affected)
    else:
        advice = by_fix(evidence, "Turn each gray back into its class")
        evidence.repair(affected, table, "palette-as-gray")
    message = (
        f"{subject(evidence, found.suspects)} the brightness of class colors "
        f"({listed(ordered(illegal & levels), 4)}), "
        f"as after a conversion to gray. {CRASH}"
    )
    yield evidence.conclude("palette-as-gray", found.suspects, message, advice)


def _first(owners: dict[Value, set[int]]) -> dict[Value, int]:
    return {level: min(classes) for level, classes in owners.items()}
