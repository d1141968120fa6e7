"""A test split may go without masks, but never in silence."""

import pytest
from support import found, stripes, write, write_photo

from labelguard import scan


def build(split, images, masks):
    for i in range(images):
        write_photo(f"data/{split}/images/{split}{i}.jpg")
    for i in range(masks):
        write(f"data/{split}/masks/{split}{i}.png", stripes([0, 1]))


@pytest.mark.parametrize("masks", [5, 2])
def test_a_split_with_some_masks_warns_of_the_others(masks):
    build("train", 6, 6)
    build("test", 6, masks)
    report = scan("data", n_classes=2)
    assert found(report) == [("partly-labeled", f"test{i}.jpg") for i in range(masks, 6)]
    assert report.ok
    strict = scan("data", n_classes=2, unlabeled_splits=[])
    assert found(strict) == [("missing-label", f"test{i}.jpg") for i in range(masks, 6)]


def test_a_split_without_masks_is_counted_in_a_note():
    build("train", 6, 6)
    build("test", 4, 0)
    report = scan("data", n_classes=2)
    assert found(report) == []
    assert "4 images of test have no label" in str(report)


def test_a_whole_split_needs_no_word():
    build("train", 6, 6)
    build("test", 4, 4)
    report = scan("data", n_classes=2)
    assert found(report) == [] and "no label" not in str(report)


def test_a_list_names_the_split():
    build("all", 8, 6)
    write("data/train.txt", "all0\nall1\nall2\n")
    write("data/test.txt", "all3\nall4\nall5\nall6\n")
    assert found(scan("data", n_classes=2, lists=["train.txt", "test.txt"])) == [
        ("partly-labeled", "all6.jpg")
    ]
