"""What a walk of PATH follows, reports and leaves out."""

import os
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import found, stripes, write, write_faulty_coco, write_pair, write_pairs, write_photo

from labelguard import ScanError, scan
from labelguard._discover.exclusions import Exclusions
from labelguard._discover.patterns import translate

GOOD, BAD = stripes([0, 1]), stripes([0, 1, 9])


def left_out(project):
    document = project.run("scan", "data", "--n-classes", 2, "--format", "json").json
    assert document["findings"] == []
    return [entry.partition(" (")[0] for entry in document["inputs"]["left_out"]]


@pytest.mark.parametrize("name", ["val", "2024.06", "batch.old", "v1.2b"])
def test_a_broken_link_that_may_be_a_folder_is_an_error(name):
    write_pair("train/a", GOOD)
    os.symlink("/not-mounted", f"data/masks/{name}")
    assert found(scan("data", n_classes=2)) == [("unreadable", name)]
    assert found(scan("data", n_classes=2, exclude=[name])) == []


def test_other_broken_links_are_harmless():
    write_photo("data/images/a.jpg")
    write("data/labels/a.txt", "0 .5 .5 .1 .1")
    for name in ("README.md", "LICENSE.txt", "best.pt", ".#notes", ".venv", "node_modules"):
        os.symlink("gone", f"data/{name}")
    assert found(scan("data", n_classes=1)) == []


def test_a_broken_link_to_one_of_several_annotation_files_is_an_error():
    write_faulty_coco()
    before = found(scan("data"))
    os.symlink("gone", "data/train/more.json")
    assert found(scan("data")) == sorted([*before, ("unreadable", "more.json")])


@pytest.mark.parametrize("target", [".", "..", "../.."])
def test_a_link_to_a_folder_above_is_named(project, target):
    write_pairs(GOOD)
    write("other/bad.png", BAD)
    os.symlink(target, "data/masks/up")
    assert left_out(project) == ["data/masks/up"]


def test_a_cache_folder_is_named_if_it_holds_samples(project):
    write_pairs(GOOD)
    write("data/.cache/huggingface/download/masks/s0.png.metadata", "")
    write("data/.venv/lib/logo.png", BAD)
    assert left_out(project) == []
    write("data/.cache/set/masks/a.png", BAD)
    assert left_out(project) == ["data/.cache"]
    assert found(scan("data/.cache", n_classes=2)) == [("out-of-range", "a.png")]


def test_no_labels_names_what_was_left_out():
    write("data/.cache/masks/a.png", GOOD)
    with pytest.raises(ScanError, match=r"Left out: data/\.cache"):
        scan("data", n_classes=2)


def test_folders_that_link_to_each_other_are_followed_once_for_each_link():
    for i in range(6):
        write(f"data/masks/s{i}/m.png", GOOD)
        for j in set(range(6)) - {i}:
            os.symlink(f"../s{j}", f"data/masks/s{i}/to{j}")
    assert scan("data", n_classes=2).summary.labels == 6 + 30


def test_a_chain_of_doubled_links_does_not_multiply():
    write("data/masks/a.png", GOOD)
    write("store/30/bad.png", BAD)
    os.symlink("../../store/0", "data/masks/more")
    for i in range(30):
        os.mkdir(f"store/{i}")
        for name in "xy":
            os.symlink(f"../{i + 1}", f"store/{i}/{name}")
    assert found(scan("data", n_classes=2)) == [("out-of-range", "bad.png")] * 4


def test_a_split_that_is_a_link_to_another_keeps_its_linked_folders():
    write("store/a.png", GOOD)
    os.makedirs("data/masks/train")
    os.symlink("../../../store", "data/masks/train/city")
    os.symlink("train", "data/masks/val")
    for split in ("train", "val"):
        write_photo(f"data/images/{split}/city/a.jpg")
    report = scan("data", n_classes=2)
    assert (found(report), report.summary.labels) == ([], 2)


def test_a_folder_past_the_depth_limit_is_an_error():
    write("data/" + "d/" * 128 + "a.png", BAD)
    write("data/" + "d/" * 140 + "b.png", GOOD)
    assert found(scan("data", n_classes=2)) == [("out-of-range", "a.png"), ("unreadable", "d")]


@pytest.mark.parametrize(
    "name",
    [
        "{3F25-4F89}.png",
        "{x}.png",
        "{a,b}.png",
        "*.png",
        "?.png",
        "a\\b.png",
        "a\tb.png",
        "\udce9.png",
        "{x}/c.png",
    ],
    ids=ascii,
)
def test_a_reported_path_in_exclude_leaves_out_that_file_alone(project, name):
    write("data/masks/good.png", GOOD)
    write(f"data/masks/val/{name}", BAD)
    (reported,) = project.run("scan", "data", "--n-classes", 2, "--format", "files").out.splitlines()
    write("data/masks/val/a.png", BAD)
    write("data/masks/val/y/c.png", BAD)
    report = scan("data", n_classes=2, exclude=[reported])
    assert found(report) == [("out-of-range", "a.png"), ("out-of-range", "c.png")]


SEGMENTS = st.lists(st.sampled_from(["a", "b", "ab", "a.png", "b.PNG", "ba.png"]), min_size=1, max_size=3)
PIECES = st.sampled_from(
    ["a", "b", "ba", "a.png", "b.png", "*b.png", "a*", "?b", "{a,b}.png", "**/ab", "b/**"]
)
ENTRIES = st.lists(PIECES, min_size=1, max_size=3).map("/".join)


