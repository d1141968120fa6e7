"""The bytes that `--deep` keeps in a temporary file."""

import errno
import tempfile
import tracemalloc

import pytest
from fields import NAMES, exchanged, write_fields

from labelguard import ScanError, scan
from labelguard._base import blob
from labelguard._base.blob import Blob


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    monkeypatch.setattr(blob, "_spools", type(blob._spools)())
    monkeypatch.setattr(blob, "_MOST_IN_MEMORY", 20_000)


def test_contents_leave_memory_and_come_back_whole(monkeypatch):
    monkeypatch.setattr(blob, "_MOST_IN_A_FILE", 2_000_000)
    tracemalloc.start()
    blobs = [Blob(b"%04d" % number * 1000) for number in range(1000)]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 400_000
    assert [bytes(one) for one in blobs] == [b"%04d" % number * 1000 for number in range(1000)]
    assert len({blobs[7], Blob(b"0007" * 1000), blobs[8]}) == 2
    del blobs
    assert not blob._spools


def test_a_scan_reads_them_from_the_file():
    write_fields({5: exchanged}, count=24)
    assert scan("data", classes=NAMES, deep=True).review[0].reason == "pond and roof look swapped"


def test_a_full_disk_is_named_and_blames_no_image(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_fields(count=24)
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", refuse)
    with pytest.raises(ScanError, match=r"No space left on device.*TMPDIR"):
        scan("data", classes=NAMES, deep=True, jobs=1)
