"""`diff OLD NEW`: what counts as a change, and which changes get a warning."""

import base64
import io
import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import SIZE, VOC_SIZE, encoded, need, scratch, stripes, with_palette, write, write_photo

from labelguard._diff import masks
from labelguard._measure.helper import Helper

CLASSES = "classes: [sky, road, sidewalk, person]\nignore_index: 255\n"
SCENE = stripes([0, 1, 1, 2, 3, 255])
BAND = SCENE.size // 6


def write_masks(root="old", splits=(("train", 24), ("val", 6)), images=True):
    for split, count in splits:
        for i in range(count):
            mask = SCENE.copy()
            mask[0, : i + 1 + 30 * (split == "val")] = 255
            write(f"{root}/masks/{split}/{split}{i}.png", mask)
            if images:
                write_photo(f"{root}/images/{split}/{split}{i}.png")
    write(f"{root}/labelguard.yaml", CLASSES)


@pytest.fixture
def both():
    write_masks()
    shutil.copytree("old", "new")


def edit(paths, change):
    for path in paths:
        write(path, np.ascontiguousarray(change(np.array(Image.open(path)))))


def mapped(moves):
    table = np.arange(256, dtype="uint8")
    table[list(moves)] = list(moves.values())
    return lambda mask: table[mask]


def train(count=24):
    return [f"new/masks/train/train{i}.png" for i in range(count)]


def carry(how, stem, source="train", target="val", new_stem=None):
    for kind in ("images", "masks"):
        how(f"new/{kind}/{source}/{stem}.png", f"new/{kind}/{target}/{new_stem or stem}.png")


def diff(project, *arguments):
    return project.run("diff", "old", "new", "--format", "json", *arguments).json


def kinds(result):
    return {kind: n for kind in ("added", "removed", "changed", "moved") if (n := result["summary"][kind])}


def said(result):
    return [(one["rule"], one["message"].partition(". If that is meant")[0]) for one in result["findings"]]


def levels(result):
    return sorted({(finding["rule"], finding["severity"]) for finding in result["findings"]})


def rules(result):
    return sorted({finding["rule"] for finding in result["findings"]})


def moves(result):
    return {(one["from"], one["to"]): (one["count"], one["files"]) for one in result["transitions"]}


def test_the_same_values_in_other_bytes_are_no_change(project, both):
    first, second, third = train(3)
    write(first, Image.open(first).copy(), compress_level=0)
    write(second, with_palette(np.array(Image.open(second)), [(9, 9, 9), (1, 2, 3)]))
    write(third.replace(".png", ".tif"), np.array(Image.open(third), "int32"))
    os.remove(third)
    write("new/images/val/val0.png", Image.open("old/images/val/val0.png"), compress_level=0)
    result = diff(project)
    assert kinds(result) == {} and result["changes"] == [] and said(result) == []


def test_masks_with_the_same_bytes_are_not_decoded_for_comparing(project, both, monkeypatch):
    compared = []
    compare = masks._Comparing._edit
    monkeypatch.setattr(masks._Comparing, "_edit", lambda *pair: compared.append(1) or compare(*pair))
    edit(train(2), np.flipud)
    assert kinds(diff(project)) == {"changed": 2} and len(compared) == 2


@pytest.mark.parametrize("dies", [False, True])
def test_a_helper_compares_masks_alike(project, both, monkeypatch, dies):
    edit(train(), np.flipud)
    alone = diff(project, "--jobs", 1)
    asked = []
    ask = Helper.ask

    def watched(self, task, message):
        asked.append(task.__name__)
        if dies:
            self.start(task).kill()
        return ask(self, task, message)

    need("labelguard._rasters._unfilter")
    monkeypatch.setattr(Helper, "ask", watched)
    monkeypatch.setattr(masks._Comparing, "is_isolated", True)
    assert diff(project, "--jobs", 1)["changes"] == alone["changes"] != [] and "count_batch" in asked


def test_a_correction_is_counted_and_quiet(project, both):
    def touch_up(mask):
        mask[5:7, :5] = 2
        return mask

    edit(train(12), touch_up)
    edit(["new/masks/val/val1.png"], mapped({3: 2}))
    result = diff(project, "--strict")
    assert result["ok"] and said(result) == []
    assert moves(result) == {(1, 2): (120, 12), (3, 2): (BAND, 1)}
    assert result["changes"][0] == {"path": train()[0], "change": "changed", "split": "train", "count": 10}


