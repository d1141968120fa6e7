"""Legal masks of which a part has lost or changed its classes."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import each, found, stripes, with_palette, write, write_pair, write_pairs

from labelguard import scan
from labelguard._config.loading import load_preset

STREET = stripes([0, 0, 0, 1, 2, 2, 7, 8, 10, 11, 13, 255])
EVERY_CLASS = stripes([*range(19), 255])


def optimized(mask):
    """The gray mask as an optimizer saves it, with a palette of the levels that occur."""
    levels, indices = np.unique(mask, return_inverse=True)
    return with_palette(indices.reshape(mask.shape), np.repeat(levels, 3))


def again(mask, void=255):
    table = np.full(256, void, "uint8")
    for raw, train in load_preset("cityscapes-labelids").remap.items():
        if raw >= 0 and train != 255:
            table[raw] = train
    return table[mask]


def rules(report):
    return [finding.rule for finding in report.findings]


@pytest.mark.parametrize("save", [optimized, np.asarray], ids=["among palettes", "among gray masks"])
@pytest.mark.parametrize("ids", [[0, 1, 3], [0, 2], [1, 2, 3], [0, 1, 3, 255]])
def test_ids_that_became_the_grays_of_a_palette(project, save, ids):
    write_pairs(optimized(stripes(ids)), 6)
    write_pairs(save(stripes([0, 1, 2, 3])), 4, "whole")
    assert found(scan("data", n_classes=4, ignore_index=255)) == each("palette-mismatch", 6)
    assert project.run("init", "data").status == 0
    assert project.run("fix", "--out", "fixed").status == 0
    assert np.array_equal(Image.open("fixed/masks/s0.png"), stripes(ids))
    assert np.array_equal(Image.open("fixed/masks/whole0.png"), stripes([0, 1, 2, 3]))


@pytest.mark.parametrize("grays", [[0, 255], [0, 128], [0, 1], [0, 1, 2, 3], [0, 10, 20, 30]])
def test_grays_that_only_show_the_ids(grays):
    write_pairs(with_palette(stripes([0, 1]), np.repeat(grays, 3)))
    write_pair("ramp", with_palette(stripes([0, 1, 255]), np.repeat(range(256), 3)))
    write_pair("plain", stripes([0, 1, 255]))
    assert found(scan("data", n_classes=2, ignore_index=255)) == []


@pytest.mark.parametrize("white", [255, 249])
def test_one_color_under_several_indices(white):
    write_pairs(with_palette(stripes([0, 1]), np.repeat([0, 255], 3)))
    write_pair("soft", with_palette(stripes([0, 1, 2, 2]), np.repeat([0, white, white], 3)))
    assert found(scan("data", n_classes=3)) == [("palette-mismatch", "soft.png")]


def test_classes_that_share_a_color_in_one_palette():
    palette = np.repeat([0, 255, 255], 3)
    write_pairs(with_palette(stripes([0, 1]), palette))
    write_pair("both", with_palette(stripes([0, 1, 2]), palette))
    assert found(scan("data", n_classes=3)) == []


@pytest.mark.parametrize(("twice", "sound"), [(1, 9), (9, 1)])
def test_some_masks_converted_twice_are_named(twice, sound):
    write_pairs(again(STREET), twice)
    write_pairs(EVERY_CLASS, sound, "sound")
    assert found(scan("data", "cityscapes")) == each("converted-twice", twice)


@pytest.mark.parametrize("others", [[2, 8, 10], [0, 13] + [255] * 5], ids=["crops", "sparse"])
def test_crops_and_sparse_labels_are_not_converted_twice(others):
    write_pair("fence", stripes([2, 4, 5] + [255] * 5))
    write_pairs(stripes(others))
    write_pairs(EVERY_CLASS, prefix="whole")
    assert found(scan("data", "cityscapes")) == []


@pytest.mark.parametrize("first_void", [19, 255])
def test_converted_twice_with_void_as_a_class(first_void):
    write_pairs(again(np.where(STREET == 255, first_void, STREET), void=19))
    assert rules(scan("data", "cityscapes-bonnetal")) == ["converted-twice"]


def test_converted_twice_and_saved_as_rgb():
    write_pairs(np.dstack([again(STREET)] * 3))
    assert found(scan("data", "cityscapes")) == [("converted-twice", ""), *each("multi-channel")]


def test_file_names_show_train_ids_whatever_the_class_count(project):
    for i in range(4):
        write(f"data/gtFine/train/a/{i}_gtFine_labelTrainIds.png", again(EVERY_CLASS))
    assert project.run("init", "data").status == 0
    assert rules(scan("data", "labelguard.yaml")) == ["converted-twice"]
    Path("labelguard.yaml").unlink()
    assert rules(scan("data", classes=list("abcdef"), ignore_index=255)) == []


@pytest.mark.parametrize(("count", "severity"), [(1, "warning"), (9, "error")])
@pytest.mark.parametrize("low", [[0, 1], [0, 76], [1]])
def test_a_threshold_above_the_foreground_of_some_masks(low, count, severity):
    write_pairs(stripes(low), count)
    write_pairs(stripes([0, 255]), prefix="white")
    report = scan("data", n_classes=2, threshold=127)
    assert found(report) == each("foreground-ignored", count)
    assert report.findings[0].severity == severity
    assert found(scan("data", n_classes=2, threshold=0)) == []


def test_noise_and_meant_backgrounds_below_a_threshold():
    write_pairs(stripes([0, 50, 255]))
    write_pair("outside", stripes([0, 50]))
    write_pair("blank", stripes([0]))
    noise = np.random.default_rng(0).integers(0, 12, (24, 40), "uint8")
    write_pair("noise", noise)
    write_pair("lossy", noise, "jpg")
    assert "foreground-ignored" not in rules(scan("data", n_classes=2, threshold=127))


@pytest.mark.parametrize(
    ("train", "val", "expected"),
    [
        (1, 15, ["sparse-split"]),
        (45, 1, ["sparse-split"]),
        (0, 15, ["blank-split"]),
        (2, 3, []),
        (20, 15, []),
    ],
)
def test_a_split_that_is_nearly_blank(train, val, expected):
    for split, marked, count in [("train", train, 45), ("val", val, 15)]:
        for i in range(count):
            write(f"data/masks/{split}/{i}.png", stripes([0, 0, int(i < marked)]))
    assert rules(scan("data", n_classes=2)) == expected


@pytest.mark.parametrize(
    ("train", "showing", "severity"), [(60, 8, "error"), (60, 1, "warning"), (12, 10, "warning")]
)
def test_an_untrained_class_is_an_error_where_it_is_no_chance(train, showing, severity):
    for i in range(train):
        write(f"data/masks/train/{i}.png", stripes([0, 1]))
    for i in range(10):
        write(f"data/masks/val/{i}.png", stripes([0, 1, 2 * (i < showing)]))
    findings = scan("data", n_classes=3).findings
    assert [(finding.rule, finding.severity) for finding in findings] == [("untrained-class", severity)]
