"""Each source is read under its own class names, and written under the config's."""

import json
import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from arrays import load, save, volume
from PIL import Image
from support import counts, found, stripes, with_palette, write, write_photo
from test_diff import write_objects
from test_fix_dataset import COLORS, LARGE, manifest, pixels, scene, smoothed

from labelguard import scan

WHOLE = ("-c", "common.yaml", "--with-images", "link")


def common(*names, **more):
    write("common.yaml", {"classes": list(names), **more})


def run(project, *arguments, status=0):
    """Runs the plan and then the repair, which must end alike."""
    assert project.run("fix", *arguments).status == status
    outcome = project.run("fix", *arguments, "--out", "out")
    assert outcome.status == status, outcome.out + outcome.err
    return outcome.out + outcome.err


def commands(said):
    return [shlex.split(line)[1:] for line in said.splitlines() if line.strip().startswith("labelguard fix")]


def yolo(root, names, own="data.yaml"):
    """Each image has one box of each class, in the order of the ids."""
    for i in range(6):
        split = "val" if i > 3 else "train"
        write_photo(f"{root}/images/{split}/{i}.jpg")
        rows = [f"{class_id} {0.2 + 0.2 * class_id:.1f} .5 .1 .1\n" for class_id in range(len(names))]
        write(f"{root}/labels/{split}/{i}.txt", "".join(rows))
    if own == "data.yaml":
        write(f"{root}/data.yaml", {"train": "images/train", "val": "images/val", "names": names})
    else:
        write(f"{root}/{own}", "\n".join(names))


def box_names(label):
    names = yaml.safe_load(Path("out/data.yaml").read_text())["names"]
    return [names[int(row.split()[0])] for row in Path(label).read_text().splitlines()]


def masks(root, mask, config=None, extension="png", size=(24, 40)):
    for i in range(4):
        write_photo(f"{root}/images/{i}.jpg", size)
        write(f"{root}/masks/{i}.{extension}", mask)
    if config:
        write(f"{root}/labelguard.yaml", config)


@pytest.mark.parametrize("own", ["data.yaml", "classes.txt", "obj.names"])
def test_two_yolo_datasets_merge_in_one_command(project, own):
    common("cone", "cube", "ball")
    yolo("a", ["cone", "cube"])
    yolo("b", ["Ball", "cone"], own)
    said = run(project, "a", "b", *WHOLE)
    assert "0 (Ball) -> 2 (ball)" in said and "1 (cone) -> 0 (cone)" in said
    assert said.splitlines()[-1].startswith("Proved: the same 12 samples in the same splits")
    assert box_names("out/a/labels/val/4.txt") == ["cone", "cube"]
    assert box_names("out/b/labels/val/4.txt") == ["ball", "cone"]
    assert yaml.safe_load(Path("out/data.yaml").read_text())["val"] == ["a/images/val", "b/images/val"]
    assert counts(scan("out", "out/data.yaml")) == {0: 12, 1: 6, 2: 6}
    assert own == "data.yaml" or Path("out/b", own).read_text() == "cone\ncube\nball\n"


def test_one_datasets_own_file_serves_as_the_config_of_a_merge(project):
    yolo("a", ["cone", "cube"])
    yolo("b", ["cube", "cone"])
    run(project, "a", "b", "-c", "a/data.yaml", "--with-images", "link")
    assert box_names("out/b/labels/train/0.txt") == ["cube", "cone"]


def test_a_merge_needs_a_config_only_where_the_names_differ(project):
    yolo("a", ["cone", "cube"])
    yolo("b", ["cube", "ball"])
    assert '["cone", "cube", "ball"]' in run(project, "a", "b", "--with-images", "link", status=2)
    yolo("b", ["cone", "cube"])
    run(project, "a", "b", "--with-images", "link")
    assert box_names("out/b/labels/train/0.txt") == ["cone", "cube"]


def test_a_split_is_read_under_the_names_of_its_dataset(project):
    common("cone", "cube")
    yolo("b", ["cube", "cone"])
    run(project, "b/labels/train", "-c", "common.yaml")
    assert Path("out/0.txt").read_text().startswith("1 0.2")


def test_a_dataset_below_path_is_not_read_under_other_names(project):
    common("cone", "cube")
    yolo("b/export", ["cube", "cone"])
    (command,) = commands(run(project, "b", *WHOLE, status=2))
    assert project.run(*command).status == 0 and box_names("out/labels/train/0.txt") == ["cube", "cone"]


