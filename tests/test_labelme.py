"""LabelMe JSON."""

import base64
import json
import os
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SIZE, counts, encoded, found, scratch, stripes, write, write_photo

from labelguard import ScanError, scan
from labelguard._formats.labelme.reading import _spelled

CLASSES = ["_background_", "crop", "weed"]
TRIANGLE = [[2, 2], [20, 2], [20, 20]]
BESIDE = [[22, 2], [38, 2], [38, 20]]
EMBEDDED = base64.b64encode(encoded(stripes([0, 9]))).decode()
IN_COLOR = base64.b64encode(encoded(stripes([(0, 0, 0), (9, 9, 9)]))).decode()


def shape(label="crop", kind="polygon", points=TRIANGLE, **more):
    return {"label": label, "points": points, "group_id": None, "shape_type": kind, "flags": {}, **more}


def document(stem, shapes, **fields):
    image = {"imagePath": f"{stem}.jpg", "imageData": None, "imageHeight": SIZE[0], "imageWidth": SIZE[1]}
    return {"version": "5.4.1", "flags": {}, "shapes": shapes, **image, **fields}


def sample(stem, *shapes, folder="data", **fields):
    write_photo(f"{folder}/{stem}.jpg")
    return write(f"{folder}/{stem}.json", json.dumps(document(stem, list(shapes), **fields), indent=2))


@pytest.fixture(autouse=True)
def sound_sample():
    sample("sound", shape("crop"), shape("weed", "rectangle", [[9, 9], [2, 2]]))


@pytest.mark.parametrize(
    "entry",
    [
        shape(kind="point", points=[[0, 0]]),
        shape(kind="points", points=[[3, 3], [3, 3]]),
        shape(kind="line", points=[[2, 2], [2, 9]]),
        shape(kind="linestrip", points=[[2, 2], [4, 4], [6, 6]]),
        shape(kind="circle", points=[[2, 2], [2, -9]]),
        shape(kind="oriented_rectangle", points=[[5, 1], [9, 5], [5, 9], [1, 5]]),
        shape(kind="mask", points=[[0, 0], [39, 23]], mask=EMBEDDED),
        shape(kind="mask", points=[[0.4, 0.6], [39.4, 24.0]], mask=EMBEDDED),
        shape(kind="rectangle", points=[[2, 2], [9, 2], [9, 9], [2, 9]], difficult=False),
        shape(points=[[-0.5, 0], [40.9, 0], [40, 24]]),
        {"label": "crop", "points": TRIANGLE, "shape_type": "polygon", "line_color": None},
    ],
)
def test_sound_shapes_are_quiet(entry):
    sample("a", entry, shape("__ignore__"))
    report = scan("data", classes=CLASSES)
    assert found(report) == [] and counts(report) == {1: 2, 2: 1} and report.summary.images == 2


