"""What belongs to a dataset inside a project, and what does not."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import found, scratch, with_palette, write, write_photo

from labelguard import ScanError, scan

SIZE = (32, 32)
ROW = "0 .5 .5 .4 .4\n"


def disc(i, radius=9):
    rows, columns = np.indices(SIZE)
    return ((rows - 13 - i % 4) ** 2 + (columns - 13 - i % 5) ** 2 < radius**2).astype("uint8")


def build(patterns, splits=(("train", 12), ("val", 6)), size=SIZE):
    """Write the files of each pattern. The last is that of the labels."""
    *images, label = patterns
    start = 0
    for split, count in splits:
        for i in range(start, start + count):
            for image in images:
                write_photo(image.format(split=split, n=i), size)
            if label:
                write(label.format(split=split, n=i), ROW if label.endswith("txt") else disc(i))
        start += count


def outcome(**more):
    report = scan(".", n_classes=2, **more)
    return [(one.rule, one.path) for one in report.findings], report.summary.labels, report.summary.images


DATASETS = [
    ("data/images/{split}/{n}.jpg", "data/masks/{split}/{n}.png"),
    ("dataset/{split}/x/{n}.png", "dataset/{split}/y/{n}.png"),
    ("{split}/tile_{n}.jpg", "{split}/tile_{n}_mask.png"),
    ("VOCdevkit/VOC2007/JPEGImages/{n}.jpg", "VOCdevkit/VOC2007/SegmentationClass/{n}.png"),
    ("set/{split}/A/{n}.png", "set/{split}/B/{n}.png", "set/{split}/label/{n}.png"),
    ("data/{split}/images/{n}.jpg", "data/{split}/labels/{n}.txt"),
    ("data/obj/{n}.jpg", "data/obj/{n}.txt"),
]
# Each is a pattern of photos, a pattern of plain pictures, and a number of files.
UNRELATED = [
    ("img/{n}.jpg", "", 5),
    ("img_out/{n}.png", "", 5),
    ("docs/images/{n}.png", "", 3),
    ("logo.png", "", 1),
    ("", "plots/loss_curve.png", 1),
    ("", "web/icons/icon_{n}px.png", 30),
    ("results/image/{n}.jpg", "results/mask/{n}.png", 6),
    ("", "predictions/{n}.png", 18),
    ("examples/images/e{n}.jpg", "examples/masks/e{n}.png", 2),
    ("yolov5/data/images/bus.jpg", "", 1),
    ("static/uploads/{n}.jpg", "", 4),
    ("runs/train/exp/train_batch{n}.jpg", "", 3),
]


@settings(max_examples=25, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    dataset=st.sampled_from(DATASETS),
    others=st.lists(st.sampled_from(UNRELATED), min_size=1, max_size=4, unique=True),
    lost=st.sampled_from([None, 0, -1]),
)
def test_unrelated_files_change_no_verdict(dataset, others, lost):
    with scratch():
        build(dataset)
        if lost is not None:
            os.remove(dataset[lost].format(split="train", n=2))
        before = outcome()
        assert bool(before[0]) == (lost is not None) or dataset[-1].endswith("txt")
        for photo, plain, count in others:
            for i in range(count):
                if photo:
                    write_photo(photo.format(n=i), SIZE)
                if plain:
                    write(plain.format(n=i), disc(i, 5) * 255)
        assert outcome() == before


@settings(max_examples=25, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    dataset=st.sampled_from(DATASETS[:5]),
    side=st.sampled_from([0, -1, -2]),
    reach=st.sampled_from([(2,), range(12, 18), range(18)]),
    damage=st.sampled_from(["emptied", "pointer", "resized"]),
)
def test_damage_takes_no_file_out_of_the_scan(dataset, side, reach, damage):
    with scratch():
        build(dataset)
        write("figure.png", disc(0) * 255)
        _, *counts = outcome()
        for i in reach:
            path = Path(dataset[side].format(split="train" if i < 12 else "val", n=i))
            if damage != "resized":
                write(path, b"" if damage == "emptied" else b"version https://git-lfs.github.com/spec/v1\n")
            elif side == -1:
                write(path, disc(i)[:20])
            else:
                write_photo(str(path), (50, 40))
        findings, *after = outcome()
        assert after == counts and len(findings) == len(reach)


def test_a_band_that_some_samples_lack_makes_no_orphans():
    build(["data/images/{n}_rgb.png", "data/masks/{n}.png"])
    build(["data/images/{n}.png", ""], [("", 10)])
    assert outcome() == ([], 18, 28)


def test_another_size_of_the_images_is_no_band():
    build(["data/x/{n}.png", "data/y/{n}.png"])
    build(["data/raw/{n}.png", "data/x_small/{n}.png", ""], size=(20, 20))
    assert outcome() == ([], 18, 18)


@pytest.mark.parametrize("lost", ["data/valid/{n}.jpg", "data/valid/photos/{n}.jpg"])
def test_a_split_in_another_layout_still_needs_its_masks(lost):
    build(["data/train/images/{n}.jpg", "data/train/masks/{n}.png"])
    build([lost, ""], [("", 4)])
    assert [rule for rule, _ in outcome()[0]] == ["missing-label"] * 4


def test_a_picture_elsewhere_is_no_lost_image():
    build(["data/images/{n}.jpg", "data/masks/{n}.png"])
    os.renames("data/images/3.jpg", "unsorted/3.jpg")
    assert outcome()[0] == [("orphan-label", "data/masks/3.png")]


def test_a_second_mask_is_a_second_label_of_its_image():
    build(["data/case ({n}).png", "data/case ({n})_mask.png"])
    write("data/case (4)_mask_1.png", disc(4, 3))
    assert outcome() == ([("ambiguous-pair", "data/case (4).png")], 19, 18)


def test_the_same_masks_in_two_file_types_are_no_question():
    for i in range(8):
        write_photo(f"{i}.jpg", SIZE)
        write(f"{i}.png", with_palette(disc(i), range(6)))
        np.save(f"{i}.npy", disc(i).astype("int32"))
    assert outcome() == ([], 8, 8)


def test_samples_with_two_prefixes_are_no_rivals():
    for prefix in ("left", "right"):
        build([f"images/{prefix}_{{n}}.jpg", f"masks/{prefix}_{{n}}.png"])
    assert outcome() == ([], 36, 36)


def test_an_example_in_another_format_hides_no_dataset():
    build(["data/images/{n}.jpg", "data/labels/{n}.txt"])
    write("data/labels/3.txt", "7 .5 .5 .4 .4\n")
    build(["sample/images/a{n}.jpg", "sample/masks/a{n}.png"], [("", 2)])
    assert ("out-of-range", "3.txt") in found(scan(".", n_classes=2))


def test_names_that_explain_all_need_no_look(monkeypatch):
    build(DATASETS[0])
    monkeypatch.setattr("labelguard._discover.pairing.candidates.Sampler._measure", pytest.fail)
    assert outcome() == ([], 18, 18)


def test_junk_logs_and_dead_links_around_the_dataset_are_not_its_own():
    build(DATASETS[5])
    before = outcome()
    write(".DS_Store", b"")
    write("loss.txt", "1 0.9 0.8 0.7 0.6\n")
    write("venv/pyvenv.cfg", "")
    write("wandb/settings", "")
    os.symlink("/nowhere", "venv/python")
    os.symlink("/nowhere", "wandb/latest-run")
    assert outcome() == before
    os.symlink("/nowhere", "more_data")
    write("data/train/.DS_Store", b"")
    assert set(outcome()[0]) - set(before[0]) == {("unreadable", "more_data"), ("junk-file", None)}


def rules():
    return sorted({rule for rule, _ in outcome()[0]} - {"unused-class"})


@pytest.mark.parametrize(
    ("whole", "lost"),
    [
        (["data/a/images/{n}.jpg", "data/a/masks/{n}.png"], "data/b/Images/b{n}.tif"),
        (["data/a/images/{n}.jpg", "data/a/masks/{n}.png"], "data/b/b/images/{n}.jpg"),
        (["berlin_images/{n}.jpg", "berlin_masks/{n}.png"], "rome_images/{n}.jpg"),
    ],
)
def test_another_part_needs_its_masks(whole, lost):
    build(whole)
    build([lost, ""], [("", 6)])
    assert rules() == ["missing-label"]


def test_an_empty_folder_of_masks_makes_its_images_the_dataset_s():
    build(["a/images/{n}.jpg", "a/masks/{n}.png"], [("", 3)])
    build(["big/set/images/x{n}.jpg", ""])
    assert rules() == []
    write("big/set/masks/.gitkeep", b"")
    assert rules() == ["missing-label"]


def test_a_part_whose_names_do_not_pair_is_not_left_out():
    build(["data/a/images/{n}.jpg", "data/a/masks/{n}.png"])
    for i, word in enumerate(["ash", "elm", "fir", "oak", "yew"]):
        write_photo(f"data/b/foto/{word}.jpg", SIZE)
        write(f"data/b/contorni/{i + 50}.png", disc(i))
    assert rules() == ["missing-label", "orphan-label"]


def test_a_split_that_lost_a_band():
    build(["set/train/A/{n}.png", "set/train/label/{n}.png"], [("", 8)])
    build(["set/val/A/{n}.png", "set/val/B/{n}.png", "set/val/label/{n}.png"], [("", 4)])
    assert [rule for rule, _ in outcome()[0]] == ["missing-file"] * 8


def test_an_example_stands_in_for_no_dataset():
    build(["sample/images/a{n}.jpg", "sample/masks/a{n}.png"], [("", 3)])
    build(["data/set/input/{n}.jpg", ""])
    with pytest.raises(ScanError, match="looks like an example"):
        outcome()
    build(["data/set/input/{n}.jpg", "data/set/output/{n}.png"])
    assert outcome() == ([], 18, 18)


def test_one_of_two_parts_lost_the_labels_of_a_split():
    build(["one/{split}/images/{n}.jpg", "one/{split}/labels/{n}.txt"])
    build(["two/val/images/b{n}.jpg", ""], [("", 3)])
    build(["one/train/images/backgrounds/c{n}.jpg", ""], [("", 2)])
    assert rules() == ["missing-label", "unlabeled-image"]


def test_a_split_that_lost_its_coco_file():
    build(["coco/{split}2017/{n}.jpg", ""], [("train", 1), ("val", 3), ("test", 2)])
    box = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [2, 2, 9, 9], "area": 81, "iscrowd": 0}
    image = {"id": 1, "file_name": "0.jpg", "width": 32, "height": 32}
    export = {"images": [image], "annotations": [box], "categories": [{"id": 1, "name": "cell"}]}
    write("coco/annotations/instances_train2017.json", export)
    assert found(scan(".")) == [("missing-label", "val2017")]


def test_a_model_s_list_of_classes_is_not_the_dataset_s():
    build(DATASETS[5])
    write("cfg/public.names", "".join(f"class{i}\n" for i in range(80)))
    with pytest.raises(ScanError, match="no class map"):
        scan(".")


def test_a_template_s_sample_is_left_out():
    build(DATASETS[3])
    write_photo("datasets/JPEGImages/1.jpg", SIZE)
    write("datasets/SegmentationClass/1.png", disc(0) * 8)
    assert outcome() == ([], 18, 18)


def test_masks_left_over_from_another_dataset_do_not_outrank_labels_that_pair():
    build(["voc/JPEGImages/{n}.jpg", "voc/labels/{n}.txt"])
    for word in ("ash", "elm", "oak"):
        write(f"voc/SegmentationClass/{word}.png", disc(0))
        write(f"voc/SegmentationObject/{word}.png", disc(0))
    assert outcome()[1:] == (18, 18)


def test_a_list_of_names_is_no_label_of_a_plot():
    build(DATASETS[6])
    write("data/obj/labels.txt", "bolt\nnut\n")
    write_photo("runs/detect/train/labels.jpg")
    assert rules() == []


@pytest.mark.parametrize("count", [2, 9])
def test_a_label_beside_its_bands_in_a_folder_for_each_case(count):
    start = "grid/T{n}_2018/T{n}_2018_"
    build([f"{start}{ending}.tif" for ending in ("10m_IR", "10m_RGB", "20m", "60m", "labels")], [("", count)])
    assert outcome() == ([], count, 4 * count)


def test_a_rendering_in_colors_is_not_the_image():
    build(["training/image_2/{n}.png", "training/semantic/{n}.png"])
    for i in range(18):
        write(f"training/semantic_rgb/{i}.png", np.dstack([disc(i) * 90, disc(i), disc(i)]))
    os.remove("training/image_2/4.png")
    assert outcome() == ([("orphan-label", "training/semantic/4.png")], 18, 17)


def test_a_shipped_class_list_does_not_beat_the_dataset_s():
    build(DATASETS[6])
    write("data/coco.names", "".join(f"class{i}\n" for i in range(80)))
    write("data/obj.names", "bolt\n")
    report = scan(".")
    assert report.ok and [one.name for one in report.classes] == ["bolt"]


def test_a_vendored_fixture_in_the_same_format_is_left_out():
    build(DATASETS[5])
    write("trainer/tests/data/labels/a.txt", "7 .5 .5 .4 .4\n")
    assert rules() == [] and "trainer/tests (an example" in str(scan(".", n_classes=2))


def test_the_scenes_that_tiles_were_cut_from_are_checked_too():
    build(["{split}/images/t{n}.png", "{split}/masks/t{n}.png"])
    build(["images/scene{n}.png", "masks/scene{n}.png"], [("", 1)])
    assert outcome() == ([], 19, 19)