def test_the_splits_of_a_merge_come_from_lists_and_folders_too(project):
    common("cone")
    for root in "abc":
        for i in range(4):
            write_photo(f"{root}/images/{i}.jpg")
            write(f"{root}/labels/{i}.txt", "0 .5 .5 .1 .1\n")
    write("a/train.txt", "images/0.jpg\nimages/1.jpg\nimages/2.jpg\n")
    write("a/val.txt", "images/3.jpg\n")
    write("b/obj.names", "cone\n")
    write("b/train.txt", "b/images/0.jpg\nb/images/1.jpg\n")
    write("b/test.txt", "b/images/2.jpg\nb/images/3.jpg\n")
    write("b/obj.data", "classes = 1\ntrain = b/train.txt\nvalid = b/test.txt\nnames = b/obj.names\n")
    assert "c has no splits" in run(project, "a", "b", "c", *WHOLE)
    document = yaml.safe_load(Path("out/data.yaml").read_text())
    validation = [
        Path("out", file).parent / line
        for file in document["val"]
        for line in Path("out", file).read_text().split()
    ]
    assert validation == [
        Path("out", name) for name in ("a/images/3.jpg", "b/images/2.jpg", "b/images/3.jpg")
    ]
    assert "c/images" in document["train"] and found(scan("out")) == []


def test_keypoints_must_agree_in_a_merge(project):
    common("cone")
    for root, flips in (("a", [0, 1]), ("b", [1, 0])):
        yolo(root, ["cone"])
        for label in Path(root).rglob("*.txt"):
            label.write_text("0 .5 .5 .2 .2 .45 .5 .55 .5\n")
        with open(f"{root}/data.yaml", "w") as file:
            yaml.safe_dump(
                {
                    "train": "images/train",
                    "val": "images/val",
                    "names": ["cone"],
                    "kpt_shape": [2, 2],
                    "flip_idx": flips,
                },
                file,
            )
    assert "`flip_idx`" in run(project, "a", "b", *WHOLE, status=2)
    shutil.copy("b/data.yaml", "a")
    run(project, "a", "b", *WHOLE)
    assert yaml.safe_load(Path("out/data.yaml").read_text())["flip_idx"] == [1, 0]


@pytest.mark.parametrize("pairs", ["cone=cone,cube=cube", "0=cube", "Cube=1"])
def test_old_is_the_sources_name_and_new_the_configs(project, pairs):
    common("cone", "cube")
    yolo("b", ["cube", "cone"])
    run(project, "b", *WHOLE, "--map", pairs)
    assert box_names("out/labels/train/0.txt") == ["cube", "cone"]


def test_a_class_without_a_place_stops_all_and_each_printed_command_works(project):
    common("cone", "cubes")
    yolo("a", ["cone"])
    yolo("b", ["cube", "cone"])
    said = run(project, "a", "b", *WHOLE, status=1)
    assert "`cube` (6 files) of b/data.yaml has no place" in said and not Path("out").exists()
    for command, names in zip(commands(said), (["cubes", "cone"], ["cone"]), strict=True):
        assert project.run(*command).status == 0 and box_names("out/b/labels/train/0.txt") == names
        shutil.rmtree("out")


def test_a_class_that_never_occurs_needs_no_place(project):
    common("cone")
    yolo("b", ["cone"])
    write("b/data.yaml", {"train": "images/train", "val": "images/val", "names": ["cone", "robot"]})
    run(project, "b", *WHOLE)
    assert yaml.safe_load(Path("out/data.yaml").read_text())["names"] == ["cone"]


def test_an_id_that_the_source_does_not_name_never_becomes_a_class(project):
    common("cone", "cube", "ball")
    yolo("b", ["cone", "cube"])
    write("b/labels/train/0.txt", "0 .5 .5 .1 .1\n2 .2 .2 .1 .1\n")
    assert "the value 2 (1 file)" in run(project, "b", *WHOLE, status=1)
    for more, names in ((["--map", "2=ball"], ["cone", "ball"]), (["--drop"], ["cone"])):
        run(project, "b", *WHOLE, *more)
        assert box_names("out/labels/train/0.txt") == names
        shutil.rmtree("out")


