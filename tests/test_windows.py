"""What differs on Windows: drives, quoting, patterns in arguments, permissions and links.

Other systems get Windows' rules from ntpath.
"""

import ntpath
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import click.core
import pytest
from support import stripes, write, write_pair, write_pairs

from labelguard._base import paths
from labelguard._base.wording import printable
from labelguard._config import command_lines
from labelguard._config.command_lines import shell_line
from labelguard._report import repository
from labelguard._runtime.probe.factory import describe_failure
from labelguard._scan import baseline_entries, source

HERE = "C:\\work"
SPELLED_FOR_BOTH_SHELLS = {
    "data/masks": "data/masks",
    "D:/data": "D:/data",
    "--n-classes": "--n-classes",
    "255=1": "255=1",
    "-1.5=0": '"-1.5=0"',
    "": '""',
    "my data": '"my data"',
    "it's": '"it\'s"',
    "R&D (old)": '"R&D (old)"',
    "masks/*.png": '"masks/*.png"',
    "lists=[a.txt,b.txt]": '"lists=[a.txt,b.txt]"',
    "#ff0000=car": '"#ff0000=car"',
    "@home": '"@home"',
    "ci\\known.json": '"ci\\known.json"',
    "//host/d$/data": '"//host/d$/data"',
    "my data\\": '"my data\\\\"',
    'classes=["a & b"]': '"classes=[""a & b""]"',
}
SPELLED_FOR_POWERSHELL = {
    "a$(b)": '"a`$(b)"',
    "$HOME": '"`$HOME"',
    "a`b\u201d": '"a``b`\u201d"',
    "a\nb": "\"a$([regex]::Unescape('\\u000a'))b\"",
}


@pytest.fixture
def windows_paths(monkeypatch):
    """Windows' path rules, with the working directory on drive C:, in the modules that relate two paths."""

    def absolute(path):
        return ntpath.normpath(ntpath.join(HERE, path))

    def relative(path, start="."):
        return ntpath.relpath(absolute(path), absolute(start))

    rules = vars(ntpath) | {"abspath": absolute, "realpath": absolute, "relpath": relative}
    windows = SimpleNamespace(path=SimpleNamespace(**rules), sep="\\", getcwd=lambda: HERE)
    for module in (paths, baseline_entries, source, repository):
        monkeypatch.setattr(module, "os", windows)


@pytest.fixture
def windows_shell(monkeypatch):
    monkeypatch.setattr(command_lines, "_ON_WINDOWS", True)


def write_masks_to_fix():
    write_pairs(stripes([0, 255]))
    write("data/labelguard.yaml", "n_classes: 2")


def test_a_path_is_the_same_whether_given_with_its_drive_or_not(windows_paths):
    assert (
        paths.absolute_path("data/a.txt") == paths.absolute_path("C:/work/data/a.txt") == "C:/work/data/a.txt"
    )


@pytest.mark.parametrize(
    ("path", "entry"),
    [
        ("data/a.png", "../data/a.png"),
        ("C:/work/ci/a.png", "a.png"),
        ("D:/data/a.png", "D:/data/a.png"),
        ("D:/a.png", "D:/a.png"),
        ("//host/share/data/a.png", "//host/share/data/a.png"),
    ],
)
def test_a_baseline_names_a_file_on_any_drive(windows_paths, path, entry):
    spelling = baseline_entries.Paths("ci\\known.json")
    assert spelling.relative(path) == entry
    assert spelling.absolute(entry) == paths.absolute_path(path)
    assert spelling.holds(spelling.folder(ntpath.dirname(path)), entry)


def test_a_code_host_gets_forward_slashes_on_any_drive(windows_paths, monkeypatch):
    monkeypatch.setattr(repository, "Path", PureWindowsPath)
    assert repository.from_root("data/a.png", HERE) == "data/a.png"
    assert repository.from_root("D:/data/a.png", HERE) == "D:/data/a.png"


