"""Masks whose values are all legal, and that still train a wrong model."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from support import each, found, stripes, with_palette, write, write_pair, write_pairs

from labelguard import scan
from labelguard._config.loading import load_preset

COLORS = np.array([(60, 16, 152), (132, 41, 246), (110, 193, 228)], "uint8")
CLASSES = {i: {"name": name, "color": COLORS[i].tolist()} for i, name in enumerate(["roof", "land", "road"])}
IDS = stripes([0, 1, 2, 1])


def reordered(mask, order, colors=COLORS):
    """Looks like `colors[mask]`, but index i stands for the class order[i]."""
    return with_palette(np.argsort(order)[mask], colors[list(order)])


def read(name):
    return np.array(Image.open(name))


def test_the_minority_that_numbers_its_colors_apart_is_named(project):
    write_pairs(reordered(IDS, (0, 1, 2)))
    write_pair("odd", reordered(IDS, (2, 0, 1)))
    assert found(scan("data", n_classes=3)) == [("palette-mismatch", "odd.png")]
    assert project.run("fix", "data", "--n-classes", 3).status == 1
    assert project.run("fix", "data", "--n-classes", 3, "--out", "fixed").status == 1


def test_declared_colors_outvote_the_majority():
    write_pairs(reordered(IDS, (1, 0, 2)))
    write_pair("right", reordered(IDS, (0, 1, 2)))
    assert found(scan("data", classes=CLASSES)) == each("palette-mismatch")


@pytest.mark.parametrize(
    "other",
    [
        COLORS // 2,
        [(0, 0, 0), (1, 1, 1), (2, 2, 2)],
        [(0, 0, 0)] * 3,
        [(9, 9, 9), (0, 0, 0), (200, 0, 0)],
    ],
    ids=["darker", "a ramp", "all black", "only black in common"],
)
def test_other_colors_for_the_same_ids_are_fine(other):
    write_pairs(with_palette(IDS, [(0, 0, 0), *COLORS[1:]]))
    write_pair("other", with_palette(IDS, other))
    write_pair("blank", with_palette(stripes([0]), [(0, 0, 0), *COLORS[1:]]))
    assert found(scan("data", n_classes=3)) == []
    assert found(scan("data", classes={**CLASSES, 2: {"color": [0, 0, 0]}})) == []


def test_black_and_white_changed_places():
    write_pairs(with_palette(stripes([0, 1]), [(0, 0, 0), (255, 255, 255)]))
    write_pair("odd", with_palette(stripes([1, 0]), [(255, 255, 255), (0, 0, 0)]))
    assert found(scan("data", n_classes=2)) == [("palette-mismatch", "odd.png")]


def test_fix_converts_palette_and_rgb_masks_by_color_and_then_changes_nothing(project):
    write_pairs(COLORS[IDS], 2)
    for turn in range(3):
        write_pair(f"p{turn}", reordered(IDS, np.roll([0, 1, 2], turn)))
    write("labelguard.yaml", {"classes": CLASSES})
    assert project.run("fix", "data", "--out", "fixed").status == 0
    assert all(np.array_equal(read(path), IDS) for path in Path("fixed/masks").iterdir())
    assert {Image.open(path).mode for path in Path("fixed/masks").iterdir()} == {"L"}
    assert "nothing to repair" in project.run("fix", "fixed").out


def test_a_mapping_is_of_the_classes_and_not_of_each_palettes_indices(project):
    for turn in range(3):
        write_pair(f"p{turn}", reordered(IDS, np.roll([0, 1, 2], turn)))
    write("labelguard.yaml", {"classes": CLASSES})
    assert project.run("fix", "data", "--map", "2=1", "--out", "fixed").status == 0
    assert all(np.array_equal(read(path), IDS.clip(max=1)) for path in Path("fixed/masks").iterdir())


def test_a_renumbered_mask_keeps_its_looks(project):
    write_pairs(with_palette(IDS + 1, [(0, 0, 0), *COLORS]))
    assert project.run("fix", "data", "--n-classes", 3, "--out", "fixed").status == 0
    assert np.array_equal(Image.open("fixed/masks/s0.png").convert("RGB"), COLORS[IDS])


def test_palettes_and_class_files_come_before_vocs_colors(project):
    voc = np.array([(0, 0, 0), (0, 128, 0), (128, 0, 0)], "uint8")
    write_pairs(voc[IDS])
    write("data/labelmap.txt", "background:0,0,0::\ndog:0,128,0::\ncat:128,0,0::\n")
    assert project.run("fix", "data", "--n-classes", 3, "--out", "owners").status == 0
    assert np.array_equal(read("owners/masks/s0.png"), IDS)
    Path("data/labelmap.txt").unlink()
    write_pair("indexed", with_palette(IDS, voc))
    assert project.run("fix", "data", "--n-classes", 3, "--out", "fixed").status == 0
    assert np.array_equal(read("fixed/masks/s0.png"), IDS)


@pytest.mark.parametrize("others", [COLORS[IDS], reordered(IDS, (2, 0, 1))], ids=["rgb", "another palette"])
def test_init_takes_its_ids_from_the_palettes_and_hides_nothing(project, others):
    write_pairs(reordered(IDS, (0, 1, 2)), 4, "p")
    write_pairs(others, 3 if isinstance(others, Image.Image) else 6)
    assert project.run("init", "data").status == 0
    assert "read_as" not in yaml.safe_load(Path("labelguard.yaml").read_text())
    assert project.run("scan").status == 1
    assert project.run("fix", "--out", "fixed").status == 0
    assert all(np.array_equal(read(path), IDS) for path in Path("fixed/masks").iterdir())


@pytest.mark.parametrize(("classes", "odd"), [(None, ["c"]), (["bg", "pea", "apple"], ["a", "b", "short"])])
def test_name_files_that_disagree(classes, odd):
    lists = {"a": "apple pea", "b": "apple pea", "short": "apple", "c": "pea"}
    for case, names in lists.items():
        write(f"data/{case}/img.png", COLORS[IDS])
        write(f"data/{case}/label.png", IDS.clip(max=len(names.split())))
        write(f"data/{case}/label_viz.png", COLORS[IDS])
        write(f"data/{case}/label_names.txt", "\r\n".join(["_background_", *names.split(), ""]))
    findings = scan("data", n_classes=3, classes=classes).findings
    assert [(f.rule, f.path) for f in findings] == [
        ("palette-mismatch", f"data/{case}/label.png") for case in odd
    ]


def write_splits(count=9, **ids):
    for split, values in ids.items():
        for i in range(count if split == "train" else 4):
            write(f"data/masks/{split}/{i}.png", stripes(values))


def test_train_ids_converted_twice_in_all_splits_or_in_one():
    table = np.full(256, 255, "uint8")
    table[list(load_preset("cityscapes-labelids").remap)] = list(
        load_preset("cityscapes-labelids").remap.values()
    )
    once = [*range(19), 255]
    write_splits(train=table[once], val=table[once])
    assert found(scan("data", "cityscapes")) == [("converted-twice", "")]
    write_splits(train=once)
    (finding,) = scan("data", "cityscapes").findings
    assert finding.rule == "converted-twice" and "of val" in finding.message


@pytest.mark.parametrize(
    "values", [[255] * 29 + [0, 1, 2], [255] * 20 + [0] * 9 + [1, 2, 4], [0, 1, 2, 4, 255]]
)
def test_sparse_labels_and_subsets_are_not_converted_twice(values):
    write_pairs(stripes(values))
    assert found(scan("data", "cityscapes")) == [("unused-class", "")]


@pytest.mark.parametrize(
    ("values", "count", "first", "rules"),
    [
        ([0, 1, 2, 255], 4, "road", ["shifted-classes"]),
        ([0, 0, 1, 2], 4, "background", ["shifted-classes"]),
        ([0, 1, 2], 20, "road", ["shifted-classes"]),
        ([0, 1, 1, 2], 4, "background", ["unused-class"]),
        ([0, 1, 2, 3, 255], 20, "road", []),
    ],
)
def test_reduce_zero_label_on_ids_that_start_at_zero(values, count, first, rules):
    write_pairs(stripes(values), count)
    report = scan("data", classes=[first, "a", "b"], ignore_index=255, reduce_zero_label=True)
    assert [finding.rule for finding in report.findings] == rules


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ([0, 1, 2, 255], "`n_classes: 3`"),
        ([0, 255], "`n_classes: 2`"),
        ([0, 255] * 60 + [9, 130, 250], "`n_classes: 2`"),
    ],
)
def test_a_class_count_raised_to_fit_255(values, said):
    write_pairs(stripes(values))
    (finding,) = scan("data", n_classes=256).findings
    assert finding.rule == "inflated-classes" and said in finding.message


def test_256_real_classes():
    write_pairs(stripes(range(256)))
    assert found(scan("data", n_classes=256)) == []


@pytest.mark.parametrize(
    ("ids", "rules"),
    [
        ({"train": [0, 1], "val": [0, 1, 2]}, ["untrained-class"]),
        ({"train": [0, 1, 2], "val": [0, 1]}, []),
        ({"train": [0, 1, 2], "val": [0]}, ["blank-split"]),
        ({"train": [0], "val": [0, 1, 2]}, ["blank-split"]),
        ({"train": [0, 1, 2], "val": [0, 1, 2], "test": [0]}, []),
    ],
)
def test_each_split_is_judged(ids, rules):
    write_splits(**ids)
    assert [finding.rule for finding in scan("data", n_classes=3).findings] == rules


def test_chance_explains_a_small_split():
    write_splits(train=[0], val=[0])
    write("data/masks/train/0.png", stripes([0, 1]))
    write("data/masks/dev/0.png", stripes([0, 1, 2]))
    assert found(scan("data", n_classes=3)) == []


def test_a_class_of_objects_missing_from_train():
    for split, categories in {"train": [1] * 9, "val": [2] * 4}.items():
        images = [
            {"id": i, "file_name": f"{i}.jpg", "width": 9, "height": 9} for i in range(1, len(categories) + 1)
        ]
        boxes = [
            {"id": i, "image_id": i, "category_id": category, "bbox": [1, 1, 4, 4], "area": 16, "iscrowd": 0}
            for i, category in enumerate(categories, 1)
        ]
        names = [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]
        write(f"data/instances_{split}.json", {"images": images, "annotations": boxes, "categories": names})
    assert found(scan("data")) == [("untrained-class", "")]


@pytest.mark.parametrize(
    ("values", "rules"), [([0, 1, 2, 3], ["unused-remap"]), ([0, 1, 2, 4], []), ([0, 1, 2, 3, 4], [])]
)
def test_a_remap_whose_source_never_occurs(values, rules):
    write_pairs(stripes(values), 6)
    assert [finding.rule for finding in scan("data", n_classes=4, remap={4: 3}).findings] == rules


def test_instance_masks_given_as_class_masks():
    for i in range(4):
        for folder in ("SegmentationObject", "SegmentationClass"):
            write(f"data/{folder}/{i}.png", stripes([0, 1, 2][: 2 + i % 2]))
    assert found(scan("data", n_classes=3, labels="SegmentationObject")) == [("instance-masks", "")]
    assert found(scan("data", n_classes=3, labels="SegmentationClass")) == []


def test_a_mask_with_a_channel_fault_has_its_values_judged():
    write_pairs(IDS)
    write_pair("rgb", np.dstack([stripes([0, 1, 7])] * 3))
    report = scan("data", n_classes=3)
    assert found(report) == [("multi-channel", "rgb.png"), ("out-of-range", "rgb.png")]
    assert [entry.value for entry in report.findings[0].values] == [7]


def test_no_message_offers_to_switch_a_rule_off():
    write_pairs(stripes([0, 2]))
    report = scan("data", n_classes=3)
    assert found(report) == [("unused-class", "")] and "off" not in str(report)


@pytest.mark.parametrize(
    ("train", "val", "is_shifted"),
    [([1, 2, 3], [0, 1, 2], True), ([0, 1, 2], [1, 2, 3], True), ([1, 2, 3], [0, 1, 2, 3], False)],
)
def test_reduce_zero_label_on_one_split_that_counts_from_zero(train, val, is_shifted):
    for split, values in (("train", train), ("val", val)):
        for i in range(4):
            write(f"data/masks/{split}/{split}{i}.png", stripes(values))
    report = scan("data", n_classes=3, ignore_index=255, reduce_zero_label=True)
    assert (("shifted-classes", "") in found(report)) == is_shifted