def test_two_files_of_one_source_that_disagree_are_a_question(project):
    yolo("b", ["cone", "cube"])
    write("b/classes.txt", "cube\ncone\n")
    said = run(project, "b", "--with-images", "link", status=1)
    for command, names in zip(commands(said), (["cone", "cube"], ["cube", "cone"]), strict=True):
        assert project.run(*command).status == 0 and box_names("out/labels/train/0.txt") == names
        assert Path("out/classes.txt").read_text() == "cone\ncube\n"
        shutil.rmtree("out")


@pytest.mark.parametrize("label_format", ["yolo", "coco", "voc-xml", "labelme"])
@pytest.mark.parametrize("config", [[], ["-c", "common.yaml"]])
def test_ignore_leaves_a_classs_objects_out_and_keeps_their_images(project, label_format, config):
    common("dog")
    write_objects("b", label_format, lambda i: [(0, 2), (1, 20)] if i else [(0, 2)])
    assert "-> left out" in run(project, "b", *config, "--with-images", "link", "--map", "cat=ignore")
    report = scan("out")
    assert {one.name: one.count for one in report.classes if one.count} == {"dog": 11}
    assert report.summary.images == 12 and manifest()["files"][0]["map"][0][1] == "ignore"


@pytest.mark.parametrize("label_format", ["coco", "voc-xml", "labelme"])
def test_labels_that_name_their_classes_need_a_place_for_each_too(project, label_format):
    common("dog", "bird")
    write_objects("b", label_format, lambda i: [(0, 2), (1, 20)])
    assert "`cat`" in run(project, "b", *WHOLE, status=1) and not Path("out").exists()
    run(project, "b", *WHOLE, "--map", "cat=bird")
    assert counts(scan("out")) == {0: 12, 1: 12}


@pytest.mark.parametrize(("category_ids", "first"), [("contiguous", 1), ("raw", 0)])
def test_coco_files_get_the_configs_categories(project, category_ids, first):
    common("bird", "dog", "cat", category_ids=category_ids)
    for root in "ab":
        write_objects(root, "coco", lambda i: [(0, 2), (1, 20)])
    document = json.loads(Path("b/annotations.json").read_text())
    document["categories"] = [
        {"id": 0, "name": "pets", "supercategory": "none"},
        {"id": 1, "name": "dog", "supercategory": "pets"},
        {"id": 2, "name": "bird", "supercategory": "pets"},
    ]
    write("b/annotations.json", document)
    run(project, "a", "b", *WHOLE)
    for root, wanted in (("a", ["cat", "dog"]), ("b", ["dog", "bird"])):
        written = json.loads(Path(f"out/{root}/annotations.json").read_text())
        names = {one["id"]: one["name"] for one in written["categories"]}
        assert names == dict(enumerate(["bird", "dog", "cat"], first))
        assert [names[one["category_id"]] for one in written["annotations"][:2]] == wanted
    assert written["categories"][0]["supercategory"] == "pets"


IDS = stripes([0, 1, 2])
NAMED = {"classes": ["soil", "weed", "crop"]}
IN_COLOR = {
    "classes": [{"name": name, "color": color} for name, color in zip(NAMED["classes"], COLORS.tolist())]
}
SOURCES = {
    "ids": (IDS, NAMED),
    "palette": (with_palette(IDS, COLORS), NAMED),
    "from one": (IDS + 1, NAMED),
    "colors": (COLORS[IDS], IN_COLOR),
    "read as color": (COLORS[IDS], IN_COLOR | {"read_as": "color"}),
    "zero reduced": (IDS + 1, NAMED | {"reduce_zero_label": True, "ignore_index": 255}),
    "remapped": (IDS * 7, NAMED | {"remap": {7: 1, 14: 2}}),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_masks_are_repaired_under_their_own_config_and_then_renumbered(project, kind):
    common("soil", "crop", "weed")
    masks("a", with_palette(IDS, COLORS), {"classes": ["soil", "crop", "weed"]})
    masks("b", *SOURCES[kind])
    run(project, "a", "b", *WHOLE)
    assert np.array_equal(pixels("out/a/masks/0.png"), IDS)
    assert np.array_equal(pixels("out/b/masks/0.png"), stripes([0, 2, 1])) and found(scan("out")) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("classes.txt", "soil\nweed\ncrop\n"),
        ("classes.txt", "0 soil\n1 weed\n2 crop\n"),
        ("_classes.csv", "Pixel Value, Class\n0, soil\n1, weed\n2, crop\n"),
        ("id2label.json", {"0": "soil", "1": "weed", "2": "crop"}),
    ],
)
def test_a_class_file_names_the_classes_of_masks(project, name, text):
    common("soil", "crop", "weed")
    masks("b", IDS)
    write(f"b/{name}", text)
    run(project, "b", *WHOLE)
    assert np.array_equal(pixels("out/masks/0.png"), stripes([0, 2, 1]))
    assert not Path("out", name).exists() or Path("out", name).read_text() == "soil\ncrop\nweed\n"


