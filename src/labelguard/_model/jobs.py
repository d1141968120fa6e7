"""The files that one request is to be measured on."""

from collections.abc import Sequence

from msgspec import Struct

from labelguard._model.facts import Canvas, Question
from labelguard._model.request import Request

Given = tuple[Question | Canvas, ...]
"""What one job is told besides its files."""


class Jobs(Struct, frozen=True):
    """One job for each path. A job may read further files, and its facts then depend on all of them.

    The jobs are kept as columns, because a scan may have millions.
    """

    request: Request
    paths: Sequence[str]
    companions: Sequence[tuple[str, ...]] = ()
    """The further files of each job. Empty where no job has any."""
    given: Sequence[Given] = ()
    """Empty where no job is told anything."""
    contents: Sequence[bytes] = ()
    """Each job's file, where the jobs are cells of Parquet shards. Empty where they open their own."""

    def __len__(self) -> int:
        return len(self.paths)

    def pick(self, indices: Sequence[int]) -> "Jobs":
        """Return the jobs at these positions."""
        companions = [self.companions[i] for i in indices] if self.companions else ()
        given = [self.given[i] for i in indices] if self.given else ()
        contents = [self.contents[i] for i in indices] if self.contents else ()
        return Jobs(self.request, [self.paths[i] for i in indices], companions, given, contents)

    def files(self) -> list[str]:
        """Return every file that any job opens."""
        if self.contents:
            return []
        return [*self.paths, *(path for others in self.companions for path in others)]
