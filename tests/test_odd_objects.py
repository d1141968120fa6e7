"""YOLO's task, objects that cannot be meant, and what `fix` does about those."""

import json
import random
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SIZE, found, write, write_photo

from labelguard import ScanError, scan
from labelguard._formats import coco, labelme, voc_xml
from labelguard._formats import yolo as yolo_format
from labelguard._formats.objects import sides_of
from labelguard._formats.overlapping_boxes import close_pairs
from labelguard._model.request import Request

BOX = "0 .5 .5 .4 .4"
TRIANGLE = "0 .2 .2 .6 .2 .6 .6"
SQUARE = "0 .2 .2 .6 .2 .6 .6 .2 .6"
POSE = f"{BOX} .4 .4 2 0 0 0"
FORMATS = ["yolo", "coco", "voc", "labelme"]
HEIGHT, WIDTH = SIZE
NAMES = ["bolt", "nut"]


def yolo(usual, odd=None, **keys):
    for i in range(6):
        split = "train" if i < 4 else "val"
        write_photo(f"data/images/{split}/p{i}.jpg")
        write(f"data/labels/{split}/p{i}.txt", (odd if odd is not None and i == 3 else usual) + "\n")
    write("data/data.yaml", {"train": "images/train", "val": "images/val", "names": ["bolt"], **keys})


def graded(path="data", **settings):
    report = scan(path, rules={"unused-class": "off"}, **settings)
    return [(finding.severity, finding.rule) for finding in report.findings]


def boxes(label_format, *objects, **extra):
    """Write one image's objects, each a class and its four sides. `extra` goes into the last one."""
    write_photo("data/images/a.jpg")
    if label_format == "yolo":
        rows = [
            f"{c} {(x0 + x1) / 2 / WIDTH} {(y0 + y1) / 2 / HEIGHT} {(x1 - x0) / WIDTH} {(y1 - y0) / HEIGHT}"
            for c, x0, y0, x1, y1 in objects
        ]
        return write("data/labels/a.txt", "\r\n".join(rows))
    if label_format == "voc":
        box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
        parts = [f"\n{box.format(*sides)}\n<name>{NAMES[c]}</name>" for c, *sides in objects]
        parts[-1] += "".join(f"<{tag}>{text}</{tag}>" for tag, text in extra.items())
        body = "".join(f"<object>{part}</object>\n" for part in parts)
        size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
        return write("data/Annotations/a.xml", f"<annotation>{size}\n{body}</annotation>")
    if label_format == "labelme":
        shapes = [
            {"label": NAMES[c], "points": [[x0, y0], [x1, y1]], "shape_type": "rectangle"}
            for c, x0, y0, x1, y1 in objects
        ]
        shapes[-1] |= extra
        image = {"imagePath": "a.jpg", "imageData": None, "imageHeight": HEIGHT, "imageWidth": WIDTH}
        return write("data/images/a.json", json.dumps({"shapes": shapes, **image}))
    annotations = [
        {"id": n, "image_id": 1, "category_id": c + 1, "bbox": [x0, y0, x1 - x0, y1 - y0]}
        | {"area": (x1 - x0) * (y1 - y0), "iscrowd": 0}
        for n, (c, x0, y0, x1, y1) in enumerate(objects, 1)
    ]
    annotations[-1] |= extra
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": WIDTH, "height": HEIGHT}],
        "categories": [{"id": c + 1, "name": name} for c, name in enumerate(NAMES)],
        "annotations": annotations,
    }
    return write("data/train.json", json.dumps(document))


@pytest.mark.parametrize(
    ("usual", "odd", "keys", "said"),
    [
        (BOX, None, {}, "task detect (the rows are boxes)"),
        (TRIANGLE, SQUARE, {}, "task segment (the rows are polygons)"),
        (SQUARE, None, {}, "task obb or segment"),
        (POSE, None, {"kpt_shape": [2, 3]}, "task pose"),
    ],
)
def test_a_pass_says_which_task_it_is_for(project, usual, odd, keys, said):
    yolo(usual, odd, **keys)
    outcome = project.run("scan", "data", "--strict")
    assert outcome.status == 0 and f"data.yaml: 1 class, {said}" in outcome.out


