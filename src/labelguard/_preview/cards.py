"""The cards on which a person decides: each label over its image, and a misfit also where it would fit."""

import hashlib
import math
import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import cast

from PIL import Image

from labelguard._deep.realign import realign
from labelguard._deep.realignment import Realignment
from labelguard._deep.remedy_words import describe_remedy
from labelguard._measure.cpus import default_jobs
from labelguard._measure.meter import Options
from labelguard._model.alignment import Pair, Remedy
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import Card, Deck, Finding, Overlay, Reason, Swatch
from labelguard._model.review import Doubtful, Suspicion
from labelguard._model.turns import AS_STORED
from labelguard._preview.budget import CANNOT_DRAW, Budget
from labelguard._preview.canvas import data_uri
from labelguard._preview.choosing import Candidate, most_doubtful_first
from labelguard._preview.layers import Label, Move
from labelguard._preview.masks import MaskLabel, clear_class
from labelguard._preview.objects import ObjectLabel, ObjectReader
from labelguard._preview.paint import Repaired
from labelguard._preview.repaired import repaired_values
from labelguard._rules import RULES
from labelguard._storage import Storage
from labelguard._survey import Survey

MAX_BYTES = 15_000_000
MAX_SECONDS = 60
_SHOWN_REMEDIES = 3
_JPEG_QUALITY = 75
_MOST_THREADS = 4
_PIXELS_AT_ONCE = 16 << 20
_Repaired = Mapping[str, Repaired | None]


def make_deck(
    reader: ObjectReader, findings: Sequence[Finding], chosen: Sequence[Candidate], options: Options
) -> Deck:
    """Draw the chosen samples, as far as the budget goes."""
    store, survey = reader.store, reader.survey
    repaired = repaired_values(survey, findings, {one.pair.sample.label for one in chosen})
    realignment = realign(survey, findings, faint_follow=True) if survey.alignment.misfits else Realignment()
    budget = Budget(MAX_BYTES, MAX_SECONDS)
    drawn: dict[Candidate, Card] = {}
    tried = 0

    def draw(candidate: Candidate) -> Card | None:
        with suppress(*CANNOT_DRAW):
            return _card(candidate, _open_label(reader, candidate, repaired), repaired, realignment)
        return None

    with ExitStack() as stack, options.progress("drawing", len(chosen)) as advance:
        pool = ThreadPoolExecutor(_threads(store, survey, chosen, options))
        stack.callback(pool.shutdown, cancel_futures=True)
        for candidate, card in zip(chosen, pool.map(draw, chosen)):
            if card:
                if not budget.admits(uri for overlay in card.overlays for uri in overlay.uris):
                    break
                drawn[candidate] = card
            tried += 1
            advance(1)
            if budget.is_spent:
                break
    return Deck(
        cards=tuple(drawn[candidate] for candidate in sorted(drawn, key=most_doubtful_first)),
        legend=_in_order({swatch for card in drawn.values() for swatch in card.legend}),
        clear_class=clear_class(survey),
        cut_short=tried < len(chosen),
        dataset_key=_dataset_key(survey),
    )


