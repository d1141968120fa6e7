import os
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import counts, found, stripes, with_palette, write, write_photo

from labelguard import ScanError, scan

ROWS = "0 0.5 0.5 0.2 0.2\n1 0.3 0.3 0.1 0.1\n"
POLYGON = "0 0.1 0.1 0.5 0.1 0.5 0.5\n"
DATA_YAML = "train: images/train\nval: images/val\nnames: [cat, dog]\n"


def sample(stem, rows=ROWS, split="train"):
    write_photo(f"data/images/{split}/{stem}.jpg")
    return write(f"data/labels/{split}/{stem}.txt", rows)


@pytest.fixture
def dataset():
    sample("a"), sample("b", split="val")
    write("data/data.yaml", DATA_YAML + "download: open('ran', 'w')\n")


@pytest.mark.parametrize(
    ("row", "rule", "said"),
    [
        ("2 .7 .5 .2 .2", "out-of-range", "class id 2"),
        ("0 1.003 .5 .002 .2", "out-of-bounds", "wholly outside"),
        ("0 .5 -0.005 .2 .004", "out-of-bounds", "wholly outside"),
        ("0.5 .7 .5 .2 .2", "non-integer", "0.5"),
        ("0 20 12 8 8", "not-normalized", "pixels"),
        ("0 .5 -.02 .2 .2", "not-normalized", "-0.02"),
        ("9 0,5 0,5 0,2 0,2", "malformed", "decimal commas"),
        ("0, 0.5, 0.5, 0.2, 0.2", "malformed", "commas between"),
        ("0;0,5;0,5;0,2;0,2", "malformed", "semicolons"),
        ("0,0,5,0,5,0,2,0,2", "malformed", "commas"),
        ("cat .5 .5 .2 .2", "malformed", "name `cat`"),
        ("# checked", "malformed", "comment"),
        ("0 .5 .5 .2 .2 .98", "malformed", "confidence"),
        ("0 .5 .5 nan .2", "malformed", "NaN"),
        ("0 .5 .5 .2 -.2", "bad-box", "height"),
        ("0 .95 .5 .2 .2", "out-of-bounds", "5.0%"),
        ("0 0.50 0.5 0.2 0.2", "duplicate-row", "line 1"),
        (POLYGON, "mixed-geometry", "polygon among"),
        ("0 .5 .5 .2 .2 1 .3 .3 .1 .1", "malformed", "2 rows on one line"),
        ("0 .5 .5 .2 .2 1 .3 .3 .1 .1 0 .7 .7 .1 .1", "malformed", "3 rows on one line"),
    ],
)
def test_a_bad_row_is_named_with_its_line_and_its_slip(dataset, row, rule, said):
    sample("bad", f"{ROWS}\r\n{row}")
    (finding,) = scan("data").findings
    assert (finding.rule, finding.path, finding.line) == (
        rule,
        "data/labels/train/bad.txt",
        4,
    ) and said in finding.message


def test_boxes_that_were_normalized_twice(dataset):
    sample("twice", "0 0.0014 0.0009 0.0003 0.0004\n1 0.0005 0.0007 0.0003 0.0004\n")
    sample("one_speck", ROWS + "0 0.002 0.002 0.003 0.003\n")
    sample("tiny", "0 0.5 0.002 0.001 0.001\n")
    findings = scan("data").findings
    assert [(f.rule, Path(f.path).stem, f.line) for f in findings] == [
        ("tiny-box", "one_speck", 3),
        ("tiny-box", "tiny", 1),
        ("bad-box", "twice", 1),
        ("bad-box", "twice", 2),
    ]
    assert "size twice" in findings[-1].message


def test_polygons_that_were_normalized_twice():
    sample("along_the_edge", "0 .4 .4 .2 .2 0 .5 0 .6 .3 1 .6 1 .7 .5\n")
    sample("twice", "0 .001 .001 .002 .001 .002 .002\n")
    assert found(scan("data", n_classes=1)) == [("bad-polygon", "twice.txt")]


def test_forms_that_trainers_accept_are_clean(dataset):
    for i, rows in enumerate(
        [ROWS.replace("\n", "\r"), ROWS.replace(" ", " \t"), "", "\n \n", "1.0 5E-1 +.5 1.005 1"]
    ):
        sample(str(i), rows)
    report = scan("data")
    assert found(report) == [] and counts(report) == {0: 4, 1: 5} and not os.path.exists("ran")


def test_encodings_and_stand_ins(dataset):
    sample("marked", ROWS.encode("utf-8-sig"))
    sample("wide", ROWS.encode("utf-16"))
    sample("pointer", "version https://git-lfs.github.com/spec/v1\n")
    assert found(scan("data")) == [
        ("byte-order-mark", "marked.txt"),
        ("malformed", "wide.txt"),
        ("unreadable", "pointer.txt"),
    ]