@pytest.mark.parametrize(
    ("usual", "odd", "task", "expected"),
    [
        (BOX, None, "detect", []),
        (BOX, None, "segment", [("error", "wrong-task")]),
        (BOX, None, "obb", [("error", "wrong-task")]),
        (BOX, None, "pose", [("error", "wrong-task")]),
        (TRIANGLE, BOX, None, [("warning", "mixed-geometry")]),
        (TRIANGLE, BOX, "detect", []),
        (TRIANGLE, BOX, "segment", [("error", "mixed-geometry")]),
        (BOX, TRIANGLE, "segment", [("error", "mixed-geometry")] * 5),
        (TRIANGLE, f"{TRIANGLE}\n{BOX}", "detect", [("error", "mixed-geometry")]),
        (SQUARE, None, "obb", []),
        (SQUARE, TRIANGLE, "obb", [("warning", "odd-corners")]),
        (SQUARE, "0 .2 .2 .6 .2 .3 .3 .2 .6", "obb", [("warning", "odd-corners")]),
        (SQUARE, "0 .2 .2 .6 .2 .3 .3 .2 .6", None, []),
        (SQUARE, "0 .2 .2 .6 .6 .6 .2 .2 .6", None, [("warning", "odd-corners")]),
        (SQUARE, "0 .2 .2 .6 .6 .6 .2 .2 .6", "detect", []),
        (SQUARE, "0 .2 .2 .4 .4 .6 .6 .3 .3", "obb", [("warning", "odd-corners")]),
        (TRIANGLE, "0 .4 .4 .4 .4 .2 .2 .6 .2 .6 .6", None, [("warning", "box-before-outline")]),
    ],
)
def test_rows_against_the_task(usual, odd, task, expected):
    yolo(usual, odd)
    assert graded(task=task) == expected


def test_a_box_before_every_outline_is_an_error():
    yolo("0 .4 .4 .4 .4 .2 .2 .6 .2 .6 .6\n0 .8 .8 .2 .2 .7 .7 .9 .7 .9 .9")
    assert ("error", "box-before-outline") in graded()


def test_odd_corners_in_every_row_are_an_error():
    yolo("0 .2 .2 .6 .6 .6 .2 .2 .6\n0 .7 .7 .9 .9 .9 .7 .7 .9")
    assert ("error", "odd-corners") in graded()


def test_an_odd_keypoint_in_every_row_is_an_error():
    yolo(f"{BOX} .4 .4 2 0 0 2\n0 .8 .8 .2 .2 .8 .8 2 0 0 2", kpt_shape=[2, 3])
    assert ("error", "odd-keypoint") in graded()


def test_poses_are_no_polygons():
    yolo(f"{BOX} .4 .4 .6 .6", kpt_shape=[2, 2])
    assert graded(task="pose") == [] and graded(task="detect") == [("error", "wrong-task")]


@pytest.mark.parametrize(
    ("keypoint", "rule", "said"),
    [
        (".98 .02 2", "odd-keypoint", "far from its box"),
        ("0 0 1", "odd-keypoint", "at 0, 0"),
        (".6 .6 7", "odd-keypoint", "visibility 7"),
        (".6 1.04 2", "not-normalized", "clip it"),
        ("20 12 2", "not-normalized", "divide"),
        (".98 .02 1", None, ""),
        (".8 .8 2", None, ""),
    ],
)
def test_a_keypoint(keypoint, rule, said):
    yolo(POSE, f"{BOX} .4 .4 2 {keypoint}", kpt_shape=[2, 3])
    assert [(one.rule, said in one.message) for one in scan("data").findings] == [(rule, True)] * bool(rule)


