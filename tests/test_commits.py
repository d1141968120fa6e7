"""`scan --staged` judges a commit as a whole, with git's filters, submodules and DVC."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from support import git, write, write_pair, write_pairs, write_photo
from test_diff import kinds, write_objects
from test_git import BAD, GOOD, commit, since, start, start_with_submodule
from test_poor_splits import coco, singles, voc

from labelguard._measure import workers

ROW = "0 .5 .5 .2 .2\n"
ALL_FOUR = [("incomplete-commit", f"s{i}.png") for i in range(4)]


def errors(project, *arguments):
    outcome = project.run("scan", "--staged", "--format", "json", *arguments)
    assert outcome.status != 2, outcome.err
    findings = [one for one in outcome.json["findings"] if one["rule"] != "orphan-label"]
    return sorted((one["rule"], os.path.basename(one["path"] or "")) for one in findings)


def stage_code():
    write("train.py", os.urandom(4).hex())
    git("add", "train.py")


def start_yolo():
    git("init")
    write("labelguard.yaml", "root: data\nn_classes: 1\n")
    for i in range(4):
        write_photo(f"data/images/s{i}.jpg")
        write(f"data/labels/s{i}.txt", ROW)


@pytest.mark.parametrize("flags", [[], ["--cached"]])
def test_removed_images(project, flags):
    start()
    git("rm", *flags, "data/images/s0.jpg")
    assert errors(project) == ALL_FOUR[:1]
    git("rm", "-r", *flags, "data/images")
    assert errors(project) == ALL_FOUR


@pytest.mark.parametrize("label_format", ["yolo", "coco", "voc-xml"])
def test_all_images_of_boxes_removed(project, label_format):
    git("init")
    write_objects("data", label_format, lambda i: [(0, 2), (1, 20)])
    commit()
    git("rm", "-r", "data/images")
    assert [rule for rule, _ in errors(project, "data")] == ["incomplete-commit"] * 12
    assert not since(project, "HEAD", "data")["ok"]


def test_an_image_that_is_lost_while_the_dataset_moves(project):
    start()
    git("mv", "data", "moved")
    write("labelguard.yaml", "root: moved\nn_classes: 3\n")
    git("add", "--all")
    assert errors(project) == []
    git("rm", "-rf", "moved/images")
    assert errors(project) == ALL_FOUR


def test_samples_that_are_removed_renamed_or_converted_whole_pass(project):
    start()
    git("rm", "data/images/s0.jpg", "data/masks/s0.png")
    git("mv", "data/images/s1.jpg", "data/images/other.jpg")
    git("mv", "data/masks/s1.png", "data/masks/other.png")
    git("rm", "data/images/s2.jpg")
    git("add", write_photo("data/images/s2.png"))
    assert errors(project) == []


def test_images_that_are_all_untracked_fail_until_they_are_ignored(project):
    git("init")
    write("labelguard.yaml", "root: data\nn_classes: 3\n")
    write_pairs(GOOD)
    git("add", "data/masks", "labelguard.yaml")
    assert errors(project) == ALL_FOUR
    git("commit", "--message", "labels")
    stage_code()
    assert errors(project) == []
    write(".gitignore", "*.jpg\n")
    write_pair("new", GOOD)
    git("add", "--all")
    assert errors(project) == []
    shutil.rmtree("data/images")
    assert errors(project) == []


def ignore(folder):
    git("rm", "-r", "--cached", folder)
    git("add", write(".gitignore", f"/{folder}\n"))


def link_outside(folder):
    os.rename(folder, "../outside")
    os.symlink(os.path.abspath("../outside"), folder)
    git("add", "--all")


def link_each_outside(folder):
    os.rename(folder, "../outside")
    os.mkdir(folder)
    for path in Path("../outside").resolve().iterdir():
        os.symlink(path, f"{folder}/{path.name}")
    git("add", "--all")


def leave_pointer_untracked(folder):
    ignore(folder)
    write(f"{folder}.dvc", {"outs": [dvc_entry(folder, os.path.basename(folder))]})


@pytest.mark.parametrize("take_out", [ignore, link_outside, link_each_outside, leave_pointer_untracked])
def test_images_that_leave_git_fail_only_that_commit(project, take_out):
    start()
    take_out("data/images")
    assert errors(project) == ALL_FOUR
    git("commit", "--message", "meant")
    git("add", write("data/masks/s0.png", GOOD[::-1]))
    git("rm", "data/masks/s1.png")
    os.remove("data/images/s1.jpg")
    git("add", "--update")
    assert errors(project) == []


@pytest.mark.parametrize(("folder", "files"), [("data/images", 4), ("data/masks", 4), ("data", 8)])
def test_a_move_to_dvc_needs_its_pointer(project, folder, files):
    start()
    leave_pointer_untracked(folder)
    assert [rule for rule, _ in errors(project)] == ["incomplete-commit"] * files
    git("add", f"{folder}.dvc")
    assert errors(project) == []


@pytest.mark.parametrize("link_is_staged", [False, True])
def test_images_that_were_always_linked_pass(project, link_is_staged):
    git("init")
    write("labelguard.yaml", "root: data\nn_classes: 3\n")
    write_pairs(GOOD)
    link_outside("data/images")
    if not link_is_staged:
        git("rm", "--cached", "data/images")
    assert errors(project) == []


def test_a_link_to_tracked_images_must_be_staged(project):
    start()
    git("mv", "data/images", "store")
    os.symlink("../store", "data/images")
    assert errors(project) == ALL_FOUR
    git("add", "data/images")
    assert errors(project) == []
    write_pair("new", GOOD)
    git("add", "data/masks")
    assert errors(project) == [("incomplete-commit", "new.png")]


def test_an_image_that_is_only_announced(project):
    start()
    write_pair("new", GOOD)
    git("add", "--intent-to-add", "data")
    assert errors(project) == []
    git("add", "data/masks")
    assert errors(project) == [("incomplete-commit", "new.png")]


def test_a_few_tracked_images_among_ignored_ones_set_no_example(project):
    write(".gitignore", "*.jpg\n")
    start()
    git("add", "--force", "data/images/s0.jpg")
    commit()
    write_pair("new", GOOD)
    git("add", "--all")
    assert errors(project) == []


@pytest.mark.parametrize(("pattern", "named"), [("*.png", "new0.jpg"), ("*.jpg", "new0.png")])
def test_new_files_that_are_ignored_among_tracked_ones(project, pattern, named):
    start()
    write(".gitignore", pattern)
    write_pairs(GOOD, 6, "new")
    git("add", "--all")
    assert errors(project) == [("incomplete-commit", named.replace("0", str(i))) for i in range(6)]


def test_an_image_that_would_train_as_background_for_want_of_its_label(project):
    start_yolo()
    commit()
    git("add", write_photo("data/images/new.jpg"))
    assert ("incomplete-commit", "new.jpg") not in (before := errors(project))
    write("data/labels/new.txt", ROW)
    assert errors(project) == sorted([*before, ("incomplete-commit", "new.jpg")])


def lost(project, *arguments):
    return [name for rule, name in errors(project, *arguments) if rule == "incomplete-commit"]


def test_a_label_that_is_removed_without_its_image(project):
    start_yolo()
    write("data/labels/s1.txt", "")
    commit()
    git("rm", "data/labels/s1.txt")
    assert lost(project) == []
    git("rm", "data/labels/s0.txt")
    assert lost(project) == ["s0.jpg"]
    git("rm", "data/images/s0.jpg")
    assert lost(project) == []


def start_splits(writer, folder):
    git("init")
    for split in ("train", "val"):
        writer(split, singles(4))
        for i in range(4):
            write_photo(f"data/{folder}/{split}{i}.jpg")
    commit()


def test_a_coco_file_that_is_removed_without_its_images(project):
    start_splits(coco, "images")
    git("rm", "data/val.json")
    assert lost(project, "data") == ["val.json"]
    git("add", coco("valid", singles(3), names=[f"val{i}.jpg" for i in range(3)]))
    assert lost(project, "data") == []


def test_lists_that_clones_no_longer_get(project):
    start_splits(voc, "JPEGImages")
    git("rm", "data/ImageSets/Main/train.txt")
    assert lost(project, "data") == ["train.txt"]
    assert not since(project, "HEAD", "data")["ok"]
    git("add", write("data/ImageSets/Main/trainval.txt", "train0\ntrain1\ntrain2\n"))
    assert lost(project, "data") == []
    git("reset", "--hard")
    ignore("data/ImageSets")
    assert lost(project, "data") == ["train.txt", "val.txt"]


def test_a_config_that_clones_no_longer_get(project):
    start()
    ignore("labelguard.yaml")
    assert lost(project) == ["labelguard.yaml"]


def test_a_first_commit_that_ignores_every_label(project):
    start_yolo()
    write(".gitignore", "*.txt\n")
    git("add", "--all")
    assert lost(project) == [f"s{i}.jpg" for i in range(4)]
    commit()
    stage_code()
    assert lost(project) == []


@pytest.mark.parametrize(("place", "expected"), [("data/{}/new", ["new.png"]), ("aside_{}", [])])
def test_a_rename_that_is_half_staged(project, place, expected):
    start()
    os.rename("data/images/s0.jpg", place.format("images") + ".jpg")
    os.rename("data/masks/s0.png", place.format("masks") + ".png")
    git("add", "--update")
    assert lost(project) == expected
    git("add", "--all")
    assert errors(project) == []


def test_a_dataset_that_leaves_the_index_is_no_pass(project):
    start()
    git("rm", "-r", "--cached", "data")
    outcome = project.run("scan", "--staged")
    assert outcome.status == 2 and "8 untracked files count as absent" in outcome.err


def test_a_baseline_counts_as_it_is_staged(project):
    start()
    git("add", write("data/masks/s0.png", BAD))
    project.run("scan", "--write-baseline", "known.json")
    assert errors(project, "--baseline", "known.json") == [("out-of-range", "s0.png")]
    git("add", "known.json")
    assert errors(project, "--baseline", "known.json") == []
    assert since(project, "HEAD", "--baseline", "known.json")["ok"] and not since(project)["ok"]
    git("add", write("data/masks/s1.png", BAD))
    project.run("scan", "--write-baseline", "known.json")
    assert errors(project, "--baseline", "known.json") == [("out-of-range", "s1.png")]


@pytest.mark.parametrize("hiding", ["rules: {out-of-range: off}", "exclude: ['**/s0.*']"])
@pytest.mark.parametrize("has_tracked_config", [False, True])
def test_an_untracked_config_hides_nothing(project, hiding, has_tracked_config):
    start()
    if not has_tracked_config:
        git("rm", "labelguard.yaml")
    git("add", write("data/masks/s0.png", BAD))
    write("data/labelguard.yaml", f"n_classes: 3\n{hiding}\n")
    assert project.run("scan", "data").status == 0
    assert errors(project, "data") == [("out-of-range", "s0.png")]


def test_a_submodule_is_read_at_the_commit_that_is_staged(project):
    start_with_submodule()
    write("data/masks/s0.png", BAD)
    git("-C", "data", "rm", "images/s1.jpg")
    git("-C", "data", "commit", "--all", "--message", "faults")
    assert errors(project) == []
    git("add", "data")
    git("-C", "data", "revert", "--no-edit", "HEAD")
    assert errors(project) == [("incomplete-commit", "s1.png"), ("out-of-range", "s0.png")]


def test_a_submodule_that_lacks_its_commit_or_leaves_the_index_is_no_pass(project):
    start_with_submodule()
    git("update-index", "--cacheinfo", f"160000,{'1' * 40},data")
    assert "git fetch" in project.run("scan", "--staged").err
    git("rm", "--cached", "--force", "data")
    assert project.run("scan", "--staged").status == 2


def start_with_inner_repository(folder):
    write_pairs(GOOD)
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "data"]):
        git("-C", folder, *arguments)
    git("init")
    write("labelguard.yaml", "root: data\nn_classes: 3\n")


def start_with_images_in_a_submodule():
    start_with_inner_repository("data/images")
    git("submodule", "add", "./data/images", "data/images")
    git("submodule", "absorbgitdirs")
    commit()


def test_a_new_image_in_a_submodule_needs_its_commit_staged(project):
    start_with_images_in_a_submodule()
    write_pair("new", GOOD)
    git("add", "data/masks")
    for step in (["add", "--all"], ["commit", "--message", "new"]):
        git("-C", "data/images", *step)
        assert errors(project) == [("incomplete-commit", "new.png")]
    git("add", "data/images")
    assert errors(project) == []


@pytest.mark.parametrize(
    "removed", [["--cached", "data/images"], ["data/images"], ["--cached", ".gitmodules"]]
)
def test_a_submodule_of_images_that_clones_no_longer_get(project, removed):
    start_with_images_in_a_submodule()
    git("rm", *removed)
    assert errors(project) == ALL_FOUR


def test_a_removed_submodule_shows_in_the_diff(project):
    start_with_images_in_a_submodule()
    git("rm", "data/images")
    assert [one["image_change"] for one in since(project)["changes"]] == ["removed"] * 4


def test_a_submodule_may_be_moved_or_not_checked_out(project):
    start_with_images_in_a_submodule()
    git("mv", "data/images", "data/photos")
    assert errors(project) == []
    commit()
    git("submodule", "deinit", "data/photos")
    git("rm", "data/masks/s0.png")
    assert errors(project) == []


@pytest.mark.parametrize("added", ["data/masks", "data"])
def test_an_inner_repository_that_is_no_submodule(project, added):
    start_with_inner_repository("data/images")
    git("add", "labelguard.yaml", added)
    assert errors(project) == ALL_FOUR


def test_a_dataset_that_is_a_repository_of_its_own(project):
    start_with_inner_repository("data")
    write_pair("new", GOOD)
    git("-C", "data", "add", "--all")
    assert errors(project) == []
    git("-C", "data", "rm", "images/s0.jpg")
    assert errors(project) == ALL_FOUR[:1]


def use_filter(smudge, clean="cat"):
    write(".gitattributes", "*.txt filter=secret\n")
    for key, value in {"smudge": smudge, "clean": clean, "required": "true"}.items():
        git("config", f"filter.secret.{key}", value)


@pytest.mark.parametrize("in_helpers", [False, True])
def test_blobs_go_through_a_filter_that_changes_their_size(project, monkeypatch, in_helpers):
    monkeypatch.setattr(workers, "_pillow_is_altered", lambda: in_helpers)
    start_yolo()
    use_filter("gzip -d", "gzip -n")
    commit()
    for i in range(4):
        write(f"data/labels/s{i}.txt", ROW + "7 .2 .2 .1 .1\n")
    assert errors(project) == []
    assert [one["count"] for one in since(project)["changes"]] == [1] * 4


def test_blobs_get_their_encoding_and_line_endings(project):
    start_yolo()
    write(".gitattributes", "*.txt text eol=crlf working-tree-encoding=UTF-16LE-BOM\n")
    for path in Path("data/labels").iterdir():
        write(path, ROW.replace("\n", "\r\n").encode("utf-16"))
    commit()
    on_disk = errors(project)
    shutil.rmtree("data/labels")
    assert on_disk and errors(project) == on_disk


def test_a_filter_that_fails_is_no_pass(project):
    start_yolo()
    use_filter("false")
    commit()
    write("data/labels/s0.txt", ROW * 2)
    assert ("unreadable", "s0.txt") in errors(project)
    outcome = project.run("diff", "--since", "HEAD")
    assert outcome.status == 2 and "git filter that fails" in outcome.err


def test_attributes_cannot_name_a_program(project):
    start_yolo()
    write("ran", "#!/bin/sh\ntouch has-run\n").chmod(0o755)
    write(".gitattributes", "*.txt filter=./ran\n")
    commit()
    write("data/labels/s0.txt", ROW.replace(".5", ".4"))
    assert kinds(since(project)) == {"changed": 1} and not os.path.exists("has-run")


def md5(content):
    return hashlib.md5(content).hexdigest()


def dvc_listing(folder):
    names = sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*.*"))
    files = [{"md5": md5(Path(folder, name).read_bytes()), "relpath": name} for name in names]
    return json.dumps(files).encode()


def dvc_entry(folder, path):
    return {"md5": md5(dvc_listing(folder)) + ".dir", "hash": "md5", "path": path}


def dvc_add(folder):
    write(f"{folder}.dvc", {"outs": [dvc_entry(folder, os.path.basename(folder))]})
    with open(".gitignore", "a") as file:
        file.write(f"/{folder}\n")
    git("add", ".gitignore", f"{folder}.dvc")


def dvc_repro(folder):
    write("stages/dvc.yaml", {"stages": {"make": {"foreach": ["a"], "do": {"wdir": "..", "outs": [folder]}}}})
    write("stages/dvc.lock", {"stages": {"make@a": {"outs": [dvc_entry(folder, folder)]}}})
    write(".gitignore", f"/{folder}\n")
    git("add", ".gitignore", "stages")


def start_dvc(keep, folder):
    git("init")
    write("labelguard.yaml", "root: data\nn_classes: 3\n")
    write_pairs(GOOD)
    keep(folder)
    commit()


@pytest.mark.parametrize("keep", [dvc_add, dvc_repro])
def test_dvc_data_is_checked_only_if_it_is_what_the_commit_names(project, keep):
    start_dvc(keep, "data")
    write("data/masks/s0.png", BAD)
    keep("data")
    write(".dvcignore", "*.tmp\n")
    write("data/notes.tmp", "")
    assert errors(project) == [("out-of-range", "s0.png")]
    write("data/masks/s0.png", GOOD)
    for _ in ("other files", "not pulled"):
        outcome = project.run("scan", "--staged")
        assert outcome.status == 2 and "dvc pull" in outcome.err
        shutil.rmtree("data", ignore_errors=True)


@pytest.mark.parametrize("arguments", [[], ["--config", "data/labelguard.yaml"]])
def test_dvc_never_blocks_a_commit_of_code(project, arguments):
    write("data/labelguard.yaml", "root: .\nn_classes: 3\n")
    start_dvc(dvc_add, "data")
    write("data/masks/s0.png", BAD)
    stage_code()
    for _ in ("other files", "not pulled"):
        outcome = project.run("scan", "--staged", *arguments)
        assert (outcome.status, outcome.out) == (0, "") and "were not checked" in outcome.err
        assert project.run("scan", "--staged", "--format", "json", *arguments).json["summary"]["labels"] == 0
        shutil.rmtree("data", ignore_errors=True)


def test_a_dataset_that_leaves_dvc_is_no_pass(project):
    start_dvc(dvc_add, "data")
    git("rm", "data.dvc")
    outcome = project.run("scan", "--staged")
    assert outcome.status == 2 and "DVC no longer tracks it: data" in outcome.err


def test_labels_in_git_with_images_in_dvc(project):
    start_dvc(dvc_add, "data/images")
    write_pair("new", GOOD)
    git("add", "data/masks")
    assert project.run("scan", "--staged").status == 2
    dvc_add("data/images")
    assert errors(project) == []
    assert since(project)["inputs"]["notes"] == ["not compared: data/images, which has changed in DVC"]
    commit()
    git("rm", "data/images.dvc")
    assert errors(project) == [("incomplete-commit", "new.png"), *ALL_FOUR]
    git("reset", "--hard")
    shutil.rmtree("data/images")
    git("add", write("data/masks/s0.png", BAD))
    assert errors(project) == [("out-of-range", "s0.png")]


@pytest.mark.parametrize(
    "fields",
    [
        {"md5": "c8a2f80a29efa581e3dc3783bb876202.dir", "hash": "md5"},
        {"files": [{"relpath": "sub/b.txt", "md5": md5(b"b\n")}]},
    ],
    ids=["as DVC 3.68 wrote it", "with the Unix line endings of DVC 2"],
)
def test_hashes_are_those_of_dvc(project, fields):
    start()
    write("data/notes/sub/b.txt", "b\r\n")
    write(".gitignore", "/data/notes\n")
    write("data/notes.dvc", {"outs": [{"path": "notes", **fields}]})
    git("add", "--all")
    assert errors(project) == []
    write("data/notes/sub/b.txt", "c\r\n")
    assert project.run("scan", "--staged").status == 2


@pytest.mark.parametrize("cache", ["cache", "../team-cache"])
def test_images_that_leave_dvc_are_found_through_its_cache(project, cache):
    write(".dvc/config", f"[cache]\n    dir = {cache}\n")
    start_dvc(dvc_add, "data")
    listing = dvc_listing("data")
    shutil.rmtree("data/images")
    dvc_add("data")
    assert "not checked for lost images" in project.run("scan", "--staged").out
    write(f".dvc/{cache}/files/md5/{md5(listing)[:2]}/{md5(listing)[2:]}.dir", listing)
    assert errors(project) == ALL_FOUR


def test_a_trainers_file_may_name_images_that_are_not_pulled(project):
    start_yolo()
    write("data/data.yaml", "train: images\nval: images\nnames: [cat]\n")
    dvc_add("data/images")
    commit()
    shutil.rmtree("data/images")
    git("add", write("data/labels/s0.txt", "7 .5 .5 .2 .2\n"))
    assert errors(project) == [("out-of-range", "s0.txt")]
