"""Outputs hold no credentials, no signed queries, and no absolute path that the user did not give."""

import json
import os
import pickle
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    FAULTY_DATASETS,
    REPOSITORY,
    contents,
    git,
    stripes,
    write,
    write_pair,
    write_pairs,
    write_photo,
)

from labelguard import ScanError, scan
from labelguard._base.secrets import masked
from labelguard._report import FORMATS
from labelguard._storage import LocalStore, local

SECRET = "hunter2"
SIGNED = f"https://h.invalid/a.jpg?X-Amz-Date=1&X-Amz-Signature={SECRET}/{SECRET}"
URLS = [
    SIGNED,
    f"https://me:{SECRET}@h.invalid/a.jpg",
    f"HTTP://{SECRET}{'x' * 300}@h.invalid/a.jpg",
    f"s3://me:{SECRET}//x@bucket.invalid/a.jpg",
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SIGNED, "https://h.invalid/a.jpg?***"),
        ("https://me:p@ss@h.invalid/a@2x.png", "https://***@h.invalid/a@2x.png"),
        ("HTTP://token@h.invalid", "HTTP://***@h.invalid"),
        ("s3://id:a/b@bucket/data", "s3://***@bucket/data"),
        ("data/https:/me:pw@h.invalid/a", "data/https:/***@h.invalid/a"),
        ("no `https://h.invalid/c.yaml?token`.", "no `https://h.invalid/c.yaml?***`."),
        ("names a.jpg?sig=x, which is a.jpg?api_key=y.", "names a.jpg?***, which is a.jpg?***."),
        ("https://h.invalid/a.jpg?rect=0,0,9,9&sig=x,masks/a.png", "https://h.invalid/a.jpg?***,masks/a.png"),
        ("https://h.invalid/get?id=1", "https://h.invalid/get?***d9fc91d45c09"),
    ],
)
def test_secrets_are_masked(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "/data/local-files/?d=photos%2Fa.jpg",
        "http://h.invalid:8080/data/local-files/?d=photos%2Fa.jpg",
        "image?id=3.jpg",
        "image?design=3&author=me.jpg",
        "C:/photos/a@2x.png",
        "https://h.invalid:8080/a@2x.png",
        "abfs://container@account.invalid/data",
        "s3://bucket/masks/a_??.png",
        "Did you mean `a`? It is there.",
    ],
)
def test_names_without_secrets_stay(text):
    assert masked(text) == text


@given(st.lists(st.sampled_from(["https://", "s3://", "a.jpg", "sig=", "d=", *"x/:@?&=,. '"])).map("".join))
def test_masking_twice_changes_nothing(text):
    assert masked(masked(text)) == masked(text)


@pytest.mark.parametrize("piece", ["?", "a?", "ab://c:", ",", "?a,", "?a=,", "key_", "https://", "@"])
def test_masking_takes_linear_time(piece):
    started = time.process_time()
    masked(f"@ https://h.invalid/a?b={piece * 100_000}")
    assert time.process_time() - started < 3


def write_coco(names, key="file_name"):
    """Each image has one box, and that of the first is empty."""
    images = [{"id": i, key: name, "width": 40, "height": 24} for i, name in enumerate(names, 1)]
    boxes = [
        {"id": i, "image_id": i, "category_id": 1, "bbox": [1, 1, 5 * (i > 1), 5], "area": 25, "iscrowd": 0}
        for i in range(1, len(names) + 1)
    ]
    write("data/train.json", {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "a"}]})


def write_yolo(train="images", rows="0 .5 .5 .1 .1"):
    write_photo("data/images/b.jpg")
    write("data/labels/b.txt", rows)
    write("data/data.yaml", f"train: {train}\nval: images\nnames: [a]")


def in_file_name(url):
    write_coco([url])
    write_photo("data/train/other.jpg")


def in_coco_url(url):
    write_coco([url], "coco_url")


def in_image_path(url):
    shape = {"label": "a", "points": [[1, 1], [9, 9]], "shape_type": "rectangle"}
    write("data/b.json", {"shapes": [shape], "imagePath": url, "imageData": None})


def in_voc_filename(url):
    write_photo("data/JPEGImages/b.jpg")
    box = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    name = f"<filename>{url.replace('&', '&amp;')}</filename>"
    write("data/Annotations/b.xml", f"<annotation>{name}<object><name>a</name>{box}</object></annotation>")


def in_split(url):
    write_yolo(url)


def in_base_path(url):
    write_yolo(f"images\npath: {url}")


