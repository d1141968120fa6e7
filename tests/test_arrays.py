"""Reading volumes and array files."""

import gzip
import io
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from arrays import EXTENSIONS, geo_tags, load, matlab, nibabel, nrrd, save, sitk, tifffile, volume
from hypothesis import given, settings
from hypothesis import strategies as st
from support import counts, found, python, scratch, stripes, write, write_photo

from labelguard import ScanError, scan
from labelguard._rasters.readers import flat, tiff_tifffile

DTYPES = ("uint8", "int8", "int16", "uint16", "int32", "uint32", "int64", "float32", "float64")


def offenders(report):
    return {
        entry.value: (entry.count, entry.first) for finding in report.findings for entry in finding.values
    }


def expected(array, n_classes):
    places = {value: np.argwhere(array == value) for value in np.unique(array) if not 0 <= value < n_classes}
    return {value.item(): (len(where), tuple(where[0])) for value, where in places.items()}


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(max_examples=12)
@given(
    dtype=st.sampled_from(DTYPES),
    shape=st.lists(st.integers(5, 19), min_size=2, max_size=3),
    packed=st.booleans(),
    block=st.sampled_from([7, 100, 1 << 21]),
)
def test_values_counts_and_positions_are_those_of_the_usual_library(extension, dtype, shape, packed, block):
    far = 2.5 if dtype[0] == "f" else np.iinfo(dtype).max
    with scratch(), pytest.MonkeyPatch.context() as patch:
        for module in (flat, tiff_tifffile):
            patch.setattr(module, "BLOCK_PIXELS", block)
        save(f"data/a.{extension}", volume([0, 1, 7, far], dtype, shape), packed=packed)
        report, array = scan("data", n_classes=2, jobs=1), load(f"data/a.{extension}")
        assert offenders(report) == expected(array, 2)
        assert counts(report) == {value: (array == value).sum() for value in (0, 1)}


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("extension", [e for e in EXTENSIONS if e not in ("nhdr", "mhd")])
def test_a_file_that_is_cut_short_never_passes(extension, packed):
    whole = save(f"a.{extension}", volume([0, 1], "int16", (20, 30, 10)), packed=packed).read_bytes()
    # The last bytes of a TIFF may be padding.
    lengths = np.linspace(1, len(whole) - (20 if extension == "tif" else 1), 25).astype(int)
    for length in lengths:
        write(f"data/{length}.{extension}", whole[:length])
    assert found(scan("data", n_classes=2)) == sorted(("unreadable", f"{n}.{extension}") for n in lengths)


@pytest.mark.parametrize("extension", [e for e in EXTENSIONS if e not in ("nhdr", "mhd")])
def test_any_damage_is_a_finding_or_harmless_and_never_a_crash(extension):
    random = np.random.default_rng(0)
    for packed in (True, False):
        whole = save(f"a.{extension}", volume([0, 1]), packed=packed).read_bytes()
        for number in range(60):
            damaged = bytearray(whole)
            for at in random.integers(min(len(whole), 600), size=2):
                damaged[at] = random.integers(256)
            write(f"data/{packed}{number}.{extension}", bytes(damaged))
    report = scan("data", n_classes=2, max_pixels=10**6)
    assert report.summary.labels == 120 and not report.ok


@pytest.mark.parametrize("extension", ["nii.gz", "nrrd", "mha"])
def test_a_wrong_checksum_is_found(extension):
    content = bytearray(save(f"data/a.{extension}", volume([0, 1])).read_bytes())
    content[-2 if extension == "mha" else -6] ^= 1
    write(f"data/a.{extension}", bytes(content))
    (finding,) = scan("data", n_classes=2).findings
    assert finding.rule == "unreadable" and "damaged" in finding.message


def test_pickles_are_never_loaded():
    class Trap:
        def __reduce__(self):
            return Path("sprung").touch, ()

    np.save(write("data/a.npy", b""), np.array([Trap()]), allow_pickle=True)
    np.savez("data/b.npz", np.array([Trap()]))
    write("data/c.npy", pickle.dumps(Trap()))
    findings = scan("data", n_classes=2).findings
    assert [("pickle" in f.message, f.rule) for f in findings] == [(True, "unreadable")] * 3
    assert not Path("sprung").exists()


def npy_header(shape):
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(buffer, {"descr": "|u1", "fortran_order": False, "shape": shape})
    return buffer.getvalue()


