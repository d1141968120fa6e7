from collections.abc import Iterator

from labelguard._base.wording import without_folders
from labelguard._model.facts import PixelFacts
from labelguard._model.flaws import Flaw
from labelguard._model.splits import disjoint_splits, is_training
from labelguard._rules.base import Rule
from labelguard._survey import Survey

# A JPEG whose sides are at least this long is decoded at half its size or less.
_REDUCED_FROM = 512


def check(survey: Survey) -> Iterator[Flaw]:
    apart = disjoint_splits({sample.split for sample in survey.dataset.samples})
    if len(apart) > 1:
        from labelguard._rules.shared_sources import source_flaws

        yield from source_flaws(survey, apart)
        yield from _copies(survey, apart)


def _copies(survey: Survey, apart: set[str]) -> Iterator[Flaw]:
    measured = survey.deep.get("pixels", survey.same_name_copies)
    if not measured:
        return
    splits = {image: sample.split for sample in survey.dataset.samples for image in sample.images}
    listed_twice = {flaw.path for flaw in survey.flaws.get("split-leak", ())}

    def training_first(path: str) -> tuple[bool, str]:
        """Sort training images first, so that the flaw names the copy outside the training split."""
        return not is_training(splits[path]), path

    def same_pixels(path: str, original: str) -> str:
        return f"is in {splits[path]}, and has the same pixels as {original} in {splits[original]}"

    pixels: dict[str, PixelFacts] = {}
    for path in sorted(measured, key=training_first):
        facts = measured[path]
        if type(facts) is PixelFacts and not facts.blank and splits.get(path) in apart:
            pixels[path] = facts
    first_seen: dict[bytes, str] = {}
    for path, facts in pixels.items():
        first_seen.setdefault(facts.digest, path)
    distinct = {path: splits[path] or "" for path in first_seen.values() if pixels[path].thumbnail}
    near_copies = _near_copies(survey, distinct, pixels)

    for path, facts in pixels.items():
        if path in listed_twice:
            continue
        first = first_seen[facts.digest]
        if splits[first] != splits[path]:
            yield Flaw(path, same_pixels(path, first), twins=(path, first))
        elif first in near_copies:
            original, changes = near_copies[first]
            # A second shot of a still scene differs from the first no more than a second JPEG does.
            how = ", ".join(changes) or "saved or shot again"
            message = f"is in {splits[path]}, and is a near copy ({how}) of {original} in {splits[original]}"
            # Baselines know an exact copy by these words, and may know a JPEG's twin in PNG as one.
            identity = (without_folders(same_pixels(path, original)),)
            yield Flaw(path, message, identity=identity, twins=(path, original))


def _near_copies(
    survey: Survey, splits: dict[str, str], pixels: dict[str, PixelFacts]
) -> dict[str, tuple[str, list[str]]]:
    """For each of these images that is a copy of an earlier one, return that one and what was done to it."""
    if len(set(splits.values())) < 2:
        return {}
    # These load NumPy, which a plain scan does without.
    from labelguard._deep.copy_checks import Picture
    from labelguard._deep.near_copies import find_near_copies

    paths = list(splits)
    pictures = []
    for path in paths:
        header = survey.headers[path]
        reduced = header.is_jpeg and min(header.shape) >= _REDUCED_FROM
        pictures.append(Picture(pixels[path].thumbnail, header.shape, splits[path], reduced))
    return {paths[copy]: (paths[original], changes) for copy, original, changes in find_near_copies(pictures)}


RULE = Rule(
    name="split-leak",
    severity="warning",
    check=check,
    needs=("pixels",),
    headline="# <image is|images are> in more than one split",
    summary=(
        "The same image in two splits: one file in two lists, an exact copy with the same name, a name such "
        "as `a_flip` beside `a`, or the same `group`. `--deep` also finds copies with any name, even if "
        "they were saved again, resized, flipped, rotated, made gray, or changed in brightness or contrast. "
        "Equal labels and similar scenes do not count."
    ),
    why="The model is scored on pictures that it was trained on, so the scores are too good.",
    example="`val/0042.jpg` is a mirrored copy of `train/0007.jpg`.",
    remedy="Keep the image, its copies and its group in one split. Split first, then augment.",
)
