import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import found, stripes, write, write_pair, write_pairs, write_photo

from labelguard import ScanError, scan
from labelguard._scan import baseline

# As the first release wrote it. This text must keep working as it stands.
VERSION_1 = """{
  "version": 1,
  "known": [
    {"path":null,"rule":"junk-file","what":"../data/Thumbs.db","count":1},
    {"path":null,"rule":"unused-class","what":"class 2","count":1},
    {"path":"../data/images/alone.jpg","rule":"missing-label","count":1},
    {"path":"../data/masks/old.png","rule":"out-of-range","what":"8","count":320},
    {"path":"../data/masks/old.png","rule":"out-of-range","what":"9","count":320},
    {"path":"../data/masks/small.png","rule":"size-mismatch","what":"3x2 against 40x24","count":1}
  ]
}
"""


@pytest.fixture(autouse=True)
def known():
    write_pairs(stripes([0, 1]))
    write_pair("old", stripes([0, 8, 9]))
    write_pair("small", stripes([0, 1], size=(2, 3)))
    write_photo("data/images/alone.jpg")
    write("data/Thumbs.db", b"")
    write("ci/known.json", VERSION_1)


def new(n_classes=3):
    return found(scan("data", n_classes=n_classes, baseline="ci/known.json"))


# This text, too, must keep working as it stands.
VERSION_2 = """{
  "version": 2,
  "known": [
    {"path":"../data/","rule":"unused-class","what":"class 2","count":1},
    {"path":"../data/Thumbs.db","rule":"junk-file","count":1},
    {"path":"../data/images/alone.jpg","rule":"missing-label","count":1},
    {"path":"../data/masks/old.png","rule":"out-of-range","what":"8","count":320},
    {"path":"../data/masks/old.png","rule":"out-of-range","what":"9","count":320},
    {"path":"../data/masks/small.png","rule":"size-mismatch","what":"3x2 against 40x24","count":1}
  ]
}
"""


def test_writing_renews_a_file_of_version_1(project):
    assert "version 1" in project.run("scan", "data", "--n-classes", 3, "--baseline", "ci/known.json").out
    assert project.run("scan", "data", "--n-classes", 3, "--write-baseline", "ci/known.json").status == 0
    assert Path("ci/known.json").read_text() == VERSION_2


