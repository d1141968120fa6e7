"""Labels that are legal and untrue: the findings, and the ranking."""

import json
from pathlib import Path

import numpy as np
import pytest
from fields import NAMES, SIZE, exchanged, picture_of, true_mask, write_fields
from PIL import Image, ImageDraw
from support import found, write

from labelguard import fix, scan
from labelguard._deep.looks import study

BATCH = range(12, 18)


def deep(**settings):
    return scan("data", deep=True, **{"classes": NAMES, **settings})


def swaps_of(numbers):
    return [("swapped-classes", f"{number:02}.png") for number in numbers]


def first(report, count):
    return {entry.path.rpartition("/")[2]: entry.reason for entry in report.review[:count]}


def test_true_labels_are_ranked_and_none_is_accused():
    write_fields()
    report = deep()
    doubts = [entry.doubt for entry in report.review]
    assert found(report) == []
    assert len(doubts) == 40 and doubts == sorted(doubts, reverse=True) and doubts[0] < 0.6


def test_a_swapped_batch_is_found_and_undone_with_its_masks_that_have_one_class():
    write_fields(dict.fromkeys(BATCH, exchanged))
    only_pond = np.where(true_mask(14) == 2, 0, true_mask(14))
    write("data/images/14.png", picture_of(only_pond, 14))
    write("data/masks/14.png", exchanged(only_pond))
    report = deep()
    assert found(report) == swaps_of(BATCH)
    assert report.findings[0].fits == {"map": [[1, 2], [2, 1]]}
    assert "pond and roof swapped" in report.findings[0].message
    assert "fix data" in report.causes[0].advice
    assert fix("data", classes=NAMES, deep=True, out="out").ok
    for number in range(40):
        expected = only_pond if number == 14 else true_mask(number)
        assert np.array_equal(Image.open(f"out/masks/{number:02}.png"), expected)


def test_so_many_swaps_that_either_side_may_be_right_are_not_undone():
    numbers = [number for number in range(60) if number % 20 < 7]
    write_fields(dict.fromkeys(numbers, exchanged), count=60)
    report = deep()
    assert found(report) == swaps_of(numbers)
    assert not any(finding.fits for finding in report.findings)
    assert "--assume=swapped" in report.causes[0].advice
    assert not fix("data", classes=NAMES, deep=True, out="out").ok
    assert np.array_equal(Image.open("out/masks/00.png"), exchanged(true_mask(0)))
    assert fix("data", classes=NAMES, deep=True, assume="swapped", out="assumed").ok
    for number in range(60):
        assert np.array_equal(Image.open(f"assumed/masks/{number:02}.png"), true_mask(number))


@pytest.mark.parametrize("split", ["val", "test"])
def test_a_split_that_disagrees_is_named_and_not_overruled(split):
    write_fields(
        dict.fromkeys(range(34), exchanged), split_of=lambda number: "train" if number < 34 else split
    )
    report = deep()
    assert found(report) == swaps_of(range(34, 40))
    assert not any(finding.fits for finding in report.findings)


def test_a_batch_of_nearly_half_is_named():
    write_fields(dict.fromkeys(range(27), exchanged), count=60)
    assert found(deep()) in (swaps_of(range(27)), swaps_of(range(27, 60)))


def test_classes_that_cannot_be_told_apart_are_said_to_be_unchecked():
    write_fields(dict.fromkeys(range(0, 40, 2), exchanged))
    report = deep()
    assert found(report) == [] and "pond and roof were not checked for swaps" in str(report)


def test_an_inverted_mask_whose_object_fills_no_cell():
    for number in range(40):
        top, left = np.random.default_rng(number).integers(10, 80, 2)
        side = 7 if number == 9 else 22
        mask = np.zeros(SIZE[::-1], "uint8")
        mask[top : top + side, left : left + side] = 1
        write(f"data/images/{number:02}.png", picture_of(mask, number))
        # Mask 20 is flooded but for a corner, which is no inversion.
        flooded = np.ones_like(mask)
        flooded[:5, :5] = 0
        write(f"data/masks/{number:02}.png", {9: 1 - mask, 20: flooded}.get(number, mask))
    report = scan("data", n_classes=2, deep=True)
    assert [entry for entry in found(report) if entry[0] == "swapped-classes"] == swaps_of([9])
    assert {entry.path[-6:]: entry.fits for entry in report.review[:2]} == {
        "09.png": {"map": [[0, 1], [1, 0]]},
        "20.png": None,
    }


