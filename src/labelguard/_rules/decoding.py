"""Finds the files of a type that the trainer's decoder cannot read."""

from collections.abc import Iterable, Iterator

from labelguard._model.flaws import Flaw
from labelguard._model.shapes import UNNAMED_AXES, VOLUMES
from labelguard._model.trainer import Decoder
from labelguard._survey import Survey


def undecodable_files(survey: Survey) -> Iterator[Flaw]:
    habits = survey.config.habits
    if not habits.decoders:
        return
    splits = {sample.split for sample, _ in survey.masks}
    of_masks = habits.decoders_by_split(splits)
    of_images = habits.decoders_by_split(splits, of_images=True)
    for sample, facts in survey.masks:
        if reason := _refusal(of_masks[sample.split], facts.file_type, facts.file_type == "TIFF"):
            yield Flaw(sample.label, reason, offenders=("file type",))
        for image in sample.images:
            header = survey.headers.get(image)
            if header and (reason := _refusal(of_images[sample.split], header.file_type, header.is_tiff)):
                yield Flaw(image, reason, offenders=("file type",))


def _refusal(decoders: Iterable[Decoder], file_type: str, is_tiff: bool) -> str | None:
    for decoder in decoders:
        library = decoder.library
        if decoder.only_tiff and not is_tiff:
            return f"is not a TIFF file, and the trainer reads it with {library}"
        if file_type in (*UNNAMED_AXES, *VOLUMES):
            return f"is a {file_type} file, which the trainer cannot read with {library}: save it as PNG"
    return None