def test_a_list_without_the_background_counts_from_one_or_is_a_question(project):
    common("background", "crop", "weed")
    write("b/classes.txt", "weed\ncrop\n")
    masks("b", IDS)
    run(project, "b", *WHOLE)
    assert np.array_equal(pixels("out/masks/0.png"), stripes([0, 2, 1]))
    shutil.rmtree("out")
    masks("b", stripes([0, 1]))
    for command, ids in zip(commands(run(project, "b", *WHOLE, status=1)), ([0, 2], [2, 1]), strict=True):
        assert project.run(*command).status == 0 and np.array_equal(pixels("out/masks/0.png"), stripes(ids))
        shutil.rmtree("out")


def test_a_binary_dataset_becomes_one_class_of_several(project):
    common("background", "rust", "crack")
    masks("b", stripes([0, 255]), {"classes": ["background", "crack"]})
    assert "255 (crack) -> 2 (crack)" in run(project, "b", *WHOLE)
    assert np.array_equal(pixels("out/masks/0.png"), stripes([0, 2]))


def test_countless_values_under_a_threshold_are_renumbered(project):
    common("background", "rust", "crack")
    soft = np.random.default_rng(0).random((100, 100)).astype("float32")
    np.save(write("b/a.npy", b""), soft)
    write("b/labelguard.yaml", {"classes": ["background", "crack"], "threshold": 0.25})
    run(project, "b", "-c", "common.yaml")
    assert np.array_equal(np.load("out/a.npy"), 2 * (soft > 0.25))


def test_blended_colors_are_snapped_and_renumbered(project):
    common("soil", "crop", "weed", ignore_index=255)
    masks("b", smoothed(COLORS[scene(0)]), IN_COLOR, size=LARGE)
    run(project, "b", *WHOLE)
    assert np.mean(pixels("out/masks/0.png") == np.array([0, 2, 1])[scene(0)]) > 0.99


def test_a_color_is_mapped_to_a_class_that_the_source_lacks(project):
    common("soil", "crop", "weed", "stone")
    masks("b", np.array([*COLORS, (9, 250, 9)], "uint8")[stripes([0, 1, 2, 3])], IN_COLOR)
    assert "cannot be converted" in run(project, "b", *WHOLE, status=1)
    run(project, "b", *WHOLE, "--map", "#09fa09=stone")
    assert np.array_equal(pixels("out/masks/0.png"), stripes([0, 2, 1, 3]))


def test_each_class_keeps_its_color_in_a_palette(project):
    common("soil", "crop", "weed")
    masks("b", with_palette(IDS, COLORS), NAMED)
    run(project, "b", *WHOLE)
    assert np.array_equal(Image.open("out/masks/0.png").convert("RGB"), COLORS[IDS])


def test_ignored_pixels_stay_ignored_under_another_index(project):
    common("soil", "crop", "weed", "stone")
    masks("b", stripes([0, 1, 2, 3]), NAMED | {"ignore_index": 3})
    (command,) = commands(run(project, "b", *WHOLE, status=1))
    assert project.run(*command).status == 0
    assert np.array_equal(pixels("out/masks/0.png"), stripes([0, 2, 1, 255]))


def test_a_config_that_renumbers_takes_no_list_in_another_order(project):
    common("soil", "crop", "weed", reduce_zero_label=True, ignore_index=255)
    masks("b", IDS + 1)
    write("b/classes.txt", "soil\nweed\ncrop\n")
    assert "another order" in run(project, "b", *WHOLE, status=2)
    write("b/classes.txt", "soil\ncrop\nweed\n")
    run(project, "b", *WHOLE)
    assert np.array_equal(pixels("out/masks/0.png"), IDS + 1)


