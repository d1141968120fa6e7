"""Masks that number objects, and point clouds."""

import shlex
import shutil

import numpy as np
import pytest
from PIL import Image
from support import SIZE, counts, found, stripes, write, write_pair, write_photo

from labelguard import ScanError, scan


def objects(numbers, dtype="uint8", top=2):
    mask = np.zeros(SIZE, dtype)
    for place, number in enumerate(numbers):
        mask[top : top + 8, 1 + 7 * place : 6 + 7 * place] = number
    return mask


def write_counted(count=15, folder="data/masks"):
    for i in range(count):
        write_photo(f"data/images/s{i}.jpg")
        write(f"{folder}/s{i}.png", objects(range(1, 2 + i % 5)))


def instances(**settings):
    return scan("data", label_format="instances", **settings)


def causes(**settings):
    return [cause.cause for cause in scan("data", **settings).causes]


@pytest.mark.parametrize(
    ("settings", "class_id"),
    [({}, 0), ({"n_classes": 1}, 0), ({"n_classes": 2}, 1), ({"n_classes": 5}, 1), ({"ignore_index": 0}, 1)],
)
def test_objects_are_of_one_class(settings, class_id):
    write_counted()
    report = instances(**settings)
    assert (found(report), counts(report)) == ([], {class_id: 45})


@pytest.mark.parametrize("place", [np.s_[15:20, 3], np.s_[15, 3:9], np.s_[23, 39]])
def test_an_object_without_width_or_height(place):
    write_counted(3)
    mask = objects([1, 2])
    mask[place] = 7
    write_pair("thin", mask)
    report = instances()
    assert found(report) == [("bad-box", "thin.png")] and report.findings[0].annotation_id == 7
    assert found(instances(ignore_index=7)) == []


def test_two_pixels_each_way_are_a_box():
    mask = objects([1])
    mask[22, 38] = mask[23, 39] = 2
    write_pair("a", mask)
    assert found(instances()) == []


@pytest.mark.parametrize(
    ("masks", "count"),
    [
        ([[255, 255, 255]] * 3, 3),
        ([[1, 1]] * 3, 3),
        ([[1, 2], [1], [255, 255]], 1),
        ([[255]] * 3, 0),
        ([[1], [1], [1, 1]], 0),
        ([[1, 2], [1, 1], [1, 1]], 0),
    ],
)
def test_one_value_for_separate_regions(masks, count):
    for i, numbers in enumerate(masks):
        write_pair(f"s{i}", objects(numbers))
    findings = instances().findings
    assert [one.rule for one in findings] == ["binary-instances"] * bool(count)
    assert all(one.message.startswith(f"{count} mask") for one in findings)


def test_regions_touch_at_corners_and_not_around_the_edge():
    ring, diagonal, bands = np.zeros((3, *SIZE), "uint8")
    ring[2:20, 2:20], ring[5:15, 5:15], ring[22, 30] = 255, 0, 255
    diagonal[range(20), range(20)] = diagonal[range(20), range(39, 19, -1)] = 255
    bands[:3] = bands[-3:] = 255
    for name, mask in {"ring": ring, "diagonal": diagonal, "bands": bands}.items():
        write_pair(name, mask)
    (finding,) = instances().findings
    assert finding.message.startswith("1 mask") and "bands.png" in finding.message


def test_faults_of_files_and_pairs():
    write_counted(8)
    write_pair("empty", objects([]))
    write_pair("small", objects([1])[:20])
    write_pair("cut", b"\x89PNG\r\n\x1a\n")
    write_photo("data/images/lone.jpg")
    assert found(instances()) == [
        ("empty-mask", "empty.png"),
        ("missing-label", "lone.jpg"),
        ("size-mismatch", "small.png"),
        ("unreadable", "cut.png"),
    ]