def test_claims_and_bombs_are_refused():
    write("data/claim.npy", npy_header((30_000, 30_000)) + bytes(99))
    header = nibabel.Nifti1Header()
    header.set_data_shape((1000, 1000, 1000))
    write("data/claim.nii.gz", gzip.compress(header.binaryblock + bytes(99)))
    write("data/tail.nii.gz", gzip.compress(save("a.nii", volume([0, 1])).read_bytes() + bytes(70 << 20), 1))
    with zipfile.ZipFile("data/bomb.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", npy_header((1 << 20, 1 << 20)) + bytes(1 << 20))
    assert found(scan("data", n_classes=2)) == [
        *[("too-large", name) for name in ("bomb.npz", "tail.nii.gz")],
        *[("unreadable", name) for name in ("claim.nii.gz", "claim.npy")],
    ]
    matlab.savemat(write("big/a.mat", b""), {"a": np.zeros((9000, 9000), "uint8")}, do_compression=True)
    (finding,) = scan("big", n_classes=2, max_pixels=100).findings
    assert finding.rule == "too-large" and "inflates" in finding.message


@pytest.mark.parametrize(
    ("name", "command"),
    [("a.nii.gz", "nibabel"), ("a.nrrd", "pynrrd"), ("a.tif", "tifffile imagecodecs")],
)
def test_a_missing_extra_is_a_finding_with_the_install_command(name, command):
    save(f"data/{name}", volume([0, 1], "int64"))
    block = "import sys; sys.modules.update(dict.fromkeys(['nibabel', 'nrrd', 'tifffile']))\n"
    said = python(block + "import labelguard; print(*labelguard.scan('data', n_classes=2, jobs=1).findings)")
    assert "error[unreadable]" in said and f"`pip install {command}`" in said


def test_a_mat_file_without_scipy_gives_the_install_command(monkeypatch):
    save("data/a.mat", volume([0, 1]))
    monkeypatch.setitem(sys.modules, "scipy.io", None)
    assert "`pip install scipy`" in scan("data", n_classes=2, jobs=1).findings[0].message


TIFFS = {
    "pages": (volume([0, 1, 9]), {"photometric": "minisblack"}),
    "big-endian": (stripes([0, 1, 9], "int16"), {"byteorder": ">", "compression": "zlib"}),
    "big-endian-float": (stripes([0, 1, 9], "float32"), {"byteorder": ">", "compression": "lzw"}),
    "bigtiff": (stripes([0, 1, 9]), {"bigtiff": True, "tile": (16, 16)}),
    "one-directory": (volume([0, 1, 9]), {"photometric": "minisblack", "truncate": True}),
    "imagej": (volume([0, 1, 9]), {"imagej": True, "truncate": True}),
    "ome": (volume([0, 1, 9]), {"ome": True, "photometric": "minisblack"}),
    "depth": (volume([0, 1, 9]), {"photometric": "minisblack", "volumetric": True, "tile": (4, 16, 16)}),
    "predictor": (stripes([0, 1, 9], "uint16"), {"compression": "lzw", "predictor": True}),
    "float64": (stripes([0, 1, 9], "float64"), {}),
    "palette": (stripes([0, 1, 1, 9]), {"colormap": np.ones((3, 256), "uint16"), "metadata": None}),
    "lerc": (stripes([0, 1, 9]), {"compression": "lerc"}),
}


@pytest.mark.parametrize("kind", TIFFS)
def test_a_tiff_is_read_whole_with_tifffile_and_never_half_without(kind, monkeypatch):
    array, options = TIFFS[kind]
    tifffile.imwrite(write("data/a.tif", b""), array, **options)
    assert offenders(scan("data", n_classes=2)) == expected(array, 2)
    monkeypatch.setattr("labelguard._rasters.readers.tiff_extra.with_tifffile", lambda: None)
    report = scan("data", n_classes=2, jobs=1, cache=False)
    assert offenders(report) == expected(array, 2) or "pip install tifffile" in report.findings[0].message


def test_overviews_are_no_pages_and_empty_tiles_are_nodata(monkeypatch):
    monkeypatch.setattr(tiff_tifffile, "BLOCK_PIXELS", 16)
    tiles = [stripes([0, 1], size=(16, 16)), None]
    with tifffile.TiffWriter(write("data/a.tif", b"")) as writer:
        options = {"tile": (16, 16), "metadata": None, "extratags": geo_tags(nodata=200)}
        writer.write(iter(tiles), shape=(16, 32), dtype="uint8", compression="zlib", **options)
        writer.write(stripes([0, 77], size=(8, 16)), subfiletype=1, metadata=None)
    report = scan("data", n_classes=2, jobs=1)
    assert offenders(report) == {200: (256, (0, 16))} and report.causes[0].cause == "nodata"


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_bands_are_channels_in_a_label_and_fine_in_an_image(planar):
    bands = np.stack([stripes([0, 1], "uint16")] * 10, -1 if planar == "contig" else 0)
    for name in ("images/a", "images/b", "masks/b"):
        pixels = bands if name == "masks/b" else 1 - bands
        tifffile.imwrite(
            write(f"data/{name}.tif", b""), pixels, photometric="minisblack", planarconfig=planar
        )
    tifffile.imwrite("data/masks/a.tif", stripes([0, 1]), extratags=geo_tags(nodata=0))
    assert found(scan("data", n_classes=2, deep=True)) == [("multi-channel", "b.tif")]