def test_nnunets_file_gets_the_configs_classes(project):
    common("background", "tumor", "liver")
    for case in range(2):
        save(f"b/labelsTr/c_{case}.nii.gz", volume([0, 1, 2]))
        save(f"b/imagesTr/c_{case}_0000.nii.gz", volume([-5, 90 + case], "int16"))
    labels = {"background": 0, "liver": 1, "tumor": 2}
    write(
        "b/dataset.json",
        {"labels": labels, "channel_names": {"0": "CT"}, "file_ending": ".nii.gz", "numTraining": 2},
    )
    run(project, "b", *WHOLE)
    assert json.loads(Path("out/dataset.json").read_text())["labels"] == {
        "background": 0,
        "tumor": 1,
        "liver": 2,
    }
    assert np.array_equal(load("out/labelsTr/c_0.nii.gz"), volume([0, 2, 1]))


def test_a_count_over_a_data_yaml_gives_a_config_that_opens(project):
    yolo("b", ["cone", "cube"])
    run(project, "b", "--n-classes", 3, "--with-images", "link")
    assert len(scan("out").classes) == 3 and os.path.isfile("out/data.yaml")


@pytest.mark.parametrize("own", ["classes.txt", "data.yaml"])
def test_a_folder_of_two_datasets_is_not_read_under_the_names_of_one(project, own):
    common("cone", "cube", "ball")
    yolo("all/a", ["cube", "cone"], own)
    yolo("all/b", ["ball"], "classes.txt")
    (command,) = commands(run(project, "all", *WHOLE, status=2))
    assert project.run(*command).status == 0
    assert box_names("out/a/labels/train/0.txt") + box_names("out/b/labels/val/4.txt") == [
        "cube",
        "cone",
        "ball",
    ]


def test_batches_with_one_class_list_each_are_one_dataset(project):
    common("cone", "cube")
    for batch in ("monday", "friday"):
        yolo(f"b/{batch}", ["cube", "cone"], "classes.txt")
    run(project, "b", "-c", "common.yaml")
    assert Path("out/friday/labels/val/4.txt").read_text().startswith("1 0.2")


def test_a_class_file_above_a_folder_of_masks_names_them(project):
    common("soil", "crop", "weed")
    masks("b", IDS)
    write("b/class_names.txt", "soil\nweed\ncrop\n")
    run(project, "b/masks", "-c", "common.yaml")
    assert np.array_equal(pixels("out/0.png"), stripes([0, 2, 1]))


@pytest.mark.parametrize(("file", "path"), [("b/cfg/cones.yaml", "b"), ("cones.yaml", "b/datasets/cones")])
def test_a_trainers_file_that_lies_apart_names_the_classes(project, file, path):
    common("cone", "cube")
    yolo("b/datasets/cones", ["cube", "cone"])
    os.remove("b/datasets/cones/data.yaml")
    write(file, "path: b/datasets/cones\ntrain: images/train\nval: images/val\nnames: [cube, cone]\n")
    run(project, path, "-c", "common.yaml")
    assert next(Path("out").rglob("4.txt")).read_text().startswith("1 0.2")


def test_labels_alone_keep_their_names_for_a_later_run(project):
    common("cube", "cone")
    yolo("b", ["cone", "cube"])
    run(project, "b", "-c", "common.yaml")
    assert project.run("fix", "out", "-c", "b/data.yaml", "--out", "back").status == 0
    assert Path("back/labels/val/4.txt").read_text() == Path("b/labels/val/4.txt").read_text()


def test_a_path_that_is_named_for_a_split_stays_in_it(project):
    common("cone")
    for root in ("a/train", "a/valid", "b"):
        write_photo(f"{root}/images/0.jpg")
        write(f"{root}/labels/0.txt", "0 .5 .5 .1 .1\n")
    run(project, "a/train", "a/valid", "b", *WHOLE)
    document = yaml.safe_load(Path("out/data.yaml").read_text())
    assert (document["train"], document["val"]) == (["a/train/images", "b/images"], "a/valid/images")


def test_a_table_of_the_old_ids_is_left_behind_and_named(project):
    common("cube", "cone")
    yolo("b", ["cone", "cube"])
    write("b/notes.json", {"categories": [{"id": 0, "name": "cone"}, {"id": 1, "name": "cube"}]})
    write("b/README.txt", "Each cone and cube was drawn by its owners.")
    assert "originals only: b/notes.json" in run(project, "b", *WHOLE)
    assert not Path("out/notes.json").exists() and Path("out/README.txt").exists()


