"""Class folders, and lists of images with their classes."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import counts, found, stripes, write, write_pairs, write_photo

import labelguard

pytestmark = pytest.mark.usefixtures("project")

TREES = ("ash", "elm", "oak")
FLAG = "--label-format classification"
SIZE = (32, 48)


def write_folders(names=TREES, splits=("train", "val"), top="data", stem="{split}{name}x{i}.jpg"):
    for split in splits:
        for name in names:
            for i in range(4):
                write_photo(Path(top, split, name, stem.format(split=split, name=name, i=i)).as_posix(), SIZE)


def write_list(name, head, row, labels=(0, 1, 2), top="data"):
    for i in range(12):
        write_photo(f"{top}/images/v{i}.jpg", SIZE)
    text = head + "".join(row.format(i, labels[i % len(labels)]) for i in range(12))
    Path(top, name).write_bytes(text.encode())
    return text


def names_of(report):
    return tuple(entry.name for entry in report.classes)


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        (TREES, ("train", "val", "test")),
        (TREES, ("",)),
        (("0", "1", "10", "2"), ("training", "testing")),
        (("bus", "car", "ship", "train"), ("train", "val")),
        (("class_0", "class_1"), ("train",)),
    ],
)
def test_class_folders_are_found_and_numbered_in_sorted_order(names, splits):
    write_folders(names, splits)
    report = labelguard.scan("data")
    assert (found(report), names_of(report)) == ([], names)
    assert counts(report) == dict.fromkeys(range(len(names)), 4 * len(splits))


def test_at_the_root_of_a_project_figures_are_no_classes():
    write_folders(top="datasets/trees")
    write_folders(("good", "bad"), ("",), top="docs/figures")
    write_folders(("train", "train2"), ("",), top="runs/classify")
    write_photo("assets/banner.jpg")
    write("plots/loss.png", stripes([0, 255]))
    write("src/train.py", b"")
    write("runs/predictions.csv", b"filename,label\nvalashx0.jpg,1\n")
    report = labelguard.scan(".")
    assert (found(report), names_of(report)) == ([], TREES)


def test_figures_alone_are_no_dataset(project):
    write_folders(("good", "bad"), ("",), top="docs/figures")
    assert project.run("scan", ".").status == 2


@pytest.mark.parametrize(
    "folders",
    [
        [{"top": "data/images"}],
        [{"names": ("case_1", "case_2", "case_3")}],
        [{"names": ("red", "green", "nir")}],
        [{"names": ("A", "B")}],
        [{"names": ("bear", "camel"), "stem": "{i}.jpg"}],
        [{"names": ("train", "val"), "splits": ("",)}],
        [{"names": ("traincrop", "valcrop"), "splits": ("",)}],
        [{"splits": ("train",)}, {"names": ("ulm", "bonn"), "splits": ("val",)}],
        [{"top": "data/first"}, {"top": "data/second"}],
    ],
    ids=[
        "below images",
        "cases",
        "bands",
        "dates",
        "videos",
        "splits",
        "joined splits",
        "cities",
        "two datasets",
    ],
)
def test_folders_that_may_be_something_else_need_the_flag(project, folders):
    for options in folders:
        write_folders(**options)
    outcome = project.run("scan", "data", "--n-classes", 3)
    assert outcome.status == 2 and FLAG in outcome.err


def test_images_whose_masks_are_gone_are_no_classes(project):
    write_folders()
    Path("data/masks").mkdir()
    assert project.run("scan", "data").status == 2
    assert project.run("scan", "data", *FLAG.split()).status == 0


def test_other_labels_come_first():
    write_folders()
    write_pairs(stripes([0, 1]))
    assert labelguard.scan("data", n_classes=2).summary.labels == 4


def test_photos_of_people_with_masks_are_not_checked_as_masks(project):
    write_folders(("with_mask", "without_mask"))
    outcome = project.run("scan", "data", "--n-classes", 2)
    assert outcome.status == 2 and FLAG in outcome.err


def test_the_decoded_copies_of_ultralytics_are_not_checked_as_masks(project):
    write_folders()
    for photo in list(Path("data").rglob("*.jpg")):
        np.save(photo.with_suffix(".npy"), np.asarray(Image.open(photo)))
    outcome = project.run("scan", "data", "--n-classes", 3)
    assert outcome.status == 2 and FLAG in outcome.err
    assert found(labelguard.scan("data", label_format="classification")) == []


def test_plain_drawings_in_class_folders_are_a_question(project):
    for split in ("train", "val"):
        for name in TREES:
            for i in range(4):
                write(f"data/{split}/{name}/{split}{name}x{i}.png", stripes([0, 255]))
    outcome = project.run("scan", "data", "--n-classes", 3)
    assert outcome.status == 2 and FLAG in outcome.err and "--label-format masks" in outcome.err


@pytest.mark.parametrize(
    ("harm", "expected"),
    [
        (lambda: Path("data/train/.old").mkdir(), [("stray-class", ".old")]),
        (lambda: Path("data/val/.cache").mkdir(), [("stray-class", ".cache")]),
        (lambda: Path("data/val/yew").mkdir(), [("empty-class", "yew")]),
        (lambda: shutil.rmtree("data/val/elm"), [("class-map-mismatch", "val")]),
        (lambda: shutil.rmtree("data/val/oak"), []),
        (lambda: write_photo("data/val/yew/a.jpg"), [("unknown-class", "a.jpg")]),
        (lambda: write_photo("data/val/a.jpg"), [("missing-label", "a.jpg")]),
        (lambda: write_photo("data/val/oak/a.gif"), [("skipped-image", "a.gif")]),
        (lambda: write("data/val/oak/a.jpg", b"<html>"), [("unreadable", "a.jpg")]),
        (lambda: write_photo("data/test/unknown/a.jpg"), []),
        (
            lambda: shutil.copy("data/val/ash/valashx0.jpg", "data/val/oak/a.jpg"),
            [("conflicting-class", "a.jpg")],
        ),
    ],
)
@pytest.mark.parametrize("deep", [False, True])
def test_a_fault_of_class_folders(harm, expected, deep):
    write_folders()
    harm()
    assert found(labelguard.scan("data", deep=deep)) == expected


def test_the_model_has_another_number_of_classes():
    write_folders(splits=("train",))
    assert {rule for rule, _ in found(labelguard.scan("data", n_classes=2))} == {"out-of-range"}
    assert found(labelguard.scan("data", n_classes=4)) == [("unused-class", "")]


def test_an_excluded_folder_is_no_class():
    write_folders()
    Path("data/train/.old").mkdir()
    report = labelguard.scan("data", exclude=["elm", ".old"])
    assert (found(report), names_of(report)) == ([], ("ash", "oak"))


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("train.txt", "", "images/v{}.jpg {}\n"),
        ("train.txt", "", "v{}.jpg\t{}\r\n"),
        ("labels.csv", "\ufeffid,note,Label\n", 'v{},"a, b",{}\n'),
        ("train.csv", "file;class\n", '"v{}.jpg";"{}"\n'),
    ],
)
def test_ids_from_one_are_repaired_and_all_else_keeps_its_bytes(project, name, head, row):
    sound = write_list(name, head, row)
    report = labelguard.scan("data", n_classes=3)
    assert (found(report), counts(report)) == ([], {0: 4, 1: 4, 2: 4})
    write_list(name, head, row, (1, 2, 3))
    assert [cause.cause for cause in labelguard.scan("data", n_classes=3).causes] == ["one-based"]
    assert project.run("fix", "data", "--n-classes", 3, "--out", "out", "--with-images", "copy").status == 0
    assert Path("out", name).read_bytes() == sound.encode()


def test_a_table_of_names(project):
    write_list("train.csv", "image,label\n", "v{}.jpg,{}\n", TREES)
    report = labelguard.scan("data")
    assert (found(report), names_of(report)) == ([], TREES)
    assert project.run("scan", "data/train.csv", *FLAG.split()).status == 0
    assert project.run("fix", "data", "--map", "elm=oak", "--out", "out").status == 0
    assert Path("out/train.csv").read_text().count("oak") == 8


@pytest.mark.parametrize(
    ("head", "labels"),
    [("image,fold\n", (0, 1)), ("image,label\n", (0.5, 0.25)), ("", ("train", "val")), ("", ("0,1", "1,0"))],
)
def test_other_tables_give_no_classes(project, head, labels):
    write_list("train.csv", head, "v{}.jpg,{}\n", labels)
    assert project.run("scan", "data", "--n-classes", 2).status == 2


def test_faulty_rows_are_found_and_dropped(project):
    text = write_list("train.txt", "", "v{}.jpg {}\n")
    write_photo("data/images/w.jpg")
    write_photo("data/images/x.jpg")
    Path("data/train.txt").write_text(f"{text}gone.jpg 0\nw.jpg\nx.jpg 70\nv0.jpg 1\nv1.jpg 1\n")
    report = labelguard.scan("data", n_classes=3)
    assert [(one.rule, one.line) for one in report.findings] == [
        ("missing-file", None),
        ("malformed", 14),
        ("out-of-range", 15),
        ("conflicting-class", 16),
        ("duplicate-row", 17),
    ]
    assert project.run("fix", "data", "--n-classes", 3, "--drop", "--out", "out").status == 0
    assert Path("out/train.txt").read_text() == f"{text}v0.jpg 1\n"


def test_fix_writes_class_folders_without_their_faults(project):
    write_folders()
    Path("data/val/oak").rename("data/val/oak ")
    write_photo("data/train/.ipynb_checkpoints/a.jpg")
    write("data/train/ash/bad.jpg", b"")
    outcome = project.run("fix", "data", "--drop", "--out", "out")
    assert outcome.status == 0, outcome
    report = labelguard.scan("out")
    assert (found(report), counts(report)) == ([], {0: 8, 1: 8, 2: 8})


def test_fix_merges_class_folders(project):
    write_folders()
    outcome = project.run("fix", "data", "--map", "elm=oak", "--out", "out")
    assert outcome.status == 0, outcome
    report = labelguard.scan("out")
    assert (found(report), counts(report)) == ([], {0: 8, 1: 16})
    assert project.run("fix", "data", "--map", "elm=../oak", "--out", "other").status == 2


def test_init_pins_the_classes(project):
    write_folders()
    assert project.run("init", "data").status == 0
    assert project.run("scan").status == 0
    write_folders(("beech",))
    assert project.run("scan").status == 1


@pytest.mark.parametrize("is_list", [False, True])
def test_diff_and_the_html_reports_show_an_image_in_another_class(project, is_list):
    text = write_list("train.csv", "image,label\n", "v{}.jpg,{}\n", TREES) if is_list else write_folders()
    shutil.copytree("data", "new")
    if is_list:
        Path("new/train.csv").write_text(text.replace("v0.jpg,ash", "v0.jpg,oak"))
    else:
        Path("new/val/ash/valashx0.jpg").rename("new/val/oak/valashx0.jpg")
    outcome = project.run("diff", "data", "new", "--format", "json", "--report", "html=diff.html")
    assert outcome.json["summary"]["changed"] == 1
    project.run("scan", "new", "--n-classes", 2, "--report", "html=scan.html")
    assert all("data:image/jpeg" in Path(name).read_text("utf-8") for name in ("diff.html", "scan.html"))


def test_a_trainer_s_plots_are_no_masks():
    write_folders()
    for run in ("runs/classify/train", "runs2/classify/train"):
        for name in ("val_batch0_labels.jpg", "val_batch0_pred.jpg", "train_batch0.jpg"):
            write_photo(f"{run}/{name}", SIZE)
    report = labelguard.scan(".")
    assert (report.ok, names_of(report)) == (True, TREES)


def test_photos_on_a_white_ground_that_count_from_1_in_each_class():
    for split in ("train", "val"):
        for name, count in zip((*TREES, "yew"), (4, 5, 7, 9)):
            for i in range(count):
                picture = np.full((64, 64, 3), 255, "uint8")
                side = 16 if name == "ash" else 64
                picture[:side, :side] = np.random.default_rng(i + count).integers(0, 256, (side, side, 3))
                write(f"data/{split}/{name}/{i}.jpg", picture if split == "train" else picture[::-1].copy())
    report = labelguard.scan("data")
    assert (report.ok, report.summary.labels) == (True, 50)


def test_further_columns_are_no_part_of_a_class_s_name():
    write_list("labels.csv", "", "images/v{}.jpg  {}  mono\n", labels=(0.0, 0.5))
    with pytest.raises(labelguard.ScanError, match="no labels found"):
        labelguard.scan("data")


@pytest.mark.parametrize("text", ["", "image,label\n", "image,label\nw.jpg,\n", "w.jpg\n"])
@pytest.mark.parametrize(("name", "expected"), [("val.csv", [("unreadable", "val.csv")]), ("test.csv", [])])
def test_a_broken_list_beside_a_sound_one(text, name, expected):
    write_list("train.csv", "image,label\n", "v{}.jpg,{}\n")
    write_photo("data/images/w.jpg", SIZE)
    Path("data", name).write_text(text)
    assert found(labelguard.scan("data", n_classes=3)) == expected


def test_a_list_that_is_cut_off(project):
    write_list("train.csv", "image,label\n", "v{}.jpg,{}\n")
    for i in range(13):
        write_photo(f"data/images/w{i}.jpg", SIZE)
    assert found(labelguard.scan("data", n_classes=3)) == [("unlisted-images", "train.csv")]
    assert project.run("scan", "data", "--n-classes", 3).out.count("*.jpg") == 1
    Path("data/test.csv").write_text("id\n" + "".join(f"w{i}\n" for i in range(13)))
    assert found(labelguard.scan("data", n_classes=3)) == []


def test_a_list_that_has_lost_whole_folders():
    write_folders((*TREES, "yew", "fir"), ("",), top="data/images")
    rows = (f"images/{name}/{name}x{i}.jpg {n}\n" for n, name in enumerate(TREES[:2]) for i in range(4))
    Path("data/train.txt").write_text("".join(rows))
    assert found(labelguard.scan("data", n_classes=2)) == [("unlisted-images", "train.txt")]


@pytest.mark.parametrize("label", ["NaN", "null", "ash ", " ash"])
def test_a_slip_in_a_class_s_name(label):
    write_list("train.csv", "image,label\n", "v{}.jpg,{}\n", (*TREES * 3, label, "elm", "oak"))
    report = labelguard.scan("data", n_classes=3)
    assert [(one.rule, one.line) for one in report.findings] == [("malformed", 11)]


def test_a_space_in_every_row_is_no_slip():
    write_list("train.csv", "image, label\n", "v{}.jpg, {}\n", TREES)
    report = labelguard.scan("data")
    assert (found(report), names_of(report)) == ([], TREES)


@pytest.mark.parametrize(("name", "status"), [("masks.zip", 2), ("labels/a.tar.gz", 2), ("trees.zip", 0)])
def test_images_whose_labels_are_packed_are_no_classes(project, name, status):
    write_folders()
    write(f"data/{name}", b"")
    assert project.run("scan", "data").status == status


def test_numbered_folders_are_sorted_as_text(project):
    write_folders(list(map(str, range(11))), ("",))
    outcome = project.run("scan", "data", "--n-classes", 11)
    assert outcome.status == 0 and "the folder 10 is class 2" in outcome.out


def test_one_class_may_be_called_like_a_band():
    write_folders(("green", "ripe", "rotten"))
    assert found(labelguard.scan("data")) == []


@pytest.mark.parametrize(("row", "has_files"), [("{},{}\n", False), ("v{},{}\n", True)])
def test_a_table_that_is_not_taken_is_named(project, row, has_files):
    write_list("labels.csv", "id,status\n", row)
    outcome = project.run("scan", "data")
    assert outcome.status == 2 and "labels.csv" in outcome.err and FLAG in outcome.err
    assert ("no image is called `0`" in outcome.err) != has_files


def test_class_folders_beside_a_list_are_named(project):
    write_list("labels.csv", "image,label\n", "v{}.jpg,{}\n", top="data/extra")
    write_folders(splits=("",), top="data/raw")
    assert f"labelguard scan data/raw {FLAG}" in project.run("scan", "data", "--n-classes", 3).out


@pytest.mark.parametrize(("label", "lines"), [("ash,elm", [11]), ("ash,", []), ('"ash, red"', [])])
def test_a_row_with_more_fields_than_the_heading(label, lines):
    write_list("train.csv", "image,label\n", "v{}.jpg,{}\n", (*TREES * 3, label, "elm", "oak"))
    findings = labelguard.scan("data").findings
    assert [(one.rule, one.line) for one in findings] == [("malformed", line) for line in lines]


def test_classes_below_one_more_folder_get_a_note(project):
    write_folders([f"trees/{name}" for name in TREES], stem="{split}{i}.jpg")
    outcome = project.run("scan", "data", *FLAG.split())
    assert outcome.status == 0 and "point the loader at data/train/trees" in outcome.out


@pytest.mark.parametrize(
    ("names", "text", "status"),
    [(TREES, b"car\ndog\n", 2), (TREES, b"Ash\nElm\nOak\n", 0), (("0", "1"), b"car\ndog\n", 0)],
)
def test_a_class_file_that_names_none_of_the_folders(project, names, text, status):
    write_folders(names)
    write("data/classes.txt", text)
    outcome = project.run("scan", "data")
    assert outcome.status == status
    assert ("classes.txt" in outcome.err and FLAG in outcome.err) == bool(status)


@pytest.mark.parametrize(
    ("split", "labels", "expected"),
    [
        ("val", ("ash", "elm", "Oak"), ["error"]),
        ("val", ("ash", "elm", "yew"), ["error"]),
        ("val", ("ash", "elm"), []),
        ("test", ("ash", "elm", "yew"), ["warning"]),
        ("test", ("unknown",), []),
    ],
)
def test_a_class_with_another_name_in_one_list(split, labels, expected):
    for name, its in (("train", TREES), (split, labels)):
        rows = [(f"{name}{i}.jpg", its[i % len(its)]) for i in range(24)]
        for image, _ in rows:
            write_photo(f"data/images/{image}", SIZE)
        Path(f"data/{name}.csv").write_text("image,label\n" + "".join(f"{a},{b}\n" for a, b in rows))
    findings = labelguard.scan("data").findings
    assert [one.severity for one in findings if one.rule == "untrained-class"] == expected


def test_one_name_in_two_unicode_forms():
    write_list("train.csv", "image,label\n", "v{}.jpg,{}\n", ("ch\u00eane", "che\u0302ne", "elm"))
    (finding,) = labelguard.scan("data").findings
    assert finding.rule == "similar-names" and "Unicode" in finding.message


@pytest.mark.parametrize(
    "head",
    [
        "sep=,\nimage,label\n",
        "Trees of the park\n\nimage,label\n",
        "Trees of the park,\nimage,label\n",
        "input,output\nimage,label\n",
        "image,label\n(file),(name)\n",
    ],
)
def test_rows_around_the_heading_are_skipped_and_kept(project, head):
    text = write_list("train.csv", head, "v{}.jpg,{}\n", TREES)
    report = labelguard.scan("data")
    assert (found(report), names_of(report)) == ([], TREES)
    assert project.run("fix", "data", "--map", "elm=oak", "--out", "out").status == 0
    assert Path("out/train.csv").read_text() == text.replace("elm", "oak")


def test_a_first_row_without_its_image_is_no_part_of_the_heading():
    write_list("train.csv", "image,label\n,oak\n", "v{}.jpg,{}\n", TREES)
    assert [(one.rule, one.line) for one in labelguard.scan("data").findings] == [("malformed", 2)]