def test_a_coco_keypoint_at_the_origin():
    boxes("coco", (0, 10, 10, 20, 20), keypoints=[12, 12, 2, 0, 0, 2], num_keypoints=2)
    assert graded() == [("warning", "odd-keypoint")]


def test_keypoints_are_drawn(project):
    pages = set()
    for x in (0.4, 0.6):
        yolo(f"{BOX} {x} .4 2 0 0 0", kpt_shape=[2, 3])
        pages.add(tuple(project.run("scan", "data", "--format", "html").out.split("data:image/png")[1:-1]))
    assert len(pages) == 2


def test_line_breaks_that_are_spelled_out():
    yolo(BOX, rf"{BOX}\n0 .1 .1 .1 .1\n")
    (finding,) = scan("data").findings
    assert finding.rule == "malformed" and "line break" in finding.message


def test_one_class_with_another_id(project):
    yolo("15 .5 .5 .4 .4")
    asked = project.run("fix", "data", "--out", "asked")
    assert asked.status == 1 and "--map 15=0" in asked.out
    assert project.run("fix", "data", "--map", "15=0", "--out", "out").status == 0
    assert {path.read_text() for path in Path("out").rglob("p?.txt")} == {f"{BOX}\n"}


@pytest.mark.parametrize("label_format", FORMATS)
@pytest.mark.parametrize(
    ("second", "rule"),
    [
        ((0, 2, 2, 22, 22), "duplicate-row"),
        ((0, 2.3, 2, 22, 21.8), "near-duplicate"),
        ((1, 2.3, 2, 22, 22), "two-class-box"),
        ((0, 2.5, 2, 22, 22), None),
    ],
)
def test_an_object_on_top_of_another(label_format, second, rule):
    boxes(label_format, (0, 2, 2, 22, 22), (1, 30, 2, 35, 9), second)
    assert graded(classes=NAMES) == [("warning", rule)] * bool(rule)


@pytest.mark.parametrize(
    ("label_format", "extra"),
    [("coco", {"iscrowd": 1}), ("voc", {"difficult": 1}), ("labelme", {"group_id": 4})],
)
def test_what_trains_otherwise_is_no_copy(label_format, extra):
    boxes(label_format, (0, 2, 2, 22, 22), (0, 2, 2, 22, 22), **extra)
    assert graded(classes=NAMES) == []


def test_outlines_may_share_a_box():
    yolo(f"{TRIANGLE}\n0 .2 .2 .2 .6 .6 .6")
    assert graded() == []


STICK = [0.1, 0.11, 0.11, 0.1, 0.9, 0.89, 0.89, 0.9]
BESIDE = [0.112, 0.098, 0.122, 0.088, 0.912, 0.878, 0.902, 0.888]


@pytest.mark.parametrize("second_class", [0, 1])
def test_thin_outlines_side_by_side_are_two_objects(second_class):
    rows = [[0, *STICK], [second_class, *BESIDE]]
    yolo("\n".join(" ".join(map(str, row)) for row in rows), names=NAMES)
    assert graded(task="obb") == []


def test_other_keypoints_make_another_object():
    yolo(f"{POSE}\n{BOX} .405 .4 2 0 0 0", kpt_shape=[2, 3])
    assert graded() == []


@pytest.mark.parametrize(
    ("polygons", "expected"),
    [
        ([[2, 2, 22, 2, 22, 22, 2, 22], [2.2, 2, 22, 2, 22, 22, 2.2, 22]], [("warning", "near-duplicate")]),
        ([[2, 2, 22, 21.9, 22, 22], [2.2, 2, 22, 21.7, 22, 21.8]], []),
    ],
)
def test_coco_polygons_are_near_only_as_plain_boxes(polygons, expected):
    label = boxes("coco", (0, 2, 2, 22, 22), (0, 2.2, 2, 22, 22))
    document = json.loads(label.read_text())
    for annotation, polygon in zip(document["annotations"], polygons):
        annotation["segmentation"] = [polygon]
    label.write_text(json.dumps(document))
    assert graded(classes=NAMES) == expected