def test_coco_files_of_other_classes_ask_for_a_config(project):
    for root in "ab":
        write_objects(root, "coco", lambda i: [(0, 2), (1, 20)])
    write("b/annotations.json", Path("b/annotations.json").read_text().replace("dog", "bird"))
    assert '["cat", "dog", "bird"]' in run(project, "a", "b", "--with-images", "link", status=2)


@pytest.mark.parametrize(
    ("here", "path"), [("b/labels", "."), ("b/labels/train", "."), ("b/images", "../labels")]
)
def test_the_names_above_hold_from_any_working_directory(project, monkeypatch, here, path):
    common("cube", "cone")
    yolo("b", ["cone", "cube"])
    top = Path.cwd()
    monkeypatch.chdir(here)
    assert project.run("fix", path, "-c", top / "common.yaml", "--out", top / "out").status == 0
    assert next((top / "out").rglob("0.txt")).read_text().startswith("1 0.2")


@pytest.mark.parametrize(("here", "path"), [("b", "VOC"), ("b/VOC", ".")])
def test_a_class_file_beside_the_dataset_holds_from_any_working_directory(project, monkeypatch, here, path):
    common("background", "tool", "line")
    masks("b/VOC", stripes([0, 1]))
    write("b/classes.txt", "background\nline\n")
    top = Path.cwd()
    monkeypatch.chdir(here)
    assert project.run("fix", path, "-c", top / "common.yaml", "--out", top / "out").status == 0
    assert np.unique(pixels(next((top / "out").rglob("0.png")))).tolist() == [0, 2]


@pytest.mark.parametrize("paths", [["a"], ["a", "b"]])
def test_labels_that_store_names_keep_their_own_exclude(project, paths):
    common("cat", "dog")
    for root in "ab":
        write_objects(root, "voc-xml", lambda i: [(0, 2), (1, 20)])
    label = sorted(Path("a").rglob("*.xml"))[0]
    write("a/labelguard.yaml", {"exclude": [f"{label.stem}.*"]})
    run(project, *paths, *WHOLE)
    assert len(list(Path("out").rglob(label.name))) == len(paths) - 1


def test_sources_that_are_read_apart_still_need_one_config(project):
    for root in "ab":
        write_objects(root, "coco", lambda i: [(0, 2), (1, 20)])
    write("a/labelguard.yaml", {"exclude": ["old"]})
    write("b/annotations.json", Path("b/annotations.json").read_text().replace("dog", "bird"))
    assert "--config common.yaml" in run(project, "a", "b", "--with-images", "link", status=2)


def test_a_table_of_boxes_with_a_renamed_class_is_named(project):
    write_objects("a", "voc-xml", lambda i: [(0, 2), (1, 20)])
    write(
        "a/boxes.csv", "filename,class\n" + "".join(f"{one.name},dog\n" for one in Path("a").rglob("*.png"))
    )
    common("cat", "animal")
    assert "class names and ids: boxes.csv" in run(project, "a", *WHOLE, "--map", "dog=animal")


def test_far_pixels_get_the_nearest_class_where_only_the_source_ignores_any(project):
    colors = np.array(smoothed(COLORS[scene(0)]))
    colors[90, 5:15] = (0, 255, 0)
    classes = [{"name": name, "color": color} for name, color in zip("abc", COLORS.tolist())]
    masks("b", colors, {"classes": classes, "ignore_index": 255}, size=LARGE)
    common("c", "b", "a")
    run(project, "b", *WHOLE)
    assert np.mean(pixels("out/masks/0.png") == 2 - scene(0)) > 0.99


def test_masks_lose_their_palette_for_a_loader_that_converts_to_gray(project):
    masks("b", with_palette(stripes([0, 1]), COLORS[:2].tolist()), {"classes": ["a", "b"]})
    common("b", "a", read_as="pillow-gray")
    run(project, "b", *WHOLE)
    assert np.array_equal(Image.open("out/masks/0.png").convert("L"), stripes([1, 0]))


def test_apply_config_stores_the_grays_that_a_palette_shows(project):
    grays = [(0, 0, 0), (2, 2, 2), (1, 1, 1)]
    masks("b", with_palette(stripes([0, 1, 2]), grays), {"n_classes": 3, "read_as": "pillow-gray"})
    run(project, "b", "--apply-config")
    assert np.array_equal(pixels("out/masks/0.png"), stripes([0, 2, 1]))
