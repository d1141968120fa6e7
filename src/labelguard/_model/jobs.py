"""The files that one request is to be measured on."""

from collections.abc import Sequence

from msgspec import Struct

from labelguard._model.request import Request


class Jobs(Struct, frozen=True):
    """One job for each path. A job may read further files, and its facts then depend on all of them.

    The jobs are kept as columns, because a scan may have millions.
    """

    request: Request
    paths: Sequence[str]
    companions: Sequence[tuple[str, ...]] = ()
    """The further files of each job. Empty where no job has any."""

    def __len__(self) -> int:
        return len(self.paths)

    def pick(self, indices: Sequence[int]) -> "Jobs":
        """Return the jobs at these positions."""
        paths = [self.paths[i] for i in indices]
        if not self.companions:
            return Jobs(self.request, paths)
        return Jobs(self.request, paths, [self.companions[i] for i in indices])

    def files(self) -> list[str]:
        """Return every file that any job reads."""
        return [*self.paths, *(path for others in self.companions for path in others)]