def test_a_blank_mask_among_filled_ones_comes_first_though_nothing_can_be_seen():
    write_fields({13: lambda mask: mask * 0})
    for number in range(40):
        write(f"data/images/{number:02}.png", picture_of(true_mask(0) * 0, number))
    assert first(deep(), 1).keys() == {"13.png"}


def test_masks_without_images_are_said_to_be_uncompared():
    write("data/masks/00.png", true_mask(0))
    assert "no label was compared with an image" in str(deep())


def test_three_classes_that_move_in_a_circle_are_no_swap():
    write_fields({9: lambda mask: (mask + 1) % 3})
    report = deep()
    assert found(report) == [] and first(report, 1).keys() == {"09.png"}
    assert "1 label is very doubtful: data/masks/09.png" in str(report)


def test_two_classes_that_look_swapped_in_a_label_whose_rest_is_wrong_too_are_no_swap():
    write_fields()
    picture = picture_of(exchanged(true_mask(9)), 9)
    picture[true_mask(9) == 0] = picture[true_mask(9) == 1][0]
    write("data/images/09.png", picture)
    report = deep()
    assert found(report) == [] and not report.review[0].fits


def test_the_negative_of_an_image_does_not_make_its_mask_inverted():
    for number in range(40):
        mask = (true_mask(number) == 1).astype("uint8")
        gray = np.random.default_rng(number).normal(70, 8, mask.shape) + 110 * mask
        write(f"data/images/{number:02}.png", (255 - gray if number in BATCH else gray).astype("uint8"))
        write(f"data/masks/{number:02}.png", mask)
    assert found(scan("data", n_classes=2, deep=True)) == []


def test_a_negative_that_no_layout_gives_away_is_not_repaired():
    for number in range(40):
        coarse = Image.fromarray(np.random.default_rng(number).integers(0, 256, (5, 6), "uint8"))
        mask = (np.asarray(coarse.resize(SIZE, Image.BICUBIC)) > 127).astype("uint8")
        gray = np.random.default_rng(number).normal(70, 8, mask.shape) + 110 * mask
        write(f"data/images/{number:02}.png", (255 - gray if number in (4, 27) else gray).astype("uint8"))
        write(f"data/masks/{number:02}.png", mask)
    assert "negative of a gray image" in scan("data", n_classes=2, deep=True).causes[0].message
    assert not fix("data", n_classes=2, deep=True, out="out").ok
    assert Path("out/masks/04.png").read_bytes() == Path("data/masks/04.png").read_bytes()


def test_a_misaligned_mask_is_reported_as_that_alone():
    write_fields({7: np.fliplr})
    report = deep()
    assert found(report) == [("misaligned-mask", "07.png")]
    assert "mirrored left to right" in first(report, 1)["07.png"]


def test_a_mask_of_some_other_image_is_a_finding():
    write_fields({number: lambda _, number=number: true_mask(500 + number) for number in (3, 21, 30)})
    names = {name for rule, name in found(deep()) if rule == "unrelated-mask"}
    assert names and names <= {"03.png", "21.png", "30.png"}


def test_the_reasons_name_the_region_and_both_classes():
    write_fields(
        {4: lambda mask: np.where(mask == 1, 0, mask), 25: lambda mask: np.where(mask == 2, 1, mask)}
    )
    report = deep()
    reasons = first(report, 2)
    sides = {number: "left" if 1 in true_mask(number)[:, :72] else "right" for number in (4, 25)}
    assert found(report) == []
    assert f"{sides[4]} looks like pond, and is not marked so" in reasons["04.png"]
    assert reasons["25.png"].startswith("the region marked pond") and sides[25] not in reasons["25.png"]
    assert reasons["25.png"].endswith("looks like roof")


