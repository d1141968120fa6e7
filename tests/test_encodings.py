"""Plain ways to store a mask get their cause, and a repair only where no rival reading is left."""

import io
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support import found, need, stripes, with_palette, write, write_photo

from labelguard import scan

SIDE = 96
Y, X = np.mgrid[:SIDE, :SIDE]
COUNT = 6
APART = np.array([(0, 0, 0), (200, 30, 30), (30, 60, 220)], "uint8")
IN_LINE = np.array([(0, 0, 0), (255, 0, 0), (128, 0, 0)], "uint8")


def discs(i, n_classes=2):
    """A disc for each class. The last mask is blank."""
    ids = np.zeros((SIDE, SIDE), "uint8")
    for class_id in range(1, n_classes if i < COUNT - 1 else 0):
        ids[(Y - 20 - 18 * class_id - i) ** 2 + (X - 14 - 20 * class_id) ** 2 < 20**2] = class_id
    return ids


def white(i):
    return Image.fromarray(discs(i) * 255)


def blurred(picture):
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture)
    return picture.filter(ImageFilter.GaussianBlur(0.8))


def lanczos(i):
    return white(i).resize((70, 70), Image.LANCZOS).resize((SIDE, SIDE), Image.LANCZOS)


def once_a_jpeg(picture, quality):
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return Image.open(file)


def many_whites(i):
    return with_palette(discs(i) * ((X + Y) % 99 + 1), [(0, 0, 0)] + [(255, 255, 255)] * 99)


def soft_alpha(i):
    return np.dstack([discs(i) * 255] * 3 + [discs(i) * ((X + Y) % 200 + 56).astype("uint8")])


def write_masks(draw, extension="png", **options):
    for i in range(COUNT):
        write(f"data/{i}.{extension}", draw(i), **options)


def declare(colors):
    write("labelguard.yaml", {"classes": {i: {"color": color.tolist()} for i, color in enumerate(colors)}})


def causes(*config, **settings):
    return [cause.cause for cause in scan("data", *config, **settings).causes]


def agreement(n_classes=2):
    """The lowest share of a repaired mask's pixels that have their original id."""
    fixed = [np.array(Image.open(next(Path("fixed").glob(f"{i}.*")))) for i in range(COUNT)]
    return min(np.mean(mask == discs(i, n_classes)) for i, mask in enumerate(fixed))


MODES = ["L", "RGB", "RGBA", "1", "P", "LA"]
TWO_CLASSES = {
    "jpeg": (white, "jpg", ["blended"]),
    "rgb jpeg": (lambda i: white(i).convert("RGB"), "jpg", ["blended"]),
    "tinted jpeg": (
        lambda i: np.array([(0, 0, 2), (255, 250, 253)], "uint8")[discs(i)],
        "jpg",
        ["blended"],
    ),
    "once a fine jpeg": (lambda i: once_a_jpeg(white(i), 100), "png", ["binary-255"]),
    "lanczos": (lanczos, "png", ["blended"]),
    "mixed modes": (lambda i: white(i).convert(MODES[i]), "png", ["gray-as-rgb", "binary-255"]),
    "many whites": (many_whites, "png", ["palette-shades"]),
    "quantized": (lambda i: lanczos(i).convert("RGB").quantize(64), "png", ["palette-shades"]),
    "soft gif": (lambda i: blurred(white(i)), "gif", ["palette-shades"]),
    "soft alpha": (soft_alpha, "png", ["gray-as-rgb"]),
    "black and red": (lambda i: APART[discs(i)], "png", ["color-mask"]),
    "black and red jpeg": (lambda i: APART[discs(i)], "jpg", ["color-mask", "blended"]),
}


@pytest.mark.parametrize("name", TWO_CLASSES)
def test_two_classes_are_restored(project, name):
    draw, extension, expected = TWO_CLASSES[name]
    write_masks(draw, extension)
    assert causes(n_classes=2) == expected
    assert project.run("fix", "data", "--n-classes", 2, "--out", "fixed").status == 0
    assert agreement() > 0.995


def test_a_repaired_palette_shows_the_true_colors(project):
    write_masks(lambda i: lanczos(i).convert("RGB").quantize(64))
    project.run("fix", "data", "--n-classes", 2, "--out", "fixed")
    assert Image.open("fixed/0.png").getpalette()[:6] == [0, 0, 0, 255, 255, 255]


def test_a_mask_too_faint_for_a_ramp_goes_with_the_blended_ones(project):
    faint = np.zeros((SIDE, SIDE), "uint8")
    faint[0, :2] = 9, 30
    write_masks(lambda i: lanczos(i) if i < COUNT - 1 else faint)
    assert causes(n_classes=2) == ["blended"]
    assert project.run("fix", "data", "--n-classes", 2, "--out", "fixed").status == 0
    assert agreement() > 0.995


