"""Formats that are not checked are named, and neither displace labels nor turn photos into masks."""

import io
import tarfile

import pytest
from support import VOC_SIZE, found, stripes, write, write_pairs, write_photo

from labelguard import ScanError, scan

ROW = "0 .5 .5 .2 .2\n"
KITTI = "Car 0.00 0 -1.58 587.01 173.33 614.12 200.12 1.65 1.67 3.64 -0.65 1.71 46.70 -1.59\n"
DONT_CARE = "DontCare -1 -1 -10 503.89 169.71 590.61 190.13 -1 -1 -1 -1000 -1000 -1000 -10\n"
DOTA = "imagesource:GoogleEarth\r\ngsd:0.14\r\n1 1 9 1 9 9 1 9 small-vehicle 0\r\n"
CVAT = (
    '<?xml version="1.0"?>\n<annotations>\n <version>1.1</version><image id="0" name="a.png"/></annotations>'
)
XML = (
    f"<annotation>{VOC_SIZE}<object><name>cat</name>"
    "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></object></annotation>"
)
SHAPE = {"label": "cat", "coordinates": {"x": 5, "y": 5, "width": 2, "height": 2}}
REGION = {"shape_attributes": {"name": "rect"}, "region_attributes": {}}
RESULT = {"from_name": "label", "to_name": "image", "value": {"x": 1}}
PANOPTIC = {"annotations": [{"segments_info": [], "file_name": "a.png"}]}
FORMATS = [
    ("KITTI", "label_2/a.txt", KITTI + DONT_CARE),
    ("KITTI", "label_02/0000.txt", "0 -1 " + DONT_CARE),
    ("DOTA", "labelTxt/a.txt", DOTA),
    ("DOTA", "boxes/a.txt", "1.0 1.0 9.0 1.0 9.0 9.0 1.0 9.0 ship\n"),
    ("CVAT XML", "annotations.xml", CVAT),
    ("CreateML", "_annotations.json", [{"image": "a.png", "annotations": [SHAPE]}]),
    ("CreateML", "boxes.json", [{"imagefilename": "a.png", "annotation": [SHAPE]}]),
    ("COCO panoptic", "things.json", PANOPTIC),
    ("Cityscapes polygon", "a.json", {"imgHeight": 24, "imgWidth": 40, "objects": []}),
    ("VIA JSON", "annotations.json", {f"{i}.png9": {"regions": [REGION]} for i in range(900)}),
    ("Label Studio", "export.json", [{"data": {"image_id": 1}, "annotations": [{"result": [RESULT]}]}]),
    ("Label Studio", "min.json", [{"label": [{"original_width": 40}], "annotation_id": 1}]),
    ("Supervisely", "ann/a.png.json", {"size": {}, "objects": [{"classTitle": "cat"}]}),
    ("CSV table of boxes", "boxes.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\n"),
    ("CSV table of boxes", "boxes.csv", "images/a.png,1,1,9,9,cat\n"),
    ("run-length masks", "train.csv", "ImageId,EncodedPixels\n"),
    ("TFRecord", "train.tfrecord", b"\0" * 20),
]
each_format = pytest.mark.parametrize(("name", "path", "content"), FORMATS, ids=[row[0] for row in FORMATS])


def coco():
    box = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5], "area": 25, "iscrowd": 0}
    image = {"id": 1, "file_name": "a.jpg", "width": 40, "height": 24}
    return {"images": [image], "categories": [{"id": 1, "name": "cat"}], "annotations": [box]}


def yolo(folder="data"):
    write_photo(f"{folder}/images/a.jpg")
    write(f"{folder}/labels/a.txt", ROW)


@each_format
@pytest.mark.parametrize("folder", ["images", "."])
def test_alone_it_is_named_and_its_images_are_no_masks(project, folder, name, path, content):
    # Such a picture would pass as a mask.
    write(f"data/{folder}/a.png", stripes([0, 1]))
    write(f"data/{path}", content)
    for arguments in (["scan", "data", "--n-classes", 2], ["init", "data"], ["scan", f"data/{path}"]):
        result = project.run(*arguments)
        assert result.status == 2 and name in result.err and "does not check" in result.err


@each_format
@pytest.mark.parametrize("draw", [yolo, lambda: write_pairs(stripes([0, 1]), 1)], ids=["yolo", "masks"])
def test_beside_other_labels_it_gets_a_note(draw, name, path, content):
    draw()
    write(f"data/{path}", content)
    report = scan("data", n_classes=2, rules={"unused-class": "off"})
    assert found(report) == [] and report.summary.labels == 1 and name in str(report)


def test_masks_without_images_are_not_displaced():
    write("data/masks/a.png", stripes([0, 1]))
    write("data/annotations.xml", CVAT)
    report = scan("data", n_classes=2)
    assert found(report) == [] and "CVAT" in str(report)


def test_voc_labels_are_not_displaced():
    write_photo("data/a.jpg")
    write("data/a.xml", XML)
    write("data/annotations.xml", CVAT)
    write("data/kitti/a.txt", KITTI)
    report = scan("data")
    assert found(report) == [] and "CVAT" in str(report) and "KITTI" in str(report)


