"""Masks and images whose every value is legal, and that teach the wrong thing."""

import shutil

import numpy as np
import pytest
from support import SIZE, found, stripes, with_palette, write, write_pair, write_pairs

from labelguard import scan

SQUARE = np.pad(np.ones((8, 24), "uint8"), 8)


@pytest.mark.parametrize("settings", [{"threshold": 127}, {"remap": {255: 1}}])
@pytest.mark.parametrize("usual", [255 * SQUARE, 255 - 255 * SQUARE], ids=["on black", "on white"])
def test_an_inverted_mask_behind_a_step_of_the_loader(settings, usual):
    write_pairs(usual, 8)
    assert found(scan("data", n_classes=2, **settings)) == []
    write_pair("odd", 255 - usual)
    assert found(scan("data", n_classes=2, **settings)) == [("inverted-mask", "odd.png")]


def test_a_large_object_is_not_inverted():
    write_pairs(255 * SQUARE, 8)
    write_pair("large", np.pad(np.full((22, 38), 255, "uint8"), 1))
    assert found(scan("data", n_classes=2, threshold=127)) == []


@pytest.mark.parametrize(
    ("mask", "extension", "settings"),
    [
        (SQUARE, "png", {}),
        (SQUARE, "tif", {}),
        (SQUARE, "png", {"label_format": "instances"}),
        (with_palette(SQUARE, [(0, 0, 0), (200, 0, 0)]), "png", {}),
        (np.dstack([SQUARE] * 3), "png", {"read_as": "pillow-gray"}),
        (np.dstack([255 * SQUARE] * 3), "jpg", {"read_as": "opencv-gray", "threshold": 127}),
    ],
)
@pytest.mark.parametrize("deep", [False, True])
def test_an_image_that_is_a_copy_of_its_mask(mask, extension, settings, deep):
    write_pairs(mask, extension=extension)
    before = found(scan("data", n_classes=2, **settings))
    shutil.copy(f"data/masks/s1.{extension}", "data/images/s1.jpg")
    report = scan("data", n_classes=2, deep=deep, **settings)
    assert [one for one in found(report) if one not in before] == [("mask-as-image", "s1.jpg")]


def test_files_of_one_size_and_blank_tiles_are_no_copies():
    for i in range(4):
        write(f"data/images/{i}.bmp", np.random.default_rng(i).integers(0, 256 if i else 1, SIZE, "uint8"))
        write(f"data/masks/{i}.bmp", stripes([0, 1] if i else [0]))
    assert found(scan("data", n_classes=2)) == []
