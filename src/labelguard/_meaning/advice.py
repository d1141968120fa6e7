"""Turns a diagnosis into words and commands. A line of advice that starts with a space is one to paste."""

from collections.abc import Mapping
from dataclasses import replace

from labelguard._base.wording import listed
from labelguard._config.command_lines import CommandLines
from labelguard._meaning.interpretation import Diagnosis, Interpretation
from labelguard._model.choices import Choice
from labelguard._model.results import Cause
from labelguard._model.trainer import Trainer

_OF_THE_LOSS = {"n_classes", "ignore_index"}


def as_cause(diagnosis: Diagnosis, reading: Interpretation, commands: CommandLines) -> Cause:
    lines = [line for choice in diagnosis.choices for line in _lines(choice, reading, commands)]
    if diagnosis.advice:
        is_first = not lines or lines[0].startswith("Or")
        lines = [diagnosis.advice.removeprefix("Or "), *lines] if is_first else [*lines, diagnosis.advice]
    if not any(line.startswith(" ") for line in lines) and not diagnosis.has_sequel:
        lines += _fallback_command(diagnosis, reading, commands)
    advice = "\n".join(lines)
    advice = advice[:1].upper() + advice[1:]
    return Cause(
        diagnosis.cause, len(diagnosis.labels), diagnosis.message, advice, diagnosis.rules, diagnosis.labels
    )


def _fallback_command(diagnosis: Diagnosis, reading: Interpretation, commands: CommandLines) -> list[str]:
    """Return a command that helps where none repairs."""
    if reading.survey.dataset.probed or reading.config.trainer or commands.of_output:
        return []
    if len(diagnosis.labels) <= reading.few_files and (command := commands.fix(also=["--drop"])):
        return ["To continue without them:", f"  {command}"]
    return ["To see what the labels hold:", f"  {replace(commands, check_with='stats').check()}"]


def _lines(choice: Choice, reading: Interpretation, commands: CommandLines) -> list[str]:
    if choice.checks_only:
        return _to_check_again(choice, reading, commands)
    if command := commands.fix_by(choice):
        return [f"{choice.condition}:", f"  {command}"]
    if reading.config.from_shards and choice.maps:
        changes = listed([f"{old} to {new}" for old, new in choice.maps.items()], 8)
        return [f"{choice.condition}: with `Dataset.map`, change {changes}."]
    # What only `fix` can be told is no sentence by itself.
    return [] if choice.maps or choice.flags else [f"{choice.condition}."]


def _to_check_again(choice: Choice, reading: Interpretation, commands: CommandLines) -> list[str]:
    condition, settings, trainer = choice.condition, choice.settings, reading.config.trainer
    # A probe sees what the loader has made of the labels, so nothing about the loader is left to declare.
    if reading.survey.dataset.probed and (choice.preset or not settings.keys() <= _OF_THE_LOSS):
        return []
    # What the user has put over a training config by a flag is changed by that flag.
    if trainer and trainer.keys and (choice.preset or not settings.keys() <= commands.overrides.keys()):
        return _in_trainers_words(reading, commands, trainer, condition, settings)
    if trainer and not trainer.keys:
        # The trainer reads its own file and no flag of ours, and has no loader that the user could describe.
        is_its_own = settings and settings.keys() <= {*_OF_THE_LOSS, "classes"}
        return [f"{condition}: say so in {trainer.file}."] if is_its_own else []
    return [f"{condition}:", f"  {commands.check(choice.preset, **settings)}"]


def _in_trainers_words(
    reading: Interpretation,
    commands: CommandLines,
    trainer: Trainer,
    condition: str,
    settings: Mapping[str, object],
) -> list[str]:
    """Return the advice to change the trainer's own keys, or none if it cannot be told these settings."""
    changes = []
    followers: list[str] = []
    for setting, value in settings.items():
        if isinstance(value, list):
            if len(value) > 1:
                return _to_merge_voids(reading, commands, condition, value[-1])
            value = value[0]
        if getattr(reading.config, setting) in (value, (value,)):
            continue
        if setting in trainer.instead:
            return [f"{condition}: {trainer.instead[setting]}."]
        if setting not in trainer.keys:
            return []
        changes.append(f"{trainer.keys[setting]} to {trainer.spell(value)}")
        followers += [f"`{key.name}`" for key in trainer.followers.get(setting, ())]
    if not changes:
        return []
    advice = f"{condition}: set {' and '.join(changes)}."
    if followers:
        advice += f" Change {listed(followers, 3)} to match."
    return [advice]


def _to_merge_voids(reading: Interpretation, commands: CommandLines, condition: str, void: int) -> list[str]:
    """Return the advice to store a second void value as the first, because trainers ignore only one."""
    stored, ignored = reading.stored_for(void), reading.void_value()
    if stored is None or ignored is None:
        return []
    return _lines(Choice(f"{condition}, by storing it as {ignored}", {stored: ignored}), reading, commands)
