from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image, ImageFilter
from support import each, found, stripes, write, write_pair, write_pairs

from labelguard import scan


def drafted(project, *flags):
    assert project.run("init", "data", *flags).status == 0
    return yaml.safe_load(Path("labelguard.yaml").read_text())


def test_a_clean_dataset_scans_clean_under_its_draft(project):
    write_pairs(stripes([0, 1, 2, 255]))
    assert drafted(project) == {
        "root": "data",
        "labels": "masks",
        "images": "images",
        "n_classes": 3,
        "ignore_index": 255,
    }
    assert found(scan()) == []
    before = Path("labelguard.yaml").read_text()
    assert project.run("init", "data").status == 2 and Path("labelguard.yaml").read_text() == before


@pytest.mark.parametrize(
    ("mask", "n_classes", "cause"),
    [
        (stripes([0, 255]), 2, "binary-255"),
        (stripes([1, 2, 3]), 3, "one-based"),
        (stripes([0, 127, 255]), 3, "id-gaps"),
        (stripes([(0, 0, 0), (1, 1, 1), (2, 2, 2)]), 3, "gray-as-rgb"),
        (Image.fromarray(stripes([0, 255], size=(96, 40))).filter(ImageFilter.GaussianBlur(1)), 2, "blended"),
    ],
)
def test_a_defect_is_not_adopted(project, mask, n_classes, cause):
    write_pairs(mask, size=np.shape(mask)[:2])
    assert drafted(project)["n_classes"] == n_classes
    assert [found.cause for found in scan().causes] == [cause]


@pytest.mark.parametrize("value", [3, 77, 255])
def test_a_rare_value_is_left_out_and_pointed_at(project, value):
    write_pairs(stripes([0, 1, 2]), count=10)
    mask = stripes([0, 1, 2])
    mask[0, 0] = value
    write_pair("odd", mask)
    assert drafted(project)["n_classes"] == 3 and "odd.png" in Path("labelguard.yaml").read_text()
    assert found(scan()) == [("out-of-range", "odd.png")]


def test_a_long_tail_of_real_classes_is_kept(project):
    write_pairs(stripes([0, 1]), count=20)
    for class_id in range(2, 9):
        write_pair(f"rare{class_id}", stripes([0, class_id]))
    assert drafted(project)["n_classes"] == 9


@pytest.mark.parametrize(
    ("name", "content", "colored"),
    [
        (
            "labelmap.txt",
            "# label:color_rgb:parts:actions\nno:0,0,0::\r\nRoad, wet:1,2,3::\r\n".encode("utf-16"),
            True,
        ),
        ("class_names.txt", b"\xef\xbb\xbf__ignore__\nno\nRoad, wet\n\n", False),
        ("class_dict.csv", b'name, r, g, b\nno,0,0,0\n"Road, wet", 1, 2, 3\n', True),
        ("class_dict.csv", b"sep=;\nMy classes;;;\nR;G;B;Name\n0;0;0;no\n;;;\n1;2;3;Road, wet\n", True),
        ("masks/_classes.csv", b'Pixel Value, Class\n1, "Road, wet"\n0, no', False),
        ("id2label.json", b'{"1": "Road, wet", "0": "no"}', False),
    ],
)
def test_names_and_colors_come_from_the_tools_files(project, name, content, colored):
    write_pairs(stripes([0, 1]))
    write(f"data/{name}", content)
    expected = {0: "no", 1: "Road, wet"}
    if colored:
        expected = {0: {"name": "no", "color": [0, 0, 0]}, 1: {"name": "Road, wet", "color": [1, 2, 3]}}
    assert drafted(project)["classes"] == expected and found(scan()) == []


def test_a_broken_class_file_is_named_and_passed_over(project):
    write_pairs(stripes([0, 1]))
    write("data/id2label.json", b"{")
    assert (
        "classes" not in drafted(project)
        and "id2label.json was not used" in Path("labelguard.yaml").read_text()
    )


def test_color_masks_and_flags(project):
    write_pairs(stripes([(0, 0, 0), (9, 200, 9)]))
    draft = drafted(project, "--set", "exclude=s3.*")
    assert "read_as" not in draft and draft["exclude"] == ["s3.*"]
    assert found(scan()) == each("multi-channel", 3) and found(scan(read_as="color")) == []


def test_a_preset_is_suggested_only_where_it_fits(project):
    write("data/gtFine/train/x/a_gtFine_labelIds.png", stripes(np.arange(34)))
    assert "extends: cityscapes-labelids" in project.run("init", "data").out
    Path("labelguard.yaml").unlink()
    write("other/a.png", stripes([0, 1, 2]))
    assert "extends" not in project.run("init", "other").out


@pytest.mark.parametrize(
    ("folder", "values"),
    [
        ("annotations", range(60)),
        ("SegmentationClass", range(10)),
        ("masks", range(19)),
        ("masks", range(21)),
    ],
)
def test_no_preset_on_a_count_or_a_common_folder_name(project, folder, values):
    write(f"data/{folder}/a.png", stripes(list(values)))
    assert "extends" not in project.run("init", "data").out
