"""YOLO datasets, judged as Ultralytics and Darknet read them."""

import random
from pathlib import Path

import pytest
from PIL import Image
from support import counts, found, stripes, write, write_photo

from labelguard import scan

ROWS = "0 0.5 0.5 0.2 0.2\n1 0.3 0.3 0.1 0.1\n"
POLYGONS = "0 .1 .1 .5 .1 .5 .5\n1 .2 .2 .6 .2 .6 .6\n"
SPLITS = "train: images/train\nval: images/val\n"
NAMES = "names: [cat, dog]\n"


def sample(stem, rows=ROWS, split="train"):
    write_photo(f"data/images/{split}/{stem}.jpg")
    write(f"data/labels/{split}/{stem}.txt", rows)


def ultralytics(settings=SPLITS, rows=ROWS):
    sample("a", rows)
    sample("b", rows, "val")
    write("data/data.yaml", settings + NAMES)


def darknet(rows, image="b.jpg"):
    for name, text in (("a.jpg", ROWS), (image, rows)):
        write_photo(f"data/obj/{name}")
        write(f"data/obj/{name[0]}.txt", text)
    write("data/train.txt", f"data/obj/a.jpg\ndata/obj/{image}\n")
    write("data/obj.data", "classes = 2\ntrain = data/train.txt\n")


def graded(report):
    return sorted((f.severity, f.rule, Path(f.path or "").name) for f in report.findings)


@pytest.mark.parametrize(
    ("row", "rule", "said"),
    [
        ("1.0 .5 .5 .2 .2", "malformed", "`1.0`"),
        ("1.000e+00 .5 .5 .2 .2", "malformed", "integer"),
        ("0.5 .5 .5 .2 .2", "malformed", "`0.5`"),
        ("1\xa0.5 .5 .2 .2", "malformed", "characters"),
        ("0 .1 .1 .5 .1 .5 .5", "malformed", "7 numbers"),
        ("0 .5 .5 nan .2", "malformed", "NaN"),
        ("\ufeff0 .5 .5 .2 .2", "byte-order-mark", "mark"),
    ],
)
def test_rows_that_darknet_misreads(row, rule, said):
    darknet(row.encode())
    report = scan("data")
    assert graded(report) == [("error", rule, "b.txt")] and said in report.findings[0].message


def test_the_cache_does_not_carry_rows_from_one_trainer_to_another():
    darknet("1.0 5e-1 .5 .2 .2\r\n")
    assert found(scan("data", n_classes=2, labels="obj/*.txt")) == []
    assert found(scan("data")) == [("malformed", "b.txt")]


def test_fix_writes_integer_ids_for_darknet(project):
    darknet("1.0 .5 .5 .2 .2\r\n+0\t5e-1 .5 .1 .1\n0,0 0,5 0,5 0,3 0,3")
    assert project.run("fix", "data", "--out", "out").status == 0
    assert Path("out/obj/b.txt").read_bytes() == b"1 .5 .5 .2 .2\r\n+0\t5e-1 .5 .1 .1\n0 0.5 0.5 0.3 0.3"


def test_darknet_finds_no_label_for_a_webp():
    darknet(ROWS, "b.webp")
    assert graded(scan("data")) == [("error", "skipped-image", "b.webp")]


@pytest.mark.parametrize(
    ("settings", "severity", "rule", "said"),
    [
        ("train: images/train\n", "error", "malformed", "no `val`"),
        ("train: images/train\nval:\n", "error", "malformed", "no `val`"),
        ("val: images/val\n", "error", "malformed", "no `train`"),
        ("train: images/train\nvalid: images/val\n", "error", "malformed", "`valid`"),
        ("train: [../images/train]\nval: images/val\n", "error", "missing-file", "as images/train"),
        (SPLITS + "test: images/test\n", "warning", "stale-path", "test split"),
        (SPLITS + "path: /nowhere/set\n", "warning", "stale-path", "not there"),
        (
            "train: /content/set/images/train\nval: images/val\n",
            "warning",
            "stale-path",
            "from data/images/train",
        ),
        (
            "train: C:\\set\\images\\train\nval: images/val\n",
            "warning",
            "stale-path",
            "from data/images/train",
        ),
        (SPLITS + "path: .\n", "warning", "stale-path", "working directory"),
        ("path: data/images\ntrain: train\nval: images/val\n", "error", "stale-path", "images/images/val"),
        ("train: images\\train\nval: images/val\n", "error", "stale-path", "backslash"),
        (SPLITS + "nc:\n", "error", "malformed", "empty `nc`"),
        (SPLITS + "channels: None\n", "error", "malformed", "empty `channels`"),
        (SPLITS + "channels: 4\n", "error", "config-conflict", "2 images"),
        (SPLITS + "flip_idx: [1, 0]\n", "error", "malformed", "no `kpt_shape`"),
    ],
)
def test_a_data_yaml_that_ultralytics_refuses(settings, severity, rule, said):
    ultralytics(settings)
    report = scan("data")
    assert graded(report) == [(severity, rule, "data.yaml")] and report.summary.labels == 2
    assert said in report.findings[0].message and "nearest" not in report.findings[0].message


