"""Segmentation masks, large and small."""

import sys
import time

from harness import LABELGUARD, compare, fill, loop, run, saved, scan, scene, state, write_pairs
from PIL import Image

UNIQUE = """
import glob, numpy as np
from PIL import Image
for f in glob.glob("data/masks/*"): np.unique(np.array(Image.open(f)))
"""
THUMBNAILS = """
import io, multiprocessing
from PIL import Image
def overlay(number):
    image, mask = Image.open(f"{0}/images/{{number}}.jpg"), Image.open(f"{0}/masks/{{number}}.png")
    image.thumbnail((480, 480))
    colors = mask.resize(image.size, Image.NEAREST).convert("RGB")
    Image.blend(image, colors, 0.5).save(io.BytesIO(), "JPEG")
with multiprocessing.get_context("fork").Pool() as pool: pool.map(overlay, range(200))
"""
LIST_AND_STAT = """
import os
for folder in ("large/masks", "large/images"):
    for name in os.listdir(folder): os.stat(f"{folder}/{name}")
"""


def cityscapes_sized() -> None:
    write_pairs("data", 3475, 2048, 1024)
    by_hand, clean = loop(UNIQUE), scan("data --n-classes 19 --no-cache", 5)
    compare("3,475 masks of 2048x1024", clean, "`np.unique` loop", by_hand)
    compare(
        "The same, `--decoder pillow`",
        scan("data --n-classes 19 --no-cache --decoder pillow", 1),
        "`np.unique` loop",
        by_hand,
    )
    compare(
        "The same, every mask out of range",
        scan("data --n-classes 8 --no-cache", 5, status=1),
        "clean",
        clean,
    )
    scan("data --n-classes 19", 1)
    compare("The same, cached", scan("data --n-classes 19"), "`np.unique` loop", by_hand)


def color() -> None:
    fill("data/{}.png", [saved(scene(seed, 2048, 1024).convert("RGB"), "PNG") for seed in range(20)], 1000)
    arguments = "data --n-classes 19 --read-as pillow-gray --no-cache"
    compare("1,000 RGB masks of 2048x1024", scan(arguments), "`--jobs 1`", scan(arguments + " --jobs 1"))


def many_small() -> None:
    write_pairs("small", 10_000, 64, 64)
    write_pairs("large", 100_000, 64, 64)
    time.sleep(2)
    small, large = (scan(f"{name} --n-classes 19 --no-cache") for name in ("small", "large"))
    compare("100,000 pairs of 64x64", large, "10,000 pairs", small)
    state("The same, filling the cache", scan("large --n-classes 19", 1))
    compare("The same, cached", scan("large --n-classes 19"), "list and stat loop", loop(LIST_AND_STAT, 3))


def one_huge() -> None:
    fill("data/masks/{}.png", [saved(scene(0, 20_000, 20_000), "PNG")], 1)
    fill("data/images/{}.png", [saved(Image.new("1", (20_000, 20_000)), "PNG")], 1)
    state("One mask of 20,000 x 20,000", scan("data --n-classes 19 --no-cache"))
    state("The same, `--decoder pillow`", scan("data --n-classes 19 --no-cache --decoder pillow", 1))


def html_report() -> None:
    for count, width, height in ((3000, 256, 256), (200, 2048, 1024)):
        write_pairs(f"w{width}", count, width, height)
        arguments = f"w{width} --n-classes 19 --no-cache"
        with_page = scan(arguments + " --report report.html")
        thumbnails = loop(THUMBNAILS.format(f"w{width}"), 3)
        compare(
            f"The HTML report on {count:,} pairs of {width}x{height}", with_page, "200 overlays", thumbnails
        )


def start_up() -> None:
    compare(
        "`labelguard --help`",
        run([LABELGUARD, "--help"], 21),
        "`import numpy`",
        run([sys.executable, "-c", "import numpy"], 21),
    )


CASES = [cityscapes_sized, color, many_small, one_huge, html_report, start_up]
