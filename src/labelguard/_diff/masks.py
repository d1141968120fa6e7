"""Compares the masks of matched samples."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from labelguard._base.wording import dimensions
from labelguard._diff.differences import Edit, Item, Move, is_alike
from labelguard._diff.versions import Version, Versions
from labelguard._measure.cells import read_cells
from labelguard._measure.cpus import default_jobs
from labelguard._measure.meter import Options
from labelguard._model.facts import Facts, Failure, MaskFacts
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._model.shapes import squeezed
from labelguard._model.value_map import Received, Status, Value
from labelguard._rasters.detached import open_sample
from labelguard._rasters.readers import png_fast
from labelguard._rasters.readers.png import read_checked
from labelguard._rasters.readers.png_chunks import Png
from labelguard._storage import FileProblem
from labelguard._survey import Survey

if TYPE_CHECKING:
    from labelguard._rasters.received import ReceivedMask

READ_ERRORS = (FileProblem, Unreadable, TooLarge, OSError)
# Illegal values can be countless, as in a photo that was saved as a mask.
_MOST_MOVES = 4096
_OTHER = Received("another value", Status.OUT_OF_RANGE)
_PIXELS_AT_ONCE = 64 << 20
_PAIRS_AT_ONCE = 128
_PIXELS_IN_A_TASK = 2 << 20


class Pairing(NamedTuple):
    old: Item
    new: Item
    has_same_bytes: bool


def edits_of_masks(pairings: Sequence[Pairing], versions: Versions, options: Options) -> list[Edit]:
    """Return what became of each mask. Only those that the facts do not settle are decoded."""
    edits = [_from_facts(pairing, versions) for pairing in pairings]
    to_decode = [i for i, edit in enumerate(edits) if edit is None]
    with options.progress("comparing", len(to_decode)) as advance:
        for i, edit in zip(to_decode, _from_pixels([pairings[i] for i in to_decode], versions, options)):
            edits[i] = edit
            advance(1)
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


def _from_pixels(pairings: Sequence[Pairing], versions: Versions, options: Options) -> Iterator[Edit]:
    """Yield the edit of each pair. Decoders and NumPy release the interpreter, so threads do the work."""
    if not pairings:
        return
    facts = (item.facts for pairing in pairings for item in (pairing.old, pairing.new))
    largest = max(math.prod(one.shape) for one in facts if isinstance(one, MaskFacts))
    threads = max(1, min(options.jobs or default_jobs(), _PIXELS_AT_ONCE // largest))
    pool = ThreadPoolExecutor(threads)
    try:
        for start in range(0, len(pairings), _PAIRS_AT_ONCE):
            some = pairings[start : start + _PAIRS_AT_ONCE]
            old = MaskReader(versions.old, [pairing.old.sample.label for pairing in some])
            new = MaskReader(versions.new, [pairing.new.sample.label for pairing in some])
            # To hand a small pair to a thread takes about as long as to compare it.
            step = max(1, min(_PIXELS_IN_A_TASK // largest, len(some) // threads))
            tasks = [some[at : at + step] for at in range(0, len(some), step)]
            for future in [pool.submit(_compare_all, task, old, new) for task in tasks]:
                yield from future.result()
    finally:
        pool.shutdown(cancel_futures=True)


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

    def png(self, item: Item) -> tuple[Png, dict[Value, Received]] | None:
        """Return a PNG of one channel, with what the loss gets for each of its values."""
        facts = item.facts
        if not isinstance(facts, MaskFacts) or facts.file_type != "PNG" or facts.channels > 1:
            return None
        with self._open(item) as file:
            checked = read_checked(file, self.request)
        values = facts.stored, facts.decoded
        if values not in self._received:
            self._received[values] = dict(zip(facts.stored, _received(facts, self._version.survey) or ()))
        return checked, self._received[values]


def _compare_all(pairings: Sequence[Pairing], old: MaskReader, new: MaskReader) -> list[Edit]:
    return [_compare(pairing, old, new) for pairing in pairings]


def _compare(pairing: Pairing, old: MaskReader, new: MaskReader) -> Edit:
    try:
        return _by_fast_path(pairing, old, new) or _by_arrays(pairing, old, new)
    except READ_ERRORS as problem:
        return Edit(None, remark=f"not compared: one of the two {problem}")
    except MemoryError:
        return Edit(None, remark="not compared: the two do not fit in this machine's memory")


def _by_fast_path(pairing: Pairing, old: MaskReader, new: MaskReader) -> Edit | None:
    """Compare two plain PNGs without building their pictures, or loading NumPy and Pillow."""
    if not (was := old.png(pairing.old)) or not (now := new.png(pairing.new)):
        return None
    (old_png, before), (new_png, after) = was, now
    pairs = png_fast.pairs_of_values(old_png, new_png, (old.request, new.request))
    if pairs is None or any(first not in before or second not in after for first, second, _, _ in pairs):
        return None
    assert isinstance(pairing.new.facts, MaskFacts)
    return _edit_of(
        (((before[a], after[b]), count, first) for a, b, count, first in pairs), pairing.new.facts
    )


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
