"""The measured facts against plain NumPy, and each `read_as` against the decoder that it stands for."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import chunk, found, need, raw_png, stripes, with_palette, write

from labelguard import scan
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


def as_loaded(path, read_as):
    """What the loader gets, or None if it cannot use the file."""
    cv2 = need("cv2")
    if read_as == "opencv-gray":
        return cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    picture = Image.open(path)
    if picture.mode == "P":
        all_gray = np.ptp(np.reshape(picture.getpalette(), (-1, 3)), axis=1).max() == 0
        return np.array(picture.convert("L") if all_gray else picture)
    mask = cv2.imread(path, cv2.IMREAD_ANYDEPTH)
    if mask.dtype.kind == "f":
        return None
    return mask > 0 if picture.mode == "1" else mask


def assert_as_loaded(path):
    for read_as in ("opencv-gray", "ultralytics"):
        truth = as_loaded(str(path), read_as)
        if truth is None:
            assert "cannot" in measure_file(LocalStore(), str(path), Request("masks", read_as)).reason
        else:
            assert measured(str(path), read_as) == plain(truth), read_as


def noise(channels, dtype, top=None):
    """Random pixels, of which the first rows are gray."""
    pixels = np.random.default_rng(0).integers(
        0, top or np.iinfo(dtype).max, (20, 30, channels), endpoint=True
    )
    pixels[:8, :, :3] = pixels[:8, :, :1]
    return pixels.astype(dtype)


@pytest.mark.parametrize("kind", [*KINDS, ("rgb", "jpg")], ids="-".join)
def test_ultralytics(kind):
    assert_as_loaded(save(*kind, seed=1))


def test_ultralytics_takes_the_levels_of_a_gray_palette_and_the_gray_of_rgb():
    grays = [(0, 0, 0), (100, 100, 100), (200, 200, 200)]
    assert_as_loaded(write("data/masks/grays.png", with_palette(stripes([0, 1, 2]), grays)))
    write("data/masks/colors.png", with_palette(stripes([0, 1, 2]), [*grays, (9, 0, 0)]))
    write("data/masks/rgb.png", stripes([(0, 0, 0), (1, 1, 1), (2, 2, 2)]))
    assert found(scan("data", n_classes=3, read_as="ultralytics")) == [("out-of-range", "grays.png")]


def gamma(value):
    return chunk(b"gAMA", struct.pack(">I", value))


SRGB = chunk(b"sRGB", b"\0")
GAMMAS = [b"", SRGB, gamma(70_000) + SRGB, *map(gamma, (0, 45_455, 95_100, 100_000, 220_000))]


@pytest.mark.parametrize("extra", GAMMAS, ids=range(len(GAMMAS)))
@pytest.mark.parametrize(("color", "channels"), [(0, 1), (2, 3), (3, 1), (4, 2), (6, 4)])
def test_pngs_with_a_gamma_or_16_bits(color, channels, extra):
    depths = {8: "u1", 16: ">u2"}
    if color == 3:
        extra += chunk(b"PLTE", noise(3, "u1")[5:].tobytes()[:768])
        del depths[16]
    for depth, dtype in depths.items():
        rows = b"".join(b"\0" + row.tobytes() for row in noise(channels, dtype))
        assert_as_loaded(write("m.png", raw_png(30, 20, rows, depth, color, extra)))


def test_a_16_bit_color_png_with_filters():
    need("cv2").imwrite("m.png", noise(3, "u2"))
    assert_as_loaded("m.png")


@pytest.mark.parametrize("maximum", [3, 255, 1000, 65535])
@pytest.mark.parametrize(("magic", "channels"), [(2, 1), (3, 3), (5, 1), (6, 3)])
def test_netpbm_of_any_maximum(magic, channels, maximum):
    pixels = noise(channels, ">u2" if maximum > 255 else "u1", maximum)
    body = pixels.tobytes() if magic > 3 else " ".join(map(str, pixels.ravel())).encode() + b"\n"
    assert_as_loaded(write("m.pgm", b"P%d\n# note\n30 20\n%d\n" % (magic, maximum) + body))


@pytest.mark.parametrize(
    ("channels", "dtype", "options"),
    [
        (1, "i2", {}),
        (1, "u2", {"photometric": "miniswhite"}),
        (3, "u2", {"photometric": "rgb"}),
        *[
            (4, dtype, {"photometric": "rgb", "extrasamples": [kind]})
            for dtype in ("u1", "u2")
            for kind in (1, 2)
        ],
    ],
)
def test_tiffs_that_opencv_reads_in_its_own_way(channels, dtype, options):
    pixels = noise(channels, dtype)
    if options.get("extrasamples") == [1]:
        pixels = np.minimum(pixels, pixels[..., 3:])
    need("tifffile").imwrite("m.tif", pixels.squeeze(), **options)
    assert_as_loaded("m.tif")


def test_fix_repairs_the_pixels_that_were_checked(project):
    exif = Image.Exif()
    exif[274] = 6
    path = write("data/masks/a.png", stripes([0, 255]), exif=exif)
    truth = as_loaded(str(path), "opencv-gray") // 255
    assert (
        project.run("fix", "data", "--n-classes", 2, "--read-as", "opencv-gray", "--out", "fixed").status == 0
    )
    assert np.array_equal(as_loaded("fixed/masks/a.png", "opencv-gray"), truth)
