"""What a scan without a class map says: the values, what they seem to mean, and the command that goes on."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted, listed, spelled
from labelguard._config.command_lines import CommandLines, shell_line
from labelguard._config.loading import FILE_NAME
from labelguard._config.overrides import from_keywords
from labelguard._config.scalars import can_spell_path
from labelguard._model.config import Config
from labelguard._model.results import Cause, Finding
from labelguard._rules.no_class_map import RULE
from labelguard._scan.draft import class_file_for, given_keys
from labelguard._scan.draft.class_map import infer_class_map
from labelguard._scan.draft.document import Draft
from labelguard._scan.nearby_config import with_nearby_config
from labelguard._scan.source import Source
from labelguard._survey import Survey
from labelguard._survey.values import count_values

_SHOWN_VALUES = 12
_SHOWN_COLORS = 4


class NextStep(NamedTuple):
    finding: Finding
    cause: Cause
    commands: CommandLines
    """With the class map that the advice proposes, without which no `fix` would run."""


def next_step(source: Source, survey: Survey, flags: Sequence[str]) -> NextStep:
    """Return what to tell the user. `flags` are those of the scan that its commands do not know of."""
    message = "there is no class map, so the values were not checked"
    if file := survey.config.file:
        message = f"{file} gives no classes, so the values were not checked"
    config, meaning = _reading(source, survey)
    if commands := with_nearby_config(source, survey.dataset):
        condition = f"If {commands.config} describes them"
    else:
        condition, commands = _with_reading(source, config, survey)
    command = f"{commands.check()} {shell_line(flags)}".rstrip()
    if config and config.colors() and not commands.config and _can_draft(source):
        condition = "Draft a config from these masks, and read it"
        command = replace(source.commands, check_with="init").check()
    advice = f"{condition}:\n  {command}"
    cause = Cause(RULE.name, len(survey.facts), f"{_values(survey)} {meaning}", advice, (RULE.name,))
    return NextStep(Finding(RULE.name, "error", None, message), cause, commands)


def _values(survey: Survey) -> str:
    values = [value for value, _ in count_values(survey).in_order()]
    if not values:
        return "The labels hold no values."
    limit = _SHOWN_COLORS if isinstance(values[-1], tuple) else _SHOWN_VALUES
    return f"The labels hold {listed(list(map(spelled, values)), limit)}."


def _reading(source: Source, survey: Survey) -> tuple[Config | None, str]:
    """Return the config that `init` would draft, if it would any, with its reasons."""
    draft = Draft(listed(source.paths), survey.config, given_keys(source), [], [])
    try:
        infer_class_map(draft, survey, class_file_for(source, survey.dataset))
    except ScanError as error:
        return None, f"The classes cannot be guessed: {error}"
    config = draft.config
    meaning = f"That looks like {counted(config.n_classes or 0, 'class')}"
    if voids := set(config.ignore_index).difference(survey.config.ignore_index):
        meaning += f", with {listed(sorted(voids))} for void"
    return config, " ".join([f"{meaning}.", *draft.caveats])


def _with_reading(source: Source, config: Config | None, survey: Survey) -> tuple[str, CommandLines]:
    """Return the commands with the drafted classes, and the condition on which they are right."""
    settings: dict[str, object] = {"n_classes": config.n_classes if config else 2}
    if config is None:
        condition = "Replace 2 with your model's number of classes"
    else:
        condition = f"If your model has {counted(config.n_classes or 0, 'class')}"
        if config.ignore_index != survey.config.ignore_index:
            settings["ignore_index"] = list(config.ignore_index)
            condition += f", and your loss ignores {listed(config.ignore_index)}"
    return condition, replace(
        source.commands, overrides={**source.commands.overrides, **from_keywords(settings)}
    )


def _can_draft(source: Source) -> bool:
    is_one_folder = len(source.commands.paths) == 1 and source.store.kind(source.paths[0]) == "folder"
    return is_one_folder and can_spell_path(source.paths[0]) and not os.path.lexists(FILE_NAME)
