"""A dataset's own files are found below PATH, and speak for no other dataset."""

import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import counts, found, git, stripes, write, write_pairs, write_photo

import labelguard
from labelguard import ScanError, scan
from labelguard._storage.local_walk import LocalWalk

SPLITS = {"train": "images/train", "val": "images/val"}
NAMES = ["cone", "cube"]


def boxes(root, count=6, ids=(0, 1), names=NAMES):
    for i in range(count):
        place = f"{'val' if i < 2 else 'train'}/{root.replace('/', '-')}{i}"
        write_photo(f"{root}/images/{place}.jpg")
        write(
            f"{root}/labels/{place}.txt", "".join(f"{one} .{k + 2} .5 .1 .1\n" for k, one in enumerate(ids))
        )
    if names:
        write(f"{root}/data.yaml", {**SPLITS, "names": names})


def vendored():
    write("yolov5/setup.py", "")
    write("yolov5/data/coco.names", "person\nbicycle\ncar\n")
    write_photo("yolov5/data/images/bus.jpg")
    write("yolov5/models/yolov5s.yaml", "nc: 80\nbackbone: []\n")
    for i in range(30):
        write(f"yolov5/data/set{i}.yaml", {"path": f"../datasets/set{i}", **SPLITS, "names": ["a", "b", "c"]})


def commands(text):
    lines = (line.strip() for line in text.splitlines())
    return [shlex.split(line)[1:] for line in lines if line.startswith("labelguard ")]


def origin(report):
    return report.to_dict()["inputs"]["config"]


@pytest.mark.parametrize("path", [".", "..", "absolute", "zip"])
def test_a_data_yaml_is_found_among_a_projects_other_files(project, path):
    os.mkdir("repo")
    os.chdir("repo")
    boxes("work/dataset")
    vendored()
    old = {"path": "work/dataset", **SPLITS, "names": ["old"]}
    for copy in ("runs/detect/train/data.yaml", ".venv/lib/data.yaml", "work/dataset/data_old.yaml"):
        write(copy, old)
    write("yolov8.yaml", "nc: 80\nbackbone: []\n")
    write("docker/broken/data.yaml", "names: [")
    if path == "zip":
        path = shutil.make_archive("../project", "zip")
    report = scan(os.getcwd() if path == "absolute" else path)
    assert found(report) == [] and counts(report) == {0: 6, 1: 6}
    assert origin(report).endswith("work/dataset/data.yaml")


def test_every_command_finds_it(project):
    boxes("dataset")
    vendored()
    git("init")
    git("add", "-A")
    git("commit", "-m", "first")
    for command in (["stats", "."], ["fix", "."], ["diff", "--since", "HEAD"], ["scan", "--staged"]):
        outcome = project.run(*command)
        assert outcome.status == 0, outcome.out + outcome.err
    assert labelguard.stats(".").to_dict()["classes"][1]["name"] == "cube"
    assert "extends: dataset/data.yaml" in project.run("init", ".").out
    assert found(scan()) == []


def test_fix_writes_a_dataset_that_stands_alone(project):
    os.mkdir("repo")
    os.chdir("repo")
    boxes("dataset", ids=(1, 2))
    write(
        "dataset/data.yaml", {"train": "/far/dataset/images/train", "val": "/far/dataset/images/val", "nc": 2}
    )
    outcome = project.run("fix", ".", "--map", "1=0,2=1", "--with-images", "copy", "--out", "../fixed")
    assert outcome.status == 0, outcome.out + outcome.err
    shutil.rmtree("dataset")
    assert found(scan("../fixed")) == [] and counts(scan("../fixed")) == {0: 6, 1: 6}


@pytest.mark.parametrize("own", ["data.yaml", "classes.txt", "labelguard.yaml"])
def test_the_data_is_walked_once(monkeypatch, own):
    if own == "data.yaml":
        boxes("data")
    else:
        write_pairs(stripes([0, 1]))
        write(*{"classes.txt": ("data/classes.txt", "crack"), "labelguard.yaml": (own, "n_classes: 2")}[own])
    listed, run = [], LocalWalk.run

    def recorded(walk):
        listing = run(walk)
        listed.extend(filter(None, listing.folders))
        return listing

    monkeypatch.setattr(LocalWalk, "run", recorded)
    assert scan(".").ok and len(listed) == len(set(listed))


def test_a_file_apart_from_its_data(project):
    boxes("data/set", names=None)
    write("configs/mine.yaml", {"path": "/content/drive/data/set", **SPLITS, "names": NAMES})
    report = scan(".")
    assert found(report) == [("stale-path", "mine.yaml")] and report.ok and counts(report) == {0: 6, 1: 6}


