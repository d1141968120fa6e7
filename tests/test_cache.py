import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support import contents, found, python, stripes, write, write_pair, write_pairs

import labelguard
from labelguard import scan
from labelguard._measure import cache


@pytest.fixture(autouse=True)
def settled(monkeypatch):
    """Four pairs, and a clock by which files are old enough at once."""
    write_pairs(stripes([0, 1, 2]), extension="bmp")
    monkeypatch.setattr("labelguard._storage.local.SETTLED_SECONDS", -1)


def cached(path="data", **settings):
    return scan(path, **{"n_classes": 3, **settings}).summary.cached


def database():
    return cache.cache_folder() / "facts.sqlite3"


def test_facts_serve_any_class_map_from_anywhere():
    before = contents(".")
    assert [cached(), cached(), cached(cache=False)] == [0, 4, 0]
    assert contents(".") == before
    os.chdir("data")
    report = scan(".", n_classes=2)
    assert report.summary.cached == 4 and report.findings == scan(".", n_classes=2, cache=False).findings


@pytest.mark.parametrize("setting", [{"read_as": "pillow-gray"}, {"max_pixels": 10}])
def test_settings_that_change_facts_miss(setting):
    assert [cached(), cached(**setting), cached()] == [0, 0, 4]


def test_other_reader_code_misses(monkeypatch):
    cached()
    monkeypatch.setattr("labelguard._measure.cached_facts.readers_version", lambda: "other")
    assert cached() == 0


def test_an_edit_that_restores_size_and_mtime_is_seen():
    cached()
    before = os.stat("data/masks/s0.bmp")
    time.sleep(0.05)
    write("data/masks/s0.bmp", stripes([0, 1, 9]))
    os.utime("data/masks/s0.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    write("data/images/s1.jpg", b"")
    report = scan("data", n_classes=3)
    assert (
        found(report) == [("out-of-range", "s0.bmp"), ("unreadable", "s1.jpg")] and report.summary.cached == 3
    )


def test_young_files_and_failures_are_not_kept(monkeypatch):
    write_pair("broken", b"")
    assert [cached(), cached()] == [0, 4]
    monkeypatch.setattr("labelguard._storage.local.SETTLED_SECONDS", 600)
    assert cached() == 0


def test_a_scan_of_one_file_keeps_the_others():
    assert [cached("data/masks/s0.bmp"), cached(), cached("data/masks/s1.bmp"), cached()] == [0, 1, 1, 4]


@pytest.mark.parametrize(
    "harm",
    [
        "PRAGMA user_version = 99",
        "DROP TABLE entries",
        "UPDATE entries SET body = CAST(body || x'00' AS BLOB)",
        "UPDATE entries SET body = 7",
        None,
    ],
)
def test_a_harmed_cache_costs_time_and_heals(harm):
    cached()
    if harm is None:
        database().write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(database())) as connection, connection:
            connection.execute(harm)
    assert cached() == 0
    cached()
    assert cached() == 4


def test_a_locked_or_impossible_cache_costs_time(monkeypatch):
    cached()
    monkeypatch.setattr(cache, "_LOCK_SECONDS", 0)
    with closing(sqlite3.connect(database())) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert cached() == 0
    assert cached() == 4
    monkeypatch.setenv("LABELGUARD_CACHE_DIR", "data/masks/s0.bmp/cache")
    assert cached() == 0


def test_the_entries_used_longest_ago_go_first(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    with closing(cache.Cache()) as store:
        store.put({b"a": bytes(1000)})
        store.put({b"b": bytes(1000)})
        store.get(b"a")
        store.put({b"c": bytes(1000)})
        assert [store.get(key) is not None for key in (b"a", b"b", b"c")] == [True, False, True]


def test_a_huge_folder_is_kept_in_parts(monkeypatch):
    for module in ("cached_facts", "workers"):
        monkeypatch.setattr(f"labelguard._measure.{module}.MANY_FILES", 3)
    monkeypatch.setattr("labelguard._measure.cached_facts._BYTES_AT_ONCE", 200)
    assert [cached(), cached()] == [0, 4]
    write("data/masks/s2.bmp", stripes([0, 1, 4]))
    report = scan("data", n_classes=3)
    assert found(report) == [("out-of-range", "s2.bmp")] and report.summary.cached == 3


def test_the_version_of_the_cache_covers_every_package(project):
    shutil.copytree(Path(labelguard.__file__).parent, "copy/labelguard")
    source = "from labelguard._measure.cached_facts import readers_version; print(readers_version())"
    versions = {python(source, cwd="copy")}
    for package in ("_config", "_storage"):
        with open(f"copy/labelguard/{package}/__init__.py", "a") as file:
            file.write("# changed\n")
        versions.add(python(source, cwd="copy"))
    assert len(versions) == 3