@pytest.mark.parametrize("path", ["cats", "../datasets/cats", "datasets/cats"])
def test_paths_that_ultralytics_follows(path, monkeypatch):
    ultralytics(f"{SPLITS}path: {path}\n")
    Path("datasets").mkdir()
    Path("data").rename("datasets/cats")
    assert found(scan("datasets/cats")) == []
    if path != "datasets/cats":
        monkeypatch.chdir("datasets/cats")
        assert found(scan(".")) == []


def test_a_file_of_names_alone_is_a_class_list():
    ultralytics("")
    assert found(scan("data")) == []


@pytest.mark.parametrize(
    ("flips", "is_sound"), [("[1, 0]", True), ("[]", True), ("[0]", False), ("[1, 2]", False)]
)
def test_flip_idx(flips, is_sound):
    ultralytics(f"{SPLITS}kpt_shape: [2, 2]\nflip_idx: {flips}\n", ROWS.replace("\n", " .35 .35 .38 .38\n"))
    assert found(scan("data")) == ([] if is_sound else [("malformed", "data.yaml")])


@pytest.mark.parametrize(
    ("keypoints", "said"),
    [(" .4 .5 2" * 4, "fits [4, 3]"), (" .4 .5" * 2, "fits [2, 2]"), (" .4 .5 2 0 0 -1", "visibility -1")],
)
def test_poses_that_ultralytics_drops(keypoints, said):
    ultralytics(f"{SPLITS}kpt_shape: [2, 3]\n", ROWS.replace("\n", " .35 .35 2 0 0 0\n"))
    sample("bad", f"0 .5 .5 .2 .2{keypoints}")
    report = scan("data")
    assert found(report) == [("malformed", "bad.txt")] and said in report.findings[0].message


@pytest.mark.parametrize(
    ("usual", "odd", "severity"),
    [
        (ROWS, ROWS + POLYGONS[:20], "error"),
        (POLYGONS, ROWS[:18], "warning"),
        (ROWS, POLYGONS[:20], "warning"),
    ],
)
def test_boxes_among_polygons(usual, odd, severity):
    ultralytics(rows=usual)
    sample("odd", odd)
    assert graded(scan("data")) == [(severity, "mixed-geometry", "odd.txt")]
    assert scan("data", rules={"mixed-geometry": "warning"}).ok
    Path("data/data.yaml").unlink()
    assert graded(scan("data", n_classes=2)) == [("warning", "mixed-geometry", "odd.txt")]


def test_a_polygon_is_judged_by_its_enclosing_box():
    ultralytics(rows=POLYGONS)
    sample("tile", "0 .8 .2 1.06 .3 1 .5 .75 .4")
    sample("wide", "0 -.1 .2 1.06 .3 1 .5")
    sample("pixels", "0 8 2 16 3 10 5")
    assert graded(scan("data")) == [
        ("error", "not-normalized", "pixels.txt"),
        ("error", "not-normalized", "wide.txt"),
        ("warning", "out-of-bounds", "tile.txt"),
    ]


@pytest.mark.parametrize(
    "label", ["images/train/c.txt", "labels/train/c.TXT", "labels/train/C.txt", "annotations/train/c.txt"]
)
def test_a_label_where_the_trainer_does_not_look(label):
    ultralytics()
    write_photo("data/images/train/c.jpg")
    write(f"data/{label}", ROWS)
    report = scan("data")
    assert graded(report) == [("error", "missing-label", "c.jpg")]
    assert "data/labels/train/c.txt" in report.findings[0].message and label in report.findings[0].message


def test_an_orphan_of_another_split_is_not_the_label_of_a_background():
    ultralytics()
    write_photo("data/images/train/c.jpg")
    write("data/labels/val/c.txt", ROWS)
    assert found(scan("data")) == [("orphan-label", "c.txt"), ("unlabeled-image", "")]


