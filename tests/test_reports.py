import json
import os
import re
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from support import contents, need, stripes, write, write_pair, write_pairs

from labelguard._model.results import Finding
from labelguard._report import FORMATS
from labelguard._report.sections import Section
from labelguard._rules import RULES

HOSTILE = "a,b:%0A\n::error::<b onx=1>```](x) ##[error]\x1b[0m"
SCAN = ("scan", "data")


@pytest.fixture(autouse=True)
def faulty():
    """Two errors, and one warning about the whole dataset."""
    write_pairs(stripes([0, 1]))
    write_pair("bad", stripes([0, 9]))
    write_pair(HOSTILE + os.fsdecode(b"\xff"), stripes([0, 9]))
    write("labelguard.yaml", {"classes": ["a", "b", HOSTILE]})


def output(project, output_format, *flags):
    result = project.run(*SCAN, "--format", output_format, *flags)
    assert result.status == 1
    return result.out


@pytest.mark.parametrize("output_format", FORMATS)
def test_nothing_from_the_dataset_acts_on_a_terminal_or_a_runner(project, output_format):
    out = output(project, output_format)
    assert out.removeprefix("\ufeff").replace("\n", "").isprintable() and "##[" not in out
    commands = re.findall(r"^\s*::(\w+)", out, re.MULTILINE)
    assert commands == (["notice", "error", "warning", "error"] if output_format == "github" else [])


@pytest.mark.parametrize("output_format", FORMATS)
def test_a_report_file_equals_the_printed_format_and_clean_data_passes(project, output_format):
    printed = output(project, output_format, "--report", f"{output_format}=report")
    assert Path("report").read_text() == printed
    clean = project.run(*SCAN, "--format", output_format, "--n-classes", 2, "--set", "exclude=[bad*, a*]")
    assert clean.status == 0


@pytest.mark.parametrize(
    "report",
    ["sarif", "pdf=x", "json=gone/x", "json=data", "json=labelguard.yaml", "json=data/masks/bad.png"],
)
def test_a_bad_report_path_exits_2_and_harms_nothing(project, report):
    before = contents(".")
    assert project.run(*SCAN, "--report", report)[:2] == (2, "")
    assert contents(".") == before


@pytest.mark.parametrize("file", ["decisions.csv", "annotated.csv", "train.txt", "base.yaml", "known.json"])
def test_a_report_replaces_nothing_that_a_person_has_made(project, file):
    write("decisions.csv", "\ufeffpath,decision,map\r\ndata/masks/bad.png,drop,\r\n")
    write("annotated.csv", "rule;path;Decision\n".encode("utf-16"))
    write("train.txt", "data/images/bad.jpg data/masks/bad.png\n")
    write("base.yaml", {"n_classes": 3})
    write("listed.yaml", {"extends": "base.yaml", "lists": ["../train.txt"]})
    write("known.json", {"version": 2, "known": []})
    before = contents(".")
    for command in (["scan", "data"], ["diff", "data", "data"]):
        more = ["--config", "listed.yaml", "--baseline", "known.json", "--report", f"json={file}"]
        outcome = project.run(*command, *more)
        assert outcome.status == 2 and re.search("not be overwritten|named twice", outcome.err), outcome.err
    assert contents(".") == before


def test_a_report_replaces_an_earlier_one_inside_the_dataset(project):
    reports = [f"--report=data/report.{extension}" for extension in ("csv", "json", "txt")]
    assert [project.run(*SCAN, *reports).status for _ in range(2)] == [1, 1]


def test_a_headline_counts_label_files_only_where_it_counts_files():
    def title(rule):
        findings = [Finding(rule, "warning", "all.json", message) for message in "abc"]
        return Section(RULES[rule], "warning", findings, [], "label file").title

    assert title("swapped-classes").startswith("3 labels have")
    assert title("out-of-range").startswith("1 label file holds")


def test_a_report_path_fails_before_the_scan(project):
    assert "gone/x cannot be written" in project.run("scan", "nowhere", "--report", "json=gone/x").err


