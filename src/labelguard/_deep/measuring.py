"""Takes the measurements of `--deep`: first of the labels, then of the images with what the labels gave."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from msgspec.structs import replace

from labelguard._base.progress import Progress
from labelguard._deep.alignment import PairQuestions, align
from labelguard._deep.alignment.comparisons import by_image, question_for
from labelguard._formats import optional
from labelguard._measure.meter import Meter
from labelguard._model.alignment import Pair
from labelguard._model.dataset import Sample
from labelguard._model.facts import (
    Canvas,
    EdgeFacts,
    Facts,
    Form,
    ImageFacts,
    ObjectFacts,
    OutlineFacts,
    Question,
    ValueGrid,
)
from labelguard._model.request import Request
from labelguard._model.turns import AS_STORED, EXIF_TURNS
from labelguard._rasters.small import SIDE
from labelguard._survey import Survey


class DeepMeter:
    """Measures for one survey."""

    def __init__(self, meter: Meter, survey: Survey, progress: Progress) -> None:
        self._meter = meter
        self._survey = survey
        self._progress = progress
        self._request = Request("pixels", max_pixels=survey.config.max_pixels)
        self._least_side = 0 if _may_hold_converted_jpegs(survey) else SIDE
        self.grids: dict[tuple[str, str], ValueGrid] = {}
        """By label and image, for each label that was compared."""

    def measure(self, needs: set[str]) -> None:
        survey = self._survey
        # The class of a whole image has no borders to compare.
        compares = "sketches" in needs and survey.config.unit != "image"
        with_ids = _masks_of_ids(survey) if "edges" in needs else []
        with_images = [sample.label for sample, _ in survey.masks if sample.images and compares]
        edges = self._mask_edges({*with_ids, *with_images})
        pair_questions = [*self._masks(edges), *self._objects()] if compares else []
        questions = by_image(asked for one in pair_questions for asked in one.questions)
        pixels = self._images(
            "pixels", "decoding", {path: questions.get(path, ()) for path in survey.headers}
        )
        deep: dict[str, Mapping[str, Facts]] = {"pixels": pixels}
        if "edges" in needs:
            deep["edges"] = {path: edges[path] for path in with_ids}
        if compares:
            deep["sketches"] = {path: edges[path] for path in with_images}
            ask = partial(self._images, "fits", "comparing")
            survey.alignment = align(pair_questions, survey.dataset.samples, survey.headers, pixels, ask)
        survey.deep = deep

    def _mask_edges(self, labels: set[str]) -> dict[str, Facts]:
        by_form: dict[Form, list[str]] = defaultdict(list)
        for sample, facts in self._survey.masks:
            if sample.label in labels:
                by_form[facts.form.reading()].append(sample.label)
        found: dict[str, Facts] = {}
        upright = self._survey.config.from_shards
        with self._progress("tracing", len(labels)) as advance:
            for form, paths in by_form.items():
                request = replace(self._request, kind="edges", upright=upright).like(form)
                found.update(zip(paths, self._meter.measure(paths, request, advance)))
        return found

    def _masks(self, edges: Mapping[str, Facts]) -> Iterator[PairQuestions]:
        headers = self._survey.headers
        upright = self._survey.config.applies_exif
        for sample, facts in self._survey.masks:
            if not sample.images:
                continue
            traced = edges[sample.label]
            if type(traced) is EdgeFacts and traced.grid:
                self.grids[sample.label, sample.images[0]] = traced.grid
            questions = []
            if type(traced) is EdgeFacts and traced.sketch:
                questions = [
                    (image, question_for(traced.sketch, facts.file_type, headers[image], upright=upright))
                    for image in sample.images
                    if image in headers
                ]
            yield PairQuestions(Pair(sample, sample.images[0]), questions)

    def _objects(self) -> Iterator[PairQuestions]:
        """Yield the questions for each image of each label. Annotation tools and detectors apply EXIF."""
        survey = self._survey
        labels = [
            (sample, canvases)
            for sample, facts in survey.object_labels
            if (canvases := _canvases(sample, facts, survey.headers))
        ]
        request = Request.for_labels(survey.config)
        request = replace(request, kind="outlines", label_format=request.kind)
        paths = [sample.label for sample, _ in labels]
        given = [tuple(canvases.values()) for _, canvases in labels]
        with self._progress("tracing", len(paths)) as advance:
            traced = self._meter.measure(paths, request, advance, given)
        for (sample, canvases), facts in zip(labels, traced):
            sketches = facts.sketches if type(facts) is OutlineFacts else [None] * len(canvases)
            if type(facts) is OutlineFacts and optional(survey.config.traits, "outlines"):
                self.grids.update(zip(((sample.label, image) for image in canvases), facts.grids))
            for (image, canvas), sketch in zip(canvases.items(), sketches):
                questions = []
                if sketch:
                    questions = [(image, question_for(sketch, "", survey.headers[image], upright=True))]
                yield PairQuestions(Pair(sample, image, canvas.name), questions)

    def _images(
        self, kind: str, title: str, questions: Mapping[str, tuple[Question, ...]]
    ) -> dict[str, Facts]:
        request = replace(self._request, kind=kind, least_side=self._least_side)
        paths = list(questions)
        with self._progress(title, len(paths)) as advance:
            return dict(zip(paths, self._meter.measure(paths, request, advance, list(questions.values()))))


def _may_hold_converted_jpegs(survey: Survey) -> bool:
    """True if a JPEG may have its twin in another split and file type, which only its full pixels match."""
    kinds = {
        (sample.split, survey.headers[image].is_jpeg)
        for sample in survey.dataset.samples
        for image in sample.images
        if image in survey.headers
    }
    return len({split for split, _ in kinds}) > 1 and len({is_jpeg for _, is_jpeg in kinds}) > 1


def _masks_of_ids(survey: Survey) -> list[str]:
    """Return the masks whose stored values are ids. A threshold is meant for soft edges."""
    if not survey.masks or survey.config.threshold is not None:
        return []
    groups = (group for group in survey.groups if group.legal and group.channels == 1)
    return [sample.label for group in groups for sample, _ in group.members]


def _canvases(sample: Sample, facts: ObjectFacts, headers: Mapping[str, ImageFacts]) -> dict[str, Canvas]:
    """Return for each image of a label the size that its coordinates refer to."""
    names = sample.image_names or ("",)
    declared = {image.name: (image.height, image.width) for image in facts.images} | {"": facts.shape}
    canvases = {}
    for name, image in zip(names, sample.images):
        header = headers.get(image)
        if header and len(header.shape) == 2:
            shape = declared.get(name)
            if not shape or min(shape) <= 0:
                shape = EXIF_TURNS.get(header.orientation, AS_STORED).shape_after(header.shape)
            canvases[image] = Canvas(name, *shape)
    return canvases
