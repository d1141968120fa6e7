"""A split means the same in every format, by whatever name it goes."""

from itertools import permutations

import pytest
from support import found, stripes, write, write_pairs, write_photo

from labelguard import scan
from labelguard._model.splits import Memberships, usual_split


def as_coco(split):
    write_photo("data/images/a.jpg")
    box = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 9], "area": 81, "iscrowd": 0}
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 40, "height": 24}],
        "annotations": [box],
        "categories": [{"id": 1, "name": "bolt"}],
    }
    write(f"data/annotations/instances_{split}.json", document)
    return {}


def as_list(split):
    write_pairs(stripes([0, 1]), 1)
    write(f"data/splits/{split}.txt", "s0\n")
    return {"n_classes": 2, "lists": ["splits/*.txt"]}


def as_folders(split):
    write(f"data/{split}/images/a.jpg", write_photo("original.jpg").read_bytes())
    write(f"data/{split}/masks/a.png", stripes([0, 1]))
    return {"n_classes": 2}


@pytest.mark.parametrize("write_split", [as_coco, as_list, as_folders])
@pytest.mark.parametrize(
    ("splits", "leaks"),
    [
        ("train trainval", 0),
        ("training trainval", 0),
        ("trainval validation", 0),
        ("trainval test", 1),
        ("train val", 1),
        ("train trainval val", 1),
    ],
)
def test_one_image_in_several_splits(write_split, splits, leaks):
    for split in splits.split():
        settings = write_split(split)
    assert [rule for rule, _ in found(scan("data", **settings))] == ["split-leak"] * leaks


@pytest.mark.parametrize("order", list(permutations(["train", "val", "trainval"])))
def test_trainval_hides_no_leak_in_any_order(order):
    memberships = Memberships()
    earlier = [memberships.add("a.jpg", split) for split in order]
    assert list(filter(None, earlier)) in (["train"], ["val"])


@pytest.mark.parametrize(
    ("name", "usual"),
    [("Tr", "train"), ("trainval", "train"), ("dev", "val"), ("Ts", "test"), ("test_b", "test")],
)
def test_where_a_merge_puts_a_split(name, usual):
    assert usual_split(name) == usual
