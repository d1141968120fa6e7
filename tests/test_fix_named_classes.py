"""A class name in `--map` means that class, whatever it is stored as."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import write, write_photo
from test_fix_by_name import box_names, commands, common, masks, run, yolo
from test_fix_dataset import pixels

NAMES = ["cone", "cube", "ball"]
LINKED = ("--with-images", "link")
LABEL = "out/labels/val/4.txt"


def one_based():
    yolo("d", NAMES)
    for label in Path("d/labels").rglob("*.txt"):
        rows = label.read_text().splitlines()
        label.write_text("".join(f"{int(row[0]) + 1}{row[1:]}\n" for row in rows))


def bands(*values):
    return np.tile(np.repeat(np.uint8(values), 40 // len(values)), (24, 1))


@pytest.mark.parametrize(
    ("pairs", "names"),
    [
        ("ball=ignore", ["cone", "cube"]),
        ("cube=cone", ["cone", "cone", "ball"]),
        ("cone=1", ["cube", "cube", "ball"]),
        ("cone=ball,ball=cone", ["ball", "cube", "cone"]),
    ],
)
def test_names_of_one_based_boxes(project, pairs, names):
    one_based()
    assert "No label holds" not in run(project, "d", "--map", pairs, *LINKED)
    assert box_names(LABEL) == names


@pytest.mark.parametrize(
    ("stored", "more", "flags", "written"),
    [
        ((1, 2, 3, 4), {}, (), (0, 255, 2, 2)),
        ((1, 2, 3, 4), {"reduce_zero_label": True}, (), (1, 0, 3, 3)),
        ((1, 2, 3, 4), {"reduce_zero_label": True}, ("--apply-config",), (0, 255, 2, 2)),
        ((3, 2, 1, 0), {"remap": {3: 0, 2: 1, 1: 2, 0: 3}}, ("--apply-config",), (0, 255, 2, 2)),
    ],
)
def test_names_of_masks(project, stored, more, flags, written):
    masks("d", bands(*stored), {"classes": ["sky", "car", "road", "lane"], "ignore_index": 255, **more})
    run(project, "d", "--map", "car=ignore,lane=road", *flags, *LINKED)
    ignored = {0, 255} if more and not flags else {255}
    found = pixels("out/masks/0.png")[0, ::10].tolist()
    assert found[1] in ignored and found[:1] + found[2:] == [written[0], *written[2:]]


@pytest.mark.parametrize("pair", ["cone=cube", "cone=ignore"])
def test_names_of_categories_that_are_renumbered(project, pair):
    ids = (1, 2, 3)
    images = [{"id": i, "file_name": f"{i}.jpg", "width": 40, "height": 24} for i in range(4)]
    boxes = [
        {
            "id": 3 * i + n,
            "image_id": i,
            "category_id": one,
            "bbox": [10 * n, 2, 8, 8],
            "area": 64,
            "iscrowd": 0,
        }
        for i in range(4)
        for n, one in enumerate(ids)
    ]
    categories = [{"id": one, "name": name} for one, name in zip(ids, NAMES)]
    write("d/a.json", json.dumps({"images": images, "annotations": boxes, "categories": categories}))
    for i in range(4):
        write_photo(f"d/{i}.jpg", (24, 40))
    write("d/labelguard.yaml", {"n_classes": 3, "category_ids": "raw"})
    run(project, "d", "--map", pair, *LINKED)
    written = json.loads(Path("out/a.json").read_text())
    names = {one["id"]: one["name"] for one in written["categories"]}
    found = [names[one["category_id"]] for one in written["annotations"] if one["image_id"] == 0]
    assert found == ["cube"] * (pair == "cone=cube") + ["cube", "ball"]


def test_a_name_waits_for_a_numbering_in_doubt(project):
    masks("d", bands(1, 2, 3, 4), {"classes": ["sky", "car", "road", "lane"], "ignore_index": 255})
    for i in range(2):
        write(f"d/masks/{i}.png", bands(0, 1, 2, 3))
    said = run(project, "d", "--map", "car=ignore", *LINKED, status=1)
    assert "Nothing was written" in said and not Path("out").exists()
    assert "not settled how that is stored" in " ".join(said.split())


def test_a_value_may_not_become_a_class_that_a_name_changes(project):
    yolo("d", NAMES)
    assert "by its name too" in run(project, "d", "--map", "0=cube,cube=cone", status=2)


def test_a_list_of_the_stored_ids_agrees_with_a_remap(project):
    yolo("d", NAMES)
    write("d/labelguard.yaml", {"classes": NAMES[::-1], "remap": {0: 2, 2: 0}})
    run(project, "d", "--apply-config", *LINKED)
    assert box_names(LABEL) == NAMES


def test_a_list_that_fits_neither_side_of_a_remap(project):
    yolo("d", NAMES)
    write("d/labelguard.yaml", {"classes": ["cube", "cone", "ball"], "remap": {0: 2, 2: 0}})
    assert "another order" in run(project, "d", "--apply-config", status=2)


@pytest.mark.parametrize(("choice", "names"), [(0, NAMES[::-1]), (1, NAMES)])
def test_the_commands_for_rival_lists_of_one_based_ids(project, choice, names):
    one_based()
    write("d/labelguard.yaml", {"classes": NAMES[::-1]})
    command = commands(run(project, "d", *LINKED, status=1))[choice]
    assert project.run(*command).status == 0
    assert box_names(LABEL) == names


def test_a_number_that_a_repair_gives_to_another_class(project):
    one_based()
    common("ball", "cube", "cone")
    assert "as a class name" in run(project, "d", "-c", "common.yaml", "--map", "2=cone", status=2)
    run(project, "d", "-c", "common.yaml", "--map", "cube=cone", *LINKED)
    assert box_names(LABEL) == ["cone", "cone", "ball"]


def test_a_count_in_place_of_the_names(project):
    yolo("d", NAMES)
    assert "--config" in run(project, "d", "--map", "cone=ignore", "--n-classes", "1", status=2)
    common("cube", "ball")
    run(project, "d", "--map", "cone=ignore", "-c", "common.yaml", *LINKED)
    assert box_names(LABEL) == ["cube", "ball"]


def test_a_number_as_new_for_labels_that_store_names(project):
    common("cone", "cube")
    shape = {"label": "ball", "shape_type": "rectangle", "points": [[2, 2], [12, 12]]}
    write(
        "d/0.json", json.dumps({"shapes": [shape], "imagePath": "0.jpg", "imageHeight": 24, "imageWidth": 40})
    )
    write_photo("d/0.jpg", (24, 40))
    assert "ball -> cube" in project.run("fix", "d", "-c", "common.yaml", "--map", "ball=1").out
