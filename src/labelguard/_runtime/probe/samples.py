"""Goes through a dataset, a loader or any iterable. An exception in one sample does not stop the rest."""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from labelguard._runtime.containers import Route, dotted, shape_of
from labelguard._runtime.probe.batches import batch_size, is_list_of_samples, unbatched
from labelguard._runtime.probe.factory import describe_failure
from labelguard._runtime.probe.picking import find_image, find_target, follow

_FAILURES_IN_A_ROW = 100


class LoadedSample(NamedTuple):
    """The target and image of one sample, or the problem that kept it from loading."""

    index: int  # type: ignore[assignment]  # over tuple.index
    target: Any = None
    """The whole item, until its target is picked."""
    image: Any = None
    problem: str | None = None


@dataclass
class _CatchingDataset:
    """Wraps a dataset, so that each item carries its index and an exception becomes a problem."""

    dataset: Any

    def __getitem__(self, index: int) -> LoadedSample:
        try:
            return LoadedSample(int(index), self.dataset[index])
        except Exception as error:
            return LoadedSample(int(index), problem=f"raised {describe_failure(error)}")


@dataclass
class _CatchingCollate:
    """Wraps a loader's `collate_fn` for the items of a _CatchingDataset."""

    collate: Callable[[list[Any]], Any]

    def __call__(self, fetched: list[LoadedSample]) -> tuple[list[int], Any, dict[int, str]]:
        """Return the indices in the batch, the batch, and the problem of each index that is not in it."""
        problems = {one.index: one.problem for one in fetched if one.problem}
        numbers = [one.index for one in fetched if not one.problem]
        items = [one.target for one in fetched if not one.problem]
        try:
            return numbers, self.collate(items) if items else None, problems
        except Exception as error:
            problem = f"is in a batch that cannot be collated: {describe_failure(error)}"
            return [], None, problems | dict.fromkeys(numbers, problem)