def test_the_proof_refuses_to_lose_an_outline_beside_another(project, monkeypatch):
    yolo(SQUARE, "\n".join(" ".join(map(str, [0, *points])) for points in (STICK, BESIDE)))
    monkeypatch.setattr(
        "labelguard._formats.yolo.reading.judge_overlaps",
        lambda boxes, *_: [(1, ("near-duplicate", "nearly repeats line 1"))] * (len(boxes) - 1),
    )
    monkeypatch.setattr("labelguard._fix.planning.tidying._copies", lambda _, reported, __: reported)
    outcome = project.run("fix", "data", "--jobs", "1", "--out", "out")
    assert outcome.status and "no copy of one that is kept" in outcome.out + outcome.err


sides = st.sampled_from([0.3, 0.302, 0.305, 0.31, 0.4])


@given(st.lists(st.tuples(sides, sides, sides, sides), max_size=12))
def test_sorting_loses_no_close_pair(some):
    each_two = [(i, j) for i, j in combinations(range(len(some)), 2) if any(close_pairs([some[i], some[j]]))]
    assert sorted(close_pairs(some)) == each_two


def test_a_heap_of_boxes_gives_no_square_of_pairs():
    assert len(list(close_pairs([(0.5, 0.5, 0.2, 0.2)] * 500))) < 100 * 500


@pytest.mark.parametrize("label_format", FORMATS)
def test_fix_clips_and_removes_copies(project, label_format):
    kept = [(0, 2, 2, 22, 22), (1, 3, 3, 9, 9)]
    boxes(label_format, *kept, (0, 2, 2, 22, 22), (0, 2.2, 2, 22, 22), (1, 30, 4, 44, 10))
    write("labelguard.yaml", {"classes": NAMES})
    outcome = project.run("fix", "data", "--out", "out", "--with-images", "copy")
    assert outcome.status == 0 and "1 box is clipped" in outcome.out and "2 repeated objects" in outcome.out
    (entry,) = json.loads(Path("out/labelguard-fix.json").read_text())["files"]
    assert entry["repairs"] == ["clip", "copies"] and found(scan("out")) == []
    boxes(label_format, *kept, (1, 30, 4, 40, 10))
    assert project.run("diff", "data", "out", "--format", "json").json["findings"] == []


@pytest.mark.parametrize(
    ("label_format", "box"),
    [*((one, (0, 34, 4, 44, 10)) for one in FORMATS), ("coco", (0, 12, 4, 52, 20))],
)
def test_fix_leaves_a_box_that_may_be_misplaced(project, label_format, box):
    label = boxes(label_format, (1, 3, 3, 9, 9), box)
    write("labelguard.yaml", {"classes": NAMES})
    assert graded() == [("warning", "out-of-bounds")]
    project.run("fix", "data", "--out", "out")
    assert next(Path("out").rglob(label.name)).read_bytes() == label.read_bytes()


def fixed_outlines(project, label_format, objects):
    """Return the class and the sides in pixels of each object that `fix` keeps, once its output is clean."""
    label = boxes(label_format, *objects)
    write("labelguard.yaml", {"classes": NAMES, "rules": {"unused-class": "off"}})
    outcome = project.run("fix", "data", "--out", "out", "--with-images", "copy")
    assert outcome.status == 0 and "Proved" in outcome.out, outcome.out + outcome.err
    assert {rule for _, rule in graded("out")} <= {"two-class-box"}
    reader = {"yolo": yolo_format, "coco": coco, "voc": voc_xml, "labelme": labelme}[label_format]
    with next(Path("out").rglob(label.name)).open("rb") as file:
        outlines = list(reader.outlines(file, Request(label_format), ["a.jpg"]))
    classes = {"yolo": [0, 1], "coco": [1, 2]}.get(label_format, NAMES)
    scales = (WIDTH, HEIGHT) * 2 if label_format == "yolo" else (1,) * 4
    return [
        (classes.index(one.stored), *(side * scale for side, scale in zip(sides_of(one.points), scales)))
        for one in outlines
    ]