@pytest.mark.parametrize("encoding", ["ascii", "bzip2"])
def test_the_other_nrrd_encodings(encoding):
    nrrd.write(str(write("data/a.nrrd", b"")), array := volume([0, 1, 300], "int16"), {"encoding": encoding})
    assert offenders(scan("data", n_classes=2)) == expected(array, 2)


def test_a_detached_header_is_judged_by_its_data_file_as_it_is_now(monkeypatch):
    monkeypatch.setattr("labelguard._storage.local.SETTLED_SECONDS", 0)
    header = save("data/a.mhd", volume([0, 1]), packed=False)
    assert scan("data", n_classes=2).ok
    assert scan("data", n_classes=2).summary.cached == 1
    write("data/a.raw", volume([0, 5]).tobytes())
    assert ("out-of-range", "a.mhd") in found(scan("data", n_classes=2))
    Path("data/a.raw").rename("a.raw")
    assert "a.raw, which cannot be opened" in scan("data", n_classes=2).findings[0].message
    header.write_text(header.read_text().replace("a.raw", "../a.raw"))
    assert "its own folder" in scan("data", n_classes=2).findings[0].message


def test_sbd_with_its_instances_left_out():
    for name, top in (("a", 1), ("b", 21)):
        write_photo(f"data/img/{name}.jpg")
        for folder in ("cls", "inst"):
            fields = {"Boundaries": np.array([np.eye(2), 3], object), "Segmentation": stripes([0, top])}
            matlab.savemat(
                write(f"data/{folder}/{name}.mat", b""), {f"GT{folder}": fields | {"Present": [top]}}
            )
    report = scan("data", n_classes=2)
    assert found(report) == [("out-of-range", "b.mat")] and report.summary.labels == 2


def test_several_arrays_need_a_key_unless_one_has_the_images_shape():
    np.savez(write("data/masks/a.npz", b""), mask=stripes([0, 1, 5]), spacing=np.ones(2))
    with pytest.raises(ScanError, match=r"spacing(?s:.*)  --set array_key=mask$"):
        scan("data", n_classes=2)
    assert "has no array `seg`" in scan("data", n_classes=2, array_key="seg").findings[0].message
    assert found(scan("data", n_classes=2, array_key="mask")) == [("out-of-range", "a.npz")]
    write_photo("data/images/a.jpg")
    assert found(scan("data", n_classes=2, deep=True)) == [("out-of-range", "a.npz")]
    np.savez("data/masks/a.npz", mask=stripes([0, 1]), weights=stripes([0, 1]))
    np.savez("data/masks/b.npz", stripes([0, 1]))
    write_photo("data/images/b.jpg")
    assert found(scan("data", n_classes=2)) == [("unreadable", "a.npz")]


ONE_HOT = np.eye(6, dtype="float32")[stripes(range(6))]
LAYERED = {
    "rgb": np.dstack([stripes(range(6))] * 3),
    "rgb-first": np.stack([stripes(range(6), "int64")] * 3),
    "one-hot": ONE_HOT,
    "one-hot-first": np.moveaxis(ONE_HOT, -1, 0),
    "no-background": ONE_HOT[..., 1:] > 0,
}


@pytest.mark.parametrize("kind", LAYERED)
def test_channels_never_pass_as_a_volume(kind):
    save("data/masks/a.npy", LAYERED[kind])
    report = scan("data", n_classes=6)
    assert found(report) == [("multi-channel", "a.npy")] and not report.causes
    assert "`channel_axis`" in report.findings[0].message
    assert "multi-channel" not in dict(found(scan("data", n_classes=6, channel_axis="none")))
    write_photo("data/images/a.jpg")
    (finding,) = scan("data", n_classes=6).findings
    assert finding.rule == "multi-channel" and "channel_axis" not in finding.message


def test_an_rgb_array_beside_an_rgb_array_is_still_in_doubt():
    save("data/images/a.npy", LAYERED["rgb"][::-1])
    save("data/masks/a.npy", LAYERED["rgb"])
    assert found(scan("data", n_classes=6)) == [("multi-channel", "a.npy")]
    assert found(scan("data", n_classes=6, read_as="pillow-gray", channel_axis="last")) == []


def test_channels_that_a_medical_format_declares_or_has_no_room_for():
    hot = np.eye(2, dtype="uint8")[volume([0, 1])]
    save("data/a.nii.gz", hot)
    for name in ("b.nrrd", "c.mha", "d.nii"):
        sitk.WriteImage(sitk.GetImageFromArray(hot[..., [0, 1, 1]], isVector=True), f"data/{name}")
    assert [rule for rule, _ in found(scan("data", n_classes=2))] == ["multi-channel"] * 4