def _threads(store: Storage, survey: Survey, chosen: Sequence[Candidate], options: Options) -> int:
    """Return how many cards to draw at once. Pillow and NumPy release the interpreter, but take memory."""
    # To read one cell of a shard takes its whole row group.
    if any(store.shard_of(one.pair.sample.label) for one in chosen):
        return 1
    headers = filter(None, (survey.headers.get(one.pair.image) for one in chosen))
    shapes = [*(one.facts.shape for one in chosen), *(header.shape for header in headers)]
    largest = max([1, *map(math.prod, shapes)])
    return max(1, min(options.jobs or default_jobs(), _MOST_THREADS, _PIXELS_AT_ONCE // largest))


def _in_order(swatches: set[Swatch]) -> tuple[Swatch, ...]:
    return tuple(sorted(swatches, key=lambda one: (one.class_id is None, one.class_id, one.name)))


def _dataset_key(survey: Survey) -> str:
    """Return a digest of where the dataset lies and what its classes are. The page gives away neither."""
    roots = [root if "://" in root else os.path.realpath(root) for root in survey.dataset.roots]
    names = list(map(survey.config.class_name, survey.config.classes))
    return hashlib.sha256(ascii((roots, names)).encode()).hexdigest()[:16]


def _open_label(reader: ObjectReader, candidate: Candidate, repaired: _Repaired) -> Label:
    pair, facts = candidate.pair, candidate.facts
    if isinstance(facts, ObjectFacts):
        return ObjectLabel(reader, pair, facts, repaired.get(pair.sample.label))
    return MaskLabel(reader.store, reader.survey, pair, facts, repaired.get(pair.sample.label))


def _card(candidate: Candidate, label: Label, repaired: _Repaired, realignment: Realignment) -> Card:
    pair, doubtful = candidate.pair, candidate.doubtful
    image = label.backdrop(pair.image, None)
    notes = list(label.notes)
    if pair.misfit and (reason := realignment.declined.get(pair.sample.label)):
        notes.insert(0, f"`fix` cannot make it fit. {reason}")
    if image is None:
        notes.append("The image cannot be shown." if pair.image else "No image.")
    can_be_named = bool(pair.image or not pair.image_name)
    if not can_be_named:
        notes.append("`fix` takes no decision on an image that is not there.")
    shows_classes = any(swatch.class_id is not None for swatch in label.swatches)
    if repaired.get(pair.sample.label):
        notes.append("Drawn with its values as `fix` repairs them.")
    elif pair.sample.label in repaired:
        shows_classes = False
        notes.append(
            "`fix` repairs its values. To change a class too, make this report of what `fix` writes."
        )
    return Card(
        path=candidate.path,
        label=pair.sample.label,
        image=pair.image or pair.image_name,
        split=pair.sample.split,
        reasons=tuple(_reasons(candidate)),
        doubt=doubtful.doubt if doubtful else None,
        cells=doubtful.cells if doubtful else (),
        overlays=tuple(_overlays(candidate, label, image)),
        legend=_in_order(label.swatches),
        notes=tuple(notes),
        class_map=_suggested_map(candidate),
        realignment=_suggested_move(pair, realignment),
        shows_classes=shows_classes,
        can_be_named=can_be_named,
    )


def _reasons(candidate: Candidate) -> Iterator[Reason]:
    """Yield the first finding of each rule, errors first, and then the reason for the label's rank."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in sorted(candidate.findings, key=lambda finding: finding.severity != "error"):
        by_rule.setdefault(finding.rule, []).append(finding)
    for first, *rest in by_rule.values():
        more = f" (and {len(rest):,} more)" if rest else ""
        yield Reason(first.rule, first.message + more, first.severity)
    doubtful = candidate.doubtful
    if not doubtful or (candidate.findings and doubtful.suspicion is Suspicion.NONE):
        return
    if not _repeats_a_finding(doubtful, candidate.findings):
        yield Reason(doubtful.suspicion.value, doubtful.reason, None)


def _repeats_a_finding(doubtful: Doubtful, findings: Sequence[Finding]) -> bool:
    """True if holding the label against its image has given a finding as well as this reason."""
    is_accused = any(RULES[finding.rule].needs and not finding._twins for finding in findings)
    return is_accused and doubtful.suspicion in (Suspicion.MISFIT, Suspicion.SWAPPED)


def _suggested_map(candidate: Candidate) -> tuple[tuple[int, int], ...]:
    # A label that lies in the wrong place seems to have wrong classes too.
    if candidate.pair.misfit:
        return ()
    for finding in candidate.findings:
        if finding.fits and "map" in finding.fits:
            return tuple((old, new) for old, new in cast(Sequence[Sequence[int]], finding.fits["map"]))
    return candidate.doubtful.class_map if candidate.doubtful else ()


def _suggested_move(pair: Pair, realignment: Realignment) -> str:
    misfit = pair.misfit
    if misfit and misfit.remedy and pair.sample.label in realignment.undone:
        return f"put it where it fits ({describe_remedy(misfit.remedy)})"
    return ""


def _overlays(candidate: Candidate, label: Label, image: Image.Image | None) -> Iterator[Overlay]:
    """Yield the label on its image, then wherever else it may belong, and on a copy of its image."""
    pair = candidate.pair
    yield _overlay("As it is", label, image, Move())
    if pair.misfit:
        opening = "Would fit" if pair.misfit.remedy else "May fit"
        for remedy in pair.misfit.remedies[:_SHOWN_REMEDIES]:
            caption = f"{opening} {describe_remedy(remedy)} (score {remedy.score:.1f})"
            backdrop = image
            if remedy.image or pair.slice_axis is not None:
                backdrop = label.backdrop(remedy.image or pair.image, remedy.turn)
            yield _overlay(caption, label, backdrop, _move(remedy, label))
    elif pair.reuses:
        caption = f"On {pair.reuses}, which has the same shapes"
        yield _overlay(caption, label, label.backdrop(pair.reuses, None), Move())
    twin = next((finding._twins[1] for finding in candidate.findings if finding._twins), None)
    if twin and (picture := label.backdrop(twin, None)):
        yield Overlay(twin, (picture.height, picture.width), _photo_uri(picture), "", "")


def _move(remedy: Remedy, label: Label) -> Move:
    if remedy.turn:
        return Move(label.in_plane(remedy.turn))
    down, right = remedy.shift or (0, 0)
    return Move(AS_STORED, (down / label.size[0], right / label.size[1]))


def _overlay(caption: str, label: Label, image: Image.Image | None, move: Move) -> Overlay:
    """Return the label stretched over the image, as it is when they are compared."""
    frame = (image.height, image.width) if image else label.size
    # Layers are runs of a few colors. A search for runs alone packs them as well, in a third of the time.
    areas, outlines = (
        data_uri(layer, "PNG", compress_type=zlib.Z_RLE) for layer in label.layers(move, frame)
    )
    return Overlay(caption, frame, _photo_uri(image) if image else "", areas, outlines)


def _photo_uri(image: Image.Image) -> str:
    return data_uri(image, "JPEG", quality=_JPEG_QUALITY, optimize=True)