def test_thin_lines_that_are_left_out_or_inverted():
    for number in range(40):
        random = np.random.default_rng(number)
        drawing = Image.new("L", SIZE)
        ImageDraw.Draw(drawing).line((random.random((4, 2)) * SIZE).ravel().tolist(), 1)
        lines = np.asarray(drawing)
        write(
            f"data/images/{number:02}.png", (random.normal(150, 10, lines.shape) - 70 * lines).astype("uint8")
        )
        write(f"data/masks/{number:02}.png", {6: lines * 0, 31: 1 - lines}.get(number, lines))
    report = scan("data", n_classes=2, deep=True)
    assert [entry for entry in found(report) if entry[0] != "empty-mask"] == swaps_of([31])
    assert first(report, 2).keys() == {"06.png", "31.png"}


@pytest.mark.parametrize(
    ("stored", "settings"),
    [
        (np.array([0, 127, 255], "uint8"), {}),
        (np.array([7, 8, 26], "uint8"), {"remap": {7: 0, 8: 1, 26: 2}}),
        (np.array([0, 1, 2], "uint16"), {}),
    ],
    ids=["repaired grays", "remap", "16 bits"],
)
def test_classes_are_those_that_the_loss_receives(stored, settings):
    write_fields()
    for number in range(40):
        mask = true_mask(number)
        write(f"data/masks/{number:02}.png", stored[exchanged(mask) if number == 20 else mask])
    swaps = [finding for finding in deep(**settings).findings if finding.rule == "swapped-classes"]
    assert [(one.path, one.fits) for one in swaps] == [("data/masks/20.png", {"map": [[1, 2], [2, 1]]})]


def test_void_may_lie_over_anything():
    write_fields({number: lambda mask: np.where(mask == 1, 255, mask) for number in (2, 19)})
    report = deep(ignore_index=255)
    assert found(report) == [] and not any("looks like pond" in entry.reason for entry in report.review)


def test_too_few_samples_are_said_plainly():
    write_fields({3: exchanged}, count=12)
    report = deep()
    assert found(report) == [] and report.review == ()
    assert "too few samples" in str(report)


def test_any_number_of_jobs_and_the_cache_give_the_same_report():
    write_fields(dict.fromkeys(BATCH, exchanged))
    reports = [deep(jobs=1, cache=False), deep(jobs=3), deep()]
    assert len({(report.review[0].doubt, repr(report.review), report.findings) for report in reports}) == 1


def test_labels_that_are_not_learned_from_are_judged_too(monkeypatch):
    monkeypatch.setattr(study, "_MOST_LEARNED", 25)
    write_fields({7: exchanged, 33: lambda mask: mask * 0}, count=50)
    report = deep()
    assert [entry for entry in found(report) if entry[0] != "empty-mask"] == swaps_of([7])
    assert len(report.review) == 50 and first(report, 2).keys() == {"07.png", "33.png"}


def test_boxes_in_a_file_of_many_images():
    images, annotations = [], []
    for number in range(40):
        mask = true_mask(number)
        write(f"data/images/{number:02}.png", picture_of(mask, number))
        images.append(
            {"id": number + 1, "file_name": f"{number:02}.png", "width": SIZE[0], "height": SIZE[1]}
        )
        for class_id in (1,) if number == 28 else (1, 2):
            left, top, right, bottom = Image.fromarray(mask == class_id).getbbox()
            box = [left, top, right - left, bottom - top]
            category = 3 - class_id if number == 11 else class_id
            entry = {"image_id": number + 1, "category_id": category, "bbox": box, "iscrowd": 0}
            annotations.append({"id": len(annotations) + 1, "area": box[2] * box[3], **entry})
    categories = [{"id": 1, "name": "pond"}, {"id": 2, "name": "roof"}]
    write(
        "data/labels.json",
        json.dumps({"images": images, "annotations": annotations, "categories": categories}),
    )
    report = scan("data", deep=True)
    assert found(report) == [("swapped-classes", "labels.json")]
    assert "on data/images/11.png" in report.findings[0].message
    assert first(report, 2).keys() == {"11.png", "28.png"}
    assert "looks like roof, and is not marked so" in first(report, 2)["28.png"]


def test_a_picture_in_the_folder_of_another_class():
    for number in range(60):
        folder = NAMES[0 if number == 31 else number % 3]
        write(f"data/train/{folder}/{number:02}.png", picture_of(np.full((40, 40), number % 3), number))
    report = scan("data", deep=True)
    assert found(report) == []
    assert first(report, 1) == {"31.png": "the image is marked grass, and looks like pond"}
    assert report.review[0].fits == {"map": [[0, 1]]}