@pytest.mark.parametrize(("value", "status"), [(3, 0), (1, 0), (77, 1)])
def test_a_speck_that_looks_black_in_one_mask(project, value, status):
    write_masks(lambda i: discs(i % 5) * 255 + ((X + Y < 3) & (i == 0)) * np.uint8(value))
    assert project.run("fix", "data", "--n-classes", 2, "--out", "fixed").status == status
    assert not np.array(Image.open("fixed/0.png"))[:9].any() or status == 1


RIVALS = {
    "a third level under JPEG": (lambda i: np.array([0, 128, 255], "uint8")[discs(i, 3)], "jpg"),
    "indices past the palette": (
        lambda i: with_palette(discs(i) * (X % 20 + 1), [(0, 0, 0), (255, 255, 255)]),
        "png",
    ),
    "legal masks make black class 1": (
        lambda i: many_whites(i) if i < 2 else with_palette(1 - discs(0), [(255, 255, 255), (0, 0, 0)]),
        "png",
    ),
    "white both as background and as a class": (
        lambda i: stripes([(255, 255, 255, 0)] * 3 + [(255, 255, 255, 255), (0, 0, 0, 255)]),
        "png",
    ),
    "two colors beside black": (lambda i: APART[discs(i) * (1 + i % 2)], "png"),
    "an image scaled to 1": (
        lambda i: discs(i) * np.random.default_rng(i).random((SIDE, SIDE), "float32"),
        "tif",
    ),
}


@pytest.mark.parametrize("name", RIVALS)
def test_two_classes_are_not_guessed(project, name):
    write_masks(*RIVALS[name])
    assert project.run("fix", "data", "--n-classes", 2).status == 1


def test_a_transparent_margin_counts_as_its_gray(project):
    def framed(i):
        pixels = np.array(white(i).convert("RGBA"))
        pixels[:2] = (0, 0, 0, 0) if i else (255, 255, 255, 0)
        return pixels

    write_masks(framed)
    assert causes(n_classes=2) == ["gray-as-rgb"]
    assert project.run("fix", "data", "--n-classes", 2, "--out", "fixed").status == 0
    assert np.array_equal(Image.open("fixed/0.png"), np.where(Y < 2, 1, discs(0)))


@pytest.mark.parametrize("levels", [[0, 128, 255], [0, 85, 170, 255]])
def test_levels_come_back_from_noise_and_from_smoothing(project, levels):
    count = len(levels)
    write_masks(lambda i: np.array(levels, "uint8")[discs(i, count)], "jpg", quality=95)
    assert causes(n_classes=count) == ["blended", "id-gaps"]
    assert project.run("fix", "data", "--n-classes", count, "--out", "fixed").status == 0
    assert agreement(count) == 1
    write_masks(lambda i: blurred(np.array(levels, "uint8")[discs(i, count)]), "jpg", quality=95)
    assert causes(n_classes=count) == ["blended", "id-gaps"]
    shutil.rmtree("fixed")
    assert project.run("fix", "data", "--n-classes", count, "--out", "fixed").status == 0
    assert agreement(count) > 0.995


SOFT_COLORS = {
    "jpeg": (Image.fromarray, "jpg", ["color-mask"]),
    "smoothed": (blurred, "png", ["color-mask"]),
    "palette": (lambda pixels: blurred(pixels).quantize(200), "png", ["palette-shades"]),
}


@pytest.mark.parametrize("name", SOFT_COLORS)
def test_blended_colors_go_to_the_nearest_declared_one(project, name):
    soften, extension, expected = SOFT_COLORS[name]
    write_masks(lambda i: soften(APART[discs(i, 3)]), extension)
    assert causes(n_classes=3) == expected
    assert project.run("fix", "data", "--n-classes", 3).status == 1
    declare(APART)
    assert project.run("fix", "data", "--out", "fixed").status == 0
    assert agreement(3) > 0.99


@pytest.mark.parametrize("name", SOFT_COLORS)
def test_a_color_that_no_class_has_stays(project, name):
    soften, extension, _ = SOFT_COLORS[name]
    write_masks(lambda i: soften(APART[discs(i, 3)]), extension)
    declare(APART[:2])
    assert project.run("fix", "data").status == 1


@pytest.mark.parametrize("name", SOFT_COLORS)
def test_a_color_that_no_class_has_can_be_ignored_as_printed(project, name):
    soften, extension, _ = SOFT_COLORS[name]
    write_masks(lambda i: soften(APART[discs(i, 3)]), extension)
    declare(APART[:2])
    command = next(line for line in project.run("fix", "data").out.splitlines() if "=255" in line)
    assert project.run(*shlex.split(command)[1:]).status == 0
    fixed = np.array(Image.open(next(Path("fixed").glob("0.*"))))
    assert np.mean(fixed == np.array([0, 1, 255])[discs(0, 3)]) > 0.99


