"""Text files read the same however an editor saved them."""

import pytest

from labelguard._base.text import decode_text

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", ["n_classes: 2\n", "café\nthé\n", "Straße\nGebäude", "classes: [piñón]\n"])
def test_every_encoding_and_line_ending(text, ending, encoding):
    assert decode_text(text.replace("\n", ending).encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late(encoding):
    text = "images/0001.jpg\n" * 20_000 + "images/café.jpg\n"
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        (b"", ""),
        (b"BMW\nAudi\n", "BMW\nAudi\n"),
        (b"cat\r\ndog\r\n\x1a", "cat\ndog\n"),
        ("\ufeffcat\n\ufeffdog\n".encode(), "cat\ndog\n"),
    ],
    ids=["empty", "starts like a bitmap", "Ctrl-Z", "joined"],
)
def test_odd_but_real_files(saved, text):
    assert decode_text(saved) == text


@pytest.mark.parametrize(
    ("encoding", "text"), [("gbk", "安全帽\n行人\n汽车\n建筑\n"), ("euc_kr", "사람\n자동차\n도로\n건물\n")]
)
def test_chinese_and_korean_windows(encoding, text):
    assert decode_text(text.encode(encoding)) == text
