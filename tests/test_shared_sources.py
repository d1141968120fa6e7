"""Leaks that names show: augmented copies, and groups."""

import pytest
from support import stripes, write, write_photo

from labelguard import ScanError, scan


def leaks(train, val, **settings):
    for split, stems in {"train": train, "val": val}.items():
        for stem in stems:
            write_photo(f"data/images/{split}/{stem}.jpg")
            write(f"data/masks/{split}/{stem}.png", stripes([0, 1]))
    findings = scan("data", n_classes=2, **settings).findings
    assert {finding.rule for finding in findings} <= {"split-leak"}
    return [finding.message for finding in findings]


@pytest.mark.parametrize(
    ("train", "val"),
    [
        (["7", "7_flip"], "7_r180"),
        (["cat_hflip"], "cat"),
        (["IMG_7_aug_0", "IMG_7_aug_1"], "IMG_7_aug_2"),
        (["a7-rot90-blur"], "a7_flipLR"),
        (["a7_90", "a7_180"], "a7_270"),
        (["flipped_7"], "7"),
        (["im0"], "im0 - Copy"),
        (["cat - Copy - Copy"], "cat - Copy (2)"),
        (["im0 copy"], "im0 copy 2"),
        (["Copy of cat"], "cat (copy)"),
        (["aug_3_img7"], "img7"),
        (["a7_flip_jpg.rf.aa"], "a7_jpg.rf.bb"),
    ],
)
def test_augmented_copies(train, val):
    (message,) = leaks([*train, "other"], [val, "lone"])
    assert "1 of 2 images in val" in message and f"val/{val}.jpg" in message


@pytest.mark.parametrize(
    ("train", "val"),
    [
        (["a_1", "a_2", "a_90"], ["a_180", "a_3"]),
        (["scene1_0_90", "scene1_0_360", "scene1_0_450"], ["scene1_0_180"]),
        (["c3_r89", "c3_r90"], ["c3_r180"]),
        (["apple_rot_1", "aug_1", "blur_1", "carrot1"], ["apple_rot_2", "aug_2", "noise_1", "car", "1"]),
        (["1", "1_flip", "2", "2_flip"], ["1", "2"]),
        (["1", "1_flip"], ["2", "2_flip"]),
        (["1_jpg.rf.aa", "2_jpg.rf.bb"], ["1_jpg.rf.cc"]),
        (["im0", "im0 (1)", "hard_copy_1", "copy_1", "micros"], ["im0 (2)", "hard_copy_2", "microscopy"]),
    ],
    ids=[
        "numbers",
        "offsets",
        "rows",
        "words",
        "a count for each split",
        "split first",
        "equal names",
        "copy",
    ],
)
def test_names_that_show_no_copy(train, val):
    assert leaks(train, val) == []


def exported(numbers, copies, mark):
    return [f"{number}_jpg.rf.{mark}{copy}" for number in numbers for copy in range(copies)]


def test_copies_of_an_export():
    (message,) = leaks(exported(range(5), 3, "a"), exported([4, 5, 6], 1, "b"))
    assert "1 of 3 images in val" in message


@pytest.mark.parametrize(("val", "count"), [([4, 5, 6], 0), ([3, 4, 5], 1)])
def test_where_pictures_share_names_only_most_of_a_split_counts(val, count):
    train = exported(range(5), 3, "a") + exported([0], 3, "c")
    assert len(leaks(train, exported(val, 1, "b"))) == count


def test_groups():
    train, val = ["north-1", "north-2", "south-1"], ["east-1", "south-2", "south-3", "still"]
    assert leaks(train, val) == []
    (message,) = leaks(train, val, group="{group}-*")
    assert message.startswith("2 of 4 images in val are from a group that is also in train: south.")
    assert "fits no name" in leaks(train, val, group="{group}-*.jpg")[0]
    with pytest.raises(ScanError, match="must be a pattern with"):
        leaks(train, val, group="*-*")


def test_a_pattern_that_misses_a_whole_split():
    (message,) = leaks(["v1_frame1", "v2_frame1"], ["v1-frame2"], group="{group}_frame*")
    assert "fits no name in val, such as v1-frame2" in message


def test_a_group_may_be_a_folder():
    assert "ann" in leaks(["ann/1", "bob/2"], ["ann/3", "eve/4"], group="{group}/*")[0]


def test_coco_files_without_their_images():
    for split, name in {"train": "7_flip.jpg", "val": "7.jpg"}.items():
        box = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5], "area": 25, "iscrowd": 0}
        images = [{"id": 1, "file_name": name, "width": 40, "height": 24}]
        categories = [{"id": 1, "name": "cat"}]
        write(f"data/{split}.json", {"images": images, "categories": categories, "annotations": [box]})
    assert [finding.rule for finding in scan("data").findings] == ["split-leak"]


def test_a_baseline_hides_only_the_known_images(project):
    leaks(["a-1", "b-1"], ["a-2"])
    command = ("scan", "data", "--n-classes", 2, "--set", "group={group}-*", "--strict")
    project.run(*command, "--write-baseline", "known.json")
    assert project.run(*command, "--baseline", "known.json").status == 0
    leaks([], ["b-2"])
    assert project.run(*command, "--baseline", "known.json").status == 1
