"""`diff` on a small change to a large dataset."""

import shutil
import subprocess
import time
from pathlib import Path

from harness import LABELGUARD, compare, run, saved, scan, scene, write_pairs


def small_change() -> None:
    write_pairs("data", 5000, 2048, 1024)
    shutil.copytree("data", "old")
    time.sleep(2)
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (["init", "--quiet"], ["add", "data"], ["commit", "--quiet", "--message", "data"]):
        subprocess.run([*git, *arguments], check=True)
    for number in range(10):
        Path(f"data/masks/{number}.png").write_bytes(saved(scene(1000 + number, 2048, 1024), "PNG"))
    Path(".git/info/exclude").write_text("old\ncache\n")
    time.sleep(2)
    for work, arguments in (
        ("`diff --since`, 10 changed of 5,000 masks of 2048x1024", "--since HEAD data"),
        ("The same as `diff OLD NEW`", "old data"),
    ):
        command = [LABELGUARD, "diff", *arguments.split(), "--n-classes", "19"]
        run(command, 1)
        compare(work, run(command, 7), "cached scan", scan("data --n-classes 19", 7))


CASES = (small_change,)
