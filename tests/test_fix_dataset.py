"""From a delivery to a folder that trains: the options of `fix` beyond repairs of values."""

import json
import os
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from arrays import save, volume
from PIL import Image, ImageDraw
from support import (
    SIZE,
    contents,
    counts,
    found,
    stripes,
    with_palette,
    write,
    write_pair,
    write_pairs,
    write_photo,
)
from test_diff import write_objects

from labelguard import scan
from labelguard._model.colors import voc_color

COLORS = np.array([(0, 0, 0), (200, 30, 30), (30, 60, 220)], "uint8")
NAMES = "classes: [soil, crop, weed]\n"
BINARY = stripes([0, 255])


def pixels(path):
    return np.array(Image.open(path))


def files(folder="out"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def manifest():
    return json.loads(Path("out/labelguard-fix.json").read_text())


def fix(project, *arguments, status=0, path="data"):
    """Also checks what holds for every run: the originals stay, and the plan ends as the run does."""
    before = contents(path)
    assert project.run("fix", path, *arguments).status == status
    outcome = project.run("fix", path, *arguments, "--out", "out")
    assert outcome.status == status, outcome.out + outcome.err
    assert contents(path) == before
    if status == 0 and Path("out/labelguard.yaml").exists():
        assert scan("out").ok
        again = project.run("fix", "out", "--with-images", "copy", "--out", "again")
        assert again.status == 0 and "nothing to repair" in again.out
        assert files("again") == files()
    return outcome


def whole(project, *arguments, how="link", **options):
    return fix(project, *arguments, "--with-images", how, **options)


@pytest.mark.parametrize("how", ["link", "copy"])
def test_a_whole_dataset_holds_what_belongs_to_it_and_nothing_else(project, how):
    write_pairs(BINARY, 2)
    write_pair("old", stripes([0, 7]))
    write("data/README.md", "credit")
    write("data/train.txt", "s0\r\nold\r\n")
    write("data/masks/s0.xml", "<annotation><object><name>a</name></object></annotation>")
    write("data/weights.bin", b"\0")
    said = whole(project, "--n-classes", 2, "--label-format", "masks", "--set", "exclude=old.*", how=how).out
    left_behind = ["data/images/old.jpg", "data/masks/old.png", "data/masks/s0.xml", "data/weights.bin"]
    assert sorted(one["source"] for one in manifest()["left_behind"]) == left_behind
    assert all(path in said for path in left_behind)
    ours = ["labelguard-fix.json", "labelguard.yaml"]
    assert files() == [
        "README.md",
        "images/s0.jpg",
        "images/s1.jpg",
        *ours,
        "masks/s0.png",
        "masks/s1.png",
        "train.txt",
    ]
    assert (
        Path("out/images/s0.jpg").is_symlink() == (how == "link")
        and not Path("out/masks/s0.png").is_symlink()
    )
    assert Path("out/train.txt").read_text() == "s0\n"
    os.renames("out", "elsewhere/moved")
    assert scan("elsewhere/moved").summary.images == 2


def test_the_advice_leads_to_a_whole_dataset(project):
    write_pairs(BINARY)
    for first in (["scan"], ["fix", "--out", "labels-alone"]):
        outcome = project.run(*first, "data", "--n-classes", 2)
        (command,) = re.findall(r"labelguard (fix .*--with-images link.*)", outcome.out)
        assert project.run(*shlex.split(command)).status == 0
        assert scan(command.split()[-1]).summary.images == 4


def test_a_zip_file_is_copied_from_and_never_linked_to(project):
    write_pairs(BINARY)
    with zipfile.ZipFile("export.zip", "w") as archive:
        for path in Path("data").rglob("*.*"):
            archive.write(path)
    assert "--with-images copy" in project.run("scan", "export.zip", "--n-classes", 2).out
    assert (
        "--with-images copy"
        in project.run("fix", "export.zip", "--n-classes", 2, "--with-images", "link").err
    )
    whole(project, "--n-classes", 2, how="copy", path="export.zip")
    assert scan("out").summary.images == 4


@pytest.mark.parametrize(
    "line",
    [
        "images/{0}.jpg masks/{0}.jpg",
        "data/images/{0}.jpg,data/masks/{0}.jpg",
        "{1}/images/{0}.jpg\t{1}/masks/{0}.jpg",
    ],
)
def test_lists_lead_to_the_new_files(project, line):
    write_pairs(BINARY, extension="jpg", quality=90)
    write("data/train.lst", "".join(line.format(f"s{i}", Path("data").resolve()) + "\n" for i in range(4)))
    whole(project, "--n-classes", 2, "--set", "lists=train.lst", "--labels", "masks")
    shutil.rmtree("data/masks")
    first = (
        line.replace("data/", "out/")
        .format("s0", Path("out").resolve())
        .replace("masks/s0.jpg", "masks/s0.png")
    )
    assert Path("out/train.lst").read_text().splitlines()[0] == first and scan("out").ok


def yolo_delivery():
    for split, count in (("train", 4), ("valid", 2)):
        for i in range(count):
            write_photo(f"data/{split}/images/{split}{i}.jpg")
            write(f"data/{split}/labels/{split}{i}.txt", "0 0,5 0,5 0,2 0,2\n1 .2 .2 .1 .1\n")


def test_ultralytics_gets_a_data_yaml_that_holds_anywhere(project, monkeypatch):
    yolo_delivery()
    write("data/lists/val.txt", "data/valid/images/valid0.jpg\ndata/valid/images/valid1.jpg\n")
    write(
        "data/data.yaml",
        f"path: {Path('data').resolve()}\ntrain: train/images\nval: lists/val.txt\nnames: ['no', '7']\n",
    )
    assert "Give your trainer out/data.yaml" in whole(project).out
    assert yaml.safe_load(Path("out/data.yaml").read_text()) == {
        "train": "train/images",
        "val": "lists-val.txt",
        "names": ["no", "7"],
    }
    monkeypatch.chdir("out/train")
    assert found(scan("..")) == []


def test_darknet_gets_its_files(project):
    yolo_delivery()
    for split in ("train", "valid"):
        write(f"data/{split}.txt", "".join(f"{path}\n" for path in Path(f"data/{split}/images").iterdir()))
    write("data/obj.names", "a\nb\n")
    write(
        "data/obj.data",
        "classes = 2\ntrain = data/train.txt\nvalid = data/valid.txt\nnames = data/obj.names\nbackup = b/\n",
    )
    whole(project)
    shutil.rmtree("data/train/labels")
    assert found(scan("out")) == [] and "backup = b/" in Path("out/obj.data").read_text()


DATA_YAML = "train: train/images\nval: valid/images\nnc: 2\nnames: [cone, cube]\n"


@pytest.mark.parametrize("own", ["data.yaml", "classes.txt"])
@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--n-classes 3", ["cone", "cube", "2"]),
        ("--n-classes 1 --map 0=ignore,1=0", ["cube"]),
        ("--n-classes 1 --map 1=0", ["0"]),
        ("--n-classes 2 --map 0=1,1=0", ["cone", "cube"]),
    ],
)
def test_names_follow_another_count(project, own, flags, names):
    yolo_delivery()
    write(f"data/{own}", DATA_YAML if own == "data.yaml" else "cone\ncube\n")
    whole(project, *flags.split())
    text = Path("out", own).read_text()
    if own == "data.yaml":
        assert (yaml.safe_load(text)["nc"], yaml.safe_load(text)["names"]) == (len(names), names)
    else:
        assert text.split() == names