def in_trainers_list(url):
    write_yolo("train.txt")
    write("data/train.txt", f"./images/b.jpg\n{url}\n")


def in_yolo_row(url):
    write_yolo(rows=f"0 .5 .5 .1 .1\n{url} .5 .5 .1 .1")


def in_sample_list(url):
    write_pairs(stripes([0, 1]))
    write("data/train.txt", f"s0\n{url}\n{url} masks/s1.png\n")
    write("data/labelguard.yaml", "n_classes: 2\nlists: [train.txt]")


def in_place_of_a_mask(url):
    write_pairs(stripes([0, 1]))
    write_pair("text", url)
    write("data/labelguard.yaml", "n_classes: 2")


@pytest.mark.parametrize("url", URLS, ids=["signed", "password", "token", "slashes"])
@pytest.mark.parametrize(
    "put",
    [
        *(in_file_name, in_coco_url, in_image_path, in_voc_filename, in_split, in_base_path),
        *(in_trainers_list, in_yolo_row, in_sample_list, in_place_of_a_mask),
    ],
)
def test_no_output_holds_the_secret_of_a_url(project, monkeypatch, put, url):
    monkeypatch.setattr(local, "SETTLED_SECONDS", -1)
    put(url)
    Path("out").mkdir()
    reports = [word for name in FORMATS for word in ("--report", f"{name}=out/{name}")]
    outcomes = [
        project.run("scan", "data", *reports),
        project.run("scan", "data", "--write-baseline", "out/known.json"),
        project.run("stats", "data"),
        project.run("diff", "data", "data"),
        project.run("fix", "data", "--drop", "--out", "fixed"),
    ]
    findings = scan("data").findings
    outcomes.append(project.run("init", "data"))
    assert findings
    assert SECRET not in repr([outcomes, findings, [(f._offenders, f._identity) for f in findings]])
    written = contents("out") | contents(os.environ["LABELGUARD_CACHE_DIR"])
    written |= {str(path): path.read_bytes() for path in Path().glob("**/labelguard[.-]*")}
    assert [name for name, content in written.items() if SECRET.encode() in content] == []


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--config", f"https://h.invalid/c.yaml?{SECRET}"], "https://h.invalid/c.yaml?*** holds a password"),
        (["--set", f"lists=[{URLS[1]}]"], "`lists` names `https://***@h.invalid/a.jpg`"),
        (["--labels", URLS[3]], "s3://***@bucket.invalid/a.jpg holds a password"),
        (["--set", f"threshold={URLS[2]}"], "not `HTTP://***@h.invalid/a.jpg`"),
        (["--format", SIGNED], "https://h.invalid/a.jpg?***"),
    ],
)
def test_errors_hold_no_secret(project, arguments, expected):
    write_pairs(stripes([0, 1]))
    outcome = project.run("scan", "data", "--n-classes", 2, *arguments)
    assert outcome.status == 2 and expected in outcome.err and SECRET not in outcome.err


def test_a_root_with_a_password_is_still_refused():
    write("labelguard.yaml", f"root: HTTP://{SECRET}@h.invalid/data.zip")
    with pytest.raises(ScanError, match=r"HTTP://\*\*\*@h.invalid/data.zip holds a password") as caught:
        scan()
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_suggested_commands_hold_no_secret(project):
    write_pairs(stripes([0, 255]))
    outcome = project.run("scan", "data", "--n-classes", 2, "--set", f"exclude=[{URLS[1]}]")
    assert """--set 'exclude=["https://***@h.invalid/a.jpg"]'""" in outcome.out
    assert SECRET not in outcome.out


def test_a_local_file_with_a_query_in_its_name_is_found():
    names = ["image?id=3.jpg", "a@2x.jpg"]
    write_coco(names)
    for name in names:
        write_photo(f"data/{name}")
    report = scan("data")
    assert ([finding.rule for finding in report.findings], report.summary.images) == (["bad-box"], 2)


