"""`fix`, `stats` and the HTML report on volumes and array files."""

from pathlib import Path

import numpy as np
import pytest
from arrays import (
    EXTENSIONS,
    MEDICAL,
    geo_tags,
    load,
    matlab,
    nibabel,
    nrrd,
    save,
    save_placed,
    sitk,
    tifffile,
    volume,
)
from support import stripes, write, write_photo

from labelguard import scan

FIX = ("fix", "data", "--out", "out", "--n-classes")


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("extension", EXTENSIONS)
def test_the_usual_library_reads_what_fix_writes(project, extension, packed):
    save(f"data/a.{extension}", volume([0, 1, 2, -9999], "float32"), packed=packed)
    save(f"data/b.{extension}", volume([0, 1, 2]), packed=packed)
    assert project.run(*FIX, 3, "--ignore-index", 255).status == 0
    assert np.array_equal(load(f"out/a.{extension}"), volume([0, 1, 2, 255]))
    assert np.array_equal(load(f"out/b.{extension}"), volume([0, 1, 2]))


@pytest.mark.parametrize("extension", MEDICAL)
@pytest.mark.parametrize("channels", [1, 3])
def test_the_geometry_stays(project, extension, channels):
    ids = volume([0, 255])
    save_placed(f"data/a.{extension}", ids if channels == 1 else np.stack([ids] * 3, -1))
    settings = ["--set", "channel_axis=last"] * (channels > 1 and "nii" in extension)
    assert project.run(*FIX, 2, *settings).status == 0
    before, after = (sitk.ReadImage(f"{folder}/a.{extension}") for folder in ("data", "out"))
    assert np.array_equal(sitk.GetArrayFromImage(after), ids // 255)
    for getter in ("GetOrigin", "GetSpacing", "GetDirection"):
        assert getattr(before, getter)() == getattr(after, getter)()


def test_scaled_nifti_values_are_rounded_and_the_header_stays(project):
    image = nibabel.Nifti1Image(volume([0, 1, 2, 3], "float64"), np.diag([-0.7, 0.7, 3, 1]))
    image.set_data_dtype("int16")
    image.header["descrip"] = b"by hand"
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"kept"))
    nibabel.save(image, write("data/a.nii.gz", b""))
    report, loaded = scan("data", n_classes=4), nibabel.load("data/a.nii.gz")
    assert {entry.value for entry in report.findings[0].values} == {
        v for v in loaded.get_fdata().flat if v % 1
    }
    assert project.run(*FIX, 4).status == 0
    fixed = nibabel.load("out/a.nii.gz")
    assert np.array_equal(fixed.get_fdata(), volume([0, 1, 2, 3])) and np.array_equal(
        fixed.affine, loaded.affine
    )
    assert fixed.header["descrip"] == b"by hand" and fixed.header.extensions[0].get_content() == b"kept"


@pytest.mark.parametrize("library", ["tifffile", "Pillow"])
def test_georeferencing_stays_and_the_nodata_tag_follows(project, library, monkeypatch):
    if library == "Pillow":
        monkeypatch.setattr("labelguard._rasters.writers.tiff.with_tifffile", lambda: None)
    options = {"extratags": geo_tags(nodata=-9999), "tile": (16, 16), "resolution": (5, 7)}
    tifffile.imwrite(write("data/a.tif", b""), stripes([0, 1, -9999], "int16"), **options)
    assert project.run(*FIX, 2, "--ignore-index", 255).status == 0
    with tifffile.TiffFile("data/a.tif") as before, tifffile.TiffFile("out/a.tif") as after:
        assert after.geotiff_metadata == before.geotiff_metadata and after.pages[0].nodata == 255
        assert after.pages[0].resolution == (5, 7)
        assert np.array_equal(after.asarray(), stripes([0, 1, 255]))


def test_an_imagej_stack_keeps_its_spacing(project):
    tifffile.imwrite(write("data/a.tif", b""), volume([0, 255]), imagej=True, metadata={"spacing": 2.5})
    assert project.run(*FIX, 2).status == 0
    with tifffile.TiffFile("out/a.tif") as fixed:
        assert fixed.imagej_metadata["spacing"] == 2.5 and np.array_equal(fixed.asarray(), volume([0, 1]))


