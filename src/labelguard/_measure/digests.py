"""The measurement that tells whether two files have the same bytes."""

from contextlib import suppress
from typing import BinaryIO

from labelguard._model.facts import DigestFacts
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._rasters.detached import data_file_of, is_detached
from labelguard._rasters.readers import reader_for
from labelguard._storage.digests import digest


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
