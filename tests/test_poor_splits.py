"""What each split gives the loss, held against the others: the faults, and their honest twins."""

import json
from pathlib import Path

import pytest
from support import VOC_SIZE, stripes, write, write_photo

from labelguard import scan

ERROR, WARNING = [("sparse-split", "error")], [("sparse-split", "warning")]
EMPTY = [("blank-split", "error")]
BOX = [4, 4, 8, 8]
SCENE, ORGANS = [0, 1, 2, 3, 4, 5], [0] * 12 + [1, 2, 3, 4, 5]


def levels(path="data", **settings):
    return sorted({(finding.rule, finding.severity) for finding in scan(path, **settings).findings})


def masks(**splits):
    for split, its_masks in splits.items():
        for i, values in enumerate(its_masks):
            write(f"data/masks/{split}/{split}{i}.png", stripes(values))


def yolo(split, images):
    for i, classes in enumerate(images):
        write(f"data/labels/{split}/{split}{i}.txt", "".join(f"{c} .{c + 3} .5 .2 .2\n" for c in classes))


def coco(split, images, boxes=None, names=None):
    objects = [(i, c) for i, classes in enumerate(images) for c in classes]
    document = {
        "images": [
            {"id": i, "file_name": names[i] if names else f"{split}{i}.jpg", "width": 40, "height": 24}
            for i in range(len(images))
        ],
        "categories": [{"id": c, "name": name} for c, name in enumerate(["cat", "dog", "horse"])],
        "annotations": [
            {"id": n, "image_id": i, "category_id": c, "area": 9, "iscrowd": 0}
            | {"bbox": boxes[i] if boxes else [BOX[0] + c, *BOX[1:]]}
            for n, (i, c) in enumerate(objects, 1)
        ],
    }
    return write(f"data/{split}.json", document)


def voc(split, images, box=(4, 4, 12, 12)):
    def entry(c):
        moved = box[0] + c, box[1], box[2] + c, box[3]
        sides = "".join(f"<{tag}>{n}</{tag}>" for tag, n in zip(("xmin", "ymin", "xmax", "ymax"), moved))
        return f"<object><name>{['cat', 'dog', 'horse'][c]}</name><bndbox>{sides}</bndbox></object>"

    for i, classes in enumerate(images):
        objects = "".join(map(entry, classes))
        write(f"data/Annotations/{split}{i}.xml", f"<annotation>{VOC_SIZE}{objects}</annotation>")
    write(f"data/ImageSets/Main/{split}.txt", "".join(f"{split}{i}\n" for i in range(len(images))))


def singles(count, blank=0):
    return [[i % 3] for i in range(count)] + [[]] * blank


@pytest.mark.parametrize("writer", [yolo, coco, voc])
@pytest.mark.parametrize(
    ("train", "val", "expected"),
    [
        (singles(3, 57), singles(15), ERROR),
        (singles(60), singles(1, 14), ERROR),
        (singles(60), [[0]] * 15, ERROR),
        (singles(15, 45), singles(15), WARNING),
        (singles(18, 200), singles(15), WARNING),
        (singles(3, 200), singles(15, 20), WARNING),
        ([[0, 1, 2]] + [[]] * 29, [], WARNING),
        (singles(30, 30), singles(15), []),
        (singles(3, 57), singles(1, 14), []),
        (singles(3, 3), singles(2), []),
        (singles(60), [[0]] * 5, []),
    ],
    ids=[
        *("train lost", "val lost", "val of one class", "added backgrounds", "very many backgrounds"),
        *("anomalies", "all on one image", "half backgrounds", "rare objects", "tiny", "a short clip"),
    ],
)
def test_objects(writer, train, val, expected):
    writer("train", train)
    if val:
        writer("val", val)
    assert levels(n_classes=3) == expected


