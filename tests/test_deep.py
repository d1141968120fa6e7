import shutil

import numpy as np
import pytest
from PIL import Image
from support import found, stripes, write, write_pair, write_photo

from labelguard import scan

MASK = stripes([0, 1])


@pytest.mark.parametrize(
    ("method", "expected"), [(Image.NEAREST, []), (Image.BILINEAR, [("blended-edges", "a.png")])]
)
def test_ids_that_resizing_invented(method, expected):
    blocks = np.random.default_rng(0).integers(0, 8, (6, 6), "uint8").repeat(12, 0).repeat(12, 1)
    write("data/a.png", Image.fromarray(blocks).resize((115, 115), method))
    assert found(scan("data", n_classes=8, deep=True)) == expected
    assert found(scan("data", n_classes=8)) == []


@pytest.mark.parametrize(("width", "expected"), [(0, [("blended-edges", "thin.png")]), (8, [])])
def test_a_thin_rim_is_no_blending_where_other_masks_have_a_wide_one(width, expected):
    def ringed(rim):
        return np.pad(np.pad(np.full((30, 30), 2, "uint8"), rim, constant_values=1), 17 - rim)

    write("data/thin.png", ringed(1))
    for i in range(9):
        write(f"data/{i}.png", np.roll(ringed(width), i, 0))
    assert found(scan("data", n_classes=3, deep=True)) == expected


def test_images_are_decoded():
    write_pair("a", MASK)
    write("data/images/a.jpg", write_photo("whole.jpg").read_bytes()[:-200])
    assert found(scan("data", n_classes=2, deep=True)) == [("unreadable", "a.jpg")]


def test_equal_pixels_in_two_splits_are_a_leak_unless_blank():
    for stem in ("train/a", "train/twin", "train/blank", "val/blank"):
        write_pair(stem, MASK)
    shutil.copy("data/images/train/a.jpg", "data/images/train/twin.jpg")
    for split in ("train", "val"):
        write(f"data/images/{split}/blank.jpg", stripes([(0, 0, 0)]))
    write("data/images/test/copy.png", Image.open("data/images/train/a.jpg"))
    assert found(scan("data", n_classes=2, deep=True)) == [("split-leak", "copy.png")]


def test_one_image_in_two_lists_is_a_leak():
    for stem in "abc":
        write_pair(stem, MASK)
    for name, stems in {"train": "a\nb", "val": "b\nc", "trainval": "a\nb\nc"}.items():
        write(f"data/{name}.txt", stems)
    assert found(scan("data", n_classes=2, lists=["*.txt"], deep=True)) == [("split-leak", "b.jpg")]


def test_a_large_plain_jpeg_and_its_png_have_equal_pixels():
    size = (600, 800)
    write("data/images/train/a.jpg", stripes([(0, 0, 0), (90, 40, 0)], size=size))
    write("data/masks/train/a.png", stripes([0, 1], size=size))
    write("data/images/test/copy.png", Image.open("data/images/train/a.jpg"))
    assert found(scan("data", n_classes=2, deep=True)) == [("split-leak", "copy.png")]


@pytest.mark.parametrize("label", ["masks/01.png", "labels/01.txt"])
def test_an_image_that_is_damaged_inside_is_found(label):
    is_mask = label.endswith("png")
    write(f"data/{label}", stripes([0, 1]) if is_mask else "0 0.5 0.5 0.2 0.2\n1 0.3 0.3 0.2 0.2\n")
    noise = np.random.default_rng(0).integers(0, 256, (*stripes([0]).shape, 3), "uint8")
    image = write("data/images/01.png", noise)
    content = bytearray(image.read_bytes())
    content[len(content) // 2] ^= 0xFF
    image.write_bytes(content)
    assert found(scan("data", n_classes=2)) == []
    assert found(scan("data", n_classes=2, deep=True)) == [("unreadable", "01.png")]