def test_masks_that_were_shifted_are_changes_and_no_relabeling(project, both):
    edit(train(), lambda mask: np.roll(mask, 6, axis=0))
    result = diff(project)
    assert kinds(result) == {"changed": 24} and said(result) == []


@pytest.mark.parametrize(
    ("table", "sentences"),
    [
        ({1: 2, 2: 1}, ["road and sidewalk changed places in 12 masks"]),
        ({3: 255}, ["person became ignored in 12 masks"]),
        ({2: 1, 3: 1}, ["sidewalk, person became road in 12 masks"]),
    ],
)
def test_one_mapping_gets_one_sentence(project, both, table, sentences):
    edit(train(12), mapped(table))
    result = diff(project)
    assert not result["ok"] and said(result) == [("bulk-relabel", sentence) for sentence in sentences]
    assert diff(project, *result["findings"][0]["message"].split("`")[1].split())["ok"]


MERGED = {3: 2}
SWAPPED = {1: 2, 2: 1}


@pytest.mark.parametrize(
    ("table", "classes", "expected"),
    [
        (SWAPPED, "sky, sidewalk, road, person", [("bulk-relabel", "warning")]),
        (SWAPPED, "heaven, road, sidewalk, person", [("bulk-relabel", "error")]),
        (SWAPPED, "sky, road, sidewalk, person, car", [("bulk-relabel", "error")]),
        (MERGED, "sky, road, sidewalk", [("bulk-relabel", "warning"), ("class-lost", "warning")]),
        (MERGED, "sky, road, sidewalk, person", [("bulk-relabel", "error"), ("class-lost", "error")]),
        (
            {3: 0},
            "sky, road, person, sidewalk",
            [("bulk-relabel", "error"), ("bulk-relabel", "warning"), ("class-lost", "error")],
        ),
    ],
)
def test_only_a_change_to_those_classes_in_the_class_map_excuses(project, both, table, classes, expected):
    edit(Path("new/masks").rglob("*.png"), mapped(table))
    write("new/labelguard.yaml", f"classes: [{classes}]\nignore_index: 255\nrules: {{unused-class: off}}\n")
    assert levels(diff(project)) == expected


def test_a_repair_of_illegal_values_passes(project):
    for i in range(10):
        write(f"old/{i}.png", stripes([0, 255]))
        write(f"new/{i}.png", stripes([0, 1]))
    assert levels(diff(project, "--n-classes", 2)) == [("bulk-relabel", "warning")]


def test_ids_that_all_rose_get_one_sentence(project):
    for i in range(10):
        write(f"old/{i}.png", stripes(range(6)))
        write(f"new/{i}.png", stripes(range(1, 7)))
    messages = dict(said(diff(project, "--n-classes", 7)))
    assert messages["bulk-relabel"].startswith("class ids rose by 1 in 10 masks: class 0 became class 1")


def test_a_class_that_was_painted_over_with_several_others(project, both):
    def paint_over(mask):
        mask[16:18], mask[18:20] = 2, 0
        return mask

    edit(train(12), paint_over)
    assert said(diff(project)) == [("bulk-relabel", "person became other classes in 12 masks")]


def test_a_swap_is_seen_through_a_change_of_size(project, both):
    edit(train(), lambda mask: mapped({1: 2, 2: 1})(mask).repeat(2, 0).repeat(2, 1))
    result = diff(project, "--set", "rules={size-mismatch: off}")
    assert said(result) == [("bulk-relabel", "road and sidewalk changed places in 24 masks")]
    assert result["changes"][0]["note"] == "was 40x24, is 80x48" and result["transitions"] == []


def test_a_class_lost_from_one_split(project, both):
    edit(Path("new/masks/val").iterdir(), mapped({3: 255}))
    assert ("class-lost", "person (960 pixels) is gone from val") in said(diff(project))


def test_a_class_nearly_lost_from_the_dataset(project, both):
    edit([*train(23), *Path("new/masks/val").iterdir()], mapped({3: 0}))
    lost = [message for rule, message in said(diff(project)) if rule == "class-lost"]
    assert lost == ["person (160 of 4,800 pixels left) is nearly gone from the dataset"]