@given(st.lists(ENTRIES, max_size=4), st.lists(SEGMENTS.map("/".join), max_size=20))
def test_many_entries_match_as_each_would_alone(entries, paths):
    exclusions = Exclusions([*entries, *(f"unused{i}.*" for i in range(20))], "data", paths)

    def matches(entry, path):
        if "/" not in entry:
            return re.fullmatch(f"(.*/)?{translate(entry)}(/.*)?", path)
        if set(entry).isdisjoint("*?{"):
            return f"{path}/".startswith(f"{entry}/")
        return re.fullmatch(f"{translate(entry)}(/.*)?", path)

    for path in paths:
        assert exclusions.covers(path) == any(matches(entry, path) for entry in entries)


def write_objects(kind, top):
    """Write three samples in each of two splits, which have the same names."""
    for split in ("train", "val"):
        for i in range(3):
            write_photo(f"{top}/images/{split}/{i}.jpg")
            if kind != "coco":
                write(f"{top}/labels/{split}/{i}.txt", "0 .5 .5 .4 .4\n")
        if kind == "coco":
            box = {"category_id": 1, "bbox": [2, 2, 9, 9], "area": 81, "iscrowd": 0}
            document = {
                "images": [{"id": i, "file_name": f"{i}.jpg", "width": 40, "height": 24} for i in range(3)],
                "annotations": [{"id": i + 1, "image_id": i, **box} for i in range(3)],
                "categories": [{"id": 1, "name": "cell"}],
            }
            write(f"{top}/annotations/{split}.json", document)
    if kind == "trainer":
        write(f"{top}/data.yaml", "train: images/train\nval: images/val\nnames: [cell]")
    else:
        write(f"{top}/classes.txt", "cell")


@pytest.mark.parametrize("kind", ["yolo", "trainer", "coco"])
@pytest.mark.parametrize("excluded", ["old", "images/train/1.jpg", "labels/train/1.txt"])
def test_an_excluded_file_stands_only_for_its_own_partner(kind, excluded):
    write_objects(kind, "data")
    if excluded == "old":
        write_objects(kind, "data/old")
    assert found(scan("data", exclude=[excluded])) == []
    os.remove("data/images/val/1.jpg")
    lost = ("missing-file", "val.json") if kind == "coco" else ("orphan-label", "1.txt")
    assert found(scan("data", exclude=[excluded])) == [lost]


@pytest.mark.parametrize("label", ["labels/{}.txt", "masks/{}.png"])
def test_an_excluded_second_set_makes_up_for_no_lost_label(label):
    for i in range(4):
        write_photo(f"data/images/{i}.jpg")
        for path in (label, label.replace("/", "_v2/")):
            write(
                f"data/{path.format(i)}", GOOD if label.endswith("png") else "0 .5 .5 .4 .4\n1 .2 .2 .1 .1\n"
            )
    os.remove(f"data/{label.format(1)}")
    ((rule, _),) = found(scan("data", n_classes=2, exclude=["*_v2"]))
    assert rule in ("missing-label", "unlabeled-image")


@pytest.mark.parametrize("excluded", ["old", "s2.*"])
def test_an_excluded_copy_does_not_explain_a_listed_sample_that_is_gone(excluded):
    write_pairs(GOOD, 4)
    write("data/train.txt", "s0\ns1\ns2\ns3\n")
    if excluded == "old":
        for folder in ("images", "masks"):
            shutil.copytree(f"data/{folder}", f"data/old/{folder}")
    settings = {"n_classes": 2, "lists": ["train.txt"], "exclude": [excluded]}
    assert found(scan("data", **settings)) == []
    os.remove("data/images/s1.jpg")
    os.remove("data/masks/s1.png")
    assert found(scan("data", **settings)) == [("missing-file", "train.txt")]


def test_an_excluded_image_of_a_mask_of_objects():
    for i in range(3):
        write_photo(f"data/JPEGImages/{i}.jpg")
        write(f"data/SegmentationClass/{i}.png", GOOD)
        write(f"data/SegmentationObject/{i}.png", GOOD)
    assert found(scan("data", label_format="instances", exclude=["1.jpg"])) == []


def test_an_excluded_band_is_not_lost():
    for i in range(16):
        write_photo(f"data/images/{i}.png")
        write_photo(f"data/images/{i}_nir.png")
        write(f"data/masks/{i}.png", GOOD)
    assert found(scan("data", n_classes=2, exclude=["4_nir.png"])) == []
    shutil.copytree("data/images", "data/old/images")
    os.remove("data/images/5_nir.png")
    assert found(scan("data", n_classes=2, exclude=["4_nir.png", "old"])) == [("missing-file", "5.png")]


def test_coco_does_not_take_another_splits_images_for_excluded_ones():
    write_objects("coco", "data")
    assert found(scan("data", exclude=["images/val"])) == []


def test_coco_knows_an_excluded_image_behind_a_windows_path():
    write_objects("coco", "data")
    with open("data/annotations/val.json") as file:
        text = file.read().replace('"file_name": "', '"file_name": "C:\\\\up\\\\')
    write("data/annotations/val.json", text)
    assert found(scan("data", images="images", exclude=["images/val/1.jpg"])) == []