def test_a_list_beside_named_objects_gets_the_order_of_the_config(project):
    write_objects("data", "voc-xml", lambda i: [(0, 2), (1, 20)])
    write("data/classes.txt", "cat\ndog\n")
    write("other.yaml", "classes: [dog, cat]\n")
    assert "classes.txt are now dog" in whole(project, "-c", "other.yaml").out
    assert Path("out/classes.txt").read_text() == "dog\ncat\n"


@pytest.mark.parametrize(
    ("flags", "status"), [("--ignore-index 255", 1), ("--ignore-index 2 --n-classes 2", 0)]
)
def test_nnunet_ignores_only_the_id_after_its_classes(project, flags, status):
    for case in range(4):
        save(f"data/labelsTr/c_{case}.nii.gz", volume([0, 1, 2]))
        save(f"data/imagesTr/c_{case}_0000.nii.gz", volume([-5, 90 + case], "int16"))
    settings = {"channel_names": {"0": "T1"}, "file_ending": ".nii.gz", "numTraining": 4}
    write("data/dataset.json", settings | {"labels": {"background": 0, "a": 1, "void": 2}})
    mapping = ["--map", "void=ignore"] * status
    outcome = project.run("fix", "data", *flags.split(), *mapping, "--with-images", "link", "--out", "out")
    assert outcome.status == status and ("Give your trainer" in outcome.out) == (not status)
    assert scan("out", config="out/dataset.json").ok == (not status)


