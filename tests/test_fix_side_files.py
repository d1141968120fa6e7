"""What `fix` does with other people's files: lists, tables, notes and secrets."""

import json
import os
import stat
from pathlib import Path

import pytest
from support import stripes, write, write_pair, write_pairs, write_photo
from test_fix_by_name import commands, common, run, yolo
from test_fix_dataset import BINARY, files, manifest, whole

from labelguard import scan

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 18014\n"


def text(name):
    return Path("out", name).read_text()


def two_splits(extension="png"):
    for split in ("train", "val"):
        for i in range(4):
            write_photo(f"data/{split}/images/{i}.jpg")
            write(f"data/{split}/masks/{i}.{extension}", stripes([0, 255]), quality=95)


def test_a_stale_row_is_not_given_to_a_namesake(project):
    two_splits("jpg")
    os.remove("data/train/images/2.jpg")
    os.remove("data/train/masks/2.jpg")
    write("data/train.txt", "".join(f"train/images/{i}.jpg train/masks/{i}.jpg\n" for i in (1, 2)))
    whole(project, "--n-classes", 2)
    assert text("train.txt") == "train/images/1.jpg train/masks/1.png\ntrain/images/2.jpg train/masks/2.jpg\n"


def test_a_dropped_sample_leaves_its_list_and_its_namesake_stays(project):
    two_splits()
    write("data/train/masks/2.png", b"broken")
    for split in ("train", "val"):
        write(f"data/{split}.txt", "1\n2\n3\n")
    whole(project, "--n-classes", 2, "--drop")
    assert (text("train.txt"), text("val.txt")) == ("1\n3\n", "1\n2\n3\n")


def test_a_trainers_line_is_never_repointed_into_another_split(project):
    for split, numbers in (("train", [0, 1]), ("val", [2, 3])):
        for i in numbers:
            write_photo(f"data/{split}/images/{i}.jpg")
            write(f"data/{split}/labels/{i}.txt", "0 .5 .5 .1 .1\n")
    write("data/train.txt", "".join(f"/content/train/images/{i}.jpg\n" for i in range(3)))
    write("data/val.txt", "data/val/images/2.jpg\ndata/val/images/3.jpg\n")
    write("data/obj.data", "classes = 1\ntrain = data/train.txt\nvalid = data/val.txt\n")
    whole(project, status=1)
    assert text("train.txt").split() == [
        "out/train/images/0.jpg",
        "out/train/images/1.jpg",
        "/content/train/images/2.jpg",
    ]
    assert not any(str(project.root) in path.read_text() for path in Path("out").glob("*.*"))


def test_a_further_column_keeps_its_files(project):
    write_pairs(BINARY)
    for i in range(4):
        write_photo(f"data/depth/s{i}.png")
    rows = "image,mask,depth\n" + "".join(
        f"images/s{i}.jpg,masks/s{i}.png,depth/s{i}.png\n" for i in range(4)
    )
    write("data/train.csv", rows)
    whole(project, "--n-classes", 2)
    assert (
        text("train.csv") == rows
        and Path("out/depth/s3.png").read_bytes() == Path("data/depth/s3.png").read_bytes()
    )


def test_a_folder_for_each_case_keeps_its_lists_and_its_license(project):
    for i in range(6):
        write_photo(f"data/case{i}/image.png")
        write(f"data/case{i}/mask.png", BINARY if i != 1 else b"broken")
    write("data/train.txt", "case0\ncase1\ncase2\n")
    write("data/LICENSE", "Free to use.\n")
    whole(project, "--n-classes", 2, "--drop")
    assert (text("train.txt"), text("LICENSE")) == ("case0\ncase2\n", "Free to use.\n")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("README.txt", b"The classes:\r\n0 background\r\n1 road\r\n2 car\r\n"),
        ("notes.txt", b"Made in 2020.\nBy two of us.\nimages/2.jpg\nis the best one.\n"),
        ("weights.csv", b"class,weight\n0,0.5\n1,1.5\n2,3.0\n"),
        ("train_weights.csv", b"0,0.5\n1,1.5\n2,3.0\n"),
        ("ids.txt", b"0\n1\n2\n"),
        ("images/3.json", b'{"camera": 2}'),
        ("images/3.jpg.aux.xml", b"<PAMDataset/>"),
        ("notes.md", "\N{CYRILLIC SMALL LETTER YA}".encode("cp1251")),
    ],
)
def test_what_is_no_list_of_samples_is_copied_byte_for_byte(project, name, content):
    for i in range(6):
        write_pair(str(i), stripes([0, 1, 2]) if i != 2 else b"broken")
    write(f"data/{name}", content)
    whole(project, "--n-classes", 3, "--drop")
    assert Path("out", name).read_bytes() == content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251", "gbk", "shift_jis"])
