"""`fix --to masks`."""

import base64
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import SIZE, encoded, write, write_photo
from test_fix_by_name import commands, run
from test_fix_dataset import files, fix, pixels

from labelguard import scan

BOX = [[2, 2], [10, 10]]


def annotate(stem, *shapes, **fields):
    shapes = [
        {"label": label, "shape_type": kind, "points": points, **dict(more)}
        for label, kind, points, *more in shapes
    ]
    if "imageData" not in fields and "imagePath" not in fields:
        write_photo(f"data/{stem}.jpg")
    document = {"flags": {}, "shapes": shapes, "imagePath": f"{Path(stem).name}.jpg", "imageData": None}
    write(f"data/{stem}.json", document | fields)


def names():
    return [entry.name for entry in scan("out").classes]


@pytest.mark.parametrize(
    ("kind", "points", "area", "corners"),
    [
        ("rectangle", [[10.9, 8.2], [2.5, 3.7]], 54, [[3, 2], [8, 10]]),
        ("polygon", [[2, 2], [10, 2], [10, 10]], 45, [[2, 2], [10, 10]]),
        ("line", [[5, 12], [30, 12]], 260, [[8, 5], [17, 30]]),
        ("point", [[20, 12]], 97, [[7, 15], [17, 25]]),
        ("circle", [[20, 12], [23, 16]], 97, [[7, 15], [17, 25]]),
    ],
)
def test_each_shape_covers_what_labelme_gives_it(project, kind, points, area, corners):
    annotate("a", ("crop", kind, points))
    fix(project, "--to", "masks")
    covered = np.argwhere(pixels("out/masks/a.png") == 1)
    assert len(covered) == area and [covered.min(0).tolist(), covered.max(0).tolist()] == corners


def test_one_numbering_later_shapes_on_top_and_ignored_areas(project):
    patch = base64.b64encode(encoded(np.array([[1, 0], [1, 1]], "uint8"))).decode()
    annotate(
        "train/a",
        ("weed", "rectangle", BOX),
        ("crop", "rectangle", [[8, 8], [20, 20]]),
        ("__ignore__", "point", [[30, 10]]),
    )
    annotate(
        "val/b",
        ("weed", "rectangle", BOX),
        ("_background_", "rectangle", [[4, 4], [6, 6]]),
        ("crop", "mask", [[30, 5], [31, 6]], ("mask", patch)),
    )
    write_photo("data/val/unlabeled.jpg")
    assert "1 image has no label file" in fix(project, "--to", "masks").out
    a, b = pixels("out/masks/train/a.png"), pixels("out/masks/val/b.png")
    assert names() == ["_background_", "crop", "weed"]
    assert (a[0, 0], a[3, 3], a[9, 9], a[10, 30], b[3, 3], b[5, 5]) == (0, 2, 1, 255, 2, 0)
    assert b[5:7, 30:32].tolist() == [[1, 0], [1, 1]]
    assert [name for name in files() if "images" in name] == ["images/train/a.jpg", "images/val/b.jpg"]


@pytest.mark.parametrize("listed", ["__ignore__\n_background_\nweed\ncrop\n", "weed\ncrop\n"])
def test_a_class_list_gives_the_order(project, listed):
    annotate("a", ("Crop", "rectangle", BOX), ("weed", "point", [[30, 10]]))
    write("data/labels.txt", listed)
    fix(project, "--to", "masks")
    assert names() == ["_background_", "weed", "crop"] and pixels("out/masks/a.png")[5, 5] == 2


def test_images_inside_labels_and_turned_ones_come_as_the_annotator_saw_them(project):
    photo = np.random.default_rng(0).integers(0, 256, (*SIZE, 3), "uint8")
    annotate("inside", ("crop", "rectangle", BOX), imageData=base64.b64encode(encoded(photo)).decode())
    exif = Image.Exif()
    exif[274] = 6
    write("data/turned.png", np.rot90(photo), exif=exif)
    annotate("turned", ("crop", "rectangle", BOX), imagePath="turned.png", imageHeight=24, imageWidth=40)
    fix(project, "--to", "masks", "--with-images", "link")
    for stem in ("inside", "turned"):
        assert (
            np.array_equal(pixels(f"out/images/{stem}.png"), photo)
            and pixels(f"out/masks/{stem}.png").shape == SIZE
        )
    assert not Image.open("out/images/turned.png").getexif()


def test_nothing_is_drawn_from_a_faulty_file_unless_its_fault_is_dropped_or_mapped(project):
    write("data/labelguard.yaml", "classes: [_background_, crop]")
    annotate("a", ("crop", "rectangle", BOX), ("tractor", "rectangle", [[20, 2], [30, 10]]))
    annotate("b", ("crop", "rectangle", BOX))
    assert "tractor" in fix(project, "--to", "masks", status=1).out and not Path("out").exists()
    for option, value in ((["--drop"], 0), (["--map", "tractor=crop"], 1)):
        fix(project, "--to", "masks", *option)
        assert pixels("out/masks/a.png")[5, 25] == value
        shutil.rmtree("out")
        shutil.rmtree("again")