@pytest.mark.parametrize(
    ("resampling", "expected"),
    [(Image.Resampling.BILINEAR, [("blended-edges", "a.png")]), (Image.Resampling.NEAREST, [])],
)
def test_a_rim_of_another_objects_number(resampling, expected):
    y, x = np.mgrid[:31, :53]
    mask = sum(n * ((y - 15) ** 2 + (x - center) ** 2 < 120) for n, center in [(1, 13), (2, 39)])
    write_pair("a", Image.fromarray(mask.astype("uint8")).resize(SIZE[::-1], resampling))
    assert found(instances()) == expected


def test_a_glimpse_of_a_hidden_object_is_no_rim():
    mask = np.zeros(SIZE, "uint8")
    mask[2:22, 2:10], mask[2:22, 10:30], mask[8:16, 30] = 1, 2, 1
    write_pair("a", mask)
    assert found(instances()) == []


def test_invented_values_are_no_objects():
    write_counted(3)
    y, x = np.mgrid[:12, :20]
    disc = Image.fromarray(((y - 6) ** 2 + (x - 9) ** 2 < 20).astype("uint8") * 255)
    write_pair("smooth", disc.resize(SIZE[::-1], Image.Resampling.BILINEAR))
    write_pair("lossy", objects([255]), format="JPEG")
    report = instances()
    assert found(report) == [("blended-edges", "smooth.png"), ("lossy-format", "lossy.png")]
    assert {finding.severity for finding in report.findings} == {"error"}


@pytest.mark.parametrize(
    ("array", "rule"),
    [
        (objects([1, 2], "float32"), None),
        (objects([1, 2])[np.newaxis], None),
        (objects([1, 2.5], "float32"), "non-integer"),
        (objects([1, np.nan], "float32"), "non-integer"),
        (objects([1, -1], "int32"), "out-of-range"),
        (np.stack([objects([1])] * 5), "unreadable"),
    ],
)
def test_arrays(array, rule):
    np.save(write("data/masks/a.npy", b""), array)
    assert found(instances()) == ([(rule, "a.npy")] if rule else [])


def test_each_color_is_an_object():
    colors = np.array([(0, 0, 0), (200, 0, 0), (0, 200, 0), (0, 0, 200)], "uint8")
    write_pair("a", colors[objects([1, 2, 3])])
    assert counts(instances()) == {0: 3}


def test_classes_in_the_thousands():
    write_pair("a", objects([7, 1000, 1001, 2000], "uint16"))
    write_pair("b", objects([7, 2001, 3001], "uint16"))
    assert counts(instances()) == counts(instances(n_classes=1)) == {0: 5}
    report = instances(n_classes=4)
    assert (found(report), counts(report)) == ([], {1: 2, 2: 2, 3: 1})
    assert found(instances(n_classes=3)) == [("out-of-range", "b.png")]
    assert found(instances(n_classes=3, ignore_index=3)) == []


def test_a_count_past_a_thousand_holds_no_classes():
    write("data/masks/a.png", np.arange(2500, dtype="uint16").reshape(50, 50).repeat(4, 0).repeat(4, 1))
    assert counts(instances(n_classes=2)) == {1: 2499}


@pytest.mark.parametrize(
    ("image", "of_classes", "of_objects"),
    [
        ("JPEGImages/{}.jpg", "SegmentationClass/{}.png", "SegmentationObject/{}.png"),
        ("train/images/{}.jpg", "train/masks/{}.png", "train/instances/{}.png"),
        (
            "leftImg8bit/val/ulm/{}_leftImg8bit.png",
            "gtFine/val/ulm/{}_gtFine_labelIds.png",
            "gtFine/val/ulm/{}_gtFine_instanceIds.png",
        ),
    ],
)
def test_masks_of_objects_are_preferred(image, of_classes, of_objects):
    for stem in ("ulm_1", "ulm_2", "ulm_3"):
        write_photo("data/" + image.format(stem))
        write("data/" + of_classes.format(stem), objects([1, 1]))
        write("data/" + of_objects.format(stem), objects([1, 2]))
    report = instances()
    assert (found(report), counts(report), report.summary.images) == ([], {0: 6}, 3)


