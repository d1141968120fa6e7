"""What `fix` would have to take for granted, and so leaves to its user."""

from collections.abc import Sequence
from typing import NamedTuple

from labelguard._model.choices import Choice


class Doubt(NamedTuple):
    message: str
    choices: Sequence[Choice]
    files: Sequence[str] = ()
    """The labels that are left as they are."""
    advice: str = ""
    """What to do where no command helps."""
    stops_all: bool = True
    """Nothing is written, since a folder with these files as they are would mix two forms."""
