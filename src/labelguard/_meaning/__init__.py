"""Reads what a dataset's stored values mean. `scan`, `init`, `fix` and `probe` all go by this one reading.

The stages are: unwrap the values, find the levels of blended masks, look colors up, and number the rest.
A repair is made only where one reading is left. Anything else is reported with a command for each.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from labelguard._config.command_lines import CommandLines
from labelguard._meaning.advice import as_cause
from labelguard._meaning.colors import look_up_colors
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.levels import find_levels
from labelguard._meaning.mapping import follow_categories, map_classes, map_colors, map_values
from labelguard._meaning.numbering.choosing import number
from labelguard._meaning.objects import read_spellings
from labelguard._meaning.polarity import find_inverted
from labelguard._meaning.steps import report_steps
from labelguard._meaning.unwrap import unwrap
from labelguard._model.change import UserMap
from labelguard._model.choices import Assumption
from labelguard._model.explainable import EXPLAINABLE_RULES
from labelguard._model.results import Cause, Finding
from labelguard._survey import Survey


def interpret(
    survey: Survey,
    findings: Sequence[Finding] = (),
    mapping: UserMap | None = None,
    *,
    assumed: Collection[Assumption] = (),
    applies_config: bool = False,
    decided: Collection[str] = (),
) -> Interpretation:
    """Return what the values mean. No repair overrides the user's `mapping`, or inverts a `decided` label.

    Where the config has no number of classes, the values are left unnumbered, for `proposal` to count.
    """
    reading = Interpretation(survey, {finding.rule for finding in findings}, assumed)
    reading.applies_config = applies_config
    mapping = mapping or UserMap({}, {}, set(), {})
    reading.mapped_colors = mapping.colors
    if reading.of_masks:
        unwrap(reading)
        find_levels(reading, mapping.values.keys())
    if not reading.n_classes:
        return reading
    map_colors(reading)
    look_up_colors(reading)
    map_values(reading, mapping.values)
    read_spellings(reading)
    number(reading)
    follow_categories(reading)
    find_inverted(reading, decided)
    report_steps(reading)
    map_classes(reading, mapping.classes)
    return reading


def without_a_class_map(survey: Survey) -> Interpretation:
    """Return the values as the loss would receive them, whatever number of classes the config has."""
    reading = interpret(replace(survey, config=replace(survey.config, n_classes=None)))
    for part in reading.parts if not reading.loader_keeps_values else ():
        if part.values and not part.in_color and not part.is_left:
            reading.take_values(part, list(map(reading.received, part.values.values())), None)
    return reading


def explain(survey: Survey, findings: Sequence[Finding], commands: CommandLines) -> list[Cause]:
    """Return the causes behind these findings."""
    paths = {finding.path for finding in findings if finding.rule in EXPLAINABLE_RULES}
    # The class in an object's number has no other reading.
    if not paths or survey.config.traits.classes_by == "number":
        return []
    reading = interpret(survey, findings)
    # A finding without a path is about the whole dataset, so any cause may be behind it.
    relevant = [one for one in reading.diagnoses if None in paths or not paths.isdisjoint(one.labels)]
    return [as_cause(diagnosis, reading, commands) for diagnosis in relevant]
