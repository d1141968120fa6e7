"""grid-mismatch."""

import numpy as np
import pytest
from arrays import MEDICAL, geo_tags, nibabel, save_placed, tifffile, volume
from support import found, stripes, write

from labelguard import scan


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
        monkeypatch.setattr("labelguard._rasters.readers.tiff.with_tifffile", lambda: None)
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
