"""Datasets in object storage."""

import itertools
import os
import shutil
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from bucket import KEY, SECRET
from PIL import Image
from support import (
    FAULTY_DATASETS,
    contents,
    encoded,
    found,
    python,
    stripes,
    write,
    write_faulty_yolo,
    write_pair,
    write_pairs,
    write_photo,
)
from test_own_files import boxes

from labelguard import ScanError, scan


def is_read(environ, name=""):
    return "HTTP_RANGE" in environ and environ["PATH_INFO"].endswith(name)


@pytest.mark.parametrize("make", FAULTY_DATASETS)
def test_the_report_is_that_of_a_local_scan(project, bucket, make):
    make()
    url = bucket.upload("data")
    local = project.run("scan", "data", "--format", "json", "--deep")
    shutil.rmtree("data")
    remote = project.run("scan", url + "/", "--format", "json", "--deep", "--report", "html=report.html")
    shown = remote.out.replace(bucket.url + "/", "")
    assert (remote.status, shown) == (1, local.out.replace("images link", "images copy"))
    assert "data:image/" in Path("report.html").read_text()


def test_listings_are_paged_and_helpers_share_the_work(bucket, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "50")
    monkeypatch.setattr("labelguard._measure.workers._REQUESTS_WORTH_A_HELPER", 10)
    for number in range(140):
        bucket.put(f"masks/{number:03}.png", encoded(stripes([0, 1, 9][: 2 + (number == 139)])))
    bucket.put("masks/", b"")
    report = scan(bucket.url, n_classes=2, jobs=2)
    assert found(report) == [("out-of-range", "139.png")] and report.summary.labels == 140


def test_reads_overlap(bucket):
    write_pairs(stripes([0, 1]), 8)
    url, together = bucket.upload("data"), threading.Barrier(8, timeout=20)
    bucket.interfere = lambda environ: is_read(environ) and together.wait() < 0
    assert scan(url, n_classes=2).ok and not together.broken


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif", "bmp"])
def test_only_the_ends_of_an_image_is_fetched(bucket, extension):
    size = write_photo(f"data/images/a.{extension}", (700, 700)).stat().st_size
    write("data/masks/a.png", stripes([0, 1], size=(700, 700)))
    assert found(scan(bucket.upload("data"), n_classes=2)) == []
    assert sum(length for path, length in bucket.sent if "images" in path) <= 32768 < size / 4


def test_a_label_larger_than_one_range_is_read_to_its_last_pixel(bucket):
    mask = np.zeros((3000, 3000), "uint8")
    mask[5, 5], mask[-1, -1] = 1, 7
    np.save(write("data/a.npy", b""), mask)
    assert scan(bucket.upload("data/a.npy"), n_classes=2).findings[0].values[0].first == (2999, 2999)


def test_the_cache_follows_the_etag_and_holds_no_credentials(bucket):
    write_pairs(stripes([0, 1]), extension="bmp")
    url = bucket.upload("data")
    assert scan(url, n_classes=2).ok
    bucket.sent.clear()
    bucket.put("data/masks/s2.bmp", encoded(stripes([0, 7]), "BMP"))
    report = scan(url, n_classes=2)
    assert (
        found(report) == [("out-of-range", "s2.bmp")] and report.summary.cached == 3 and len(bucket.sent) == 1
    )
    stored = b"".join(contents(os.environ["LABELGUARD_CACHE_DIR"]).values())
    assert b"s2.bmp" in stored and KEY.encode() not in stored and SECRET.encode() not in stored


@pytest.mark.parametrize("fault", ["500", "503", "cut"])
def test_a_passing_fault_is_retried_and_one_that_lasts_is_no_verdict(project, bucket, fault):
    write_pairs(stripes([0, 1]))
    url, requests = bucket.upload("data"), itertools.count()

    def fail(environ):
        environ["cut"] = True
        return (
            None
            if fault == "cut"
            else (f"{fault} Oh", "SlowDown" if fault == "503" else "InternalError", "busy")
        )

    bucket.interfere = lambda environ: next(requests) in (0, 1, 3, 4, 6) and fail(environ)
    assert found(scan(url, n_classes=2, cache=False)) == []
    bucket.interfere = lambda environ: is_read(environ, "s2.png") and fail(environ)
    outcome = project.run("scan", url, "--n-classes", 2)
    assert (outcome.status, outcome.out) == (
        2,
        "",
    ) and "s2.png could not be reached in 6 tries" in outcome.err
    bucket.interfere = lambda environ: None
    assert found(scan(url, n_classes=2)) == []


