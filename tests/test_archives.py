"""Datasets in zip files."""

import os
import shutil
import zipfile
from pathlib import Path

import pytest
from support import FAULTY_DATASETS, encoded, found, stripes, write, write_faulty_yolo, write_pairs

from labelguard import ScanError, scan

GOOD, BAD = (encoded(stripes(values), "BMP") for values in ([0, 1], [0, 9]))


def pack(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("data.zip", "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return "data.zip"


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("make", FAULTY_DATASETS)
def test_the_report_is_that_of_the_unpacked_folder(project, make, wrapped):
    make()
    shutil.make_archive("export", "zip", *((".", "data") if wrapped else ("data",)))
    unpacked = project.run("scan", "data", "--format", "json", "--deep")
    shutil.rmtree("data")
    packed = project.run("scan", "export.zip", "--format", "json", "--deep")
    shown = packed.out.replace("export.zip/data" if wrapped else "export.zip", "data")
    assert (packed.status, shown) == (1, unpacked.out.replace("images link", "images copy"))
    assert os.listdir() == ["export.zip"]


def test_an_unpacked_copy_beside_it_takes_no_part():
    write_faulty_yolo()
    shutil.make_archive("data/export", "zip", shutil.copytree("data", "copy"))
    assert {f.path.partition(".zip")[0] for f in scan("data/export.zip").findings} == {"data/export"}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_names_as_other_systems_write_them(method):
    names = ["masks\\a.bmp", "./masks/b.bmp", "/masks/c.bmp", "__MACOSX/masks/._a.bmp", "/"]
    report = scan(pack([(name, BAD) for name in names], method), n_classes=2)
    assert found(report) == [("junk-file", ""), *[("out-of-range", f"{name}.bmp") for name in "abc"]]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_no_member_is_passed_over():
    link = zipfile.ZipInfo("link.bmp")
    link.external_attr = 0o120777 << 16
    pack([("a.bmp", GOOD), ("../up.bmp", BAD), ("twice.bmp", BAD), ("twice.bmp", GOOD), (link, b"a.bmp")])
    assert found(scan("data.zip", n_classes=2)) == [
        ("unreadable", n) for n in ("link.bmp", "twice.bmp", "up.bmp")
    ]


def test_a_damaged_member_is_a_finding_and_a_damaged_archive_no_verdict():
    whole = Path(pack([("a.bmp", GOOD), ("b.bmp", GOOD)], zipfile.ZIP_STORED)).read_bytes()
    write("data.zip", whole.replace(bytes([1] * 30), bytes(30), 1))
    (finding,) = scan("data.zip", n_classes=2).findings
    assert (finding.rule, finding.path) == ("unreadable", "data.zip/a.bmp") and "CRC" in finding.message
    for content, words in ((whole[:-30], "cut short"), (b"version https://git-lfs", "git lfs pull")):
        write("data.zip", content)
        with pytest.raises(ScanError, match=words):
            scan("data.zip", n_classes=2)


def test_a_bomb_is_refused(monkeypatch):
    monkeypatch.setattr("labelguard._storage.archive.SURE_BYTES", 1 << 20)
    assert found(scan(pack([("a.bmp", GOOD + bytes(2 << 20))]), n_classes=2)) == [("too-large", "a.bmp")]


def test_the_cache_follows_the_archive(monkeypatch):
    monkeypatch.setattr("labelguard._storage.local.SETTLED_SECONDS", 0)
    assert scan(pack([("a.bmp", GOOD)]), n_classes=2).ok and scan("data.zip", n_classes=2).summary.cached == 1
    assert not scan(pack([("a.bmp", BAD)]), n_classes=2).ok


def test_fix_writes_a_folder_and_nothing_writes_over_the_archive(project):
    write_pairs(stripes([0, 255]))
    shutil.make_archive("export", "zip", "data")
    outcome = project.run("fix", "export.zip", "--n-classes", 2, "--out", "out")
    assert outcome.status == 0 and "cp -R" not in outcome.out and Path("out/masks/s0.png").exists()
    assert project.run("scan", "export.zip", "--n-classes", 2, "--report", "json=export.zip").status == 2
    assert zipfile.is_zipfile("export.zip")


def test_a_folder_named_like_an_archive_is_a_folder():
    write("data.zip/a.bmp", BAD)
    assert found(scan("data.zip", n_classes=2)) == [("out-of-range", "a.bmp")]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_nothing_vanishes_under_a_wrapping_folder():
    link = zipfile.ZipInfo("ds/val")
    link.external_attr = 0o120777 << 16
    members = [("ds/a.bmp", BAD), ("ds/a.bmp", GOOD), (link, b"../val"), ("ds/more.zip", b"")]
    report = scan(pack([("ds/labelguard.yaml", b"n_classes: 2"), *members]))
    assert found(report) == [("unreadable", "a.bmp"), ("unreadable", "val")]
    assert "not opened: data.zip/ds/more.zip" in str(report)


def test_a_member_past_the_depth_limit_is_an_error():
    members = [("d/" * 128 + "a.bmp", BAD), ("d/" * 6000 + "b.bmp", GOOD)]
    assert found(scan(pack(members), n_classes=2)) == [("out-of-range", "a.bmp"), ("unreadable", "d")]


def test_a_link_that_may_be_a_folder_is_an_error():
    links = [zipfile.ZipInfo(name) for name in ("masks/2024.06", "README.md", ".venv/lib64")]
    for link in links:
        link.external_attr = 0o120777 << 16
    members = [("masks/2024.05/a.bmp", GOOD), *((link, "elsewhere") for link in links)]
    assert found(scan(pack(members), n_classes=2)) == [("unreadable", "2024.06")]