def test_colors_that_alpha_splits_are_a_question(project):
    write_masks(lambda i: np.dstack([APART[discs(0, 3)], np.where(X < 40, 0, 255).astype("uint8")]))
    declare(APART)
    outcome = project.run("fix", "data")
    assert outcome.status == 1 and "Alpha may tell" in outcome.out
    assert project.run("fix", "data", "--assume=colors").status == 0


def test_the_fringes_of_straight_borders_are_no_classes(project):
    ids = np.roll(stripes([0, 1, 2], size=(192, 96)), 3, 0)
    write("data/a.jpg", APART[ids], quality=90)
    declare(APART)
    assert project.run("fix", "data", "--out", "fixed").status == 0
    assert np.array_equal(Image.open("fixed/a.png"), ids)


def test_more_colors_than_a_record_holds(project):
    ids = np.tile(discs(0, 3), (4, 4))
    noise = np.random.default_rng(0).integers(0, 14, (*ids.shape, 3), "uint8")
    noise[np.arange(len(ids)) % 5 > 0] = 0
    write("data/a.png", APART[ids] + noise)
    write_photo("data/photo.png", (90, 90))
    declare(APART)
    report = scan("data", "labelguard.yaml")
    assert found(report) == [("multi-channel", "a.png"), ("multi-channel", "photo.png")]
    assert [(cause.cause, cause.files) for cause in report.causes] == [("color-mask", 1), ("blended", 1)]
    assert project.run("scan", "data", "--report", "html=report.html").status == 1
    assert project.run("fix", "data", "--out", "fixed").status == 1
    assert np.array_equal(Image.open("fixed/a.png"), ids)


@pytest.mark.parametrize("count", [4, 5])
@pytest.mark.parametrize("layout", ["pages", "bands", "npy"])
@pytest.mark.parametrize("overlap", [False, True])
def test_a_band_of_0_and_255_for_each_class(project, count, layout, overlap):
    tifffile = need("tifffile")
    ids = stripes(range(count))
    bands = np.moveaxis(np.eye(count, dtype="uint8")[ids] * 255, -1, 0).copy()
    bands[:2, 0, 0] = (255, 255 * overlap)
    write_photo("data/images/a.jpg")
    if layout == "npy":
        path = write("data/masks/a.npy", b"")
        np.save(path, bands)
    else:
        path = write("data/masks/a.tif", b"")
        options = {"planarconfig": "separate"} if layout == "bands" else {}
        tifffile.imwrite(path, bands, photometric="minisblack", **options)
    report = scan("data", n_classes=count)
    assert found(report) == [("multi-channel", path.name)]
    assert project.run("scan", "data", "--n-classes", count, "--report", "html=report.html").status == 1
    status = project.run("fix", "data", "--n-classes", count, "--out", "fixed").status
    if (count, layout) == (4, "bands"):
        # Four bands of bytes may be RGBA.
        assert status == 1
    elif overlap:
        assert [cause.cause for cause in report.causes] == ["class-bands"] and status == 1
    else:
        assert [cause.cause for cause in report.causes] == ["one-hot"] and status == 0
        load = np.load if layout == "npy" else tifffile.imread
        assert np.array_equal(load(f"fixed/masks/{path.name}"), ids)


def test_overlapping_pages_are_named_without_an_image():
    pages = np.stack([discs(i) * 255 for i in range(5)])
    need("tifffile").imwrite(write("data/a.tif", b""), pages, photometric="minisblack")
    assert causes(n_classes=5) == ["class-bands"]


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_resampled_float_volume(project, order, n_classes):
    ndimage = need("scipy.ndimage")
    distance = np.linalg.norm(np.mgrid[-15:15, -15:15, -15:15], axis=0)
    ids = (distance < 10) + (distance < 6) * (n_classes - 2)
    resampled = ndimage.zoom(ids.astype("float32"), 1.37, order=order)
    np.save(write("data/a.npy", b""), resampled)
    assert causes(n_classes=n_classes) == ["blended"]
    assert project.run("fix", "data", "--n-classes", n_classes, "--out", "fixed").status == 0
    assert np.mean(np.load("fixed/a.npy") == np.rint(resampled)) > (0.9999 if n_classes == 2 else 0.98)


def test_a_mat_file_of_two_arrays_is_a_question(project):
    fields = {"Segmentation": stripes([0, 7]), "Boundaries": stripes([0, 1])}
    need("scipy.io").savemat(write("data/masks/a.mat", b""), {"truth": fields})
    write_photo("data/images/a.jpg")
    outcome = project.run("scan", "data", "--n-classes", 2)
    choices = [line.split() for line in outcome.err.splitlines() if line.startswith("  --set")]
    assert outcome.status == 2
    assert [project.run("scan", "data", "--n-classes", 2, *flag).status for flag in choices] == [1, 0]