@pytest.mark.parametrize(
    ("entry", "rule", "said"),
    [
        (shape("Crop "), "unknown-class", "differs from `crop` only in letter case"),
        (shape(" "), "malformed", "empty `label`"),
        (shape(7), "malformed", "`label`"),
        (shape(points=TRIANGLE[:2]), "bad-polygon", "2 points, and needs at least 3"),
        (shape(points=[]), "bad-polygon", "0 points"),
        (shape(points=[[2, 2], [4, 4], [8, 8]]), "bad-polygon", "no extent"),
        (shape(points=[[2, 2], [4, 4], [8, float("nan")]]), "bad-polygon", "NaN"),
        (shape(points=[[0.1, 0.1], [0.5, 0.1], [0.5, 0.5]]), "bad-polygon", "fractions"),
        (shape(points=[2, 2, 9, 2, 9, 9]), "malformed", "`points[0]`"),
        (shape(points=[["2", "2"], [9, 2], [9, 9]]), "malformed", "got `str`"),
        (shape(kind="rectangle"), "bad-box", "3 points, and needs exactly 2"),
        (shape(kind="rectangle", points=[[2, 2], [2, 9]]), "bad-box", "no extent"),
        (shape(kind="circle", points=[[2, 2], [2, 2]]), "bad-box", "no extent"),
        (shape(kind="point", points=TRIANGLE), "bad-polygon", "exactly 1"),
        (shape(kind="mask", points=TRIANGLE[1:]), "malformed", "no `mask`"),
        (shape(kind="mask", points=TRIANGLE[1:], mask="AAAA"), "malformed", "has a `mask` that"),
        (shape(kind="mask", points=[[2, 2], [9, 9]], mask=EMBEDDED), "malformed", "in a box of 8x8"),
        (shape(kind="mask", points=[[9, 9], [99, 99]], mask=EMBEDDED), "malformed", "in a box of 91x91"),
        (shape(kind="mask", points=[[0, 0], [39, 23]], mask=EMBEDDED[:-24]), "malformed", "truncated"),
        (shape(kind="mask", points=[[0, 0], [39, 23]], mask=IN_COLOR), "malformed", "several channels"),
        (shape(kind=None), "annotation-field", "no `shape_type`"),
        (shape(group_id="1"), "annotation-field", "`group_id`"),
        (shape(flags=[]), "annotation-field", "`flags`"),
        (shape(flags={"hard": "true"}), "annotation-field", "`flags`"),
        (shape(description=0.9), "annotation-field", "`description`"),
        (shape(locked=None), "annotation-field", "`locked`"),
        (shape(mask=EMBEDDED), "annotation-field", "`mask`"),
        (shape(kind="blob"), "malformed", "`blob`"),
        (shape(points=[[2, 2], [50, 2], [9, 9]]), "out-of-bounds", "by 10 pixels"),
        (shape("weed", points=BESIDE), "duplicate-row", "repeats shape 1"),
        ("crop", "malformed", "expected `object`"),
    ],
)
def test_a_faulty_shape_is_named_by_its_number(entry, rule, said):
    sample("a", shape("weed", points=BESIDE), entry)
    (finding,) = scan("data", classes=CLASSES).findings
    assert (finding.rule, finding.path, finding.annotation_id) == (rule, "data/a.json", 2)
    assert said in finding.message


@pytest.mark.parametrize("fields", [{"imageHeight": float(SIZE[0])}, {"flags": ["sunny"]}])
def test_what_only_newer_releases_refuse_is_a_warning(fields):
    sample("a", shape(), **fields)
    report = scan("data", classes=CLASSES)
    assert found(report) == [("annotation-field", "a.json")] and report.ok


def test_an_embedded_image_that_is_cut_short():
    sample("a", shape(), imageData=base64.b64encode(write_photo("a.jpg").read_bytes()[:-99]).decode())
    (finding,) = scan("data", classes=CLASSES).findings
    assert (finding.rule, finding.path) == ("malformed", "data/a.json") and "truncated" in finding.message


def without(key):
    return json.dumps({name: value for name, value in document("a", []).items() if name != key})


@pytest.mark.parametrize(
    ("content", "rule", "said"),
    [
        (b"", "unreadable", "empty"),
        (b"version https://git-lfs.github.com/spec/v1", "unreadable", "LFS"),
        (json.dumps(document("a", []))[:70], "malformed", "ends early"),
        (json.dumps(document("a", [])).encode("utf-8-sig"), "malformed", "byte-order mark"),
        (json.dumps(document("a", [])).encode("utf-16"), "malformed", "UTF-16"),
        (
            json.dumps(document("a", [shape("苹果")]), ensure_ascii=False).encode("gbk"),
            "malformed",
            "not UTF-8",
        ),
        (without("shapes"), "malformed", "`shapes`"),
        (without("imageData"), "malformed", "`imageData`"),
        (without("imagePath"), "malformed", "`imagePath`"),
        (document("a", [], imageHeight="24"), "malformed", "`imageHeight`"),
        (document("a", [], imageHeight=40, imageWidth=24), "size-mismatch", "swapped"),
        (document("a", [], imageData="AAAA"), "malformed", "`imageData`"),
        (document("a", [], imagePath="C:\\work\\a.jpg"), "missing-file", "If it is data/a.jpg"),
        (document("a", [], imagePath="a.json"), "missing-file", "not there"),
        ('{"shapes": ' + "[" * 99 + "]" * 99 + ', "flags": {}}', "too-large", "nested"),
    ],
)
def test_a_faulty_file(content, rule, said):
    write_photo("data/a.jpg")
    write("data/a.json", content)
    (finding,) = scan("data", classes=CLASSES).findings
    assert (finding.rule, finding.path) == (rule, "data/a.json") and said in finding.message


