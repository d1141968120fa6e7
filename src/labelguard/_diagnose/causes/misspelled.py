"""VOC names that differ from a declared class only in letter case or spaces."""

from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import listed, printable
from labelguard._diagnose.advice import by_fix, subject
from labelguard._diagnose.evidence import Evidence
from labelguard._model.results import Cause
from labelguard._model.value_map import UNDECLARED
from labelguard._survey.naming import loosely


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if evidence.config.label_format != "voc-xml":
        return
    names = [evidence.config.class_name(class_id) for class_id in evidence.config.classes]
    uses = Counter(map(loosely, names))
    declared = {loosely(name): name for name in names if uses[loosely(name)] == 1}
    cases, slips = [], {}
    for case in evidence.cases:
        unknown = (
            i for i, value in enumerate(case.group.decoded) if value == UNDECLARED and i not in case.closed
        )
        right = {i: declared[key] for i in unknown if (key := loosely(str(case.group.stored[i]))) in declared}
        if right and case.current:
            for column, name in right.items():
                slips[f"`{case.group.stored[column]}` for `{name}`"] = case.current[column] = name
            case.closed |= right.keys()
            case.repairs.append("misspelled")
            cases.append(case)
    if cases:
        examples = printable(listed(list(slips), 3))
        message = (
            f"{subject(evidence, cases, '<spells|spell>')} a class differently: {examples}. "
            f"Loaders fail on such names, or skip the objects."
        )
        yield evidence.conclude(
            "misspelled", cases, message, by_fix(evidence, "Use the declared spelling"), ("unknown-class",)
        )
