"""What the user asks of `fix`, beyond the repairs that need no asking."""

from collections.abc import Sequence

from msgspec import Struct

from labelguard._model.choices import Assumption

LINK, COPY = "link", "copy"
FOLLOW, KEEP = "follow", "keep"


class FixTask(Struct, frozen=True, kw_only=True):
    maps: Sequence[str] = ()
    """Each as OLD=NEW."""
    with_images: str | None = None
    """LINK or COPY."""
    apply_config: bool = False
    resize: bool = False
    drop: bool = False
    to_masks: bool = False
    deep: bool = False
    faint: str | None = None
    """FOLLOW or KEEP: what becomes of labels that are too faint to judge, in a set that is misaligned."""
    assumed: Sequence[Assumption] = ()
    decisions: str | None = None
    """A CSV file that says what becomes of single samples."""

    def flags(self) -> tuple[str, ...]:
        """Return the flags that a further `fix` must repeat, other than --map, --with-images and --deep."""
        wanted = {"--apply-config": self.apply_config, "--resize": self.resize, "--drop": self.drop}
        flags = tuple(flag for flag, is_given in wanted.items() if is_given)
        flags += tuple(assumption.flag for assumption in self.assumed)
        if self.decisions is not None:
            flags += ("--decisions", self.decisions)
        if self.faint:
            flags += ("--faint", self.faint)
        return (*flags, "--to", "masks") if self.to_masks else flags
