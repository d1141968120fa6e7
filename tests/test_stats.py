import ast
import math

import pytest
from support import stripes, write, write_pair

STATS = ("stats", "data", "--set", "classes=[a, b, c, d]", "--ignore-index", 255)


@pytest.fixture(autouse=True)
def splits():
    write_pair("train/x", stripes([0, 0, 0, 1]))
    write_pair("train/y", stripes([0, 0, 2, 255]))
    write_pair("val/z", stripes([0, 1]))
    write_pair("test/hidden", stripes([255]))


def test_counts_missing_classes_and_weights(project):
    document = project.run(*STATS, "--format", "json").json
    table = {
        s["split"]: (s["labels"], [c["count"] for c in s["classes"]], s["missing"])
        for s in document["splits"]
    }
    assert table == {
        "train": (2, [1200, 240, 240, 0], []),
        "val": (1, [480, 480, 0, 0], [2]),
        "test": (1, [0] * 4, []),
    }
    weights = {name: pytest.approx(values, rel=1e-4) for name, values in document["weights"].items()}
    assert weights["inverse_frequency"] == [7 / 15, 7 / 3, 7 / 3, 0]
    assert weights["median_frequency"] == [0.4, 1, 1, 0]
    assert weights["enet"] == [*(1 / math.log(1.02 + share) for share in (5 / 7, 1 / 7, 1 / 7)), 0]


def test_text_has_bars_and_weights_to_paste(project):
    out = project.run(*STATS).out
    assert "missing from val: c" in out and "\N{FULL BLOCK}" * 24 in out
    assert len(ast.literal_eval(out.splitlines()[-1].partition(" = ")[2])) == 4


def test_faulty_labels_do_not_pass(project):
    write_pair("train/bad", stripes([0, 9]))
    result = project.run(*STATS)
    assert result.status == 1 and "labelguard scan" in result.out


def test_the_ignored_share(project):
    document = project.run(*STATS, "--format", "json").json
    assert document["ignored"] == {"count": 1200, "share": 0.3125}
    assert [split["ignored"]["share"] for split in document["splits"]] == [0.125, 1, 0]
    assert "ignored: 31.25% of all pixels (train 12.50%, test 100.00%, val 0.00%)" in project.run(*STATS).out


def test_several_paths(project):
    for name in "ab":
        write(f"{name}/masks/x.png", stripes([0, 1]))
    document = project.run("stats", "a", "b", "--n-classes", 2, "--format", "json").json
    assert [entry["count"] for entry in document["classes"]] == [960, 960]


def test_a_file_that_repeats_another_is_not_counted(project):
    def coco(image, classes):
        box = {"image_id": 1, "area": 25, "iscrowd": 0}
        return {
            "images": [{"id": 1, "file_name": image, "width": 40, "height": 24}],
            "categories": [{"id": c, "name": f"c{c}"} for c in classes],
            "annotations": [{**box, "id": c, "category_id": c, "bbox": [c, 1, 5, 5]} for c in classes],
        }

    write("coco/instances_val.json", coco("a.jpg", [1, 2]))
    write("coco/person_keypoints_val.json", coco("a.jpg", [1]))
    write("coco/more_val.json", coco("b.jpg", [1, 2]))
    document = project.run("stats", "coco", "--format", "json").json
    assert [entry["count"] for entry in document["classes"]] == [2, 2]
    assert [entry["count"] for entry in document["splits"][0]["classes"]] == [2, 2]
    assert document["repeats"] == {"coco/person_keypoints_val.json": "coco/instances_val.json"}