def test_every_command_works_or_says_that_it_does_not(project):
    write_counted(5)
    flag = ("--label-format", "instances")
    assert project.run("stats", "data", *flag).status == 0
    assert project.run("init", "data", *flag).status == 0
    shutil.copytree("data", "old")
    mask = objects([1, 2])
    mask[15:20, 3] = 3
    write("data/masks/s0.png", mask)
    assert project.run("scan", "data", *flag, "--deep", "--format", "html").out.count("data:image") > 5
    changes = project.run("diff", "old", "data", *flag)
    assert "s0.png" in changes.out and "s1.png" not in changes.out
    assert "data:image" in project.run("diff", "old", "data", *flag, "--format", "html").out
    assert "labelguard fix" not in project.run("scan", "data", *flag).out
    assert project.run("scan", "data", *flag, "--set", "threshold=0").status == 2
    refusal = project.run("fix", "data", *flag, "--out", "out")
    assert refusal.status == 2 and "does not repair" in refusal.err


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_config_of_classes_is_told_the_flag(project, n_classes):
    write_counted()
    (cause,) = scan("data", n_classes=n_classes).causes
    command = next(line for line in cause.advice.split("\n") if "--label-format instances" in line)
    assert cause.cause == "instance-ids" and project.run(*shlex.split(command)[1:]).status == 0


def test_many_objects_that_touch_are_not_blended():
    for count in range(60, 400, 30):
        centers = np.random.default_rng(count).uniform(0, 160, (count, 2, 1, 1))
        distances = np.hypot(*(np.mgrid[:160, :160] - centers).swapaxes(0, 1))
        nearest = np.where(distances.min(axis=0) < 7, distances.argmin(axis=0) + 1, 0)
        write(
            f"data/masks/{count}.png",
            np.unique(nearest, return_inverse=True)[1].reshape(160, 160).astype("uint16"),
        )
    assert "blended-edges" not in dict(found(instances()))
    assert causes(n_classes=2) == ["instance-ids"]


def test_classes_inside_each_other_are_no_objects():
    for i in range(30):
        mask = np.zeros(SIZE, "uint8")
        for depth in range(1, 2 + i % 4):
            mask[2 * depth : -2 * depth, 3 * depth : -3 * depth] = depth
        write_pair(f"s{i}", mask)
    assert causes(n_classes=2) == ["n-classes-too-small"]


@pytest.mark.parametrize("sets", [[(1, 2, 3)], [(1,), (1, 2)], [(1,), (1, 2), (1, 2, 3), (2, 3), (1, 3)]])
def test_classes_side_by_side_are_no_objects(sets):
    for i in range(30):
        write_pair(f"s{i}", objects(sets[i % len(sets)]))
    assert "instance-ids" not in causes(n_classes=2)


@pytest.mark.parametrize("layout", ["table", "folder", "ply"])
def test_point_clouds_are_named(layout):
    rng = np.random.default_rng(0)
    for i in range(4):
        place, label = rng.uniform(0, 5, (900, 3)), rng.integers(0, 3, 900)
        if layout == "ply":
            write(f"data/room{i}.ply", "ply\n")
        elif layout == "table":
            np.save(write(f"data/room{i}.npy", b""), np.c_[place, label])
        else:
            np.save(write(f"data/room{i}/coord.npy", b""), place)
            np.save(write(f"data/room{i}/segment.npy", b""), label)
    with pytest.raises(ScanError, match="is a point cloud, which labelguard does not check"):
        scan("data", n_classes=3)


def test_a_flattened_mask_is_no_point_cloud():
    np.save(write("data/masks/a.npy", b""), np.eye(3, dtype="float32")[stripes([0, 1, 2]).ravel()])
    assert scan("data", n_classes=3).summary.labels == 1


def test_a_scan_without_a_class_map_names_the_flag(project):
    write_counted()
    assert "--label-format instances" in " ".join(project.run("scan", "data").out.split())
