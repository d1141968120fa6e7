"""A verdict depends on the data alone: not on the root's name, nor on the order of paths."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    FAULTY_DATASETS,
    VOC_SIZE,
    found,
    scratch,
    stripes,
    write,
    write_pairs,
    write_photo,
)

from labelguard import ScanError, scan

ROW = "0 .5 .5 .2 .2\n"
BOX = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
XML = f"<annotation>{VOC_SIZE}<object><name>cat</name>{BOX}</object></annotation>"
WORDS = [
    "mask",
    "masks",
    "labels",
    "images",
    "test",
    "train",
    "val",
    "Cityscapes",
    "panoptic",
    "stuff_",
    "gt",
]


def coco(name="a.jpg", width=5):
    box = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, width, 5], "area": 25, "iscrowd": 0}
    image = {"id": 1, "file_name": name, "width": 40, "height": 24}
    return {"images": [image], "categories": [{"id": 1, "name": "cat"}], "annotations": [box]}


def coco_without_its_images():
    write_photo("data/photos/other.jpg")
    write("data/annotations.json", coco())


def coco_splits_that_reuse_names():
    write_photo("data/one/a.jpg")
    write_photo("data/val/a.jpg", (9, 9))
    write("data/ann/instances_val.json", coco())
    write("data/ann/instances_test.json", coco("gone.jpg"))


def masks_with_captions():
    for name in "ab":
        write_photo(f"data/{name}.jpg")
        write(f"data/{name}_mask.png", stripes([0, 1]))
        write(f"data/{name}.txt", "a cat on a mat")
    write("data/labelguard.yaml", "n_classes: 2")


def photos_with_captions():
    write_photo("data/a.jpg")
    write("data/a.txt", "a cat on a mat")
    write("data/labelguard.yaml", "n_classes: 2")


def photos_of_an_unsupported_format():
    write_photo("data/a.jpg")
    write("data/things.json", {"annotations": [{"segments_info": []}]})
    write("data/labelguard.yaml", "n_classes: 2")


def voc_with_a_list():
    for name in "ab":
        write_photo(f"data/JPEGImages/{name}.jpg")
    write("data/Annotations/a.xml", XML)
    write("data/ImageSets/Main/train.txt", "a\nb\n")


def voc_with_a_background():
    for name in "ac":
        write_photo(f"data/JPEGImages/{name}.jpg")
    write("data/Annotations/a.xml", XML)


def yolo_without_any_label_in_val():
    write_photo("data/images/train/a.jpg")
    write_photo("data/images/val/b.jpg")
    write("data/labels/train/a.txt", ROW)
    write("data/classes.txt", "cat")


def yolo_with_a_background_in_val():
    for name in "bc":
        write_photo(f"data/images/val/{name}.jpg")
    write("data/labels/val/b.txt", ROW)
    write("data/classes.txt", "dog")


DATASETS = [
    *FAULTY_DATASETS,
    coco_without_its_images,
    coco_splits_that_reuse_names,
    masks_with_captions,
    photos_with_captions,
    photos_of_an_unsupported_format,
    voc_with_a_list,
    yolo_without_any_label_in_val,
]


def verdict(*paths):
    try:
        report = scan(paths, cache=False)
    except ScanError:
        return None
    return report.summary.labels, report.summary.images, found(report)


@pytest.mark.parametrize("draw", DATASETS)
def test_the_name_of_the_root_changes_nothing(draw):
    draw()
    expected = verdict("data")

    @given(
        st.lists(st.sampled_from([*WORDS, "face", "2017"]), min_size=1, max_size=3), st.sampled_from("-_/")
    )
    def check(words, gap):
        root = "elsewhere/" + gap.join(words)
        os.renames("data", root)
        try:
            assert verdict(root) == expected
        finally:
            os.renames(root, "data")

    check()


@given(st.data())
def test_the_order_of_paths_changes_nothing(data):
    kinds = data.draw(
        st.sampled_from(
            [
                (voc_with_a_list, voc_with_a_background),
                (yolo_without_any_label_in_val, yolo_with_a_background_in_val),
                (coco_without_its_images, coco_splits_that_reuse_names),
            ]
        )
    )
    draws = data.draw(st.lists(st.sampled_from(kinds), min_size=2, max_size=3))
    with scratch():
        roots = [f"part{i}" for i in range(len(draws))]
        for draw, root in zip(draws, roots):
            draw()
            os.rename("data", root)
        together = scan(roots, cache=False)
        assert scan(data.draw(st.permutations(roots)), cache=False) == together
        alone = {(f.rule, f.path) for root in roots for f in scan(root).findings if f.severity == "error"}
        assert alone <= {(f.rule, f.path) for f in together.findings}


def test_a_folder_inside_another_adds_nothing_in_either_order():
    write_pairs(stripes([0, 1]))
    write("data/masks/orphan.png", stripes([0, 1]))
    alone = scan("data", n_classes=2, cache=False)
    for paths in (["data", "data/masks"], ["data/masks", "data"]):
        assert scan(paths, n_classes=2, cache=False) == alone


def test_coco_images_in_a_folder_that_only_sounds_like_masks():
    write_photo("data/face-mask/train/other.jpg")
    write("data/annotations.json", coco())
    assert found(scan("data", label_format="coco")) == [("missing-file", "annotations.json")]


def test_coco_beside_renderings_of_its_images_is_checked_alone():
    write("data/panoptic_val2017/a.png", stripes([0, 1]))
    write("data/annotations.json", coco())
    assert found(scan("data", label_format="coco")) == []


def test_a_coco_file_is_known_by_its_content():
    write_photo("data/a.jpg")
    write("data/instances.json", coco())
    write("data/panoptic_as_boxes.json", coco(width=0))
    assert found(scan("data")) == [("bad-box", "panoptic_as_boxes.json")]


def test_label_format_holds_for_a_file():
    write("rows.lbl", "7 .5 .5 .2 .2\n")
    assert found(scan("rows.lbl", n_classes=1, label_format="yolo")) == [("out-of-range", "rows.lbl")]
    write("a.json", coco())
    assert found(scan("a.json", label_format="voc-xml")) == [("malformed", "a.json")]


def test_a_preset_does_not_force_its_format_on_a_file():
    write("a.xml", XML)
    assert found(scan("a.xml", "voc")) == []


def test_a_split_of_broken_rows_is_checked_when_path_is_the_label_folder():
    write("labels/train/a.txt", ROW)
    write("labels/val/b.txt", "cat")
    assert found(scan("labels", n_classes=1)) == [("malformed", "b.txt")]
