"""`diff`: labels that were turned or exchanged, with or without their images."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import write, write_photo
from test_diff import diff, edit, said

SIDE = 48
COUNT = 12
ALL = range(COUNT)


def corners(i):
    return 2 + i, 3 + i % 5, 12 + i + i % 3, 20 + i % 4


def write_label(root, label_format, boxes, count=COUNT):
    """Write one box for each image, as `boxes` gives it."""
    annotations = []
    for i in range(count):
        left, top, right, bottom = boxes(i)
        width, height = right - left, bottom - top
        if label_format == "masks":
            mask = np.zeros((SIDE, SIDE), "uint8")
            mask[top:bottom, left:right] = 1
            write(f"{root}/masks/{i}.png", mask, compress_level=len(root) + (root == "new"))
        elif label_format == "yolo":
            row = np.array([left + width / 2, top + height / 2, width, height]) / SIDE
            write(f"{root}/labels/{i}.txt", "1 " + " ".join(map("{:.6f}".format, row)))
        box = {"bbox": [left, top, width, height], "area": width * height, "iscrowd": 0}
        annotations.append({"id": i + 1, "image_id": i, "category_id": 2, **box})
    if label_format == "coco":
        images = [{"id": i, "file_name": f"{i}.png", "width": SIDE, "height": SIDE} for i in range(count)]
        categories = [{"id": 1, "name": "sky"}, {"id": 2, "name": "cat"}]
        write(f"{root}/all.json", {"images": images, "annotations": annotations, "categories": categories})


def mirrored(i):
    left, top, right, bottom = corners(i)
    return SIDE - right, top, SIDE - left, bottom


def turned(i):
    left, top, right, bottom = corners(i)
    return top, SIDE - right, bottom, SIDE - left


def images():
    return [f"new/images/{i}.png" for i in ALL]


def exchange_images():
    for i in ALL:
        shutil.copy(f"old/images/{(i + 1) % COUNT}.png", f"new/images/{i}.png")


def enlarge(label_format, *, with_boxes=True):
    """Make the new version's images half as wide again, and its labels with them."""
    for path in [*images(), *Path("new/masks").glob("*")]:
        write(str(path), Image.open(path).resize((SIDE * 3 // 2, SIDE), Image.Resampling.NEAREST))
    if label_format == "coco":
        label = json.loads(Path("new/all.json").read_text())
        for image in label["images"]:
            image["width"] = SIDE * 3 // 2
        for one in label["annotations"] * with_boxes:
            one.update(bbox=np.multiply(one["bbox"], [1.5, 1, 1.5, 1]).tolist(), area=1.5 * one["area"])
        write("new/all.json", label)


@pytest.mark.parametrize("label_format", ["masks", "yolo", "coco"])
class TestPlacement:
    @pytest.fixture(autouse=True)
    def both(self, label_format):
        for i in ALL:
            coarse = np.random.default_rng(i).integers(0, 256, (6, 6, 3), "uint8")
            write(f"old/images/{i}.png", Image.fromarray(coarse).resize((SIDE, SIDE)))
        write_label("old", label_format, corners)
        write("old/labelguard.yaml", "classes: [sky, cat]\n")
        shutil.copytree("old", "new")

    def found(self, project):
        result = diff(project)
        assert result["ok"] == (not result["findings"])
        return [
            (rule, message.partition(" and the")[0].partition(" was ")[2]) for rule, message in said(result)
        ]

    @pytest.mark.parametrize(
        ("boxes", "words"),
        [
            (mirrored, "mirrored or turned (flip-left-right)"),
            (turned, "mirrored or turned (rotate-90)"),
            (lambda i: corners((i + 1) % COUNT), "replaced by that of another sample"),
            (lambda i: corners(0), "replaced by that of another sample"),
            (lambda i: (20, 35, 46, 40), "replaced by that of another sample"),
        ],
    )
    @pytest.mark.parametrize("images_are_darker", [False, True])
    def test_labels_alone(self, project, label_format, boxes, words, images_are_darker):
        write_label("new", label_format, boxes)
        edit(images() * images_are_darker, lambda pixels: pixels // 2)
        assert self.found(project) == [("bulk-misplace", words)]

    def test_images_alone(self, project):
        edit(images(), np.flipud)
        assert self.found(project) == [("bulk-misplace", "mirrored or turned (flip-top-bottom)")]
        exchange_images()
        assert self.found(project) == [("bulk-misplace", "replaced by that of another sample")]

    @pytest.mark.parametrize(
        ("boxes", "change_images", "words"),
        [
            (corners, list, None),
            (mirrored, lambda: edit(images(), np.fliplr), None),
            (lambda i: corners((i + 1) % COUNT), exchange_images, None),
            (mirrored, list, "mirrored or turned (flip-left-right)"),
            (corners, lambda: edit(images(), np.flipud), "mirrored or turned (flip-top-bottom)"),
            (lambda i: corners((i + 5) % COUNT), list, "replaced by that of another sample"),
            (corners, exchange_images, "replaced by that of another sample"),
        ],
    )
    def test_under_a_resize(self, project, label_format, boxes, change_images, words):
        write_label("new", label_format, boxes)
        change_images()
        enlarge(label_format)
        assert self.found(project) == ([("bulk-misplace", words)] if words else [])

    def test_boxes_in_pixels_that_were_not_resized(self, project, label_format):
        enlarge(label_format, with_boxes=False)
        words = "scaled (its boxes are 0.67 times as wide and 1 times as high)"
        assert self.found(project) == [("bulk-misplace", words)] * (label_format == "coco")

    def test_one_image_over_all(self, project):
        for path in images():
            shutil.copy("old/images/0.png", path)
        assert self.found(project) == [("bulk-misplace", "replaced by that of another sample")]

    def test_one_label_of_a_still_scene_is_corrected_in_every_frame(self, project, label_format):
        write_label("old", label_format, lambda i: corners(9 if i else 0))
        write_label("new", label_format, lambda i: corners(0))
        assert self.found(project) == []

    def test_both_alike(self, project, label_format):
        write_label("new", label_format, turned)
        edit(images(), np.rot90)
        assert self.found(project) == []
        write_label("new", label_format, lambda i: corners((i + 1) % COUNT))
        exchange_images()
        assert self.found(project) == []

    def test_each_another_way(self, project, label_format):
        write_label("new", label_format, mirrored)
        edit(images(), np.flipud)
        assert self.found(project) == [("bulk-misplace", "mirrored or turned (flip-left-right)")]

    @pytest.mark.parametrize(
        "boxes",
        [
            lambda i: tuple(np.add(corners(i), [1, 1, -1, -1]).tolist()),
            lambda i: tuple(np.add(corners(i), [0, 2, 0, 2]).tolist()),
            lambda i: mirrored(i) if i < 2 else corners(i),
        ],
        ids=["tighter", "shifted", "two mirrored"],
    )
    def test_corrections_pass(self, project, label_format, boxes):
        write_label("new", label_format, boxes)
        assert self.found(project) == []


@pytest.mark.parametrize("label_format", ["yolo", "coco"])
@pytest.mark.parametrize(("factor", "rules"), [(0.25, ["bulk-misplace"]), (0.9, [])])
def test_boxes_that_were_all_scaled(project, label_format, factor, rules):
    def scaled(i):
        left, top, right, bottom = corners(i)
        return left, top, left + factor * (right - left), top + factor * (bottom - top)

    for i in ALL:
        write_photo(f"old/images/{i}.png", (SIDE, SIDE))
    write_label("old", label_format, corners)
    write("old/labelguard.yaml", "classes: [sky, cat]\n")
    shutil.copytree("old", "new")
    write_label("new", label_format, scaled)
    findings = said(diff(project))
    assert [rule for rule, _ in findings] == rules
    assert all("0.25 times as wide" in message for _, message in findings)


def test_masks_that_were_saved_over_their_images(project):
    for i in ALL:
        write_photo(f"old/images/{i}.jpg", (SIDE, SIDE))
    write_label("old", "masks", corners)
    edit(Path("old/masks").iterdir(), lambda mask: mask * 255)
    shutil.copytree("old", "new")
    Image.open("new/masks/3.png").save("new/images/3.jpg", quality=95)
    findings = said(diff(project, "--n-classes", 2, "--set", "threshold=127"))
    assert [rule for rule, _ in findings] == ["mask-as-image"]


def test_one_mask_over_nearly_the_same_ones_passes(project):
    write_label("old", "masks", lambda i: (2 + i % 2, 2 + i // 2 % 2, 33 + i // 4 % 2, 33 + i // 8))
    write_label("new", "masks", lambda i: (2, 2, 33, 33))
    assert said(diff(project, "--n-classes", 2)) == []


def test_one_mask_over_a_small_split(project):
    for root, in_val in (("old", corners), ("new", lambda i: corners(0))):
        write_label(f"{root}/train", "masks", mirrored)
        write_label(f"{root}/val", "masks", in_val, count=5)
    assert [rule for rule, _ in said(diff(project, "--n-classes", 2))] == ["bulk-misplace"]


def test_masks_that_were_mirrored_and_touched_up_under_another_numbering(project):
    write_label("old", "masks", corners)
    write_label("new", "masks", mirrored)
    edit(Path("new/masks").iterdir(), lambda mask: (mask | np.eye(SIDE, k=SIDE - 3, dtype="uint8")) * 255)
    write("old/labelguard.yaml", "n_classes: 2\n")
    write("new/labelguard.yaml", "n_classes: 2\nremap: {255: 1}\n")
    assert [rule for rule, _ in said(diff(project))] == ["bulk-misplace"]


def test_two_halves_that_changed_their_numbers_are_not_called_mirrored(project):
    for i in ALL:
        halves = np.zeros((SIDE, SIDE), "uint8")
        halves[i:30] = np.repeat([1, 2], SIDE // 2)
        write(f"old/masks/{i}.png", halves)
        write(f"new/masks/{i}.png", halves[:, ::-1])
    assert [rule for rule, _ in said(diff(project, "--n-classes", 3))] == ["bulk-relabel"]


def test_an_image_that_was_replaced_among_linked_ones(project):
    write_label("old", "masks", corners)
    write_label("new", "masks", corners)
    Path("new/images").mkdir()
    for i in ALL:
        write(f"old/images/{i}.png", np.full((SIDE, SIDE, 3), i, "uint8"))
        Path(f"new/images/{i}.png").hardlink_to(f"old/images/{i}.png")
    assert diff(project, "--n-classes", 2)["summary"]["changed"] == 0
    Path("new/images/5.png").unlink()
    write("new/images/5.png", np.full((SIDE, SIDE, 3), 200, "uint8"))
    assert diff(project, "--n-classes", 2)["summary"]["changed"] == 1
