"""Writes a drafted config to the working directory."""

import os

from labelguard._base.errors import ScanError
from labelguard._config.loading import FILE_NAME
from labelguard._measure.meter import Options
from labelguard._pipeline.draft import draft_config
from labelguard._pipeline.source import Source

_SHOWN_WHOLE = 40
_SHOWN_START = 25


def run_init(source: Source, options: Options) -> str:
    """Write labelguard.yaml, and return what to tell the user."""
    if os.path.lexists(FILE_NAME):
        raise ScanError(f"{FILE_NAME} exists already. Edit it, or move it away first.")
    text = draft_config(source, options)
    try:
        with open(FILE_NAME, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ScanError(f"{FILE_NAME} cannot be written: {error.strerror}.") from None
    return "\n".join(
        [*_shortened(text), "", f"Wrote {FILE_NAME}. Read it, then run:", "  labelguard scan", ""]
    )


def _shortened(text: str) -> list[str]:
    """Return the lines of a short draft, or the start and the comments of a long one."""
    lines = text.splitlines()
    if len(lines) <= _SHOWN_WHOLE:
        return lines
    return [*lines[:_SHOWN_START], "  ...", *(line for line in lines[_SHOWN_START:] if line.startswith("#"))]