def test_polygons_and_keypoints():
    sample("a", POLYGON + "0 .1 .1 .9 .1 .9 .9 .1 .9\n0 .1 .1 .5 .1 .5 .5 .2\n0 .1 .1 .5 .1 .9 .1\n")
    assert [(f.rule, f.line) for f in scan("data", n_classes=1).findings] == [
        ("bad-polygon", 3),
        ("bad-polygon", 4),
    ]
    sample("a", "0 .5 .5 .2 .2 .5 .5 2 0 0 0\n0 .5 .5 .2 .2\n0 .5 .5 .2 .2 31 .1 2 0 0 0\n")
    write("data/data.yaml", "train: images/train\nval: images/train\nnc: 1\nkpt_shape: [2, 3]")
    assert [(f.rule, f.line) for f in scan("data").findings] == [
        ("split-leak", None),
        ("malformed", 2),
        ("not-normalized", 3),
    ]


@pytest.mark.parametrize(
    "splits",
    [
        "train: ../images/train\nval: ./images/val/",
        "train: [images/train]\nvalidation: images/val\ntest:",
        "path: data/images\ntrain: train\nval: ../val.txt",
    ],
)
def test_ways_of_naming_splits(dataset, splits):
    write("data/data.yaml", f"{splits}\nnc: 2\nnames: {{0: cat, 1: dog}}")
    write("data/val.txt", "./images/val/b.jpg\n")
    for report in (scan("data"), scan(config="data/data.yaml")):
        assert found(report) == [] and report.summary.labels == 2


def test_missing_splits_unnamed_labels_and_backgrounds(dataset):
    write("data/data.yaml", DATA_YAML.replace("images/val", "images/valid"))
    sample("b", "7 .5 .5 .2 .2", "val")
    write_photo("data/images/train/background.jpg")
    write("data/labels/train/orphan.txt", ROWS)
    report = scan("data")
    assert found(report) == [
        ("missing-file", "data.yaml"),
        ("orphan-label", "orphan.txt"),
        ("out-of-range", "b.txt"),
        ("unlabeled-image", ""),
    ]
    assert report.findings[1].line == 2 and "nearest folder is images/val" in report.findings[1].message


def test_a_labelguard_yaml_lies_over_the_trainers_file(dataset):
    write_photo("data/images/train/background.jpg")
    write("labelguard.yaml", "root: data\nrules: {unlabeled-image: error}")
    assert not scan().ok and scan().classes[1].name == "dog"
    assert ("class-map-mismatch", "data.yaml") in found(scan(classes=["dog", "cat"]))


def test_nc_and_names_must_agree(dataset):
    write("data/data.yaml", DATA_YAML + "nc: 3")
    with pytest.raises(ScanError, match="line 4: `nc` is 3"):
        scan("data")


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("images/{}.jpg", "labels/{}.txt"),
        ("val/images/{}.png", "val/labels/{}.txt"),
        ("obj/{}.jpg", "obj/{}.txt"),
        ("{}.jpg", "{}.txt"),
    ],
)
def test_plain_folders_work_from_flags_or_classes_txt(image, label):
    for stem in ("a", "train1", "test"):
        write_photo("data/" + image.format(stem))
        write("data/" + label.format(stem), ROWS)
    write("data/README.txt", "Exported on 1 2 3 4 5")
    report = scan("data", n_classes=2)
    assert found(report) == [] and (report.summary.labels, report.summary.images) == (3, 3)
    write("data/" + label.format("classes"), "cat\n")
    assert [rule for rule, _ in found(scan("data"))] == ["out-of-range"] * 3


def test_the_mask_task():
    for split in ("train", "val"):
        write_photo(f"data/images/{split}/a.jpg")
        write(f"data/gt/{split}/a.png", stripes([0, 7, 8]))
    write("data/data.yaml", DATA_YAML + "masks_dir: gt\nlabel_mapping: {0: ignore_label, 7: 0, 8: 1}")
    report = scan("data")
    assert found(report) == [] and counts(report) == {0: 640, 1: 640}


def test_darknet():
    write_photo("data/obj/a.jpg")
    write("data/obj/a.txt", ROWS)
    write("data/train.txt", "data/obj/a.jpg\r\nobj/a.jpg\ndata/obj/gone.jpg\n")
    write("data/obj.names", "cat\ndog\nbird\n")
    write("data/obj.data", "# two\nclasses= 2\ntrain  = data/train.txt\nnames = obj.names\nbackup = backup/")
    assert [(f.rule, f.line) for f in scan("data").findings] == [
        ("class-map-mismatch", 2),
        ("missing-file", 3),
    ]
    write("data/obj.data", "train = train.txt")
    assert ("out-of-range", "a.txt") in found(scan(config="data/obj.data", n_classes=1))


def test_two_formats_ask_for_a_choice():
    sample("a")
    write("data/Annotations/a.xml", "<annotation></annotation>")
    with pytest.raises(ScanError, match="label_format: yolo"):
        scan("data", n_classes=2)
    assert scan("data", n_classes=2, label_format="yolo").ok


