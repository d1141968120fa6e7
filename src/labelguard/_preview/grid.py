"""The grid of samples: each label over its image, and a misfit also where it would fit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from PIL import Image

from labelguard._base.progress import Progress
from labelguard._deep.misfits import describe_remedy
from labelguard._model.alignment import Pair, Remedy
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import Finding, Grid, Overlay, Severity, Swatch, Tile, Verdict
from labelguard._model.turns import AS_STORED
from labelguard._preview.budget import CANNOT_DRAW, Budget
from labelguard._preview.canvas import data_uri, frame_for
from labelguard._preview.choosing import Candidate, choose, worst_first
from labelguard._preview.layers import Label, Move, layer_uri
from labelguard._preview.masks import MaskLabel, clear_class
from labelguard._preview.objects import Contents, ObjectLabel, read_contents
from labelguard._storage import Store
from labelguard._survey import Survey

MAX_BYTES = 6_000_000
_SHOWN_REMEDIES = 3
_JPEG_QUALITY = 78


def make_grid(store: Store, survey: Survey, findings: Sequence[Finding], progress: Progress) -> Grid:
    """Draw the chosen samples, as far as the budget goes, and put the worst first."""
    chosen, totals = choose(survey, findings)
    open_label = _label_opener(store, survey, chosen)
    rules = _rules_by_file(findings, chosen)
    budget = Budget(MAX_BYTES)
    drawn: list[tuple[Candidate, Tile]] = []
    swatches: set[Swatch] = set()
    tried = 0
    with progress("drawing", len(chosen)) as advance:
        for candidate in chosen:
            with suppress(*CANNOT_DRAW):
                label = open_label(candidate)
                tile = _tile(candidate, label, rules)
                if not budget.admits(uri for overlay in tile.overlays for uri in overlay.uris):
                    break
                drawn.append((candidate, tile))
                swatches |= label.swatches
            tried += 1
            advance(1)
            if budget.is_spent:
                break
    drawn.sort(key=lambda both: (list(Verdict).index(both[0].verdict), worst_first(both[0])))
    legend = sorted(swatches, key=lambda swatch: (swatch.class_id is None, swatch.class_id or 0, swatch.name))
    tiles = tuple(tile for _, tile in drawn)
    return Grid(tiles, totals, tuple(legend), clear_class(survey), cut_short=tried < len(chosen))


def _label_opener(store: Store, survey: Survey, chosen: Sequence[Candidate]) -> Callable[[Candidate], Label]:
    """Return the function that reads a chosen label. A label of many images is read once for all of them."""

    @cache
    def contents(path: str) -> Contents:
        pairs = [one.pair for one in chosen if one.pair.sample.label == path]
        return read_contents(store, survey, pairs[0].sample, {pair.image_name for pair in pairs})

    def open_label(candidate: Candidate) -> Label:
        pair, facts = candidate.pair, candidate.facts
        if isinstance(facts, ObjectFacts):
            return ObjectLabel(store, survey, pair, facts, contents(pair.sample.label))
        return MaskLabel(store, survey, pair, facts)

    return open_label


def _rules_by_file(
    findings: Sequence[Finding], chosen: Sequence[Candidate]
) -> dict[str, dict[str, Severity]]:
    """Return the rules that each chosen image breaks, and each chosen label that has only one image."""
    rules: dict[str, dict[str, Severity]] = {one.pair.image: {} for one in chosen}
    rules |= {one.pair.sample.label: {} for one in chosen if not one.pair.image_name}
    for finding in findings:
        if finding.path and finding.path in rules and finding.rule != "misaligned-mask":
            rules[finding.path][finding.rule] = finding.severity
    return rules


def _tile(candidate: Candidate, label: Label, rules: dict[str, dict[str, Severity]]) -> Tile:
    pair = candidate.pair
    image = label.backdrop(pair.image, None)
    overlays = [_overlay("As stored", label, image, Move())]
    notes = [*_notes(pair), *label.notes]
    if image is None:
        notes.append("The image cannot be shown." if pair.image else "No image.")
    if pair.misfit:
        opening = "Would fit" if pair.misfit.remedy else "May fit"
        for remedy in pair.misfit.remedies[:_SHOWN_REMEDIES]:
            caption = f"{opening} {describe_remedy(remedy)} (score {remedy.score:.1f})"
            backdrop = image
            if remedy.image or pair.slice_axis is not None:
                backdrop = label.backdrop(remedy.image or pair.image, remedy.turn)
            overlays.append(_overlay(caption, label, backdrop, _move(remedy, label)))
    elif pair.reuses:
        caption = f"On {pair.reuses}, which has the same shapes"
        overlays.append(_overlay(caption, label, label.backdrop(pair.reuses, None), Move()))
    broken = rules.get(pair.sample.label, {}) | rules[pair.image]
    return Tile(
        label=pair.sample.label,
        image=pair.image or pair.image_name,
        split=pair.sample.split,
        verdict=candidate.verdict,
        score=pair.score,
        overlays=tuple(overlays),
        notes=tuple(notes),
        rules=broken,
    )


def _notes(pair: Pair) -> Iterator[str]:
    misfit = pair.misfit
    if misfit is None:
        return
    if len(misfit.remedies) > 1:
        yield f"The evidence does not settle which of {len(misfit.remedies)} remedies is right, if any."
    elif misfit.remedy is None:
        yield "The evidence does not settle that this remedy is right."
    if misfit.by_exif:
        yield "The image's EXIF orientation explains it."
    if misfit.with_set:
        yield "Judged together with the rest of its set."


def _move(remedy: Remedy, label: Label) -> Move:
    if remedy.turn:
        return Move(label.in_plane(remedy.turn))
    down, right = remedy.shift or (0, 0)
    return Move(AS_STORED, (down / label.size[0], right / label.size[1]))


def _overlay(caption: str, label: Label, image: Image.Image | None, move: Move) -> Overlay:
    """Return the label stretched over the image, as it is when they are compared."""
    frame = frame_for(*label.size)
    image_uri = ""
    if image:
        frame = (image.height, image.width)
        image_uri = data_uri(image, "JPEG", quality=_JPEG_QUALITY)
    areas, outlines = label.layers(move, frame)
    return Overlay(caption, image_uri, layer_uri(areas), layer_uri(outlines))