@pytest.mark.parametrize("extension", ["tif", "bmp", "npy"])
def test_a_fault_in_the_middle_of_a_file_is_not_called_damage(bucket, extension, monkeypatch):
    monkeypatch.setattr("labelguard._storage.ranged.WINDOW_BYTES", 600)
    pages = [Image.fromarray(stripes([0, 1], size=(99, 99)))] * 3
    if extension == "npy":
        np.save(write("data/a.npy", b""), pages[0])
    else:
        write(
            f"data/a.{extension}",
            pages[0],
            **({"save_all": True, "append_images": pages} if extension == "tif" else {}),
        )
    url = bucket.upload("data")
    bucket.interfere = lambda environ: (
        is_read(environ) and "=0-" not in environ["HTTP_RANGE"] and ("500 Oh", "InternalError", "busy")
    )
    with pytest.raises(ScanError, match="could not be reached"):
        scan(url, n_classes=2)


def test_an_object_that_changes_after_the_listing(bucket):
    write_pair("a", stripes([0, 7]), "bmp")
    url = bucket.upload("data")
    bucket.interfere = lambda environ: (
        is_read(environ, ".bmp") and bucket.put("data/masks/a.bmp", encoded(stripes([0, 1]), "BMP"))
    )
    with pytest.raises(ScanError, match="changed during the scan"):
        scan(url, n_classes=2)


def test_refusals_name_their_cause_and_no_credential(project, bucket):
    def complaint(url):
        outcome = project.run("scan", url, "--n-classes", 2)
        assert outcome.status == 2 and SECRET not in outcome.err and KEY not in outcome.err
        return outcome.err

    assert "does not exist" in complaint("s3://no-such-bucket/data")
    assert "does not exist" in complaint(f"{bucket.url}/typo")
    assert "holds a password" in complaint("s3://id:hunter2@bucket/data").replace("***", "")
    assert "hunter2" not in complaint("s3://id:hunter2@bucket/data") + complaint("s3://b/data?sig=hunter2")
    assert "knows no `s4://`" in complaint("s4://bucket")
    bucket.interfere = lambda environ: ("403 No", "AccessDenied", f"{KEY} with {SECRET} may not")
    assert "Check the credentials" in complaint(f"{bucket.url}/data")
    bucket.stop()
    assert "could not be reached" in complaint(f"{bucket.url}/data")


def test_a_dataset_cannot_send_a_scan_to_another_bucket(bucket):
    write_photo("data/images/a.jpg")
    write("data/labels/a.txt", "0 .5 .5 .1 .1")
    write("data/data.yaml", f"train: images\nval: {bucket.url}/val\nnames: [a]")
    seen = []
    bucket.interfere = seen.append
    assert found(scan("data")) == [("missing-file", "data.yaml")] and not seen


def test_a_data_yaml_below_path_is_found(bucket):
    boxes("repo/dataset")
    write("repo/yolov5/data/coco.yaml", "path: ../datasets/coco\ntrain: train2017.txt\nnc: 80\n")
    report = scan(bucket.upload("repo"))
    assert found(report) == [] and [one.name for one in report.classes] == ["cone", "cube"]


def test_the_other_commands_and_a_root_in_the_config(project, bucket):
    write_pairs(stripes([0, 255]))
    url = bucket.upload("data")
    assert project.run("init", url, "--n-classes", 2).status == 0
    assert project.run("scan", "--write-baseline", "known.json").status == 0
    assert f"{url}/masks/s0.png" in Path("known.json").read_text()
    outcome = project.run("fix", "--out", "out")
    assert outcome.status == 0 and "cp -R" not in outcome.out and Path("out/masks/s0.png").exists()
    assert project.run("fix", "--out", f"{bucket.url}/out").status == 2