def test_a_data_yaml_that_has_lost_a_split_is_no_pass(project):
    yolo_delivery()
    write("data/data.yaml", DATA_YAML)
    part = ["--labels", "train/labels", "--images", "train/images"]
    outcome = project.run("fix", "data", *part, "--with-images", "link", "--out", "out")
    assert outcome.status == 1 and "names the val split" in outcome.out


def test_nnunet_loses_a_case_with_all_its_channels(project):
    for case in range(4):
        save(f"data/labelsTr/c_{case}.nii.gz", volume([0, 1]))
        for channel in range(2):
            save(f"data/imagesTr/c_{case}_000{channel}.nii.gz", volume([-5, 90 + case], "int16"))
    write("data/labelsTr/c_0.nii.gz", b"broken")
    settings = {
        "labels": {"background": 0, "a": 1},
        "channel_names": {"0": "T1", "1": "T2"},
        "file_ending": ".nii.gz",
    }
    write("data/dataset.json", settings | {"numTraining": 4})
    whole(project, "--drop")
    assert (
        json.loads(Path("out/dataset.json").read_text())["numTraining"] == 3
        and len(os.listdir("out/imagesTr")) == 6
    )


def test_images_in_two_files_come_whole(project):
    for folder, values in (("masks", [0, 255]), ("images", [3, 90])):
        write(
            f"data/{folder}/b.mhd",
            "NDims = 2\nDimSize = 40 24\nElementType = MET_UCHAR\nElementDataFile = b.raw\n",
        )
        write(f"data/{folder}/b.raw", stripes(values).tobytes())
    whole(project, "--n-classes", 2, how="copy")
    assert "images/b.raw" in files()


def test_two_datasets_are_merged_under_one_numbering(project):
    write("common.yaml", NAMES)
    for name, values in (("first", [0, 1, 2]), ("second", [0, 2, 1])):
        write_pairs(stripes(values))
        os.rename("data", name)
    common = ("-c", "common.yaml", "--with-images", "link")
    assert project.run("fix", "second", *common, "--map", "1=weed,2=crop", "--out", "renumbered").status == 0
    assert project.run("fix", "first", "renumbered", *common, "--out", "out").status == 0
    assert np.array_equal(pixels("out/first/masks/s0.png"), pixels("out/renumbered/masks/s0.png"))
    assert found(scan("out")) == [] and scan("out").summary.images == 8


def test_a_file_that_cannot_be_opened_is_no_pass(project):
    write_pairs(stripes([0, 1]))
    os.remove("data/images/s0.jpg")
    os.symlink("nowhere", "data/images/s0.jpg")
    assert "s0.jpg" in whole(project, "--n-classes", 2, status=1).out