def test_the_folder_suggested_for_fix_has_forward_slashes(windows_paths):
    assert source._free_folder(["."]) == "../work-fixed"
    assert source._free_folder(["D:/data"]) == "fixed"


def test_probe_names_code_on_another_drive(windows_paths):
    with pytest.raises(KeyError) as raised:
        exec(compile("{}[1]", "D:\\code\\data.py", "exec"))
    assert describe_failure(raised.value) == "KeyError: 1 (D:/code/data.py:1)"


def test_a_list_in_use_is_not_called_unused(project):
    write_pairs(stripes([0, 1]), 1)
    listed = write("data/train.txt", "images/s0.jpg masks/s0.png\n").absolute()
    scan = ["scan", "data", "--n-classes", 2]
    assert "lists not used" in project.run(*scan).out
    assert "lists not used" not in project.run(*scan, "--set", f"lists={listed.as_posix()}").out


def test_a_pattern_in_an_argument_is_not_expanded(project, monkeypatch):
    write_pairs(stripes([0, 1]))
    write_pair("bad", stripes([0, 9]))
    monkeypatch.chdir("data")
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    outcome = project.run("scan", ".", "--labels", "masks/*.png", "--n-classes", 2, "--format", "json")
    assert [finding["path"] for finding in outcome.json["findings"]] == ["masks/bad.png"]


@pytest.mark.parametrize(
    ("word", "spelled"), list((SPELLED_FOR_BOTH_SHELLS | SPELLED_FOR_POWERSHELL).items())
)
def test_words_are_quoted_for_windows(windows_shell, word, spelled):
    assert shell_line([word]) == spelled


@pytest.mark.parametrize("word", ["a\x1b[0m", "##[error]", "\udc80", "\U000e0001"])
def test_a_report_prints_a_quoted_word_unchanged(windows_shell, word):
    assert printable(shell_line([word])) == shell_line([word])


def test_suggested_flags_have_no_single_quotes(project, windows_shell):
    write_masks_to_fix()
    write("data/train.txt", "images/s0.jpg masks/s0.png\n")
    Path("data").rename("my data")
    said = project.run("scan", "my data").out
    assert 'labelguard fix "my data"' in said and '--set "lists=[train.txt]"' in said


def test_the_suggested_fix_copies_the_images(project, windows_shell):
    write_masks_to_fix()
    assert "--with-images copy" in project.run("scan", "data").out


def test_the_systems_own_shell_gives_the_words_back():
    words = list(SPELLED_FOR_BOTH_SHELLS)
    write("show.py", "import sys; print(ascii(sys.argv[1:]))")
    line = shell_line([sys.executable, "show.py", *words])
    assert subprocess.check_output(line, shell=True, text=True).strip() == ascii(words)


def test_the_output_of_fix_is_never_in_a_private_folder(project, monkeypatch):
    write_masks_to_fix()
    modes = {}
    make_folder = os.mkdir

    def record(path, mode=0o777):
        make_folder(path, mode)
        modes[Path(path).absolute()] = mode

    monkeypatch.setattr(os, "mkdir", record)
    assert project.run("fix", "data", "--map", "255=1", "--out", "fixed").status == 0
    # Windows turns this mode into an access list, which files inherit and keep when they move.
    assert [path for path, mode in modes.items() if mode == 0o700 and project.root in path.parents] == []
    assert sorted(os.listdir()) == ["data", "fixed"]


def test_fix_says_to_copy_where_links_are_not_allowed(project, monkeypatch):
    def refuse(original, link):
        raise OSError(22, "A required privilege is not held by the client")

    write_masks_to_fix()
    monkeypatch.setattr(os, "symlink", refuse)
    fix = ["fix", "data", "--map", "255=1", "--out", "fixed", "--with-images"]
    refused = project.run(*fix, "link")
    assert refused.status == 2 and "Use --with-images copy" in refused.err
    assert os.listdir() == ["data"]
    assert project.run(*fix, "copy").status == 0
