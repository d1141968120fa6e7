"""Finds a dataset's files and measures them."""

import os
import shlex
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._config.trainers import USUAL_NAMES
from labelguard._formats.masks.refining import measure_each, reread
from labelguard._measure.meter import Meter, Options
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.request import Request
from labelguard._pipeline.discovery import discover
from labelguard._pipeline.source import Source
from labelguard._survey import Survey
from labelguard._survey.naming import settle_classes


def collect(source: Source, options: Options, *, deep: bool = False) -> Survey:
    dataset = discover(source.store, source.paths, source.config)
    config = replace(source.config, label_format=dataset.label_format)
    # COCO and VOC files name their own classes, and YOLO labels may have a class list beside them.
    if dataset.label_format == "masks" or (dataset.label_format == "yolo" and not dataset.class_lists):
        require_class_map(config, source.paths[0])
    survey = measure(source, dataset, config, options)
    if deep:
        _look_deeper(source, survey, options)
    return survey


def _look_deeper(source: Source, survey: Survey, options: Options) -> None:
    config = survey.config
    # Only the stored values of a legal mask are ids, and a threshold is meant for soft edges.
    plain = [
        group for group in survey.groups if group.legal and group.channels == 1 and config.threshold is None
    ]
    forms = {sample.label: facts.form for group in plain for sample, facts in group.members if survey.masks}
    masks = list(forms)
    images = list(survey.headers)
    with (
        closing(Meter(source.store, options)) as meter,
        options.progress("decoding", len(masks) + len(images)) as advance,
    ):
        edges = measure_each(
            meter, masks, [*forms.values()], Request("edges", max_pixels=config.max_pixels), advance
        )
        pixels = meter.measure(images, Request("pixels", max_pixels=config.max_pixels), advance)
    survey.deep = dict(zip(masks + images, edges + pixels))


def require_class_map(config: Config, path: str) -> None:
    if config.n_classes is None:
        above = (folder / name for folder in Path(path).parents[:3] for name in USUAL_NAMES)
        if nearby := next(filter(os.path.isfile, above), None):
            flag = shlex.join(["--config", str(nearby)])
            raise ScanError(f"there is no class map to check against. Pass --n-classes N, or {flag}.")
        raise ScanError(
            "there is no class map to check against. Pass --n-classes N, or --config with a file or a preset "
            f"(`labelguard presets` lists them), or draft a config from the data:\n  labelguard init "
            f"{shlex.quote(path)}"
        )
    if config.n_classes == 1 and config.label_format == "masks":
        raise ScanError(
            "`n_classes` is 1, but masks have at least two classes: a model with one sigmoid output "
            "tells background (0) from foreground (1). Set `n_classes` to 2."
        )


def measure(source: Source, dataset: Dataset, config: Config, options: Options) -> Survey:
    labels, images = [sample.label for sample in dataset.labels], dataset.image_paths()
    request = Request.for_labels(config, decoder=options.decoder)
    with (
        closing(Meter(source.store, options)) as meter,
        options.progress("checking", len(labels) + len(images)) as advance,
    ):
        facts = meter.measure(labels, request, advance)
        if dataset.label_format == "coco" and dataset.pictures:
            from labelguard._formats.coco.linking import link_images

            link_images(dataset, [[image[0] for image in getattr(record, "images", ())] for record in facts])
            dataset.pictures, images = {}, dataset.image_paths()
        headers = dict(zip(images, meter.measure(images, Request("image"), advance)))
        if dataset.label_format == "masks":
            reread(meter, dataset.labels, facts, headers, request, config)
        cached = len(labels) - len(meter.labels_read)
    config = settle_classes(config, dataset, facts) if dataset.label_format != "masks" else config
    return Survey(config, dataset, facts, headers, cached)