def test_the_rows_that_stay_keep_their_bytes(project, encoding):
    write_pairs(BINARY, 5)
    write_pair("cut", b"broken")
    note = {"cp1251": "поле", "gbk": "安全帽"}.get(encoding, "ひび割れ")
    rows = [f"images/{stem}.jpg;{note}\r\n" for stem in ("s0", "cut", "s1")]
    write("data/train.csv", "".join(rows).encode(encoding))
    whole(project, "--n-classes", 2, "--drop")
    assert Path("out/train.csv").read_bytes() == (rows[0] + rows[2]).encode(encoding)


NAMES = {
    "gbk": ["安全帽", "行人"],
    "euc_kr": ["자동차", "사람"],
    "cp1251": ["каска", "человек"],
    "shift_jis": ["ひび割れ", "自転車"],
    "cp1252": ["café", "thé"],
}


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("path", ["", "path: data\n"])
def test_class_names_keep_their_bytes_or_nothing_is_written(project, encoding, path):
    names = NAMES[encoding]
    yolo("data", names)
    write(
        "data/data.yaml",
        f"{path}train: images/train\nval: images/val\nnames: [{', '.join(names)}]\n".encode(encoding),
    )
    outcome = project.run("fix", "data", "--with-images", "link", "--out", "out")
    if outcome.status:
        assert encoding in ("cp1251", "shift_jis") and "UTF-8" in outcome.err and not Path("out").exists()
    else:
        assert all(name.encode(encoding) in Path("out/data.yaml").read_bytes() for name in names)


def test_names_in_gbk_map_to_the_same_in_utf8(project):
    names = ["安全帽", "行人", "汽车", "建筑"]
    yolo("data", names)
    write(
        "data/data.yaml", f"train: images/train\nval: images/val\nnames: [{', '.join(names)}]\n".encode("gbk")
    )
    write("common.yaml", f"classes: [{', '.join(reversed(names))}]")
    run(project, "data", "-c", "common.yaml", "--with-images", "link")
    assert text("labels/val/4.txt").startswith("3 0.2") and "建筑" in Path("out/data.yaml").read_text("utf-8")


def test_a_data_yaml_that_needs_no_change_keeps_its_comments(project):
    yolo("data", ["cone"])
    write("data/data.yaml", "# Ours.\ntrain: images/train\nval: images/val\nnames: [cone]\n")
    whole(project)
    assert text("data.yaml") == Path("data/data.yaml").read_text()


def test_every_file_is_in_the_output_or_named(project):
    write_pairs(BINARY)
    for name in (".env", "train.py", "figures/loss.png", "masks/s0.png.aux.xml", "LICENSE"):
        write(f"data/{name}", b"<x/>")
    said = whole(project, "--n-classes", 2, "--labels", "masks", "--images", "images").out
    named = [one["source"] for one in manifest()["left_behind"]]
    assert sorted([*files(), *(name.removeprefix("data/") for name in named)]) == sorted(
        [*files("data"), "labelguard-fix.json", "labelguard.yaml"]
    )
    assert "LICENSE" in files() and all(name in said for name in named)


def open_to_others(folder):
    paths = [Path(folder), *Path(folder).rglob("*")]
    return sorted(
        path.relative_to(folder).as_posix()
        for path in paths
        if not path.is_symlink() and stat.S_IMODE(path.stat().st_mode) & 0o077
    )


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
@pytest.mark.parametrize("private", [".", "images", "masks/s0.jpg", "kaggle.json"])
def test_no_copy_is_more_readable_than_its_original(project, usual_umask, private):
    write_pairs(BINARY, 2, extension="jpg", quality=95)
    write("data/kaggle.json", {"key": "hidden"})
    Path("data", private).chmod(0o700)
    whole(project, "--n-classes", 2, how="copy")
    expected = {
        ".": [],
        "images": [".", "kaggle.json", "masks", "masks/s0.png", "masks/s1.png"],
        "masks/s0.jpg": [
            ".",
            "images",
            "images/s0.jpg",
            "images/s1.jpg",
            "kaggle.json",
            "masks",
            "masks/s1.png",
        ],
        "kaggle.json": sorted({".", "images", "masks", *files()} - {"kaggle.json"}),
    }
    assert open_to_others("out") == expected[private]


def test_what_a_killed_run_leaves_never_passes(project):
    write_pairs(stripes([0, 1]))
    assert scan("data", n_classes=2).ok
    os.renames("data", "out/labelguard-incomplete-0123456789ab/labels")
    for path in ("out", "out/labelguard-incomplete-0123456789ab/labels/masks"):
        outcome = project.run("scan", path, "--n-classes", 2)
        assert outcome.status == 2 and "killed" in outcome.err
    write_pairs(stripes([0, 1]))
    assert project.run("scan", ".", "--n-classes", 2).status == 1


