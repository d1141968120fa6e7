"""`diff --since` and `scan --staged`, with real git and Git LFS."""

import os
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from support import contents, git, stripes, use_lfs, write, write_pair, write_pairs, write_photo
from test_diff import kinds, moves, rules

from labelguard._measure import workers

GOOD, SWAPPED, BAD = stripes([0, 1, 2]), stripes([0, 2, 1]), stripes([0, 1, 9])
THIRD = GOOD.size // 3


def commit():
    git("add", "--all")
    git("commit", "--message", "change")


def start(with_lfs=False):
    git("init", "--initial-branch", "main")
    if with_lfs:
        use_lfs("data/**")
    write("labelguard.yaml", "root: data\nn_classes: 3\n")
    write_pairs(GOOD)
    commit()


def start_with_submodule():
    write_pairs(GOOD)
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "data"]):
        git("-C", "data", *arguments)
    git("init")
    write("labelguard.yaml", "root: data\nn_classes: 3\n")
    git("submodule", "add", "./data", "data")
    commit()


def since(project, revision="HEAD", *arguments):
    return project.run("diff", "--since", revision, "--format", "json", *arguments).json


def staged(project, *arguments):
    return rules(project.run("scan", "--staged", "--format", "json", *arguments).json)


def run_advice(outcome):
    assert outcome.status == 2
    git(*shlex.split(outcome.err.splitlines()[-1])[1:])


@pytest.mark.parametrize("with_lfs", [False, True])
def test_committed_staged_and_untracked_changes_count_and_the_repository_stays(project, with_lfs):
    start(with_lfs)
    write_pair("s0", SWAPPED)
    commit()
    git("rm", "data/masks/s1.png", "data/images/s1.jpg")
    write_pair("s2", SWAPPED)
    write_pair("untracked", GOOD)
    os.utime("data/masks/s3.png", (1, 1))
    before = contents(".")
    result = since(project, "HEAD~1")
    assert kinds(result) == {"added": 1, "removed": 1, "changed": 2}
    assert moves(result) == {(1, 2): (2 * THIRD, 2), (2, 1): (2 * THIRD, 2)}
    assert contents(".") == before


def test_it_works_from_any_folder(project, monkeypatch, tmp_path):
    start()
    write_pair("s0", SWAPPED)
    monkeypatch.chdir("data/images")
    assert kinds(since(project)) == {"changed": 1}
    monkeypatch.chdir(tmp_path)
    assert kinds(since(project, "HEAD", "project/data", "--n-classes", 3)) == {"changed": 1}


def test_a_helper_tells_two_versions_of_one_zip_apart(project, monkeypatch):
    start()
    shutil.make_archive("set", "zip", "data")
    commit()
    write_pair("s0", stripes([0, 1, 1]))
    shutil.make_archive("set", "zip", "data")
    monkeypatch.setattr(workers, "_pillow_is_altered", lambda: True)
    result = since(project, "HEAD", "set.zip", "--n-classes", 3, "--jobs", 1)
    assert kinds(result) == {"changed": 1}
    counts = result["splits"][0]["classes"]
    assert [one["before"] for one in counts] != [one["after"] for one in counts]


def test_helper_processes_read_the_revision_too(project, monkeypatch):
    start()
    write_pair("s0", SWAPPED)
    os.remove("data/masks/s1.png")
    os.remove("data/images/s1.jpg")
    monkeypatch.setattr(workers, "_pillow_is_altered", lambda: True)
    result = since(project)
    assert kinds(result) == {"removed": 1, "changed": 1}
    assert [one["before"] for one in result["splits"][0]["classes"]] == [4 * THIRD] * 3


def test_the_old_version_is_read_with_its_own_config_and_root(project):
    start()
    git("mv", "data", "moved")
    write("labelguard.yaml", "root: moved\nn_classes: 3\nremap: {1: 2, 2: 1}\n")
    result = since(project)
    assert kinds(result) == {"changed": 4} and rules(result) == ["bulk-relabel"]


