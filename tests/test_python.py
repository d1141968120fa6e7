"""`fix`, `stats`, `diff` and `probe` in Python, and results in a notebook."""

import json
import os
import pickle
import shutil

import numpy as np
import pytest
from support import need, stripes, write, write_pair, write_pairs

import labelguard
from labelguard import ScanError


def test_results_are_those_of_the_commands(project):
    write_pairs(stripes([0, 255]))
    shutil.copytree("data", "new")
    write("new/masks/s0.png", stripes([255, 0]))
    flags = ("--n-classes", 2, "--no-cache")
    for command, paths in (("scan", ["data"]), ("stats", ["data"]), ("diff", ["data", "new"])):
        result = getattr(labelguard, command)(*paths, n_classes=2, cache=False)
        assert result.to_dict() == project.run(command, *paths, *flags, "--format", "json").json
        assert str(result) == project.run(command, *paths, *flags).out
    assert result.summary["changed"] == len(result.changes) == 1 and len(result.transitions) == 2


def test_fix_plans_or_writes_and_prints_nothing(project, capsysbinary):
    write_pairs(stripes([0, 7]))
    write_pair("cut", b"")
    plan = labelguard.fix("data", n_classes=3, map={7: 2})
    assert not plan.ok and plan.report is None and "7 -> 2" in str(plan) and os.listdir() == ["data"]
    done = labelguard.fix("data", out="out", n_classes=3, map={7: 2}, drop=True, with_images="copy")
    assert done.ok and done.report.summary.labels == 4 and done.dropped[0]["source"] == "data/masks/cut.png"
    stats = labelguard.stats("out")
    assert [entry["count"] for entry in stats.classes] == [1920, 0, 1920] and len(stats.weights["enet"]) == 3
    assert capsysbinary.readouterr() == (b"", b"")


@pytest.mark.parametrize("options", [{"with_images": True}, {"to": "coco"}, {"map": ["1=2"]}, {"jobs": 0}])
def test_a_wrong_argument_is_named(options):
    with pytest.raises(ScanError, match=f"`{next(iter(options))}` must be"):
        labelguard.fix("data", n_classes=2, **options)


def test_names_stay_text_in_a_notebook():
    write_pair("<img src=x onerror=alert(1)>\x01good\x02", stripes([0, 9]))
    write("labelguard.yaml", "classes: [a, <script>]")
    for result in (labelguard.scan("data"), labelguard.stats("data"), labelguard.fix("data", map={9: 1})):
        page = result._repr_html_()
        assert "&lt;" in page and "<img" not in page and "<script" not in page
        assert "\x01" not in page and page.count("<span") == page.count("</span>") > 0


def test_probe_takes_any_iterable_and_scan_points_to_it():
    samples = [
        {"image": np.zeros((3, 8, 8)), "seg": np.arange(64).reshape(8, 8) % (2 + (i == 4))} for i in range(6)
    ]
    report = labelguard.probe(iter(samples), n_classes=2, target="seg")
    assert [finding.sample for finding in report.findings] == [4] and json.dumps(report.to_dict())
    assert labelguard.probe(samples, n_classes=2, target="seg", limit=4).ok
    with pytest.raises(ScanError, match=r"labelguard\.probe"):
        labelguard.scan(samples, n_classes=2)
    with pytest.raises(ScanError, match=r"labelguard\.scan"):
        labelguard.probe("data", n_classes=2)


def test_a_dataset_handed_to_scan_is_not_run():
    data = need("torch.utils.data")

    class Untouchable(data.Dataset):
        def __getitem__(self, index):
            pytest.fail("a sample was loaded")

    with pytest.raises(ScanError, match=r"labelguard\.probe"):
        labelguard.scan(Untouchable())


def test_stats_without_a_class_map_lists_the_values(project):
    write_pairs(stripes([0, 77, 255]), 2)
    write("other/masks/a.png", stripes([(0, 0, 0), (200, 30, 30)]))
    outcome = project.run("stats", "data", "other", "--ignore-index", 255)
    assert outcome.status == 0 and "#c81e1e" in outcome.out and "ignored: 22.22%" in outcome.out
    assert labelguard.stats(["data", "other"]).values[1::3] == [
        {"value": 77, "count": 640, "files": 2},
        {"value": [200, 30, 30], "count": 480, "files": 1},
    ]
    write_pair("cut", b"")
    assert project.run("stats", "data").status == 1


@pytest.mark.parametrize("path", ["nowhere", "data"])
def test_callers_get_the_public_exception_itself(path):
    write_pairs(stripes([0, 1]))
    with pytest.raises(labelguard.ScanError) as raised:
        labelguard.scan(path)
    assert raised.type is labelguard.ScanError


def test_a_report_is_still_a_report_after_pickling():
    write_pairs(stripes([0, 7]))
    report = labelguard.scan("data", n_classes=2)
    twin = pickle.loads(pickle.dumps(report))
    assert isinstance(twin, labelguard.Report)
    assert (twin, twin.to_dict(), str(twin)) == (report, report.to_dict(), str(report))
    assert twin._repr_html_() == report._repr_html_()
