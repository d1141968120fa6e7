"""Each preset on a small copy of its dataset's own layout, with the test split and sibling files."""

import pytest
from support import VOC_SIZE, found, stripes, with_palette, write, write_photo

from labelguard import scan
from labelguard._config.loading import load_preset
from labelguard._config.presets import preset_names, preset_text

RAW_CITYSCAPES = range(34)
UNUSED_IN_COCO = {11, 25, 28, 29, 44, 65, 67, 68, 70, 82, 90}
RAW_COCO_STUFF = [*(i for i in range(182) if i not in UNUSED_IN_COCO), 255]
COLOR = stripes([(128, 64, 128), (0, 0, 142)])
INSTANCES = stripes([7, 26001], "uint16")


def cityscapes(train_ids):
    for split in ("train", "val", "test"):
        stem = f"{split}/town/town_{split}_000019"
        write_photo(f"data/leftImg8bit/{stem}_leftImg8bit.png")
        kinds = {"color": COLOR, "instanceIds": INSTANCES, "labelIds": stripes(RAW_CITYSCAPES)}
        kinds["labelTrainIds"] = stripes(train_ids)
        if split == "test":
            kinds |= {"labelIds": stripes([0, 1, 3]), "labelTrainIds": stripes(train_ids[-1:])}
        for kind, mask in kinds.items():
            write(f"data/gtFine/{stem}_gtFine_{kind}.png", mask)
        write(f"data/gtFine/{stem}_gtFine_polygons.json", {"imgHeight": 24, "objects": []})
    write_photo("data/leftImg8bit/train_extra/spa/spa_0_000019_leftImg8bit.png")
    return 3


def idd():
    for split in ("train", "val", "test"):
        write_photo(f"data/leftImg8bit/{split}/7/0042_leftImg8bit.png")
    for split in ("train", "val"):
        stem = f"data/gtFine/{split}/7/0042_gtFine"
        write(f"{stem}_labellevel3Ids.png", stripes([*range(26), 255]))
        for kind in ("labelids", "labelcsIds", "labelcsTrainIds", "labellevel1Ids", "labellevel4Ids"):
            write(f"{stem}_{kind}.png", stripes([0, 39]))
        write(f"{stem}_labelColors.png", COLOR)
    return 2


def voc():
    base = "data/VOCdevkit/VOC2012"
    for stem in ("2007_1", "2007_2", "2008_boxes"):
        write_photo(f"{base}/JPEGImages/{stem}.jpg")
        write(f"{base}/Annotations/{stem}.xml", f"<annotation>{VOC_SIZE}</annotation>")
    for split, stem in (("train", "2007_1"), ("val", "2007_2")):
        write(f"{base}/SegmentationClass/{stem}.png", with_palette(stripes([*range(21), 255]), range(66)))
        write(f"{base}/SegmentationObject/{stem}.png", with_palette(stripes([0, 38]), range(120)))
        write(f"{base}/ImageSets/Segmentation/{split}.txt", stem + "\n")
    write(f"{base}/ImageSets/Segmentation/trainval.txt", "2007_1\n2007_2\n")
    return 2


def simple(image, masks, splits, unlabeled):
    for split in splits:
        write_photo("data/" + image.format(split))
        for mask, content in masks.items():
            write("data/" + mask.format(split), content if hasattr(content, "shape") else stripes(content))
    write_photo("data/" + image.format(unlabeled))
    return len(splits)


def coco_stuff():
    masks = {
        "annotations/{}2017/09.png": RAW_COCO_STUFF,
        "annotations/{}2017/09_labelTrainIds.png": [*range(171), 255],
    }
    return simple("images/{}2017/09.jpg", masks, ["train", "val"], "test")


def mapillary():
    masks = {"{}/v1.2/labels/x-Y.png": range(66), "{}/v2.0/labels/x-Y.png": range(124)}
    for version in ("v1.2", "v2.0"):
        masks |= {f"{{}}/{version}/instances/x-Y.png": INSTANCES, f"{{}}/{version}/panoptic/x-Y.png": COLOR}
    return simple("{}/images/x-Y.jpg", masks, ["training", "validation"], "testing")


