"""Goes through a dataset, a loader or any iterable. An exception in one sample does not end that."""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from labelguard._pipeline.probe.factory import describe_failure
from labelguard._pipeline.probe.picking import Route, find_image, find_target, follow

_FAILURES_IN_A_ROW = 100


class LoadedSample(NamedTuple):
    index: int  # type: ignore[assignment]  # over tuple.index
    target: Any = None
    image: Any = None
    problem: str | None = None


class _Fetched(NamedTuple):
    number: int
    item: Any
    problem: str | None


@dataclass
class _Careful:
    """A dataset whose samples carry their index, or their exception."""

    dataset: Any

    def __getitem__(self, index: int) -> _Fetched:
        try:
            return _Fetched(int(index), self.dataset[index], None)
        except Exception as error:
            return _Fetched(int(index), None, f"raised {describe_failure(error)}")


@dataclass
class _Collate:
    collate: Callable[[list[Any]], Any]

    def __call__(self, fetched: list[_Fetched]) -> tuple[list[int], Any, dict[int, str]]:
        failed = {one.number: one.problem for one in fetched if one.problem}
        good = [one for one in fetched if not one.problem]
        try:
            return (
                [one.number for one in good],
                self.collate([one.item for one in good]) if good else None,
                failed,
            )
        except Exception as error:
            problem = f"is in a batch that cannot be collated: {describe_failure(error)}"
            return [], None, failed | {one.number: problem for one in good}


class Samples:
    def __init__(self, source: Any, route: Route | None) -> None:
        self._source, self._route = source, route
        self._seen_target = False
        self.notes: list[str] = []
        self._torch_data: Any = sys.modules.get("torch.utils.data")
        self._is_loader = isinstance(source, getattr(self._torch_data, "DataLoader", ()))
        self.length: int | None = None
        with suppress(TypeError, NotImplementedError):
            self.length = len(source.sampler if self._is_loader else source)

    def describe_target(self) -> str:
        return f"target {'.'.join(self._route)}" if self._route else "whole samples"

    def __iter__(self) -> Iterator[LoadedSample]:
        source = self._source
        if (
            self._is_loader
            and type(source) is self._torch_data.DataLoader
            and self.length
            and source.batch_sampler
        ):
            return self._by_batch_sampler()
        streams = self._is_loader or isinstance(source, getattr(self._torch_data, "IterableDataset", ()))
        if self.length is not None and hasattr(source, "__getitem__") and not streams:
            return self._by_index(self.length)
        return self._by_iteration(batched=self._is_loader and source.batch_sampler is not None)

    def _by_index(self, length: int) -> Iterator[LoadedSample]:
        for number, item, problem in map(_Careful(self._source).__getitem__, range(length)):
            yield LoadedSample(number, problem=problem) if problem else self._pick(number, item)

    def _by_batch_sampler(self) -> Iterator[LoadedSample]:
        """The loader's own sampler, collation and workers, so that padding shows and indices are the
        dataset's."""
        loader = self._source
        kept = ("batch_sampler", "num_workers", "worker_init_fn", "multiprocessing_context")
        twin = type(loader)(
            _Careful(loader.dataset),
            collate_fn=_Collate(loader.collate_fn),
            **{name: getattr(loader, name) for name in kept},
        )
        for numbers, batch, failed in twin:
            yield from (LoadedSample(number, problem=problem) for number, problem in failed.items())
            if numbers:
                yield from self._split(numbers, batch)

    def _by_iteration(self, *, batched: bool) -> Iterator[LoadedSample]:
        items, number, failures = iter(self._source), 0, 0
        while failures < _FAILURES_IN_A_ROW:
            try:
                item = next(items)
            except StopIteration:
                break
            except Exception as error:
                yield LoadedSample(number, problem=f"raised {describe_failure(error)}")
                number, failures = number + 1, failures + 1
                continue
            picked = (
                list(self._split(itertools.count(number), item)) if batched else [self._pick(number, item)]
            )
            yield from picked
            number, failures = number + len(picked), 0
        if failures:
            self.notes.append("the iteration ended at an exception, so later samples were not checked")

    def _pick(self, number: int, item: Any) -> LoadedSample:
        if self._route is None:
            self._route = find_target(item)
        try:
            target = follow(item, self._route, first=not self._seen_target)
        except LookupError:
            return LoadedSample(number, problem=f"has no {self.describe_target()}")
        self._seen_target = True
        return LoadedSample(number, target, find_image(item, self._route))

    def _split(self, numbers: Iterator[int] | Sequence[int], batch: Any) -> Iterator[LoadedSample]:
        if isinstance(batch, list) and all(isinstance(item, dict) for item in batch):
            yield from map(self._pick, numbers, batch)
            return
        first = numbers[0] if isinstance(numbers, Sequence) else next(numbers)
        whole = self._pick(first, batch)
        size = (
            len(whole.target)
            if getattr(whole.target, "shape", True) and hasattr(whole.target, "__len__")
            else 0
        )
        # Targets that collation has joined end to end cannot be told apart again.
        if not size or (isinstance(numbers, Sequence) and size != len(numbers)):
            yield whole._replace(image=None)
            return
        images = whole.image if whole.image is not None and len(whole.image) == size else [None] * size
        order = numbers if isinstance(numbers, Sequence) else itertools.chain([first], numbers)
        yield from map(LoadedSample, order, whole.target, images)
