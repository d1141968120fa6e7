"""Hands the facts of one version of a dataset to another version that has mostly the same files."""

from collections.abc import Callable, Sequence

import msgspec

from labelguard._model.facts import Facts
from labelguard._model.jobs import Jobs


class SharedFacts:
    """Keeps what is measured until `lend` is called, and from then on serves it."""

    def __init__(self) -> None:
        self._by_request: dict[bytes, dict[str, Facts]] = {}
        self._differing: Callable[[Sequence[str]], set[str]] | None = None

    def lend(self, differing: Callable[[Sequence[str]], set[str]]) -> None:
        """Serve the facts of all files but those that this function picks out."""
        self._differing = differing

    def load(self, jobs: Jobs) -> list[Facts | None]:
        if self._differing is None or not _is_plain(jobs):
            return [None] * len(jobs)
        kept = self._by_request.get(msgspec.msgpack.encode(jobs.request), {})
        differing = self._differing(jobs.paths)
        return [None if path in differing else kept.get(path) for path in jobs.paths]

    def save(self, jobs: Jobs, facts: Sequence[Facts]) -> None:
        if self._differing is None and _is_plain(jobs):
            self._by_request.setdefault(msgspec.msgpack.encode(jobs.request), {}).update(
                zip(jobs.paths, facts)
            )


def _is_plain(jobs: Jobs) -> bool:
    """True if each job's facts depend on its one file alone."""
    return not jobs.companions and not jobs.given
