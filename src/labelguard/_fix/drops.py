"""What `fix --drop` leaves out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec.structs import replace as replace_fields

from labelguard._model.dataset import Sample
from labelguard._model.results import Finding
from labelguard._model.value_map import Value


class Drop(NamedTuple):
    kind: Literal["sample", "object", "line"]
    source: str
    """The label, an image that has none, or a list."""
    findings: list[Finding]
    """The errors that go with it."""
    place: Value | None = None
    """The line, or the object's id."""
    image_name: str = ""
    """For a sample in a label of many images."""
    has_label: bool = True
    is_emptied: bool = False
    """A sample that goes because all its objects do."""


@dataclass(frozen=True)
class Drops:
    entries: Sequence[Drop] = ()
    refusal: str = ""
    """Why something stays although --drop was given."""

    @cached_property
    def files(self) -> frozenset[str]:
        """The labels, and the images without one, whose samples go whole."""
        return frozenset(one.source for one in self.entries if one.kind == "sample" and not one.image_name)

    @cached_property
    def emptied(self) -> frozenset[str]:
        """The labels that go because all their objects do."""
        return frozenset(one.source for one in self.entries if one.is_emptied and not one.image_name)

    @cached_property
    def places(self) -> dict[str, set[Value]]:
        """By file, the lines and objects that go."""
        found = defaultdict(set)
        for drop in self.entries:
            if drop.place is not None:
                found[drop.source].add(drop.place)
        return dict(found)

    @cached_property
    def image_names(self) -> dict[str, set[str]]:
        """By label of many images, the images that go."""
        found = defaultdict(set)
        for drop in self.entries:
            if drop.image_name:
                found[drop.source].add(drop.image_name)
        return dict(found)

    def without_images(self, sample: Sample) -> Sample:
        """Return the sample less the images that go."""
        gone = self.image_names.get(sample.label)
        if not gone:
            return sample
        kept = {name: image for name, image in zip(sample.image_names, sample.images) if name not in gone}
        return replace_fields(sample, image_names=tuple(kept), images=tuple(kept.values()))
