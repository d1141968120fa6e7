"""The measurement that tells whether two files have the same bytes."""

import hashlib
import io
import re
from contextlib import suppress
from typing import BinaryIO

from labelguard._model.facts import DigestFacts
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._rasters.detached import data_file_of, is_detached
from labelguard._rasters.readers import reader_for
from labelguard._storage.digests import digest

_MIDDLE_BYTES = 4 << 10
_DVC_PIECE_BYTES = 1 << 20
_DVC_PROBE_BYTES = 512


def digest_of(file: BinaryIO, request: Request) -> DigestFacts:
    found = digest(file)
    if is_detached(file):
        file.seek(0)
        # Reading a header opens the data file that it names.
        with suppress(Unreadable, TooLarge):
            reader_for(file).read_header(file, request)
        if data := data_file_of(file):
            data.seek(0)
            found += digest(data)
    return DigestFacts(found)


def digest_of_middle(file: BinaryIO, request: Request) -> DigestFacts:
    """Return a short digest that tells most files apart. Their starts and ends are often alike."""
    file.seek(max(0, (file.seek(0, io.SEEK_END) - _MIDDLE_BYTES) // 2))
    return DigestFacts(hashlib.sha256(file.read(_MIDDLE_BYTES)).digest()[:8])


def md5_of(file: BinaryIO, request: Request) -> DigestFacts:
    """Return what DVC knows a file by. Before version 3, it took text with Unix line endings."""
    found = hashlib.md5(usedforsecurity=False)
    while piece := file.read(_DVC_PIECE_BYTES):
        if request.kind == "md5-dos2unix" and _is_text_to_dvc(piece[:_DVC_PROBE_BYTES]):
            piece = piece.replace(b"\r\n", b"\n")
        found.update(piece)
    return DigestFacts(found.digest())


def _is_text_to_dvc(start: bytes) -> bool:
    unprintable = re.findall(rb"[^ -~\x08\t\n\f\r]", start)
    return b"\0" not in unprintable and len(unprintable) <= 0.3 * len(start)
