"""Ids that count from 1: 0 never occurs, and the highest id equals the number of classes."""

from collections.abc import Iterator

from labelguard._meaning.advice import by_fix, by_setting, subject
from labelguard._meaning.company import between_splits
from labelguard._meaning.evidence import Case, Evidence, count_files, make_cause, ordered, pixels_by_value
from labelguard._meaning.numbering import VOID_NAMES, has_one_numbering, objection_to, usual_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_MOST_IDS = 0.75


def shift_table(evidence: Evidence) -> dict[Value, int]:
    """Return the table that subtracts 1 from every id."""
    count = evidence.n_classes
    # A void id right after the classes has moved up with them.
    if evidence.n_classes in evidence.config.ignore_index:
        count += 1
    return {class_id + 1: class_id for class_id in range(count)}


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.faulty or not has_one_numbering(evidence):
        return
    table = shift_table(evidence)
    highest = len(table)
    cases = [case for case in evidence.faulty if highest in case.illegal]
    if not cases or not _counts_from_one(evidence, cases, table):
        return

    if evidence.masks and (_fills_most(evidence, highest) or not _shows_most_ids(evidence, table)):
        yield _void_or_shifted(evidence, cases, table)
        return
    if objection := _objection(evidence, table):
        advice = [
            f"`fix` leaves them alone, because {objection}. If a class is missing from the config, add it."
        ]
        evidence.set_aside(cases, [highest])
    else:
        advice = _advice(evidence, highest)
        evidence.cautions.append(f"Check that the ids count from 1, and are not {highest + 1} with 0 unused.")
        evidence.repair(evidence.cases, table, "one-based")
        evidence.renumbering = table
    message = (
        f"The ids count from 1: 0 never occurs, and the highest is {highest}. "
        f"Training fails on {highest}, and every other id means the wrong class. "
        f"The rival reading is {highest + 1} ids of which 0 is unused."
    )
    yield make_cause("one-based", cases, message, advice)


def _counts_from_one(evidence: Evidence, cases: list[Case], table: dict[Value, int]) -> bool:
    """True if the whole dataset follows the shift table. `cases` are those that hold its highest id."""
    highest = len(table)
    present = pixels_by_value(evidence.cases).keys()
    ids = usual_values(evidence) - {index for index in evidence.config.ignore_index if index not in table}
    if 0 in present or not ids <= table.keys():
        return False
    # In only a few files, the highest id counts only if it is no speck and every other id occurs too.
    is_rare = count_files(cases) <= evidence.few_files
    if is_rare and (evidence.is_speck(cases, [highest]) or not table.keys() <= present):
        return False
    return len(table.keys() & present) >= min(2, highest)


def _shows_most_ids(evidence: Evidence, table: dict[Value, int]) -> bool:
    """True if so many ids occur that the absence of 0 is no chance."""
    present = pixels_by_value(evidence.cases).keys() & table.keys()
    return 1 in present and len(present) >= _MOST_IDS * len(table)


def _fills_most(evidence: Evidence, value: int) -> bool:
    """True if the value covers most of the area, as a background does."""
    pixels = pixels_by_value(evidence.cases)
    return 2 * pixels[value] > pixels.total()


def _void_or_shifted(evidence: Evidence, cases: list[Case], table: dict[Value, int]) -> Cause:
    """Return the cause with each reading, for masks whose values do not tell the readings apart."""
    highest = len(table)
    message = (
        f"{subject(evidence, cases)} {highest}, one past the last id, and 0 never occurs. The ids may count "
        f"from 1, or {highest} may be void. The values do not tell, so `fix` leaves them alone."
    )
    ignore_index = [*evidence.config.ignore_index, highest]
    advice = by_setting(evidence, f"If {highest} is void, ignore it", ignore_index=ignore_index)
    shift: dict[Value, Value] = {
        old: table[old] for old in ordered(pixels_by_value(evidence.cases)) if old in table
    }
    advice += by_fix(evidence, "or, if they count from 1, subtract 1", shift)
    if _fills_most(evidence, highest):
        condition = f"or, if {highest} is the background, as it covers most of the area"
        advice += by_fix(evidence, condition, {highest: 0})
    evidence.set_aside(cases, [highest])
    return make_cause("one-based", cases, message, advice)


def _objection(evidence: Evidence, table: dict[Value, int]) -> str | None:
    """Return why subtracting 1 may be wrong, such as a class 0 that is not meant to occur, or None."""
    first_class = evidence.config.class_name(0)
    name = first_class.strip("_").lower()
    if name in VOID_NAMES or (name == "background" and not evidence.masks):
        return f"class 0 is named {first_class}"
    return objection_to(evidence, evidence.cases, table) or between_splits(evidence.cases, table)


def _advice(evidence: Evidence, highest: int) -> list[str]:
    config = evidence.config
    advice = by_fix(evidence, "Subtract 1 from every id")
    if evidence.masks and highest == evidence.n_classes:
        advice += by_setting(evidence, "or, if your loader does that", reduce_zero_label=True)
    if config.traits.classes_by == "category":
        advice += by_setting(evidence, "or, if your trainer renumbers them", category_ids="contiguous")
    return advice
