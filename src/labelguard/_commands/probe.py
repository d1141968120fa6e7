"""Checks the targets of a loader that the user names."""

from collections.abc import Mapping
from dataclasses import replace

from labelguard._base.progress import Progress
from labelguard._config.command_lines import CommandLines
from labelguard._config.nodes import Node
from labelguard._report.report import Report
from labelguard._runtime.probe import as_loaded, probe
from labelguard._runtime.probe.factory import load
from labelguard._runtime.probe.samples import Samples
from labelguard._scan.source import open_source


class _PythonCalls(CommandLines):
    """Suggests calls in place of commands, because no command can name an object in memory."""

    def check(self, config: str | None = None, **settings: object) -> str:
        changes = ", ".join(f"{key}={value!r}" for key, value in settings.items())
        return f"labelguard.probe(..., {changes})"


def run_probe(
    spec: str,
    target: str | None,
    limit: int | None,
    named_config: str | None,
    overrides: Mapping[str, Node],
    progress: Progress,
    data: object = None,
) -> Report:
    """Import MODULE:FACTORY, and check what it yields. `target` is a path of keys, such as `1.labels`.

    With `data`, that is checked instead, and `spec` is only what the report calls it.
    """
    source = open_source([], named_config, overrides, below=False)
    config = as_loaded(source.config)
    words = [spec]
    route = None
    if target:
        words += ["--target", target]
        route = tuple(target.split("."))
    commands = replace(source.commands, paths=words, out=None, check_with="probe")
    if data is not None:
        commands = _PythonCalls(words, commands.config, commands.overrides)
    return probe(Samples(load(spec) if data is None else data, route), config, limit, commands, progress)