def test_the_pictures_of_coco_panoptic_do_not_displace_the_instances():
    write_photo("data/val2017/a.jpg")
    write("data/annotations/instances_val2017.json", coco())
    write("data/annotations/panoptic_val2017.json", PANOPTIC)
    write("data/annotations/panoptic_val2017/a.png", stripes([(0, 0, 0), (9, 80, 7)]))
    report = scan("data")
    assert found(report) == [] and "instances_val2017.json" in str(report) and "COCO panoptic" in str(report)
    with pytest.raises(ScanError, match="COCO panoptic"):
        scan("data", n_classes=2, exclude=["instances_val2017.json"])


def test_a_whole_kitti_download_is_named():
    for split in ("training", "testing"):
        for i in range(12):
            write_photo(f"data/{split}/image_2/{i}.png")
            write(f"data/{split}/calib/{i}.txt", "P2:" + " 7.2e+02" * 12 + "\nR0_rect:" + " 9.9e-01" * 9)
            write(f"data/training/label_2/{i}.txt", KITTI * (i % 3))
    for settings in ({}, {"labels": "training/label_2"}):
        with pytest.raises(ScanError, match=r"label_2/\d+.txt is KITTI"):
            scan("data", n_classes=2, **settings)


def test_the_originals_of_converted_dota_labels_get_a_note():
    for split in ("train", "val"):
        write_photo(f"data/images/{split}/a.jpg")
        write(f"data/labels/{split}/a.txt", "0 .1 .1 .9 .1 .9 .9 .1 .9\n")
        write(f"data/labels/{split}_original/a.txt", DOTA)
    write("data/data.yaml", "train: images/train\nval: images/val\nnames: [ship]")
    report = scan("data")
    assert found(report) == [] and report.summary.labels == 2 and "DOTA" in str(report)


@pytest.mark.parametrize(
    ("files", "settings", "broken"),
    [
        ({"labels/a.txt": "cat .5 .5 .2 .2"}, {}, "a.txt"),
        ({"labels/a.txt": "cat 0 0 .1 0 .2 .1 .3 .3 .2 .4 .1 .4 0 .2"}, {}, "a.txt"),
        ({"labels/a.txt": ROW + KITTI}, {}, "a.txt"),
        ({"labels/a.txt": ROW, "labels/b.txt": KITTI}, {}, "b.txt"),
        ({"labels/train/a.txt": ROW, "labels/val/b.txt": KITTI}, {}, "b.txt"),
        ({"train/labels/a.txt": ROW, "valid/labels/b.txt": KITTI}, {}, "b.txt"),
        ({"labels/a.txt": KITTI}, {"label_format": "yolo"}, "a.txt"),
    ],
)
def test_a_broken_yolo_label_stays_a_finding(files, settings, broken):
    for name, text in files.items():
        write(f"data/{name}", text)
    assert found(scan("data", n_classes=1, **settings)) == [("malformed", broken)]


def test_rows_that_a_trainer_would_read_are_findings():
    for split in ("train", "val"):
        write_photo(f"data/images/{split}/{split}1.jpg")
        write(f"data/labels/{split}/{split}1.txt", KITTI)
    write("data/data.yaml", "train: images/train\nval: images/val\nnames: [car]")
    report = scan("data")
    assert found(report) == [("malformed", "train1.txt"), ("malformed", "val1.txt")]
    assert "KITTI" in report.findings[0].message


def test_a_coco_file_that_kept_a_tools_keys_is_checked():
    document = coco()
    document["images"][0] |= {"regions": [REGION], "result": [RESULT]}
    write("data/annotations.json", document)
    assert found(scan("data")) == []


def test_tar_archives_are_named_and_checkpoints_are_not():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.png"))
    write("data/shard.tar.gz", b"")
    write("download", packed.getvalue())
    for path in ("data", "data/shard.tar.gz", "download"):
        with pytest.raises(ScanError, match=r"tar archive.*Unpack it"):
            scan(path, n_classes=2)
    yolo("other")
    write("other/model.pth.tar", b"")
    write("other/weights.h5", b"")
    assert "not checked" not in str(scan("other", n_classes=1))


@pytest.mark.parametrize("images", ["images", "."])
def test_a_trainers_output_is_left_out_and_named(images):
    write_photo(f"data/{images}/a.jpg")
    write("data/labels/a.txt", ROW)
    write_photo("data/runs/detect/predict/a.jpg")
    write("data/runs/detect/predict/labels/a.txt", "7 .5 .5 .2 .2 .9\n")
    write_photo("data/runs/detect/train/train_batch0.jpg")
    report = scan("data", n_classes=1)
    assert found(report) == [] and report.summary.labels == 1 and "data/runs/detect (" in str(report)
    assert not scan("data/runs/detect/predict", n_classes=1).ok
    assert not scan("data", n_classes=1, labels="runs/detect/predict/labels").ok


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("runs/train/images/b.jpg", "runs/train/labels/b.txt"),
        ("runs/train/monday/b.jpg", "runs/train/monday/b.txt"),
        ("runs/monday/images/b.jpg", "runs/monday/labels/b.txt"),
    ],
)
def test_a_dataset_in_a_folder_called_runs_is_checked(image, label):
    write_photo(f"data/{image}")
    write(f"data/{label}", ROW + "7 .2 .2 .2 .2\n")
    assert found(scan("data", n_classes=1)) == [("out-of-range", "b.txt")]
