"""Asks the causes what they would make of the labels under a class map that is being considered."""

from collections.abc import Callable, Iterable, Set
from dataclasses import replace
from typing import Any

from labelguard._config.command_lines import CommandLines
from labelguard._meaning import diagnose
from labelguard._meaning.causes import alpha_mask, one_hot, scaled
from labelguard._meaning.causes.color_mask import rgb_values
from labelguard._meaning.evidence import Case, Evidence, count_files
from labelguard._model.results import Cause
from labelguard._model.value_map import Value, unpack
from labelguard._scan.judge import judge
from labelguard._survey import Survey

_NO_COMMANDS = CommandLines((), None, {})
ANY_ID = 255
"""A number of classes that leaves room for all the ids of a usual mask."""


def read_values(survey: Survey) -> Evidence:
    """Return the evidence with one value for each pixel, except in the masks that are in color."""
    evidence = Evidence(_under(survey, n_classes=survey.config.n_classes or ANY_ID), (), _NO_COMMANDS)
    for cause in (one_hot, alpha_mask):
        list(cause.diagnose(evidence))
    for case in evidence.multi_channel:
        if levels := _grays(case):
            evidence.replace_values(case, levels, cause="")
    list(scaled.diagnose(evidence))
    read = Evidence(survey, (), _NO_COMMANDS)
    # The grouping does not depend on the class map, so the cases stand in the same order.
    for case, copy in zip(evidence.cases, read.cases):
        if case.repairs and case.current:
            read.replace_values(copy, case.current, cause="")
    return read


def _grays(case: Case) -> list[Value] | None:
    """Return the level of each stored value of a mask that is all gray, whatever its alpha."""
    if case.group.channels == 2:
        return [int(value) >> 8 for value in case.group.stored]
    colors = [unpack(color) for color in rgb_values(case)]
    if any(min(color) != max(color) for color in colors):
        return None
    return [color[0] for color in colors]


def try_cause(
    cause: Callable[[Evidence], Iterable[Cause]],
    evidence: Evidence,
    n_classes: int,
    without: Set[Value] = frozenset(),
) -> dict[Case, Case]:
    """Try a cause on a copy of the evidence without some values. Map each case it explains to its copy."""
    trial = Evidence(_under(evidence.survey, n_classes=n_classes), (), _NO_COMMANDS)
    copies = dict(zip(evidence.cases, trial.cases))
    for case, copy in copies.items():
        if case.repairs and case.current:
            trial.replace_values(copy, case.current, cause="")
        if taken := copy.unexplained.keys() - (case.unexplained.keys() - without):
            trial.set_aside([copy], taken)
    paths = {path for found in cause(trial) for path in found._paths}
    return {case: copy for case, copy in copies.items() if case.group.members[0][0].label in paths}


def count_usable(survey: Survey, **settings: Any) -> int:
    """Count the labels that hold legal ids under these settings, once `fix` has done what it can."""
    trial = _under(survey, **settings)
    evidence = diagnose(trial, judge(trial), _NO_COMMANDS)
    usable = []
    for case in evidence.cases:
        is_settled = case.true_ids or case.group not in trial.palette_conflicts
        if is_settled and case.current and all(map(evidence.is_legal, case.current)):
            usable.append(case)
    return count_files(usable)


def _under(survey: Survey, **settings: Any) -> Survey:
    return replace(survey, config=replace(survey.config, **settings))
