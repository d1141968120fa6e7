import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import counts, found, need, write, write_photo

from labelguard import ScanError, scan

FILE = "data/instances_train.json"


def document(ids=(1, 3), name="a.jpg", **changes):
    annotations = [
        {
            "id": 10 + i,
            "image_id": 5,
            "category_id": c,
            "bbox": [x, 1, 9, 9],
            "area": 32,
            "iscrowd": 0,
            "segmentation": [[x, 1, x + 8, 1, x + 8, 9]],
        }
        for i, (c, x) in enumerate(zip(ids, range(2 * len(ids) - 1, 0, -2)))
    ]
    annotations[-1] = {key: value for key, value in (annotations[-1] | changes).items() if value != "absent"}
    return {
        "images": [{"id": 5, "file_name": name, "width": 40, "height": 24}],
        "annotations": annotations,
        "categories": [{"id": c, "name": f"c{c}"} for c in ids],
    }


def errors(**settings):
    return [
        (f.rule, f.annotation_id) for f in scan("data", rules={"unused-class": "off"}, **settings).findings
    ]


@pytest.mark.parametrize(
    ("change", "rule", "said"),
    [
        ({"category_id": 2}, "unknown-class", "annotation 11 on a.jpg"),
        ({"category_id": "3"}, "unknown-class", "in quotes"),
        ({"image_id": 6}, "missing-file", "image 6"),
        ({"bbox": [1, 1, 0, 9]}, "bad-box", "width"),
        ({"bbox": []}, "bad-box", "0 numbers"),
        ({"bbox": [1, float("nan"), 9, 9]}, "bad-box", "NaN"),
        ({"bbox": [30, 2, 39, 20], "segmentation": [[30, 2, 39, 2, 39, 20]]}, "out-of-bounds", "two corners"),
        ({"bbox": ["1", 1, 9, 9]}, "malformed", "in quotes"),
        ({"bbox": "absent"}, "malformed", "no `bbox`"),
        ({"segmentation": [1, 1, 9, 1, 9, 9]}, "bad-polygon", "flat list"),
        ({"segmentation": [[1, 1, 9, 1, 9, 9, 4]]}, "bad-polygon", "7 numbers"),
        ({"segmentation": {"size": [40, 24], "counts": [960]}}, "bad-polygon", "[24, 40]"),
        ({"segmentation": {"size": [24, 40], "counts": "b'PQ1'"}}, "bad-polygon", "decoded"),
        ({"keypoints": [1, 1, 2, 5], "num_keypoints": 1}, "malformed", "keypoints"),
        (
            {"category_id": 1, "bbox": [3, 1, 9, 9], "segmentation": [[3, 1, 11, 1, 11, 9]]},
            "duplicate-row",
            "repeats annotation 10",
        ),
        ({"image_id": "5"}, "missing-file", "`image_id` as text"),
        ({"area": "absent"}, "annotation-field", "no `area`"),
        ({"area": 0}, "annotation-field", "`area` of 0"),
        ({"area": "32"}, "malformed", "`area`"),
        ({"iscrowd": "absent"}, "annotation-field", "no `iscrowd`"),
        ({"iscrowd": "0"}, "malformed", "`iscrowd`"),
        ({"iscrowd": [0]}, "malformed", "`iscrowd`"),
        ({"ignore": 1}, "annotation-field", "`ignore`"),
        ({"segmentation": []}, "outline-mismatch", "no `segmentation`"),
        ({"segmentation": [[20, 1, 29, 1, 29, 9]]}, "outline-mismatch", "by 19 pixels"),
        ({"segmentation": {"size": [24, 40], "counts": [960]}}, "bad-polygon", "an empty RLE"),
        ({"segmentation": [[1, 1, 1, 1, 5, 5, 9, 9]]}, "bad-polygon", "on one line"),
        ({"segmentation": [[0.1, 0.1, 0.9, 0.1, 0.9, 0.9]]}, "bad-polygon", "fractions"),
        ({"segmentation": [[1, 1, 9, 1, 9, 1e9]]}, "bad-polygon", "1e+09"),
        ({"segmentation": [[41, 1, 49, 1, 49, 9]]}, "bad-polygon", "wholly outside"),
        ({"bbox": [40, 1, 9, 9], "segmentation": [[39, 1, 49, 1, 49, 9]]}, "bad-box", "wholly outside"),
        ({"keypoints": [1, 1, 2]}, "annotation-field", "`num_keypoints`"),
    ],
)
def test_a_bad_annotation(change, rule, said):
    write(FILE, document(**change))
    assert errors() == [(rule, 11)] and said in scan("data").findings[-1].message