def test_drop_keeps_what_is_only_not_downloaded(project):
    write_pairs(stripes([0, 1]), 6)
    write_pair("far", LFS_POINTER.encode())
    write_pair("cut", b"broken")
    assert "keeps 1 file" in whole(project, "--n-classes", 2, "--drop", status=1).out
    assert "masks/far.png" in files() and "masks/cut.png" not in files()


def test_a_threshold_that_would_erase_masks_is_a_question(project):
    write_pairs(BINARY, 6)
    write_pair("low", stripes([0, 1]))
    said = run(project, "data", "--n-classes", 2, "--set", "threshold=127", "--apply-config", status=1)
    assert "data/masks/low.png" in said and not Path("out").exists()
    for number, (command, foreground) in enumerate(zip(commands(said), (7, 6), strict=True)):
        assert project.run(*command).status == 0 and scan("out").classes[1].files == foreground
        os.rename("out", f"done{number}")


def test_the_config_is_not_applied_again_through_a_subfolder(project):
    write_pairs(stripes([0, 1, 2, 3]))
    common("a", "b", "c", ignore_index=255, reduce_zero_label=True)
    run(project, "data", "-c", "common.yaml", "--apply-config")
    assert "already" in project.run("fix", "out/masks", "-c", "common.yaml", "--apply-config").err


def test_a_mask_is_not_scaled_past_max_pixels(project):
    write_pairs(stripes([0, 1], size=(12, 20)))
    assert "`max_pixels` is 500" in run(
        project, "data", "--n-classes", 2, "--resize", "--set", "max_pixels=500", status=2
    )


def test_from_a_subfolder_no_output_has_an_absolute_path(project, monkeypatch):
    common("cube", "cone")
    yolo("data", ["cone", "cube"])
    os.mkdir("here")
    monkeypatch.chdir("here")
    outcome = project.run(
        "fix", "../data", "-c", "../common.yaml", "--with-images", "copy", "--out", "../out"
    )
    written = [path.read_text() for path in Path("../out").glob("*.*")]
    assert outcome.status == 0 and not any(str(project.root) in one for one in (outcome.out, *written))
    assert json.loads(Path("../out/labelguard-fix.json").read_text())["source"] == ["../data"]


def one_broken(names, broken):
    for name in names:
        write_photo(f"data/images/{name}.jpg")
        write(f"data/masks/{name}.png", b"broken" if name == broken else stripes([0, 1]))


@pytest.mark.parametrize("heading", [",id,split", "index,image_id,split", "fold,name,split"])
def test_rows_go_by_the_column_of_the_samples(project, heading):
    one_broken(range(6), broken=1)
    write("data/train.csv", f"{heading}\n0,3,train\n1,4,train\n2,1,train\n")
    whole(project, "--n-classes", 2, "--drop")
    assert text("train.csv") == f"{heading}\n0,3,train\n1,4,train\n"


@pytest.mark.parametrize(
    ("name", "content"), [("train.csv", "0,3\n1,4\n2,1\n"), ("splits_final.json", '{"train": ["3", "1"]}')]
)
def test_splits_that_cannot_be_rewritten_are_named(project, name, content):
    one_broken(range(6), broken=1)
    write(f"data/{name}", content)
    assert f"left out: {name}." in run(project, "data", "--n-classes", 2, "--drop", "--with-images", "link")
    assert text(name) == content


def test_padded_numbers_are_no_classes(project):
    one_broken([f"000{i}" for i in range(6)], broken="0001")
    write("data/part0.txt", "0000\n0001\n0002\n")
    whole(project, "--n-classes", 2, "--drop")
    assert text("part0.txt") == "0000\n0002\n"


@pytest.mark.parametrize(("word", "encoding"), [("街道", "gbk"), ("道路", "sjis"), ("улица", "cp1251")])
@pytest.mark.parametrize("flags", [(), ("--set", "lists=[train.txt]")])
def test_a_list_in_a_legacy_encoding_is_right_or_refused(project, word, encoding, flags):
    one_broken([f"{word}{i}" for i in range(6)], broken=f"{word}1")
    rows = [f"images/{word}{i}.jpg masks/{word}{i}.png\n".encode(encoding) for i in range(3)]
    write("data/train.txt", b"".join(rows))
    outcome = project.run(
        "fix", "data", "--n-classes", 2, "--drop", "--with-images", "link", "--out", "out", *flags
    )
    if outcome.status == 0:
        assert Path("out/train.txt").read_bytes() == rows[0] + rows[2]
    else:
        assert "Save it as UTF-8" in outcome.err and not Path("out").exists()
