"""Adds the measurements of `--deep` to a survey."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from labelguard._deep.looks.examples import ClassTables, find_examples
from labelguard._deep.looks.features import Backbone
from labelguard._deep.looks.verdicts import review
from labelguard._deep.measuring import DeepMeter
from labelguard._meaning import interpret
from labelguard._meaning.class_tables import class_tables
from labelguard._measure.meter import Meter, Options
from labelguard._model.choices import Assumption
from labelguard._model.explainable import needs_reading
from labelguard._model.facts import Facts
from labelguard._model.request import Request
from labelguard._rasters.small import SIDE
from labelguard._rules import enabled_rules
from labelguard._scan.judge import judge
from labelguard._storage import Storage
from labelguard._survey import Survey

if TYPE_CHECKING:
    from labelguard._deep.looks.backbone import VisionModel


def measure_deep(store: Storage, survey: Survey, options: Options) -> None:
    """Add to the survey what the enabled rules need. Decoding the images is a check in itself."""
    model = None
    if options.model is not None:
        from labelguard._deep.looks.backbone import VisionModel

        with options.progress("loading the model", None):
            model = VisionModel(options.model)
    needs = {kind for rule in enabled_rules(survey.config) for kind in rule.needs}
    is_reviewed = bool(survey.config.n_classes and survey.headers)
    tables = _class_tables(survey) if is_reviewed else {}
    with closing(Meter(store, options)) as meter:
        deep_meter = DeepMeter(meter, survey, options.progress)
        deep_meter.measure(needs | {"sketches"} if is_reviewed else needs)
    if not survey.headers:
        note = "no label was compared with an image, because there are no images"
        survey.dataset = survey.dataset.with_notes([note])
    if not is_reviewed:
        return
    examples = find_examples(survey, survey.deep["pixels"], deep_meter.grids, tables)
    with _backbone(model, store, survey, options) as backbone:
        survey.review = review(examples, survey.alignment.pairs, survey.config, backbone, options)
    if survey.review.note:
        survey.dataset = survey.dataset.with_notes([survey.review.note])


def _class_tables(survey: Survey) -> ClassTables:
    """Take illegal values as `fix` would repair them, so that one run shows both kinds of fault."""
    # A survey keeps what it has worked out, such as its flaws, and decoding the images adds to those.
    survey = dataclasses.replace(survey)
    findings = judge(survey)
    if not needs_reading(findings):
        return class_tables(survey, None)
    # Which masks are inverted is for the images to say.
    return class_tables(survey, interpret(survey, findings, assumed=[Assumption.NOT_INVERTED]))


@contextmanager
def _backbone(
    model: "VisionModel | None", store: Storage, survey: Survey, options: Options
) -> Iterator[Backbone | None]:
    if model is None:
        yield None
        return
    from labelguard._deep.looks.backbone import CACHE_BYTES, CachedBackbone
    from labelguard._measure.cache import Cache

    request = Request("small", max_pixels=survey.config.max_pixels, least_side=SIDE)
    with ExitStack() as stack:
        meter = stack.enter_context(closing(Meter(store, replace(options, cache=False, shared=None))))
        cache = stack.enter_context(closing(Cache("features", CACHE_BYTES))) if options.cache else None

        def read(images: Sequence[str]) -> Sequence[Facts]:
            return meter.measure(images, request)

        yield CachedBackbone(model, read, cache, whole_images=survey.config.unit == "image")
