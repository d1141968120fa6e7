"""The measured facts against plain NumPy, and each `read_as` against the decoder that it stands for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import need, with_palette, write

from labelguard._measure.files import measure_file
from labelguard._model.request import Request
from labelguard._storage import LocalStore

STORAGE = {
    "bool": ["png", "tif", "bmp"],
    "uint8": ["png", "tif", "bmp", "pgm"],
    "palette": ["png", "tif", "bmp", "gif"],
    "uint16": ["png", "tif"],
    "int32": ["tif"],
    "float32": ["tif"],
    "la": ["png"],
    "rgb": ["png", "tif", "bmp", "webp"],
    "rgba": ["png"],
}
KINDS = [(kind, extension) for kind, extensions in STORAGE.items() for extension in extensions]
CHANNELS = {"la": (2,), "rgb": (3,), "rgba": (4,)}


def save(kind, extension, seed, height=30, width=41, run=1):
    random = np.random.default_rng(seed)
    if kind == "float32":
        pool = np.array([0, 1, -3, 0.25, 1e9, 300, 254.7], kind)
    elif kind in ("bool", "uint8", "uint16", "int32"):
        low, high = (0, 1) if kind == "bool" else (np.iinfo(kind).min, np.iinfo(kind).max)
        pool = np.array([*random.integers(low, high, 40, endpoint=True), 0, 1, high], kind)
    else:
        pool = random.integers(0, 256, (200, *CHANNELS.get(kind, ())), "uint8")
    picks = np.repeat(random.integers(0, len(pool), height * width), run)[: height * width]
    mask = pool[picks.reshape(height, width)]
    picture = with_palette(mask, random.integers(0, 256, (256, 3))) if kind == "palette" else mask
    return str(write(f"mask.{extension}", picture, **({"lossless": True} if extension == "webp" else {})))


def measured(path, read_as):
    facts = measure_file(LocalStore(), path, Request("masks", read_as))
    table = {}
    for value, count, first in zip(facts.decoded or facts.stored, facts.counts, facts.firsts):
        had, earliest = table.get(value, (0, first))
        table[value] = (had + count, min(earliest, first))
    return facts.shape, table


def plain(array):
    shape = array.shape[:2]
    if array.ndim == 3:
        array = sum(
            array[..., i].astype("int64") << 8 * (array.shape[2] - 1 - i) for i in range(array.shape[2])
        )
    values, firsts, counts = np.unique(array.astype("float64"), return_index=True, return_counts=True)
    return shape, dict(zip(values.tolist(), zip(counts.tolist(), firsts.tolist())))


@given(
    st.sampled_from(KINDS), st.integers(0, 999), st.integers(1, 50), st.integers(1, 50), st.integers(1, 90)
)
def test_facts_equal_numpy(kind, seed, height, width, run):
    path = save(*kind, seed, height, width, run)
    assert measured(path, "raw") == plain(np.array(Image.open(path)))


@pytest.mark.parametrize("kind", KINDS, ids="-".join)
def test_pillow_gray_and_color(kind):
    path = save(*kind, seed=1)
    assert measured(path, "pillow-gray") == plain(np.array(Image.open(path).convert("L")))
    if kind[0] not in ("uint16", "int32", "float32"):
        assert measured(path, "color") == plain(np.array(Image.open(path).convert("RGB")))


@pytest.mark.parametrize("kind", [*KINDS, ("rgb", "jpg"), ("uint8", "jpg")], ids="-".join)
@pytest.mark.parametrize("seed", range(3))
def test_opencv_gray(kind, seed):
    cv2 = need("cv2")
    path = save(*kind, seed)
    truth = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    if truth is None:
        assert "OpenCV cannot" in measure_file(LocalStore(), path, Request("masks", "opencv-gray")).reason
    else:
        assert measured(path, "opencv-gray") == plain(truth)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_opencv_applies_a_masks_orientation(orientation, extension):
    cv2 = need("cv2")
    exif = Image.Exif()
    exif[274] = orientation
    path = str(write(f"m.{extension}", np.arange(12, dtype="uint8").reshape(3, 4) * 20, exif=exif))
    assert measured(path, "opencv-gray") == plain(cv2.imread(path, cv2.IMREAD_GRAYSCALE))


def test_counting_in_several_blocks(monkeypatch):
    monkeypatch.setattr("labelguard._rasters.raster.BLOCK_PIXELS", 100)
    path = save("int32", "tif", seed=2, run=7)
    assert measured(path, "raw") == plain(np.array(Image.open(path)))