@pytest.mark.parametrize(
    ("train", "val", "expected"),
    [
        ([SCENE] * 16 + [[0]] * 24, [SCENE] * 12, ERROR),
        ([SCENE] * 16 + [[5]] * 24, [SCENE] * 12, ERROR),
        ([SCENE] * 16 + [[0]] * 12 + [[0, 1]] * 12, [SCENE] * 12, ERROR),
        ([SCENE] * 40, [[0, 1]] * 4, ERROR),
        ([ORGANS] * 40, [[0, 1]] * 12, ERROR),
        ([ORGANS] * 2 + [[0]] * 38, [ORGANS] * 12, ERROR),
        ([[0, 1]] * 40, [[0, 1]] * 12, [("unused-class", "error")]),
        ([SCENE] * 4 + [[0]] * 36, [SCENE] + [[0]] * 9, ERROR),
        ([ORGANS] * 10 + [[0]] * 30, [ORGANS] * 12, WARNING),
        ([ORGANS] + [[0]] * 11, [], WARNING),
        ([[0, 1]] * 8, [[0, 1]] * 3, [("unused-class", "warning")]),
        ([ORGANS] * 16 + [[0]] * 24, [ORGANS] * 12, []),
        ([[0, c] for c in range(1, 6)] + [[0]] * 60, [], []),
        ([SCENE] * 36 + [[0]] * 4, [SCENE] * 12, []),
        ([SCENE] + [[0]] * 30, [], WARNING),
    ],
    ids=[
        *("blank scenes", "filled scenes", "divided scenes", "binarized scenes", "binarized organs"),
        *("lost organs", "all binarized", "both blank", "added backgrounds", "all or nothing", "subset"),
        *("empty slices", "rare defects", "a few plain tiles", "one scene"),
    ],
)
def test_masks(train, val, expected):
    masks(train=train, val=val)
    assert levels(n_classes=6) == expected


def test_a_split_that_lacks_one_class_of_three_only_warns():
    masks(train=[[0, 1, 2]] * 30, val=[[0, 1]] * 10)
    assert levels(n_classes=3) == WARNING


@pytest.mark.parametrize("writer", [coco, voc])
@pytest.mark.parametrize(
    ("full", "empty", "expected"),
    [("val", "train", EMPTY), ("train", "val", EMPTY), ("train", "test", []), ("trainval", "val", [])],
)
def test_an_empty_file_or_list(writer, full, empty, expected):
    writer(full, singles(6))
    writer(empty, [])
    assert levels() == expected
    assert levels(unlabeled_splits=[empty]) == []


def test_an_empty_validation_list_beside_trainval():
    voc("train", singles(6))
    voc("val", [])
    write("data/ImageSets/Main/trainval.txt", Path("data/ImageSets/Main/train.txt").read_text())
    assert levels() == []


def test_a_coco_file_without_images_on_its_own():
    assert levels(coco("annotations", [])) == [("no-objects", "error")]


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("masks/train", EMPTY),
        ("masks/training/city", EMPTY),
        ("masks/test", []),
        ("masks/valid", []),
        ("runs/train", []),
    ],
)
def test_an_empty_folder(folder, expected):
    masks(val=[[0, 1]] * 3)
    Path("data", folder).mkdir(parents=True)
    assert levels(n_classes=2) == expected
    write(f"data/{folder}/.gitkeep", "")
    assert levels(n_classes=2) == expected
    assert levels(n_classes=2, labels="masks/val") == []


def test_an_excluded_split_is_not_empty():
    masks(train=[[0, 1]] * 3, val=[[0, 1]] * 3)
    assert levels(n_classes=2, exclude=["masks/train/*"]) == []


@pytest.mark.parametrize(("second", "expected"), [([1], [("ambiguous-pair", "error")]), ([0], [])])
def test_coco_images_that_share_a_file(second, expected):
    coco("train", [[0], second, [1, 2]], names=["a.jpg", "a.jpg", "b.jpg"])
    assert levels() == expected


@pytest.mark.parametrize(("width", "expected"), [(0.5, [("tiny-box", "error")]), (1, [])])
@pytest.mark.parametrize("label_format", ["coco", "voc-xml", "labelme"])
def test_boxes_of_less_than_a_pixel(label_format, width, expected):
    if label_format == "coco":
        coco("train", singles(6), [[4, 4, width, 8]] * 6)
    elif label_format == "voc-xml":
        voc("train", singles(6), (4, 4, 4 + width, 12))
    else:
        shape = {"label": "cat", "shape_type": "rectangle", "points": [[4, 4], [4 + width, 12]]}
        for i in range(6):
            write(f"data/{i}.json", {"version": "5", "shapes": [shape], "imagePath": "", "imageData": None})
    assert levels(rules={"missing-file": "off"}) == expected


@pytest.mark.parametrize(
    ("inside", "leaving", "reading"),
    [
        ([6, 6, 8, 8], [34, 12, 10, 8], "a center and a size"),
        ([2, 2, 10, 10], [24, 4, 38, 12], "two corners"),
        ([0, 0, 10, 10], [34, 12, 10, 8], None),
    ],
)
def test_coco_boxes_in_another_format(inside, leaving, reading):
    file = coco("train", singles(12), [inside] * 7 + [leaving] * 5)
    for path in ("data", file):
        errors = [finding for finding in scan(path).findings if finding.severity == "error"]
        said = [(finding.rule, finding.message.rpartition("fit as ")[2]) for finding in errors]
        assert said == ([("corner-boxes", reading)] if reading else [])


