"""Writes one label of named shapes as a mask, beside its image."""

import io
import posixpath
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from PIL import Image

from labelguard._base.errors import ScanError
from labelguard._fix.writing.one_file import ImageJob, create, put_image
from labelguard._formats import module_of, optional
from labelguard._model.change import Change
from labelguard._model.facts import ImageFacts
from labelguard._model.label_formats import LabelFormat
from labelguard._model.request import Unreadable
from labelguard._model.shapes import Shape
from labelguard._rasters.readers import pillow
from labelguard._rasters.writers.png import write_png
from labelguard._storage import FileProblem, Storage

_EXTENSIONS = {"JPEG": ".jpg", "MPO": ".jpg", "TIFF": ".tif"}


class Numbering(NamedTuple):
    ids: Mapping[str, int]
    background: int
    void: int
    palette: bytes


class DrawingJob(NamedTuple):
    label: str
    label_format: LabelFormat
    change: Change | None
    shape: Shape
    """The size that the label gives its image."""
    image: str | None
    header: ImageFacts | None
    how: str | None
    """LINK or COPY."""
    numbering: Numbering
    mask_target: str
    image_stem: str
    """Where to write the image, less its extension."""


def write_drawing(store: Storage, job: DrawingJob) -> bool:
    """Write the mask and its image. Return True if the mask has ignored pixels."""
    draw_mask = optional(job.label_format, "draw_mask")
    assert draw_mask
    ids, background, void, palette = job.numbering
    try:
        label = io.BytesIO(_read(store, job.label))
        if job.change:
            before, label = label, io.BytesIO()
            module_of(job.label_format).rewrite(before, label, job.change)
        size = _write_image(store, job, label)
        label.seek(0)
        pixels = draw_mask(label, size, ids, background, void)
    except (FileProblem, Unreadable) as problem:
        raise ScanError(f"{job.label} {problem}, so nothing was written.") from None
    with create(job.mask_target) as file:
        if pixels.dtype == np.uint8:
            write_png(pixels, palette, file)
        else:
            Image.fromarray(pixels.astype(np.uint16)).save(file, "PNG")
    return bool((pixels == void).any())


def _write_image(store: Storage, job: DrawingJob, label: io.BytesIO) -> Shape:
    """Write the image as the annotator saw it, and return its height and width."""
    content = _embedded_image(store, job, label)
    if job.image and job.header and job.header.orientation == 1 and content is None:
        put_image(store, ImageJob(job.image, job.image_stem + posixpath.splitext(job.image)[1], job.how))
        return job.header.shape[-2:]
    if content is None:
        content = _read(store, job.image)
    image = pillow.open_image(io.BytesIO(content))
    orientation = pillow.exif_orientation(image.info.get("exif"))
    if orientation == 1:
        with create(job.image_stem + _EXTENSIONS.get(image.format or "", f".{image.format}".lower())) as file:
            file.write(content)
        return image.height, image.width
    # Loaders differ on EXIF, so the new image has none. Its pixels are turned if labelme has turned them.
    with create(f"{job.image_stem}.png") as file, pillow.decoding():
        upright = image.transpose(pillow.TURNS[orientation])
        if job.shape and job.shape != (upright.height, upright.width):
            upright = image
        upright.convert("RGB" if upright.mode == "CMYK" else upright.mode).save(file, "PNG", exif=b"")
    return upright.height, upright.width


def _embedded_image(store: Storage, job: DrawingJob, label: io.BytesIO) -> bytes | None:
    """Return the image inside the label, which is the one that labelme shows, unless the file is that."""
    label.seek(0)
    embedded = optional(job.label_format, "embedded_image")
    content: bytes | None = embedded(label) if embedded else None
    return None if not content or (job.image and content == _read(store, job.image)) else content


def _read(store: Storage, path: str | None) -> bytes:
    if not path:
        raise Unreadable("has no image")
    with store.open(path) as file:
        return file.read()
