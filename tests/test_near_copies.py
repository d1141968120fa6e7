"""`split-leak` finds copies whose pixels differ, and leaves similar pictures alone."""

import io
import os

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance
from support import encoded, stripes, write

from labelguard import scan
from labelguard._deep.copy_checks import Picture
from labelguard._deep.near_copies import find_near_copies
from labelguard._deep.neighbors import nearest
from labelguard._rasters.thumbnail import thumbnail_of

WIDTH, HEIGHT = 192, 144


def field(seed, size=(WIDTH, HEIGHT)):
    """Colored clouds of coarse and fine grain, around zero."""
    rng = np.random.default_rng(seed)
    bands = np.zeros((3, *size[::-1]))
    for band in bands:
        for cells, strength in ((4, 28), (12, 22), (36, 12)):
            grain = Image.fromarray(rng.normal(0, strength, (cells, cells)).astype("float32"))
            band += np.asarray(grain.resize(size, Image.Resampling.BICUBIC))
    return bands.transpose(1, 2, 0)


def picture(levels):
    return Image.fromarray(np.clip(levels, 0, 255).astype("uint8"))


def scene(seed, size=(WIDTH, HEIGHT)):
    return picture(120 + field(seed, size))


def noisy(levels, seed, strength=2):
    return picture(levels + np.random.default_rng(seed).normal(0, strength, np.shape(levels)))


def add(name, image, **options):
    write(f"data/images/{name}", image, compress_level=0, **options)
    write(f"data/masks/{os.path.splitext(name)[0]}.png", stripes([0, 1], size=image.size[::-1]))


def findings(**options):
    # These masks are not drawn from their images, and comparing the two takes most of the time.
    write("data/labelguard.yaml", "n_classes: 2\nrules: {misaligned-mask: off, misaligned-dataset: off}")
    report = scan("data", deep=True, **options)
    return {os.path.basename(f.path): f.message.replace("data/images/", "") for f in report.findings}


def search(**splits):
    """Run the search alone, which is much quicker than a scan. Pictures are numbered through all splits."""
    pictures = []
    for split, images in splits.items():
        for image in images:
            small = np.stack([band.resize((256, 256), Image.Resampling.BILINEAR) for band in image.split()])
            pictures.append(Picture(thumbnail_of(small / np.float32(255)), image.size, split))
    return list(find_near_copies(pictures))


def saved(image, quality=60):
    return Image.open(io.BytesIO(encoded(image, "JPEG", quality=quality)))


def turned(name):
    return lambda image: image.transpose(Image.Transpose[name])


COPIES = [
    ("", lambda image: image),
    ("mirrored", turned("FLIP_LEFT_RIGHT")),
    ("flipped top to bottom", turned("FLIP_TOP_BOTTOM")),
    ("turned by 90 degrees", turned("ROTATE_90")),
    ("turned by 180 degrees", turned("ROTATE_180")),
    ("turned by 90 degrees", turned("ROTATE_270")),
    ("mirrored and turned", turned("TRANSPOSE")),
    ("mirrored and turned", turned("TRANSVERSE")),
    ("resized", lambda image: image.resize((96, 72))),
    ("resized", lambda image: image.resize((512, 384))),
    ("resized", lambda image: image.resize((200, 200))),
    ("in gray", lambda image: image.convert("L")),
    ("with other brightness or contrast", lambda image: ImageEnhance.Brightness(image).enhance(1.1)),
    ("with other brightness or contrast", lambda image: ImageEnhance.Contrast(image).enhance(0.85)),
    ("mirrored, resized", lambda image: turned("FLIP_LEFT_RIGHT")(image).resize((180, 130))),
]


def test_each_kind_of_copy_is_found_and_named():
    originals = [scene(i, (384, 288)) for i in range(len(COPIES))]
    copies = [saved(change(original)) for original, (_, change) in zip(originals, COPIES)]
    matches = search(train=originals, val=[*copies, scene(99)])
    assert [(copy, original, ", ".join(changes)) for copy, original, changes in matches] == [
        (len(COPIES) + i, i, how) for i, (how, _) in enumerate(COPIES)
    ]


def test_a_scan_names_each_copy_outside_the_training_split():
    add("train/a.png", scene(0))
    add("train/b.png", scene(1))
    add("test/again.jpg", scene(0))
    for name in ("copy", "twin"):
        add(f"val/{name}.jpg", turned("FLIP_LEFT_RIGHT")(scene(1)).resize((150, 150)))
    assert findings() == {
        "again.jpg": "is in test, and is a near copy (saved or shot again) of train/a.png in train",
        "copy.jpg": "is in val, and is a near copy (mirrored, resized) of train/b.png in train",
        "twin.jpg": "is in val, and is a near copy (mirrored, resized) of train/b.png in train",
    }


