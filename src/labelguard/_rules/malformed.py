from collections.abc import Iterator

from labelguard._base.wording import counted, dimensions
from labelguard._model.facts import ImageFacts
from labelguard._model.flaws import Flaw
from labelguard._model.shapes import VOLUMES, pictures_can_hold, squeezed
from labelguard._model.trainer import ITK, SKIMAGE
from labelguard._rules.base import Rule
from labelguard._rules.decoding import undecodable_files
from labelguard._rules.nnunet_readers import is_sheared, refusal, trainer_library
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    """Yield a flaw for each file that the trainer's reader refuses or misreads."""
    yield from undecodable_files(survey)
    trainer = survey.config.trainer
    if not trainer or not trainer.cases or not trainer.cases.ending:
        return
    yield from _volumes_with_channels(survey)
    library = trainer_library(survey)
    if library:
        yield from _refused_files(survey, library)
    if library == ITK:
        yield from _sheared_volumes(survey)
    if library in (ITK, SKIMAGE):
        yield from _palette_labels(survey, library)
    if SKIMAGE in trainer.cases.libraries and trainer.cases.channels:
        yield from _picture_channels(survey, trainer.file, trainer.cases.channels)


def _volumes_with_channels(survey: Survey) -> Iterator[Flaw]:
    takes_colors = trainer_library(survey) in (SKIMAGE, None)
    for path, header in survey.headers.items():
        if takes_colors and header.file_type not in VOLUMES:
            continue
        if len(squeezed(header.shape)) > 3:
            yield Flaw(path, f"is {dimensions(header.shape)}, and nnU-Net needs a file for each channel")
        elif header.channels > 1:
            yield Flaw(path, f"has {header.channels} channels, and nnU-Net needs a file for each channel")


def _refused_files(survey: Survey, library: str) -> Iterator[Flaw]:
    shapes = {path: header.shape for path, header in survey.headers.items()}
    shapes.update((sample.label, facts.shape) for sample, facts in survey.masks)
    for path, shape in shapes.items():
        # A volume with channels has a finding of its own.
        if len(squeezed(shape)) <= 3 and (reason := refusal(library, path, shape)):
            yield Flaw(path, reason, offenders=("reader",))


def _sheared_volumes(survey: Survey) -> Iterator[Flaw]:
    grids = {path: header.grid for path, header in survey.headers.items()}
    grids.update((sample.label, facts.form.grid) for sample, facts in survey.masks)
    message = (
        "has no qform, and an sform whose axes are not at right angles, so SimpleITK refuses it: resample "
        'it, or set `"overwrite_image_reader_writer": "NibabelIO"` in dataset.json'
    )
    for path, grid in grids.items():
        if is_sheared(ITK, grid):
            yield Flaw(path, message, offenders=("sheared",))


def _palette_labels(survey: Survey, library: str) -> Iterator[Flaw]:
    message = "has a palette, so nnU-Net reads its colors and not its ids: save the ids as a gray picture"
    for sample, facts in survey.masks:
        # scikit-image leaves a TIFF's indices as they are.
        if facts.palette and (library, facts.file_type) != (SKIMAGE, "TIFF"):
            yield Flaw(sample.label, message, offenders=("palette",))


def _picture_channels(survey: Survey, file: str, wanted: int) -> Iterator[Flaw]:
    """Yield a flaw for each case whose pictures, once decoded, do not add up to the named channels."""
    cases = [sample.images for sample in survey.dataset.labeled if sample.images]
    most_files = max(map(len, cases), default=0)
    for images in cases:
        # A file that is missing, spare or unreadable has a finding of its own.
        if not all(image in survey.headers for image in images):
            continue
        held = [_decoded_channels(survey.headers[image]) for image in images]
        if max(held) == 1 and (len(held) < most_files or not pictures_can_hold(len(held), wanted)):
            continue
        for image, channels in zip(images, held):
            if channels not in (1, 3, 4):
                message = f"has {channels} channels, and nnU-Net reads only gray, RGB and RGBA pictures"
                yield Flaw(image, message, offenders=(f"{channels} channels",))
        if sum(held) != wanted and set(held) <= {1, 3, 4}:
            total = counted(sum(held), "channel")
            others = " with the other files of its case" if len(images) > 1 else ""
            message = f"has {total}{others}, and `channel_names` in {file} names {wanted}"
            yield Flaw(images[held.index(max(held))], message, offenders=(total,))


def _decoded_channels(header: ImageFacts) -> int:
    # scikit-image takes three or four pages for the channels of a color.
    if len(header.shape) == 3 and header.shape[0] in (3, 4):
        return header.shape[0]
    return header.channels


RULE = Rule(
    name="malformed",
    severity="error",
    check=check,
    headline="# <entry|entries> <is|are> malformed",
    summary="A row or a file that the trainer cannot parse or use, or XML that declares entities.",
    why=(
        "Ultralytics drops the whole image for one bad row, and Darknet silently stops reading the file "
        "there. Other loaders crash."
    ),
    example="A spreadsheet has saved `0 0,5 0,5 0,2 0,2`.",
    remedy="Correct the entry, or the script that exported it.",
)
