"""Datasets in Parquet shards. Those in tests/shards were written by `datasets`, and the others by pyarrow."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import (
    REPOSITORY,
    SIZE,
    NeededOnUse,
    contents,
    counts,
    encoded,
    found,
    need,
    stripes,
    write,
    write_pairs,
    write_photo,
)

from labelguard import ScanError, scan
from labelguard._measure import cells, workers
from labelguard._storage import parquet

pa, pq = NeededOnUse("pyarrow"), NeededOnUse("pyarrow.parquet")

WRITTEN_BY_DATASETS = REPOSITORY / "tests/shards"
TRAIN = "data/train-00000-of-00001.parquet"
GOOD, BAD = stripes([0, 1]), stripes([0, 9])
LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"


def fixture(name):
    """Copy a shard or a folder that `datasets` wrote into the working directory."""
    source = WRITTEN_BY_DATASETS / name
    if source.is_dir():
        shutil.copytree(source, name)
    else:
        shutil.copy(source, name)
    return name


def photos(count, first=0):
    return [np.random.default_rng(first + i).integers(0, 256, (*SIZE, 3), "uint8") for i in range(count)]


def write_table(path, columns, metadata=None, **options):
    pq.write_table(pa.table(columns, metadata=metadata), write(path, b""), compression="none", **options)
    return path


def write_shard(path, *, mode=None, **pictures):
    """Write columns of arrays, encoded files or None as `datasets` does, in row groups of four."""

    def cell(picture):
        if isinstance(picture, np.ndarray):
            picture = encoded(picture)
        return None if picture is None else {"bytes": picture, "path": None}

    record = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
    columns = {name: pa.array(map(cell, column), record) for name, column in pictures.items()}
    features = {name: {"_type": "Image", "mode": mode} for name in columns}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return write_table(path, columns, metadata, row_group_size=4, use_dictionary=False)


def write_masks(masks, path=TRAIN):
    return write_shard(path, image=photos(len(masks)), label=masks)


def refusal(path, **settings):
    with pytest.raises(ScanError) as raised:
        scan(path, n_classes=2, **settings)
    return str(raised.value)


@pytest.fixture
def with_pyarrow():
    need("pyarrow")


@pytest.fixture
def without_pyarrow(monkeypatch):
    """Return a function that makes pyarrow look uninstalled."""

    def hide():
        monkeypatch.setitem(sys.modules, "pyarrow", None)
        monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)

    return hide


@pytest.mark.usefixtures("with_pyarrow")
class TestWhatDatasetsWrote:
    def test_a_clean_repository_is_silent(self):
        write(f"{fixture('clean')}/figure.png", BAD)
        report = scan("clean", n_classes=2, deep=True)
        assert (found(report), report.summary.labels, report.summary.images) == ([], 6, 7)
        assert counts(report) == {0: 6 * 48, 1: 6 * 48}

    def test_stats_has_the_splits_of_the_names(self, project):
        outcome = project.run("stats", fixture("clean"), "--n-classes", 2, "--format", "json")
        assert (outcome.status, [split["split"] for split in outcome.json["splits"]]) == (
            0,
            ["train", "validation"],
        )

    @pytest.mark.parametrize("below", ["", "/data/train-00001-of-00002.parquet"])
    def test_init_drafts_a_config_that_passes(self, project, below):
        assert project.run("init", fixture("clean") + below).status == 0
        assert "n_classes: 2" in Path("labelguard.yaml").read_text()
        assert project.run("scan").status == 0

    def test_the_mode_of_the_feature_is_applied(self):
        (finding,) = scan(fixture("gray.parquet"), n_classes=2).findings
        assert (finding.rule, [entry.value for entry in finding.values]) == ("out-of-range", [38])

    def test_both_halves_are_turned_by_exif(self):
        assert found(scan(fixture("turned.parquet"), n_classes=2)) == [
            *[("exif-rotation", f"row-{row}.image") for row in (0, 1, 2)],
            *[("size-mismatch", f"row-{row}.annotation") for row in (2, 3)],
        ]

    def test_masks_that_are_only_paths_are_refused(self):
        assert "holds only paths, such as mask.png" in refusal(fixture("paths.parquet"))

    def test_images_that_are_only_paths_get_a_note(self, project):
        outcome = project.run("scan", fixture("image-paths.parquet"), "--n-classes", 2)
        assert "not checked: the column image" in outcome.out and "1 error in 1 label\n" in outcome.out

    def test_a_missing_shard_is_an_error_unless_it_was_left_out(self):
        first = f"{fixture('clean')}/data/train-00000-of-00002.parquet"
        assert found(scan(first, n_classes=2)) == []
        assert found(scan("clean", n_classes=2, exclude=[first])) == []
        os.remove(first)
        assert found(scan("clean", n_classes=2)) == [("missing-file", "train-00000-of-00002.parquet")]

    def test_in_a_zip_file(self):
        shutil.make_archive("export", "zip", fixture("clean"))
        report = scan("export.zip", n_classes=2)
        assert (found(report), report.summary.labels) == ([], 6)


def test_findings_name_the_shard_the_row_and_the_column_in_order():
    masks = [GOOD] * 12
    masks[2], masks[4], masks[9], masks[10], masks[11] = BAD, None, b"text", GOOD[:12], BAD
    report = scan(write_masks(masks), n_classes=2)
    assert [(finding.rule, finding.path) for finding in report.findings] == [
        ("out-of-range", f"{TRAIN}/row-2.label"),
        ("unreadable", f"{TRAIN}/row-4.label"),
        ("unreadable", f"{TRAIN}/row-9.label"),
        ("size-mismatch", f"{TRAIN}/row-10.label"),
        ("out-of-range", f"{TRAIN}/row-11.label"),
    ]


def test_a_row_can_be_excluded_or_put_in_a_baseline(project):
    write_masks([GOOD, BAD, GOOD])
    report = scan("data", n_classes=2, exclude=[f"{TRAIN}/row-1.label"])
    assert (found(report), report.summary.labels) == ([], 2)
    project.run("scan", "data", "--n-classes", 2, "--write-baseline", "known.json")
    arguments = ("scan", "data", "--n-classes", 2, "--baseline", "known.json")
    assert project.run(*arguments).status == 0
    write_masks([GOOD, BAD, BAD])
    assert project.run(*arguments).status == 1


@pytest.mark.parametrize("declared", [True, False])
def test_the_label_column_is_told_by_content(declared):
    if declared:
        write_shard(TRAIN, a=[GOOD, BAD], b=photos(2))
    else:
        columns = {"a": [GOOD, BAD], "b": photos(2)}
        write_table(
            TRAIN, {name: list(map(encoded, one)) for name, one in columns.items()} | {"c": [b"1", b"2"]}
        )
    report = scan("data", n_classes=2)
    assert (found(report), report.summary.images) == ([("out-of-range", "row-1.a")], 2)


def test_a_column_named_for_labels_does_not_hand_its_place_to_the_images():
    write_shard(TRAIN, image=[GOOD], label=photos(1))
    assert found(scan("data", n_classes=2)) == [("multi-channel", "row-0.label")]


@pytest.mark.parametrize("name", ["a/b.c %2F", "<b>it's</b> *{x}", "line\nbreak\x1b[0m"])
def test_two_columns_of_masks_are_a_question_whose_commands_work(project, name):
    write_shard(TRAIN, image=photos(1), coarse=[GOOD], **{name: [BAD]})
    question = project.run("scan", "data", "--n-classes", 2)
    assert question.status == 2 and "\x1b" not in question.err
    commands = re.findall(r"^  labelguard (.*)", question.err, re.MULTILINE)
    assert len(commands) == 2
    if name.isprintable():
        assert [project.run(*shlex.split(command)).status for command in commands] == [0, 1]
    outcome = project.run("scan", "data", "--n-classes", 2, "--labels", name, "--report", "html=page.html")
    assert outcome.status == 1 and "\x1b" not in outcome.out
    assert "<b>it" not in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"labels": "lable"}, "Did you mean `label`?"),
        ({"labels": "data"}, "--labels names a column"),
        ({"images": "photo"}, "no such column of pictures beside its masks. It has image."),
        ({"exclude": ["row-*"]}, "other than those that `exclude` drops"),
        ({"label_format": "yolo"}, "Parquet shards"),
    ],
)
def test_settings_that_find_nothing(settings, message):
    write_masks([GOOD])
    assert message in refusal("data", **settings) and message in refusal(TRAIN, **settings)


def test_shards_without_masks_say_what_they_hold():
    write_shard(TRAIN, image=[GOOD])
    assert "has pictures in image, which do not look like masks" in refusal("data")
    write_table(TRAIN, {"masks": [[{"bytes": encoded(GOOD)}]]})
    assert "inside lists or records are not read: masks" in refusal("data")


def test_only_an_unlabeled_split_may_lack_its_masks():
    write_masks([GOOD])
    write_shard("data/test-00000-of-00001.parquet", image=photos(1, first=1))
    write_shard("data/validation-00000-of-00001.parquet", image=photos(1, first=2))
    assert found(scan("data", n_classes=2)) == [("missing-label", "validation-00000-of-00001.parquet")]


def test_a_mode_of_several_channels_is_an_error():
    write_shard(TRAIN, mode="RGB", image=photos(1), label=[GOOD])
    assert found(scan("data", n_classes=2)) == [("multi-channel", os.path.basename(TRAIN))]


def test_shards_and_files_are_not_mixed():
    write_masks([GOOD])
    assert "Scan each on its own" in refusal([TRAIN, write("mask.png", GOOD)])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda whole: b"", "is empty"),
        (lambda whole: whole[: len(whole) // 2], "is cut short"),
        (lambda whole: whole[:-200] + bytes(192) + whole[-8:], "is damaged"),
        (lambda whole: LFS_POINTER, "git lfs pull"),
    ],
)
@pytest.mark.parametrize("alone", [True, False])
def test_a_damaged_shard_is_a_finding(project, damage, message, alone):
    write("data/figure.png", GOOD)
    write(TRAIN, damage(Path(write_masks([GOOD])).read_bytes()))
    if not alone:
        write_masks([GOOD], "data/validation-00000-of-00001.parquet")
    outcome = project.run(
        "scan", "data", "--n-classes", 2, "--format", "json", "--deep", "--report", "html=a.html"
    )
    (finding,) = outcome.json["findings"]
    assert (outcome.status, finding["rule"], finding["path"]) == (1, "unreadable", TRAIN)
    assert message in finding["message"]


def test_init_and_stats_fail_if_every_shard_is_lost(project):
    write(TRAIN, LFS_POINTER)
    assert [project.run("init", "data").status, project.run("stats", "data", "--n-classes", 2).status] == [
        2,
        1,
    ]


def test_a_damaged_row_group_costs_only_its_own_rows():
    write_masks([GOOD] * 8 + [BAD])
    start = pq.ParquetFile(TRAIN).metadata.row_group(1).column(2).data_page_offset
    with open(TRAIN, "r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 16)
    unreadable = [("unreadable", f"row-{row}.label") for row in range(4, 8)]
    assert found(scan("data", n_classes=2)) == [("out-of-range", "row-8.label"), *unreadable]


def test_metadata_that_datasets_cannot_parse_is_damage():
    write_table(TRAIN, {"label": [encoded(GOOD)]}, {"huggingface": '{"info"'})
    assert found(scan("data", n_classes=2)) == [("unreadable", os.path.basename(TRAIN))]


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(parquet, "MAX_ROWS", 1)
    assert found(scan(write_masks([GOOD] * 2), n_classes=2)) == [("too-large", os.path.basename(TRAIN))]


def test_cells_are_handed_on_in_portions(monkeypatch):
    write_masks([GOOD] * 9 + [BAD])
    portions = []
    measure = workers.Workers.measure

    def watched(self, jobs, advance):
        portions.append(sum(map(len, jobs.contents)))
        return measure(self, jobs, advance)

    monkeypatch.setattr(workers.Workers, "measure", watched)
    monkeypatch.setattr(cells, "_PORTION_BYTES", 1)
    assert found(scan("data", n_classes=2)) == [("out-of-range", "row-9.label")]
    assert max(portions) == max(len(encoded(photo)) for photo in photos(10))


def test_a_helper_process_gives_the_same_report(monkeypatch):
    write_masks([GOOD, BAD, b"text"])
    alone = scan("data", n_classes=2, cache=False, jobs=1)
    # A lenient Pillow sends all the work to helpers.
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)
    assert scan("data", n_classes=2, cache=False, jobs=2) == alone and len(alone.findings) == 2


def test_the_cache_serves_a_shard_until_it_changes(monkeypatch):
    monkeypatch.setattr("labelguard._storage.local.SETTLED_SECONDS", -1)
    write_masks([GOOD] * 5)
    assert [scan("data", n_classes=2).summary.cached for _ in range(2)] == [0, 5]
    write_masks([GOOD] * 4 + [BAD])
    assert found(scan("data", n_classes=2)) == [("out-of-range", "row-4.label")]


def test_deep_finds_a_jpeg_whose_pixels_are_in_another_split():
    jpeg = encoded(Image.fromarray(photos(1)[0]).resize((512, 512)), "JPEG")
    mask = stripes([0, 1], size=(512, 512))
    write_shard(TRAIN, image=[jpeg], label=[mask])
    twin = encoded(Image.open(write("twin.jpg", jpeg)), "BMP")
    write_shard("data/test-00000-of-00001.parquet", image=[twin], label=[mask])
    (finding,) = scan("data", n_classes=2, deep=True).findings
    assert finding.rule == "split-leak" and "has the same pixels" in finding.message


def test_the_page_draws_the_rows_as_it_draws_files(project):
    write_masks([GOOD, BAD])
    for row, (photo, mask) in enumerate(zip(photos(2), [GOOD, BAD])):
        write(f"files/images/{row}.png", photo)
        write(f"files/masks/{row}.png", mask)
    pictures = []
    for path in ("data", "files"):
        project.run("scan", path, "--n-classes", 2, "--report", "html=page.html")
        pictures.append(set(re.findall(r"data:image/\w+;base64,[\w+/]+", Path("page.html").read_text())))
    assert pictures[0] == pictures[1] and len(pictures[0]) > 2


def test_a_report_is_not_written_over_a_shard(project):
    before = Path(write_masks([GOOD])).read_bytes()
    assert project.run("scan", "data", "--n-classes", 2, "--report", f"json={TRAIN}").status == 2
    assert Path(TRAIN).read_bytes() == before


def test_fix_refuses_and_is_not_offered(project):
    write_masks([GOOD] * 30 + [BAD])
    before = contents(".")
    outcome = project.run("fix", "data", "--n-classes", 2, "--out", "fixed")
    assert outcome.status == 2 and "does not write Parquet shards" in outcome.err and contents(".") == before
    assert "labelguard fix" not in project.run("scan", "data", "--n-classes", 2).out
    advised = project.run("scan", "data", "--n-classes", 2, "--ignore-index", 255).out
    assert "change 9 to 255" in advised and "labelguard fix" not in advised


@pytest.mark.parametrize("path", ["clean", "clean/data/validation-00000-of-00001.parquet"])
def test_a_missing_pyarrow_gives_the_install_command(without_pyarrow, path):
    write(f"{fixture('clean')}/figure.png", GOOD)
    without_pyarrow()
    assert "pip install pyarrow" in refusal(path)


def test_bare_columns_of_masks_ask_for_pyarrow_too(without_pyarrow):
    write("data/figure.png", GOOD)
    write_table(TRAIN, {"image": [encoded(photos(1)[0])], "mask": [encoded(BAD)]})
    without_pyarrow()
    assert "pip install pyarrow" in refusal("data")


def test_an_example_does_not_hide_the_shards(with_pyarrow):
    write_masks([BAD] * 8)
    write_photo("data/examples/images/a.jpg")
    write("data/examples/masks/a.png", GOOD)
    report = scan("data", n_classes=2)
    assert (report.ok, report.summary.labels) == (False, 8)


def test_shards_beside_files_of_labels_get_a_note(project, without_pyarrow):
    write_pairs(GOOD, count=6)
    shutil.copy(WRITTEN_BY_DATASETS / "gray.parquet", "data")
    write(TRAIN, LFS_POINTER)
    without_pyarrow()
    outcome = project.run("scan", "data", "--n-classes", 2)
    assert outcome.status == 0 and f"not opened: data/gray.parquet, {TRAIN}" in outcome.out


@pytest.mark.parametrize("installed", [True, False])
@pytest.mark.parametrize("layout", ["pairs", "masks alone", "misspelled folder"])
def test_an_unrelated_table_changes_nothing(project, without_pyarrow, layout, installed):
    arguments = ["scan", "data", "--n-classes", 2, "--no-cache", "--format", "json"]
    if layout == "masks alone":
        write("data/a.png", BAD)
    else:
        write_pairs(BAD)
    if layout == "misspelled folder":
        arguments += ["--labels", "mask"]
    before = project.run(*arguments)
    write_table(TRAIN, {"label": ["cat"], "bytes": ["many"], "geometry": [b"\x01\x02"]})
    write("data/metadata.parquet", b"PAR1")
    if not installed:
        without_pyarrow()
    assert project.run(*arguments) == before


def test_an_image_that_is_cut_short():
    images = [encoded(photo, "JPEG") for photo in photos(3)]
    write_shard(TRAIN, image=[*images[:2], images[2][:-99]], label=[GOOD] * 3)
    assert found(scan("data", n_classes=2)) == [("unreadable", "row-2.image")]


def test_a_split_needs_rows_and_a_shard_does_not():
    write_masks([GOOD] * 4, "data/train-00000-of-00002.parquet")
    write_masks([], "data/train-00001-of-00002.parquet")
    assert found(scan("data", n_classes=2)) == []
    write_masks([], "data/validation.parquet")
    assert found(scan("data", n_classes=2)) == [("unreadable", "validation.parquet")]


def write_card(label, name="label", files="data/train-*"):
    features = [{"name": "image", "dtype": "image"}, {"name": name, "dtype": label}]
    card = {
        "configs": [{"config_name": "a", "data_files": [{"split": "train", "path": files}]}],
        "dataset_info": [
            {"config_name": "b", "features": []},
            {"config_name": "a", "features": features},
        ],
    }
    write("set/README.md", f"---\n{json.dumps(card)}\n---\n# A dataset\n")


@pytest.mark.parametrize("path", ["set", "set/data", f"set/{TRAIN}"])
@pytest.mark.parametrize(
    ("in_shard", "card", "expected"),
    [
        (None, {"label": {"image": {"mode": "RGB"}}}, [("multi-channel", "README.md")]),
        ("RGB", {"label": "image"}, []),
        (None, {"label": {"image": {"mode": "RGB", "decode": False}}}, []),
        (None, {"label": {"image": {"mode": "RGB"}}, "files": "more/*"}, []),
        (None, {"label": "image", "name": "mask"}, [("malformed", "README.md")]),
    ],
)
def test_the_features_in_the_readme_come_before_the_shards(path, in_shard, card, expected):
    write_shard(f"set/{TRAIN}", mode=in_shard, image=photos(4), label=[GOOD] * 4)
    write_card(**card)
    assert found(scan(path, n_classes=2)) == expected


@pytest.mark.parametrize("front", ["[", "a", "dataset_info: 7", "dataset_info: {features: [7]}"])
def test_a_readme_without_features_changes_nothing(front):
    write_masks([GOOD] * 4)
    write("data/README.md", f"---\n{front}\n---\n")
    assert found(scan("data", n_classes=2)) == []
