"""Writes the shards beside this file with Hugging Face's own `datasets`, from synthetic pictures.

Run it in an environment of its own, after `pip install datasets pillow`. The shards here are from
datasets 5.2.0. It prints what `datasets` decodes from each, which test_parquet.py expects.
"""

import contextlib
import io
import tempfile
from pathlib import Path

import datasets
import numpy as np
from PIL import Image

HERE = Path(__file__).resolve().parent
SIZE = (8, 12)


def photo(seed):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*SIZE, 3), "uint8"))


def mask(value=1, dtype="uint8"):
    pixels = np.zeros(SIZE, dtype)
    pixels[:4] = value
    return pixels


def with_palette(pixels):
    image = Image.fromarray(pixels)
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


def turned(image):
    """The picture as a PNG with EXIF orientation 6."""
    exif = Image.Exif()
    exif[274] = 6
    file = io.BytesIO()
    image.save(file, "PNG", exif=exif)
    return {"bytes": file.getvalue(), "path": None}


def write(name, rows, mode=None):
    features = datasets.Features(
        image=datasets.Image(), annotation=datasets.Image(mode=mode), scene=datasets.ClassLabel(names=["a"])
    )
    records = [{"image": image, "annotation": label, "scene": 0} for image, label in rows]
    path = HERE / name
    path.parent.mkdir(parents=True, exist_ok=True)
    datasets.Dataset.from_list(records, features).to_parquet(path, batch_size=2)
    for row in datasets.Dataset.from_parquet(str(path)):
        label = row["annotation"]
        print(name, row["image"].size, label and (label.size, np.unique(label).tolist()))


plain = Image.fromarray(mask())
write("clean/data/train-00000-of-00002.parquet", [(photo(0), plain), (photo(1), plain), (photo(2), plain)])
write(
    "clean/data/train-00001-of-00002.parquet",
    [(photo(3), mask(1, "int32")), (photo(4), with_palette(mask()))],
)
write("clean/data/validation-00000-of-00001.parquet", [(photo(5), plain)])
write("clean/data/test-00000-of-00001.parquet", [(photo(6), None)])
write("gray.parquet", [(photo(7), with_palette(mask()))], mode="L")
write(
    "turned.parquet",
    [
        (turned(photo(8)), Image.fromarray(mask().T)),
        (turned(photo(9)), turned(plain)),
        (turned(photo(10)), plain),
        (photo(11), turned(plain)),
    ],
)
# For pictures that were given as files, `to_parquet` writes only their paths.
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    photo(12).save("photo.png")
    plain.save("mask.png")
    write("paths.parquet", [("photo.png", "mask.png")])
    write("image-paths.parquet", [("photo.png", Image.fromarray(mask(9)))])