@pytest.mark.parametrize(
    ("image", "image_shape", "label", "label_shape", "rules"),
    [
        ("npy", (9, 12, 3), "npy", (9, 12), []),
        ("npy", (13, 9, 12), "npy", (1, 9, 12), []),
        ("npy", (2, 3, 9, 12), "npy", (3, 9, 12), []),
        ("nii", (9, 12, 3), "npy", (9, 12, 3), []),
        ("nii", (9, 12, 7, 4), "nii", (9, 12, 7, 1), []),
        ("tif", (3, 9, 12), "tif", (3, 9, 12), []),
        ("nii", (9, 12, 7), "nii", (9, 12), ["size-mismatch"]),
        ("nii", (9, 12, 7), "npy", (7, 12, 9), ["size-mismatch"]),
        ("tif", (6, 9, 12), "tif", (5, 9, 12), ["size-mismatch"]),
    ],
)
def test_shapes_that_fit_and_shapes_that_do_not(image, image_shape, label, label_shape, rules):
    save(f"data/images/a.{image}", volume(range(50), "int16", image_shape))
    save(f"data/labels/a.{label}", volume([0, 1, 2, 2, 2], shape=label_shape))
    assert [rule for rule, _ in found(scan("data", n_classes=3))] == rules


def test_the_decoded_copies_of_ultralytics_are_no_images():
    write_photo("data/images/a.jpg")
    save("data/images/a.npy", LAYERED["rgb"])
    write("data/masks/a.png", stripes([0, 1]))
    assert found(scan("data", n_classes=2)) == []


def test_one_hot_beside_as_many_bands_or_with_an_ignored_pixel():
    save("data/images/a.npy", volume(range(50), shape=ONE_HOT.shape))
    save("data/masks/a.npy", ONE_HOT)
    pages = np.moveaxis(ONE_HOT, -1, 0).copy()
    pages[:, 0, 0] = 0
    save("data/masks/b.tif", pages)
    assert found(scan("data", n_classes=6)) == [
        ("multi-channel", "a.npy"),
        ("multi-channel", "b.tif"),
        ("orphan-label", "b.tif"),
    ]


@pytest.mark.parametrize(
    ("label", "images"),
    [
        ("B_{0}/B_{0}_seg", ["B_{0}/B_{0}_t1", "B_{0}/B_{0}_t1ce", "B_{0}/B_{0}_flair"]),
        ("case_{0}/segmentation", ["case_{0}/imaging"]),
        ("segmentation-{0}", ["volume-{0}"]),
    ],
)
def test_the_layouts_of_brats_kits_and_lits(label, images):
    for case in range(2):
        save(f"data/{label.format(case)}.nii.gz", volume([0, 1]))
        for image in images:
            save(f"data/{image.format(case)}.nii.gz", volume([-9, 300], "int16"))
    report = scan("data", n_classes=2)
    assert found(report) == [] and (report.summary.labels, report.summary.images) == (2, 2 * len(images))


def test_unsupported_files_among_the_labels_are_named():
    save("data/a.nii", volume([0, 1]))
    write("data/b.h5", b"")
    assert "data/b.h5 (1), which are not supported" in str(scan("data", n_classes=2))


def test_the_lowest_float_is_nodata_and_no_fraction():
    save("data/a.tif", stripes([0, 1, np.finfo("float32").min], "float32"))
    report = scan("data", n_classes=2)
    assert found(report) == [("out-of-range", "a.tif")] and [c.cause for c in report.causes] == ["nodata"]


def test_a_geotiff_of_two_bits_keeps_its_values():
    tifffile.imwrite(write("data/a.tif", b""), stripes([0, 1]), extratags=geo_tags())
    with tifffile.TiffFile("data/a.tif", mode="r+b") as tiff:
        tiff.pages[0].tags["BitsPerSample"].overwrite(2)
        tiff.pages[0].tags["ImageWidth"].overwrite(160)
    assert found(scan("data", n_classes=2)) == []


@pytest.mark.parametrize("extension", ["mhd", "nhdr"])
def test_a_data_file_may_be_named_from_the_headers_folder(project, extension):
    header = Path(f"data/labels/a.{extension}")
    save(str(header), volume([0, 255]))
    text = header.read_text().replace("File = a.", "File = ./a.").replace("file: a.", "file: ./a.")
    assert "./a." in text
    header.write_text(text)
    assert found(scan("data", n_classes=2)) == [("out-of-range", header.name)]
    assert project.run("fix", "data", "--n-classes", 2, "--out", "fixed").status == 0
    assert found(scan("fixed", n_classes=2)) == []