def test_darknets_file_is_found():
    boxes("data", names=None)
    for split in ("train", "val"):
        write(f"cfg/{split}.txt", "\n".join(map(str, Path(f"data/images/{split}").iterdir())))
    write("cfg/obj.names", "cone\ncube\n")
    write("cfg/obj.data", "classes=2\ntrain=cfg/train.txt\nvalid=cfg/val.txt\nnames=cfg/obj.names\n")
    write("cfg/coco.data", "classes=80\ntrain=/home/someone/coco/trainvalno5k.txt\n")
    assert found(scan(".")) == [] and origin(scan(".")) == "cfg/obj.data"


def nnunet(root):
    for i in range(4):
        write(f"{root}/imagesTr/c{i}_0000.png", stripes([9, 90 + i, 200]))
        write(f"{root}/labelsTr/c{i}.png", stripes([0, 1]))
    labels = {"background": 0, "liver": 1}
    document = {"labels": labels, "channel_names": {"0": "CT"}, "numTraining": 4, "file_ending": ".png"}
    return write(f"{root}/dataset.json", document).read_text()


def test_nnunets_file_is_found_and_not_its_copies(project):
    write("work/nnUNet_results/Dataset001_A/run/dataset.json", nnunet("work/nnUNet_raw/Dataset001_A"))
    report = scan("work")
    assert found(report) == [] and origin(report) == "work/nnUNet_raw/Dataset001_A/dataset.json"
    outcome = project.run("fix", "work", "--map", "7=0", "--with-images", "copy", "--out", "fixed")
    assert outcome.status == 0, outcome.out + outcome.err
    assert found(scan("fixed/nnUNet_raw/Dataset001_A")) == []


@pytest.mark.parametrize("command", ["scan", "stats", "fix"])
def test_datasets_with_other_classes_get_a_command_each(project, command):
    boxes("sets/a", 4)
    boxes("sets/b", 8, ids=(0, 1, 2), names=None)
    write("configs/b.yaml", {"path": "sets/b", **SPLITS, "names": ["x", "y", "z"]})
    outcome = project.run(command, ".")
    choices = [[command, "sets/b", "--config", "configs/b.yaml"], [command, "sets/a"]]
    assert outcome.status == 2 and commands(outcome.err) == choices
    assert [project.run(*one).status for one in choices] == [0, 0]
    assert scan(".", n_classes=3).summary.labels == 12


def test_datasets_with_the_same_classes_are_all_checked():
    boxes("a", 4)
    boxes("b", 8)
    assert found(scan(".")) == [] and counts(scan(".")) == {0: 12, 1: 12}
    write("a/labels/val/a0.txt", "7 .5 .5 .1 .1")
    assert found(scan(".")) == [("out-of-range", "a0.txt")]


def test_a_near_copy_is_named_or_asked_about(project):
    boxes("data")
    write("configs/colab.yaml", {"path": "/content/data", **SPLITS, "names": NAMES})
    assert found(scan(".")) == [] and "configs/colab.yaml" in str(scan("."))
    write("configs/colab.yaml", {"path": "/content/data", **SPLITS, "names": NAMES[::-1]})
    assert len(commands(project.run("scan", ".").err)) == 2


@pytest.mark.parametrize("own", ["data.yaml", "classes.txt"])
@pytest.mark.parametrize("large", ["boxes", "masks"])
def test_a_small_example_neither_hides_a_dataset_nor_lends_it_classes(project, own, large):
    boxes("examples/tiny", 3, names=NAMES if own == "data.yaml" else None)
    if own == "classes.txt":
        write("examples/tiny/classes.txt", "cone\ncube\n")
    if large == "boxes":
        boxes("data", 12, names=None)
    else:
        write_pairs(stripes([0, 1]), 12)
    outcome = project.run("scan", ".", "--format", "json")
    assert "no-class-map" in outcome.out and outcome.json["summary"]["labels"] >= 12
    assert own != "data.yaml" or "labelguard scan examples/tiny" in outcome.out


def test_a_dataset_does_not_lend_its_classes_to_a_small_example():
    boxes("data", 12)
    boxes("examples/tiny", 3, ids=(40,), names=None)
    write("examples/tiny/classes.txt", "other\n")
    report = scan(".")
    assert found(report) == [] and "examples/tiny/labels" in str(report)
    assert not scan(".", n_classes=2).ok