@pytest.mark.parametrize("text", [VERSION_1, VERSION_2], ids=["1", "2"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_known_findings_are_hidden_from_any_folder(text, encoding):
    write("ci/known.json", text.replace("\n", "\r\n").encode(encoding))
    shutil.copytree(".", "../moved")
    os.chdir("../moved/data")
    report = scan(".", n_classes=3, baseline="../ci/known.json", strict=True)
    assert report.ok and report.causes == () and "hides 5 known findings" in str(report)


@pytest.mark.parametrize(
    ("values", "hidden"), [([0, 0, 8, 9], True), ([0, 0, 9], True), ([0, 9], False), ([0, 7, 8, 9], False)]
)
def test_a_known_fault_may_shrink_but_not_grow(values, hidden):
    write_pair("old", stripes(values))
    assert new() == ([] if hidden else [("out-of-range", "old.png")])


def test_other_faults_of_a_known_kind_show():
    write_pair("small", stripes([0, 1], size=(5, 5)))
    write("data/masks/Thumbs.db", b"")
    assert new(4) == [("junk-file", ""), ("size-mismatch", "small.png"), ("unused-class", "")]


def test_a_value_beyond_those_listed_still_counts(project):
    mask = np.arange(960, dtype="uint16").reshape(24, 40)
    write_pair("old", mask)
    project.run("scan", "data", "--n-classes", 3, "--write-baseline", "ci/known.json")
    assert new() == []
    mask[-1, -1] = 5000
    write_pair("old", mask)
    assert new() == [("out-of-range", "old.png")]


def test_rows_are_known_by_content(project):
    write("data/train.txt", "s0\ngone\n")
    flags = ("scan", "data", "--n-classes", 3, "--set", "lists=train.txt")
    project.run(*flags, "--write-baseline", "ci/known.json")
    write("data/train.txt", "s1\ns0\ngone\nlost\ngone\n")
    findings = project.run(*flags, "--baseline", "ci/known.json", "--format", "json").json["findings"]
    assert [finding["line"] for finding in findings] == [4, 5]


def test_entries_that_no_longer_apply_are_pointed_out(project):
    os.remove("data/images/alone.jpg")
    flags = ("--n-classes", 3, "--baseline", "ci/known.json")
    assert "1 entry no longer applies" in project.run("scan", "data", *flags).out
    assert (
        project.run("scan", "data/masks/s0.png", *flags, "--format", "json").json["baseline"]["stale"] == []
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{}", "not a labelguard baseline"),
        ('{"version": 3}', "newer labelguard"),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
    ],
)
def test_another_file_is_neither_read_nor_written_over(project, text, said):
    write("ci/known.json", text)
    with pytest.raises(ScanError, match=said):
        new()
    assert project.run("scan", "data", "--n-classes", 3, "--write-baseline", "ci/known.json").status == 2
    assert Path("ci/known.json").read_text() == text


def test_a_file_past_the_limit_is_not_read(monkeypatch):
    monkeypatch.setattr(baseline, "MAX_BYTES", 9)
    monkeypatch.setattr(baseline, "read_limited", None)
    with pytest.raises(ScanError, match="limit"):
        new()


@pytest.mark.parametrize("renewed", [False, True])
@pytest.mark.parametrize(
    "part", [["data/masks/val"], ["data/masks/val/v.png"], ["data/masks"], ["data", "--set", "exclude=old.*"]]
)
def test_writing_for_a_part_keeps_the_rest(project, part, renewed):
    flags = ("--n-classes", 3, "--write-baseline", "ci/known.json")
    if renewed:
        project.run("scan", "data", *flags)
    write("data/masks/val/v.png", stripes([0, 1, 7]))
    write_photo("data/images/val/v.jpg")
    assert project.run("scan", *part, *flags).status == 0
    assert new() == []


def test_writing_drops_what_was_mended_or_deleted(project):
    write_pair("old", stripes([0, 1]))
    os.remove("data/images/alone.jpg")
    project.run("scan", "data", "--n-classes", 3, "--write-baseline", "ci/known.json")
    write_pair("old", stripes([0, 8, 9]))
    write_photo("data/images/alone.jpg")
    assert new() == [("missing-label", "alone.jpg"), ("out-of-range", "old.png")]


def test_what_is_known_of_one_dataset_is_not_known_of_another(project):
    write("other/masks/a.png", stripes([0, 1]))
    project.run("scan", "data", "--n-classes", 3, "--write-baseline", "ci/known.json")
    assert found(scan("other", n_classes=3, baseline="ci/known.json")) == [("unused-class", "")]
    assert found(scan("data/masks", n_classes=3, baseline="ci/known.json")) == []


def test_a_scan_that_read_no_label_neither_passes_nor_changes_the_entries(project):
    flags = ("scan", "data", "--n-classes", 3, "--write-baseline", "ci/known.json")
    project.run(*flags)
    for path in Path("data/masks").iterdir():
        write(path, b"")
    assert project.run(*flags).status == 1 and Path("ci/known.json").read_text() == VERSION_2
    assert not scan("data", n_classes=3, baseline="ci/known.json").ok


def coco(*boxes, names=("a",)):
    """Each box is its image, its category and its width. They are numbered in order, as exporters do."""
    return {
        "images": [{"id": i, "file_name": f"{i}.jpg", "width": 40, "height": 24} for i in (1, 2)],
        "categories": [{"id": i, "name": name} for i, name in enumerate(names, 1)],
        "annotations": [
            {"id": i, "image_id": image, "category_id": c, "bbox": [1, 1, width, 4], "area": 9, "iscrowd": 0}
            for i, (image, c, width) in enumerate(boxes, 1)
        ],
    }


def voc(name="a", width=40, xmax=9):
    box = f"<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>{xmax}</xmax><ymax>9</ymax></bndbox>"
    size = f"<size><width>{width}</width><height>24</height></size>"
    return f"<annotation>{size}<object><name>{name}</name>{box}</object></annotation>"


LONG_ROW = "0 " + "0.123456 0.234567 0.523456 0.634567 " * 8
SOUND = {"json": coco((1, 1, 3)), "xml": voc(), "txt": "0 .5 .5 .1 .1", "png": stripes([0, 1])}


@pytest.mark.parametrize(
    ("extension", "before", "after", "rule"),
    [
        ("json", coco((1, 1, 0)), coco((2, 1, 0)), "bad-box"),
        ("json", coco((1, 1, 0)), coco((1, 1, -5)), "bad-box"),
        ("json", coco((1, 7, 3)), coco((1, 7, 5)), "unknown-class"),
        ("json", coco((1, 1, "3")), coco((2, 1, "3")), "malformed"),
        ("json", coco(names="xb"), coco(names="xy"), "class-map-mismatch"),
        ("xml", voc(width=""), voc()[:90], "malformed"),
        ("xml", voc(xmax="x"), voc("b", xmax="x"), "malformed"),
        ("xml", voc(xmax=50), voc(width=9, xmax=50), "out-of-bounds"),
        ("txt", LONG_ROW + "1.02 0.5", LONG_ROW + "640 480", "not-normalized"),
        ("png", stripes([(0, 0, 0), (9, 0, 0)]), stripes([(0, 0, 0), (0, 9, 0)]), "multi-channel"),
        ("png", b"", b"<html>", "unreadable"),
    ],
    ids=range(11),
)
def test_another_fault_in_the_same_place_shows(project, extension, before, after, rule):
    write("set/labelguard.yaml", "classes: [a, b]\nrules: {unused-class: off}")
    write(f"set/labels/good.{extension}", SOUND[extension])
    write(f"set/labels/bad.{extension}", before)
    project.run("scan", "set", "--write-baseline", "set.json")
    assert found(scan(Path("set").absolute(), baseline="set.json")) == []
    write(f"set/labels/bad.{extension}", after)
    assert found(scan("set", baseline="set.json")) == [(rule, f"bad.{extension}")]


def test_known_annotations_may_be_numbered_afresh(project):
    write("set/a.json", coco((1, 1, 0), (2, 7, 5), (2, 1, 3)))
    project.run("scan", "set", "--write-baseline", "set.json")
    write("set/a.json", coco((2, 1, 3), (1, 1, 0), (2, 7, 5)))
    assert found(scan("set", baseline="set.json")) == []


@pytest.mark.parametrize(
    ("name", "content", "entry"),
    [
        ("a.json", coco((1, 1, 0)), {"rule": "bad-box", "what": "annotation 1"}),
        ("a.xml", voc(width=""), {"rule": "malformed"}),
        ("a.xml", voc(xmax=1), {"rule": "bad-box", "what": "a 1 1 1 9"}),
        ("a.txt", LONG_ROW + "640 480", {"rule": "not-normalized", "what": LONG_ROW[:200]}),
    ],
    ids=range(4),
)
def test_version_1_entries_of_objects_still_hide_their_findings(name, content, entry):
    write(f"set/labels/{name}", content)
    write("set.json", {"version": 1, "known": [{"path": f"set/labels/{name}", "count": 1, **entry}]})
    assert not scan("set", classes=["a"]).ok and found(scan("set", classes=["a"], baseline="set.json")) == []
