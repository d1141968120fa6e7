import base64
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from arrays import save
from PIL import Image, ImageDraw
from support import stripes, write, write_pair, write_pairs, write_photo

from labelguard import Finding, scan
from labelguard._rasters.raster import resampled
from labelguard._report import render

HEIGHT, WIDTH = 96, 128
GREEN = (0, 255, 0)


@pytest.fixture
def page(project):
    def of(*arguments):
        return project.run("scan", "data", "--format", "html", *arguments).out

    return of


def decoded(data):
    return Image.open(io.BytesIO(base64.b64decode(data)))


def pictures(page):
    found = re.findall(r'<img alt="([^"]*)" src="data:image/\w+;base64,([^"]*)"', page)
    return [(caption, np.array(decoded(data))) for caption, data in found]


def tiles(page):
    return re.findall(r'<li class="card.*?</ul>', page, re.DOTALL)


def layers(tile, kind):
    found = re.findall(rf'<img class="{kind}" alt="" src="data:image/\w+;base64,([^"]*)"', tile)
    return [np.array(decoded(data).convert("RGBA")) for data in found]


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def overlaps(tile):
    """For each picture of a tile, how well the painted areas cover the bright shapes of the image."""
    both = zip(layers(tile, "image"), layers(tile, "areas"))
    return [
        overlap(resampled(image[..., 0], areas.shape[:2]) > 128, areas[..., 3] > 0) for image, areas in both
    ]


def triangles(seed):
    random = np.random.default_rng(seed)
    centers = random.uniform(24, (WIDTH - 24, HEIGHT - 24), (5, 1, 2))
    return (
        (centers + random.uniform(-5, 5, (5, 3, 2)) + [(-11, -9), (12, -4), (0, 11)]).reshape(5, 6).tolist()
    )


def rocks(seed):
    mask = Image.new("L", (WIDTH, HEIGHT))
    for triangle in triangles(seed):
        ImageDraw.Draw(mask).polygon(triangle, 1)
    return np.array(mask)


def photo_of(mask):
    return (40 + 170 * mask + np.random.default_rng(0).integers(0, 12, mask.shape)).astype("uint8")


def write_rocks(*masks):
    """Image i shows rocks(i)."""
    write("labelguard.yaml", "classes: {0: ground, 1: {name: rock, color: [0, 255, 0]}}")
    for i, mask in enumerate(masks):
        write(f"data/images/{i}.png", photo_of(rocks(i)))
        write(f"data/masks/{i}.png", np.ascontiguousarray(mask))


def test_one_bad_pixel_in_a_large_mask_is_easy_to_see(project):
    mask = stripes([0, 1], size=(1024, 2048))
    write_pair("legal", mask, size=mask.shape)
    mask[1001, 7] = 2
    write_pair("bad", mask, size=mask.shape)
    found = pictures(project.run("scan", "data", "--n-classes", 2, "--format", "html").out)
    assert [caption.split()[0] for caption, _ in found] == ["Image", "Mask", "Offending", "Around"]
    rows, columns = np.nonzero((found[2][1] == (255, 30, 30)).all(axis=2))
    assert len(rows) >= 9 and abs(rows.mean() - 1001 / 4.27) < 3 and columns.max() < 6
    assert found[1][1].max(axis=2).min() > 60


def test_names_stay_text_in_a_browser(page, browser):
    name = "<img src=x onerror=alert(1)>\"'&amp;"
    write_pairs(stripes([0, 1]))
    write_pair(name, stripes([0, 9]))
    write("labelguard.yaml", {"classes": [name, "</script><i>"]})
    browser.open(page())
    browser.wait_for("count.value == '1 of 1'")
    assert browser.value("document.querySelectorAll('[onerror], script i, li > i + i').length") == 0
    assert f"data/masks/{name}.png" in browser.texts("td")
    assert f"data/masks/{name}.png" in browser.texts(".card code")
    browser.click("[data-action=open]")
    assert browser.texts("#large .legend li") == [f"{name} (left clear)", "no class"]
    browser.press("ArrowRight")
    assert browser.texts("#large .legend li") == [f"{name} (left clear)", "</script><i>"]


