import pytest
from support import VOC_SIZE, found, write

from labelguard import scan

ROW = "0 .5 .5 .1 .1\n"
NOTHING = [("no-objects", "")]
BOX = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"


def findings(path="data", **settings):
    return found(scan(path, rules={"unused-class": "off"}, **settings))


def yolo(**splits):
    for split, rows in splits.items():
        for i, row in enumerate(rows):
            write(f"data/labels/{split}/{split}{i}.txt", row)


def coco(split="train", categories=(1,), **changes):
    box = {"area": 25, "iscrowd": 0} | changes
    pairs = [(image, category) for image in range(6) for category in categories]
    document = {
        "images": [{"id": i, "file_name": f"{i}.jpg", "width": 40, "height": 24} for i in range(6)],
        "categories": [{"id": c, "name": f"c{c}"} for c in categories or (1,)],
        "annotations": [
            {"id": n, "image_id": i, "category_id": c, "bbox": [1 + c, 1, 5, 5]} | box
            for n, (i, c) in enumerate(pairs, 1)
        ],
    }
    return write(f"data/instances_{split}.json", document)


@pytest.mark.parametrize(
    ("splits", "expected"),
    [
        ({"train": [""] * 6}, NOTHING),
        ({"train": [""] * 6, "test": [ROW]}, NOTHING),
        ({"train": [ROW] * 6, "val": [""] * 6}, NOTHING),
        ({"train": [""] * 6, "val": [ROW] + [""] * 20}, NOTHING),
        ({"train": [""] * 3}, NOTHING),
        ({"train": [""]}, []),
        ({"train": [ROW] * 6, "val": [""] * 3}, []),
        ({"train": [ROW] * 6, "test": [""] * 6}, []),
        ({"train": [ROW] + [""] * 20, "val": [""] * 6}, []),
        ({"train": [""] * 6 + ["cat .5 .5 .1 .1"]}, [("malformed", "train6.txt")]),
    ],
)
def test_empty_labels(splits, expected):
    yolo(**splits)
    assert findings(n_classes=1, label_format="yolo") == expected


def test_files_that_are_named_say_nothing_of_their_dataset():
    yolo(train=[""] * 6)
    assert findings([f"data/labels/train/train{i}.txt" for i in range(6)], n_classes=1) == []


@pytest.mark.parametrize(
    ("extension", "content"),
    [
        ("xml", f"<annotation>{VOC_SIZE}</annotation>"),
        (
            "xml",
            f"<annotation>{VOC_SIZE}<object><name>a</name><difficult>1</difficult>{BOX}</object></annotation>",
        ),
        ("json", {"version": "5", "flags": {}, "shapes": [], "imagePath": "a.jpg", "imageData": None}),
    ],
    ids=range(3),
)
def test_other_formats(extension, content):
    for i in range(6):
        write(f"data/{i}.{extension}", content)
    assert [finding for finding in findings() if finding[0] != "missing-file"] == NOTHING


@pytest.mark.parametrize(
    ("changes", "others"),
    [
        ({"categories": ()}, []),
        ({"iscrowd": 1}, []),
        ({"area": 0}, [("annotation-field", "instances_val.json")]),
        ({"ignore": 1}, [("annotation-field", "instances_val.json")]),
    ],
)
def test_a_coco_split_with_nothing_that_loaders_keep(changes, others):
    coco()
    file = coco("val", **changes)
    assert findings() == findings(file) == others + NOTHING


def test_class_zero_under_raw_ids():
    coco(categories=(0,))
    assert findings(category_ids="raw", n_classes=2) == NOTHING
    coco(categories=(0, 1))
    assert findings(category_ids="raw", n_classes=3) == [("background-id", "")]
    assert findings(category_ids="raw", classes=["c0", "c1"]) == findings() == []