LOADERS = {
    "remap": ("remap: {7: 0, 8: 1, 9: 2, 0: 255}", lambda ids: np.array([7, 8, 9, 0], "uint8")[ids], "png"),
    "zero": ("reduce_zero_label: true", lambda ids: ((ids + 1) % 4).astype("uint8"), "png"),
    "gray": (
        "read_as: pillow-gray\nremap: {81: 1, 69: 2, 255: 255}",
        lambda ids: np.array([*COLORS, (255,) * 3], "uint8")[ids],
        "png",
    ),
    "palette": (
        "remap: {1: 2, 2: 1, 3: 255}",
        lambda ids: with_palette(np.array([0, 2, 1, 3])[ids], COLORS),
        "tif",
    ),
}


@pytest.mark.parametrize("name", LOADERS)
def test_applying_the_config_stores_what_the_loss_receives(project, name):
    steps, encode, extension = LOADERS[name]
    write_pairs(encode(stripes([0, 1, 2, 3])), extension=extension)
    write("data/labelguard.yaml", f"{NAMES}ignore_index: 255\n{steps}")
    assert "not applied" in project.run("fix", "data").out
    whole(project, "--apply-config")
    assert np.array_equal(pixels(f"out/masks/s0.{extension}"), stripes([0, 1, 2, 255]))
    assert counts(scan("out")) == counts(scan("data"))
    twice = project.run("fix", "out", "-c", "data/labelguard.yaml", "--apply-config", "--out", "twice")
    assert twice.status == 2 and "already" in twice.err


def test_a_threshold_is_applied_to_countless_values(project):
    soft = np.random.default_rng(0).random((100, 100)).astype("float32")
    np.save(write("data/a.npy", b""), soft)
    fix(project, "--n-classes", 2, "--set", "threshold=0.25", "--apply-config")
    assert np.array_equal(np.load("out/a.npy"), soft > 0.25) and np.load("out/a.npy").dtype == "uint8"


def declare(colors, more=""):
    classes = {i: {"name": f"c{i}", "color": list(map(int, color))} for i, color in enumerate(colors)}
    write("data/labelguard.yaml", yaml.safe_dump({"classes": classes}) + more)


def test_converted_and_unconverted_masks_are_never_mixed(project):
    write_pairs(COLORS[stripes([0, 1, 2])])
    write_pair("odd", with_palette(stripes([0, 1]), [(0, 0, 0), (0, 0, 1)]))
    declare(COLORS, "read_as: color")
    assert "odd.png" in fix(project, "--apply-config", status=1).out and not Path("out").exists()
    fix(project, "--apply-config", "--map", "#000001=c2")
    assert np.array_equal(pixels("out/masks/odd.png"), stripes([0, 2]))
    assert np.array_equal(pixels("out/masks/s0.png"), stripes([0, 1, 2]))


VOC = np.array([voc_color(i) for i in range(21)], "uint8")
LARGE = (96, 128)


def scene(i):
    mask = Image.new("L", LARGE[::-1])
    pen = ImageDraw.Draw(mask)
    pen.ellipse((10 + i, 10, 60 + i, 70), 1)
    pen.ellipse((70, 20 + i, 118, 80 + i), 2)
    return np.array(mask)


def smoothed(colors):
    return Image.fromarray(colors.repeat(2, 0).repeat(2, 1)).resize(LARGE[::-1], Image.BILINEAR)


@pytest.mark.parametrize("read_as", ["raw", "color"])
@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_a_border_never_becomes_the_class_that_its_mixture_looks_like(project, extension, read_as):
    # Half of VOC's class 1 is the color of its class 8.
    for i in range(4):
        write_pair(f"s{i}", smoothed(VOC[scene(i)]), extension, LARGE, quality=85)
    declare(VOC, f"read_as: {read_as}\nrules: {{unused-class: off}}")
    whole(project, *["--apply-config"] * (read_as == "color"))
    result = pixels("out/masks/s1.png")
    assert set(np.unique(result)) == {0, 1, 2} and np.mean(result == scene(1)) > 0.99


