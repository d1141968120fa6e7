"""Draws a small street dataset with a few typical faults: python examples/make_dataset.py FOLDER"""

import random
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageOps

WIDTH, HEIGHT = 512, 256
SKY, BUILDING, ROAD, TREE, CAR = range(5)
CONFIG = """\
ignore_index: 255
classes:
  0: {name: sky, color: [120, 175, 220]}
  1: {name: building, color: [110, 100, 100]}
  2: {name: road, color: [128, 64, 128]}
  3: {name: tree, color: [95, 145, 50]}
  4: {name: car, color: [20, 40, 150]}
"""


def street(seed: int) -> tuple[Image.Image, Image.Image]:
    """A picture and its mask."""
    chance = random.Random(seed)
    image, mask = Image.new("RGB", (WIDTH, HEIGHT), (175, 205, 235)), Image.new("L", (WIDTH, HEIGHT), SKY)

    def paint(shape: str, box: tuple[int, int, int, int], class_id: int, color: tuple[int, int, int]) -> None:
        shade = chance.randint(-25, 25)
        getattr(ImageDraw.Draw(image), shape)(box, fill=tuple(channel + shade for channel in color))
        getattr(ImageDraw.Draw(mask), shape)(box, fill=class_id)

    for left in range(-20, WIDTH, 75):
        paint("rectangle", (left, chance.randint(20, 120), left + 68, 170), BUILDING, (165, 150, 135))
    paint("rectangle", (0, 170, WIDTH, HEIGHT), ROAD, (85, 85, 90))
    for left in chance.sample(range(0, WIDTH - 50, 60), 3):
        paint("rectangle", (left + 22, 140, left + 28, 175), TREE, (95, 70, 45))
        paint("ellipse", (left, 95, left + 50, 150), TREE, (60, 125, 60))
    for left in chance.sample(range(10, WIDTH - 90, 110), 2):
        top, color = chance.randint(185, 215), chance.choice([(190, 45, 45), (45, 70, 170), (220, 220, 220)])
        paint("ellipse", (left + 18, top - 14, left + 68, top + 14), CAR, color)
        paint("rectangle", (left, top, left + 86, top + 20), CAR, color)
    return image.filter(ImageFilter.GaussianBlur(0.7)), mask


def faulty_street(number: int) -> tuple[Image.Image, Image.Image]:
    """A picture and its mask, of which a few have a fault."""
    # A picture for validation that is also one for training.
    image, mask = street(10 if number == 38 else number)
    if number == 3:
        mask = ImageOps.mirror(mask)
    if number == 7:
        mask.putpixel((301, 190), 5)
    if number == 12:
        mask = mask.resize((WIDTH // 2, HEIGHT // 2), Image.Resampling.NEAREST)
    if number in (17, 18):
        _, mask = street(18 if number == 17 else 17)
    if number == 21:
        mask = mask.convert("RGB")
    if number == 26:
        mask = mask.resize((WIDTH // 2, HEIGHT // 2), Image.Resampling.NEAREST)
        mask = mask.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR)
    return image, mask


def write_dataset(root: Path) -> None:
    for number in range(40):
        split = "train" if number < 32 else "val"
        image, mask = faulty_street(number)
        for kind in ("images", "masks"):
            (root / kind / split).mkdir(parents=True, exist_ok=True)
        image.save(root / "images" / split / f"{number:03}.jpg")
        if number != 35:
            mask.save(root / "masks" / split / f"{number:03}.png")
    (root / "labelguard.yaml").write_text(CONFIG)


if __name__ == "__main__":
    write_dataset(Path(sys.argv[1]))
