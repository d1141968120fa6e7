"""A fault is a warning while it costs a few samples, and an error in most of a split."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support import stripes, write, write_photo

from labelguard import scan

ROW = "0 .5 .5 .2 .2\n"
SOUND = stripes([0, 1])
BLANK = stripes([0])
VOID = stripes([255])


def levels(report):
    """Return each rule that speaks up with each of its severities."""
    return sorted({(finding.rule, finding.severity) for finding in report.findings})


def pairs(split, masks, *, has_images=True, root="data", prefix="s", extension="png"):
    for i, mask in enumerate(masks):
        write(f"{root}/masks/{split}/{split}{prefix}{i}.{extension}", mask)
        if has_images:
            write_photo(f"{root}/images/{split}/{split}{prefix}{i}.jpg", mask.shape)


def yolo(split, rows):
    for i, row in enumerate(rows):
        write_photo(f"data/images/{split}/{split}{i}.jpg")
        if row is not None:
            write(f"data/labels/{split}/{split}{i}.txt", row)


def scan_masks(path="data", **settings):
    return scan(path, n_classes=2, ignore_index=255, **settings)


@pytest.mark.parametrize(("lost", "severity"), [(1, "warning"), (5, "warning"), (6, "error"), (10, "error")])
def test_labels_without_images(lost, severity):
    pairs("train", [SOUND] * 30)
    pairs("val", [SOUND] * (10 - lost))
    pairs("val", [SOUND] * lost, has_images=False, prefix="s9")
    assert levels(scan_masks()) == [("orphan-label", severity)]


@pytest.mark.parametrize(("lost", "severity"), [(5, "warning"), (6, "error")])
def test_images_without_labels(lost, severity):
    yolo("train", [None] * lost + [ROW] * (10 - lost))
    yolo("val", [ROW] * 10)
    assert levels(scan("data", n_classes=1)) == [("unlabeled-image", severity)]


def test_true_backgrounds_and_labels_alone_pass():
    yolo("train", [""] * 9 + [ROW])
    assert levels(scan("data", n_classes=1)) == []
    pairs("train", [BLANK] * 9 + [SOUND], has_images=False, root="alone")
    assert levels(scan_masks("alone")) == []


def test_only_the_lost_split_has_errors(project):
    pairs("train", [SOUND] * 9 + [VOID])
    pairs("val", [SOUND] * 2 + [VOID] * 3)
    report = scan_masks()
    assert [(Path(one.path).stem, one.severity) for one in report.findings] == [
        ("trains9", "warning"),
        ("vals2", "error"),
        ("vals3", "error"),
        ("vals4", "error"),
    ]
    assert [(cause.cause, cause.files) for cause in report.causes] == [("most-of-a-split", 3)]
    assert "3 of the 5 samples of val" in report.causes[0].message
    text = str(report)
    assert "error[all-ignored]  3 masks" in text and "warning[all-ignored]  1 mask" in text
    assert not report


def test_faults_add_up_and_a_small_one_beside_a_large_one_stays_a_warning():
    pairs("train", [SOUND] * 4 + [VOID] * 3)
    pairs("train", [SOUND] * 3, has_images=False, prefix="s9")
    assert levels(scan_masks()) == [("all-ignored", "error"), ("orphan-label", "error")]
    pairs("train", [SOUND] * 8, has_images=False, prefix="s9")
    assert levels(scan_masks()) == [("all-ignored", "warning"), ("orphan-label", "error")]


def test_a_level_that_the_user_has_set_stays():
    pairs("train", [SOUND] + [VOID] * 3)
    report = scan_masks(rules={"all-ignored": "warning"})
    assert levels(report) == [("all-ignored", "warning")]
    assert report and not report.causes


def test_test_splits_and_named_files_are_not_judged():
    pairs("train", [SOUND] * 3)
    pairs("test", [SOUND] * 3, has_images=False)
    assert levels(scan_masks()) == [("orphan-label", "warning")]
    files = [str(write(f"single/{i}.png", VOID)) for i in range(3)]
    assert levels(scan_masks(files)) == [("all-ignored", "warning")]


def test_each_path_is_judged_as_it_would_be_alone():
    pairs("train", [SOUND] * 20, root="large")
    pairs("train", [SOUND] + [VOID] * 3, root="small", prefix="x")
    assert levels(scan_masks(["large", "small"])) == levels(scan_masks("small")) == [("all-ignored", "error")]


@pytest.mark.parametrize(("lost", "severity"), [(3, "warning"), (12, "error")])
def test_labels_in_no_split_are_held_against_the_training_split(lost, severity):
    yolo("train", [ROW] * 10)
    for i in range(lost):
        write(f"data/labels/left{i}.txt", ROW)
    assert levels(scan("data", n_classes=1)) == [("orphan-label", severity)]


@pytest.mark.parametrize(("lost", "severity"), [(2, "warning"), (9, "error")])
def test_a_foreground_that_is_ignored(lost, severity):
    pairs("train", [SOUND * 255] * lost + [SOUND] * (10 - lost))
    assert levels(scan_masks()) == [("foreground-ignored", severity)]


@pytest.mark.parametrize("gray", [1, 76])
def test_jpeg_masks_that_lie_below_the_threshold(gray):
    shape = stripes([0, 1, 0], size=(96, 64))
    pairs("train", [shape * gray] * 6 + [shape * 255] * 2, extension="jpg")
    assert levels(scan("data", n_classes=2, threshold=127)) == [
        ("foreground-ignored", "error"),
        ("lossy-format", "warning"),
    ]


def test_noise_and_faint_predictions_below_the_threshold_are_background():
    random = np.random.default_rng(0)
    spots = [Image.fromarray(np.pad(np.full((4, 4), 255, "uint8"), 30)) for _ in range(5)]
    faint = [np.array(spot.filter(ImageFilter.GaussianBlur(3 + i))) for i, spot in enumerate(spots)]
    noise = [random.integers(0, 30, (64, 64), "uint8") for _ in range(5)]
    pairs("train", [*faint, *noise, SOUND * 255])
    assert levels(scan("data", n_classes=2, threshold=127)) == []


@pytest.mark.parametrize("elsewhere", ["", "test", "val"])
def test_a_blank_training_split_fails_wherever_the_foreground_is(elsewhere):
    pairs("train", [BLANK] * 40)
    pairs("val", [BLANK] * 10)
    pairs(elsewhere, [SOUND], prefix="scene")
    assert levels(scan_masks()) == [("blank-split", "error")]


def test_blank_masks_in_no_split_beside_a_sound_test_split():
    pairs("", [BLANK] * 10)
    pairs("test", [SOUND] * 3)
    assert levels(scan_masks()) == [("blank-split", "error")]


@pytest.mark.parametrize(("marked_in_train", "severity"), [(60, "error"), (31, "warning")])
def test_a_nearly_blank_split_is_held_against_the_others(marked_in_train, severity):
    pairs("train", [SOUND] * marked_in_train + [BLANK] * (60 - marked_in_train), has_images=False)
    pairs("val", [SOUND] + [BLANK] * 39, has_images=False)
    assert levels(scan_masks()) == [("sparse-split", severity)]


def with_specks(mask, ids):
    mask = mask.copy()
    mask[-1, : len(ids)] = ids
    return mask


@pytest.mark.parametrize(
    ("mask", "count", "expected"),
    [
        (with_specks(stripes([0, 5, 255, 255, 255]), [1, 2, 3, 4]), 12, ["mostly-void"]),
        (with_specks(stripes([0, 5, 255, 255, 255]), [1, 2, 3, 4]), 11, []),
        (with_specks(stripes([0, 5, 255]), [1, 2, 3, 4]), 12, []),
        (stripes([*range(6), *[255] * 18]), 12, []),
    ],
    ids=["lost", "small subset", "little void", "sparse labels"],
)
def test_classes_that_went_into_void(mask, count, expected):
    pairs("train", [mask] * count, has_images=False)
    assert [finding.rule for finding in scan("data", n_classes=6, ignore_index=255).findings] == expected


def test_streets_that_were_converted_twice_and_then_resized():
    pairs("train", [with_specks(stripes([1, 2, 4, 4] + [255] * 8), [6, 7, 18])] * 4, has_images=False)
    assert levels(scan("data", "cityscapes")) == [("converted-twice", "error")]


def coco(changes):
    box = {"category_id": 1, "bbox": [1, 1, 5, 5], "area": 25, "iscrowd": 0}
    document = {
        "images": [{"id": i, "file_name": f"{i}.jpg", "width": 40, "height": 24} for i in range(10)],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [box | {"id": i + 1, "image_id": i} | change for i, change in enumerate(changes)],
    }
    write("data/train.json", document)


@pytest.mark.parametrize(("count", "expected"), [(5, []), (6, [("no-objects", "error")])])
def test_objects_that_loaders_leave_out(count, expected):
    coco([{"iscrowd": 1}] * count + [{}] * (10 - count))
    assert levels(scan("data")) == expected
    coco([{"area": 0}] * count + [{}] * (10 - count))
    assert levels(scan("data")) == [("annotation-field", "error" if expected else "warning"), *expected]


@pytest.mark.parametrize(("count", "severity"), [(5, "warning"), (6, "error")])
def test_boxes_that_leave_the_image(count, severity):
    coco([{"bbox": [20, 10, 35, 8]}] * count + [{}] * (10 - count))
    assert levels(scan("data")) == [("out-of-bounds", severity)]


def test_an_entry_of_exclude_that_matches_nothing_is_named():
    pairs("train", [SOUND] * 4)
    text = str(scan_masks(exclude=["trains0.*", "data/masks/train/trains0.png", "trian/**", ".git"]))
    assert "in `exclude`, nothing under data matches trian/**\n" in text


def test_fix_foresees_that_a_repair_gives_the_foreground_back(project):
    pairs("train", [SOUND * 255] * 9)
    pairs("val", [SOUND] * 3)
    assert levels(scan_masks()) == [("blank-split", "error"), ("foreground-ignored", "error")]
    assert project.run("fix", "data", "--n-classes", 2, "--ignore-index", 255).status == 0


def test_drop_does_not_hide_a_fault_of_most_objects_in_a_split(project):
    yolo("train", [ROW] * 30)
    yolo("val", [f"0 .95 .5 .4 .2\n{ROW}0 .5 .05 .2 .4\n"] * 3)
    assert levels(scan("data", n_classes=1)) == [("out-of-bounds", "error")]
    assert project.run("fix", "data", "--n-classes", 1, "--drop", "--out", "fixed").status == 1


@pytest.mark.parametrize(("count", "severity"), [(1, "warning"), (6, "error")])
def test_boxes_of_less_than_a_pixel(count, severity):
    one_pixel = "0 .5 .5 .025 .0416\n"
    yolo("train", ["0 .5 .5 .02 .5\n"] * count + [one_pixel] * (10 - count))
    report = scan("data", n_classes=1)
    assert levels(report) == [("tiny-box", severity)]
    assert [(one.line, one.message) for one in report.findings] == [
        (1, "has a box of 0.8 by 12 pixels")
    ] * count
