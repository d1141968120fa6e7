import os
import time

import pytest
from support import python, stripes, write, write_pairs

import labelguard
from labelguard import scan
from labelguard._measure import helper, lanes, workers
from labelguard._measure.batch import read_batch
from labelguard._measure.cpus import cpu_quota


@pytest.fixture
def eager(monkeypatch):
    """Helpers start however little there is to do."""
    monkeypatch.setattr(lanes, "_WORTH_A_HELPER_SECONDS", 1e-9)
    for i in range(60):
        write(f"data/{i}.bmp", stripes([0, 1, i], size=(700, 700)))


def test_any_number_of_jobs_gives_the_same_report(eager):
    alone, shared = (scan("data", n_classes=2, jobs=jobs, cache=False) for jobs in (1, 6))
    assert alone == shared and len(alone.findings) == 58


def test_a_helper_that_dies_loses_nothing(eager, monkeypatch):
    monkeypatch.setattr(workers, "_pillow_is_altered", lambda: True)
    ask = helper.Helper.ask

    def fragile(self, task, message):
        if "data/1.bmp" in read_batch(message).jobs().paths:
            self.start(task).kill()
        return ask(self, task, message)

    monkeypatch.setattr(helper.Helper, "ask", fragile)
    rules = {f.path: f.rule for f in scan("data", n_classes=2).findings}
    assert rules.pop("data/1.bmp") == "unreadable" and list(rules.values()) == ["out-of-range"] * 58


def test_helpers_import_nothing_from_the_dataset_and_need_no_main_guard():
    write("data/a.bmp", stripes([0, 1]))
    write("data/numpy.py", "open('ran', 'w')")
    source = """
import labelguard, os, numpy, PIL.ImageFile
PIL.ImageFile.LOAD_TRUNCATED_IMAGES, os.fork = True, None
os.chdir("data")
print(labelguard.scan(".", n_classes=2).ok)
"""
    assert python(source) == "True\n" and not os.path.exists("data/ran")


@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, None),
        ({"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
    ],
)
def test_a_containers_quota_bounds_the_jobs(project, files, quota):
    for name, text in files.items():
        write(name, text)
    assert cpu_quota(project.root) == quota


@pytest.fixture
def processes(monkeypatch):
    """The helper processes that are started. They do all the measuring."""
    started = []
    new_process = helper._new_process
    monkeypatch.setattr(workers, "_pillow_is_altered", lambda: True)
    monkeypatch.setattr(
        helper, "_new_process", lambda module: started.append(new_process(module)) or started[-1]
    )
    return started


def test_the_steps_of_a_command_share_a_helper_that_ends_with_it(processes):
    write_pairs(stripes([0, 0, 255]), 4)
    assert labelguard.fix("data", n_classes=2, out="out", jobs=1).ok
    assert [process.poll() is None for process in processes] == [False]


def test_helpers_end_with_a_command_that_fails(processes):
    write_pairs(stripes([0, 1]), 4)
    os.mkdir("empty")
    with pytest.raises(labelguard.ScanError, match="no labels"):
        labelguard.diff("empty", "data", n_classes=2, jobs=1)
    assert [process.poll() is None for process in processes] == [False]


class Squares(lanes.Work):
    def __init__(self, total, bad=None):
        self.total, self.bad, self.busy = total, bad, set()

    def helpers_wanted(self, items_left, seconds_left):
        return 3

    def here(self, span):
        self.busy.add(span)
        try:
            if self.bad in span:
                raise ValueError
            time.sleep(0.02 * (self.bad is not None))
            return [i * i for i in span]
        finally:
            self.busy.remove(span)


@pytest.mark.parametrize("total", [0, 1, 3, 5000])
def test_lanes_keep_the_order(total):
    seen = []
    assert lanes.Lanes().run(Squares(total), 4, seen.extend) == sorted(seen) == [i * i for i in range(total)]


def test_after_a_failure_no_lane_is_still_writing():
    work = Squares(100, bad=3)
    work.must_end = True
    with pytest.raises(ValueError):
        lanes.Lanes().run(work, 4, len)
    assert not work.busy