def test_pixels_far_from_every_class_are_ignored_where_the_loss_can(project):
    for i in range(4):
        colors = np.array(smoothed(COLORS[scene(i)]))
        colors[90, 5 : 5 + 10 * (i == 0)] = (0, 255, 0)
        write_pair(f"s{i}", colors, size=LARGE)
    declare(COLORS)
    fix(project)
    assert np.mean(pixels("out/masks/s0.png") == scene(0)) > 0.99
    shutil.rmtree("out")
    assert "10 pixels far from every class" in fix(project, "--ignore-index", 255).out
    assert np.argwhere(pixels("out/masks/s0.png") == 255).tolist() == [[90, x] for x in range(5, 15)]
    assert [entry["far"] for entry in manifest()["files"]] == [10, 0, 0, 0]


def test_a_color_of_its_own_is_named_and_can_be_mapped(project):
    for i in range(4):
        write_pair(f"s{i}", smoothed(COLORS[scene(i)]), size=LARGE)
    declare(COLORS[:2], "ignore_index: 255")
    assert "--map '#1e3cdc=255'" in fix(project, status=1).out
    shutil.rmtree("out")
    fix(project, "--map", "#1e3cdc=ignore")
    assert np.mean(pixels("out/masks/s0.png") == np.array([0, 1, 255])[scene(0)]) > 0.99


@pytest.mark.parametrize("encode", [COLORS.__getitem__, lambda ids: with_palette(ids, COLORS)])
def test_map_takes_colors_and_names(project, encode):
    write_pairs(encode(stripes([0, 1, 2])))
    write("data/labelguard.yaml", NAMES)
    outcome = fix(project, "--map", "#000000=soil,#C81E1E=weed", "--map", "#1e3cdc=1", "--map", "#123456=1")
    assert np.array_equal(pixels("out/masks/s0.png"), stripes([0, 2, 1]))
    assert (
        "-> 2 (weed)" in outcome.out
        and "No label holds #123456" in outcome.out
        and "merge" not in outcome.out
    )


def test_white_on_black_is_mapped_by_color(project):
    write_pairs(np.dstack([BINARY] * 3))
    fix(project, "--n-classes", 3, "--map", "#000000=0,#ffffff=2")
    assert np.array_equal(pixels("out/masks/s0.png"), stripes([0, 2]))


def test_the_plan_shows_the_whole_table_and_what_merges(project):
    write_pairs(stripes(range(12)))
    write("data/labelguard.yaml", {"classes": list("abcdefghijkl")})
    turning = project.run("fix", "data", "--map", ",".join(f"{i}={(i + 1) % 12}" for i in range(12))).out
    assert len(re.findall(r"\d+ \(\w\) -> \d+ \(\w\)", turning)) == 12 and "merge" not in turning
    assert (
        "0 (a), 1 (b) and 2 (c) become one class, 2 (c)" in project.run("fix", "data", "--map", "a=c,b=c").out
    )


def test_names_stand_for_stored_values(project):
    write_pairs(stripes([1, 2, 3]))
    write("data/labelguard.yaml", NAMES + "reduce_zero_label: true\nignore_index: 255")
    fix(project, "--map", "weed=crop")
    assert np.array_equal(pixels("out/masks/s0.png"), stripes([1, 2, 2]))


def test_coco_categories_are_mapped_by_name(project):
    write_objects("data", "coco", lambda i: [(0, 2), (1, 20)])
    assert "become one class" in fix(project, "--map", "cat=dog").out
    assert {
        one["category_id"] for one in json.loads(Path("out/annotations.json").read_text())["annotations"]
    } == {2}


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        ("1=wede", "Did you mean `weed`"),
        ("#12=1", "#rrggbb"),
        ("1=ignore", "--ignore-index"),
        ("1", "OLD=NEW"),
        ("crop=0,1=2", "two new"),
    ],
)
def test_a_map_that_cannot_be_read(project, pair, words):
    write_pairs(stripes([0, 1, 2]))
    write("data/labelguard.yaml", NAMES)
    outcome = project.run("fix", "data", "--map", pair)
    assert outcome.status == 2 and words in outcome.err


