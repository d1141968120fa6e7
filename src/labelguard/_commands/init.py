"""Writes a drafted config to the working directory."""

import os

from labelguard._base.errors import ScanError
from labelguard._config.loading import FILE_NAME
from labelguard._config.scalars import can_spell_path
from labelguard._measure.meter import Options
from labelguard._scan.draft import draft_config
from labelguard._scan.outfile import write_new
from labelguard._scan.source import Source

_SHOWN_WHOLE = 40
_SHOWN_START = 25


def run_init(source: Source, options: Options) -> str:
    """Write labelguard.yaml, and return what to tell the user."""
    if os.path.lexists(FILE_NAME):
        raise ScanError(f"{FILE_NAME} exists already. Edit it, or move it away first.")
    root = source.paths[0]
    if not can_spell_path(root):
        raise ScanError(
            f"a config cannot name {root}, because of a backslash, a byte that is not UTF-8, or a space or "
            "quote at either end. Rename the folder, or run `labelguard init .` inside it."
        )
    with options.lanes:
        text = draft_config(source, options)
    write_new(FILE_NAME, text)
    return "\n".join(
        [*_shortened(text), "", f"Wrote {FILE_NAME}. Read it, then run:", "  labelguard scan", ""]
    )


def _shortened(text: str) -> list[str]:
    """Return the lines of a short draft, or the start and the comments of a long one."""
    lines = text.splitlines()
    if len(lines) <= _SHOWN_WHOLE:
        return lines
    return [*lines[:_SHOWN_START], "  ...", *(line for line in lines[_SHOWN_START:] if line.startswith("#"))]