@pytest.mark.parametrize("label_format", FORMATS)
@pytest.mark.parametrize("seed", range(4))
def test_after_fix_every_box_has_a_near_copy_of_its_class(project, label_format, seed):
    chance = random.Random(seed)
    objects, x, y = [], 2.0, 2.0
    for _ in range(50):
        x, y = x + chance.choice([0, 0.1, 0.25]), min(max(y + chance.uniform(-0.1, 0.1), 1), 3)
        objects += [(int(chance.random() < 0.2), x, y, x + 20, y + 20)] * chance.choice([1, 1, 2])
    if seed % 2:
        chance.shuffle(objects)
    kept = fixed_outlines(project, label_format, objects)
    assert len(kept) < 50
    for one in objects:
        assert any(other == pytest.approx(one, abs=0.02 * 20) for other in kept)


@pytest.mark.parametrize("label_format", FORMATS)
def test_fix_leaves_one_of_a_heap(project, label_format):
    assert len(fixed_outlines(project, label_format, [(0, 2, 2, 22, 22)] * 150)) == 1


@pytest.mark.parametrize("label_format", FORMATS)
@pytest.mark.parametrize("left", [30, 30.1])
def test_fix_removes_the_copy_of_a_box_that_it_clips(project, label_format, left):
    kept = fixed_outlines(project, label_format, [(0, 30, 4, 44, 10), (0, left, 4, 44, 10)])
    assert kept == [pytest.approx((0, left if label_format == "labelme" else 30, 4, 40, 10), abs=0.001)]


def test_fix_keeps_the_labelme_copy_that_is_drawn_on_top(project):
    line, road = (0, 8, 2, 12, 22), (1, 2, 2, 30, 22)
    kept = fixed_outlines(project, "labelme", [line, road, line, road, line])
    assert kept == [road, line]


@pytest.mark.parametrize("label_format", FORMATS)
def test_fix_removes_copies_beside_a_dropped_object(project, label_format):
    twice = [(0, 2, 2, 22, 22)] * 2
    boxes(label_format, *twice, (1, 3, 3, 9, 9), (1, 30, 4, 30, 10))
    write("labelguard.yaml", {"classes": NAMES})
    outcome = project.run("fix", "data", "--drop", "--out", "out", "--with-images", "copy")
    assert outcome.status == 0 and "1 repeated object" in outcome.out and found(scan("out")) == []


def test_fix_keeps_what_a_rule_that_is_off_would_find(project):
    label = boxes("yolo", (0, 2, 2, 22, 22), (0, 2, 2, 22, 22))
    write("labelguard.yaml", {"classes": NAMES, "rules": {"duplicate-row": "off"}})
    project.run("fix", "data", "--out", "out")
    assert next(Path("out").rglob("a.txt")).read_bytes() == label.read_bytes()


def test_notes_count_empty_labels_and_absent_difficult():
    yolo(BOX, "")
    assert "1 label holds no object" in str(scan("data"))
    boxes("voc", (0, 2, 2, 9, 9), (1, 12, 2, 19, 9), difficult=0)
    assert "1 object has no `difficult`" in str(scan("data", label_format="voc-xml", classes=NAMES))


def test_a_bare_count_asks_how_category_ids_are_read(project):
    boxes("coco", (0, 2, 2, 9, 9), (1, 12, 2, 19, 9))
    with pytest.raises(ScanError, match=r"(?s)category_ids=contiguous.*category_ids=raw"):
        scan("data", n_classes=2)
    assert scan("data").ok and scan("data", n_classes=3).ok and scan("data", classes=NAMES).ok
    assert not scan("data", n_classes=2, category_ids="raw").ok
    fix = ["fix", "data", "--n-classes", "2", "--with-images", "copy", "--out", "out"]
    assert project.run(*fix).status == 2
    assert project.run(*fix, "--set", "category_ids=contiguous").status == 0 and scan("out").ok
