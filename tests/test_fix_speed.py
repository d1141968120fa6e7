"""The quick ways in which `fix` reads and writes give what the general ones do."""

import io
import os
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pngs import filtered, make_png
from support import contents, encoded, need, raw_png, stripes, with_palette, write, write_pairs

import labelguard
from labelguard._fix.writing import labels, parallel
from labelguard._measure.helper import Helper
from labelguard._model.change import Change
from labelguard._model.colors import voc_color
from labelguard._model.request import Request, Unreadable
from labelguard._rasters import rim
from labelguard._rasters.histogram import packed_colors
from labelguard._rasters.readers import png
from labelguard._rasters.writers import picture as writer
from labelguard._rasters.writers.pixels import repaired_pixels
from labelguard._rasters.writers.png import write_png
from labelguard._rasters.writers.png_lookup import looked_up, negated_rows

seeds, widths, runs = st.integers(0, 10**6), st.integers(1, 70), st.sampled_from([1, 3, 40, 400])


def change_for(content, new_value):
    facts = png.measure_mask(io.BytesIO(content), Request("masks"))
    return Change(("test",), {value: new_value(i) for i, value in enumerate(facts.stored)}, facts, 0, {})


def expected(content, change):
    pixels = np.asarray(Image.open(io.BytesIO(content)))
    return np.vectorize(change.table.get)(packed_colors(pixels) if pixels.ndim > 2 else pixels)


@settings(max_examples=300)
@given(seeds, st.sampled_from([0, 2, 3, 4, 6]), widths, runs, st.sampled_from([1, 2, 7, 256]))
def test_new_pixels_under_every_filter(seed, color, width, run, classes):
    content = make_png(seed, color, 8, width, 12, run)
    change = change_for(content, lambda i: i % classes)
    assert np.array_equal(repaired_pixels(io.BytesIO(content), change), expected(content, change))


@pytest.mark.parametrize("values", [[0, 255, 0], [voc_color(i) for i in range(21)]])
def test_the_lookup_is_really_taken_even_where_no_channel_tells_all_colors_apart(values):
    need("labelguard._rasters._unfilter")
    content = encoded(stripes(values))
    change = change_for(content, lambda i: i)
    assert np.array_equal(looked_up(io.BytesIO(content), change), expected(content, change))


@settings(max_examples=200)
@given(
    seeds, widths, st.sampled_from([0.02, 0.5, 0.98]), st.sampled_from([[0, 1, 2, 4], [0, 1, 2, 3, 4], [1]])
)
def test_black_and_white_under_every_filter(seed, width, share, filters):
    random = np.random.default_rng(seed)
    mask = random.random((12, width)) < share
    content = raw_png(width, 12, filtered(mask * 255, random.choice(filters, 12), 1))
    change, output = change_for(content, int), io.BytesIO()
    writer.rewrite(io.BytesIO(content), output, replace(change, table={0: 0, 255: 1}))
    assert np.array_equal(Image.open(output), mask)


def test_black_and_white_is_really_not_decoded():
    need("labelguard._rasters._unfilter")
    content = encoded(stripes([0, 255, 0]))
    assert negated_rows(io.BytesIO(content), change_for(content, int)) is not None


def test_a_mask_that_has_changed_in_a_channel_that_is_not_decoded():
    change = change_for(encoded(stripes([(0, 0, 0), (9, 0, 0)])), lambda i: i)
    with pytest.raises(Unreadable, match="has changed since it was checked"):
        repaired_pixels(io.BytesIO(encoded(stripes([(0, 0, 0), (9, 0, 1)]))), change)


@given(seeds, widths, runs)
def test_the_rim_is_that_of_pillows_pixels(seed, width, run):
    content = make_png(seed, 0, 8, width, 12, run)
    as_bitmap = encoded(Image.open(io.BytesIO(content)), "BMP")
    quick, general = (rim.measure_rim(io.BytesIO(one), Request("rim")) for one in (content, as_bitmap))
    assert quick == general


ROWS, COLUMNS = np.indices((200, 300))
PICTURES = {
    "blank": ROWS * 0,
    "full": ROWS * 0 + 1,
    "disc": (ROWS - 90) ** 2 + (COLUMNS - 150) ** 2 < 3000,
    "box": (abs(ROWS - 50) < 20) & (abs(COLUMNS - 50) < 30),
    "columns": COLUMNS // 30,
    "rows": ROWS // 7,
    "diagonals": (ROWS + COLUMNS) // 9 % 5,
    "checks": (ROWS // 4 + COLUMNS // 4) % 2,
    "noise": np.random.default_rng(0).integers(0, 3, ROWS.shape),
    "specks": np.random.default_rng(0).random(ROWS.shape) < 0.01,
}


@pytest.mark.parametrize("has_palette", [False, True])
@pytest.mark.parametrize("name", PICTURES)
def test_a_written_png_reads_back_and_is_at_most_a_fifth_larger_than_pillows(name, has_palette):
    pixels = PICTURES[name].astype("uint8")
    picture = with_palette(pixels, [1, 2, 3] * 40) if has_palette else Image.fromarray(pixels)
    output = io.BytesIO()
    write_png(pixels, bytes(picture.getpalette() or ()), output)
    back = Image.open(output)
    assert np.array_equal(back, pixels) and back.getpalette() == picture.getpalette()
    assert len(output.getvalue()) <= 1.2 * len(encoded(picture))


@pytest.fixture
def in_helpers(monkeypatch):
    """Helpers write all files, however few."""
    monkeypatch.setattr(parallel._Writing, "is_isolated", True)
    write_pairs(stripes([0, 0, 255]), 8)


def test_helpers_write_the_same_files(in_helpers, monkeypatch):
    written = []
    for jobs in (1, 2):
        monkeypatch.setattr(parallel._Writing, "is_isolated", jobs > 1)
        assert labelguard.fix("data", n_classes=2, with_images="copy", out=f"out{jobs}", jobs=jobs).ok
        written.append({path[4:]: content for path, content in contents(f"out{jobs}").items()})
    assert written[0] == written[1]


def test_a_failure_in_a_helper_is_named_and_nothing_is_kept(in_helpers, monkeypatch):
    def after_a_change(*arguments):
        write("data/masks/s3.png", stripes([0, 7]))
        return parallel.in_parallel(*arguments)

    monkeypatch.setattr(labels, "in_parallel", after_a_change)
    with pytest.raises(labelguard.ScanError, match=r"s3\.png has changed since it was checked"):
        labelguard.fix("data", n_classes=2, out="out", jobs=2)
    assert os.listdir() == ["data"]


def test_a_helper_that_dies_keeps_nothing(in_helpers, monkeypatch):
    ask = Helper.ask
    monkeypatch.setattr(
        Helper, "ask", lambda self, task, message: self.start(task).kill() or ask(self, task, message)
    )
    with pytest.raises(labelguard.ScanError, match="was stopped"):
        labelguard.fix("data", n_classes=2, out="out", jobs=2)
    assert os.listdir() == ["data"]
