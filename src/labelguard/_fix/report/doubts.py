"""Words each doubt, with all its files and a command for each reading."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from labelguard._base.wording import escape_ci_command, printable
from labelguard._config.command_lines import CommandLines
from labelguard._config.overrides import from_keywords
from labelguard._fix.doubts import Choice, Doubt
from labelguard._report.text import Paint, labelled


def doubt_lines(doubts: Sequence[Doubt], commands: CommandLines, paint: Paint) -> Iterator[str]:
    for doubt in doubts:
        yield from ["", f"{paint('undecided', 'error')}  {printable(doubt.message)}"]
        yield from ("  " + escape_ci_command(printable(file)) for file in doubt.files)
        advice = [f"{choice.condition}:\n  {_command(choice, commands)}" for choice in doubt.choices]
        yield from labelled("next", "\n".join(filter(None, [*advice, doubt.advice])), paint)


def _command(choice: Choice, commands: CommandLines) -> str | None:
    overrides = {**commands.overrides, **from_keywords(choice.settings)}
    commands = replace(commands, paths=choice.paths or commands.paths, overrides=overrides)
    return commands.fix(dict(choice.maps.items()), also=choice.flags)
