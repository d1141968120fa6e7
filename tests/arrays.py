"""Writes and reads array files with the libraries that users have."""

from pathlib import Path

import numpy as np
from support import NeededOnUse, need

nibabel, nrrd, tifffile = map(need, ("nibabel", "nrrd", "tifffile"))
sitk, matlab = NeededOnUse("SimpleITK"), NeededOnUse("scipy.io")

MEDICAL = ("nii", "nii.gz", "nrrd", "nhdr", "mha", "mhd")
EXTENSIONS = ("npy", "npz", "mat", "tif", *MEDICAL)


def volume(values, dtype="uint8", shape=(9, 12, 7), seed=0):
    """Every value occurs, in runs."""
    order = np.random.default_rng(seed).permutation(np.prod(shape) // 3 + 1).repeat(3)[: np.prod(shape)]
    return np.array(values, dtype)[order % len(values)].reshape(shape)


def save(name, array, *, packed=True):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    extension = name.rpartition(".")[2]
    if extension == "npy":
        np.save(name, array if packed else np.asfortranarray(array))
    elif extension == "npz":
        (np.savez_compressed if packed else np.savez)(name, label=array)
    elif extension == "mat":
        matlab.savemat(name, {"label": array}, do_compression=packed)
    elif extension == "tif":
        options = {"compression": "zstd", "tile": (16, 16)} if packed else {"byteorder": ">"}
        tifffile.imwrite(name, array, photometric="minisblack", **options)
    elif extension in ("nii", "gz"):
        kind = nibabel.Nifti1Image if packed else nibabel.Nifti2Image
        nibabel.save(kind(array, np.eye(4), dtype=array.dtype), name)
    elif extension in ("nrrd", "nhdr"):
        nrrd.write(name, array, {"encoding": "gzip" if packed else "raw"})
    else:
        sitk.WriteImage(sitk.GetImageFromArray(array, isVector=False), name, packed)
    return Path(name)


def load(name):
    extension = name.rpartition(".")[2]
    if extension in ("npy", "npz"):
        return np.load(name) if extension == "npy" else np.load(name)["label"]
    if extension == "mat":
        return matlab.loadmat(name)["label"]
    if extension == "tif":
        return tifffile.imread(name)
    if extension in ("nii", "gz"):
        return np.asarray(nibabel.load(name).dataobj)
    return (
        nrrd.read(name)[0] if extension in ("nrrd", "nhdr") else sitk.GetArrayFromImage(sitk.ReadImage(name))
    )


def save_placed(name, array, spacing=(0.7, 0.8, 2.5), origin=(-120.3, 45.1, 903.7), degrees=20):
    """Through ITK, which puts each format's pixels at the same place in the world. `array` is z, y, x."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    image = sitk.GetImageFromArray(array)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    image.SetDirection([cos, -sin, 0, sin, cos, 0, 0, 0, 1])
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    sitk.WriteImage(image, name, True)


def geo_tags(x=500_000.0, y=4_000_000.0, scale=0.3, *, point=False, nodata=None):
    keys = (1, 1, 0, 2, 1025, 0, 1, 2 if point else 1, 3072, 0, 1, 32633)
    tags = [
        (33550, 12, 3, (scale, scale, 0)),
        (33922, 12, 6, (0, 0, 0, x, y, 0)),
        (34735, 3, len(keys), keys),
    ]
    return tags + [(42113, 2, 0, str(nodata))] * (nodata is not None)