@pytest.mark.parametrize("form", ["{}.jpg?sig=hunter2", "get?token=hunter2{}"])
def test_drop_takes_only_the_image_that_is_meant_and_copies_the_other_names(project, form):
    names = ["https://h.invalid/" + form.format(i) for i in range(3)]
    write_coco(names)
    assert project.run("fix", "data", "--drop", "--out", "fixed").status == 0
    images = json.loads(Path("fixed/train.json").read_text())["images"]
    assert [image["file_name"] for image in images] == names[1:]
    assert SECRET not in Path("fixed/labelguard-fix.json").read_text()


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_baseline_with_urls_still_hides_and_loses_them(project, version):
    urls = [SIGNED, SIGNED + "0", URLS[1], f"https://h.invalid/get?token={SECRET}"]
    write_yolo("train.txt")
    write("data/train.txt", "\n".join(urls))
    entry = {"path": "data/train.txt", "rule": "missing-file"}
    write("known.json", {"version": version, "known": [entry | {"what": url} for url in urls]})
    arguments = ["scan", "data", "--format", "json"]
    report = project.run(*arguments, "--baseline", "known.json").json
    assert (report["findings"], report["baseline"]["hidden"], report["baseline"]["stale"]) == ([], 4, [])
    project.run(*arguments, "--write-baseline", "known.json")
    assert SECRET not in Path("known.json").read_text()


def test_a_stored_checksum_of_signed_names_still_hides(project):
    in_file_name(SIGNED)
    entry = {"path": "data/train.json", "rule": "missing-file", "what": "all images 2ecf44a4"}
    write("known.json", {"version": 2, "known": [entry]})
    assert [finding.rule for finding in scan("data", baseline="known.json").findings] == ["bad-box"]


def test_a_cache_from_before_masking_is_deleted():
    file = write(Path(os.environ["LABELGUARD_CACHE_DIR"], "facts.sqlite3"), b"")
    with closing(sqlite3.connect(file)) as database:
        database.executescript(f"CREATE TABLE entries AS SELECT '{SECRET}'; PRAGMA user_version = 1;")
    write_pairs(stripes([0, 1]))
    assert scan("data", n_classes=2).ok
    assert SECRET.encode() not in file.read_bytes()


