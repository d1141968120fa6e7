"""Image classification: a folder for each class."""

import numpy as np
from harness import compare, fill, loop, saved, scan
from PIL import Image

OPEN_EACH = """
import glob, multiprocessing
from PIL import Image
def size(path): return Image.open(path).size
with multiprocessing.get_context("fork").Pool() as pool: pool.map(size, glob.glob("{}/*/*/*"), 64)
"""


def class_folders() -> None:
    random = np.random.default_rng(0)
    for count, side in ((2000, 512), (50_000, 32)):
        folder = f"side{side}"
        # Each picture is another, since one picture in two classes is a finding.
        for class_id in range(10):
            blots = random.integers(0, 256, (count // 10, 16, 16, 3), np.uint8)
            pictures = [saved(Image.fromarray(blot).resize((side, side)), "JPEG") for blot in blots]
            fill(f"{folder}/train/class{class_id}/{class_id}-{{}}.jpg", pictures, len(pictures))
        work = f"{count:,} images of {side}x{side} in class folders"
        compare(work, scan(f"{folder} --no-cache"), "`Image.open` pool", loop(OPEN_EACH.format(folder), 3))


CASES = [class_folders]
