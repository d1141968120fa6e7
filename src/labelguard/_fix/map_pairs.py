"""Splits the words of `--map` into their pairs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from labelguard._base.errors import ScanError
from labelguard._config.command_lines import split_pairs


class MapPair(NamedTuple):
    old: str
    new: str

    def refusal(self, reason: str) -> ScanError:
        return ScanError(f"--map {self.old}={self.new}: {reason}")


def pairs_in(words: Sequence[str]) -> Iterator[MapPair]:
    for word in words:
        for part in split_pairs(word):
            old, _, new = part.partition("=")
            if not old.strip() or not new.strip():
                raise ScanError(
                    f'--map {part}: write it as OLD=NEW, such as --map 255=1, --map "#ff0000=car" or '
                    "--map van=car."
                )
            yield MapPair(old, new)
