import os

import pytest
from support import python, stripes, write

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
