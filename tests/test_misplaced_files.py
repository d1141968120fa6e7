"""When a named file is not there, the finding says where it is."""

import pytest
from support import VOC_SIZE, found, stripes, write, write_pairs, write_photo

from labelguard import ScanError, scan

BOX = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
MASK = stripes([0, 1])


def coco(*names):
    box = {"category_id": 1, "bbox": [1, 1, 5, 5], "area": 25, "iscrowd": 0}
    return {
        "images": [
            {"id": i, "file_name": name, "width": 40, "height": 24} for i, name in enumerate(names, 1)
        ],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{**box, "id": i, "image_id": i} for i in range(1, len(names) + 1)],
    }


def xml(name):
    cat = f"<object><name>cat</name>{BOX}</object>"
    return f"<annotation>{VOC_SIZE}<filename>{name}</filename>{cat}</annotation>"


def messages(report, rule="missing-file"):
    return [finding.message for finding in report.findings if finding.rule == rule]


@pytest.mark.parametrize(
    ("stored", "clause"),
    [
        ("valid/images/b.jpg", ", though there is data/valid/images/b.jpg"),
        ("valid/B.JPG", ", though there is data/valid/B.JPG: they differ in letter case"),
        ("valid/b.png", ", though there is data/valid/b.png"),
        ("train/b.jpg", ", though there is data/train/b.jpg: that is in another split"),
        ("valid/previews/b.jpg", ""),
    ],
)
def test_coco(stored, clause):
    write_photo("data/valid/a.jpg")
    write_photo(f"data/{stored}")
    write("data/valid/_annotations.coco.json", coco("a.jpg", "b.jpg"))
    report = scan("data", label_format="coco")
    assert found(report) == [("missing-file", "_annotations.coco.json")]
    assert messages(report) == [f"names the image b.jpg, which is not in data/valid{clause}"]


@pytest.mark.parametrize(
    ("stored", "clause"),
    [
        ("JPEGImages/B.jpg", ", though there is data/JPEGImages/B.jpg: they differ in letter case"),
        ("JPEGImages/IMG_7.jpg", ", though there is data/JPEGImages/IMG_7.jpg"),
        ("unsorted/b.jpg", ", though there is data/unsorted/b.jpg"),
        ("SegmentationClass/b.png", ""),
    ],
)
def test_voc_xml(stored, clause):
    write_photo("data/JPEGImages/a.jpg")
    write("data/Annotations/a.xml", xml("a.jpg"))
    write("data/Annotations/b.xml", xml("IMG_7.jpg"))
    write_photo(f"data/{stored}")
    assert messages(scan("data", label_format="voc-xml"), "orphan-label") == [f"has no image{clause}"]


def test_labelme():
    write_photo("data/photos/A.jpg")
    shapes = [{"label": "cat", "points": [[1, 1], [9, 9]], "shape_type": "rectangle"}]
    write(
        "data/a.json",
        {"shapes": shapes, "imageData": None, "imagePath": "a.jpg", "imageHeight": 24, "imageWidth": 40},
    )
    report = scan("data")
    assert found(report) == [("missing-file", "a.json")]
    assert "data/photos/A.jpg: they differ in letter case" in messages(report)[0]


@pytest.mark.parametrize(
    ("row", "ending"),
    [
        ("S1", "data/images/s1.jpg: they differ in letter case"),
        ("images/s1.JPG masks/s1.png", "data/images/s1.jpg: they differ in letter case"),
        ("images/s1.jpg Masks/s1.png", "data/masks/s1.png: they differ in letter case"),
        ("images/s1.jpg labels/s1.png", "though there is data/masks/s1.png"),
        ("images/s1.png masks/s1.png", "though there is data/images/s1.jpg"),
        ("s9", "is not in the dataset"),
    ],
)
def test_lists(row, ending):
    write_pairs(MASK, 2)
    write("data/train.txt", row if " " not in row else f"images/s0.jpg masks/s0.png\n{row}")
    report = scan("data", n_classes=2, lists="train.txt")
    assert found(report) == [("missing-file", "train.txt")] and messages(report)[0].endswith(ending)