def enter(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    os.chdir(folder)


def paths_in(outcome):
    return [finding["path"] for finding in outcome.json["findings"]]


@pytest.mark.parametrize("write_dataset", FAULTY_DATASETS)
@pytest.mark.parametrize(("folder", "path"), [("sub", "../data"), ("data/sub", "..")])
def test_a_subfolder_gives_the_same_findings_and_no_absolute_path(project, write_dataset, folder, path):
    write_dataset()
    expected = [(f.rule, f.path and f.path.replace("data", path, 1)) for f in scan("data").findings]
    project.run("scan", "data", "--write-baseline", "known.json")
    enter(folder)
    assert [(f.rule, f.path) for f in scan(path).findings] == expected
    assert scan(path, baseline=f"{path}/../known.json").findings == ()
    outcomes = [project.run("scan", path, "--format", name) for name in FORMATS]
    outcomes.append(project.run("stats", path))
    for out, flags in [("labels", []), ("whole", ["--with-images", "copy"])]:
        outcomes.append(project.run("fix", path, "--drop", *flags, "--out", f"{path}/../{out}"))
    assert [outcome.err for outcome in outcomes if outcome.status == 2] == []
    manifests = [file.read_text() for file in project.root.glob("*/labelguard-fix.json")]
    assert [json.loads(manifest)["source"] for manifest in manifests] == [[path], [path]]
    assert str(project.root.parent) not in repr([outcomes, manifests])


def test_a_config_above_and_its_root_are_relative(project):
    write_pairs(stripes([0, 1]))
    write_pair("bad", stripes([0, 9]))
    write("labelguard.yaml", "root: data\nn_classes: 2")
    for folder, config, mask in [
        ("a/b", "../../labelguard.yaml", "../../data/masks/bad.png"),
        ("data", "../labelguard.yaml", "masks/bad.png"),
        ("data/masks", "./../../labelguard.yaml", "../masks/bad.png"),
    ]:
        enter(project.root / folder)
        outcome = project.run("scan", "--format", "json")
        assert (outcome.json["inputs"]["config"], paths_in(outcome)) == (config, [mask])


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_file_is_spelled_like_path_however_the_dataset_names_it(project, is_absolute):
    data = project.root / "data"
    write_yolo(rows="3 .5 .5 .1 .1")
    write("data/train.txt", f"{data}/images/b.jpg")
    write("data/val.txt", "../data/images/b.jpg")
    write("data/data.yaml", f"path: {data}\ntrain: train.txt\nval: val.txt\nnames: [a]")
    enter("sub")
    path = str(data) if is_absolute else "../data"
    report = scan(path)
    errors = [(f.rule, f.path) for f in report.findings if f.rule != "unused-class"]
    assert errors == [("split-leak", f"{path}/images/b.jpg"), ("out-of-range", f"{path}/labels/b.txt")]
    assert (report.summary.labels, report.summary.images) == (1, 1)


def test_paths_that_overlap_are_checked_once(project):
    write_pairs(stripes([0, 1]))
    enter("data/masks")
    for paths in ([".", ".."], ["..", project.root / "data"]):
        assert (
            project.run("scan", *paths, "--n-classes", 2, "--format", "json").json["summary"]["labels"] == 4
        )


def test_fix_keeps_files_from_beside_the_root_inside_its_output(project):
    write_yolo("../other/images")
    write_photo("other/images/c.jpg")
    write("other/labels/c.txt", "0 .5 .5 .2 .2")
    enter("data/sub")
    outcome = project.run("fix", "..", "--with-images", "copy", "--out", "../../fixed")
    labels = sorted(path.relative_to(project.root).as_posix() for path in project.root.glob("fixed/**/?.txt"))
    assert (outcome.status, labels) == (0, ["fixed/data/labels/b.txt", "fixed/other/labels/c.txt"])


def test_an_absolute_exclusion_holds_under_a_relative_path(project):
    write_pairs(stripes([0, 1]))
    write_pair("bad", stripes([0, 9]))
    enter("sub")
    assert scan("../data", n_classes=2, exclude=[f"{project.root}/data/masks/bad.png"]).findings == ()


def test_git_and_code_hosts_work_from_a_subfolder(project):
    write_pairs(stripes([0, 1]))
    write("labelguard.yaml", "root: data\nn_classes: 2")
    git("init")
    git("add", ".")
    git("commit", "-m", "first")
    write_pair("s0", stripes([0, 9]))
    git("add", ".")
    write_pair("new", stripes([0, 1]))
    for folder, root in [("sub", "../data"), ("data/images", "..")]:
        enter(project.root / folder)
        staged = project.run("scan", "--staged", "--format", "json")
        since = project.run("diff", "--since", "HEAD", "--format", "json")
        assert paths_in(staged) == paths_in(since) == [f"{root}/masks/s0.png"]
        assert "::error file=data/masks/s0.png" in project.run("scan", "--format", "github").out
        assert str(project.root) not in repr([staged, since, project.run("diff", "--since", "typo")])
    git("commit", "-m", "second")
    enter(project.root / "sub")
    git("mv", "../data", "../moved")
    renamed = project.run("diff", "--since", "HEAD", "../moved")
    assert "../moved was ../data then" in renamed.out


def test_sarif_places_a_file_outside_the_repository_from_its_root(project):
    write_pair("bad", stripes([0, 1, 9]))
    enter("repository")
    git("init")
    enter("sub")
    (result,) = project.run("scan", "../../data", "--n-classes", 2, "--format", "sarif").json["runs"][0][
        "results"
    ]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "../data/masks/bad.png"


def test_a_zip_file_is_relative_too(project):
    write_pair("bad", stripes([0, 1, 9]))
    shutil.make_archive("export", "zip", "data")
    enter("sub")
    assert [f.path for f in scan("../export.zip", n_classes=2).findings] == ["../export.zip/masks/bad.png"]


def test_a_training_config_above_gives_relative_paths(project):
    write_pair("bad", stripes([0, 1, 9]))
    dataset = (
        "dict(type='BaseSegDataset', data_root='data', metainfo=dict(classes=('a', 'b')), "
        "data_prefix=dict(img_path='images', seg_map_path='masks'))"
    )
    model = "dict(type='EncoderDecoder', decode_head=dict(type='FCNHead', num_classes=2))"
    write("configs/net.py", f"model = {model}\ntrain_dataloader = dict(dataset={dataset})")
    enter("sub")
    outcome = project.run("scan", "--config", "../configs/net.py", "--format", "json")
    assert paths_in(outcome) == ["../data/masks/bad.png"]
    assert "lead to data only if you train in .." in outcome.out and str(project.root) not in outcome.out


def test_a_file_has_one_identity_from_any_folder(project):
    file = str(project.root / "data/a.png")
    for folder, path in [("", "data/a.png"), ("a", "../data/a.png"), ("a/b", "./../../data/a.png")]:
        store = LocalStore(str(project.root / folder))
        assert (store.absolute(path), store.identity(path)) == (file, file)


def test_no_recipe_uploads_the_photographs_unasked():
    recipes = (REPOSITORY / "docs/ci.md").read_text().split("```")[1::2]
    assert [text for text in [*recipes, (REPOSITORY / "action.yml").read_text()] if "html" in text] == []
