"""Made-up aerial pictures of grass with a pond and a roof, in which each class has a look of its own."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from support import write

SIZE = (144, 112)
NAMES = ["grass", "pond", "roof"]
_COLORS = np.array([(80, 130, 60), (40, 70, 150), (170, 90, 60)])


@cache
def true_mask(number):
    """The pond and the roof lie side by side, in either order."""
    random = np.random.default_rng(number)
    drawing = Image.new("L", SIZE)
    for side, class_id in enumerate(random.permutation([1, 2]).tolist()):
        center = (36 + 72 * side + random.uniform(-6, 6), random.uniform(30, 82), random.uniform(22, 29))
        corners = int(random.integers(3, 7))
        ImageDraw.Draw(drawing).regular_polygon(center, corners, random.uniform(0, 360), class_id)
    return np.asarray(drawing)


def picture_of(mask, seed):
    noise = np.random.default_rng(seed).normal(0, 8, (*mask.shape, 3))
    return (_COLORS[mask] + noise).clip(0, 255).astype("uint8")


def exchanged(mask, first=1, second=2):
    table = np.arange(256, dtype="uint8")
    table[[first, second]] = second, first
    return table[mask]


def write_fields(faults=None, count=40, split_of=lambda number: ""):
    """Write pairs. `faults` has, by number, what to do to a true mask."""
    for number in range(count):
        mask = true_mask(number)
        write(f"data/images/{split_of(number)}/{number:02}.png", picture_of(mask, number))
        write(
            f"data/masks/{split_of(number)}/{number:02}.png",
            (faults or {}).get(number, np.copy)(mask).astype("uint8"),
        )