def test_a_failed_write_keeps_the_old_report(project, monkeypatch):
    write("report", "old")

    def refuse(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", refuse)
    assert project.run(*SCAN, "--report", "json=report").status == 2
    assert Path("report").read_text() == "old" and sorted(os.listdir()) == [
        "data",
        "labelguard.yaml",
        "report",
    ]


def test_files_lists_each_path_with_an_error_once(project):
    write_pair("bad", stripes([0, 9], size=(2, 2)))
    write("data/masks/orphan.png", stripes([0]))
    assert output(project, "files").splitlines()[1:] == ["data/masks/bad.png"]


def test_github_escapes_properties_and_names_files_from_the_workspace(project, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project.root.parent))
    files = re.findall(r"^::\w+ file=([^,]*),title=[^,:]*::", output(project, "github"), re.MULTILINE)
    assert files[0].startswith("project/data/masks/a%2Cb%3A%250A%0A%3A%3Aerror")
    assert files[1:] == ["project/labelguard.yaml", "project/data/masks/bad.png"]


def test_sarif_is_valid_and_every_result_has_a_place(project, monkeypatch):
    text = output(project, "sarif")
    (run,) = need("sarif_pydantic").Sarif.model_validate_json(text).runs
    places = [result.locations[0].physical_location for result in run.results]
    assert [place.artifact_location.uri for place in places][1:] == ["data/masks/bad.png", "labelguard.yaml"]
    assert re.fullmatch(r"[\w/.%-]+%FF\.png", places[0].artifact_location.uri)
    assert {rule.id for rule in run.tool.driver.rules} == {result.rule_id for result in run.results}
    assert not any(re.search(r"(?<!\\)\]\(", result.message.text) for result in run.results)
    monkeypatch.setattr("labelguard._report.sarif.MAX_RESULTS", 2)
    assert [result["level"] for result in json.loads(output(project, "sarif"))["runs"][0]["results"]] == [
        "error"
    ] * 2


def test_junit_fails_only_errors_and_gitlab_keeps_findings_apart(project):
    write("data/train.txt", "gone\ngone\n")
    flags = ("--set", "lists=train.txt")
    suite = ET.fromstring(output(project, "junit", *flags))
    assert len({case.get("name") for case in suite.iter("testcase")}) == 6
    assert len(suite.findall(".//failure")) == int(suite.get("failures")) == 4
    before = {entry["fingerprint"] for entry in json.loads(output(project, "gitlab", *flags))}
    write("data/train.txt", "s0\ngone\ngone\n")
    assert len(before) == 5 and before == {
        entry["fingerprint"] for entry in json.loads(output(project, "gitlab", *flags))
    }


def test_markdown_renders_no_markup_from_the_dataset(project):
    html = need("markdown_it").MarkdownIt().render(output(project, "markdown"))
    assert set(re.findall(r"<(\w+)", html)) == {"h2", "h3", "pre", "code"} and "bad.png" in html


def ci_places(project, path):
    """Return the places in the three formats for code hosts, and the fingerprints."""
    scan = ("scan", path, "--n-classes", 2, "--set", "rules.unused-class=off", "--format")
    (entry,) = project.run(*scan, "gitlab").json
    (result,) = project.run(*scan, "sarif").json["runs"][0]["results"]
    (file,) = re.findall(r"^::error file=([^,]*),", project.run(*scan, "github").out, re.MULTILINE)
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    fingerprints = entry["fingerprint"], result["partialFingerprints"]["primaryLocationLineHash"]
    return {entry["location"]["path"], uri, file}, fingerprints


@pytest.mark.parametrize("root_by", ["git", "CI_PROJECT_DIR", "GITHUB_WORKSPACE", "git in the workspace"])
def test_ci_paths_and_fingerprints_are_the_same_from_any_folder(project, monkeypatch, root_by):
    write("set/masks/a.png", stripes([0, 9]))
    os.symlink(project.root, project.root.parent / "link")
    os.mkdir("tools")
    if root_by.startswith("git"):
        os.mkdir(".git")
    else:
        monkeypatch.setenv(root_by, str(project.root))
    if root_by == "git in the workspace":
        monkeypatch.setenv("GITHUB_WORKSPACE", str(project.root.parent))
        write("set/.git", "gitdir: ../.git/modules/set")
    at_root = ci_places(project, "set")
    assert at_root[0] == {"set/masks/a.png"}
    for folder, path in (("set", "."), ("tools", "../set"), ("tools", project.root.parent / "link/set")):
        monkeypatch.chdir(project.root / folder)
        assert ci_places(project, path) == at_root


def test_sarif_of_a_bucket_has_relative_uris_and_whole_regions(project, bucket):
    write("set/a.png", stripes([0, 1, 9]))
    document = project.run("scan", bucket.upload("set"), "--n-classes", 2, "--format", "sarif").json
    (result,) = document["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": f"{bucket.name}/set/a.png"},
        "region": {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1},
    }
