"""The dataset.json of nnU-Net and of the Medical Segmentation Decathlon."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from arrays import save, volume
from support import counts, found, need, stripes, with_palette, write, write_photo

from labelguard import ScanError, scan

V2 = {
    "labels": {"background": 0, "whole": [1, 2], "core": 2, "ignore": 3},
    "regions_class_order": [1, 2],
    "channel_names": {"0": "T1", "1": "T2"},
    "numTraining": 2,
    "file_ending": ".nii.gz",
}
CASES = ("case_0000", "case_0001")


def version_2(values=(0, 1, 2, 3), **changes):
    for case in CASES:
        save(f"data/labelsTr/{case}.nii.gz", volume(values))
        for folder in ("imagesTr", "imagesTs"):
            for channel in range(2):
                save(
                    f"data/{folder}/{case}_000{channel}.nii.gz",
                    volume([-5, 90 + (folder == "imagesTs")], "int16"),
                )
    write("data/dataset.json", V2 | changes)


def only_message(report):
    (finding,) = report.findings
    return f"{finding.rule} {finding.path} {finding.message}"


def test_a_sound_dataset_is_silent_however_it_is_named():
    version_2()
    shutil.copytree("data/labelsTr", "fixed")
    for report in (scan("data"), scan(config="data/dataset.json"), scan("fixed", "data/dataset.json")):
        assert found(report) == [] and report.summary.labels == 2
        assert [entry.name for entry in report.classes] == ["background", "whole", "core"]
    Path("data/dataset.json").unlink()
    assert found(scan("data", n_classes=4)) == []


def test_every_fault_is_reported_in_one_run():
    version_2(numTraining=3)
    Path("data/imagesTr/case_0000_0001.nii.gz").unlink()
    save("data/labelsTr/case_0001.nii.gz", volume([0, 4]))
    save("data/imagesTr/case_0001_0001.nii.gz", volume([0, 1], shape=(9, 12, 8)))
    save("data/imagesTr/case_0001_0002.nii.gz", volume([0, 1]))
    report = scan("data")
    assert found(report) == [
        ("malformed", "case_0001_0002.nii.gz"),
        *[("missing-file", "dataset.json")] * 2,
        ("out-of-range", "case_0001.nii.gz"),
        ("size-mismatch", "case_0001.nii.gz"),
    ]
    assert "case_0000_0001.nii.gz is not there" in str(report) and "holds 2 cases" in str(report)


def test_a_file_from_macos_is_a_case_only_among_the_images():
    version_2()
    write("data/labelsTr/._case_0000.nii.gz", b"junk")
    assert found(scan("data")) == [("junk-file", "")]
    write("data/imagesTr/._case_0000_0000.nii.gz", b"junk")
    assert found(scan("data")) == [("junk-file", ""), ("malformed", "._case_0000_0000.nii.gz")]


def test_a_label_without_a_case_is_not_counted():
    version_2()
    before = counts(scan("data"))
    save("data/labelsTr/spare.nii.gz", volume([0, 1]))
    report = scan("data")
    assert (found(report), counts(report)) == ([("orphan-label", "spare.nii.gz")], before)


def test_a_case_in_a_subfolder_is_never_read():
    version_2()
    for seed, name in enumerate(("labelsTr/more/new", "imagesTr/more/new_0000", "imagesTr/more/new_0001")):
        save(f"data/{name}.nii.gz", volume([0, 1], seed=seed))
    assert found(scan("data")) == [("malformed", "new.nii.gz")]


def test_only_the_listed_cases_are_read():
    images = [f"imagesTr/case_0000_000{channel}.nii.gz" for channel in range(2)]
    version_2(numTraining=1, dataset={"a": {"label": "labelsTr/case_0000.nii.gz", "images": images}})
    save("data/labelsTr/case_0001.nii.gz", volume([0, 9]))
    report = scan("data")
    assert found(report) == [] and "does not list" in str(report)


@pytest.mark.parametrize(
    ("reader", "expected"), [("NibabelIO", [("nan-in-image", "case_0001_0001.nii.gz")]), ("SimpleITKIO", [])]
)
def test_nan_in_an_image_counts_where_the_reader_keeps_it(reader, expected):
    version_2(overwrite_image_reader_writer=reader)
    save("data/imagesTr/case_0001_0001.nii.gz", volume([1, np.nan], "float32"))
    assert found(scan("data")) == expected
    assert found(scan("data", rules={"nan-in-image": "off"})) == []


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        ("NibabelIOWithReorient", []),
        ("SimpleITKIOWithReorient", []),
        ("NibabelIO", [("grid-mismatch", "case_0001.nii.gz")]),
    ],
)
def test_a_reader_that_reorients_undoes_a_flip(reader, expected):
    nibabel = need("nibabel")
    version_2(overwrite_image_reader_writer=reader)
    path = "data/labelsTr/case_0001.nii.gz"
    nibabel.save(nibabel.load(path).as_reoriented([[0, -1], [1, 1], [2, 1]]), path)
    assert found(scan("data")) == expected


@pytest.mark.parametrize("reader", ["Tiff3DIO", "NaturalImage2DIO"])
def test_a_reader_for_other_files(reader):
    version_2(overwrite_image_reader_writer=reader)
    assert {rule for rule, _ in found(scan("data"))} == {"malformed"}


def test_a_background_in_quotes_counts_as_a_region():
    version_2(labels=V2["labels"] | {"background": "0"})
    assert found(scan("data")) == [("malformed", "dataset.json")]


def test_the_spacing_files_of_tiff_volumes_must_agree():
    for seed, name in enumerate(("labelsTr/a", "imagesTr/a_0000")):
        save(f"data/{name}.tiff", volume([0, 1, 2], seed=seed))
    write("data/dataset.json", V2 | {"channel_names": {"0": "CT"}, "numTraining": 1, "file_ending": ".tiff"})
    write("data/imagesTr/a.json", {"spacing": [2, 1, 1]})
    assert found(scan("data")) == [("grid-mismatch", "a.tiff")]
    write("data/labelsTr/a.json", {"spacing": [2, 1]})
    assert found(scan("data")) == [("malformed", "a.tiff")]
    write("data/labelsTr/a.json", {"spacing": [2.0, 1, 1]})
    assert found(scan("data")) == []


def test_a_case_without_a_label_is_one_finding():
    version_2()
    Path("data/labelsTr/case_0001.nii.gz").unlink()
    assert found(scan("data")) == [("missing-label", "case_0001_0000.nii.gz")]


def test_files_that_nnunet_would_not_find():
    version_2()
    Path("data/labelsTr/case_0001.nii.gz").rename("data/labelsTr/case_0001.nii")
    assert "case_0001.nii is never read" in only_message(scan("data"))
    Path("data/labelsTr/case_0001.nii").rename("data/labelsTr/case_0001.nii.gz")
    Path("data/imagesTr/case_0001_0000.nii.gz").rename("data/imagesTr/case_0001.nii.gz")
    Path("data/imagesTr/case_0001_0001.nii.gz").unlink()
    assert "name it case_0001_0000.nii.gz" in only_message(scan("data"))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"numTraining": 1}, "imagesTr holds 2 cases"),
        ({"labels": {"background": 0, "a": 1, "b": 2, "ignore": 255}}, "must be 3"),
        ({"labels": {"Background": 0, "a": 1, "b": 2}}, '"background": 0'),
        ({"labels": {"0": "background", "1": "a", "2": "b"}}, "the other way round"),
        ({"labels": {"background": 0, "a": 1, "b": 4}}, "without gaps"),
        ({"regions_class_order": None}, "regions_class_order"),
        ({"labels": {"background": [0], "a": 1, "b": 2}}, "a list"),
        ({"labels": {"background": 0, "a": 1, "b": 2, "ignore": "3"}}, "without quotes"),
        ({"labels": {"background": 0, "a": 1, "b": 2, "ignore": [3]}}, "or brackets"),
        ({"numTraining": "2"}, "without quotes"),
        ({"channel_names": ["T1", "T2"]}, "a mapping"),
        ({"channel_names": None}, "has no `channel_names`"),
    ],
)
def test_what_nnunet_refuses_in_the_file_itself(changes, words):
    version_2([0, 1, 2], **changes)
    message = only_message(scan("data"))
    assert message.startswith("malformed data/dataset.json") and words in message


def test_gaps_in_both_the_file_and_the_labels_get_their_cause():
    version_2([0, 1, 2, 4], labels={"background": 0, "a": 1, "b": 2, "c": 4})
    assert [cause.cause for cause in scan("data").causes] == ["id-gaps"]


def test_one_color_picture_holds_three_channels():
    write_photo("data/imagesTr/a_0000.png")
    write("data/labelsTr/a.png", stripes([0, 1, 2]))
    write(
        "data/dataset.json",
        V2 | {"channel_names": dict(enumerate("RGB")), "numTraining": 1, "file_ending": ".png"},
    )
    assert found(scan("data")) == []


def test_cases_that_the_file_lists_may_lie_anywhere():
    for seed, name in enumerate(("elsewhere/t1", "elsewhere/t2", "data/x/truth")):
        save(f"{name}.nii.gz", volume([0, 1, 2], seed=seed))
    case = {"images": ["../elsewhere/t1.nii.gz", "../elsewhere/t2.nii.gz"], "label": "x/truth.nii.gz"}
    write("data/dataset.json", V2 | {"numTraining": 1, "dataset": {"a": case}})
    report = scan("data")
    assert found(report) == [] and (report.summary.labels, report.summary.images) == (1, 2)


@pytest.mark.parametrize("split_up", [False, True])
def test_the_decathlon_and_version_1(split_up):
    for case in "abc":
        save(f"data/labelsTr/{case}.nii.gz", volume([0, 1]))
        for name, channels in [(f"{case}_0000", 1), (f"{case}_0001", 1)] if split_up else [(case, 2)]:
            save(f"data/imagesTr/{name}.nii.gz", np.stack([volume([3, 90])] * channels, -1))
    training = [
        {"image": f"./imagesTr/{case}.nii.gz", "label": f"./labelsTr/{case}.nii.gz"} for case in "abc"
    ]
    document = {"labels": {"0": "background", "1": "liver"}, "modality": {"0": "T2", "1": "ADC"}}
    write("data/dataset.json", document | {"numTraining": 3, "training": training, "test": []})
    assert found(scan("data")) == [] and scan("data").classes[1].name == "liver"
    Path("data/labelsTr/a.nii.gz").unlink()
    if split_up:
        Path("data/imagesTr/b_0001.nii.gz").unlink()
    else:
        save("data/imagesTr/b.nii.gz", volume([3, 90]))
    assert [rule for rule, _ in found(scan("data"))] == ["missing-file"] * 2


def test_the_file_as_people_save_it_and_as_they_break_it():
    version_2()
    text = json.dumps(V2 | {"name": "Gefäße"}, indent="\t", ensure_ascii=False)
    write("data/dataset.json", text.replace("\n", "\r\n").encode())
    assert found(scan("data")) == []
    for encoding in ("utf-16", "utf-16-le", "utf-8-sig", "cp1252"):
        write("data/dataset.json", text.encode(encoding))
        assert "which nnU-Net cannot load" in only_message(scan("data"))
    write("data/dataset.json", text.replace('"core": 2', '"core": 2,'))
    with pytest.raises(ScanError, match=r"dataset\.json, line 8: this is not valid JSON"):
        scan("data")
    write("data/dataset.json", text.replace("core", "whole"))
    with pytest.raises(ScanError, match="`whole` is given twice"):
        scan("data")


def test_a_coco_file_of_that_name_is_a_label():
    images = [{"id": 1, "file_name": "a.jpg", "width": 9, "height": 9}]
    boxes = [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, 0, 2], "area": 0, "iscrowd": 0}]
    write(
        "data/dataset.json", {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "a"}]}
    )
    assert found(scan("data")) == [("bad-box", "dataset.json")]


@pytest.mark.parametrize("name", ["labelsTr/case_0001_seg", "labelsTr/case_0001_0000"])
def test_a_label_under_another_name_is_never_read(name):
    version_2()
    Path("data/labelsTr/case_0001.nii.gz").rename(f"data/{name}.nii.gz")
    report = scan("data")
    assert not report.ok and "nnU-Net looks for data/labelsTr/case_0001.nii.gz" in str(report)


def test_channels_in_one_file_are_not_for_version_2():
    version_2()
    save("data/imagesTr/case_0001_0000.nii.gz", volume([0, 9], shape=(9, 12, 7, 3)))
    assert "a file for each channel" in only_message(scan("data"))


def pictures(depths, names, ending=".png", **changes):
    """One case, with a file for each of these numbers of channels."""
    for number, depth in enumerate(depths):
        write(f"data/imagesTr/a_000{number}{ending}", stripes([(9,) * depth if depth > 1 else 9]))
    write(f"data/labelsTr/a{ending}", stripes([0, 1, 2]))
    settings = {"channel_names": dict(enumerate(names)), "numTraining": 1, "file_ending": ending}
    write("data/dataset.json", V2 | settings | changes)


@pytest.mark.parametrize("ending", [".png", ".tif"])
@pytest.mark.parametrize(
    ("depths", "names", "sound"),
    [
        ([1], "g", True),
        ([4], "RGBA", True),
        ([3, 1], "RGBh", True),
        ([3, 3], "RGBrgb", True),
        ([1, 1, 1], "RGB", True),
        ([3], "g", False),
        ([1], "RGB", False),
        ([4], "RGB", False),
        ([2], "g", False),
        ([3, 1], "ab", False),
    ],
)
def test_channels_are_counted_once_decoded(depths, names, sound, ending):
    pictures(depths, names, ending)
    assert found(scan("data")) == ([] if sound else [("malformed", f"a_0000{ending}")])


@pytest.mark.parametrize("ending", [".png", ".bmp", ".tif"])
def test_a_palette_is_expanded_except_in_a_tiff(ending):
    pictures([1], "g", ending)
    colors = [(0, 0, 0), (128, 0, 0), (0, 128, 0)]
    names = [f"a_0000{ending}", f"a{ending}"]
    for folder, name, values in zip(("imagesTr", "labelsTr"), names, ([2, 1, 0], [0, 1, 2])):
        write(f"data/{folder}/{name}", with_palette(stripes(values), colors))
    assert found(scan("data")) == (
        [] if ending == ".tif" else [("malformed", name) for name in sorted(names)]
    )


def test_an_ending_needs_a_reader():
    pictures([1], "g", ".pgm")
    assert "reads only .nii.gz" in only_message(scan("data"))
    pictures([1], "g", ".pgm", overwrite_image_reader_writer="MyReader")
    assert found(scan("data")) == []


@pytest.mark.parametrize(
    ("regions", "order", "wrong"),
    [
        ({"whole": [1, 2, 3], "masses": [2, 3], "tumor": 2}, [1, 3, 2], []),
        ({"whole": [1, 2, 3], "core": [1, 2]}, [3, 2], []),
        ({"a": [1, 3], "b": [2, 3]}, [1, 2], []),
        ({"whole": [1, 2, 3], "masses": [2, 3], "tumor": 2}, [1, 2, 3], ["masses", "tumor"]),
        ({"tumor": 2, "whole": [1, 2, 3]}, [2, 1], ["tumor"]),
        ({"whole": [1, 2, 3]}, [7], ["whole"]),
    ],
)
def test_regions_must_be_painted_with_their_own_ids(regions, order, wrong):
    version_2(labels={"background": 0} | regions, regions_class_order=order)
    report = scan("data")
    assert found(report) == [("region-order", "dataset.json")] * len(wrong)
    assert [finding.message.split("`")[1] for finding in report.findings] == wrong


def test_listed_paths_may_hold_variables_and_must_name_each_channel(monkeypatch):
    for seed, name in enumerate(("elsewhere/t1", "data/x/truth")):
        save(f"{name}.nii.gz", volume([0, 1, 2], seed=seed))
    case = {"images": ["$SCANS/t1.nii.gz"], "label": "x/truth.nii.gz"}
    document = V2 | {"numTraining": 1, "dataset": {"a": case}}
    write("data/dataset.json", document)
    monkeypatch.setenv("SCANS", str(Path("elsewhere").resolve()))
    assert "names 2 channels, and lists 1 image" in only_message(scan("data"))
    write("data/dataset.json", document | {"channel_names": {"0": "T1"}})
    assert found(scan("data")) == []
    monkeypatch.setenv("SCANS", "secret")
    assert "names $SCANS/t1.nii.gz" in only_message(scan("data")) and "secret" not in str(scan("data"))
