"""The `init` command."""

from typing import Any

import click

from labelguard._cli.console import emit
from labelguard._cli.options import dataset_options, options_from, source_from, tune_process


@click.command()
@click.argument("path")
@dataset_options
def init(path: str, **flags: Any) -> None:
    """Draft labelguard.yaml from the data under PATH.

    It is written to the working directory, and never over an existing one. Flags go into it as they are.
    """
    tune_process()
    from labelguard._commands.init import run_init

    emit(run_init(source_from([path], flags, search=False), options_from(flags)))
