"""0 never occurs, and the highest id equals the number of classes."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, by_setting
from labelguard._diagnose.evidence import Evidence, files, pool
from labelguard._diagnose.numbering import VOID_NAMES, contradiction, is_uniform, usual_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Value


def shift_table(evidence: Evidence) -> dict[Value, int]:
    """A void id right after the classes has moved up with them."""
    count = evidence.n_classes + (evidence.n_classes in evidence.config.ignore_index)
    return {class_id + 1: class_id for class_id in range(count)}


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.faulty or not is_uniform(evidence):
        return
    config, table = evidence.config, shift_table(evidence)
    top, present = len(table), pool(evidence.cases).keys()
    ids = usual_values(evidence) - {index for index in config.ignore_index if index not in table}
    if 0 in present or top not in present or not ids <= table.keys():
        return
    cases = [case for case in evidence.faulty if top in case.wrong]
    if files(cases) <= evidence.few and (evidence.is_speck(cases, [top]) or not table.keys() <= present):
        return
    if not cases or len(table.keys() & present) < min(2, top):
        return

    advice = by_fix(evidence, "Subtract 1 from every id")
    if evidence.masks and top == evidence.n_classes:
        advice += by_setting(evidence, "or, if your loader does that", reduce_zero_label=True)
    if config.label_format == "coco":
        advice += by_setting(evidence, "or, if your trainer renumbers them", category_ids="contiguous")
    name = config.class_name(0).strip("_").lower()
    never_labeled = name in VOID_NAMES or (name == "background" and not evidence.masks)
    against = (
        f"class 0 is named {config.class_name(0)}"
        if never_labeled
        else contradiction(evidence, evidence.cases, table)
    )
    if against:
        advice = [
            f"`fix` leaves them alone, because {against}. If a class is missing from the config, add it."
        ]
        evidence.settle(cases, [top])
    else:
        evidence.repair(evidence.cases, table, "one-based")
        evidence.renumbering = table
    yield evidence.conclude(
        "one-based",
        cases,
        f"The ids count from 1: 0 never occurs, and the highest is {top}. Training fails on {top}, and "
        f"every other "
        f"id means the wrong class. The rival reading is {top + 1} ids of which 0 is unused.",
        advice,
    )
