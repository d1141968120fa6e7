"""A plain scan finds images that are cut short, and accuses no whole one."""

import gzip
import io
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, features
from support import SIZE, NeededOnUse, encoded, found, git, stripes, write, write_pairs

from labelguard import scan
from labelguard._measure.files import measure_files
from labelguard._model.facts import ImageFacts
from labelguard._model.jobs import Jobs
from labelguard._model.request import Request
from labelguard._rasters.readers import flat, pillow, tiff_extra
from labelguard._storage import Storage

arrays = NeededOnUse("arrays")

NOISE = np.random.default_rng(0).integers(0, 256, (*SIZE, 3), "uint8")
PHOTO = Image.fromarray(NOISE)
JPEG = encoded(PHOTO, "JPEG")
PICTURES = {
    "jpeg": JPEG,
    "progressive": encoded(PHOTO, "JPEG", progressive=True),
    "restarts": encoded(PHOTO, "JPEG", restart_marker_rows=1),
    "thumbnail": encoded(PHOTO, "JPEG", exif=Image.Exif().tobytes() + encoded(PHOTO.resize((4, 4)), "JPEG")),
    "png": encoded(PHOTO),
    "gif": encoded(PHOTO, "GIF"),
    "webp": encoded(PHOTO, "WEBP", lossless=True),
    "jpeg2000": encoded(PHOTO, "JPEG2000"),
    "packed tiff": encoded(PHOTO, "TIFF", compression="tiff_lzw"),
    "bmp": encoded(PHOTO, "BMP"),
    "1-bit bmp": encoded(PHOTO.convert("1"), "BMP"),
    "ppm": encoded(PHOTO, "PPM"),
    "pbm": encoded(PHOTO.convert("1"), "PPM"),
    "deep pgm": b"P5 40 24 65535\n" + NOISE[..., :2].tobytes(),
    "deep ppm": b"P6 20 24 65535\n" + NOISE.tobytes(),
    "text pgm": b"P2 40 24 255\n" + b"7 " * 960,
    "tiff": encoded(PHOTO, "TIFF"),
}
if "avif" in features.get_supported_modules():
    PICTURES["avif"] = encoded(PHOTO, "AVIF")
BINARY = [kind for kind in PICTURES if kind != "text pgm"]


def passes(path):
    (facts,) = measure_files(Storage(), Jobs(Request("image"), [str(path)]))
    return isinstance(facts, ImageFacts)


def pillow_loads(content):
    try:
        Image.open(io.BytesIO(content)).load()
    except (OSError, SyntaxError, ValueError, RuntimeError):
        return False
    return True


def zero_filled(content, kept):
    return content[:kept].ljust(len(content), b"\0")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", PICTURES)
def test_no_cut_passes_that_pillow_refuses(kind):
    content = PICTURES[kind]
    assert passes(write("image", content))
    for length in [*range(1, len(content), 53), *range(len(content) - 20, len(content))]:
        assert not passes(write("image", content[:length])) or pillow_loads(content[:length]), length


@pytest.mark.parametrize("kind", BINARY)
@pytest.mark.parametrize("trailer", [bytes(5000), b"\n", b"\0\0\0\x18ftypmp42\xff\xd8 a video", JPEG[:-99]])
def test_padding_and_trailers_are_no_fault(kind, trailer):
    content = PICTURES[kind] + trailer
    assert passes(write("image", content)) or not pillow_loads(content)


@pytest.mark.parametrize("kind", ["jpeg", "progressive", "thumbnail", "png", "gif", "packed tiff"])
def test_a_copy_that_ends_in_zeros(kind):
    content = PICTURES[kind]
    assert not passes(write("image", zero_filled(content, len(content) - 300)))


def test_the_end_marker_of_a_thumbnail_is_not_the_images():
    content = PICTURES["thumbnail"]
    assert not passes(write("image", content[: content.index(b"\xff\xd9") + 2]))


@pytest.mark.parametrize("kind", BINARY)
def test_a_picture_with_the_usual_end_is_not_decoded(kind, monkeypatch):
    monkeypatch.delattr(pillow, "memory_for")
    assert passes(write("image", PICTURES[kind]))


@pytest.mark.parametrize("has_tifffile", [True, False])
def test_a_tiff_whose_directory_comes_first(has_tifffile, monkeypatch):
    arrays.tifffile.imwrite("whole.tif", NOISE, compression="zlib")
    if not has_tifffile:
        monkeypatch.setattr(tiff_extra, "with_tifffile", lambda: None)
    content = Path("whole.tif").read_bytes()
    assert passes("whole.tif")
    assert not passes(write("cut.tif", content[:-9]))
    assert not passes(write("cut.tif", zero_filled(content, 1000)))


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("extension", ["npy", "npz", "tif", "nii", "nii.gz", "nrrd", "nhdr", "mha", "mhd"])
def test_an_array_that_is_cut_short(extension, packed):
    arrays.save(f"data/masks/a.{extension}", arrays.volume([0, 1]))
    arrays.save(f"data/images/a.{extension}", arrays.volume(range(999, 1200), "int16"), packed=packed)
    assert found(scan("data", n_classes=2, cache=False)) == []
    pixels = max(Path("data/images").iterdir(), key=os.path.getsize)
    write(pixels, pixels.read_bytes()[: pixels.stat().st_size * 9 // 10])
    assert found(scan("data", n_classes=2, cache=False)) == [("unreadable", f"a.{extension}")]


def test_gzip_is_inflated_only_if_it_ends_with_another_length(monkeypatch):
    content = arrays.save("a.nii", arrays.volume(range(999, 1200), "int16", (30, 30, 30))).read_bytes()
    packed = gzip.compress(content)
    for whole in (packed + bytes(99), gzip.compress(content[:9000]) + gzip.compress(content[9000:])):
        assert passes(write("a.nii.gz", whole))
    for cut in (packed[:-8], zero_filled(packed, len(packed) // 2), gzip.compress(content[:-1])):
        assert not passes(write("a.nii.gz", cut))
    monkeypatch.delattr(flat, "inflated")
    assert passes(write("a.nii.gz", packed))


@pytest.fixture
def faulty():
    """Write a dataset whose images are longer than one read, and return its findings."""
    size = (300, 300)
    write_pairs(stripes([0, 1], size=size), size=size)
    write("data/images/s1.jpg", Path("data/images/s1.jpg").read_bytes()[:-99])
    write("data/images/s2.jpg", Path("data/images/s2.jpg").read_bytes() + b"a trailer")
    return [("unreadable", "s1.jpg")]


def test_in_a_folder_and_in_a_commit(project, faulty):
    report = scan("data", n_classes=2)
    assert found(report) == faulty and "ends before its last pixel" in report.findings[0].message
    git("init")
    git("add", "data")
    write("data/images/s1.jpg", Path("data/images/s0.jpg").read_bytes())
    staged = project.run("scan", "data", "--n-classes", 2, "--staged", "--format", "json").json
    assert [(f["rule"], os.path.basename(f["path"])) for f in staged["findings"]] == faulty


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_in_zip_files_and_buckets(bucket, faulty, method):
    with zipfile.ZipFile("export.zip", "w", method) as archive:
        for path in Path("data").glob("*/*"):
            archive.write(path)
    for place in ("export.zip", bucket.upload("export.zip"), bucket.upload("data")):
        assert found(scan(place, n_classes=2)) == faulty