def test_moved_copied_renamed_and_removed_samples(project, both):
    carry(os.rename, "train0")
    carry(shutil.copy, "train1", new_stem="under-another-name")
    carry(os.rename, "train2", target="train", new_stem="renamed")
    carry(lambda path, _: os.remove(path), "train3")
    result = diff(project)
    assert kinds(result) == {"added": 1, "removed": 1, "moved": 2}
    assert [message.partition(":")[0] for _, message in said(result)] == [
        "1 sample was copied from train to val",
        "1 sample moved from train to val",
    ]
    moved = {one["path"]: one["from"] for one in result["changes"] if one["change"] == "moved"}
    assert moved == {
        "new/masks/train/renamed.png": "old/masks/train/train2.png",
        "new/masks/val/train0.png": "old/masks/train/train0.png",
    }


def test_a_sample_that_moved_is_still_compared(project, both):
    carry(os.rename, "train0")
    edit(["new/masks/val/train0.png"], mapped({3: 2}))
    result = diff(project)
    assert kinds(result) == {"changed": 1, "moved": 1} and result["changes"][0]["count"] == BAND


def test_files_that_were_numbered_afresh_have_only_moved(project, both):
    carry(lambda path, _: os.remove(path), "train0")
    for i in range(1, 24):
        carry(os.rename, f"train{i}", target="train", new_stem=f"train{i - 1}")
    result = diff(project)
    assert kinds(result) == {"removed": 1, "moved": 23} and said(result) == []


def test_a_split_that_lists_give(project):
    for root, in_val in (("old", 2), ("new", 3)):
        for i in range(8):
            write(f"{root}/SegmentationClass/{i}.png", SCENE)
            write(f"{root}/JPEGImages/{i}.png", np.full((*SIZE, 3), i, "uint8"))
        write(f"{root}/ImageSets/Segmentation/val.txt", "\n".join(map(str, range(in_val))))
        write(f"{root}/ImageSets/Segmentation/train.txt", "\n".join(map(str, range(in_val, 8))))
        write(f"{root}/labelguard.yaml", CLASSES)
    result = diff(project)
    assert kinds(result) == {"moved": 1} and rules(result) == ["split-change"]


def test_masks_without_images_move_and_are_copied_by_name(project):
    write_masks(images=False)
    shutil.copytree("old", "new")
    os.rename("new/masks/train/train0.png", "new/masks/val/train0.png")
    shutil.copy("new/masks/train/train1.png", "new/masks/val/train1.png")
    shutil.copy("new/masks/train/train2.png", "new/masks/val/only-equal.png")
    result = diff(project)
    assert kinds(result) == {"added": 2, "moved": 1}
    assert [one["path"] for one in result["changes"] if "copy_of" in one] == ["new/masks/val/train1.png"]


def test_many_removed_samples_get_a_warning(project, both):
    for i in range(12):
        carry(lambda path, _: os.remove(path), f"train{i}")
    assert said(diff(project)) == [("bulk-removal", "12 of the 24 samples of train were removed (50%)")]


def test_a_replaced_image_is_a_change(project, both):
    edit(["new/images/train/train0.png"], np.fliplr)
    (change,) = diff(project)["changes"]
    assert (change["change"], change["count"], change["image_change"]) == ("changed", 0, "replaced")


def test_a_changed_remap_changes_labels_whose_bytes_are_the_same(project, both):
    write("new/labelguard.yaml", CLASSES + "remap: {1: 2, 2: 1}\n")
    result = diff(project)
    assert moves(result) == {(1, 2): (60 * BAND, 30), (2, 1): (30 * BAND, 30)}
    assert rules(result) == ["bulk-relabel"]
    assert result["config"][0] == {"setting": "remap of 1", "from": "none", "to": "2"}


def test_labels_and_config_that_change_in_step_are_no_change(project, both):
    edit(Path("new/masks").rglob("*.png"), mapped({255: 9, 3: 7}))
    write("new/labelguard.yaml", CLASSES.replace("255", "9") + "remap: {7: 3}\n")
    result = diff(project)
    assert kinds(result) == {} and said(result) == []


def test_names_that_change_places_over_the_same_labels(project, both):
    write("new/labelguard.yaml", CLASSES.replace("road, sidewalk", "sidewalk, road"))
    ((rule, message),) = said(diff(project))
    assert rule == "bulk-relabel" and "1 was road and is sidewalk" in message
    assert levels(diff(project)) == [("bulk-relabel", "error")]


