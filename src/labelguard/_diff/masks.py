"""Compares the masks of matched samples."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from labelguard._base.progress import Advance
from labelguard._base.wording import dimensions
from labelguard._diff.differences import Edit, Item, Move, is_alike
from labelguard._diff.versions import Version, Versions
from labelguard._measure.cells import read_cells
from labelguard._measure.cpus import default_jobs
from labelguard._measure.helper import Helper, HelperDied
from labelguard._measure.lanes import Work
from labelguard._measure.meter import Options
from labelguard._measure.png_pairs import ValuePairs, count_batch, count_pairs
from labelguard._model.facts import Facts, Failure, MaskFacts
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._model.shapes import squeezed
from labelguard._model.value_map import Received, Status, Value
from labelguard._rasters.detached import open_sample
from labelguard._rasters.readers import png_fast
from labelguard._storage import FileProblem
from labelguard._survey import Survey

if TYPE_CHECKING:
    from labelguard._rasters.received import ReceivedMask

READ_ERRORS = (FileProblem, Unreadable, TooLarge, OSError)
# Illegal values can be countless, as in a photo that was saved as a mask.
_MOST_MOVES = 4096
_OTHER = Received("another value", Status.OUT_OF_RANGE)
_PIXELS_AT_ONCE = 64 << 20
_CELLS_AT_ONCE = 128


class Pairing(NamedTuple):
    old: Item
    new: Item
    has_same_bytes: bool


def edits_of_masks(pairings: Sequence[Pairing], versions: Versions, options: Options) -> list[Edit]:
    """Return what became of each mask. Only those that the facts do not settle are decoded."""
    edits = [_from_facts(pairing, versions) for pairing in pairings]
    to_decode = [i for i, edit in enumerate(edits) if edit is None]
    with options.progress("comparing", len(to_decode)) as advance:
        decoded = _from_pixels([pairings[i] for i in to_decode], versions, options, advance)
        for i, edit in zip(to_decode, decoded):
            edits[i] = edit
    return [edit or Edit() for edit in edits]


def _from_facts(pairing: Pairing, versions: Versions) -> Edit | None:
    old, new = pairing.old.facts, pairing.new.facts
    if not isinstance(old, MaskFacts) or not isinstance(new, MaskFacts):
        if pairing.has_same_bytes and type(old) is type(new):
            return Edit()
        return Edit(None, remark=why_not_compared(old, new))
    is_same_reading = (old.shape, old.stored, old.form) == (new.shape, new.stored, new.form)
    if not (pairing.has_same_bytes and is_same_reading and old.complete and new.complete):
        return None
    before, after = _received(old, versions.old.survey), _received(new, versions.new.survey)
    is_turned = versions.old.survey.config.applies_exif != versions.new.survey.config.applies_exif
    if before is None or after is None or is_turned:
        return None
    return _edit_of(zip(zip(before, after), new.counts, new.firsts), new)


def _edit_of(counted: Iterable[tuple[Move, int, int]], facts: MaskFacts) -> Edit:
    """Return the edit for these moves, each with its number of pixels and the flat index of its first."""
    edit = Edit()
    changed = 0
    for move, count, first in counted:
        if not is_alike(*move):
            changed += count
            edit.first = edit.first or facts.unravel(first)
        if len(edit.moves) >= _MOST_MOVES:
            move = _summarized(move[0]), _summarized(move[1])
        edit.moves[move] += count
    edit.count, edit.total = changed, edit.moves.total()
    return edit


def _summarized(received: Received | None) -> Received | None:
    return _OTHER if received and received.status > Status.IGNORED else received


def why_not_compared(old: Facts | None, new: Facts | None) -> str:
    if isinstance(new, Failure):
        return "not compared: it cannot be read"
    return f"not compared: the old one {old.reason if isinstance(old, Failure) else 'cannot be read'}"


def _received(facts: MaskFacts, survey: Survey) -> list[Received] | None:
    if facts.channels > 1 and survey.config.read_as == "raw":
        return None
    return [Received(*survey.value_map.apply(value)) for value in facts.decoded or facts.stored]


def _from_pixels(
    pairings: Sequence[Pairing], versions: Versions, options: Options, advance: Advance
) -> Iterator[Edit]:
    if not pairings:
        return
    facts = (item.facts for pairing in pairings for item in (pairing.old, pairing.new))
    largest = max(math.prod(one.shape) for one in facts if isinstance(one, MaskFacts))
    most_lanes = max(1, min(options.jobs or default_jobs(), _PIXELS_AT_ONCE // largest))
    are_cells = versions.old.survey.config.from_shards or versions.new.survey.config.from_shards
    step = _CELLS_AT_ONCE if are_cells else len(pairings)
    for start in range(0, len(pairings), step):
        work = _Comparing(pairings[start : start + step], versions)
        yield from options.lanes.run(work, most_lanes, lambda edits: advance(len(edits)))


class MaskReader:
    """Reads some masks of one version. Those in shards are fetched together, in the order of their rows."""

    def __init__(self, version: Version, labels: list[str]) -> None:
        self._version = version
        self.request = Request.for_labels(version.survey.config, has_room=True)
        self._cells = {labels[i]: content for i, content in read_cells(version.store, labels)}
        self._received: dict[object, dict[Value, Received]] = {}

    def _open(self, item: Item) -> BinaryIO:
        cell = self._cells.get(item.sample.label)
        if isinstance(cell, FileProblem):
            raise cell
        return open_sample(self._version.store, item.sample.label) if cell is None else io.BytesIO(cell)

    def mask(self, item: Item) -> "ReceivedMask":
        from labelguard._rasters.readers import open_raster
        from labelguard._rasters.received import mask_of

        assert isinstance(item.facts, MaskFacts)
        request = self.request.like(item.facts.form)
        with self._open(item) as file:
            return mask_of(open_raster(file, request), request.read_as, self._version.survey.value_map)

    def content(self, item: Item) -> bytes:
        """Return the file's bytes, or none if it cannot be read."""
        store = self._version.store
        if (
            store.reads_directly
            and not self._cells
            and (content := store.local.read_small(item.sample.label))
        ):
            return content
        try:
            with self._open(item) as file:
                return file.read()
        except READ_ERRORS:
            return b""

    def received(self, item: Item) -> dict[Value, Received]:
        """Return what the loss gets for each of a mask's values."""
        facts = item.facts
        assert isinstance(facts, MaskFacts)
        values = facts.stored, facts.decoded
        if values not in self._received:
            self._received[values] = dict(zip(facts.stored, _received(facts, self._version.survey) or ()))
        return self._received[values]


