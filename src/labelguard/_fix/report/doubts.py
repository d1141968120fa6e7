"""Words each doubt, with all its files and a command for each reading."""

from collections.abc import Iterator

from labelguard._base.wording import escape_ci_command, printable
from labelguard._config.command_lines import CommandLines
from labelguard._fix.plan import WholePlan
from labelguard._report.text import Paint, labelled


def doubt_lines(whole: WholePlan, commands: CommandLines, paint: Paint) -> Iterator[str]:
    for doubt in whole.doubts:
        yield from ["", f"{paint('undecided', 'error')}  {printable(doubt.message)}"]
        # The message says so where it is about all the labels.
        if not 1 < len(doubt.files) == len(whole.outputs):
            yield from ("  " + escape_ci_command(printable(file)) for file in doubt.files)
        advice = [
            f"{choice.condition}:\n  {line}" for choice in doubt.choices if (line := commands.fix_by(choice))
        ]
        yield from labelled("next", "\n".join(filter(None, [*advice, doubt.advice])), paint)