def test_an_embedded_image_needs_no_file_and_has_its_size_checked():
    write("data/a.json", document("gone", [shape()], imageData=EMBEDDED))
    write("data/b.json", document("sound", [shape()], imageData=EMBEDDED, imageWidth=99))
    write(
        "data/old.json",
        {"imageData": EMBEDDED, "imagePath": "x", "shapes": [shape(points=[[2, 2], [2, 30], [9, 9]])]},
    )
    assert found(scan("data", classes=CLASSES)) == [
        ("out-of-bounds", "old.json"),
        ("size-mismatch", "b.json"),
    ]


def test_images_in_another_folder():
    write_photo("set/images/a.jpg", (9, 9))
    write_photo("set/images/b.jpg")
    write_photo("set/images/c.jpg")
    write("set/json/a.json", document("..\\images\\a", [shape()]))
    write("set/json/b.json", document("b", [shape()]))
    stale = [("missing-file", "b.json"), ("size-mismatch", "a.json")]
    assert found(scan("set")) == [*stale, ("unlabeled-image", "")]
    assert found(scan("set/json")) == stale
    assert found(scan("set", images="images", exclude="c.jpg")) == [("size-mismatch", "a.json")]


def test_a_copied_label_that_still_names_the_first_image():
    sample("copy", shape(), imagePath="sound.jpg")
    assert found(scan("data")) == [("ambiguous-pair", "sound.jpg")]


def test_names_come_from_a_list_beside_the_labels_or_from_the_labels():
    for i in range(5):
        sample(f"s{i}", shape("weed"))
    sample("slip", shape("weeed"))
    assert found(scan("data")) == [("similar-names", "")]
    write("data/labels.txt", "__ignore__\n_background_\ncrop\nweed\n")
    report = scan("data")
    assert found(report) == [("unknown-class", "slip.json")] and counts(report) == {1: 1, 2: 6}


def test_it_never_displaces_a_released_format():
    write("data/sound.txt", "7 .5 .5 .2 .2")
    report = scan("data", n_classes=1)
    assert found(report) == [("out-of-range", "sound.txt")] and "--label-format labelme" in str(report)
    assert found(scan("data", label_format="labelme")) == []


def test_its_photos_are_no_masks_under_any_name():
    os.renames("data", "Cityscapes-own/annotations")
    write("Cityscapes-own/annotations/settings.json", {"theme": "dark"})
    sample("annotations_1", shape(), folder="Cityscapes-own/annotations", imageData=EMBEDDED + "\n" * 20_000)
    report = scan("Cityscapes-own")
    assert found(report) == [] and report.summary.labels == 2 and "settings.json" in str(report)
    with pytest.raises(ScanError, match="--label-format labelme"):
        scan("Cityscapes-own", "voc")


def test_single_files_and_zip_files():
    sample("a", shape(points=TRIANGLE[:2]), imageWidth=41)
    expected = [("bad-polygon", "a.json"), ("size-mismatch", "a.json")]
    assert found(scan("data/a.json")) == expected
    with zipfile.ZipFile("data.zip", "w") as archive:
        for path in Path("data").iterdir():
            archive.write(path)
    assert found(scan("data.zip")) == expected


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_fix_changes_the_names_and_nothing_else(project, ending):
    label = sample("a", shape("Crop "), shape("草", points=TRIANGLE[::-1], description="草"))
    before = json.dumps(json.loads(label.read_text()), ensure_ascii=False, indent=2).replace("\n", ending)
    write(label, before)
    write("labelguard.yaml", {"classes": CLASSES})
    assert project.run("fix", "data").status == 1
    assert project.run("fix", "data", "--map", "草=weed", "--out", "fixed").status == 0
    after = before.replace("Crop ", "crop").replace('"label": "草"', '"label": "weed"')
    assert Path("fixed/a.json").read_bytes() == after.encode()


