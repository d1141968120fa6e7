"""One module for each label format. `_model.label_formats` has their table.

A format's module has the functions of `FormatModule`. Where it needs them, it also has:

    read_plain(content, request) -> Facts | None     a quicker `read` for the usual small label
    facts_from_paths(samples) -> list[Facts]         in place of `read`, where paths give the classes
    link(tree, config, dataset, facts) -> Dataset    find the images that its labels name
    refine(measured)                                 correct facts in the light of the images or the config
    settle(config, facts) -> Config                  give objects their classes, where it takes all labels
    outlines(file, request, images) -> Iterator      its objects, for previews, `--deep` and `diff`
    embedded_image(file) -> bytes | None             the image that a label holds, for previews
    object_at(file, line) -> Value | None            the place of the object at a line, for `fix --drop`
    draw_mask(file, size, ids, background, void)     its shapes as a mask, for `fix --to masks`
    output_name(path, name, change) -> str           the name of a repaired label, if it may differ
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, cast

from msgspec import Struct

from labelguard._model.change import Change
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import Facts
from labelguard._model.label_formats import LabelFormat
from labelguard._model.request import Request

if TYPE_CHECKING:
    from labelguard._discover.tree import Tree
    from labelguard._formats.claims import Claim
    from labelguard._formats.objects import Outline


class FormatModule(Protocol):
    """What every label format does."""

    def claim(self, tree: "Tree", config: Config) -> "Claim":
        """Say which files are labels of this format, and how sure that is."""

    def find(self, tree: "Tree", config: Config, claim: "Claim") -> Dataset:
        """Turn the claimed files into samples."""

    def read(self, file: BinaryIO, request: Request) -> Facts:
        """Measure one label."""

    def rewrite(self, original: BinaryIO, output: BinaryIO, change: Change) -> None:
        """Write a repaired copy of one label. `fix` refuses a format without this."""


class Measured(Struct, frozen=True):
    """What a format's `refine` works on. It replaces entries of `facts`, which has one for each sample."""

    samples: Sequence[Sample]
    facts: list[Facts]
    images: Mapping[str, Facts]
    config: Config
    request: Request
    measure: Callable[[Sequence[str], Request], list[Facts]]

    def read_again(self, positions: Sequence[int], request: Request) -> None:
        """Replace the facts of the samples at these positions."""
        paths = [self.samples[position].label for position in positions]
        for position, record in zip(positions, self.measure(paths, request)):
            self.facts[position] = record


@cache
def module_of(label_format: LabelFormat) -> FormatModule:
    """Return a format's module, which is imported on first use."""
    return cast(FormatModule, import_module(f"{__name__}.{label_format.module}"))


def functions_from(package: str, **names_by_module: list[str]) -> Callable[[str], Any]:
    """Return a `__getattr__` for a format's package, which imports each function's module on first use.

    So a helper process loads nothing to find labels with, and a format that finds none loads no reader.
    """
    modules = {name: module for module, names in names_by_module.items() for name in names}

    def function_named(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return function_named


def optional(label_format: LabelFormat, name: str) -> Callable[..., Any] | None:
    """Return one of the functions that a format need not have."""
    return getattr(module_of(label_format), name, None)


def outlines_by_image(
    label_format: LabelFormat, file: BinaryIO, request: Request, images: Collection[str]
) -> dict[str, list["Outline"]]:
    """Return the objects with a class on each of these images. A label of one image calls it ""."""
    found: dict[str, list[Outline]] = {name: [] for name in images}
    if outlines := optional(label_format, "outlines"):
        for outline in outlines(file, request, found.keys()):
            if not outline.is_void and outline.image in found:
                found[outline.image].append(outline)
    return found