def coco():
    names = [info.name for info in load_preset("coco").classes.values()]
    categories = [{"id": i + 1, "name": name} for i, name in zip(RAW_COCO_STUFF, names)]
    ids = [category["id"] for category in categories]
    boxes = [{"id": i, "category_id": i, "image_id": 9, "bbox": [i % 10, i // 10, 5, 5]} for i in ids]
    boxes = [box | {"area": 25, "iscrowd": 0} for box in boxes]
    for split in ("train", "val", "test"):
        write_photo(f"data/{split}2017/{split}9.jpg")
        images = {"images": [{"id": 9, "file_name": f"{split}9.jpg", "width": 40, "height": 24}]}
        if split == "test":
            write("data/annotations/image_info_test2017.json", images | {"categories": categories})
            continue
        write(
            f"data/annotations/instances_{split}2017.json",
            images | {"annotations": boxes, "categories": categories},
        )
        write(
            f"data/annotations/person_keypoints_{split}2017.json",
            images | {"annotations": boxes[:1], "categories": categories[:1]},
        )
        write(
            f"data/annotations/captions_{split}2017.json",
            images | {"annotations": [{"id": 1, "caption": "a"}]},
        )
    return 4


def voc_detection():
    voc()
    box = "<bndbox><xmin>{}</xmin><ymin>1</ymin><xmax>40</xmax><ymax>24</ymax></bndbox>"
    part = f"<part><name>head</name>{box.format(1)}</part>"
    objects = (
        f"<object><name>{c.name}</name>{box.format(i + 1)}{part}</object>"
        for i, c in load_preset("voc-detection").classes.items()
    )
    xml = f"<annotation>{VOC_SIZE}{''.join(objects)}</annotation>"
    for stem in ("2007_1", "2007_2", "2008_boxes"):
        write(f"data/VOCdevkit/VOC2012/Annotations/{stem}.xml", xml)
    write("data/VOCdevkit/VOC2012/ImageSets/Main/train.txt", "2008_boxes\n")
    return 3


LAYOUTS = {
    "coco": coco,
    "voc-detection": voc_detection,
    "ade20k": lambda: simple(
        "images/{}/ADE_1.jpg", {"annotations/{}/ADE_1.png": range(151)}, ["training", "validation"], "testing"
    ),
    "camvid": lambda: simple(
        "{}/01TP.png", {"{}annot/01TP.png": range(12)}, ["train", "val", "test"], "test"
    ),
    "cityscapes": lambda: cityscapes([*range(19), 255]),
    "cityscapes-bonnetal": lambda: cityscapes([*range(20)]),
    "cityscapes-labelids": lambda: cityscapes([*range(19), 255]),
    "coco-stuff": coco_stuff,
    "coco-stuff-raw": coco_stuff,
    "idd": idd,
    "loveda": lambda: simple(
        "{}/Urban/images_png/5.png", {"{}/Urban/masks_png/5.png": range(8)}, ["Train", "Val"], "Test"
    ),
    "mapillary": mapillary,
    "mapillary-v2": mapillary,
    "voc": voc,
}


@pytest.mark.parametrize("preset", preset_names())
def test_a_preset_is_silent_on_its_own_dataset(preset):
    labels = LAYOUTS[preset]()
    report = scan("data", preset)
    assert found(report) == [] and report.summary.labels == labels
    assert "# Dataset: " in preset_text(preset)


def test_a_preset_falls_back_to_the_files_that_are_there(project):
    cityscapes([*range(19), 255])
    for path in project.root.rglob("*TrainIds.png"):
        path.unlink()
    names = [name for _, name in found(scan("data", "cityscapes.yaml"))]
    assert names == [f"town_{split}_000019_gtFine_labelIds.png" for split in ("train", "val")]