def test_other_labels_are_refused(project):
    write("data/masks/a.png", np.eye(8, dtype="uint8"))
    assert "converts LabelMe" in project.run("fix", "data", "--n-classes", 2, "--to", "masks").err


def test_the_image_inside_a_label_wins_over_a_file_of_its_name(project):
    seen = encoded(np.full((*SIZE, 3), 200, "uint8"))
    write_photo("data/a.jpg")
    annotate("a", ("crop", "rectangle", BOX), imageData=base64.b64encode(seen).decode())
    fix(project, "--to", "masks")
    assert [path.read_bytes() for path in Path("out/images").iterdir()] == [seen]


def answers(project, path="data"):
    """Runs each command that `fix` offers, and yields the classes that it gives."""
    said = run(project, path, "--to", "masks", status=1)
    assert not Path("out").exists()
    for command in commands(said):
        assert project.run(*command).status == 0
        yield names()
        shutil.rmtree("out")


def test_two_spellings_are_a_question(project):
    for i in range(6):
        annotate(f"s{i}", ("cat" if i else "Cat", "rectangle", BOX))
    assert list(answers(project)) == [["_background_", "cat"], ["_background_", "Cat", "cat"]]


def test_one_split_alone_is_a_question(project):
    annotate("train/a", ("weed", "rectangle", BOX))
    annotate("val/b", ("crop", "rectangle", BOX))
    assert list(answers(project, "data/train")) == [
        ["_background_", "crop", "weed"],
        ["_background_", "weed"],
    ]


def test_a_first_class_without_shapes_may_be_the_background(project):
    annotate("a", ("crop", "rectangle", BOX))
    write("data/labels.txt", "tausta\ncrop\n")
    assert list(answers(project)) == [["tausta", "crop"], ["_background_", "tausta", "crop"]]
    write("data/labels.txt", "背景\ncrop\n")
    fix(project, "--to", "masks")
    assert names() == ["背景", "crop"]


def test_ignored_shapes_become_ignored_pixels_and_the_license_comes_along(project):
    annotate("a", ("crop", "rectangle", BOX), ("blur", "rectangle", [[20, 2], [30, 10]]))
    write("data/LICENSE", "Free to use.\n")
    fix(project, "--to", "masks", "--map", "blur=ignore")
    assert names() == ["_background_", "crop"] and pixels("out/masks/a.png")[5, 25] == 255
    assert "LICENSE" in files()


def test_splits_that_only_lists_give_are_a_question(project):
    for stem, split in (("a", "train"), ("b", "val")):
        annotate(stem, ("crop", "rectangle", BOX))
        write(f"data/{split}.txt", f"{stem}.jpg\n")
    by_lists, without = commands(run(project, "data", "--to", "masks", status=1))
    assert project.run(*by_lists).status == 0 and {"masks/train/a.png", "masks/val/b.png"} <= set(files())
    shutil.rmtree("out")
    assert project.run(*without).status == 0 and "masks/a.png" in files()


@pytest.mark.parametrize(
    ("classes", "ignored", "kept"),
    [
        (["_background_", "crop", "weed"], 0, 0),
        (["_background_", "crop", "weed"], 1, 1),
        (["crop", "weed"], 1, 2),
        (["crop", "weed"], 2, 255),
        ({0: "_background_", 1: "crop", 255: "weed"}, 255, 255),
    ],
)
def test_an_ignored_class_stays_ignored(project, classes, ignored, kept):
    annotate("a", ("crop", "rectangle", BOX), ("weed", "rectangle", [[20, 2], [30, 10]]))
    write("data/labelguard.yaml", {"classes": classes, "ignore_index": ignored})
    said = run(project, "data", "--to", "masks")
    assert f"ignore_index: {kept}\n" in Path("out/labelguard.yaml").read_text()
    assert pixels("out/masks/a.png")[5, [0, 5, 25]].tolist() == [0, 1, 255 if ignored == 255 else 2]
    assert ("in place of" in said) == (ignored != kept)


def test_an_ignored_0_may_be_the_first_class_or_the_new_background(project):
    annotate("a", ("crop", "rectangle", BOX), ("weed", "rectangle", [[20, 2], [30, 10]]))
    write("data/labelguard.yaml", {"classes": ["crop", "weed"], "ignore_index": 0})
    said = run(project, "data", "--to", "masks", status=1)
    assert not Path("out").exists()
    for ignored, command in enumerate(commands(said)):
        assert project.run(*command).status == 0
        assert f"ignore_index: {ignored}\n" in Path("out/labelguard.yaml").read_text()
        shutil.rmtree("out")
    assert ignored == 1