@pytest.mark.parametrize(
    ("train", "listed", "ending"),
    [
        ("train.txt", "/content/images/train/a.jpg", "though there is data/images/train/a.jpg"),
        ("train.txt", "./images/train/A.jpg", "data/images/train/a.jpg: they differ in letter case"),
        ("lists/train.txt", "", "though there is data/train.txt"),
        ("Images/train", "", "data/images/train: they differ in letter case"),
    ],
)
def test_a_trainers_splits(train, listed, ending):
    for split in ("train", "val"):
        write_photo(f"data/images/{split}/a.jpg")
        write(f"data/labels/{split}/a.txt", "0 .5 .5 .2 .2\n")
    write("data/train.txt", listed)
    write("data/data.yaml", f"train: {train}\nval: images/val\nnames: [cat]")
    report = scan("data")
    assert [rule for rule, _ in found(report)] == ["missing-file"] and messages(report)[0].endswith(ending)


def test_voc_lists_without_images():
    for name in "ab":
        write(f"data/SegmentationClassAug/{name}.png", MASK)
    rows = [f"/JPEGImages/{name}.jpg /SegmentationClassAug/{name}.png" for name in "ab"]
    write("data/ImageSets/Segmentation/train_aug.txt", "\n".join(rows))
    assert found(scan("data", n_classes=2)) == []
    write("data/ImageSets/Segmentation/val.txt", "c")
    assert messages(scan("data", n_classes=2)) == ["names c, which has no label"]
    asked = scan("data", n_classes=2, lists="ImageSets/Segmentation/train_aug.txt")
    assert [text.endswith("no image at all was found") for text in messages(asked)] == [True, True]


@pytest.mark.parametrize(
    "path",
    [
        "..\\..\\label-studio\\media\\upload\\5\\{}",
        "/data/upload/5/0a1b2c3d-{}",
        "/data/local-files/?d=photos%2F{}",
        "images\\{}",
    ],
)
def test_an_export_with_its_tools_paths_pairs_by_name_on_request(path):
    for name in ("a.jpg", "b.jpg"):
        write_photo(f"data/images/{name}")
    write("data/result.json", coco(path.format("a.jpg"), path.format("b.jpg")))
    plain = scan("data")
    assert {rule for rule, _ in found(plain)} == {"missing-file"}
    assert "upload" not in path or "pass --images images" in messages(plain)[0]
    report = scan("data", images="images")
    assert found(report) == [] and report.summary.images == 2
    write("data/result.json", coco(path.format("a.jpg"), path.format("gone.jpg")))
    assert found(scan("data", images="images")) == [("missing-file", "result.json")]


def test_two_paths_of_one_name_are_not_paired_by_it():
    write_photo("data/images/a.jpg")
    write("data/result.json", coco("/one/a.jpg", "/two/a.jpg"))
    assert found(scan("data", images="images")) == [("missing-file", "result.json")]


def test_a_coco_split_without_its_images():
    write_photo("data/val2017/a.jpg")
    for split, name in {"val": "a.jpg", "train": "b.jpg", "test": "c.jpg"}.items():
        write(f"data/annotations/instances_{split}2017.json", coco(name))
    assert found(scan("data")) == [("missing-file", "instances_train2017.json")]
    assert found(scan("data", images="val2017")) == []
    assert found(scan("data", images="**/*.jpg")) == [("missing-file", "instances_train2017.json")]
    write_photo("data/train2017/b.jpg")
    assert found(scan("data", exclude=["train2017"])) == []


def test_a_coco_file_of_images_alone():
    alone = {"images": coco("b.jpg")["images"]}
    write("data/unlabeled.json", alone)
    with pytest.raises(ScanError, match="lists images and no annotations"):
        scan("data")
    write("data/instances_val.json", coco("a.jpg"))
    write("data/test.json", alone)
    report = scan("data")
    assert found(report) == [] and "unlabeled.json lists only images" in str(report)
    write("data/train.json", alone)
    assert found(scan("data")) == [("malformed", "train.json")]


def test_annotations_under_another_key_are_not_excused():
    write("data/instances_val.json", coco("a.jpg"))
    document = coco("b.jpg")
    document["annotation"] = document.pop("annotations")
    write("data/more.json", document)
    assert found(scan("data")) == [("malformed", "more.json")]