def _are_plain_pngs(pairing: Pairing) -> bool:
    return png_fast.AVAILABLE and all(
        isinstance(facts, MaskFacts) and facts.file_type == "PNG" and facts.channels == 1
        for facts in (pairing.old.facts, pairing.new.facts)
    )


class _Comparing(Work[Edit]):
    """Helpers count the values of plain PNGs. Decoders and NumPy release the interpreter for the others."""

    def __init__(self, pairings: Sequence[Pairing], versions: Versions) -> None:
        self._pairings = pairings
        self._old = MaskReader(versions.old, [pairing.old.sample.label for pairing in pairings])
        self._new = MaskReader(versions.new, [pairing.new.sample.label for pairing in pairings])
        self.total = len(pairings)
        self.task = count_batch if any(map(_are_plain_pngs, pairings)) else None

    def here(self, span: range) -> list[Edit]:
        return self._edits(span, None)

    def in_helper(self, helper: Helper, span: range) -> list[Edit]:
        try:
            return self._edits(span, helper)
        except HelperDied:
            return self.here(span)

    def _edits(self, span: range, helper: Helper | None) -> list[Edit]:
        plain = {i: self._pairings[i] for i in span if _are_plain_pngs(self._pairings[i])}
        contents = [(self._old.content(one.old), self._new.content(one.new)) for one in plain.values()]
        counted = dict(zip(plain, count_pairs((self._old.request, self._new.request), contents, helper)))
        return [self._edit(self._pairings[i], counted.get(i)) for i in span]

    def _edit(self, pairing: Pairing, pairs: ValuePairs | None) -> Edit:
        if pairs:
            before, after = self._old.received(pairing.old), self._new.received(pairing.new)
            # A value is missing only if its file has changed since it was measured.
            with suppress(KeyError):
                moves = [((before[was], after[now]), count, first) for was, now, count, first in pairs]
                assert isinstance(pairing.new.facts, MaskFacts)
                return _edit_of(moves, pairing.new.facts)
        try:
            return _by_arrays(pairing, self._old, self._new)
        except READ_ERRORS as problem:
            return Edit(None, remark=f"not compared: one of the two {problem}")
        except MemoryError:
            return Edit(None, remark="not compared: the two do not fit in this machine's memory")


def _by_arrays(pairing: Pairing, old: MaskReader, new: MaskReader) -> Edit:
    from labelguard._diff.received import count_moves

    before, after = old.mask(pairing.old), new.mask(pairing.new)
    assert isinstance(pairing.new.facts, MaskFacts)
    edit = _edit_of(count_moves(before, after), pairing.new.facts)
    was, now = before.pixels, after.pixels
    if squeezed(was.shape) == squeezed(now.shape):
        return edit
    # Where the shapes differ, every pixel counts as changed.
    remark = f"was {dimensions(was.shape)}, is {dimensions(now.shape)}"
    return Edit(now.size, now.size, edit.moves, is_estimate=True, remark=remark)
