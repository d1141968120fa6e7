"""Gives the same random datasets to a trainer's own loader and to labelguard, and compares what they say.

    python tests/loaders/oracle.py yolo --seeds 1000 1500

A trainer is a module beside this one. It has:

- `make(random)`, which writes one dataset into the working directory and returns a `Case`;
- `load(case)`, which runs the real loader there and returns what was `Loaded`;
- `DELIBERATE`, with the reason for each fault on which labelguard fails a dataset that the loader takes.
"""

import argparse
import importlib
import multiprocessing
import os
import socket
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from typing import NamedTuple

AGREED = "agreed"
STRICTER = "stricter on purpose"
WARNED = "only warned, on purpose"
SILENT_PASS = "silent pass"
FALSE_ALARM = "false alarm"
OTHER_COUNTS = "other counts"
ACCEPTED = (AGREED, STRICTER, WARNED)


class Case(NamedTuple):
    scan: dict
    """The keywords of `labelguard.scan`."""
    faults: tuple = ()
    """The names of what was done to a sound dataset. Some of it is harmless."""
    details: object = None
    """What else `load` needs to know."""
    tolerated: str = ""
    """A rule whose warning is enough, because the fault may not exist where the dataset is trained on."""


class Loaded(NamedTuple):
    harm: str = ""
    """How the loader stopped, which labeled sample it dropped, or which target the loss refused."""
    counts: dict | None = None
    """For each class that occurs, its pixels or objects in all that was loaded."""


class Comparison(NamedTuple):
    seed: int
    outcome: str
    faults: tuple
    loader: str
    labelguard: str


def _refuse_connection(*_):
    raise OSError("the differential tests use no network")


def _load(trainer, folder, case):
    socket.socket.connect = _refuse_connection
    os.chdir(folder)
    return importlib.import_module(trainer).load(case)


def _scan(case):
    """Return the reasons why labelguard does not exit with 0, its class counts, and the rules that speak."""
    import labelguard

    try:
        report = labelguard.scan(**case.scan, jobs=1, cache=False)
    except labelguard.ScanError as error:
        return [str(error)], None, set()
    errors = [f"{f.rule}: {f.path} {f.message}" for f in report.findings if f.severity == "error"]
    counts = {entry.id: entry.count for entry in report.classes if entry.count}
    return errors, counts, {finding.rule for finding in report.findings}


def _compare(seed, case, loaded, deliberate):
    errors, counts, rules = _scan(case)
    if loaded.harm and not errors and case.tolerated in rules:
        outcome = WARNED
    elif loaded.harm:
        outcome = AGREED if errors else SILENT_PASS
    elif errors:
        outcome = STRICTER if deliberate.keys() & set(case.faults) else FALSE_ALARM
    else:
        outcome = AGREED if counts == loaded.counts else OTHER_COUNTS
    said = errors[0] if errors else str(counts)
    return Comparison(seed, outcome, case.faults, loaded.harm or str(loaded.counts), said)


def compare(trainer, seeds, scratch):
    """Yield a comparison for each seed. The datasets stay in `scratch`, in a folder for each seed."""
    module = importlib.import_module(trainer)
    start = os.getcwd()
    # Loaders patch Pillow and OpenCV when they are imported, so they get a process of their own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as loader:
        for seed in seeds:
            folder = Path(scratch, str(seed)).absolute()
            folder.mkdir(parents=True)
            os.chdir(folder)
            try:
                case = module.make(Random(seed))
                loaded = loader.submit(_load, trainer, folder, case).result()
                yield _compare(seed, case, loaded, module.DELIBERATE)
            finally:
                os.chdir(start)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trainer")
    parser.add_argument("--seeds", nargs=2, type=int, required=True, metavar=("FIRST", "END"))
    parser.add_argument("--keep", metavar="FOLDER", help="leave the datasets in this folder")
    options = parser.parse_args()
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for comparison in compare(options.trainer, range(*options.seeds), options.keep or scratch):
            outcomes[comparison.outcome] += 1
            if comparison.outcome not in ACCEPTED:
                print(comparison)
    print(dict(outcomes))
    return int(any(outcome not in ACCEPTED for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
