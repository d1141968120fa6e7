"""Which files Ultralytics opens, for rows and for masks, and what it counts."""

import os
import shutil
from pathlib import Path

import pytest
from PIL import Image
from support import counts, found, stripes, write, write_photo

from labelguard import scan

ROWS = "0 0.5 0.5 0.2 0.2\n1 0.3 0.3 0.1 0.1\n"
SAMPLES = ("train/a", "train/b", "train/c", "val/d")
with_links = pytest.mark.skipif(os.name == "nt", reason="links need privileges there")


class Task:
    """Writes a sound dataset of rows, or of masks."""

    def __init__(self, has_masks):
        self.has_masks = has_masks
        self.folder, self.extension = ("gt", "png") if has_masks else ("labels", "txt")
        self.each = 480 if has_masks else 1

    def label(self, path, ids=(0, 1)):
        rows = "".join(f"{class_id} .5 .5 .2 .{i + 1}\n" for i, class_id in enumerate(ids))
        write(f"{path}.{self.extension}", stripes(ids) if self.has_masks else rows)

    def sample(self, name):
        write_photo(f"data/images/{name}.jpg")
        self.label(f"data/{self.folder}/{name}")

    def dataset(self, train="images/train", more=""):
        for name in SAMPLES:
            self.sample(name)
        more += "masks_dir: gt\n" * self.has_masks
        write("data/data.yaml", f"train: {train}\nval: images/val\nnames: [cat, dog]\n{more}")

    def counts(self, samples):
        return dict.fromkeys((0, 1), samples * self.each)


@pytest.fixture(params=[False, True], ids=["rows", "masks"])
def task(request):
    return Task(request.param)


