"""`--scheduler`, on a Dask cluster of real processes on loopback."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest
from fields import NAMES, exchanged, write_fields
from support import COMMAND, FAULTY_DATASETS, found, need, stripes, write_faulty_masks, write_pairs

from labelguard import ScanError, scan
from labelguard._commands.scan import Task, run_scan
from labelguard._measure import cluster
from labelguard._measure.meter import Options
from labelguard._scan.source import open_source

distributed = need("distributed")


@contextmanager
def started(workers=2):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with distributed.LocalCluster(n_workers=workers, **options) as local, distributed.Client(local) as client:
        yield client, local.scheduler_address


def test_the_report_is_that_of_a_local_scan(project, bucket):
    with started() as (client, address):
        for make in FAULTY_DATASETS:
            make()
            shutil.make_archive("export", "zip", "data")
            for path in ("data", "export.zip", *[bucket.upload("data")] * (make is write_faulty_masks)):
                arguments = ("scan", path, "--format", "json", "--no-cache", "--deep")
                with distributed.get_task_stream(client) as tasks:
                    spread = project.run(*arguments, "--scheduler", address)
                assert spread[:2] == project.run(*arguments)[:2] and spread.status == 1 and tasks.data
            shutil.rmtree("data")


def test_the_ranking_is_that_of_a_local_scan():
    write_fields({5: exchanged}, count=24)
    with started() as (_, address):
        spread = scan("data", classes=NAMES, deep=True, cache=False, scheduler=address)
    assert spread == scan("data", classes=NAMES, deep=True, cache=False)
    assert spread.review[0].reason == "pond and roof look swapped"


def test_a_worker_that_is_killed_loses_nothing():
    write_pairs(stripes([0, 1, 5]), 60)
    with started() as (client, address):
        victims = list(client.run(os.getpid).values())[:1]

        @contextmanager
        def progress(stage, total):
            yield lambda steps: victims and os.kill(victims.pop(), signal.SIGKILL)

        source = open_source(["data"], "voc", {})
        report = run_scan(source, Options(progress=progress, cache=False, scheduler=address), Task())
    assert not victims and report == scan("data", "voc", cache=False)


def test_workers_that_cannot_do_the_job_are_named(monkeypatch):
    def hide_labelguard():
        import sys

        sys.modules["labelguard._measure"] = None

    write_pairs(stripes([0, 1]))
    with started(1) as (client, address):
        assert found(scan("data", n_classes=2, scheduler=address)) == []
        with monkeypatch.context() as patch, pytest.raises(ScanError, match="does not see the same files"):
            patch.setattr(cluster, "fingerprint", lambda storage, paths: 1)
            scan("data", n_classes=2, scheduler=address, cache=False)
        monkeypatch.setattr(cluster, "readers_version", lambda: "9.9")
        with pytest.raises(ScanError, match=r"worker tcp://\S+ has labelguard .* as here \(9\.9"):
            scan("data", n_classes=2, scheduler=address)
        client.run(hide_labelguard)
        with pytest.raises(ScanError, match="cannot import labelguard"):
            scan("data", n_classes=2, scheduler=address)


def test_no_scheduler_and_no_workers(project, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    monkeypatch.setattr(cluster, "FIRST_WORKER_SECONDS", 0.2)
    write_pairs(stripes([0, 1]))
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        outcome = project.run(
            "scan", "data", "--n-classes", 2, "--scheduler", f"127.0.0.1:{unanswered.getsockname()[1]}"
        )
    assert outcome.status == 2 and "cannot be reached" in outcome.err
    with started(0) as (_, address), pytest.raises(ScanError, match="no workers"):
        scan("data", n_classes=2, scheduler=address)


def test_a_port_that_accepts_and_says_nothing():
    write_pairs(stripes([0, 1]))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        arguments = [
            "scan",
            "data",
            "--n-classes",
            "2",
            "--scheduler",
            f"127.0.0.1:{silent.getsockname()[1]}",
        ]
        done = subprocess.run(
            [*COMMAND, *arguments], capture_output=True, text=True, timeout=100, check=False
        )
    assert done.returncode == 2 and "cannot be reached" in done.stderr and "Traceback" not in done.stderr
