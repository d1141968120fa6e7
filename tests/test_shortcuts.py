"""The shortcuts for small files give the facts of the full readers, or no answer."""

import io
import os
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import need, write

from labelguard._formats import yolo
from labelguard._measure.files import measure_file
from labelguard._model.request import Request
from labelguard._rasters.readers import plain_header, tiff_fast
from labelguard._storage import LocalStore, stamps

EDGES = ["0", "1", "0.0", "1.0", ".5", "1.", "0.001", "0.0001", "0.005", "0.995", "1.004", "1.02", "."]
numbers = st.one_of(
    st.floats(0.3, 0.6).map("{:.3f}".format), st.floats(0, 1).map("{:.2f}".format), st.sampled_from(EDGES)
)
ids = st.sampled_from(["0", "1", "2", "01", "300", "70000", "1.0", "9" * 20])
rows = st.builds(lambda first, rest: " ".join([first, *rest]), ids, st.lists(numbers, min_size=4, max_size=4))


def as_read(content, request):
    return yolo.read(io.BytesIO(content), request)


@settings(max_examples=800)
@given(
    st.lists(rows, min_size=1, max_size=3),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \n"]),
    st.booleans(),
    st.booleans(),
    st.sampled_from([(), (2, 3), (640, 20)]),
)
def test_plain_boxes_have_the_full_readers_facts(lines, ending, repeats, is_darknet, image_shape):
    content = "".join(line + ending for line in lines + lines[:repeats]).encode()
    request = Request("yolo", plain_boxes=is_darknet, image_shape=image_shape)
    assert yolo.read_plain(content, request) in (None, as_read(content, request))


@pytest.mark.parametrize("image_shape", [(), (6, 6)])
def test_an_ordinary_label_takes_the_shortcut(image_shape):
    content = b"3 0.5 0.5 0.2 0.1\n0 0.1 0.9 0.2 0.2\n3 0.7 0.7 0.5 0.5"
    request = Request("yolo", image_shape=image_shape)
    assert yolo.read_plain(content, request) == as_read(content, request)


def jpeg(mode="RGB", **options):
    stream = io.BytesIO()
    Image.new(mode, (37, 21)).save(stream, "JPEG", **options)
    return stream.getvalue()


def by_shortcut(content):
    return plain_header(content, content[-16:])


def by_pillow(content):
    write("a.jpg", content)
    return measure_file(LocalStore(), "a.jpg", Request("image"))


@pytest.mark.parametrize("content", [jpeg(), jpeg("L"), jpeg(progressive=True)], ids=["rgb", "gray", "steps"])
def test_an_ordinary_jpeg_takes_the_shortcut(content):
    assert by_shortcut(content) == by_pillow(content)


def test_a_turned_jpeg_is_left_to_pillow():
    exif = Image.Exif()
    exif[274] = 6
    assert by_shortcut(jpeg(exif=exif.tobytes())) is None


@settings(max_examples=500)
@given(st.integers(0, 200), st.integers(0, 255), st.sampled_from([None, 100, 170, 615]))
def test_a_damaged_header_has_pillows_facts_or_none(place, value, length):
    content = bytearray(jpeg())
    content[place] = value
    content = bytes(content[:length])
    assert by_shortcut(content) in (None, by_pillow(content))


def tiffs():
    tifffile = need("tifffile")
    need("imagecodecs")
    pixels = (np.arange(21 * 37).reshape(21, 37) // 100).astype("uint8")
    place = [(33550, "d", 3, (2, 2, 0)), (33922, "d", 6, (0, 0, 0, 5, 7, 0)), (42113, "s", 0, "255")]
    streams = [io.BytesIO() for _ in range(4)]
    Image.fromarray(pixels).save(streams[0], "TIFF")
    Image.fromarray(pixels).save(streams[1], "TIFF", compression="tiff_lzw")
    tifffile.imwrite(streams[2], pixels, compression="zlib", rowsperstrip=8, byteorder=">")
    tifffile.imwrite(streams[3], pixels, metadata=None, extratags=place)
    return [stream.getvalue() for stream in streams]


def by_full_reader(content):
    return measure_file(LocalStore(), "a.tif", Request("masks", decoder="pillow"), content=content)


def test_a_tiff_has_the_full_readers_facts_or_none():
    need("labelguard._rasters._unfilter")
    random = np.random.default_rng(0)
    for whole in tiffs():
        assert tiff_fast.measure(io.BytesIO(whole), Request("masks")) == by_full_reader(whole)
        for _ in range(300):
            content = bytearray(whole[: random.choice([-1, -40, None, None, None])])
            content[random.integers(min(len(content), 320))] = random.choice([0, 1, 2, 3, 4, 5, 12, 255])
            if facts := tiff_fast.measure(io.BytesIO(content), Request("masks")):
                assert facts == by_full_reader(bytes(content))


def test_stamps_are_the_same_with_and_without_the_extension(monkeypatch):
    need("labelguard._storage._stamps")
    monkeypatch.setattr(stamps, "_AT_ONCE", 2)
    names = ["a", "b b", "line\nbreak", "é", "sub/c"]
    for name in names:
        write(name, name)
    os.symlink("nowhere", "broken")
    later = time.time_ns() + 10**10
    for paths in ([*names, "gone", "broken", "sub"], [*names, "zero\0byte", "a"]):
        expected = [stamps._stamp(path, later) for path in paths]
        assert all(expected[: len(names)]) and stamps.stamps_of(paths, later) == expected
    assert stamps.stamps_of(names, time.time_ns() - 10**10) == [None] * len(names)
