import os
from typing import Any

import click

from labelguard._base.errors import ScanError
from labelguard._cli.console import emit
from labelguard._cli.options import dataset_options, options_from, source_from


@click.command()
@click.argument("path")
@dataset_options
def init(path: str, **flags: Any) -> None:
    """Draft labelguard.yaml from the data under PATH.

    It is written to the working directory, and never over an existing one. Flags go into it as they are.
    """
    from labelguard._config.loading import FILE_NAME
    from labelguard._pipeline.draft import draft_config

    if os.path.lexists(FILE_NAME):
        raise ScanError(f"{FILE_NAME} exists already. Edit it, or move it away first.")
    source = source_from([path], flags, search=False)
    text = draft_config(source, options_from(flags))
    try:
        with open(FILE_NAME, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ScanError(f"{FILE_NAME} cannot be written: {error.strerror}.") from None
    lines = text.splitlines()
    shown = (
        lines
        if len(lines) <= 40
        else [*lines[:25], "  ...", *(line for line in lines[25:] if line[0] == "#")]
    )
    emit("\n".join([*shown, "", f"Wrote {FILE_NAME}. Read it, then run:", "  labelguard scan", ""]))