def test_fix_shifts_ids_and_mends_separators_and_nothing_else(project):
    sample("a", " 1\t0.50 .5 2e-1 0.2 \r\n\r\n2.0 .3 .3 .1 .1")
    sample("b", "2 0,5 0,5 0,2 0,2\n1,0.3,0.3,0.1,0.1\n".encode("utf-16"))
    assert {cause.cause for cause in scan("data", n_classes=2).causes} == {"one-based", "separators"}
    assert project.run("fix", "data", "--n-classes", 2).status == 0
    assert project.run("fix", "data", "--n-classes", 2, "--out", "out").status == 0
    assert Path("out/labels/train/a.txt").read_bytes() == b" 0\t0.50 .5 2e-1 0.2 \r\n\r\n1 .3 .3 .1 .1"
    assert Path("out/labels/train/b.txt").read_bytes() == b"1 0.5 0.5 0.2 0.2\n0 0.3 0.3 0.1 0.1\n"


def test_baselines_stats_init_and_pictures(project, dataset):
    sample("bad", "5 .7 .5 .2 .2\n")
    project.run("scan", "data", "--write-baseline", "known.json")
    sample("bad", ROWS + "5 .7 .5 .2 .2\n5 .4 .5 .2 .2\n")
    assert [f.line for f in scan("data", baseline="known.json").findings] == [4]
    assert [split["labels"] for split in project.run("stats", "data", "--format", "json").json["splits"]] == [
        2,
        1,
    ]
    assert project.run("scan", "data", "--format", "html").out.count("data:image/jpeg") == 4
    project.run("init", "data")
    assert yaml.safe_load(Path("labelguard.yaml").read_text()) == {
        "root": "data",
        "extends": "data/data.yaml",
    }
    assert found(scan()) == [("out-of-range", "bad.txt")] * 2


def two_splits(*ids):
    for split in ("train", "val"):
        write_photo(f"data/images/{split}/a.jpg")
        write(f"data/labels/{split}/a.txt", "".join(f"{i} .{i + 2} .5 .1 .1\n" for i in ids))
    write("data/data.yaml", "train: images/train\nval: images/val\nnames: [a, b]")


def test_a_split_without_any_label_is_no_set_of_backgrounds():
    two_splits(0, 1)
    Path("data/labels/val/a.txt").unlink()
    assert (
        found(scan("data"))
        == found(scan("data", n_classes=2, labels="labels"))
        == [("missing-label", "a.jpg")]
    )


def test_a_label_named_like_a_list_is_checked():
    two_splits(0, 1)
    write("data/labels/train/train_cat.txt", "9 .5 .5 .1 .1")
    assert ("out-of-range", "train_cat.txt") in found(scan("data"))


def test_what_fix_wrote_is_checked_alone_under_the_same_config(project):
    two_splits(1, 2)
    assert project.run("fix", "data", "--out", "out").status == 0
    report = scan("out", "data/data.yaml")
    assert found(report) == [] and report.summary.labels == 2


def test_fix_does_not_renumber_against_a_class_list(project):
    two_splits(3, 5)
    write("data/labels/classes.txt", "u\nv\nw\nb\nx\na\n")
    assert "nothing that can be repaired" in project.run("fix", "data").out


def test_a_path_that_leads_to_another_copy_is_pointed_out():
    two_splits(0, 1)
    write_photo("old/images/train/a.jpg")
    write("data/data.yaml", "path: old\ntrain: images/train\nnames: [a, b]")
    assert "leads to old" in str(scan("data"))


def test_a_list_from_cvat():
    two_splits(0, 1)
    write("data/train.txt", "data/images/train/a.jpg")
    write("data/data.yaml", "train: train.txt\nval: images/val\nnames: [a, b]")
    assert found(scan(Path("data").rename("export"))) == [("stale-path", "train.txt")]


def test_a_pose_without_kpt_shape_names_the_setting():
    write("a.txt", "0 .5 .5 .2 .2 .4 .4 2 .6 .6 2")
    assert "kpt_shape: [2, 3]" in scan("a.txt", n_classes=1).findings[0].message


def test_semantic_masks_are_decoded_as_ultralytics_does():
    ids = stripes([0, 1, 2])
    for split in ("train", "val"):
        write_photo(f"data/images/{split}/a.jpg")
    write("data/masks/train/a.png", np.dstack([ids] * 3))
    write("data/masks/val/a.png", with_palette(ids, [(level,) * 3 for level in (0, 100, 200)]))
    write("data/data.yaml", "train: images/train\nval: images/val\nnames: [a, b, c]")
    assert [(f.rule, f.path) for f in scan("data").findings] == [("out-of-range", "data/masks/val/a.png")]


def test_a_polygon_just_beside_the_image_is_out_of_bounds():
    sample("a", POLYGON + "1 1.002 .1 1.008 .1 1.008 .5\n")
    (finding,) = scan("data", n_classes=2).findings
    assert (finding.rule, finding.line) == ("out-of-bounds", 2)
