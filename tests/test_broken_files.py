import os
import zlib

import numpy as np
import pytest
from PIL import Image
from support import (
    chunk,
    encoded,
    found,
    python,
    raw_png,
    stripes,
    write,
    write_pair,
    write_pairs,
)

from labelguard import scan

NOISE = np.random.default_rng(0).integers(0, 2, (24, 40), "uint8")
PNG = encoded(NOISE)
ROW = bytes(41)
ZEROS = zlib.compress(ROW * 24)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


BROKEN = {
    "empty": (b"", "empty"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "git lfs pull"),
    "html": (b"\n<!DOCTYPE html><title>403</title>", "HTML"),
    "zeros": (bytes(600), "zero bytes"),
    "text-mode": (PNG.replace(b"\r\n", b"\n"), "text mode"),
    "cut": (PNG[:-20], "truncated"),
    "no-end": (PNG[:-12], "truncated"),
    "checksum": (flipped(PNG, -14), "checksum"),
    "few-rows": (raw_png(40, 24, ROW * 12), "only 12 rows"),
    "many-rows": (raw_png(40, 24, ROW * 25), "more pixel data"),
    "filter": (raw_png(40, 24, ROW * 23 + b"\7" + bytes(40)), "filter"),
    "no-data": (PNG[:33] + chunk(b"IEND"), "no pixel data"),
    "adler": (PNG[:33] + chunk(b"IDAT", flipped(ZEROS, -2)) + chunk(b"IEND"), "damaged pixel data"),
    "no-palette": (raw_png(40, 24, ROW * 24, color=3), "no palette"),
    "postscript": (b"%!PS-Adobe-3.0 EPSF-3.0\n", "not supported"),
    **{kind: (encoded(NOISE, kind)[:-60], "") for kind in ("BMP", "GIF", "TIFF", "JPEG", "WEBP")},
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_mask_is_one_finding_that_names_the_cause(name):
    content, said = BROKEN[name]
    write_pair("good", stripes([0, 1]))
    write_pair("bad", content)
    report = scan("data", n_classes=2)
    assert found(report) == [("unreadable", "bad.png")]
    assert said in report.findings[0].message


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["PNG", "BMP", "GIF", "TIFF", "JPEG", "WEBP", "PPM"])
def test_no_damage_stops_the_scan(kind):
    whole, random = encoded(NOISE, kind), np.random.default_rng(1)
    for i in range(150):
        damaged = bytearray(whole[: random.integers(len(whole))] if i % 3 == 0 else whole)
        for at in random.integers(0, min(160, len(whole)), 3):
            damaged[at : at + 1] = random.bytes(1)
        write(f"data/masks/{i}.png", bytes(damaged))
        write(f"data/images/{i}.jpg", bytes(damaged))
    report = scan("data", n_classes=2, max_pixels=10**6)
    assert report.summary.labels == 150 and not report.ok


def test_links_and_pipes():
    write_pairs(stripes([0, 1]))
    for name in ("s0", "s1"):
        os.remove(f"data/masks/{name}.png")
    os.symlink("gone.png", "data/masks/s0.png")
    os.mkfifo("data/masks/s1.png")
    os.symlink("..", "data/masks/loop")
    assert found(scan("data", n_classes=2)) == [("unreadable", "s0.png"), ("unreadable", "s1.png")]


def test_a_folder_that_cannot_be_listed_is_an_error(monkeypatch):
    write_pair("train/a", stripes([0, 1]))
    write("data/masks/val/b.png", stripes([0, 1]))
    scandir = os.scandir

    def guarded(path):
        if str(path).endswith("masks/val"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    assert found(scan("data", n_classes=2)) == [("unreadable", "val")]


def test_an_empty_image():
    write_pairs(stripes([0, 1]))
    write("data/images/s1.jpg", b"")
    assert found(scan("data", n_classes=2)) == [("unreadable", "s1.jpg")]


def test_the_limit_on_pixels():
    write("data/claims.png", raw_png(2**20, 2**20, ROW))
    write("data/real.png", stripes([0, 1]))
    assert found(scan("data", n_classes=2)) == [("too-large", "claims.png")]
    assert ("too-large", "real.png") in found(scan("data", n_classes=2, max_pixels=959))


def test_lossy_masks_are_told_by_content():
    write("data/masks/renamed.jpg", encoded(stripes([0, 1])))
    write("data/masks/jpeg.png", encoded(stripes([0]), "JPEG"))
    write("data/masks/lossless.webp", stripes([0, 1]), lossless=True)
    write("data/masks/lossy.webp", stripes([0]))
    report = scan("data", n_classes=2, read_as="pillow-gray")
    assert found(report) == [("lossy-format", "jpeg.png"), ("lossy-format", "lossy.webp")]


def test_every_page_of_a_tiff_is_checked():
    pages = [Image.fromarray(stripes(values)) for values in ([0, 1], [0, 1], [0, 5])]
    write("data/a.tif", pages[0], save_all=True, append_images=pages[1:])
    assert scan("data", n_classes=2).findings[0].values[0].first == (2, 12, 0)


def test_the_callers_pillow_settings_change_no_verdict_and_stay():
    write_pair("good", stripes([0, 1]), "bmp")
    write_pair("cut", encoded(NOISE, "BMP")[:-99], "bmp")
    source = """
from PIL import Image, ImageFile
import labelguard
ImageFile.LOAD_TRUNCATED_IMAGES, Image.MAX_IMAGE_PIXELS = True, 10
print([f.path for f in labelguard.scan("data", n_classes=2).findings])
print(ImageFile.LOAD_TRUNCATED_IMAGES, Image.MAX_IMAGE_PIXELS)
"""
    assert python(source).splitlines() == ["['data/masks/cut.bmp']", "True 10"]


def test_a_mask_past_pillows_own_limit_is_checked():
    mask = Image.new("1", (14_000, 14_000))
    mask.putpixel((13_999, 13_999), 1)
    write("data/scene.tif", mask, compression="group4")
    report = scan("data", n_classes=2)
    assert found(report) == [] and report.classes[1].count == 1


def test_an_object_in_glacier_is_to_be_restored(project, bucket):
    write("data/a.png", stripes([0, 1]))
    url = bucket.upload("data")
    refusal = ("403 Forbidden", "InvalidObjectState", "Not valid for the storage class")
    bucket.interfere = lambda environ: refusal if "HTTP_RANGE" in environ else None
    result = project.run("scan", url, "--n-classes", 2)
    assert result.status == 2 and "Restore it" in result.err and "credentials" not in result.err


def test_an_unreadable_text_label_gets_no_advice_on_pictures():
    write("data/labels/a.txt", b"\0\1\2")
    write("data/labels/b.txt", "0 .5 .5 .2 .2\n")
    text = str(scan("data", n_classes=1, label_format="yolo"))
    assert "error[unreadable]" in text and "LOAD_TRUNCATED_IMAGES" not in text