def test_ids():
    write(FILE, document(id=0))
    assert errors() == [("zero-id", 0)]
    twice = document(id=10)
    write(FILE, twice | {"images": twice["images"] * 2})
    assert errors() == [("duplicate-id", None), ("duplicate-id", 10)]


def test_an_ordinary_roboflow_export_is_silent():
    export = document(ids=(1, 2), bbox=[30.5, 0, 10, 24.5])
    export["annotations"] = [entry | {"segmentation": []} for entry in export["annotations"]]
    export["categories"] = [{"id": 0, "name": "c2", "supercategory": "none"}] + [
        c | {"supercategory": "c2"} for c in export["categories"]
    ]
    for split in ("train", "valid"):
        write(f"data/{split}/_annotations.coco.json", export)
        write_photo(f"data/{split}/a.jpg")
    report = scan("data", deep=True)
    assert found(report) == [] and counts(report) == {1: 2, 2: 2} and report.summary.images == 2


@pytest.mark.parametrize(
    ("content", "rule", "said"),
    [
        (b"", "unreadable", "empty"),
        (json.dumps(document())[:-30], "malformed", "ends early"),
        (repr(document()), "malformed", "double quotes"),
        (json.dumps(document()).encode("utf-8-sig"), "byte-order-mark", ""),
        (json.dumps(document()).encode("utf-16"), "malformed", "UTF-16"),
        (json.dumps(document())[:-1] + ', "x": ' + "[" * 70 + "]" * 70 + "}", "too-large", "nested"),
        (json.dumps(document())[:-1] + ', "x": ' + "[" * 10**6, "too-large", "nested"),
        (json.dumps(document(id=2**70, bbox=[])), "bad-box", str(2**70)),
    ],
    ids=range(8),
)
def test_a_broken_file(content, rule, said):
    write(FILE, content)
    (finding,) = scan("data").findings
    assert finding.rule == rule and said in finding.message


def test_brackets_in_text_are_no_nesting():
    write(FILE, document(note='\\"' + "[" * 99))
    assert errors() == []


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ([{"image_id": 5, "score": 0.9}], "COCO results"),
        ({"images": [], "annotations": [{"segments_info": []}]}, "COCO panoptic"),
    ],
)
def test_other_kinds_are_named(content, said):
    write(FILE, content)
    with pytest.raises(ScanError, match=said):
        scan("data")
    assert said in scan(FILE, label_format="coco").findings[0].message


def test_images_are_looked_for_where_they_are_present():
    for split in ("train", "val"):
        write(f"data/annotations/instances_{split}.json", document(name="sub/a.jpg"))
    write_photo("data/images/train/sub/a.jpg")
    write_photo("data/images/val/sub/a.jpg", (40, 24))
    assert found(scan("data")) == [("size-mismatch", "instances_val.json")]
    Path("data/images/val/sub/a.jpg").rename("data/images/val/sub/b.jpg")
    more = document(name="sub/a.jpg")
    more["images"].append({"id": 6, "file_name": "sub/gone.jpg", "width": 4, "height": 4})
    write("data/annotations/instances_train.json", more)
    assert ("missing-file", "instances_train.json") in found(scan("data"))


@pytest.mark.parametrize(
    ("ids", "settings", "rule"),
    [
        ((3, 1), {}, "category-order"),
        ((3,), {}, "class-map-mismatch"),
        ((3,), {"category_ids": "raw"}, None),
        ((1,), {}, None),
    ],
)
def test_splits_must_agree(ids, settings, rule):
    write(FILE, document())
    write("data/instances_val.json", document(ids))
    assert found(scan("data", **settings)) == [(rule, "instances_val.json")] * bool(rule)


def test_fix_moves_annotations_and_categories_together(project):
    write(FILE, document(ids=(1, 2), area=1.50))
    flags = ("fix", "data", "--n-classes", 2, "--set", "category_ids=raw")
    assert project.run(*flags, "--out", "out").status == 0
    fixed = json.loads(Path("out/instances_train.json").read_text())
    assert fixed["categories"] == [{"id": 0, "name": "c1"}, {"id": 1, "name": "c2"}]
    assert fixed["annotations"] == [
        a | {"category_id": a["category_id"] - 1} for a in document((1, 2), area=1.5)["annotations"]
    ]
    write(FILE, document(category_id=7, area=float("nan")))
    assert project.run("fix", "data", "--map", "7=3", "--out", "mapped").status == 0
    assert counts(scan("mapped")) == {0: 1, 1: 1}