def test_copies_within_a_split_are_no_leak_and_hide_none():
    first, second = scene(0), scene(1)
    augmented = [first, *(first.transpose(turn) for turn in Image.Transpose)]
    matches = search(train=augmented, val=[saved(first), second, saved(second)])
    assert [copy for copy, _, _ in matches] == [8]


def test_a_large_jpeg_and_a_png_of_its_pixels_are_a_leak():
    add("train/a.jpg", scene(0, (701, 533)))
    with Image.open("data/images/train/a.jpg") as decoded:
        add("val/copy.png", decoded)
    assert list(findings()) == ["copy.png"]


def test_a_baseline_knows_a_copy_whether_it_is_exact_or_near(project):
    add("train/a.png", scene(0))
    add("train/b.png", scene(1))
    add("val/copy.png", scene(0))
    assert findings() == {"copy.png": "is in val, and has the same pixels as train/a.png in train"}
    project.run("scan", "data", "--deep", "--write-baseline", "known.json")
    add("val/copy.png", scene(0).resize((100, 100)))
    assert findings(baseline="known.json") == {}
    add("val/copy.png", scene(1).resize((100, 100)))
    assert list(findings(baseline="known.json")) == ["copy.png"]


def panning_camera():
    wide = scene(0, (WIDTH + 4, HEIGHT))
    return [wide.crop((left, 0, left + WIDTH, HEIGHT)) for left in range(4)]


def one_small_object():
    frames = [scene(0) for _ in range(4)]
    for i, frame in enumerate(frames):
        frame.paste((200, 200, 200), (30 + 40 * i, 70, 33 + 40 * i, 73))
    return frames


def still_camera():
    still = np.asarray(scene(0))
    return [noisy(still, i) for i in range(14)]


def slices():
    top, bottom = field(0), field(1)
    return [picture(120 + np.cos(depth) * top + np.sin(depth) * bottom) for depth in np.arange(14) * 0.02]


def gradients():
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    ramps = (columns, 10 + columns * 0.9, rows * 1.3, (rows + columns) / 2, (rows + columns[:, ::-1]) / 2)
    return [picture(ramp) for ramp in ramps]


def near_blank():
    return [noisy(np.full((HEIGHT, WIDTH), 128), i, strength=1 + i % 2 * 60) for i in range(4)]


def plain_shapes():
    images = []
    for i, shape in enumerate(["ellipse", "ellipse", "rectangle", "rectangle"]):
        image = Image.new("L", (WIDTH, HEIGHT), 40)
        getattr(ImageDraw.Draw(image), shape)((30, 30, 100, 100), fill=200)
        images.append(noisy(np.asarray(image), i))
    return images


def other_colors():
    gray = np.asarray(scene(0).convert("L"))[..., None] * 0.7 + 40
    return [picture(gray + np.array(tint)) for tint in ((40, -20, 0), (-40, 20, 0))]


@pytest.mark.parametrize(
    "make",
    [
        panning_camera,
        one_small_object,
        still_camera,
        slices,
        gradients,
        near_blank,
        plain_shapes,
        other_colors,
    ],
)
def test_similar_pictures_are_no_copies(make):
    images = make()
    assert search(train=images[::2], val=images[1::2]) == []


def test_a_copy_is_found_among_the_frames_of_a_video():
    frames = panning_camera()
    assert search(train=frames, val=[saved(frames[2], 90)]) == [(4, 2, [])]


@pytest.mark.parametrize("bands", [1, 2, 3, 8])
def test_a_thumbnail_is_small_and_needs_something_to_show(bands):
    small = np.random.default_rng(0).random((bands, 256, 256), "float32")
    assert 0 < len(thumbnail_of(small)) <= 1100
    assert thumbnail_of(np.full_like(small, 0.5)) == b""
    small[0, 0, 0] = np.nan
    assert thumbnail_of(small) == b""


def test_close_points_are_found_across_many_leaves_and_inside_a_crowd():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1000, 40)).astype("float32")
    points[:500] = 1 + points[:500] / 100
    twins = points + rng.normal(0, 0.0005, points.shape).astype("float32")
    indices, _ = nearest(np.vstack([points, twins]), 3)
    assert indices[:, 0].tolist() == [*range(1000, 2000), *range(1000)]
    assert all(len({own, *others}) == 4 for own, others in enumerate(indices.tolist()))
