"""Tabs in YAML files, and comments in Darknet's."""

import pytest
from support import found, write, write_photo

from labelguard import ScanError, scan


@pytest.fixture(autouse=True)
def labels():
    for split in ("train", "val"):
        write_photo(f"data/images/{split}/a.jpg")
        write(f"data/labels/{split}/a.txt", "0 .5 .5 .2 .2\n")
        write(f"data/{split}.txt", f"data/images/{split}/a.jpg")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("n_classes: 4\nclasses:\n  0: a\n  1: b\n  2: c\n\t3: d\n", "line 6: .* a tab"),
        ("path: .\ntrain: a\nval: b\nnames:\n\t0: a\n  1: b\n", "line 5: .* a tab"),
        ("n_classes: 2\nclasses:\n  - a\n  - b\n\t- c\n", "line 5: .* a tab"),
        ("nc: 3\nnames:\n    0: a\n    1: b\n  2: c\n", "line 5: .* expected key"),
        ("nc: 1\nnames: [a,\n  b\nval: c\n", "line 2: "),
    ],
)
def test_the_line_at_fault_is_named(text, said):
    write("c.yaml", text)
    with pytest.raises(ScanError, match=said):
        scan("data", "c.yaml")


def test_a_tab_that_stops_the_trainer_is_an_error_only_in_its_own_file():
    write("c.yaml", "classes:\n\t-\tcat\n")
    assert found(scan("data", "c.yaml")) == []
    write("data/data.yaml", "train: images/train\nval: images/val\nnames:\n\t0: cat\n")
    assert [(f.rule, f.line) for f in scan("data").findings] == [("malformed", 4)]
    write("data/data.yaml", "train: images/train\nval: images/val\nnames: [cat] # a\tb\n")
    assert found(scan("data")) == []


@pytest.mark.parametrize("comment", [" # cats", "#cats", " ; cats", "\t// cats"])
def test_darknet_reads_a_number_up_to_its_comment(comment):
    write("obj.data", f"classes = 1{comment}\ntrain = data/train.txt\nbackup = out # weights\n")
    assert found(scan("data", "obj.data")) == []


def test_darknet_takes_a_comment_for_part_of_a_path():
    write("obj.data", "classes = 1\ntrain = data/train.txt # the list\nvalid = data/val.txt\n")
    report = scan("data", "obj.data")
    assert [(f.rule, f.line) for f in report.findings] == [("malformed", 2)] and report.summary.labels == 2
