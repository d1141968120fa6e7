"""The pre-commit hook and the GitHub Action, with the real tools."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import REPOSITORY, git, need, need_program, stripes, use_lfs, write, write_pair, write_pairs

from labelguard._cli.action import split_arguments


def commit():
    git("add", "--all")
    return git("commit", "--message", "change", check=False)


def test_the_hook_blocks_bad_commits(tmp_path, monkeypatch):
    need("pre_commit")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    hooks = tmp_path / "hooks"
    skipped = shutil.ignore_patterns(
        ".git", ".venv*", ".*_cache", "build", "example-data", "*.so", "__pycache__"
    )
    shutil.copytree(REPOSITORY, hooks, ignore=skipped)
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "hooks"], ["tag", "v0"]):
        git("-C", hooks, *arguments)

    git("init")
    write(
        ".pre-commit-config.yaml",
        {"repos": [{"repo": str(hooks), "rev": "v0", "hooks": [{"id": "labelguard"}]}]},
    )
    write("labelguard.yaml", "root: data\nn_classes: 3\n")
    write_pairs(stripes([0, 1, 2]))
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)
    first = commit()
    assert first.returncode == 0, first.stderr

    changes = {
        "out-of-range": lambda: write_pair("bad", stripes([0, 7])),
        "missing-label": lambda: os.remove("data/masks/s0.png"),
        "n-classes 3": lambda: write("labelguard.yaml", "root: data\nn_classes: 2\n"),
    }
    for said, change in changes.items():
        change()
        blocked = commit()
        assert blocked.returncode == 1 and said in blocked.stderr
        git("reset", "--hard")
    write_pair("good", stripes([0, 2]))
    git("add", "data/images")
    without_its_mask = git("commit", "--message", "half", check=False)
    assert without_its_mask.returncode == 1 and "missing-label" in without_its_mask.stderr
    assert commit().returncode == 0


def test_the_action_passes_its_linters():
    need("check_jsonschema")
    subprocess.run([need_program("actionlint")], cwd=REPOSITORY, check=True)
    schema = ["--builtin-schema", "vendor.github-actions", REPOSITORY / "action.yml"]
    subprocess.run([sys.executable, "-m", "check_jsonschema", *schema], check=True)


def action_step(name):
    steps = yaml.safe_load((REPOSITORY / "action.yml").read_text())["runs"]["steps"]
    (step,) = (step for step in steps if step.get("name") == name)
    return ["bash", "-eo", "pipefail", "-c", step["run"]]


def write_launcher(tmp_path):
    write(tmp_path / "labelguard-python", f'exec {shlex.quote(sys.executable)} "$@"')


def test_the_action_gives_python_its_library_without_changing_the_job(tmp_path):
    """The stand-in, like the Python of a tool cache that has moved, starts only with its library's path."""
    python = write(
        tmp_path / "tool cache/bin/python",
        '#!/bin/sh\n[ -f "${LD_LIBRARY_PATH%%:*}/libpython.so" ] || exit 127\n'
        '[ "$2" != venv ] || { mkdir -p "$3/bin" && cp "$0" "$3/bin"; }\n',
    )
    python.chmod(0o755)
    write(tmp_path / "tool cache/lib/libpython.so", "")
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary.md", "PYTHON": str(python)}
    for name in ("Install labelguard", "Scan"):
        subprocess.run(action_step(name), env=os.environ | runner, check=True)


def test_the_actions_scan_step_annotates_summarizes_and_fails(tmp_path):
    write_launcher(tmp_path)
    write("my data/bad.png", stripes([0, 9]))
    settings = {"DATASET": "my data", "CONFIG": "", "ARGS": "--n-classes 2 --set 'exclude=$(touch ran)'"}
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary.md"}
    command = action_step("Scan")
    done = subprocess.run(
        command, env=os.environ | settings | runner, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1 and "::error file=my data/bad.png" in done.stdout
    assert "bad.png" in Path("summary.md").read_text() and not Path("ran").exists()


def test_the_hook_runs_before_a_commit_only():
    need("pre_commit")
    from pre_commit.clientlib import load_manifest

    (hook,) = load_manifest(REPOSITORY / ".pre-commit-hooks.yaml")
    assert hook["stages"] == ["pre-commit"]


def compare_step(tmp_path, **settings):
    write_launcher(tmp_path)
    if not os.path.exists("known.json"):
        write("known.json", {"version": 2, "known": []})
    summary = write(tmp_path / "summary.md", "")
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary), "BASE_BRANCH": "main"}
    arguments = "data --n-classes 3 --strict --baseline known.json --report html=scan.html"
    defaults = {"DATASET": "", "CONFIG": "", "ARGS": arguments, "MODE": "summary"}
    command = action_step("Compare with the base")
    done = subprocess.run(
        command, env=os.environ | runner | defaults | settings, capture_output=True, check=False
    )
    return done.returncode, summary.read_text()


@pytest.mark.parametrize(("checked_out", "with_lfs"), [("merged", True), ("topic", False)])
def test_the_action_summarizes_only_what_a_pull_request_changes(tmp_path, monkeypatch, checked_out, with_lfs):
    git("init", "--initial-branch", "main")
    if with_lfs:
        use_lfs("*.png")
    write_pairs(stripes([0, 1, 2]), 12)
    commit()
    git("switch", "--create", "topic")
    write_pairs(stripes([0, 2, 1]), 12)
    commit()
    head = git("rev-parse", "HEAD").stdout.strip()
    git("switch", "main")
    write_pair("of-someone-else", stripes([0, 1]))
    commit()
    git("switch", "--create", "merged")
    git("merge", "--no-edit", "topic")
    git("clone", "--depth", "1", "--branch", checked_out, Path.cwd().as_uri(), tmp_path / "job")
    monkeypatch.chdir(tmp_path / "job")
    if with_lfs:
        git("lfs", "install", "--local")
        git("lfs", "pull")

    status, summary = compare_step(tmp_path, HEAD_COMMIT=head)
    assert status == 1 and "class 1 and class 2 changed places in 12 masks" in summary
    assert "of-someone-else" not in summary and not Path("scan.html").exists()
    accepted = {"HEAD_COMMIT": head, "ARGS": "data --n-classes 3 --set rules.bulk-relabel=warning"}
    assert compare_step(tmp_path, **accepted)[0] == 0
    assert compare_step(tmp_path, **accepted, MODE="strict")[0] == 1
    status, summary = compare_step(tmp_path, HEAD_COMMIT=head, ARGS="nowhere --n-classes 3")
    assert status == 0 and "could not compare" in summary and "    error: nowhere does not exist" in summary


def test_the_actions_arguments_keep_their_backslashes_on_windows():
    line = r"--baseline ci\known.json --labels 'my masks' --set a=#1"
    expected = ["--baseline", r"ci\known.json", "--labels", "my masks", "--set", "a=#1"]
    assert split_arguments(line, on_windows=True) == expected
    assert split_arguments(r"my\ data", on_windows=False) == ["my data"]
