"""grid-mismatch and ambiguous-grid."""

import gzip
import itertools

import numpy as np
import pytest
from arrays import MEDICAL, geo_tags, nibabel, save_placed, sitk, tifffile, volume
from support import found, stripes, write

from labelguard import scan
from labelguard._measure.files import measure_file
from labelguard._model.request import Request
from labelguard._storage import LocalStore


@pytest.mark.parametrize("image", ["nii.gz", "nrrd", "mha"])
@pytest.mark.parametrize("label", MEDICAL)
def test_any_two_formats_agree_on_one_grid_and_differ_on_another(image, label):
    changes = {
        "same": {},
        "noise": {"origin": (-120.3001, 45.1, 903.7)},
        "moved": {"origin": (-120.3, 45.1, 903.8)},
        "spaced": {"spacing": (0.7, 0.8, 2.51)},
        "turned": {"degrees": 20.2},
    }
    for name, change in changes.items():
        save_placed(f"data/images/{name}.{image}", volume(range(9), "int16"))
        save_placed(f"data/labels/{name}.{label}", volume([0, 1]), **change)
    report = scan("data", n_classes=2)
    assert found(report) == [("grid-mismatch", f"{name}.{label}") for name in ("moved", "spaced", "turned")]
    for finding, word in zip(report.findings, ("origin", "2.51, not 0.7 x 0.8 x 2.5", "directions")):
        assert word in finding.message


def test_a_flip_in_place_is_named():
    flipped = np.diag([1.0, -1, 1, 1])
    flipped[1, 3] = 11
    for folder, affine in (("images", np.eye(4)), ("labels", flipped)):
        nibabel.save(nibabel.Nifti1Image(volume([0, 1]), affine), write(f"data/{folder}/a.nii", b""))
    (finding,) = scan("data", n_classes=2).findings
    assert "11.00 pixels" in finding.message and "flipped along y" in finding.message


@pytest.mark.parametrize("library", ["tifffile", "Pillow"])
def test_geotiffs(library, monkeypatch):
    if library == "Pillow":
        monkeypatch.setattr("labelguard._rasters.readers.tiff_extra.with_tifffile", lambda: None)
    matrix = (0.3, 0, 0, 500_000, 0, -0.3, 0, 4_000_000, 0, 0, 0, 0, 0, 0, 0, 1)
    labels = {
        "noise": geo_tags(x=500_000.0001, scale=0.30000001),
        "centers": geo_tags(x=500_000.15, y=3_999_999.85, point=True),
        "matrix": [(34264, 12, 16, matrix)],
        "plain": [],
        "half": geo_tags(point=True),
        "scaled": geo_tags(scale=0.31),
    }
    for name, tags in labels.items():
        tifffile.imwrite(write(f"data/images/{name}.tif", b""), stripes([(9, 9, 9)]), extratags=geo_tags())
        tifffile.imwrite(write(f"data/labels/{name}.tif", b""), stripes([0, 1]), extratags=tags)
    assert found(scan("data", n_classes=2, jobs=1)) == [
        ("grid-mismatch", n) for n in ("half.tif", "scaled.tif")
    ]


def affine(x=1.0, spacing=0.703125, shear=0.0, turn=0.0):
    matrix = np.array([[spacing, shear, 0, x], [0, 0.7, 0, 2], [0, 0, -2.5, 3], [0, 0, 0, 1]])
    matrix[:2] = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) @ matrix[:2]
    return matrix


def save_nifti(name, sform=None, qform=None, codes=(1, 1), pixdim=None, units=2, seed=0):
    """Byte by byte, since nibabel would bring the header's parts into line."""
    pixels = volume([0, 1], seed=seed)
    header = nibabel.Nifti1Header()
    header.set_data_shape(pixels.shape)
    header.set_data_dtype("uint8")
    header.set_sform(affine() if sform is None else sform, codes[0])
    header.set_qform(affine() if qform is None else qform, codes[1])
    header["xyzt_units"], header["vox_offset"] = units, 352
    if pixdim:
        header["pixdim"][1:4] = pixdim
    return str(write(name, gzip.compress(header.binaryblock + bytes(4) + pixels.tobytes("F"))))


