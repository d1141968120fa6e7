"""Sentences that several causes share. A line of advice that starts with a space is one to paste."""

from collections.abc import Mapping, Sequence

from labelguard._base.wording import inflected, listed
from labelguard._meaning.evidence import Case, Evidence, count_files
from labelguard._model.trainer import Trainer
from labelguard._model.value_map import Value

CRASH = "The loss crashes on them."


def subject(evidence: Evidence, cases: Sequence[Case], verb: str = "<holds|hold>") -> str:
    """Return the opening of a message, such as `3 masks hold` or `All 3 masks hold`."""
    count = count_files(cases)
    opening = inflected(f"# {evidence.noun}<|s> {verb}", count)
    if count > 1 and count == len(evidence.survey.facts):
        return f"All {opening}"
    return opening


def by_fix(evidence: Evidence, action: str, mapping: Mapping[Value, Value] | None = None) -> list[str]:
    """Return lines of advice: the action, and the `fix` command that does it, if there is one."""
    command = evidence.commands.fix(mapping)
    if command:
        return [f"{action}:", f"  {command}"]
    if evidence.config.from_shards and mapping:
        changes = listed([f"{old} to {new}" for old, new in mapping.items()], 8)
        return [f"{action}: with `Dataset.map`, change {changes}."]
    return [f"{action}."]


def repair_tool(evidence: Evidence) -> str:
    """Return the subject of a sentence about a later repair. `fix` writes no Parquet shards."""
    if evidence.config.from_shards:
        return "your own `Dataset.map`"
    return "`labelguard fix`"


def by_setting(evidence: Evidence, condition: str, **settings: object) -> list[str]:
    """Return lines of advice: the condition, and the command that checks again with these settings."""
    # A probe sees what the loader has made of the labels, so nothing about the loader is left to declare.
    if evidence.survey.dataset.probed and not settings.keys() <= {"n_classes", "ignore_index"}:
        return []
    trainer = evidence.config.trainer
    # What the user has put over a training config by a flag is changed by that flag.
    if trainer and trainer.keys and not settings.keys() <= evidence.commands.overrides.keys():
        return _in_trainers_words(evidence, trainer, condition, settings)
    if trainer and not trainer.keys:
        # The trainer reads its own file and no flag of ours, and has no loader that the user could describe.
        if not settings.keys() <= {"n_classes", "ignore_index", "classes"}:
            return []
        return [f"{condition}: say so in {trainer.file}."]
    return [f"{condition}:", f"  {evidence.commands.check(None, **settings)}"]


def _in_trainers_words(
    evidence: Evidence, trainer: Trainer, condition: str, settings: Mapping[str, object]
) -> list[str]:
    """Return the advice to change the trainer's own keys, or none if it cannot be told these settings."""
    changes = []
    followers: list[str] = []
    for setting, value in settings.items():
        if isinstance(value, list):
            if len(value) > 1:
                return _merge_voids(evidence, condition, value[-1])
            value = value[0]
        if getattr(evidence.config, setting) in (value, (value,)):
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


def _merge_voids(evidence: Evidence, condition: str, void: int) -> list[str]:
    """Return the advice to store a second void value as the first, because trainers ignore only one."""
    stored, ignored = evidence.stored_for(void), evidence.void_value()
    if stored is None or ignored is None:
        return []
    return by_fix(evidence, f"{condition}, by storing it as {ignored}", {stored: ignored})
