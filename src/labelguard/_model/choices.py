"""The ways in which a user can settle what the files leave open."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple


class Assumption(str, Enum):
    """The words that `fix --assume` takes. Each picks a reading that no --map can say."""

    INVERTED = "inverted"
    REST_INVERTED = "rest-inverted"
    NOT_INVERTED = "not-inverted"
    SWAPPED = "swapped"
    FAINT_IS_BLANK = "faint-is-blank"
    FAINT_IS_FOREGROUND = "faint-is-foreground"
    OWN_MAXIMUM = "own-maximum"
    ONE_SCALE = "one-scale"
    OWN_NUMBERING = "own-numbering"
    COLORS = "colors"
    NEAREST = "nearest"

    @property
    def flag(self) -> str:
        return f"--assume={self.value}"


class Choice(NamedTuple):
    """One reading, and what the user's command needs in addition to say so."""

    condition: str
    """Such as `If they are blank`."""
    maps: Mapping[Any, Any] = {}
    """Each OLD and NEW of --map."""
    flags: Sequence[str] = ()
    settings: Mapping[str, object] = {}
    paths: Sequence[str] = ()
    """If any are given, they replace the user's."""
    checks_only: bool = False
    """The labels are right and the config is not, so the command checks again, and repairs nothing."""
    preset: str | None = None
    """For such a command, the config to check with."""