@pytest.mark.parametrize("old_config", [None, "n_classes: [", "root: data"])
def test_an_old_version_without_a_usable_config_gets_the_new_one(project, old_config):
    git("init")
    write_pairs(GOOD)
    if old_config:
        write("labelguard.yaml", old_config)
    commit()
    write("labelguard.yaml", "root: data\nn_classes: 3\n")
    write_pair("s0", SWAPPED)
    result = since(project)
    assert kinds(result) == {"changed": 1} and "is read with" in result["inputs"]["notes"][0]


def test_before_and_at_the_first_commit_everything_is_new(project):
    git("init")
    write("labelguard.yaml", "root: data\nn_classes: 3\n")
    write_pairs(GOOD)
    write_pair("bad", BAD)
    unborn = since(project)
    commit()
    for result in (unborn, since(project, "HEAD~1"), since(project, "HEAD^")):
        assert kinds(result) == {"added": 5} and rules(result) == ["out-of-range"]
    assert "no commit yet" in unborn["old"]


@pytest.mark.parametrize("revision", ["nowhere", "HEAD~5", "--output=x", "main..HEAD", "HEAD:data", ""])
def test_an_unknown_revision_is_no_pass(project, revision):
    start()
    outcome = project.run("diff", f"--since={revision}")
    assert outcome.status == 2 and f"has no revision `{revision}`" in outcome.err


def test_outside_a_repository_it_names_the_other_form(project):
    write_pairs(GOOD)
    outcome = project.run("diff", "--since", "HEAD", "data", "--n-classes", 3)
    assert outcome.status == 2 and "in no git repository" in outcome.err