@pytest.mark.parametrize(
    "images", [{"images": singles(3, 57)}, {"images": []}, {"images": singles(6), "names": ["a.jpg"] * 6}]
)
def test_drop_hides_none_of_them(project, images):
    coco("train", **images)
    coco("val", singles(15))
    assert project.run("fix", "data", "--drop", "--out", "fixed").status == 1


@pytest.mark.parametrize(("empty", "expected"), [(14, ERROR), (0, [])])
def test_missing_and_empty_labels_add_up(empty, expected):
    yolo("train", singles(16 - empty, empty))
    yolo("val", singles(10))
    for split, count in {"train": 30, "val": 10}.items():
        for i in range(count):
            write_photo(f"data/images/{split}/{split}{i}.jpg")
    assert levels(n_classes=3) == [*expected, ("unlabeled-image", "warning")]


@pytest.mark.parametrize(("objects", "expected"), [(12, ERROR), (4, [])])
def test_all_objects_on_one_image(objects, expected):
    coco("train", [[0] * objects] + [[]] * 11)
    assert levels(rules={"duplicate-row": "off", "unused-class": "off"}) == expected


VARIED = [[0] * i + [1, 2] for i in range(1, 7)]


@pytest.mark.parametrize(
    ("train", "val", "expected"),
    [(VARIED[:1] * 12, VARIED, ERROR), (VARIED[:1] * 12, VARIED[:1] * 6, []), (VARIED * 2, VARIED, [])],
    ids=["copies", "a fixed camera", "varied"],
)
def test_copies_of_one_mask(train, val, expected):
    masks(train=train, val=val)
    assert levels(n_classes=3) == expected


@pytest.mark.parametrize(("val", "severity"), [([[2]] * 8, "error"), ([[0, 2]] * 8, "warning")])
def test_a_split_of_untrained_classes_alone(val, severity):
    yolo("train", [[0], [1]] * 8)
    yolo("val", val)
    assert levels(n_classes=3) == [("untrained-class", severity)]


def test_the_advice_for_anomaly_detection():
    masks(train=[[0]] * 30, val=[[0, 1]] * 6 + [[0]] * 4)
    assert levels(n_classes=2) == EMPTY
    assert levels(n_classes=2, unlabeled_splits=["train", "test"]) == []


def with_fields(file, **fields):
    document = json.loads(Path(file).read_text())
    for annotation in document["annotations"]:
        annotation.update(fields)
    write(file, document)


@pytest.mark.parametrize(("bare", "expected"), [("val", [("outline-mismatch", "error")]), ("test", [])])
def test_a_split_without_outlines(bare, expected):
    with_fields(coco("train", singles(9)), segmentation=[[4, 4, 12, 4, 12, 12]])
    with_fields(coco(bare, singles(6)), segmentation=[])
    assert levels() == expected


@pytest.mark.parametrize("label_format", ["yolo", "coco"])
@pytest.mark.parametrize(("visibility", "expected"), [(0, [("no-objects", "error")]), (2, [])])
def test_keypoints_that_are_all_absent(label_format, visibility, expected):
    if label_format == "coco":
        with_fields(coco("train", singles(6)), keypoints=[0, 0, 0, 5, 5, visibility], num_keypoints=1)
        assert levels() == expected
        return
    for i in range(6):
        write(f"data/labels/{i}.txt", f"0 .5 .5 .2 .2 0 0 0 .5 .5 {visibility}\n")
    assert levels(n_classes=1, kpt_shape=[2, 3]) == expected


@pytest.mark.parametrize(
    ("file", "text", "listed", "expected"),
    [
        ("data.yaml", "train: train.txt\nval: val.txt\nnames: [cat]\n", "txt", [("malformed", "error")]),
        ("obj.data", "classes = 1\ntrain = train.txt\nvalid = val.txt\n", "txt", [("malformed", "error")]),
        ("obj.data", "classes = 1\nvalid = val.txt\n", "jpg", [("malformed", "error")]),
        ("obj.data", "classes = 1\ntrain = train.txt\nvalid = val.txt\n", "jpg", []),
    ],
)
def test_a_trainer_that_is_led_to_no_training_image(file, text, listed, expected):
    for split, extension in {"train": listed, "val": "jpg"}.items():
        write_photo(f"obj/{split}0.jpg")
        write(f"obj/{split}0.txt", "0 .5 .5 .2 .2\n")
        write(f"{split}.txt", f"./obj/{split}0.{extension}\n")
    assert levels(".", config=write(file, text)) == expected
