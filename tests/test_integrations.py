"""The pre-commit hook and the GitHub Action, with the real tools."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from support import REPOSITORY, need, need_program, stripes, write, write_pair, write_pairs

IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]


def git(*arguments, check=True):
    return subprocess.run(["git", *IDENTITY, *arguments], capture_output=True, text=True, check=check)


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
    assert commit().returncode == 0


def test_the_action_passes_its_linters():
    need("check_jsonschema")
    subprocess.run([need_program("actionlint")], cwd=REPOSITORY, check=True)
    schema = ["--builtin-schema", "vendor.github-actions", REPOSITORY / "action.yml"]
    subprocess.run([sys.executable, "-m", "check_jsonschema", *schema], check=True)


def test_the_actions_scan_step_annotates_summarizes_and_fails(tmp_path):
    step = yaml.safe_load((REPOSITORY / "action.yml").read_text())["runs"]["steps"][-1]
    (tmp_path / "labelguard").symlink_to(sys.prefix)
    write("my data/bad.png", stripes([0, 9]))
    settings = {"DATASET": "my data", "CONFIG": "", "ARGS": "--n-classes 2 --set 'exclude=$(touch ran)'"}
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary.md"}
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(
        command, env=os.environ | settings | runner, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1 and "::error file=my data/bad.png" in done.stdout
    assert "bad.png" in Path("summary.md").read_text() and not Path("ran").exists()


def test_the_hook_does_not_run_for_messages_or_checkouts():
    need("pre_commit")
    from pre_commit.clientlib import load_manifest

    (hook,) = load_manifest(REPOSITORY / ".pre-commit-hooks.yaml")
    assert hook["stages"] == ["pre-commit", "pre-merge-commit", "pre-push", "manual"]
