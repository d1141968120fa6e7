"""The `init` command."""

from typing import Any

import click

from labelguard._cli.console import emit
from labelguard._cli.options import (
    CLASS_FLAGS,
    DATASET_SECTION,
    SectionedCommand,
    dataset_options,
    options_from,
    source_from,
    tune_process,
)


@click.command(
    cls=SectionedCommand,
    sections={"If you know the classes": CLASS_FLAGS, **DATASET_SECTION},
)
@click.argument("path")
@dataset_options
def init(path: str, **flags: Any) -> None:
    """Write a first labelguard.yaml for the dataset at PATH.

    It goes into the working directory, and never overwrites a file. Your options are saved in it.
    """
    tune_process()
    from labelguard._commands.init import run_init

    emit(run_init(source_from([path], flags, search=False), options_from(flags)))
