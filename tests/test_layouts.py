import os

import pytest
from PIL import Image
from support import SIZE, found, stripes, with_palette, write, write_pair, write_pairs, write_photo

from labelguard import ScanError, scan

MASK = stripes([0, 1])


def build(image, mask, stems=("1", "10", "a b.v2"), splits=("train", "val")):
    """Each sample has a size of its own, so that a wrong pairing shows as a finding."""
    for i, (split, stem) in enumerate((split, stem) for split in splits for stem in stems):
        size = (10 + i, 12)
        write_photo("data/" + image.format(split=split, id=stem), size)
        write("data/" + mask.format(split=split, id=stem), with_palette(stripes([0, 1], size=size), range(6)))


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("images/{split}/{id}.jpg", "masks/{split}/{id}.png"),
        ("{split}/images/{id}.png", "{split}/labels/{id}.png"),
        ("{split}_images/{id}.jpg", "{split}_masks/{id}_mask.gif"),
        ("img_dir/{split}/{id}.JPG", "ann_dir/{split}/{id}.PNG"),
        ("{split}/{id}.png", "{split}annot/{id}.png"),
        ("{split}/{id}.jpg", "{split}/{id}_mask.png"),
        ("{split}/{id}.jpg", "{split}/{id}.png"),
        ("{split}/{id}_sat.jpg", "{split}/{id}_mask.png"),
        ("{split}/Images/img_{id}.tif", "{split}/GroundTruth/mask_{id}.tif"),
        ("{split}/{id}/image.png", "{split}/{id}/label.png"),
        ("set/v1/{split}/rgb/{id}.png", "set/v1/{split}/gt/{id}.png"),
        ("{split}/photos/{id}.jpg", "{split}/stuff/{id}.png"),
        ("{split}/images/{id}_pre.png", "{split}/targets/{id}_roads.png"),
        ("images/{split}/x/{id}.jpg", "annotations/{split}/x/{id}.bmp"),
    ],
)
def test_usual_layouts_pair_without_a_config(image, mask):
    build(image, mask)
    report = scan("data", n_classes=2)
    assert found(report) == [] and (report.summary.labels, report.summary.images) == (6, 6)
    os.remove("data/" + mask.format(split="val", id="10"))
    assert [f.rule for f in scan("data", n_classes=2).findings] == ["missing-label"]


def test_patterns_pair_by_their_captures():
    build("{split}/cam/{id}-c.png", "{split}/cam/x{id}.png")
    write("data/train/cam/depth.png", stripes([9]))
    report = scan("data", n_classes=2, images="{split}/*/{id}-c.png", labels="{split}/**/x{id}.png")
    assert found(report) == [] and report.summary.labels == 6
    assert "depth.png" in str(report)


def test_pairing_faults():
    write_pairs(MASK)
    write_photo("data/images/alone.jpg")
    write("data/masks/orphan.png", MASK)
    write("data/masks/s0.bmp", MASK)
    write_photo("data/images/s1.png")
    write_pair("turned", MASK.T.copy())
    assert found(scan("data", n_classes=2)) == [
        ("ambiguous-pair", "s0.jpg"),
        ("ambiguous-pair", "s1.png"),
        ("missing-label", "alone.jpg"),
        ("orphan-label", "orphan.png"),
        ("size-mismatch", "turned.png"),
    ]


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp"])
def test_a_label_may_fit_the_rotated_image(extension):
    exif = Image.Exif()
    exif[274] = 8
    write("data/masks/a.png", MASK)
    write_photo(f"data/images/a.{extension}", SIZE[::-1], exif=exif)
    assert found(scan("data", n_classes=2)) == [("exif-rotation", f"a.{extension}")]


