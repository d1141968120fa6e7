"""Class names that differ from a declared class only in letter case or spaces."""

from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import listed, printable
from labelguard._meaning.advice import by_fix, subject
from labelguard._meaning.evidence import Case, Evidence, make_cause
from labelguard._model.config import Config
from labelguard._model.results import Cause
from labelguard._model.value_map import UNDECLARED
from labelguard._survey.naming import loosely


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if evidence.config.traits.classes_by != "name":
        return
    declared = _declared_spellings(evidence.config)
    cases = []
    examples = []
    for case in evidence.cases:
        corrections = _corrections(case, declared)
        if not corrections or not case.current:
            continue
        for column, name in corrections.items():
            case.current[column] = name
            case.closed.add(column)
            examples.append(f"`{case.group.stored[column]}` for `{name}`")
        case.repairs.append("misspelled")
        cases.append(case)
    if not cases:
        return
    shown = printable(listed(list(dict.fromkeys(examples)), 3))
    message = (
        f"{subject(evidence, cases, '<spells|spell>')} a class differently: {shown}. "
        "Loaders fail on such names, or skip the objects."
    )
    advice = by_fix(evidence, "Use the declared spelling")
    yield make_cause("misspelled", cases, message, advice, ("unknown-class",))


def _declared_spellings(config: Config) -> dict[str, str]:
    """Return each class name by its loose spelling, except where several names share one."""
    names = [config.class_name(class_id) for class_id in config.classes]
    uses = Counter(map(loosely, names))
    return {loosely(name): name for name in names if uses[loosely(name)] == 1}


def _corrections(case: Case, declared: dict[str, str]) -> dict[int, str]:
    """Return the declared name for each column that misspells one."""
    corrections = {}
    for column, value in enumerate(case.group.decoded):
        if value != UNDECLARED or column in case.closed:
            continue
        spelling = loosely(str(case.group.stored[column]))
        if spelling in declared:
            corrections[column] = declared[spelling]
    return corrections
