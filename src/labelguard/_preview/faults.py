"""Previews of a few findings, which show where in its label each one is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from labelguard._base.ordering import alternating
from labelguard._model.alignment import Pair
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import Finding, Picture, Preview, place_of
from labelguard._preview.bad_pixels import draw_bad_pixels
from labelguard._preview.budget import CANNOT_DRAW, Budget
from labelguard._preview.canvas import flattened, frame_for, picture
from labelguard._preview.choosing import Candidate
from labelguard._preview.layers import Move
from labelguard._preview.objects import ObjectLabel, ObjectReader
from labelguard._preview.photos import photo

MAX_PREVIEWS = 12
MAX_BYTES = 4_000_000
# The first two have no place in a label, and the cards show the others.
_NOT_PREVIEWED = ("orphan-label", "byte-order-mark", "misaligned-mask", "reused-mask", "swapped-classes")
_MAX_TWINS = 4


def pick(candidates: Sequence[Candidate]) -> list[tuple[Candidate, Finding]]:
    """Return the findings to preview, round-robin over the rules."""
    found = [
        (one, finding)
        for one in candidates
        for finding in one.findings
        if finding.path == one.pair.sample.label and finding.rule not in _NOT_PREVIEWED and not finding._twins
    ]
    by_rule: dict[str, list[tuple[Candidate, Finding]]] = {}
    for one, finding in sorted(found, key=lambda both: (both[1].severity != "error", not both[1].values)):
        by_rule.setdefault(finding.rule, []).append((one, finding))
    picked: dict[object, tuple[Candidate, Finding]] = {}
    for one, finding in alternating(*by_rule.values()):
        picked.setdefault((finding.path, finding.annotation_id), (one, finding))
        if len(picked) == MAX_PREVIEWS:
            break
    return list(picked.values())


def make_previews(
    reader: ObjectReader, findings: Sequence[Finding], picked: Sequence[tuple[Candidate, Finding]]
) -> Iterator[Preview]:
    """Draw the images that findings compare, and then the picked findings, as far as the budget goes."""
    budget = Budget(MAX_BYTES)
    twins = [(None, finding) for finding in islice((one for one in findings if one._twins), _MAX_TWINS)]
    for candidate, finding in [*twins, *picked]:
        with suppress(*CANNOT_DRAW):
            pictures = tuple(_pictures(reader, candidate, finding))
            if pictures and budget.admits(one.uri for one in pictures):
                yield Preview(finding, pictures)
        if budget.is_spent:
            return


def _pictures(reader: ObjectReader, candidate: Candidate | None, finding: Finding) -> Iterator[Picture]:
    if candidate is None:
        for path in finding._twins:
            if image := photo(reader.store, reader.survey, path):
                yield picture(path, flattened(image, frame_for(image.height, image.width)), "JPEG")
    elif not isinstance(candidate.facts, ObjectFacts):
        yield from draw_bad_pixels(reader.store, reader.survey, candidate.pair, candidate.facts, finding)
    elif (label := ObjectLabel(reader, candidate.pair, candidate.facts)).outlines:
        yield _with_offender_in_red(label, candidate.pair, finding)


def _with_offender_in_red(label: ObjectLabel, pair: Pair, finding: Finding) -> Picture:
    image = label.backdrop(pair.image)
    frame = frame_for(image.height, image.width) if image else frame_for(*label.size)
    _, outlines = label.layers(Move(), frame)
    place = place_of(finding)
    marks = label.marks([] if place is None else [place], frame)
    caption = pair.image
    if not image and not caption:
        caption = f"{pair.image_name or 'The image'} is not here"
    for note in label.notes:
        caption += f" ({note.removesuffix('.')})" if caption else note
    return picture(caption, flattened(image, frame, outlines, marks), "JPEG")
