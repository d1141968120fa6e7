"""Writes labels of named shapes as masks/ and images/, with one numbering for all."""

import io
import posixpath
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from labelguard._base.errors import ScanError
from labelguard._fix.plan import Output, Plan
from labelguard._fix.planning.numbering_of_masks import mask_config
from labelguard._fix.writing.images import put_image
from labelguard._fix.writing.labels import in_parallel
from labelguard._fix.writing.new_config import write_config
from labelguard._formats import module_of, optional
from labelguard._measure.meter import Options
from labelguard._model.colors import voc_color
from labelguard._model.config import Config
from labelguard._model.facts import ObjectFacts
from labelguard._model.request import Unreadable
from labelguard._rasters.raster import Array
from labelguard._rasters.readers import pillow
from labelguard._storage import FileProblem, Storage

_EXTENSIONS = {"JPEG": ".jpg", "MPO": ".jpg", "TIFF": ".tif"}


def write_as_masks(plan: Plan, store: Storage, folder: Path, options: Options) -> None:
    """Write a mask and an image for each label, and the config for them."""
    config, background = mask_config(plan)
    converter = _Converter(plan, store, folder, config, background)
    has_void = in_parallel("drawing", converter.convert, plan.outputs, plan.outputs, options)
    if not any(has_void) and not plan.survey.config.ignore_index:
        config = replace(config, ignore_index=())
    write_config(plan, folder, replace(config, labels="masks", images="images"))


class _Converter:
    def __init__(self, plan: Plan, store: Storage, folder: Path, config: Config, background: int) -> None:
        self._plan = plan
        self._store = store
        self._folder = folder
        self._config = config
        self._background = background
        self._ids = {config.class_name(class_id): class_id for class_id in config.classes}
        colors = (config.colors().get(index, voc_color(index)) for index in range(256))
        self._palette = b"".join(map(bytes, colors))

    def convert(self, output: Output) -> bool:
        """Write one mask and its image. Return True if the mask has ignored pixels."""
        traits = self._plan.survey.config.traits
        draw_mask = optional(traits, "draw_mask")
        assert draw_mask
        void = self._config.ignore_index[0]
        try:
            with self._store.open(output.sample.label) as original:
                label = io.BytesIO(original.read())
            if output.change:
                before, label = label, io.BytesIO()
                module_of(traits).rewrite(before, label, output.change)
            size = self._write_image(output, label)
            label.seek(0)
            pixels = draw_mask(label, size, self._ids, self._background, void)
        except (FileProblem, Unreadable) as problem:
            raise ScanError(f"{output.sample.label} {problem}, so nothing was written.") from None
        self._write_mask(pixels, self._folder / output.name)
        return bool((pixels == void).any())

    def _write_mask(self, pixels: Array, target: Path) -> None:
        if self._config.ignore_index[0] < 256 and len(self._ids) <= 256:
            mask = Image.fromarray(pixels.astype(np.uint8))
            mask.putpalette(self._palette)
        else:
            mask = Image.fromarray(pixels.astype(np.uint16))
        target.parent.mkdir(parents=True, exist_ok=True)
        mask.save(target, "PNG")

    def _write_image(self, output: Output, label: io.BytesIO) -> tuple[int, ...]:
        """Write the image as the annotator saw it, and return its height and width."""
        stem = self._folder / "images" / posixpath.splitext(output.name.removeprefix("masks/"))[0]
        stem.parent.mkdir(parents=True, exist_ok=True)
        path = output.sample.images[0] if output.sample.images else None
        header = self._plan.survey.headers.get(path or "")
        content = self._image_content(path, label)
        if path and header and header.orientation == 1 and content is None:
            put_image(
                self._store, path, Path(f"{stem}{posixpath.splitext(path)[1]}"), self._plan.task.with_images
            )
            return header.shape[-2:]
        if content is None:
            content = self._read(path)
        image = pillow.open_image(io.BytesIO(content))
        orientation = pillow.exif_orientation(image.info.get("exif"))
        if orientation == 1:
            extension = _EXTENSIONS.get(image.format or "", f".{image.format}".lower())
            Path(f"{stem}{extension}").write_bytes(content)
            return image.height, image.width
        # Loaders differ on EXIF, so the new image has none. Its pixels are turned if labelme has turned them.
        declared = output.facts.shape if isinstance(output.facts, ObjectFacts) else ()
        with pillow.decoding():
            upright = image.transpose(pillow.TURNS[orientation])
            if declared and declared != (upright.height, upright.width):
                upright = image
            upright.convert("RGB" if upright.mode == "CMYK" else upright.mode).save(f"{stem}.png", exif=b"")
        return upright.height, upright.width

    def _image_content(self, path: str | None, label: io.BytesIO) -> bytes | None:
        """Return the image inside the label, which is the one that labelme shows, unless the file is that."""
        label.seek(0)
        embedded = optional(self._plan.survey.config.traits, "embedded_image")
        content: bytes | None = embedded(label) if embedded else None
        return None if not content or (path and content == self._read(path)) else content

    def _read(self, path: str | None) -> bytes:
        if not path:
            raise Unreadable("has no image")
        with self._store.open(path) as file:
            return file.read()