def test_itks_grid_is_that_of_simpleitk():
    sforms = [affine(), affine(80, turn=0.3), affine(shear=0.1), affine(shear=1e-5)]
    qforms = [affine(), affine(turn=np.pi), affine(turn=2)]
    codes = list(itertools.product(range(3), repeat=2))
    extras = [{}, {"pixdim": (1, 1, 1)}, {"pixdim": (-0.7, 0, 2.5)}, {"units": 1}, {"units": 11}]
    for sform, qform, code, extra in itertools.product(sforms, qforms, codes, extras):
        path = save_nifti("a.nii.gz", sform, qform, code, **extra)
        ours = measure_file(LocalStore(), path, Request("image")).grid.nifti.itk
        if ours is None:
            with pytest.raises(RuntimeError, match="orthonormal"):
                sitk.ReadImage(path)
            continue
        image = sitk.ReadImage(path)
        steps = (np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()).T
        assert np.allclose(np.multiply(ours.origin, (-1, -1, 1)), image.GetOrigin())
        assert np.allclose(np.multiply(ours.steps, (-1, -1, 1)), steps, atol=1e-4 * abs(steps).max())


def write_dataset_json(**changes):
    settings = {"channel_names": {"0": "CT"}, "numTraining": 1, "file_ending": ".nii.gz"}
    write("data/dataset.json", {"labels": {"background": 0, "organ": 1}} | settings | changes)


@pytest.mark.parametrize(
    ("label", "alone", "by_itk", "by_nibabel"),
    [
        ({"pixdim": (1, 1, 1)}, "ambiguous-grid", "grid-mismatch", "grid-mismatch"),
        (
            {"sform": affine(spacing=0.7031), "qform": affine(spacing=0.7031)},
            None,
            "grid-mismatch",
            "grid-mismatch",
        ),
        ({"sform": affine(1.00001), "qform": affine(spacing=0.7031251)}, None, None, None),
        ({"qform": affine(81), "codes": (2, 1)}, "ambiguous-grid", "grid-mismatch", None),
        ({"sform": affine(81), "codes": (2, 1)}, "ambiguous-grid", None, "grid-mismatch"),
        ({"sform": affine(shear=2e-4), "codes": (2, 0)}, None, "malformed", None),
    ],
)
def test_the_library_that_reads_decides(label, alone, by_itk, by_nibabel):
    save_nifti("data/imagesTr/a_0000.nii.gz")
    save_nifti("data/labelsTr/a.nii.gz", **label)
    reports = [scan("data", n_classes=2)]
    for reader in ("None", "NibabelIO"):
        write_dataset_json(overwrite_image_reader_writer=reader)
        reports.append(scan("data"))
    for report, rule in zip(reports, (alone, by_itk, by_nibabel)):
        assert found(report) == ([(rule, "a.nii.gz")] if rule else [])


def test_nnunet_turns_to_nibabel_if_simpleitk_refuses_the_first_image():
    for seed, name in enumerate(("imagesTr/a_0000", "labelsTr/a")):
        save_nifti(f"data/{name}.nii.gz", affine(shear=0.1), codes=(2, 0), seed=seed)
    write_dataset_json()
    assert found(scan("data")) == []


@pytest.mark.parametrize(
    ("image", "alone"),
    [
        ({"codes": (0, 0)}, []),
        ({"units": 3}, []),
        ({"sform": affine(81), "codes": (2, 1)}, [("ambiguous-grid", "a.nii.gz")]),
    ],
)
def test_a_label_that_simpleitk_placed_on_its_image(image, alone):
    label = sitk.GetImageFromArray(volume([0, 1]).T)
    label.CopyInformation(sitk.ReadImage(save_nifti("data/imagesTr/a_0000.nii.gz", **image)))
    sitk.WriteImage(label, str(write("data/labelsTr/a.nii.gz", b"")))
    assert found(scan("data", n_classes=2)) == alone
    write_dataset_json()
    assert found(scan("data")) == []
