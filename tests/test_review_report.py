"""The ranking and the findings, as the reports give them."""

import csv
from pathlib import Path

import pytest
from support import stripes, write_pair, write_pairs

import labelguard
from labelguard._commands import scan as scan_command
from labelguard._model.review import Doubtful, Review, Suspicion

DEEP = ("scan", "data", "--n-classes", 3, "--deep")


@pytest.fixture
def ranked(monkeypatch):
    """Puts a known ranking in place of the computed one."""
    judge = scan_command.judge

    def with_ranking(survey):
        first, second = survey.dataset.labeled[2], survey.dataset.labeled[0]
        swapped = {"suspicion": Suspicion.SWAPPED, "class_map": ((1, 2), (2, 1))}
        survey.review = Review(
            [
                Doubtful(sample=first, image=first.images[0], doubt=0.9, reason="swapped", **swapped),
                Doubtful(
                    sample=second,
                    image=second.images[0],
                    doubt=0.25,
                    reason="odd",
                    suspicion=Suspicion.UNUSUAL,
                ),
            ]
        )
        return judge(survey)

    monkeypatch.setattr(scan_command, "judge", with_ranking)


def test_the_ranking_is_in_json_and_in_python(project, ranked):
    write_pairs(stripes([0, 1, 2]))
    fits = {"map": [[1, 2], [2, 1]]}
    first = {"path": "data/masks/s2.png", "image": "data/images/s2.jpg", "doubt": 0.9, "reason": "swapped"}
    second = {"path": "data/masks/s0.png", "image": "data/images/s0.jpg", "doubt": 0.25, "reason": "odd"}
    assert project.run(*DEEP, "--format", "json").json["review"] == [{**first, "fits": fits}, second]
    assert labelguard.scan("data", n_classes=3, deep=True).review == (
        labelguard.ReviewEntry(**first, fits=fits),
        labelguard.ReviewEntry(**second),
    )
    assert project.run(*DEEP).out.count("--report report.html") == 1


def test_only_a_deep_scan_has_a_ranking(project):
    write_pairs(stripes([0, 1, 2]))
    assert "review" in project.run(*DEEP, "--format", "json").json
    assert "review" not in project.run(*DEEP[:-1], "--format", "json").json
    assert labelguard.scan("data", n_classes=3).review is None


def test_cells_stay_text_in_a_spreadsheet(project):
    write_pairs(stripes([0, 1, 2]))
    write_pair("é, b", stripes([0, 9]))
    Path("data").rename("=data")
    assert project.run("scan", "=data", "--n-classes", 3, "--report", "findings.CSV").status == 1
    content = Path("findings.CSV").read_bytes()
    assert content.startswith(b"\xef\xbb\xbfrule,")
    [row] = csv.DictReader(content.decode("utf-8-sig").splitlines())
    assert (row["rule"], row["severity"], row["path"]) == ("out-of-range", "error", "'=data/masks/é, b.png")
    assert "9" in row["message"]


@pytest.mark.parametrize(
    ("report", "file", "opening"),
    [
        ("a.json", "a.json", "{"),
        ("a.md", "a.md", "## labelguard"),
        ("run=3/a.html", "run=3/a.html", "<!DOCTYPE html>"),
        ("json=a.html", "a.html", "{"),
    ],
)
@pytest.mark.parametrize("command", [("scan", "data"), ("diff", "data", "data2")])
def test_the_extension_gives_the_format(project, command, report, file, opening):
    write_pairs(stripes([0, 1, 2]))
    Path("data").rename("data2")
    write_pairs(stripes([0, 1, 2]))
    Path("run=3").mkdir()
    assert project.run(*command, "--n-classes", 3, "--report", report).status == 0
    assert Path(file).read_text().startswith(opening)


@pytest.mark.parametrize("report", ["a.xlsx", "a", "htlm=a.html", "html="])
def test_an_unknown_format_is_refused(project, report):
    outcome = project.run("scan", "data", "--report", report)
    assert outcome.status == 2
    assert "cannot tell the format" in outcome.err
    assert ".csv" in outcome.err