def test_names_that_change_places_over_other_samples_are_a_warning(project, both):
    write("new/labelguard.yaml", CLASSES.replace("road, sidewalk", "sidewalk, road"))
    for i in range(24):
        carry(lambda path, _: os.remove(path), f"train{i}")
        write(f"new/masks/train/other{i}.png", np.roll(SCENE, i))
        write_photo(f"new/images/train/other{i}.png")
    assert levels(diff(project)) == [("bulk-relabel", "warning"), ("bulk-removal", "warning")]


def test_a_renamed_class_is_not_lost(project, both):
    write("new/labelguard.yaml", CLASSES.replace("person", "pedestrian"))
    result = diff(project)
    assert said(result) == [] and result["config"] == [
        {"setting": "class 3", "from": "person", "to": "pedestrian"}
    ]


def test_only_new_faults_fail_also_when_an_old_one_moves_or_grows(project):
    write_masks()
    edit(["old/masks/train/train0.png", "old/masks/train/train1.png"], mapped({3: 77}))
    shutil.copytree("old", "new")
    carry(os.rename, "train0", target="train", new_stem="renamed")
    result = diff(project)
    assert result["ok"] and "2 findings that the old version has too" in result["inputs"]["notes"][-1]
    edit(train(2)[1:], mapped({2: 77}))
    assert [(one["rule"], one["path"]) for one in diff(project)["findings"]] == [("out-of-range", train()[1])]


def test_a_known_warning_that_becomes_an_error_is_new(project, both):
    for root in ("old", "new"):
        os.remove(f"{root}/images/train/train0.png")
    assert diff(project)["ok"]
    write("new/labelguard.yaml", CLASSES + "rules: {orphan-label: error}\n")
    assert not diff(project)["ok"]


def test_a_changed_label_that_cannot_be_read_is_no_pass(project, both):
    write("old/masks/train/train0.png", b"one thing")
    write("new/masks/train/train0.png", b"another thing")
    result = diff(project)
    assert rules(result) == ["unreadable"] and result["changes"][0]["count"] is None


def test_the_data_file_of_a_detached_header_is_compared(project):
    for root, values in (("old", [0, 1]), ("new", [1, 0])):
        header = "NDims = 2\nDimSize = 40 24\nElementType = MET_UCHAR\nElementDataFile = b.raw\n"
        write(f"{root}/masks/b.mhd", header)
        write(f"{root}/masks/b.raw", stripes(values).tobytes())
    assert diff(project, "--n-classes", 2)["changes"][0]["count"] == SCENE.size


def test_rows_of_shards_are_compared(project):
    pyarrow, parquet = need("pyarrow"), need("pyarrow.parquet")
    photos = [encoded(np.full((*SIZE, 3), i, "uint8")) for i in range(4)]
    for root, last in (("old", SCENE), ("new", mapped({3: 2})(SCENE))):
        masks = [encoded(SCENE)] * 3 + [encoded(last)]
        cells = {"image": photos, "mask": masks}
        table = pyarrow.table({name: [{"bytes": one} for one in column] for name, column in cells.items()})
        parquet.write_table(table, write(f"{root}/train-00000-of-00001.parquet", b""))
        write(f"{root}/labelguard.yaml", CLASSES)
    assert moves(diff(project)) == {(3, 2): (BAND, 1)}


@given(st.integers(0, 2**32), st.sampled_from(["uint8", "int16", "float32"]), st.integers(1, 3))
def test_transitions_equal_a_plain_count(project, seed, dtype, depth):
    random = np.random.default_rng(seed)
    before, after = random.integers(0, 4, (2, depth, 5, 7)).astype(dtype)
    after = np.asfortranarray(np.where(random.random(before.shape) < 0.5, before, after))
    with scratch():
        np.save(write("old/a.npy", b""), before)
        np.save(write("new/a.npy", b""), after)
        result = diff(project, "--n-classes", 4, "--set", "channel_axis=none", "--no-cache")
    pairs = Counter(zip(before.ravel().tolist(), after.ravel().tolist()))
    assert moves(result) == {pair: (count, 1) for pair, count in pairs.items() if pair[0] != pair[1]}


