"""Without a class map, a scan checks what it can, never passes, and gives the command that goes on."""

import os
from pathlib import Path

import pytest
from support import git, stripes, write, write_pair, write_pairs
from test_own_files import boxes, commands

from labelguard import ScanError, scan
from labelguard._config.command_lines import CommandLines
from labelguard._report import FORMATS
from labelguard._rules import _WITHOUT_A_CLASS_MAP, RULES


def rules(outcome):
    return sorted(finding["rule"] for finding in outcome.json["findings"])


@pytest.mark.parametrize(
    ("values", "flags", "status"),
    [
        ([0, 1, 2], ["--n-classes", "3"], 0),
        ([0, 1, 2, 255], ["--n-classes", "3", "--ignore-index", "255"], 0),
        ([0, 255], ["--n-classes", "2"], 1),
        ([0, 128, 255], ["--n-classes", "3"], 1),
    ],
)
def test_the_command_has_what_init_would_draft(project, values, flags, status):
    write_pairs(stripes(values))
    outcome = project.run("scan", "data", "--labels", "masks")
    assert outcome.status == 2 and f"hold {', '.join(map(str, values))}." in outcome.out
    (command,) = commands(outcome.out + outcome.err)
    assert command == ["scan", "data", "--labels", "masks", *flags]
    assert project.run(*command).status == status
    assert f"n_classes: {flags[1]}" in project.run("init", "data").out


def test_colors_get_a_draft_unless_it_cannot_be_written(project):
    write_pairs(stripes([(0, 0, 0), (200, 0, 0), (0, 0, 200)]))
    assert commands(project.run("scan", "data").out) == [["init", "data"]]
    write("labelguard.yaml", "rules: {junk-file: off}")
    assert commands(project.run("scan", "data").out) == [["scan", "data", "--n-classes", "3"]]


def test_a_config_beside_the_labels_is_offered(project):
    write_pairs(stripes([0, 1]))
    write("data/labelguard.yaml", "n_classes: 2\nlabels: masks\n")
    (command,) = commands(project.run("scan", ".").out)
    assert "data/labelguard.yaml" in command and project.run(*command).status == 0
    boxes("boxes")
    (command,) = commands(project.run("scan", "boxes/labels/train").out)
    assert "boxes/data.yaml" in command and project.run(*command).status == 0


def test_errors_are_found_and_their_advice_runs(project):
    write_pairs(stripes([0, 1]), 8)
    write_pair("small", stripes([0, 1], size=(12, 20)))
    write_pair("cut", b"")
    outcome = project.run("scan", "data", "--format", "json")
    assert outcome.status == 1 and rules(outcome) == ["no-class-map", "size-mismatch", "unreadable"]
    assert {project.run(*one).status for one in commands(project.run("scan", "data").out)} == {1}


def test_boxes_are_checked(project):
    boxes("data", names=None)
    assert rules(project.run("scan", "data", "--format", "json")) == ["no-class-map"]
    write("data/labels/val/data0.txt", "0 50 50 10 10\n")
    outcome = project.run("scan", "data", "--format", "json")
    assert outcome.status == 1 and rules(outcome) == ["no-class-map", "not-normalized"]


@pytest.mark.parametrize("report_format", FORMATS)
@pytest.mark.parametrize("flags", [[], ["--deep"]])
def test_no_format_shows_a_pass(project, report_format, flags):
    write_pairs(stripes([0, 1]))
    outcome = project.run("scan", "data", "--format", report_format, *flags)
    assert outcome.status == 2 and ["scan", "data", "--n-classes", "2", *flags] in commands(
        outcome.out + outcome.err
    )
    assert report_format == "files" or "no-class-map" in outcome.out
    assert report_format != "json" or outcome.json["ok"] is False


def test_no_baseline_and_no_setting_makes_it_pass(project):
    write_pairs(stripes([0, 1]), 8)
    write_pair("stray", stripes([0, 9]))
    write_pair("cut", b"")
    outcome = project.run("scan", "data", "--write-baseline", "known.json")
    assert outcome.status == 1 and not os.path.exists("known.json")
    assert project.run(*commands(outcome.out)[-1]).status == 0
    known = Path("known.json").read_text()
    outcome = project.run("scan", "data", "--baseline", "known.json", "--format", "json")
    assert outcome.status == 2 and outcome.json["baseline"] == {
        "file": "known.json",
        "hidden": 1,
        "stale": [],
    }
    assert project.run("scan", "data", "--write-baseline", "known.json").status == 1
    assert Path("known.json").read_text() == known
    assert project.run("scan", "data", "--set", "rules.no-class-map=off").status == 2


def test_a_commit_does_not_pass(project):
    write_pairs(stripes([0, 1]))
    git("init")
    git("add", "-A")
    outcome = project.run("scan", "--staged")
    assert outcome.status == 2 and commands(outcome.out) == [["scan", "--n-classes", "2", "--staged"]]


@pytest.mark.parametrize("content", [stripes([0, 1]), b""])
def test_python_raises_whatever_else_was_found(content):
    write_pairs(stripes([0, 1]))
    write_pair("more", content)
    with pytest.raises(ScanError, match=r"(?s)no class map.*hold 0, 1\..*--n-classes 2"):
        scan("data")


@pytest.mark.parametrize("content", [b"", stripes([0])])
def test_labels_that_tell_nothing(project, content):
    write_pairs(content)
    outcome = project.run("scan", "data")
    assert outcome.status and commands(outcome.out) == [["scan", "data", "--n-classes", "2"]]


def test_the_rules_that_need_none_exist():
    assert RULES.keys() >= _WITHOUT_A_CLASS_MAP


def test_the_suggested_init_takes_no_flag_that_only_fix_has(project):
    write_pairs(stripes([0, 1]))
    assert commands(project.run("fix", "data", "--deep").err) == [["init", "data"]]


def test_the_suggested_probe_takes_no_flag_that_only_scan_has():
    line = CommandLines(["train:make"], None, {}, check_with="probe").check(n_classes=3, read_as="raw")
    assert line == "labelguard probe train:make --n-classes 3 --set read_as=raw"