def test_only_an_unlabeled_split_may_lack_its_label_folder():
    build("{split}/images/{id}.jpg", "{split}/masks/{id}.png", stems=["a"], splits=["train"])
    write_photo("data/test/images/b.jpg")
    write_photo("data/val/images/c.jpg")
    assert found(scan("data", n_classes=2)) == [("missing-label", "c.jpg")]
    assert found(scan("data", n_classes=2, unlabeled_splits=["val"])) == [("missing-label", "b.jpg")]


def test_junk_is_one_finding_and_never_a_sample():
    write_pairs(MASK)
    for name in ("masks/._s0.png", "images/Thumbs.db", "masks/.ipynb_checkpoints/s0-checkpoint.png"):
        write(f"data/{name}", b"junk")
    report = scan("data", n_classes=2)
    assert found(report) == [("junk-file", "")] and "3 junk files" in report.findings[0].message


@pytest.mark.parametrize(
    "pattern", ["masks/bad.png", "images/bad.jpg", "bad.*", "data/masks/bad.png", "**/bad.png"]
)
def test_exclude_drops_both_halves(pattern):
    write_pairs(MASK)
    write_pair("bad", stripes([9]))
    report = scan("data", n_classes=2, exclude=[pattern])
    assert found(report) == [] and (report.summary.labels, report.summary.images) == (4, 4)


@pytest.mark.parametrize(
    "text",
    [
        b"s0\nalone\ngone\n",
        b"\xef\xbb\xbfs0.jpg\r\n alone.jpg \r\ngone.jpg",
        "s0\ralone\rgone\r".encode("utf-16"),
        b"/old/images/s0.jpg /old/masks/s0.png\n\\old\\images\\alone.jpg \\old\\masks\\alone.png\ngone.jpg x",
        b'"s0",1\n"alone",1\n"gone",1\n',
    ],
)
def test_lists_say_which_samples_need_a_label(text):
    write_pairs(MASK)
    write_photo("data/images/alone.jpg")
    write_photo("data/images/unlisted.jpg")
    write("data/train.txt", text)
    report = scan("data", n_classes=2, lists=["train.txt"])
    assert found(report) == [("missing-file", "train.txt"), ("missing-label", "alone.jpg")]
    assert report.findings[1].line == 3


def test_two_equal_readings_ask_for_a_choice():
    write_pairs(MASK)
    for i in range(4):
        write(f"data/labels/s{i}.png", MASK)
    with pytest.raises(ScanError, match=r"(?s)--labels labels\n.*--labels masks\n"):
        scan("data", n_classes=2)
    assert scan("data", n_classes=2, labels="masks").ok


def test_linked_folders_are_followed():
    write("store/a.png", stripes([0, 7]))
    write_photo("data/images/a.jpg")
    os.symlink("../store", "data/masks")
    assert [f.path for f in scan("data", n_classes=2).findings] == ["data/masks/a.png"]


def test_files_and_overlapping_paths():
    write_pairs(stripes([0]))
    assert found(scan(["data/masks/s0.png", "data/masks/s1.png"], n_classes=2)) == []
    assert scan(["data", "data/masks", "data/masks/s0.png"], n_classes=2).summary.labels == 4


@pytest.mark.parametrize(
    ("files", "settings", "said"),
    [
        ({"notes.md": b"x"}, {}, "no labels found under data"),
        ({"images/a.jpg": MASK}, {}, "no labels found"),
        ({"a.jpg": MASK, "a.json": {"segments_info": []}}, {}, "COCO panoptic"),
        ({"masks/a.png": MASK}, {"labels": "mask"}, "Did you mean `masks`"),
        ({"masks/a.png": MASK}, {"images": "photos"}, "photos"),
        ({"masks/a.png": MASK}, {"exclude": ["*.png"]}, "`exclude` dropped 1 file"),
    ],
)
def test_nothing_to_check_is_never_a_pass(files, settings, said):
    for name, content in files.items():
        write(f"data/{name}", content)
    with pytest.raises(ScanError, match=said):
        scan("data", n_classes=2, **settings)
