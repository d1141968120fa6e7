"""`scan` and `init` read the same class files, and name those that are of no use."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import each, found, stripes, write, write_pairs, write_photo

from labelguard import scan

RED_AND_BLUE = stripes([(0, 0, 0), (200, 0, 0), (0, 0, 200)])


def write_boxes(split="train"):
    write_photo(f"data/{split}/{split}.jpg")
    write(f"data/{split}/{split}.txt", "0 0.5 0.5 0.2 0.2\n1 0.2 0.2 0.1 0.1\n")


def names(report):
    return [entry.name for entry in report.classes]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train/_darknet.labels", "lime\nlemon\n"),
        ("labels.txt", "lime\nlemon\n"),
        ("class_names.txt", "lime\nlemon\n"),
        ("labelmap.txt", "lime\nlemon\n"),
        ("id2label.json", {"1": "lemon", "0": "lime"}),
        ("classes.csv", "id,name\n0,lime\n1,lemon\n"),
    ],
)
def test_a_class_file_serves_boxes(name, content):
    write_boxes()
    write(f"data/{name}", content)
    report = scan("data")
    assert found(report) == [] and names(report) == ["lime", "lemon"]


def test_the_lists_of_two_splits_must_agree():
    for split, content in (("train", "lime\nlemon"), ("valid", "lemon\nlime")):
        write_boxes(split)
        write(f"data/{split}/_darknet.labels", content)
    assert found(scan("data")) == [("class-map-mismatch", "_darknet.labels")]


def test_a_file_of_a_loose_name_never_contradicts_a_config():
    write_boxes()
    write("data/labels.txt", "lemon\nlime\n")
    assert found(scan("data", classes=["lime", "lemon"])) == []


@pytest.mark.parametrize("content", ["0 0.5 0.5 0.2 0.2\n", "a.jpg\nb.jpg\n"])
def test_rows_and_file_names_are_no_classes(project, content):
    write_boxes()
    write("data/labels.txt", content)
    outcome = project.run("scan", "data")
    assert outcome.status == 2 and "labels.txt was not used" in outcome.out


@pytest.mark.parametrize("name", ["classes.txt", "obj.names", "data.yaml"])
def test_an_empty_file_is_named_and_the_labels_are_not_blamed(project, name):
    write_boxes()
    write(f"data/{name}", "\n")
    outcome = project.run("scan", "data")
    assert outcome.status == 2 and outcome.out.count(name) == 1 and f"{name} is empty" in outcome.out
    assert found(scan("data", n_classes=2)) == []
    assert "n_classes: 2" in project.run("init", "data").out


@pytest.mark.parametrize(
    ("name", "content", "values"),
    [
        ("class_names.txt", "background\ncrack\n", [0, 1]),
        ("classes.txt", "crack\n", [0, 1]),
        ("id2label.json", {"0": "background", "1": "crack", "255": "void"}, [0, 1, 255]),
    ],
)
def test_a_class_file_serves_masks(project, name, content, values):
    write_pairs(stripes(values))
    write(f"data/{name}", content)
    report = scan("data")
    assert found(report) == [] and names(report) == ["background", "crack"]
    assert f"config  data/{name}: " in project.run("scan", "data").out
    write_pairs(stripes([0, 1, 2]))
    assert found(scan("data")) == each("out-of-range")


def test_an_empty_config_is_named(project):
    write_boxes()
    write("empty.yaml", "")
    assert "empty.yaml gives no classes" in project.run("scan", "data", "--config", "empty.yaml").out


def test_a_table_of_colors_serves_fix(project):
    write_pairs(RED_AND_BLUE)
    write("data/class_dict.csv", "name,r,g,b\nvoid,0,0,0\nred,200,0,0\nblue,0,0,200\n")
    assert found(scan("data")) == each("multi-channel")
    assert project.run("fix", "data", "--out", "fixed").status == 0
    assert np.array_equal(Image.open("fixed/masks/s0.png"), stripes([0, 1, 2]))


@pytest.mark.parametrize("command", ["init", "scan"])
def test_a_bad_cell_is_named_and_no_ids_are_guessed(project, command):
    write_pairs(RED_AND_BLUE)
    write("data/class_dict.csv", "name,r,g,b\nvoid,0,0,0\nred,2OO,0,0\nblue,0,0,200\n")
    outcome = project.run(command, "data")
    assert outcome.status == 2 and "in the row of `red`, `2OO`" in outcome.out + outcome.err
    assert not Path("labelguard.yaml").exists()


def test_names_without_colors_are_not_said_to_be_used(project):
    write_pairs(RED_AND_BLUE)
    write("data/classes.txt", "void\nred\nblue\n")
    draft = project.run("init", "data").out
    assert "classes.txt was not used" in draft and "come from" not in draft


@pytest.mark.parametrize(
    ("other", "passes"),
    [
        ("background\ncat\ndog\n", True),
        ("cat\ndog\n", True),
        ("day\nnight\n", True),
        ("cat\nbackground\ndog\n", False),
        ("dog\ncat\n", False),
    ],
)
def test_two_class_files_beside_masks_must_agree(other, passes):
    write_pairs(stripes([0, 1, 2]))
    write("data/class_names.txt", "_background_\ncat\ndog\n")
    write("data/classes.txt", other)
    assert found(scan("data")) == ([] if passes else [("class-map-mismatch", "classes.txt")])
