"""A version of a dataset, as the things to train on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from labelguard._base.wording import spelled
from labelguard._diff.differences import Item, is_bulk
from labelguard._model.config import Config
from labelguard._model.dataset import MissingLabel
from labelguard._model.value_map import Received, Status
from labelguard._scan.source import Source
from labelguard._storage import Storage
from labelguard._survey import Survey

if TYPE_CHECKING:
    from labelguard._storage.git.store import GitStore


@dataclass
class Version:
    """A surveyed dataset, with the store to read more from."""

    source: Source
    survey: Survey

    @property
    def store(self) -> Storage:
        return self.source.store

    @property
    def config(self) -> Config:
        return self.survey.config

    @cached_property
    def _root(self) -> str:
        """The PATH with a slash at its end. It is empty if there are several."""
        first, *others = self.source.paths
        return "" if others or first == "." else first.removesuffix("/") + "/"

    def key_of(self, path: str) -> str:
        """Spell a path so that it is the same wherever a version lies."""
        return "" if (path,) == self.source.paths else path.removeprefix(self._root)

    @cached_property
    def items(self) -> list[Item]:
        """Each label, each image of a label of many, and each image that trains as a background."""
        dataset = self.survey.dataset
        if self.config.traits.per_image:
            labeled = zip(dataset.labeled, self.survey.facts)
            items = [
                Item(self.key_of(sample.label), sample, facts, sample.images) for sample, facts in labeled
            ]
        else:
            items = list(self._images_of_labels())
        backgrounds = [one for one in dataset.unlabeled if one.missing_label is MissingLabel.BACKGROUND]
        return items + [Item(self.key_of(sample.path), sample, None, sample.images) for sample in backgrounds]

    def _images_of_labels(self) -> Iterator[Item]:
        for sample, facts in self.survey.object_labels:
            key = self.key_of(sample.label)
            paths = {name: (path,) for name, path in zip(sample.image_names, sample.images)}
            for name in dict.fromkeys(image.name for image in facts.images):
                yield Item(f"{key}\0{name}", sample, facts, paths.get(name, ()), name)

    @cached_property
    def sizes(self) -> Counter[str | None]:
        """The number of items in each split."""
        return Counter([item.sample.split for item in self.items])

    def is_bulk(self, splits: Iterable[str | None]) -> bool:
        """Given each changed sample's split, True if they are many for a split or for the dataset."""
        counts = Counter(splits)
        in_a_split = any(is_bulk(count, self.sizes[split]) for split, count in counts.items())
        return in_a_split or is_bulk(counts.total(), len(self.items))

    @cached_property
    def counts(self) -> Mapping[str | None, Counter[int]]:
        """For each split, the pixels or objects of each class."""
        counts: dict[str | None, Counter[int]] = defaultdict(Counter)
        for group in self.survey.groups:
            for split, labels in group.by_split().items():
                pixels = group.pixels(labels)
                for column, class_id in group.classes().items():
                    counts[split][class_id] += pixels[column]
        return counts

    @cached_property
    def totals(self) -> Counter[int]:
        return sum(self.counts.values(), Counter())

    def name(self, received: Received | None) -> str:
        """Return a word for what the loss gets."""
        if received is None:
            return "nothing"
        value, status = received
        if status is Status.IGNORED:
            return "ignored"
        if status is Status.UNKNOWN_COLOR and isinstance(value, int):
            return f"the color #{value:06x}"
        if status is not Status.CLASS:
            return f"{spelled(value)} (no class)"
        return self.config.class_in_words(int(value))


@dataclass
class Versions:
    old: Version
    new: Version
    title: str = ""
    """The old version, in words."""
    notes: Sequence[str] = ()
    git: "GitStore | None" = None
    unversioned: frozenset[str] = frozenset()
    """The labels of which git has no history, so that nothing is known of their old state."""


def differing_in(git: "GitStore", store: Storage, paths: Sequence[str]) -> set[str]:
    """Of paths that a revision and the working tree both have, return those that may differ in content."""
    containers = store.containers(paths)
    found = git.differing(containers)
    return {path for path, container in zip(paths, containers) if container in found}