def test_100000_findings_stay_small_and_can_be_filtered(browser):
    write_pair("a", stripes([0, 9]))
    random = np.random.default_rng(0)
    findings = tuple(
        Finding(
            "out-of-range",
            "error",
            f"data/masks/{random.bytes(8).hex()}_{i}.png",
            f"holds 255 (x{i * 7919 % 99991})",
        )
        for i in range(100_000)
    )
    page = render("html", replace(scan("data", n_classes=2), findings=findings))
    assert len(page.encode()) < 5_000_000 and "did not fit" not in page
    browser.open(page)
    browser.wait_for("!controls.hidden")
    browser.value("query.focus()")
    browser.type("_9999")
    assert browser.texts("#count") == ["11 of 11"] and len(browser.texts("#rows .error")) == 11


def test_a_picture_shows_a_limited_number_of_objects(project):
    write("data/images/a.jpg", stripes([0, 1]))
    write("data/labels/a.txt", "".join(f"{i} .5 .5 .1 .1\n" for i in range(600)))
    page = project.run("scan", "data", "--n-classes", 2, "--format", "html").out
    assert [caption for caption, _ in pictures(page)] == ["data/images/a.jpg (500 of 600 objects)"]
    assert "500 of 600 objects." in tiles(page)[0]


def test_only_the_offending_object_is_red(page):
    write("data/images/a.png", np.zeros((240, 240), "uint8"))
    write("data/labels/a.txt", "0 .25 .5 .2 .2\n0 .75 .5 0 0\n")
    [(_, pixels)] = pictures(page("--n-classes", 2))
    _, columns = np.nonzero(pixels[..., 0].astype(int) - pixels[..., 1] > 150)
    assert abs(columns.mean() - 360) < 10 and np.ptp(columns) > 20


def test_the_worst_come_first_and_a_misfit_is_shown_where_it_would_fit(page, browser):
    shifted = np.roll(rocks(4), (9, -14), (0, 1))
    write_rocks(rocks(0), rocks(1) * 0, rocks(2), np.fliplr(rocks(3)), shifted, rocks(6), rocks(5))
    report = page("--deep")
    assert "good" not in re.sub(r'"data:[^"]*"|data-packed="[^"]*"|sha256-\S*', "", report).lower()
    browser.open(report, scripts=False)
    assert browser.texts(".card .tag")[:4] == ["misaligned-mask"] * 4
    assert browser.texts("#shown")[0].startswith("7 of 7 samples")
    assert sorted(caption.partition(" (")[0] for caption in browser.texts(".card figure + figure")) == [
        "Would fit data/images/5.png",
        "Would fit data/images/6.png",
        "Would fit when mirrored left to right",
        "Would fit when moved about 9 pixels up and 14 pixels right",
    ]
    for tile in tiles(report)[:4]:
        as_stored, would_fit = overlaps(tile)
        assert as_stored < 0.5 and would_fit > 0.9


def test_the_keyboard_works_the_overlay_without_scripts(page, browser):
    def painted(figure):
        pixels = browser.screenshot(f".card figure:nth-child({figure}) .stack").astype(int)
        return pixels[..., 1] - pixels[..., 0] > 50

    write_rocks(np.fliplr(rocks(0)))
    browser.open(page("--deep"), scripts=False)
    as_stored, would_fit = painted(1), painted(2)
    browser.click("#overlay")
    assert not painted(1).any()
    shapes = browser.screenshot(".card figure:nth-child(2) .stack")[..., 0] > 128
    assert overlap(would_fit, shapes) > 0.85 and overlap(as_stored, shapes) < 0.5
    browser.press(" ", "Tab", "ArrowRight")
    assert 0 < painted(2).sum() < would_fit.sum() / 2


