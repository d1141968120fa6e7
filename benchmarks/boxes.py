"""Detection labels: many small YOLO files, and one COCO file the size of train2017."""

import json
import os

import numpy as np
from harness import compare, fill, loop, saved, scan
from PIL import Image

LOADTXT = """
import os, numpy as np
from PIL import Image
for name in os.listdir("data/labels"):
    np.loadtxt("data/labels/" + name)
    Image.open(f"data/images/{name[:-4]}.jpg").size
"""


def yolo() -> None:
    random = np.random.default_rng(0)

    def row() -> str:
        x, y = random.uniform(0.2, 0.8, 2)
        width, height = random.uniform(0.01, 0.4, 2)
        return f"{random.integers(80)} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n"

    fill(
        "data/labels/{}.txt",
        ["".join(row() for _ in range(1 + i % 13)).encode() for i in range(100_000)],
        100_000,
    )
    fill("data/images/{}.jpg", [saved(Image.new("RGB", (64, 64)), "JPEG")], 100_000)
    ours = scan("data --n-classes 80 --no-cache")
    compare("100,000 YOLO pairs", ours, "`np.loadtxt` and `Image.open` loop", loop(LOADTXT))
    compare("The same", ours, "`--jobs 1`", scan("data --n-classes 80 --no-cache --jobs 1", 1))


def coco() -> None:
    random = np.random.default_rng(0)

    def shape() -> str:
        points = (random.uniform(0, 200, (random.integers(5, 45), 2)) + random.uniform(0, 280, 2)).round(2)
        box = [*points.min(axis=0).tolist(), *np.ptp(points, axis=0).round(2).tolist()]
        return json.dumps({"segmentation": [points.ravel().tolist()], "bbox": box})[1:-1]

    # Their number is prime, so that no image gets one of them twice.
    shapes = [shape() for _ in range(997)]
    images = [{"id": i, "file_name": f"{i:012}.jpg", "width": 640, "height": 480} for i in range(118_000)]
    categories = [{"id": i, "name": f"class {i}"} for i in range(1, 81)]
    os.mkdir("data")
    with open("data/instances_train.json", "w") as file:
        file.write(
            f'{{"images": {json.dumps(images)}, "categories": {json.dumps(categories)}, "annotations": ['
        )
        for i in range(860_000):
            rest = {"area": 1 + i / 7, "iscrowd": 0, "id": i + 1, "image_id": i % 118_000}
            rest["category_id"] = 1 + i % 80
            file.write(f"{',' * bool(i)}{{{shapes[i % 997]}, {json.dumps(rest)[1:]}")
        file.write("]}")
    work = f"COCO, 860,000 annotations, {os.path.getsize('data/instances_train.json') / 1e6:.0f} MB"
    load = "from pycocotools.coco import COCO; COCO('data/instances_train.json')"
    compare(work, scan("data --no-cache", 1), "pycocotools' load", loop(load))


CASES = [yolo, coco]
