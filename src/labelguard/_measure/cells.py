"""Measures the cells of Parquet shards.

This process alone reads the shards, in stored order, and hands the cells on a portion at a time. So each
row group is read once, and only one is in memory however many helpers there are.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from labelguard._base.progress import Advance
from labelguard._model.facts import Facts, Failure
from labelguard._model.jobs import Jobs
from labelguard._storage import FileProblem, PastLimit, Storage
from labelguard._storage.parquet import Content, Shard

_PORTION_BYTES = 24 << 20
_PORTION_CELLS = 20_000


def measure_cells(
    store: Storage, jobs: Jobs, measure: Callable[[Jobs, Advance], list[Facts]], advance: Advance
) -> list[Facts]:
    """Return the facts of each job. All must be cells: no scan mixes shards with other labels."""
    found: dict[int, Facts] = {}
    portion: dict[int, bytes] = {}
    size = 0

    def measure_portion() -> None:
        with_contents = replace(jobs.pick(list(portion)), contents=list(portion.values()))
        found.update(zip(portion, measure(with_contents, advance)))
        portion.clear()

    for i, content in read_cells(store, jobs.paths):
        if isinstance(content, FileProblem):
            found[i] = Failure("too-large" if isinstance(content, PastLimit) else "unreadable", str(content))
            advance(1)
            continue
        portion[i] = content
        size += len(content)
        if size >= _PORTION_BYTES or len(portion) >= _PORTION_CELLS:
            measure_portion()
            size = 0
    measure_portion()
    return [found[i] for i in range(len(jobs))]


def read_cells(store: Storage, paths: Sequence[str]) -> Iterator[tuple[int, Content]]:
    """Yield the position and the content of each path that is a cell, one column of a shard after another."""
    runs: dict[tuple[Shard, str], list[tuple[int, int]]] = defaultdict(list)
    for i, path in enumerate(paths):
        if shard := store.shard_of(path):
            row, column = shard.place_of(path.rpartition("/")[2])
            runs[shard, column].append((row, i))
    for (shard, column), run in runs.items():
        rows, positions = zip(*sorted(run))
        yield from zip(positions, shard.read(column, rows), strict=True)