def test_remedies_that_tie_are_all_shown(page):
    mask = rocks(0) | np.fliplr(rocks(0))
    mask[HEIGHT // 2 :] = 0
    write_rocks(np.flipud(mask))
    write("data/images/0.png", photo_of(mask))
    [tile] = tiles(page("--deep"))
    assert "nothing is guessed" in tile and tile.count("<figcaption>May fit") == 2 and "Would fit" not in tile
    assert [share > 0.9 for share in overlaps(tile)] == [False, True, True]


@pytest.mark.parametrize("read_as", ["raw", "opencv-gray"])
def test_exif_is_applied_as_the_loader_does(page, read_as):
    write("data/masks/0.png", rocks(0))
    exif = Image.Exif()
    exif[274] = 6
    write("data/images/0.jpg", np.rot90(photo_of(rocks(0))).copy(), exif=exif)
    [tile] = tiles(page("--deep", "--n-classes", 2, "--read-as", read_as))
    assert [share > 0.9 for share in overlaps(tile)] == ([False, True] if read_as == "raw" else [True])
    assert ("EXIF orientation explains" in tile) == ("stretched" in tile) == (read_as == "raw")


@pytest.mark.parametrize("as_runs", [False, True])
def test_polygons_and_runs_are_turned_to_fit(page, as_runs):
    segmentation = triangles(0)
    if as_runs:
        ends = np.flatnonzero(np.diff(rocks(0).T.ravel(), append=9)) + 1
        segmentation = {"size": [HEIGHT, WIDTH], "counts": np.diff(ends, prepend=0).tolist()}
    left, top, right, bottom = Image.fromarray(rocks(0)).getbbox()
    box = [left, top, right - left, bottom - top]
    annotation = {"id": 1, "image_id": 1, "category_id": 1, "bbox": box, "area": 9}
    document = {
        "images": [{"id": 1, "file_name": "a.png", "width": WIDTH, "height": HEIGHT}],
        "annotations": [{**annotation, "iscrowd": 0, "segmentation": segmentation}],
        "categories": [{"id": 1, "name": "rock"}],
    }
    write("data/annotations.json", document)
    write("data/a.png", np.rot90(photo_of(rocks(0))).copy())
    [tile] = tiles(page("--deep"))
    as_stored, would_fit = overlaps(tile)
    assert as_stored < 0.5 and would_fit > 0.8


@pytest.mark.parametrize("flipped", [0, 2])
def test_a_volume_is_shown_on_the_slice_that_it_would_fit(page, flipped):
    ids = np.stack([rocks(seed) for seed in range(6)])
    save("data/images/a.npy", np.stack([photo_of(ids).astype("int16") * 9] * 2))
    save("data/masks/a.npy", np.flip(ids, flipped)[np.newaxis])
    [tile] = tiles(page("--deep", "--n-classes", 2))
    assert "The slice at [0, " in tile and [share > 0.9 for share in overlaps(tile)] == [False, True]


def test_masks_of_any_kind_lie_on_their_images(page):
    write_rocks(rocks(0)[::2, ::2], rocks(1)[..., np.newaxis] * np.uint8([200, 90, 0]), rocks(2))
    bands = np.stack([photo_of(rocks(3)) / np.float32(7)] * 5)
    bands[:, :4] = np.finfo("float32").min
    save("data/images/3.tif", bands)
    save("data/masks/3.tif", rocks(3).astype("uint16"))
    write("data/masks/4.png", rocks(4))
    by_name = sorted(tiles(page()), key=lambda tile: re.search('aria-label="(.*?)"', tile)[1])
    small, in_color, plain, with_bands, alone = by_name
    assert all(overlaps(tile)[0] > 0.8 for tile in (small, in_color, plain, with_bands))
    assert "64x48, stretched here over an image of 128x96" in small and "own colors" in in_color
    assert "No image." in alone and not layers(alone, "image")
    assert np.unique(layers(alone, "areas")[0].reshape(-1, 4), axis=0).tolist() == [[0] * 4, [*GREEN, 255]]


def test_a_line_of_one_pixel_survives(page):
    mask = np.zeros((900, 900), "uint8")
    mask[:, 451] = mask[:, 100] = 1
    write("data/masks/a.png", mask)
    report = page("--n-classes", 2)
    assert layers(report, "areas")[0][..., 3].all(axis=0).sum() == 2
    assert "--deep" not in report


def test_without_deep_samples_come_from_all_over_each_split(page, monkeypatch):
    monkeypatch.setattr("labelguard._preview.choosing.MAX_CARDS", 6)
    for name in [*(f"train/{i:02}" for i in range(40)), "val/a", "val/b"]:
        write_pair(name, stripes([0, 1]))
    report = page("--n-classes", 2)
    assert "6 of 42 samples" in report and "<code>--deep</code> puts" in report
    shown = re.findall(r"<code>data/masks/(.*?).png", report)
    assert shown == ["train/00", "train/10", "train/20", "train/30", "val/a", "val/b"]


@pytest.mark.parametrize(("limit", "value"), [("cards.MAX_BYTES", 120_000), ("cards.MAX_SECONDS", 0)])
def test_the_cards_stop_at_their_limits_and_say_so(page, monkeypatch, limit, value):
    monkeypatch.setattr(f"labelguard._preview.{limit}", value)
    for i in range(4):
        write_photo(f"data/images/{i}.png", (200, 400))
        write(f"data/masks/{i}.png", stripes([0, 1], size=(200, 400)))
    report = page("--n-classes", 2)
    assert 1 <= len(tiles(report)) < 4 and f"{len(tiles(report))} of 4 samples" in report
    assert "would have passed the limit" in report and len(report) < 170_000
