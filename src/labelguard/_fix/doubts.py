"""What `fix` would have to take for granted, and so leaves to its user."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Choice(NamedTuple):
    """One reading, and what the user's command needs in addition to say so."""

    condition: str
    """Such as `If they are blank`."""
    maps: Mapping[str, str] = {}
    flags: Sequence[str] = ()
    settings: Mapping[str, object] = {}
    paths: Sequence[str] = ()
    """If any are given, they replace the user's."""


class Doubt(NamedTuple):
    message: str
    choices: Sequence[Choice]
    files: Sequence[str] = ()
    """The labels that are left as they are."""
    advice: str = ""
    """What to do where no command helps."""
    stops_all: bool = True
    """Nothing is written, since a folder with these files as they are would mix two forms."""