def test_an_archive_in_a_bucket_and_a_config_beside_it(bucket):
    write_pairs(stripes([0, 1, 5]), 2)
    shutil.make_archive("export", "zip", "data")
    bucket.put("config.yaml", b"n_classes: 2\nroot: export.zip")
    url = bucket.upload("export.zip")
    assert [f.path for f in scan(url, f"{bucket.url}/config.yaml").findings] == [
        f"{url}/masks/s{i}.png" for i in (0, 1)
    ]
    assert scan(config=f"{bucket.url}/config.yaml").summary.cached == 2


def test_any_other_fsspec_file_system():
    import fsspec

    write_pairs(stripes([0, 1, 5]), 1)
    fsspec.filesystem("memory").put("data", "memory://some/data", recursive=True)
    assert found(scan("memory://some/data", n_classes=2)) == [("out-of-range", "s0.png")]
    assert found(scan(Path("data").absolute().as_uri(), n_classes=2)) == [("out-of-range", "s0.png")]


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    with pytest.raises(ScanError, match=r"labelguard\[gcs\]: run `pip install gcsfs`"):
        scan("gs://bucket/data", n_classes=2)


def test_a_local_scan_imports_no_extra():
    write_pairs(stripes([0, 1]))
    source = "import sys, labelguard; assert labelguard.scan('data', n_classes=2).ok; print(*sys.modules)"
    assert {"fsspec", "s3fs", "distributed", "nibabel", "tifffile", "scipy"}.isdisjoint(
        python(source).split()
    )


def test_a_refusal_outside_path_is_no_absence(bucket):
    for name in ("a", "b"):
        write_photo(f"data/{name}/images/x.jpg")
        write(f"data/{name}/labels/x.txt", "0 .5 .5 .1 .1")
    write("data/a/data.yaml", "train: ../images\nval: ../b/images\nnames: [a]")
    url = bucket.upload("data") + "/a"
    assert scan(url).summary.labels == 2

    def deny(folder):
        return lambda environ: folder in environ["PATH_INFO"] and ("403 No", "AccessDenied", "no")

    bucket.interfere = deny("data/images")
    assert found(scan(url)) == []
    bucket.interfere = deny("b/labels")
    with pytest.raises(ScanError, match="b/labels cannot be read"):
        scan(url)


def test_init_extends_a_remote_trainer_file(project, bucket):
    write_faulty_yolo()
    assert project.run("init", bucket.upload("data")).status == 0
    assert project.run("scan").status == 1


def test_an_object_that_is_also_a_prefix(bucket):
    bucket.put("a.png", encoded(stripes([0, 9])))
    bucket.put("a.png/b.png", encoded(stripes([0, 1])))
    assert ("out-of-range", "a.png") in found(scan(bucket.url, n_classes=2))


def test_of_an_image_that_a_remote_archive_stores_too_only_the_ends_are_fetched(bucket):
    for name in "abc":
        write_photo(f"data/images/{name}.png", (500, 500))
        write(f"data/masks/{name}.png", stripes([0, 1], size=(500, 500)))
    with zipfile.ZipFile("export.zip", "w", zipfile.ZIP_STORED) as archive:
        for path in Path("data").glob("*/*"):
            archive.write(path)
    assert found(scan(bucket.upload("export.zip"), n_classes=2)) == []
    assert sum(length for _, length in bucket.sent) < os.path.getsize("export.zip") / 10


def test_a_web_server(bucket):
    write("a.png", stripes([0, 1, 9]))
    bucket.client.put_object(
        Bucket=bucket.name, Key="a.png", Body=Path("a.png").read_bytes(), ACL="public-read"
    )
    url = f"{os.environ['AWS_ENDPOINT_URL']}/{bucket.name}/a.png"
    assert found(scan(url, n_classes=2)) == [("out-of-range", "a.png")]
    with pytest.raises(ScanError, match=r"http://\*\*\*@"):
        scan(url.replace("//", "//token@"), n_classes=2)
    for status, words in (
        ("503 Oh", "could not be reached"),
        ("401 No", "credentials"),
        ("404 No", "not exist"),
    ):
        bucket.interfere = lambda environ, status=status: (status, "", "")
        with pytest.raises(ScanError, match=words):
            scan(url, n_classes=2)