def write_objects(root, label_format, objects_of):
    """Twelve images. Each object is a class and the left side of its box."""
    names = ["cat", "dog"]
    images, annotations = [], []
    for i in range(12):
        write(f"{root}/images/{i}.png", np.full((*SIZE, 3), i, "uint8"))
        objects = objects_of(i)
        images.append({"id": i + 1, "file_name": f"{i}.png", "width": 40, "height": 24})
        for class_id, left in objects:
            box = {"bbox": [left, 2, 8, 8], "area": 64, "iscrowd": 0}
            annotations.append(
                {"id": len(annotations) + 1, "image_id": i + 1, "category_id": class_id + 1, **box}
            )
        if label_format == "yolo":
            write(f"{root}/labels/{i}.txt", "".join(f"{c} {(x + 4) / 40} .25 .2 .3\n" for c, x in objects))
        elif label_format == "voc-xml":
            box = "<bndbox><xmin>{}</xmin><ymin>2</ymin><xmax>{}</xmax><ymax>10</ymax></bndbox>"
            body = "".join(
                f"<object><name>{names[c]}</name>{box.format(x, x + 8)}</object>" for c, x in objects
            )
            write(
                f"{root}/Annotations/{i}.xml",
                f"<annotation><filename>{i}.png</filename>{VOC_SIZE}{body}</annotation>",
            )
        elif label_format == "labelme":
            shapes = [
                {"label": names[c], "shape_type": "rectangle", "points": [[x, 2], [x + 8, 10]]}
                for c, x in objects
            ]
            write(f"{root}/images/{i}.json", {"shapes": shapes, "imagePath": f"{i}.png", "imageData": None})
    if label_format == "coco":
        categories = [{"id": i + 1, "name": name} for i, name in enumerate(names)]
        write(
            f"{root}/annotations.json",
            {"images": images, "annotations": annotations, "categories": categories},
        )
    if label_format == "yolo":
        write(f"{root}/classes.txt", "\n".join(names))


@pytest.mark.parametrize("label_format", ["yolo", "coco", "voc-xml", "labelme"])
class TestObjects:
    @pytest.fixture(autouse=True)
    def old(self, label_format):
        write_objects("old", label_format, lambda i: [(0, 2), (1, 20)])

    def test_another_order_is_no_change(self, project, label_format):
        write_objects("new", label_format, lambda i: [(1, 20), (0, 2)])
        assert kinds(diff(project)) == {}

    def test_a_swap_is_seen_although_the_boxes_were_rounded(self, project, label_format):
        write_objects("new", label_format, lambda i: [(1, 2.01), (0, 20)])
        result = diff(project)
        assert moves(result) == {(0, 1): (12, 12), (1, 0): (12, 12)}
        assert said(result)[0][1].startswith("cat and dog changed places in 12 ") and len(said(result)) == 1

    def test_corrections_are_counted_and_quiet(self, project, label_format):
        edited = {0: [(0, 3), (1, 20)], 1: [(0, 2)], 2: [(0, 2), (1, 20), (1, 30)]}
        write_objects("new", label_format, lambda i: edited.get(i, [(0, 2), (1, 20)]))
        result = diff(project)
        assert [one["count"] for one in result["changes"]] == [1, 1, 1] and said(result) == []
        assert moves(result) == {(1, None): (1, 1), (None, 1): (1, 1)}

    def test_a_lost_class_shifts_no_other(self, project, label_format):
        write_objects("new", label_format, lambda i: [(1, 20)])
        result = diff(project)
        assert moves(result) == {(0, None): (12, 12)}
        assert ("class-lost", "cat (12 objects) is gone from the dataset") in said(result)

    def test_the_page_shows_before_after_and_the_difference(self, project, label_format):
        write_objects("new", label_format, lambda i: [(0, 2), (1, 20 + 9 * (i == 3))])
        page = project.run("diff", "old", "new", "--format", "html").out
        assert page.count("<img") == 3 and "The difference" in page


def test_keypoints_crowds_and_outlines_count(project):
    write_objects("old", "coco", lambda i: [(0, 2), (1, 20)])
    shutil.copytree("old", "new")
    document = json.loads(Path("new/annotations.json").read_text())
    document["annotations"][0]["iscrowd"] = 1
    document["annotations"][2]["segmentation"] = [[2, 2, 10, 2, 10, 10]]
    document["annotations"][4]["keypoints"] = [3, 3, 2]
    write("new/annotations.json", document)
    assert [one["image"] for one in diff(project)["changes"]] == ["0.png", "1.png", "2.png"]