def test_boxes_are_drawn(project):
    write(FILE, document(category_id=2))
    write_photo("data/a.jpg")
    assert project.run("scan", "data", "--format", "html").out.count("data:image/jpeg") == 2


@pytest.mark.filterwarnings("ignore")
@given(
    st.integers(0, 10**6), st.sampled_from(["sound", "long", "size", "polygon", "box", "image", "category"])
)
def test_verdicts_agree_with_pycocotools(seed, kind):
    coco, masks = need("pycocotools.coco"), need("pycocotools.mask")
    random = np.random.default_rng(seed)
    pixels = np.asfortranarray(random.random((24, 40)) < random.random(), "uint8")
    rle = masks.encode(
        {"long": np.asfortranarray(np.hstack([pixels] * 2)), "size": pixels.T.copy("F")}.get(kind, pixels)
    )
    change = {
        "segmentation": {
            "size": [24, 40] if kind == "long" else rle["size"],
            "counts": rle["counts"].decode(),
        }
    }
    change |= {
        "polygon": {"segmentation": [random.uniform(0, 20, 2 * random.integers(3, 9)).tolist()]},
        "box": {"segmentation": [[2, 2, 2, 8]]},
        "image": {"image_id": 6},
        "category": {"category_id": 2},
    }.get(kind, {})
    loaded = coco.COCO(str(write(FILE, document(**change))))
    try:
        annotation = loaded.anns[11]
        loaded.loadCats(annotation["category_id"])
        accepted = loaded.annToMask(annotation).shape == (24, 40)
    except (KeyError, TypeError, ValueError):
        accepted = False
    assert scan("data").ok == accepted


def test_a_test_split_needs_no_annotations():
    write(FILE, document())
    write("data/test.json", {key: value for key, value in document().items() if key != "annotations"})
    assert errors() == []


def test_files_beside_the_labels_are_checked_or_named():
    write(FILE, document())
    write("data/holdout.json", {"info": "x" * 70_000, **document(category_id=9)})
    write("data/part4.json", "")
    assert errors() == [("unknown-class", 11)] and "part4.json (no COCO labels)" in str(scan("data"))


def test_fractions_for_pixels_and_ids_that_are_off_by_one():
    shifted = document((0, 1), bbox=[0.3, 0.3, 0.2, 0.2])
    write(FILE, shifted | {"categories": document((1, 2))["categories"]})
    assert errors() == [("unknown-class", 10), ("bad-box", 11)] and "count from 0" in str(scan("data"))


def test_a_preset_does_not_adopt_another_dataset():
    write(FILE, document((1, 2, 3, 4)))
    assert errors(config="coco") == [("class-map-mismatch", None)]


def test_a_byte_order_mark_is_an_error():
    write(FILE, json.dumps(document()).encode("utf-8-sig"))
    assert not scan("data").ok and scan("data", rules={"byte-order-mark": "warning"}).ok


@pytest.mark.parametrize(("its_id", "rule"), [("a7", "text-id"), ("7", "annotation-field")])
def test_an_annotation_id_as_text(its_id, rule):
    write(FILE, document(id=its_id))
    assert errors() == [(rule, its_id)]


def test_image_ids_as_text_are_one_finding():
    export = document()
    export["images"][0]["id"] = "im1"
    export["annotations"] = [entry | {"image_id": "im1"} for entry in export["annotations"]]
    write(FILE, export)
    assert errors() == [("text-id", None)]


def test_a_slip_in_every_annotation_is_one_finding_and_lvis_needs_no_iscrowd():
    export = document()
    for entry in export["annotations"]:
        del entry["iscrowd"]
    write(FILE, export)
    assert errors() == [("annotation-field", None)] and "all 2 annotations" in str(scan("data"))
    export["images"][0]["not_exhaustive_category_ids"] = []
    write(FILE, export)
    assert errors() == []


def levels(**settings):
    report = scan("data", rules={"unused-class": "off"} | settings)
    return [(finding.rule, finding.severity) for finding in report.findings]


