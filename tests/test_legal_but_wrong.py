"""Masks and images whose every value is legal, and that teach the wrong thing."""

import shutil

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support import SIZE, found, stripes, with_palette, write, write_pair, write_pairs, write_photo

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


def write_split(split, masks):
    for i, mask in enumerate(masks):
        write_photo(f"data/images/{split}/{split}{i}.png")
        write(f"data/masks/{split}/{split}{i}.png", mask)


def skies(rows):
    """Return masks whose rims are nearly half white, so that inverting them leaves no wide gap."""
    return [255 * np.broadcast_to(np.arange(SIZE[0])[:, None] < n, SIZE).astype("uint8") for n in rows]


def test_a_whole_split_that_is_inverted():
    write_split("train", skies([7, 8, 9, 10] * 2))
    write_split("val", skies([7, 8, 9, 10]))
    assert found(scan("data", n_classes=2, threshold=127)) == []
    write_split("val", [255 - mask for mask in skies([7, 8, 9, 10])])
    report = scan("data", n_classes=2, threshold=127)
    assert found(report) == [("inverted-mask", f"val{i}.png") for i in range(4)] and not report.ok
    # Large foregrounds in both splits are the dataset's own variety.
    write_split("train", skies([16]))
    assert found(scan("data", n_classes=2, threshold=127)) == []


@pytest.mark.parametrize("levels", [[1, 2], [30, 215]])
def test_a_threshold_below_the_background_of_some_masks(levels):
    write_pairs(255 * SQUARE)
    write_pair("full", stripes([255]))
    write_pair("noisy", stripes([254, 255]))
    write_pair("odd", stripes(levels))
    settings = {"n_classes": 2, "threshold": 0, "rules": {"inverted-mask": "off"}}
    assert found(scan("data", **settings)) == [("foreground-ignored", "odd.png")]
    # The threshold merges several classes, which may cover a mask.
    write_pair("classes", stripes([0, 3, 4]))
    assert found(scan("data", **settings)) == []


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("is_exchanged", [False, True])
def test_photographs_behind_a_threshold(count, is_exchanged):
    write_split("train", [255 * SQUARE] * 6)
    for i in range(count):
        image, mask = (f"data/{folder}/train/train{i}.png" for folder in ("images", "masks"))
        write(mask, np.array(Image.open(image).convert("RGB" if is_exchanged else "L")))
        if is_exchanged:
            write(image, 255 * SQUARE)
    report = scan("data", n_classes=2, threshold=127, read_as="pillow-gray")
    assert found(report) == [("photo-as-mask", f"train{i}.png") for i in range(count)]


def test_a_mask_that_became_a_jpeg_when_it_changed_places_with_its_image():
    write_split("train", [255 * SQUARE] * 6)
    image = "data/images/train/train0.png"
    write("data/masks/train/train0.png", np.array(Image.open(image).convert("L")))
    Image.fromarray(255 * SQUARE).save(image, "JPEG")
    report = scan("data", n_classes=2, threshold=127)
    assert found(report) == [("photo-as-mask", "train0.png")]


def test_soft_masks_and_unsure_predictions_are_no_photographs():
    blurred = np.array(Image.fromarray(255 * SQUARE).filter(ImageFilter.GaussianBlur(3)))
    noise = np.random.default_rng(0).integers(0, 120, SIZE, "uint8")
    write_split("train", [blurred, 130 * SQUARE + noise])
    assert found(scan("data", n_classes=2, threshold=127)) == []
    drawing = np.zeros(SIZE, "uint8")
    drawing[0] = np.arange(SIZE[1])
    write("data/images/train/train1.png", drawing)
    assert found(scan("data", n_classes=2, threshold=127)) == []


@pytest.mark.parametrize("count", [1, 6])
def test_masks_that_were_saved_again_as_images(count):
    masks = [np.roll(255 * SQUARE, i, axis=1) for i in range(6)]
    write_split("train", masks)
    for i in range(count):
        write(f"data/images/train/train{i}.png", np.dstack([masks[i]] * 3))
    # A drawing of the same shapes is an image of its own.
    write("data/images/train/drawing.png", np.dstack([40 + 150 * SQUARE] * 3))
    write("data/masks/train/drawing.png", 255 * SQUARE)
    report = scan("data", n_classes=2, threshold=127, deep=True)
    copies = [one for one in found(report) if one[0] == "mask-as-image"]
    assert copies == [("mask-as-image", f"train{i}.png") for i in range(count)]