def test_an_extension_in_capitals_without_a_trainers_file():
    sample("a")
    sample("b")
    Path("data/labels/train/b.txt").rename("data/labels/train/b.TXT")
    assert found(scan("data", n_classes=2)) == [("missing-label", "b.jpg")]


@pytest.mark.parametrize(
    ("name", "file_type", "side", "is_skipped"),
    [
        ("c.jfif", "JPEG", 16, True),
        (".c.jpg", "JPEG", 16, True),
        ("c.jpg", "GIF", 16, True),
        ("c.png", "PNG", 9, True),
        ("c.PNG", "PNG", 10, False),
        ("c.dng", "TIFF", 16, False),
    ],
)
def test_images_that_ultralytics_skips(name, file_type, side, is_skipped):
    ultralytics()
    Image.new("RGB", (16, side)).save(f"data/images/train/{name}", file_type)
    Image.new("RGB", (16, 16)).save("data/images/train/no_background.gif")
    write(f"data/labels/train/{name.rpartition('.')[0]}.txt", "0 0.5 0.5 0.5 0.5\n")
    assert found(scan("data")) == ([("skipped-image", name)] if is_skipped else [])


def test_a_masks_folder_needs_no_masks_dir():
    for split in ("train", "val"):
        write_photo(f"data/images/{split}/a.jpg")
        write(f"data/masks/{split}/a.png", stripes([0, 1, 255]))
    write("data/data.yaml", SPLITS + NAMES)
    report = scan("data")
    assert found(report) == [] and counts(report) == {0: 640, 1: 640}
    sample("a")
    sample("a", split="val")
    report = scan("data")
    assert found(report) == [] and counts(report) == {0: 2, 1: 2} and "masks_dir: masks" in str(report)


def test_malformed_rows_are_not_counted():
    ultralytics()
    for i in range(6):
        sample(str(i), f"{i % 2 + 2}\n{i + 2} 10 300 300\n")
    report = scan("data")
    assert {rule for rule, _ in found(report)} == {"malformed"}
    assert counts(report) == {0: 2, 1: 2} and not report.causes


@pytest.mark.parametrize("flags", [[], ["--map", "1=0,2=1"]])
def test_fix_moves_the_ids_of_malformed_rows_with_the_rest(project, flags):
    ultralytics(rows="1 .5 .5 .2 .2\n2 .3 .3 .1 .1\n")
    sample("some", "1 .5 .5 .2 .2\n2 .3 .3 .1 .1 .9\n")
    sample("all", "1 .3 .3 .1 .1 .9\n")
    assert project.run("fix", "data", *flags, "--out", "out").status == 1
    assert Path("out/labels/train/some.txt").read_text() == "0 .5 .5 .2 .2\n1 .3 .3 .1 .1 .9\n"
    assert Path("out/labels/train/all.txt").read_text() == "0 .3 .3 .1 .1 .9\n"


def random_boxes(rng, spell, split, overhang=0.0):
    for i in range(25):
        rows = []
        for class_id in (0, 1, 0):
            width, height = rng.uniform(0.1, 0.3), rng.uniform(0.1, 0.3)
            left, top = (rng.uniform(-overhang, 1 - size + overhang) for size in (width, height))
            rows.append(" ".join(map(str, (class_id, *spell(left, top, width, height)))))
        sample(f"{split}{i}", "\n".join(rows), split)


def centered(left, top, width, height):
    return left + width / 2, top + height / 2, width, height


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("spell", "said"),
    [
        (lambda *box: box, "top-left corner"),
        (lambda left, top, width, height: (left, top, left + width, top + height), "two corners"),
    ],
)
def test_corners_where_the_center_belongs(seed, spell, said):
    rng = random.Random(seed)
    ultralytics()
    random_boxes(rng, centered, "train")
    random_boxes(rng, spell, "val")
    (error,) = [finding for finding in scan("data").findings if finding.rule != "out-of-bounds"]
    assert (error.severity, error.rule) == ("error", "corner-boxes")
    assert said in error.message and "in val" in error.message


@pytest.mark.parametrize("seed", range(4))
def test_unclipped_boxes_are_no_corners(seed):
    ultralytics()
    random_boxes(random.Random(seed), centered, "train", overhang=0.05)
    assert {rule for rule, _ in found(scan("data"))} == {"out-of-bounds"}