@pytest.mark.parametrize("change", [{"area": "absent"}, {"iscrowd": "absent"}, {"keypoints": [1, 1, 2]}])
@pytest.mark.parametrize(
    ("name", "level"), [("train", "warning"), ("val", "error"), ("test", "error"), ("annotations", "error")]
)
def test_what_stops_scoring_is_an_error_unless_the_file_is_for_training(change, name, level):
    write(f"data/{name}.json", document(**change))
    assert levels() == [("annotation-field", level)]
    assert levels(**{"annotation-field": "warning"}) == [("annotation-field", "warning")]


@pytest.mark.parametrize(
    ("change", "how_many", "expected"),
    [
        ({"area": 0}, 1, ("annotation-field", "warning")),
        ({"area": 0}, 2, ("annotation-field", "error")),
        ({"ignore": 1}, 2, ("annotation-field", "error")),
        ({"segmentation": []}, 1, ("outline-mismatch", "error")),
        ({"segmentation": [], "iscrowd": 1}, 1, ("outline-mismatch", "error")),
        ({"segmentation": []}, 2, ("outline-mismatch", "warning")),
    ],
)
def test_most_of_three_objects_decide(change, how_many, expected):
    export = document(ids=(1, 2, 3))
    for entry in export["annotations"][:how_many]:
        entry.update(change)
    write(FILE, export)
    assert levels() == [expected]


def test_an_object_needs_its_categorys_keypoints_only_if_others_have_some():
    export = document()
    for category in export["categories"]:
        category["keypoints"] = ["nose"]
    write("data/val.json", export)
    assert errors() == []
    export["annotations"][0] |= {"keypoints": [1, 1, 2], "num_keypoints": 1}
    write("data/val.json", export)
    assert errors() == [("annotation-field", 11)]


def test_an_rle_may_hold_whole_numbers_as_floats():
    runs = {"size": [24.0, 40.0], "counts": [25.0, 1.0, 934.0]}
    write(FILE, document(bbox=[1, 1, 1, 1], area=1, segmentation=runs))
    assert levels() == []


def run_lengths(flat):
    runs = np.diff([0, *np.flatnonzero(np.diff(flat)) + 1, flat.size]).tolist()
    return [0, *runs] if flat[0] else runs


@given(st.integers(0, 10**6))
def test_an_rle_agrees_with_its_own_box(seed):
    random = np.random.default_rng(seed)
    mask = np.zeros((24, 40), "int8")
    for _ in range(random.integers(1, 4)):
        y, x = random.integers(0, 24), random.integers(0, 40)
        mask[max(0, y - random.integers(30)) : y + 1, max(0, x - random.integers(50)) : x + 1] = 1
    ys, xs = np.nonzero(mask)
    box = [int(side) for side in (xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1)]
    rle = {"size": [24, 40], "counts": run_lengths(mask.ravel("F"))}
    write(FILE, document(bbox=box, area=int(mask.sum()), segmentation=rle))
    assert errors() == []


@pytest.mark.parametrize(
    ("encode", "said"),
    [
        (lambda mask: run_lengths(mask.ravel("F"))[1:], "inverted"),
        (lambda mask: run_lengths(mask.ravel("C")), "along the rows"),
    ],
)
def test_an_rle_that_is_encoded_the_wrong_way(encode, said):
    mask = np.zeros((24, 40), "int8")
    mask[:6, :9] = 1
    write(FILE, document(bbox=[0, 0, 9, 6], segmentation={"size": [24, 40], "counts": encode(mask)}))
    assert errors() == [("bad-polygon", 11)] and said in str(scan("data"))


def test_categories_that_are_not_sorted():
    write(FILE, document((3, 1)))
    assert errors() == [("category-order", None)]
    assert errors(category_ids="listed", classes=["c3", "c1"]) == []
    assert errors(category_ids="listed", classes=["c1", "c3"]) == [("class-map-mismatch", None)]


@pytest.mark.parametrize(
    ("named", "stored", "said"),
    [
        ("sub\\a.jpg", "sub/a.jpg", "backslashes"),
        (unicodedata.normalize("NFD", "\xe9.jpg"), "\xe9.jpg", "accents"),
        ("a.jpg", "a.JPG", "letter case"),
    ],
)
def test_a_name_that_opens_only_on_another_system_is_explained(named, stored, said):
    write(FILE, document(name=named))
    write_photo(f"data/images/{stored}", format="JPEG")
    assert errors() == [("missing-file", None)] and said in scan("data").findings[0].message
