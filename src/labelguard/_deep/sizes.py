"""Says why labels differ in size from their images, and which masks `fix --resize` may scale."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from labelguard._base.wording import dimensions, inflected, listed
from labelguard._config.command_lines import CommandLines
from labelguard._model.facts import MaskFacts
from labelguard._model.results import Cause, Finding
from labelguard._model.shapes import VOLUMES, Shape
from labelguard._survey import Survey
from labelguard._survey.groups import few_files_among
from labelguard._survey.sizes import Mismatch, mismatches

_RULE = "size-mismatch"
_MOST_PADDING = 32
_PADDED_SHARE = 0.1
_FACTORS = {0.125: "an eighth of", 0.25: "a quarter of", 0.5: "half", 2: "twice", 4: "four times"}


class _Kind(Enum):
    SCALED = "other-scale"
    PADDED = "padding"
    EXCHANGED = "sides-exchanged"
    UNRELATED = "other-proportions"


class _Sizes(NamedTuple):
    label: Shape
    image: Shape


def _is_close(sizes: _Sizes) -> bool:
    """True if a few rows or columns make all the difference."""
    return all(abs(ours - its) <= min(_MOST_PADDING, _PADDED_SHARE * its) for ours, its in zip(*sizes))


def _kind(sizes: _Sizes) -> _Kind:
    (height, width), (its_height, its_width) = sizes
    skew = abs(height * its_width - width * its_height)
    if sizes.label == sizes.image[::-1]:
        return _Kind.EXCHANGED
    # Scaling rounds each side of the smaller picture, by less than a pixel.
    if not skew or (skew < max(*sizes.label, *sizes.image) and not _is_close(sizes)):
        return _Kind.SCALED
    return _Kind.PADDED if _is_close(sizes) else _Kind.UNRELATED


def _sizes(mismatch: Mismatch) -> _Sizes | None:
    """Return the sizes of two flat pictures. An image that EXIF turns counts as it suits the label."""
    header = mismatch.header
    if len(mismatch.shape) != 2 or len(header.shape) != 2 or 0 in mismatch.shape:
        return None
    upright = _Sizes(mismatch.shape, header.shape[::-1])
    stored = _Sizes(mismatch.shape, header.shape)
    if header.orientation >= 5 and _kind(stored) is _Kind.UNRELATED:
        return upright
    return stored


def new_sizes(survey: Survey) -> dict[str, Shape]:
    """Return the size of the image of each mask that has the same proportions, and can be scaled."""
    found = {}
    for mismatch in mismatches(survey):
        sizes = _sizes(mismatch)
        if sizes and _kind(sizes) is _Kind.SCALED and _can_be_scaled(mismatch, survey):
            found[mismatch.sample.label] = sizes.image
    return found


def _can_be_scaled(mismatch: Mismatch, survey: Survey) -> bool:
    """False for objects, for a mask with a place in the world, and for one of images that differ in size."""
    facts = mismatch.facts
    if not isinstance(facts, MaskFacts) or facts.form.grid or facts.file_type in VOLUMES or facts.narrowed:
        return False
    headers = map(survey.headers.get, mismatch.sample.images)
    return facts.form.channel_axis is None and len({header.shape for header in headers if header}) == 1


def explain_sizes(survey: Survey, findings: Sequence[Finding], commands: CommandLines) -> Iterator[Cause]:
    """Yield a cause for each way in which the reported labels differ in size."""
    reported = {finding.path for finding in findings if finding.rule == _RULE}
    groups: dict[_Kind, list[tuple[Mismatch, _Sizes]]] = defaultdict(list)
    for mismatch in mismatches(survey):
        if mismatch.sample.label in reported and (sizes := _sizes(mismatch)):
            groups[_kind(sizes)].append((mismatch, sizes))
    pairs = len(survey.facts) if survey.config.traits.per_image else len(survey.headers)
    are_few = sum(map(len, groups.values())) <= few_files_among(pairs)
    for kind, members in groups.items():
        paths = frozenset(mismatch.sample.label for mismatch, _ in members)
        all_sizes = [sizes for _, sizes in members]
        message = (
            f"{_subject(len(members), pairs, survey)} {_difference(kind, all_sizes)}: {_summary(all_sizes)}."
        )
        name = kind.value
        if are_few:
            name = "odd-size"
            message += inflected(
                " The others fit, so <it|they> may come from another image or export.", len(members)
            )
        is_scalable = any(_can_be_scaled(mismatch, survey) for mismatch, _ in members)
        advice = _advice(kind, all_sizes, survey, commands if is_scalable else None)
        yield Cause(name, len(paths), message, advice, (_RULE,), paths)


def _subject(count: int, pairs: int, survey: Survey) -> str:
    subject = inflected("# <mask is|masks are>" if survey.masks else "# declared <size is|sizes are>", count)
    return f"All {subject}" if 1 < count == pairs else subject


def _difference(kind: _Kind, all_sizes: list[_Sizes]) -> str:
    images = inflected("<its image|their images>", len(all_sizes))
    if kind is _Kind.EXCHANGED:
        return f"the size of {images} with width and height exchanged"
    if kind is _Kind.PADDED:
        return f"a few rows or columns off the size of {images}"
    if kind is _Kind.UNRELATED:
        return f"of other proportions than {images}"
    for factor, words in _FACTORS.items():
        if all(abs(label[0] - factor * image[0]) < max(1, factor) for label, image in all_sizes):
            return f"{words} the size of {images}"
    return f"of the proportions of {images}, at another scale"


def _summary(all_sizes: list[_Sizes]) -> str:
    counts = Counter(all_sizes)
    pairs = [
        f"{dimensions(label)} for {dimensions(image)}" + (f" ({count:,})" if len(counts) > 1 else "")
        for (label, image), count in counts.most_common()
    ]
    return listed(pairs, 4)


def _advice(kind: _Kind, all_sizes: list[_Sizes], survey: Survey, commands: CommandLines | None) -> str:
    if survey.dataset.probed:
        return "Give the image and the target the same resizing, cropping and padding in the loader."
    if not survey.masks:
        return (
            "See on which size the objects were drawn, with `--report report.html`. Then correct the "
            "declared size, or scale the coordinates with it."
        )
    if kind is _Kind.SCALED:
        condition = "If they were only scaled"
        if any(map(_is_close, all_sizes)):
            condition += " (so small a difference may be padding, which scaling would shift)"
        if command := commands and commands.fix(also=["--resize"]):
            return f"{condition}, resize them with nearest-neighbor:\n  {command}"
        return f"{condition}, resample them onto their images with nearest-neighbor."
    if kind is _Kind.PADDED:
        return (
            "Crop or pad them on the side where the export did the opposite. The files do not say which side "
            "that is, and resizing would shift the labels, so `fix` leaves them."
        )
    if kind is _Kind.EXCHANGED:
        command = commands and commands.fix(deep=True)
        advice = "They are turned or transposed, or were resized with the two sides mixed up."
        return f"{advice} This undoes a turn where the images show it:\n  {command}" if command else advice
    return "They are crops, were stretched, or belong to other images. Export them again at the images' size."