@pytest.mark.parametrize(
    ("with_lfs", "flag", "words"),
    [
        (False, "--depth=1", "shallow"),
        (False, "--filter=blob:none", "partial clone"),
        (True, "--quiet", "Git LFS"),
    ],
)
def test_a_clone_that_lacks_the_old_version_gets_a_command_that_works(
    project, monkeypatch, tmp_path, with_lfs, flag, words
):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    start(with_lfs)
    write_pairs(SWAPPED)
    commit()
    git("config", "uploadpack.allowFilter", "true")
    git("clone", flag, Path.cwd().as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    if with_lfs:
        git("lfs", "install", "--local")
        git("lfs", "pull")
    outcome = project.run("diff", "--since", "HEAD~1")
    assert words in outcome.err
    run_advice(outcome)
    assert kinds(since(project, "HEAD~1")) == {"changed": 4}


def test_an_old_image_need_not_be_fetched(project):
    start(with_lfs=True)
    name = git("lfs", "ls-files", "--long", "--include", "data/images/s0.jpg").stdout.split()[0]
    os.remove(f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}")
    for kind, extension in (("images", "jpg"), ("masks", "png")):
        os.rename(f"data/{kind}/s0.{extension}", f"data/{kind}/renamed.{extension}")
    assert kinds(since(project)) == {"moved": 1}
    shutil.copy("data/images/s1.jpg", "data/images/renamed.jpg")
    assert kinds(since(project)) == {"added": 1, "removed": 1}


def test_pointers_in_the_working_tree_are_no_pass(project):
    start(with_lfs=True)
    for i in range(4):
        write(f"data/masks/s{i}.png", git("show", f"HEAD:data/masks/s{i}.png").stdout)
    assert rules(since(project)) == ["unreadable"]


def test_images_that_git_ignores_belong_to_both_versions(project):
    write(".gitignore", "*.jpg\n")
    start()
    write_pair("s0", SWAPPED)
    assert since(project)["changes"] == [
        {"path": "data/masks/s0.png", "change": "changed", "split": None, "count": 2 * THIRD}
    ]


def test_labels_that_git_ignores_are_no_pass(project):
    write(".gitignore", "bad.*\n")
    start()
    write_pair("bad", BAD)
    result = since(project)
    assert rules(result) == ["out-of-range"] and "git ignores" in result["inputs"]["notes"][0]
    git("rm", "-r", "--cached", "data")
    write(".gitignore", "data\n")
    commit()
    outcome = project.run("diff", "--since", "HEAD")
    assert outcome.status == 2 and "git has no history of the labels" in outcome.err


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_was_told_to_overlook(project, flag):
    start()
    git("update-index", flag, "data/masks/s0.png", "data/masks/s1.png")
    write_pair("s0", SWAPPED)
    assert kinds(since(project)) == {"changed": 1}


def test_links_are_followed_as_they_were(project):
    start()
    os.rename("data/masks", "v1")
    shutil.copytree("v1", "v2")
    write("v2/s0.png", SWAPPED)
    os.symlink("../v1", "data/masks")
    os.remove("v1/s1.png")
    os.symlink("../single.png", "v1/s1.png")
    write("single.png", GOOD)
    commit()
    assert kinds(since(project, "HEAD~1")) == {}
    write("single.png", SWAPPED)
    assert [one["path"] for one in since(project)["changes"]] == ["data/masks/s1.png"]
    os.remove("data/masks")
    os.symlink("../v2", "data/masks")
    assert [one["path"] for one in since(project)["changes"]] == ["data/masks/s0.png"]


def test_a_dataset_in_a_submodule(project, monkeypatch):
    start_with_submodule()
    write_pair("s0", SWAPPED)
    git("-C", "data", "commit", "--all", "--message", "swap")
    write_pair("s1", SWAPPED)
    assert kinds(since(project)) == {"changed": 2}
    monkeypatch.chdir("data")
    assert kinds(since(project)) == {"changed": 1}


def test_a_zip_file_in_git(project):
    def pack(mask):
        write_pairs(GOOD)
        write_pair("s0", mask)
        with zipfile.ZipFile("export.zip", "w") as archive:
            for path in Path("data").rglob("*.*"):
                archive.write(path)
        shutil.rmtree("data")

    git("init")
    pack(GOOD)
    commit()
    pack(SWAPPED)
    assert kinds(since(project, "HEAD", "export.zip", "--n-classes", 3)) == {"changed": 1}


def test_odd_names(project):
    start()
    stems = ["with space", "line\nfeed", "*", "\N{SNOWMAN}", os.fsdecode(b"\xff")]
    for stem in stems:
        write_pair(stem, GOOD)
    commit()
    for stem in stems:
        write_pair(stem, SWAPPED)
    assert kinds(since(project)) == {"changed": len(stems)}


@pytest.mark.parametrize("with_lfs", [False, True])
def test_staged_checks_what_would_be_committed(project, with_lfs):
    start(with_lfs)
    write_pair("new", GOOD)
    assert staged(project) == []
    git("add", "data/images")
    assert staged(project) == ["missing-label"]
    write_pair("new", BAD)
    git("add", "data")
    write_pair("new", GOOD)
    assert staged(project) == ["out-of-range"]
    git("add", "data")
    write_pair("s0", BAD)
    os.remove("data/masks/s1.png")
    assert staged(project) == []
    git("rm", "--cached", "data/masks/s2.png")
    assert staged(project) == ["missing-label"]


def test_staged_reads_the_index_of_a_running_commit(project, monkeypatch):
    start()
    write_pair("s0", BAD)
    shutil.copy(".git/index", ".git/index.lock")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index.lock")
    monkeypatch.setenv("GIT_DIR", ".git")
    subprocess.run(["git", "add", "--all"], check=True)
    assert staged(project) == ["out-of-range"]


def test_staged_checks_what_git_does_not_keep(project):
    write_pairs(GOOD)
    write_pair("bad", BAD)
    write("labelguard.yaml", "root: data\nn_classes: 3\n")
    assert staged(project) == ["out-of-range"]
    git("init")
    assert staged(project) == ["out-of-range"]
    write(".gitignore", "bad.*\n")
    git("add", "data")
    write_photo("data/images/untracked.jpg")
    assert staged(project) == ["out-of-range"]


def test_a_dataset_whose_folder_was_renamed(project):
    start()
    write_pair("s0", SWAPPED)
    os.rename("data", "dataset")
    result = since(project, "HEAD", "dataset")
    assert kinds(result) == {"changed": 1} and result["inputs"]["notes"] == ["dataset was data then"]