def test_a_tiff_keeps_its_overviews_and_validity_mask(project):
    tifffile = need("tifffile")
    mask, valid = discs(0) * 255, X > 9
    with tifffile.TiffWriter(write("data/a.tif", b"")) as tiff:
        tiff.write(mask, tile=(32, 32), metadata=None)
        tiff.write(valid, tile=(32, 32), metadata=None, subfiletype=4, photometric="mask")
        tiff.write(mask[::2, ::2] // 2, tile=(32, 32), metadata=None, subfiletype=1)
        tiff.write(valid[::2, ::2], tile=(32, 32), metadata=None, subfiletype=5, photometric="mask")
    assert project.run("fix", "data", "--n-classes", 2, "--out", "fixed").status == 0
    with tifffile.TiffFile("fixed/a.tif") as tiff:
        assert [page.subfiletype for page in tiff.pages] == [0, 4, 1, 5]
        for page, expected in zip(tiff.pages, [discs(0), valid, discs(0)[1::2, 1::2], valid[::2, ::2]]):
            assert np.array_equal(page.asarray(), expected)


@pytest.mark.parametrize("extension", ["png", "tif", "bmp", "gif"])
def test_a_palette_is_renumbered_with_the_ids(project, extension):
    write(f"data/a.{extension}", with_palette(stripes([1, 2, 3]), [(9, 9, 9), *APART]), optimize=False)
    assert project.run("fix", "data", "--n-classes", 3, "--out", "fixed").status == 0
    assert np.array_equal(Image.open(f"fixed/a.{extension}").convert("RGB"), APART[stripes([0, 1, 2])])


def test_white_in_sixteen_bits_beside_masks_of_one_bit(project):
    for i in range(COUNT):
        write(f"data/masks/wide{i}.png", discs(i).astype("uint16") * 65535)
        write(f"data/masks/narrow{i}.png", discs(i).astype(bool))
    assert project.run("init", "data").status == 0
    assert [cause.cause for cause in scan().causes] == ["binary-255"]
    assert project.run("fix", "--out", "fixed").status == 0
    assert np.array_equal(Image.open("fixed/masks/wide2.png"), discs(2))


def drafted_classes(project):
    assert project.run("init", "data").status == 0
    return len(scan().classes)


def test_the_steps_of_a_halved_mask_are_no_classes(project):
    rng = np.random.default_rng(0)
    for i in range(COUNT):
        mask = discs(i % 5) * 255
        border = rng.permutation(np.flatnonzero(np.array(blurred(mask)) % 255))
        mask.flat[border[:180]] = np.repeat([64, 128, 192], [60 + 4 * i, 60, 60 - 4 * i])
        mask.flat[border[180:200]] = np.arange(20) * 12 + 5
        write(f"data/masks/{i}.png", mask)
    assert drafted_classes(project) == 2


def test_a_color_in_a_few_masks_of_a_small_dataset_is_a_class(project):
    for i in range(11):
        ids = discs(0)
        ids[:6, :6] = 2 * (i < 2)
        write(f"data/masks/{i}.png", APART[ids])
    assert drafted_classes(project) == 3


def test_soft_masks_with_an_off_black_and_tinted_borders(project):
    for i in range(COUNT):
        gray = np.array(lanczos(i % 5))
        mask = np.maximum(gray[..., None], np.array([7, 7, 5] if i % 2 else [0, 0, 0], "uint8"))
        row, column = np.argwhere((gray > 150) & (gray < 200))[0]
        mask[row, column, 0] += 45
        write(f"data/masks/{i}.png", mask)
    assert drafted_classes(project) == 2
    assert project.run("fix", "--out", "fixed").status == 0
    assert np.array_equal(Image.open("fixed/masks/1.png"), np.array(lanczos(1)) > 127)


def test_rings_too_thin_to_keep_any_flat_white(project):
    ring = (abs(np.hypot(Y - 40, X - 47) - 17) < 0.6).astype("uint8") * 255
    soft = np.array(Image.fromarray(ring).resize((131, 131), Image.LANCZOS).rotate(9, Image.BICUBIC))
    write("data/masks/soft.png", np.minimum(soft, 240 + np.indices(soft.shape).sum(0) % 16).astype("uint8"))
    write("data/masks/sharp.png", ring)
    assert project.run("fix", "data", "--n-classes", 2, "--out", "fixed").status == 0
    assert np.array_equal(Image.open("fixed/masks/soft.png"), soft > 127)