def link(folder, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.move(folder, target)
    Path(folder).symlink_to(Path(target).absolute())


@with_links
def test_a_linked_image_folder_leads_away_from_the_labels(task):
    task.dataset()
    link("data/images/val", "disk/images/val")
    report = scan("data")
    assert found(report) == [("missing-label", "d.jpg")]
    assert f"looks for disk/{task.folder}/val/d." in report.findings[0].message
    link(f"data/{task.folder}/val", f"disk/{task.folder}/val")
    report = scan("data")
    assert found(report) == [] and counts(report) == task.counts(4)


@with_links
def test_the_labels_beside_a_links_target_are_the_ones_that_train(task):
    task.dataset()
    link("data/images/val", "old/images/val")
    task.label(f"old/{task.folder}/val/d")
    report = scan("data")
    assert found(report) == [] and counts(report) == task.counts(4)
    task.label(f"data/{task.folder}/val/d", (1, 0))
    assert found(scan("data")) == [("ambiguous-pair", "d.jpg")]


@with_links
def test_a_linked_dataset_keeps_its_paths(task):
    task.dataset()
    link("data", "disk/images/set")
    report = scan("data")
    assert found(report) == [] and f"data/{task.folder}/" in str(report) and "disk" not in str(report)


@with_links
def test_a_linked_list_starts_from_its_target(task):
    task.dataset("train.txt")
    write("data/train.txt", "./images/train/a.jpg\n")
    link("data/train.txt", "objects/1f")
    report = scan("data")
    assert found(report) == [("stale-path", "train.txt")] and not report.ok


def test_a_folder_named_images_above_the_working_directory(monkeypatch):
    for name in ("train/a", "val/b"):
        write_photo(f"images/set/{name}.jpg")
        write(f"images/set/{name}.txt", ROWS)
    write("images/set/data.yaml", "train: train\nval: val\nnc: 2\n")
    monkeypatch.chdir("images/set")
    assert found(scan(".")) == [("missing-label", "a.jpg"), ("missing-label", "b.jpg")]


def test_a_line_that_starts_with_images_leads_to_no_folder_of_labels(task, monkeypatch):
    task.dataset("train.txt")
    write("data/train.txt", "./images/train/a.jpg\nimages/train/b.jpg\n")
    monkeypatch.chdir("data")
    assert found(scan(".")) == [("missing-label", "b.jpg")]


@pytest.mark.parametrize(
    ("text", "encoding", "said"),
    [
        ("\n {a}\r\n\r\n# spare\r\n{b} \n\n", "utf-8-sig", None),
        ("{a} \n{b}\n", "utf-8", "white space"),
        ("# all\n {a}\n{b}\n", "utf-8", "white space"),
        ("{a}\n{b}\n", "utf-16", "UTF-8"),
        *[("{a}\n.\\images\\train\\b.jpg\n", "utf-8", "backslash")] * (os.name != "nt"),
    ],
)
def test_a_list_is_read_as_it_is_written(task, text, encoding, said):
    task.dataset("train.txt")
    write("data/train.txt", text.format(a="./images/train/a.jpg", b="./images/train/b.jpg").encode(encoding))
    report = scan("data")
    assert found(report) == ([("malformed", "train.txt")] if said else [])
    assert counts(report) == task.counts(3) and all(said in finding.message for finding in report.findings)


def test_fix_tidies_the_lines_of_a_list(project):
    Task(has_masks=False).dataset("train.txt")
    write("data/train.txt", b"./images/train/a.jpg \r\n .\\images\\train\\b.jpg\r\n")
    project.run("fix", "data", "--with-images", "copy", "--out", "out")
    assert Path("out/train.txt").read_bytes() == b"./images/train/a.jpg\r\n./images/train/b.jpg\r\n"
    assert found(scan("out")) == []


@pytest.mark.parametrize("name", ["train/e_mask", "train/e.jpg", "e"])
def test_a_label_under_a_name_that_the_trainer_does_not_try(task, name):
    task.dataset()
    write_photo("data/images/train/e.jpg")
    task.label(f"data/{task.folder}/{name}")
    report = scan("data")
    assert found(report) == [("missing-label", "e.jpg")]
    assert f"looks for data/{task.folder}/train/e.{task.extension}," in report.findings[0].message


def test_labels_that_the_trainer_never_reads_are_checked_but_not_counted(task):
    task.dataset()
    task.sample("spare/e")
    task.label(f"data/{task.folder}/train/orphan")
    report = scan("data")
    assert found(report) == [("orphan-label", f"orphan.{task.extension}")] and counts(report) == task.counts(
        4
    )
    task.label(f"data/{task.folder}/spare/e", (0, 7))
    assert found(scan("data"))[1:] == [("out-of-range", f"e.{task.extension}")]


def test_a_repeated_row_counts_once():
    Task(has_masks=False).dataset()
    write("data/labels/train/a.txt", ROWS + "0 .50 .5 .2 .2\n")
    report = scan("data")
    assert found(report) == [("duplicate-row", "a.txt")] and counts(report) == {0: 4, 1: 4}
    write("data/labels/train/a.txt", ROWS + "1 .9 .5 .3 .2\n" * 2)
    assert counts(scan("data")) == {0: 4, 1: 5}


def test_thumbnails_train_as_background(task):
    task.dataset()
    write_photo("data/images/train/@eaDir/a.jpg/SYNOFILE_THUMB_M.jpg")
    assert found(scan("data")) == ([] if task.has_masks else [("unlabeled-image", "")])
    assert found(scan("data", exclude=["**/@eaDir"])) == []


def test_a_netpbm_image_under_another_name(task):
    task.dataset()
    Image.open("data/images/val/d.jpg").save("data/images/val/d.jpg", "PPM")
    assert found(scan("data")) == [("skipped-image", "d.jpg")]


def test_images_of_four_channels(task):
    task.dataset(more="channels: 4\n")
    for path in list(Path("data/images").rglob("*.jpg")):
        Image.open(path).convert("RGBA").save(path.with_suffix(".png"))
        path.unlink()
    assert found(scan("data")) == []


@pytest.mark.parametrize("names", ["[cat, '']", "{0: cat, 1: }"])
def test_a_class_without_a_name(names):
    Task(has_masks=False).dataset()
    write("data/data.yaml", f"train: images/train\nval: images/val\npath: None\nnames: {names}\n")
    assert found(scan("data")) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_path_with_accents_needs_utf_8(encoding):
    task = Task(has_masks=False)
    task.dataset()
    task.sample("été/e")
    write("data/data.yaml", "train: images/train\nval: images/été\nnc: 2\n".encode(encoding))
    assert found(scan("data")) == ([("stale-path", "data.yaml")] if encoding == "utf-16" else [])


def test_a_split_that_names_a_file_of_bytes():
    Task(has_masks=False).dataset("train.bin")
    write("data/train.bin", b"\xff\xd8a\0b/c.jpg")
    assert sorted(found(scan("data"))) == [("malformed", "train.bin"), ("missing-file", "train.bin")]


def test_a_path_of_one_dot_is_the_working_directory():
    Task(has_masks=False).dataset()
    write("configs/mine.yaml", "path: .\ntrain: data/images/train\nval: data/images/val\nnc: 2\n")
    report = scan(config="configs/mine.yaml")
    assert found(report) == [] and counts(report) == {0: 4, 1: 4}


def test_a_path_below_the_trainers_own_folder_of_datasets_may_work():
    Task(has_masks=False).dataset(more="path: set\n")
    Path("disk").mkdir()
    Path("data").rename("disk/set")
    report = scan("disk/set")
    assert found(report) == [("stale-path", "data.yaml")] and report.ok


@pytest.mark.parametrize(
    ("mapping", "ids", "finding"),
    [("{1000: 1}", [0, 1000], ("altered-value", "d.png")), ("{9: -1}", [0, 1], ("malformed", "data.yaml"))],
)
def test_label_mapping_is_a_table_of_bytes(mapping, ids, finding):
    Task(has_masks=True).dataset(more=f"label_mapping: {mapping}\n")
    write("data/gt/val/d.png", stripes(ids, "uint16"))
    assert found(scan("data")) == [finding]


def test_fix_does_not_pass_masks_that_the_trainer_cannot_find(project):
    Task(has_masks=True).dataset()
    Path("data/gt/val/d.png").rename("data/gt/val/d_mask.png")
    assert project.run("fix", "data", "--with-images", "copy", "--out", "out").status == 1