class Samples:
    """The samples of a dataset, a loader or any iterable, one at a time.

    `route` leads to the target in a sample. If it is None, it is found from the first sample.
    """

    def __init__(self, source: Any, route: Route | None) -> None:
        self._source = source
        self._route = route
        self._seen_target = False
        self.notes: list[str] = []
        # PyTorch is never imported here. If the user's code has not imported it, the source is no loader.
        self._torch_data: Any = sys.modules.get("torch.utils.data")
        self._is_loader = self._source_is("DataLoader")
        self.length: int | None = None
        with suppress(TypeError, NotImplementedError):
            self.length = len(source.sampler if self._is_loader else source)
        if _is_pair_of_stacks(source):
            self._source, self.length = zip(*source), len(source[0])

    def _source_is(self, class_name: str) -> bool:
        """True if the source is an instance of this class of `torch.utils.data`."""
        return isinstance(self._source, getattr(self._torch_data, class_name, ()))

    @property
    def route(self) -> Route:
        """The route to the target in a sample."""
        return self._route or ()

    def describe_target(self) -> str:
        """Return in words which part of a sample is checked."""
        return f"target {dotted(self._route)}" if self._route else "whole samples"

    def __iter__(self) -> Iterator[LoadedSample]:
        source = self._source
        if self._is_loader:
            is_plain_loader = type(source) is self._torch_data.DataLoader
            if is_plain_loader and self.length and source.batch_sampler:
                return self._by_batch_sampler()
            return self._by_iteration(batched=source.batch_sampler is not None)
        is_indexed = hasattr(source, "__getitem__") and not self._source_is("IterableDataset")
        if is_indexed and self.length is not None:
            return self._by_index(self.length)
        return self._by_iteration(batched=False)

    def _by_index(self, length: int) -> Iterator[LoadedSample]:
        for item in map(_CatchingDataset(self._source).__getitem__, range(length)):
            yield item if item.problem else self._pick(item.index, item.target)

    def _by_batch_sampler(self) -> Iterator[LoadedSample]:
        """Yield the samples from a copy of the loader that has the same sampler, collation and workers.

        That way padding shows in the targets, and the indices are the dataset's.
        """
        loader = self._source
        catching_loader = type(loader)(
            _CatchingDataset(loader.dataset),
            collate_fn=_CatchingCollate(loader.collate_fn),
            batch_sampler=loader.batch_sampler,
            num_workers=loader.num_workers,
            worker_init_fn=loader.worker_init_fn,
            multiprocessing_context=loader.multiprocessing_context,
        )
        for numbers, batch, problems in catching_loader:
            for number, problem in problems.items():
                yield LoadedSample(number, problem=problem)
            if numbers:
                yield from self._split(numbers, batch)

    def _by_iteration(self, *, batched: bool) -> Iterator[LoadedSample]:
        """Yield the samples numbered in the order of arrival, until the end or too many failures in a row."""
        items = iter(self._source)
        number = 0
        failures = 0
        while failures < _FAILURES_IN_A_ROW:
            try:
                item = next(items)
            except StopIteration:
                break
            except Exception as error:
                yield LoadedSample(number, problem=f"raised {describe_failure(error)}")
                number += 1
                failures += 1
                continue
            if batched:
                samples = list(self._split(itertools.count(number), item))
            else:
                samples = [self._pick(number, item)]
            yield from samples
            number += len(samples)
            failures = 0
        if failures:
            self.notes.append("the iteration ended at an exception, so later samples were not checked")

    def _pick(self, number: int, item: Any) -> LoadedSample:
        """Return the target and the image of one item, which is a sample or a collated batch."""
        names_a_position = bool(self._route) and self.route[0].lstrip("-").isdecimal()
        if is_list_of_samples(item) and not names_a_position:
            # MONAI's random crops make several samples of one item.
            crops = [self._pick(number, crop) for crop in item]
            failed = next((crop for crop in crops if crop.problem), None)
            return failed or crops[0]._replace(target=[crop.target for crop in crops])
        if self._route is None:
            self._route = find_target(item)
        try:
            target = follow(item, self._route, first=not self._seen_target)
        except LookupError:
            return LoadedSample(number, problem=f"has no {self.describe_target()}")
        self._seen_target = True
        return LoadedSample(number, target, find_image(item, self._route))

    def _split(self, numbers: Iterator[int] | Sequence[int], batch: Any) -> Iterator[LoadedSample]:
        """Yield the samples of a batch, or the whole batch as one sample if it cannot be split.

        `numbers` has the index of each sample, or is an endless counter if the indices are not known.
        """
        known_size = len(numbers) if isinstance(numbers, Sequence) else None
        are_dicts = isinstance(batch, list) and all(isinstance(item, dict) for item in batch)
        if (are_dicts or is_list_of_samples(batch)) and known_size in (None, len(batch)):
            yield from map(self._pick, numbers, batch)
            return
        later_numbers = iter(numbers)
        first_number = next(later_numbers)
        whole = self._pick(first_number, batch)
        size = known_size or batch_size(whole.target, whole.image)
        targets = unbatched(whole.target, size)
        if not targets:
            yield whole._replace(image=None)
            return
        images = whole.image
        if images is None or len(images) != size:
            images = [None] * size
        all_numbers = itertools.chain([first_number], later_numbers)
        yield from map(LoadedSample, all_numbers, targets, images)


def _is_pair_of_stacks(source: Any) -> bool:
    """True for all images in one array beside all targets in another, as Keras and scikit-learn take them."""
    if not isinstance(source, tuple | list) or len(source) != 2:
        return False
    images, targets = map(shape_of, source)
    are_rows_with_ids = len(images) == 2 and len(targets) == 1
    if (len(images) < 3 and not are_rows_with_ids) or images[:1] != targets[:1]:
        return False
    # A list of two volumes that are alike is two targets.
    return isinstance(source, tuple) or images != targets or source[0].dtype != source[1].dtype