def test_the_labels_that_a_dataset_was_made_from_do_not_outweigh_it():
    boxes("yolo")
    for image in Path("yolo/images").rglob("*.jpg"):
        write(f"data/images/{image.name}", image.read_bytes())
        write(f"data/masks/{image.stem}.png", stripes([0, 1]))
    assert origin(scan(".")) == "yolo/data.yaml" and "--label-format masks" in str(scan("."))
    assert origin(scan(".", n_classes=2)).startswith("yolo/data.yaml")
    assert origin(scan(".", n_classes=3)) == "flags"


def test_the_faults_of_a_file_that_lies_with_the_labels_are_reported():
    boxes("data")
    write("data/data.yaml", {"train": "pictures/a", "val": "pictures/b", "names": NAMES})
    assert found(scan(".")) == found(scan("data")) == [("missing-file", "data.yaml")] * 2
    write("data/data.yaml", {**SPLITS, "names": NAMES, "nc": 3})
    with pytest.raises(ScanError, match="`nc` is 3"):
        scan(".")


def test_another_projects_class_list_is_no_class_map(project):
    boxes("data", names=None)
    vendored()
    assert project.run("scan", ".").status == 2
    write("data/classes.txt", "cone\ncube\n")
    assert scan(".").ok and origin(scan(".")) == "data/classes.txt"


@pytest.mark.parametrize("far", ["/srv/me/project/dataset", "D:\\\\me\\\\dataset", "C:/me/dataset"])
@pytest.mark.parametrize("keys", ["path", "splits", "both"])
def test_paths_of_another_machine_are_one_warning(far, keys):
    boxes("dataset", names=None)
    settings = {key: place if keys == "path" else f"{far}/{place}" for key, place in SPLITS.items()}
    write(
        "data.yaml", yaml.safe_dump({**settings, "names": NAMES, "path": None if keys == "splits" else far})
    )
    report = scan(".")
    assert found(report) == [("stale-path", "data.yaml")] and report.ok and counts(report) == {0: 6, 1: 6}


def test_an_ending_does_not_lead_to_another_split():
    boxes("data")
    write("data/data.yaml", {**SPLITS, "test": "/far/test/images", "names": NAMES})
    assert [one.message[:20] for one in scan("data").findings] == ["names the test split"]


def test_a_config_applies_only_to_its_root(project):
    write_pairs(stripes([0, 1]))
    write("labelguard.yaml", "root: data\nn_classes: 12\n")
    boxes("boxes", ids=(0, 7))
    assert origin(scan("boxes")) == "boxes/data.yaml" and not scan("boxes").ok
    os.symlink("data", "link")
    assert {origin(scan(path)) for path in ("data/masks", "link", None)} == {"labelguard.yaml"}
    shutil.copytree("data", "other")
    outcome = project.run("scan", "other")
    assert outcome.status == 2 and "--config labelguard.yaml" in outcome.out
    assert scan("other", "labelguard.yaml").ok


def test_it_also_applies_to_what_fix_made_of_its_root(project):
    write_pairs(stripes([0, 255]))
    write("labelguard.yaml", "root: data\nn_classes: 2\n")
    assert project.run("fix", "--out", "fixed").status == 0
    assert scan("fixed").ok and scan("fixed/masks").ok


@pytest.mark.parametrize("more", [{}, {"n_classes": 3}])
def test_read_as_color_takes_the_colors_of_a_class_file(more):
    write_pairs(stripes([(0, 0, 0), (200, 0, 0), (0, 0, 200)]))
    with pytest.raises(ScanError, match="needs a color for every class"):
        scan("data", read_as="color", **more)
    write("data/class_dict.csv", "name,r,g,b\nvoid,0,0,0\nred,200,0,0\nblue,0,0,200\n")
    report = scan("data", read_as="color", **more)
    assert found(report) == [] and np.all(np.array(list(counts(report).values())) == 4 * 320)
    assert origin(report).startswith("data/class_dict.csv with ")


def test_a_capital_in_the_folder_of_images_gets_its_remedy():
    boxes("data")
    os.rename("data/images", "data/Images")
    write("data/data.yaml", {"train": "Images/train", "val": "Images/val", "names": NAMES})
    assert all("Rename the folder Images to images" in one.message for one in scan("data").findings)
    assert not scan("data").ok


def test_a_shipped_file_does_not_speak_for_folders_of_the_same_names():
    boxes("yolov5/data")
    text = Path("yolov5/data/data.yaml").read_text()
    Path("yolov5/data/data.yaml").unlink()
    write("yolov5/data/public.yaml", f"{text}\npath: ../datasets/public\ndownload: fetch.sh\n")
    with pytest.raises(ScanError, match="no class map"):
        scan(".")
