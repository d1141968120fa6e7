"""The fast path gives exactly Pillow's facts, and the same refusals."""

import io
import zlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pngs import KINDS, by_both_decoders, make_png
from support import chunk, need, raw_png, stripes, write, write_pairs

from labelguard import scan
from labelguard._model.facts import Failure, MaskFacts
from labelguard._model.request import Request
from labelguard._rasters.deep import mask_edges
from labelguard._rasters.readers import png_chunks, png_fast

unfilter = need("labelguard._rasters._unfilter")

pngs = st.builds(
    lambda seed, kind, *rest: make_png(seed, *kind, *rest),
    st.integers(0, 10**6),
    st.sampled_from(KINDS),
    st.integers(1, 150),
    st.integers(1, 12),
    st.sampled_from([1, 3, 40, 400]),
    st.integers(1, 5),
)


@settings(max_examples=600)
@given(pngs, st.sampled_from(["raw", "pillow-gray", "opencv-gray", "color"]))
def test_every_filter_width_and_kind(png, read_as):
    fast, reference = by_both_decoders(write("m.png", png), read_as)
    assert type(reference) is MaskFacts and fast == reference


OF_VALUES = {"out-of-range": "off", "multi-channel": "off"}


@pytest.mark.parametrize("kind", KINDS)
def test_the_fast_path_is_really_taken(kind, monkeypatch):
    write("data/masks/m.png", make_png(0, *kind, 33, 9, 5))
    monkeypatch.delattr("labelguard._rasters.readers.png._decode")
    # Discovery decodes a few files to look at them, unless it is told where the labels are.
    # And the cause of an illegal value may need a look at the pixels.
    assert scan("data", n_classes=2, labels="masks", rules=OF_VALUES).summary.labels == 1


@given(st.integers(0, 10**6), st.sampled_from([0, 3]), st.integers(1, 150), st.sampled_from([1, 3, 40, 400]))
def test_pairs_of_values_are_those_of_pillows_pixels(seed, color, width, run):
    contents = make_png(seed, color, 8, width, 12, run), make_png(seed + 1, 0, 8, width, 12, 40)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(png_chunks, "_STRIP_BYTES", 300)
        pairs = png_fast.pairs_of_values(*map(png_chunks.parse, contents), (Request("masks"),) * 2)
    pixels = list(zip(*(Image.open(io.BytesIO(content)).tobytes() for content in contents)))
    assert pairs == [(*pair, count, pixels.index(pair)) for pair, count in sorted(Counter(pixels).items())]


@given(st.integers(0, 10**6), st.sampled_from([0, 3]), st.integers(16, 40), st.sampled_from([1, 3, 40, 400]))
def test_the_edges_of_a_mask_are_those_of_pillows_pixels(seed, color, width, run):
    content = make_png(seed, color, 8, width, 20, run)
    requests = Request("edges"), Request("edges", decoder="pillow")
    fast, reference = (mask_edges(io.BytesIO(content), request) for request in requests)
    assert fast == reference


@given(pngs)
def test_large_masks_go_strip_by_strip(png):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(png_chunks, "_FEED_BYTES", 7)
        patch.setattr(png_chunks, "_STRIP_BYTES", 100)
        fast, reference = by_both_decoders(write("m.png", png))
    assert type(fast) is MaskFacts and fast == reference


@settings(max_examples=300)
@given(pngs, st.integers(0, 10**6), st.integers(1, 255), st.booleans())
def test_damage_under_valid_checksums(png, place, flip, cut):
    start = png.index(b"IDAT") + 4
    length = int.from_bytes(png[start - 8 : start - 4], "big")
    data = bytearray(png[start : start + length])
    data[place % length] ^= flip
    damaged = png[: start - 8] + chunk(b"IDAT", bytes(data[: place % length] if cut else data))
    fast, reference = by_both_decoders(write("m.png", damaged + png[start + length + 4 :]))
    assert fast == reference


@pytest.mark.parametrize("length", [0, 1, 2, 300])
@pytest.mark.parametrize("color", [0, 3])
def test_odd_transparency_is_left_to_pillow(color, length):
    extra = (chunk(b"PLTE", bytes(6)) if color else b"") + chunk(b"tRNS", b"\7" * length)
    fast, reference = by_both_decoders(write("m.png", raw_png(2, 1, b"\0\0\1", 8, color, extra)))
    assert fast == reference


def test_too_many_values_and_bad_filters():
    fast, reference = by_both_decoders(write("m.png", np.arange(5000, dtype="uint16").reshape(50, 100)))
    assert fast == reference and not fast.complete
    fast, reference = by_both_decoders(write("m.png", raw_png(2, 1, b"\5\0\0")))
    assert fast == reference and type(fast) is Failure


def test_the_extension_refuses_what_it_cannot_count():
    assert unfilter.count([b"\0\0"], 2, 8, 9) is None
    for width, bits in [(0, 8), (2**30, 8), (1, 3), (1, 0), (1, 40)]:
        with pytest.raises(ValueError, match="unsupported"):
            unfilter.count([], width, bits, 9)
    with pytest.raises(TypeError):
        unfilter.count(["text"], 1, 8, 9)


def test_a_slow_scan_without_the_extension_says_so_once(project, monkeypatch):
    write_pairs(stripes([0, 1]))
    monkeypatch.setattr("labelguard._commands.scan._SLOW_SECONDS", 0)
    assert project.run("scan", "data", "--n-classes", 2).err == ""
    monkeypatch.setattr(png_fast, "AVAILABLE", False)
    said = project.run("scan", "data", "--n-classes", 2).err
    assert said.count("C extension") == 1 and "Install a C compiler" in said
    assert "Pillow only" in project.run("--version").out


def test_a_length_code_that_only_lenient_inflaters_take():
    """Found by fuzzing. libdeflate reads the forbidden code 286 as 258 bytes, and Pillow refuses the file."""
    final_fixed_block, zero, code_286, distance_1, end = "110", "00110000", "11000110", "00000", "0000000"
    bits = final_fixed_block + zero + code_286 + distance_1 + end
    data = (
        b"\x78\x9c" + int(bits[::-1], 2).to_bytes(4, "little") + zlib.adler32(bytes(259)).to_bytes(4, "big")
    )
    png = raw_png(258, 1, b"")[:33] + chunk(b"IDAT", data) + chunk(b"IEND")
    fast, reference = by_both_decoders(write("m.png", png))
    assert fast == reference and "invalid literal/length code" in fast.reason