def test_the_other_arrays_of_a_file_stay(project):
    np.savez(write("data/a.npz", b""), image=stripes([0, 255]), label=stripes([0, 255]))
    assert project.run(*FIX, 2, "--set", "array_key=label").status == 0
    assert {key: array.max() for key, array in np.load("out/a.npz").items()} == {"image": 255, "label": 1}
    matlab.savemat(write("sbd/a.mat", b""), {"GTcls": {"Segmentation": stripes([0, 255]), "Note": "kept"}})
    assert project.run("fix", "sbd", "--out", "sbd-out", "--n-classes", 2).status == 0
    fields = matlab.loadmat("sbd-out/a.mat", simplify_cells=True)["GTcls"]
    assert fields["Note"] == "kept" and np.array_equal(fields["Segmentation"], stripes([0, 1]))


@pytest.mark.parametrize(("classes", "dtype", "axis"), [(3, "uint8", -1), (7, "float32", 0)])
def test_one_hot_becomes_ids_but_only_when_it_is_not_in_doubt(project, classes, dtype, axis):
    ids = stripes(range(classes))
    save("data/masks/a.npy", np.moveaxis(np.eye(classes, dtype=dtype)[ids], -1, axis))
    assert "nothing that can be repaired" in project.run("fix", "data", "--n-classes", classes).out
    write_photo("data/images/a.jpg")
    assert [cause.cause for cause in scan("data", n_classes=classes).causes] == ["one-hot"]
    assert project.run(*FIX, classes).status == 0
    assert np.array_equal(np.load("out/masks/a.npy"), ids)


def test_a_band_for_each_class_is_no_color_and_no_alpha(project):
    options = {"photometric": "minisblack", "planarconfig": "contig"}
    tifffile.imwrite(write("data/gaps.tif", b""), stripes([(0, 0), (0, 1)]), **options)
    tifffile.imwrite("data/overlaps.tif", stripes([(0, 1, 1), (1, 0, 0)]), **options)
    tifffile.imwrite("data/hot.tif", stripes([(0, 1), (1, 0)]), **options)
    causes = scan("data", n_classes=2).causes
    assert [(cause.cause, cause.files) for cause in causes] == [("one-hot", 1), ("class-bands", 2)]
    assert project.run(*FIX, 2).status == 1
    assert np.array_equal(load("out/hot.tif"), stripes([1, 0]))


def test_overlapping_channels_that_happen_to_add_up_are_not_one_hot():
    save("data/a.npy", np.dstack([stripes([0, 1])] * 2).astype("float32"))
    report = scan("data", n_classes=2, channel_axis="last")
    assert [finding.rule for finding in report.findings] == ["multi-channel"]
    assert [cause.cause for cause in report.causes] == ["class-bands"]


@pytest.mark.parametrize(
    ("label", "image", "plane"),
    [("nii.gz", "nii", "[:, :, 2]"), ("mhd", "nrrd", "[2, :, :]"), ("nrrd", "mha", "[:, :, 2]")],
)
def test_the_report_shows_the_slice_with_the_fault(project, label, image, plane):
    ids = volume([0, 1])
    ids[2, 3, 4] = 9
    save_placed(f"data/labels/a.{label}", ids)
    save_placed(f"data/images/a.{image}", volume(range(99), "int16"))
    assert project.run("scan", "data", "--n-classes", 2, "--report", "html=report.html").status == 1
    page = Path("report.html").read_text()
    assert f"Image at {plane}" in page and f"Mask at {plane}" in page and "Offending pixels" in page


def test_stats_and_init_count_voxels(project):
    save("data/a.nii.gz", ids := volume([0, 1, 2]))
    assert project.run("init", "data").status == 0
    assert [entry["count"] for entry in project.run("stats", "--format", "json").json["classes"]] == [
        (ids == value).sum() for value in range(3)
    ]


def test_what_names_the_old_ids_follows_or_goes(project):
    items = '<GDALMetadata><Item name="A">b</Item><Item name="STATISTICS_MAXIMUM">3</Item></GDALMetadata>'
    tags = [*geo_tags(nodata=0), (42112, 2, 0, items)]
    tifffile.imwrite(write("data/a.tif", b""), stripes([1, 2, 3]), extratags=tags)
    write("data/a.prj", "kept")
    nrrd.write("data/b.seg.nrrd", volume([1, 2, 3]), {"Segment2_LabelValue": "3"})
    assert project.run(*FIX, 3).status == 0
    with tifffile.TiffFile("out/a.tif") as fixed:
        assert 42113 not in fixed.pages[0].tags
        assert fixed.pages[0].tags[42112].value == '<GDALMetadata><Item name="A">b</Item></GDALMetadata>'
    assert Path("out/a.prj").read_text() == "kept"
    assert nrrd.read_header("out/b.seg.nrrd")["Segment2_LabelValue"] == "2"