def test_a_deleted_yolo_label_turns_its_image_into_a_background(project):
    write_objects("old", "yolo", lambda i: [(0, 2), (1, 20)])
    shutil.copytree("old", "new")
    os.remove("new/labels/3.txt")
    result = diff(project)
    assert kinds(result) == {"changed": 1} and moves(result) == {(0, None): (1, 1), (1, None): (1, 1)}


def test_the_picture_of_the_difference_marks_the_changed_pixels(project, both):
    edit(train(1), mapped({3: 2}))
    page = project.run("diff", "old", "new", "--format", "html").out
    (encoded_picture,) = re.findall(r'alt="The difference" src="[^,]*,([^"]*)"', page)
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(encoded_picture))), int)
    is_red = (pixels[..., 0] - pixels[..., 1] > 150).all(axis=1)
    assert np.flatnonzero(is_red)[[0, -1]].tolist() == [len(is_red) * 4 // 6, len(is_red) * 5 // 6 - 1]


def test_names_stay_text_in_every_format(project, both):
    name = "<img src=x>```\x1b[31m ##[error]"
    for root in ("old", "new"):
        write(f"{root}/labelguard.yaml", {"classes": ["sky", name, "::error::b", "c"], "ignore_index": 255})
    edit(train(), mapped({1: 2, 2: 1}))
    outputs = {
        one: project.run("diff", "old", "new", "--format", one).out for one in ("text", "markdown", "html")
    }
    for text in outputs.values():
        assert "\x1b" not in text and "##[" not in text
    assert not any(line.strip().startswith("::") for line in outputs["text"].splitlines())
    assert "<img src=x>" not in outputs["html"]
    tokens = need("markdown_it").MarkdownIt().parse(outputs["markdown"])
    assert all(token.type == "fence" for token in tokens if "<img" in token.content)


def test_what_cannot_be_compared_is_no_pass(project, both):
    write_objects("boxes", "yolo", lambda i: [(0, 2)])
    os.mkdir("empty")
    for arguments, words in [
        (["old"], "labelguard diff OLD NEW"),
        (["nowhere", "new"], "nowhere does not exist"),
        (["empty", "new"], "no labels found under empty"),
        (["boxes", "new"], "the old labels are yolo and the new ones are masks"),
        (["old", "new", "--report", "json=old/labelguard.yaml"], "will not be overwritten"),
    ]:
        outcome = project.run("diff", *arguments)
        assert outcome.status == 2 and words in outcome.err


def test_the_same_image_under_one_name_is_a_leak_without_deep(project):
    write_masks("new")
    carry(shutil.copy, "train0")
    shutil.copy("new/masks/train/train1.png", "new/masks/val/train1.png")
    write_photo("new/images/val/train1.png")
    for split in ("train", "val"):
        write(f"new/images/{split}/blank.png", np.zeros((*SIZE, 3), "uint8"))
        write(f"new/masks/{split}/blank.png", SCENE)
    for flags in ([], ["--deep"]):
        findings = project.run("scan", "new", "--format", "json", *flags).json["findings"]
        assert [one["path"] for one in findings if one["rule"] == "split-leak"] == [
            "new/images/val/train0.png"
        ]


def write_lists(root, **splits):
    for i in range(40):
        write(f"{root}/SegmentationClass/{i}.png", SCENE)
        write(f"{root}/JPEGImages/{i}.png", np.full((*SIZE, 3), i, "uint8"))
    for split, numbers in splits.items():
        write(f"{root}/ImageSets/Segmentation/{split}.txt", "\n".join(map(str, numbers)))
    write(f"{root}/labelguard.yaml", CLASSES)


def test_samples_that_a_list_no_longer_names_are_lost(project):
    write_lists("old", train=range(30), val=range(30, 40))
    write_lists("new", train=range(15), val=range(30, 40))
    assert said(diff(project)) == [
        ("bulk-removal", "15 of the 30 samples of train are in no split any more (50%)")
    ]


def test_a_test_image_in_the_list_that_joins_train_and_val(project):
    write_lists("old", train=range(20), val=range(20, 30), trainval=range(30), test=range(30, 40))
    write_lists("new", train=range(20), val=range(20, 30), trainval=range(31), test=range(30, 40))
    assert said(diff(project)) == [("split-leak", "is listed in both test and trainval")]


def test_a_pair_that_was_copied_over_one_of_another_split(project, both):
    carry(shutil.copy, "train0", new_stem="val0")
    assert said(diff(project)) == [
        ("split-change", "1 sample was copied from train to val: new/masks/val/val0.png")
    ]


def test_lost_images_and_blanked_masks(project, both):
    shutil.rmtree("new/images")
    edit(train(5), np.zeros_like)
    assert [message for _, message in said(diff(project))] == [
        "24 of the 24 samples of train lost their images (100%)",
        "6 of the 6 samples of val lost their images (100%)",
        "5 masks showed something and are blank now, such as new/masks/train/train0.png",
    ]


def test_losing_every_image_is_an_error(project, both):
    shutil.rmtree("new/images")
    assert levels(diff(project)) == [("bulk-removal", "error")]
    assert diff(project, "--set", "rules.bulk-removal=warning")["ok"]


def test_a_split_that_is_spelled_otherwise_is_quiet(project, both):
    for kind in ("images", "masks"):
        os.rename(f"new/{kind}/val", f"new/{kind}/valid")
    assert said(diff(project)) == []


def test_a_renumbering_of_classes_that_are_all_rare(project):
    for i in range(8):
        write(f"old/{i}.png", stripes([0, i + 1]))
        write(f"new/{i}.png", stripes([0, 8 - i]))
    assert rules(diff(project, "--n-classes", 9)) == ["bulk-relabel"]


def edited_coco(change):
    write_objects("old", "coco", lambda i: [(0, 2), (1, 20)])
    document = json.loads(Path("old/annotations.json").read_text())
    for annotation in document["annotations"]:
        left = annotation["bbox"][0]
        annotation["segmentation"] = [[left, 2, left + 8, 2, left + 8, 10]]
    write("old/annotations.json", document)
    shutil.copytree("old", "new")
    for annotation in document["annotations"]:
        change(annotation)
    write("new/annotations.json", document)


def test_a_class_that_is_marked_as_crowds_everywhere(project):
    edited_coco(lambda annotation: annotation.update(iscrowd=int(annotation["category_id"] == 1)))
    assert said(diff(project)) == [("bulk-relabel", "cat became ignored in 12 images")]


def test_outlines_that_were_all_deleted(project):
    edited_coco(lambda annotation: annotation.pop("segmentation"))
    assert said(diff(project)) == [
        ("bulk-removal", "24 objects in 12 images lost their outlines, and are only boxes now")
    ]


def test_rounding_is_no_change_and_a_shift_is_measured(project):
    write_objects("old", "yolo", lambda i: [(0, 2), (1, 20)])
    write_objects("new", "yolo", lambda i: [(0, 2.001), (1, 20 + (i == 3))])
    (change,) = diff(project)["changes"]
    assert change["note"] == "1 moved or resized, by up to 2.50% of the image"


def test_an_export_with_new_hashes_and_images_is_still_compared(project):
    for root, ids in (("old", "01"), ("new", "10")):
        for i in range(12):
            write_photo(f"{root}/images/{i}_jpg.rf.{root}.jpg")
            write(f"{root}/labels/{i}_jpg.rf.{root}.txt", f"{ids[0]} .2 .2 .1 .1\n{ids[1]} .6 .6 .1 .1\n")
    assert rules(diff(project, "--n-classes", 2)) == ["bulk-relabel"]


def test_old_faults_stay_old_under_another_file_type_or_class_name(project):
    write_masks()
    os.remove("old/images/val/val0.png")
    shutil.copytree("old", "new")
    write("new/masks/val/val0.tif", Image.open("old/masks/val/val0.png"))
    os.remove("new/masks/val/val0.png")
    assert said(diff(project)) == []
    box = "<bndbox><xmin>5</xmin><ymin>2</ymin><xmax>5</xmax><ymax>9</ymax></bndbox>"
    for name in ("RBC", "rbc"):
        write(f"{name}/a.xml", f"<annotation><object><name>{name}</name>{box}</object></annotation>")
    assert project.run("diff", "RBC", "rbc").status == 0


def test_classes_that_changed_places_in_one_small_split(project, both):
    edit(Path("new/masks/val").iterdir(), mapped({1: 2, 2: 1}))
    assert [rule for rule, _ in said(diff(project))] == ["bulk-relabel"]


def test_an_exclusion_that_applies_to_both_versions_is_named(project, both):
    write("shared.yaml", CLASSES + "exclude: [train]\n")
    assert "what it excludes is not compared" in json.dumps(diff(project, "--config", "shared.yaml"))
