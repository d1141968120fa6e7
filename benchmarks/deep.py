"""`--deep`, which decodes the images and compares them with their masks."""

import time

import numpy as np
from harness import compare, fill, loop, saved, scan, scene, state
from PIL import Image

DECODE = """
import glob
from PIL import Image
for f in glob.glob("data/*/*"): Image.open(f).load()
"""


def _write_photographed(count: int, distinct: int, width: int, height: int) -> None:
    """Write masks, and images that show their regions under noise."""
    random = np.random.default_rng(0)
    masks = [scene(seed, width, height) for seed in range(distinct)]
    tints = random.integers(30, 220, (19, 3), np.uint8)
    grain = random.integers(0, 12, (height, width, 3), np.uint8)
    images = [saved(Image.fromarray(tints[np.asarray(mask)] + grain), "PNG") for mask in masks]
    fill("data/masks/{}.png", [saved(mask, "PNG") for mask in masks], count)
    fill("data/images/{}.png", images, count)
    time.sleep(2)


def deep_cityscapes_sized() -> None:
    _write_photographed(100, 20, 2048, 1024)
    decoding = loop(DECODE, 3)
    compare(
        "`--deep` on 100 pairs of 2048x1024",
        scan("data --n-classes 19 --deep --no-cache"),
        "decoding loop",
        decoding,
    )
    scan("data --n-classes 19 --deep", 1)
    state("The same, cached", scan("data --n-classes 19 --deep"))


def deep_many_small() -> None:
    _write_photographed(100_000, 2000, 64, 64)
    state("`--deep` on 100,000 pairs of 64x64", scan("data --n-classes 19 --deep", 1))
    state("The same, cached", scan("data --n-classes 19 --deep", 1))


CASES = [deep_cityscapes_sized, deep_many_small]
