"""The text report fits on one screen, and the other formats lose nothing for it."""

import re

import pytest
from support import stripes, write_faulty_coco, write_pairs

from labelguard._model.results import Cause, Finding, Inputs, Summary
from labelguard._report import render
from labelguard._report.report import Report
from labelguard._report.screen import HEIGHT, rows_on_screen
from labelguard._rules import RULES


def report_of(n_errors, n_warnings, n_causes=1, n_notes=0):
    """So many rules speak, each of 30 files. The causes explain the first."""
    names = list(RULES)[: n_errors + n_warnings]
    severities = ["error"] * n_errors + ["warning"] * n_warnings
    findings = tuple(
        Finding(name, severity, f"data/masks/{i}.png", "is not as it should be " * (1 + number % 6))
        for number, (name, severity) in enumerate(zip(names, severities))
        for i in range(30)
    )
    causes = tuple(
        Cause("stray", 1, f"Cause {i}.", f"Repair it:\n  labelguard fix --map {i}=0", (names[0],))
        for i in range(n_causes)
    )
    notes = tuple(f"note {i}" for i in range(n_notes))
    inputs = Inputs("flags", "2 classes", ("data/masks/*.png (30)",), (), (), notes)
    return Report(findings, causes, (), Summary(30, 0, 30 * n_errors, 30 * n_warnings, 0), inputs)


@pytest.mark.parametrize(("n_causes", "n_notes"), [(1, 0), (20, 50)])
@pytest.mark.parametrize(
    ("n_errors", "n_warnings"), [(1, 0), (3, 3), (8, 8), (2, 40), (0, 30), (len(RULES), 0)]
)
def test_every_rule_is_named_on_one_screen(n_errors, n_warnings, n_causes, n_notes):
    report = report_of(n_errors, n_warnings, n_causes, n_notes)
    text = str(report)
    assert rows_on_screen(text.splitlines()) <= HEIGHT
    assert {finding.rule for finding in report.findings} <= set(re.findall(r"[\w-]+", text))
    assert "labelguard fix --map 0=0" in text
    severities = re.findall(r"^(?:more )?(error|warning)", text, re.MULTILINE)
    assert severities == sorted(severities)
    if any(cause.message not in text for cause in report.causes):
        assert "--format markdown shows every cause" in text
    for whole in (render("markdown", report), render("github", report)):
        assert all(cause.message in whole for cause in report.causes) and "Shortened" not in whole


def test_errors_keep_their_advice_while_warnings_can_give_way():
    text = str(report_of(4, 30))
    assert text.count("\n  next ") == 4 and "more warnings" in text


def test_what_fits_is_not_shortened():
    assert "Shortened" not in str(report_of(2, 1))


def test_causes_with_the_same_commands_share_them(project):
    write_pairs(stripes([0, 255]))
    write_pairs(stripes([[0, 0, 0], [255, 255, 255]]), prefix="c")
    write_pairs(stripes([[0, 0, 0], [1, 1, 1]]), prefix="g")
    lines = project.run("scan", "data", "--n-classes", 2).out.splitlines()
    assert sum(line.startswith("  cause") for line in lines) > sum("labelguard fix" in line for line in lines)


def test_a_file_of_many_labels_is_counted_as_a_file(project):
    write_faulty_coco()
    assert project.run("scan", "data").out.endswith(" in 1 label file and 1 image\n")