@pytest.mark.parametrize(
    ("size", "count", "cause", "words"),
    [
        ((12, 20), 8, "other-scale", "All 8 masks are half the size of their images: 20x12 for 40x24."),
        ((17, 28), 8, "other-scale", "at another scale"),
        ((26, 40), 8, "padding", "a few rows or columns off"),
        ((40, 24), 8, "sides-exchanged", "width and height exchanged"),
        ((24, 24), 8, "other-proportions", "of other proportions"),
        ((24, 24), 1, "odd-size", "The others fit"),
    ],
)
def test_sizes_get_a_cause_and_only_the_same_proportions_are_resized(project, size, count, cause, words):
    write_pairs(stripes([0, 1]), 8)
    write_pairs(stripes([0, 1], size=size), count)
    (given,) = scan("data", n_classes=2).causes
    is_scaled = cause == "other-scale"
    assert given.cause == cause and words in given.message and ("--resize" in given.advice) == is_scaled
    fix(project, "--n-classes", 2, "--resize", status=0 if is_scaled else 1)
    assert pixels("out/masks/s0.png").shape == (SIZE if is_scaled else size)


@pytest.mark.parametrize("extension", ["png", "tif", "bmp"])
def test_resizing_is_pillows_nearest_neighbor_and_goes_with_other_repairs(project, extension):
    noise = np.random.default_rng(0).integers(0, 2, (72, 120), "uint8")
    write_pair("larger", with_palette(noise, COLORS), extension)
    write_pair("smaller", noise[:6, :10] * np.uint8(255), extension)
    whole(project, "--n-classes", 2, "--resize", "--map", "255=1")
    for stem, ids in (("larger", noise), ("smaller", noise[:6, :10])):
        assert np.array_equal(
            pixels(f"out/masks/{stem}.{extension}"), Image.fromarray(ids).resize(SIZE[::-1], Image.NEAREST)
        )
    assert Image.open(f"out/masks/larger.{extension}").mode == "L"


@pytest.mark.parametrize("with_images", [[], ["--with-images", "link"]])
def test_samples_that_cannot_be_repaired_are_dropped(project, with_images):
    write_pairs(BINARY, 12)
    write_pair("cut", b"\x89PNG")
    write_photo("data/images/lone.jpg")
    write("data/train.txt", "s0\ncut\nlone\n" + "nowhere\n" * bool(with_images) + "s1\n")
    fix(project, "--n-classes", 2, "--drop", "--set", "lists=train.txt", *with_images)
    dropped = {(one["what"], one["source"], one["rule"]) for one in manifest()["dropped"]}
    assert dropped >= {
        ("sample", "data/masks/cut.png", "unreadable"),
        ("sample", "data/images/lone.jpg", "missing-label"),
    }
    assert not any("cut" in name or "lone" in name for name in files())
    if with_images:
        assert Path("out/train.txt").read_text() == "s0\ns1\n"


def test_most_of_a_dataset_is_never_dropped(project):
    write_pairs(stripes([0, 1, 2, 255]), 6)
    outcome = fix(project, "--n-classes", 3, "--drop", status=1)
    assert "leaves out nothing" in outcome.out and len(os.listdir("out/masks")) == 6