def test_stats_init_and_previews(project):
    write("data/a.json", document("gone", [shape(points=TRIANGLE[:2])], imageData=EMBEDDED))
    assert [c["count"] for c in project.run("stats", "data", "--format", "json").json["classes"]] == [2, 1]
    page = project.run("scan", "data", "--format", "html").out
    assert page.count("data:image/jpeg") == 3 and "The image inside the label" in page
    assert project.run("init", "data").status == 0
    assert "label_format: labelme" in Path("labelguard.yaml").read_text()
    assert found(scan()) == [("bad-polygon", "a.json")]


def test_a_baseline_knows_a_shape_by_its_content(project):
    known = [shape(points=TRIANGLE[:2]), shape("tree")]
    sample("a", *known)
    write("labelguard.yaml", {"classes": CLASSES})
    assert project.run("scan", "data", "--write-baseline", "known.json").status == 0
    sample("a", shape("weed", points=BESIDE), *known)
    assert found(scan("data", baseline="known.json")) == []
    sample("a", shape(points=TRIANGLE[1:]), known[1])
    assert found(scan("data", baseline="known.json")) == [("bad-polygon", "a.json")]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=8,
)


@given(st.sampled_from([*document("a", []), *shape(), "mask"]), JSON)
def test_any_value_in_any_field_is_a_finding_or_harmless(key, value):
    with scratch():
        sample("a", shape() | {key: value}, **({key: value} if key != "shapes" else {}))
        report = scan("data", label_format="labelme")
        assert report.summary.labels == 1 and str(report)


@pytest.mark.parametrize(
    ("lists", "path"),
    [
        (["set/train/Labels.txt"], "set/train/a.json"),
        (["set/labels.txt"], "set/train"),
        (["set/labels.txt"], "set/train/a.json"),
        (["set/train/labels.txt", "set/val/labels.txt"], "set"),
        (["set/val/labels.txt"], "set"),
    ],
)
def test_the_class_list_is_found_and_named(lists, path):
    sample("a", shape("crop"), shape("krop", points=BESIDE), folder="set/train")
    sample("b", shape("crop"), folder="set/val")
    for name in lists:
        write(name, "__ignore__\n_background_\ncrop\n")
    report = scan(path)
    assert found(report) == [("unknown-class", "a.json")] and lists[0] in str(report)


def test_a_list_above_path_must_be_labelmes_own():
    write("labels.txt", "cat\ndog\n")
    assert found(scan("data")) == []


def test_a_split_without_labels_and_a_split_of_pointers():
    sample("a", shape(), folder="set/train")
    write_photo("set/val/b.jpg")
    write("set/dev/c.json", "version https://git-lfs.github.com/spec/v1")
    assert found(scan("set")) == [("missing-label", "b.jpg"), ("unreadable", "c.json")]


def test_photos_in_a_folder_named_like_masks_are_the_images():
    write_photo("set/gt_data/a.jpg")
    write("set/json/a.json", document("../gt_data/a", [shape()]))
    report = scan("set")
    assert found(report) == [] and report.summary.images == 1


def test_a_data_yaml_does_not_hide_the_note(project):
    for split in ("train", "val"):
        write_photo(f"data/images/{split}/a.jpg")
        write(f"data/labels/{split}/a.txt", "0 .5 .5 .2 .2")
    write("data/data.yaml", "train: images/train\nval: images/val\nnames: [a]")
    assert "--label-format labelme" in project.run("scan", "data").out


@given(st.lists(st.tuples(*[st.floats() | st.floats(-2000, 2000) | st.floats(1e-6, 1e-3)] * 2), max_size=3))
def test_points_are_spelled_as_stored_baselines_have_them(points):
    assert _spelled(points) == repr(points).encode()
