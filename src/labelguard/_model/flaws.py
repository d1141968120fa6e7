"""The one record of something that is wrong with a file."""

import zlib
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import force_setattr

from labelguard._base.secrets import masked, may_hold_secret

Shown = int | float | str | tuple[int, ...]
"""A value as users see it: a number, "nan", "inf" or "-inf", or a color."""


class ValueCount(NamedTuple):
    """One offending value of a label."""

    value: Shown
    count: int  # type: ignore[assignment]  # named as in JSON, over tuple.count
    first: tuple[int, ...] | None = None
    stored: Shown | None = None


class Flaw(Struct, array_like=True, omit_defaults=True, gc=False, frozen=True):
    """What config readers, discovery, label readers and rules all report. With a severity it is a finding."""

    path: str | None
    """None for the whole dataset. Among a label's facts, None stands for that label."""
    message: str
    """It continues a sentence whose subject is the file."""
    line: int | None = None
    rule: str = ""
    """A rule's own check leaves this empty."""
    offenders: tuple[str, ...] = ()
    """What a baseline knows it by, where `values` does not say, in words that outlast edits elsewhere.

    Stored baselines and fingerprints hold these words, so they never change. To say more, set `identity`.
    """
    annotation_id: int | float | str | None = None
    image: int = 0
    """In a label of many images, the number of the one concerned, from 1."""
    mendable: bool = False
    """`fix` can put it right."""
    files: tuple[str, ...] = ()
    """The other files that take part in it."""
    values: tuple[ValueCount, ...] = ()
    distinct_values: int = 0
    identity: tuple[str, ...] = ()
    """What a baseline knows it by from version 2 on, where `offenders` could be another fault's too."""
    fits: dict[str, object] | None = None
    """For a misaligned label, what would fit."""
    is_fatal: bool = False
    """It is certain to break training, which makes it an error under a rule of warnings."""
    split: str | None = None
    """For a file that is in no sample, the split that it was meant for."""
    twins: tuple[str, ...] = ()
    """Two images that it takes for copies or for kin, to be shown side by side."""

    def __post_init__(self) -> None:
        """Mask the secrets in what the flaw quotes, before it reaches the cache, a report or a baseline."""
        if may_hold_secret("".join((self.message, *self.offenders, *self.identity))):
            force_setattr(self, "message", masked(self.message))
            force_setattr(self, "offenders", tuple(map(masked, self.offenders)))
            force_setattr(self, "identity", tuple(map(masked, self.identity)))


def checksum(content: object) -> str:
    """Return a short stand-in, for a flaw's identity, of plain values that are too long to spell out."""
    return f"{zlib.crc32(ascii(content).encode()):08x}"


def missing_file(named_in: str, name: str, message: str, line: int | None = None) -> Flaw:
    """Return the flaw of a file that names something which is not there."""
    return Flaw(named_in, message, line, "missing-file", (name,))