@pytest.mark.parametrize("label_format", ["yolo", "coco", "voc-xml", "labelme"])
def test_a_bad_object_goes_alone_unless_it_leaves_its_image_empty(project, label_format):
    bad = {0: [(0, 2), (1, 7), (1, 20)], 1: [(1, 7)]}
    write_objects("data", label_format, lambda i: bad.get(i, [(0, 2), (1, 20)]))
    flattened = {
        "0.275 .25 .2": "0.275 .25 0",
        "[7, 2, 8": "[7, 2, 0",
        "<xmax>15": "<xmax>7",
        "[15, 10]": "[7, 10]",
        "<object>": "\n<object>",
    }
    for path in Path("data").rglob("*"):
        if path.suffix in (".txt", ".json", ".xml"):
            text = path.read_text()
            for old, new in flattened.items():
                text = text.replace(old, new)
            path.write_text(text)
    whole(project, "--drop")
    report = scan("out")
    assert found(report) == [] and counts(report) == {0: 11, 1: 11} and report.summary.images == 11
    assert "images/1.png" not in files()


def test_an_object_that_is_repaired_is_not_dropped_with_its_neighbor(project):
    box = "<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>5</xmax><ymax>9</ymax></bndbox>"
    objects = "".join(
        f"\n<object>\n<name>{name}</name>{box}</object>" for name in ("Crop", "tractor", "weed")
    )
    write("data/a.xml", f"<annotation>{objects}</annotation>")
    write("data/labelguard.yaml", NAMES)
    fix(project, "--drop")
    assert re.findall("<name>(.*?)<", Path("out/a.xml").read_text()) == ["crop", "weed"]


def test_coco_loses_the_images_that_are_missing_or_excluded(project):
    write_objects("data", "coco", lambda i: [(0, 2), (1, 20)])
    os.remove("data/images/0.png")
    write("data/images/1.png", b"broken")
    whole(project, "--drop", "--set", "exclude=2.png")
    document = json.loads(Path("out/annotations.json").read_text())
    assert [image["id"] for image in document["images"]] == list(range(4, 13)) and len(
        document["annotations"]
    ) == 18


def test_files_that_cannot_follow_are_named(project):
    write_pairs(stripes([0, 90, 200]), extension="jpg", quality=100)
    write("data/classes.txt", "void\nsoil\ncrop")
    write("data/splits.json", {"train": ["masks/s0.jpg"]})
    outcome = whole(
        project, "--n-classes", 2, "--set", "threshold=127", "--apply-config", "--labels", "masks"
    )
    assert "originals only: data/classes.txt" in outcome.out and "or left out: splits.json" in outcome.out


def test_a_line_of_another_machine_is_repointed_and_one_of_a_lost_image_is_not(project):
    yolo_delivery()
    write("data/train.txt", "".join(f"/content/train/images/train{i}.jpg\n" for i in range(4)))
    write("data/valid.txt", "data/valid/images/valid0.jpg\ndata/valid/lost/train0.jpg\n")
    write("data/obj.data", "classes = 2\ntrain = data/train.txt\nvalid = data/valid.txt\n")
    assert "4 lines lead" in whole(project, status=1).out
    assert Path("out/valid.txt").read_text().endswith("data/valid/lost/train0.jpg\n")
    shutil.rmtree("out")
    whole(project, "--drop")
    assert len(manifest()["dropped"]) == 1 and len(Path("out/train.txt").read_text().splitlines()) == 4


def test_a_map_that_would_undo_the_renumbering_by_color_is_refused(project):
    write_pairs(with_palette(stripes([0, 2, 1]), COLORS[[0, 2, 1]]))
    declare(COLORS)
    outcome = project.run("fix", "data", "--map", "1=2,2=1", "--assume=colors")
    assert outcome.status == 2 and "would undo" in outcome.err


def test_a_thin_line_of_a_mixture_is_a_question(project):
    for i in range(4):
        colors = np.array(smoothed(VOC[scene(i)]))
        colors[40, 25:45] = VOC[8]
        write_pair(f"s{i}", colors, size=LARGE)
    declare(VOC, "ignore_index: 255")
    assert "so thin or faint" in fix(project, status=1).out
