"""`init` drafts what the masks mean, however they were saved, and `fix` then gives the right labels."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image, ImageFilter
from support import with_palette, write, write_pair

from labelguard._meaning import areas

SIZE = (128, 128)
COUNT = 20
Y, X = np.mgrid[: SIZE[0], : SIZE[1]]
COLORS = np.array([(0, 0, 0), (20, 60, 230), (40, 200, 70), (250, 30, 30)], "uint8")


def ids(i, n_classes=2, radius=22, scale=1):
    """A disc for each class, in places that vary from mask to mask."""
    rng = np.random.default_rng(i)
    y, x = np.mgrid[: SIZE[0] * scale, : SIZE[1] * scale] / scale
    mask = np.zeros(y.shape, "uint8")
    for class_id, center in zip(range(1, n_classes), [(40, 40), (80, 76), (44, 84), (92, 32)]):
        row, column = center + rng.uniform(-8, 8, 2)
        mask[(y - row) ** 2 + (x - column) ** 2 < (radius * rng.uniform(0.8, 1.1)) ** 2] = class_id
    return mask


def levels(values, i, **options):
    return np.array(values, "uint8")[ids(i, len(values), **options)]


def resized(mask, method=Image.Resampling.LANCZOS, through=101):
    return np.array(Image.fromarray(mask).resize((through, through), method).resize(SIZE, method))


def doubled(mask, method):
    return np.array(Image.fromarray(mask[::2, ::2]).resize(SIZE, method))


def supersampled(values, i):
    return np.array(Image.fromarray(levels(values, i, scale=2)).reduce(2))


def blurred(mask):
    return np.array(Image.fromarray(mask).filter(ImageFilter.GaussianBlur(1.5)))


def rgba(gray, alpha=255):
    return np.dstack([gray, gray, gray, np.broadcast_to(alpha, SIZE).astype("uint8")])


def with_border(i, n_classes=2, radius=22):
    inner = ids(i, n_classes, radius)
    return np.where((inner == 0) & (ids(i, n_classes, radius + 2) > 0), 255, inner).astype("uint8")


def drafted(project, draw, extension="png", **options):
    for i in range(COUNT):
        if extension == "npy":
            write_pair(f"s{i}", b"", extension, SIZE)
            np.save(f"data/masks/s{i}.npy", draw(i))
        else:
            write_pair(f"s{i}", draw(i), extension, SIZE, **options)
    outcome = project.run("init", "data")
    assert outcome.status == 0, outcome.err
    return yaml.safe_load(Path("labelguard.yaml").read_text())


def assert_fixed(project, truth, agreement=1.0):
    outcome = project.run("fix", "--out", "fixed")
    assert outcome.status == 0, outcome.out
    for i in range(COUNT):
        (path,) = Path("fixed/masks").glob(f"s{i}.*")
        mask = np.load(path) if path.suffix == ".npy" else np.array(Image.open(path))
        assert np.mean(mask == truth(i)) >= agreement


def white(i, **options):
    return ids(i, **options) * 255


BINARY = {
    "sharp": (white, "png"),
    "jpeg": (white, "jpg"),
    "rgb jpeg": (lambda i: rgba(white(i))[..., :3], "jpg"),
    "lanczos": (lambda i: resized(white(i)), "png"),
    "bilinear": (lambda i: resized(white(i), Image.Resampling.BILINEAR), "png"),
    "doubled": (lambda i: doubled(white(i), Image.Resampling.BICUBIC), "png"),
    "doubled bilinear": (lambda i: doubled(white(i), Image.Resampling.BILINEAR), "png"),
    "supersampled": (lambda i: supersampled([0, 255], i), "png"),
    "blurred": (lambda i: blurred(white(i)), "png"),
    "some soft": (lambda i: resized(white(i)) if i < 5 else white(i), "png"),
    "rgb": (lambda i: rgba(white(i))[..., :3], "png"),
    "soft rgb": (lambda i: rgba(resized(white(i)))[..., :3], "png"),
    "rgba": (lambda i: rgba(white(i)), "png"),
    "soft rgba": (lambda i: rgba(resized(white(i))), "png"),
    "alpha": (lambda i: rgba(np.zeros(SIZE, "uint8"), white(i)), "png"),
    "soft alpha": (lambda i: rgba(np.zeros(SIZE, "uint8"), resized(white(i))), "png"),
    "soft gif": (lambda i: resized(white(i)), "gif"),
    "sixteen bits": (lambda i: ids(i).astype("uint16") * 65535, "png"),
    "faint strays": (lambda i: np.where((X + Y < 3) & (i < 4), 3, white(i)).astype("uint8"), "png"),
    "floats": (lambda i: ids(i).astype("float32"), "npy"),
    "soft floats": (lambda i: resized(ids(i).astype("float32")), "npy"),
    "soft over 255": (lambda i: resized(white(i)) / 255, "npy"),
}


@pytest.mark.parametrize("kind", BINARY)
def test_one_foreground_is_two_classes(project, kind):
    draft = drafted(project, *BINARY[kind])
    assert (draft["n_classes"], draft.get("ignore_index")) == (2, None)
    assert_fixed(project, ids, agreement=0.99)


@pytest.mark.parametrize("save", [np.asarray, resized], ids=["sharp", "soft"])
@pytest.mark.parametrize("count", [1, 6, COUNT])
def test_a_tiny_foreground(project, save, count):
    draft = drafted(project, lambda i: save(white(i, radius=3)) * (i < count))
    assert (draft["n_classes"], draft.get("ignore_index")) == (2, None)
    if save is np.asarray:
        assert_fixed(project, lambda i: ids(i, radius=3) * (i < count))


@pytest.mark.parametrize("count", [1, COUNT])
def test_a_tiny_foreground_in_color(project, count):
    draft = drafted(project, lambda i: COLORS[ids(i, radius=3) * (i < count)])
    assert draft["n_classes"] == 2
    assert_fixed(project, lambda i: ids(i, radius=3) * (i < count))


@pytest.mark.parametrize(("n_classes", "radius"), [(2, 22), (2, 2), (4, 22)])
def test_a_void_border_is_ignored(project, n_classes, radius):
    draft = drafted(project, lambda i: with_border(i, n_classes, radius))
    assert (draft["n_classes"], draft["ignore_index"]) == (n_classes, 255)
    assert project.run("scan").status == 0


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_void_border_under_blending_is_still_ignored(project, n_classes):
    def draw(i):
        return resized(
            np.where(106 + (X + i) / 9 < Y, 255, ids(i, n_classes)).astype("uint8"), Image.Resampling.BILINEAR
        )

    draft = drafted(project, draw)
    assert (draft["n_classes"], draft["ignore_index"]) == (n_classes, 255)
    assert project.run("fix").status == 1


LEVELS = [[0, 128, 255], [0, 85, 170, 255], [0, 100, 255], [0, 50, 100, 150, 255]]


@pytest.mark.parametrize("values", LEVELS, ids=str)
def test_gray_levels_are_classes(project, values):
    draft = drafted(project, lambda i: levels(values, i))
    assert (draft["n_classes"], draft.get("ignore_index")) == (len(values), None)
    assert_fixed(project, lambda i: ids(i, len(values)))


@pytest.mark.parametrize("radius", [10, 22])
@pytest.mark.parametrize(("save", "extension"), [(resized, "png"), (blurred, "png"), (np.asarray, "jpg")])
@pytest.mark.parametrize("values", LEVELS[:3], ids=str)
def test_gray_levels_under_blending(project, values, save, extension, radius):
    draft = drafted(project, lambda i: save(levels(values, i, radius=radius)), extension)
    assert (draft["n_classes"], draft.get("ignore_index")) == (len(values), None)


@pytest.mark.parametrize("values", [[0, 1, 2], [0, 128, 255], COLORS[:3]], ids=["ids", "levels", "colors"])
def test_a_class_that_fills_much_of_one_mask(project, values):
    def truth(i):
        return np.where((Y > 90) & (i == 0), 2, ids(i))

    assert drafted(project, lambda i: np.array(values, "uint8")[truth(i)])["n_classes"] == 3
    assert_fixed(project, truth)


SOFT_COLORS = {
    "lanczos": (lambda i, n: resized(levels(COLORS[:n], i)), "png"),
    "doubled": (lambda i, n: doubled(levels(COLORS[:n], i), Image.Resampling.BILINEAR), "png"),
    "supersampled": (lambda i, n: supersampled(COLORS[:n], i), "png"),
    "small": (lambda i, n: resized(levels(COLORS[:n], i, radius=8)), "png"),
    "quantized": (lambda i, n: Image.fromarray(resized(levels(COLORS[:n], i))).quantize(method=2), "png"),
    "jpeg": (lambda i, n: levels(COLORS[:n], i), "jpg"),
}


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kind", SOFT_COLORS)
def test_the_true_colors_under_blending(project, kind, n_classes):
    draw, extension = SOFT_COLORS[kind]
    draft = drafted(project, lambda i: draw(i, n_classes), extension)
    colors = np.array(sorted(entry["color"] for entry in draft["classes"].values()))
    assert colors.shape == (n_classes, 3) and np.abs(colors - COLORS[:n_classes]).max() <= 3


def test_thin_lines_of_one_color_as_jpeg_are_not_guessed(project):
    for i in range(COUNT):
        write_pair(f"s{i}", COLORS[3 * ((X + Y // 3 + i) % 64 < 2)], "jpg", SIZE)
    outcome = project.run("init", "data")
    assert outcome.status == 2 and "too thin" in outcome.err


def test_more_colors_than_the_facts_can_list(project):
    def draw(i):
        noise = np.random.default_rng(i).integers(0, 256, (*SIZE, 3), "uint8")
        return np.where((Y > 90)[..., None], noise, levels(COLORS[:3], i))

    assert [entry["color"] for entry in drafted(project, draw)["classes"].values()] == COLORS[:3].tolist()


def test_photographs_are_no_masks(project):
    for i in range(4):
        write_pair(f"s{i}", np.random.default_rng(i).integers(0, 256, (*SIZE, 3), "uint8"), size=SIZE)
    assert project.run("init", "data", "--labels", "masks").status == 2


def test_the_colors_of_voc_keep_their_order(project):
    voc = [(0, 0, 0), (128, 0, 0), (0, 128, 0), (128, 128, 0)]
    drafted(project, lambda i: levels(voc, i))
    assert_fixed(project, lambda i: ids(i, 4))


def test_without_black_the_largest_color_is_the_background(project):
    drafted(project, lambda i: levels([(255, 255, 255), (200, 0, 0)], i))
    assert_fixed(project, ids)


def test_palettes_of_their_own_among_plain_masks(project):
    def truth(i):
        return np.where(Y > 120, 2, ids(i))

    def draw(i):
        if i >= 6:
            return truth(i).astype("uint8")
        order = np.roll([0, 1, 2], i)
        return with_palette(order[truth(i)], COLORS[np.argsort(order)])

    assert drafted(project, draw)["n_classes"] == 3
    asked = project.run("fix")
    assert asked.status == 1 and "--map '#000000=0'" in asked.out


def test_a_palette_with_many_indices_of_white(project):
    def draw(i):
        return with_palette(ids(i) * ((X + Y) % 199 + 1), [(0, 0, 0)] + [(255, 255, 255)] * 199)

    draft = drafted(project, draw)
    assert (draft["n_classes"], draft.get("ignore_index")) == (2, None)


@pytest.mark.parametrize("marker", [np.nan, -9999, 65535])
def test_missing_data_is_no_class(project, marker):
    draft = drafted(project, lambda i: np.where(Y > 110, marker, ids(i, 3).astype("float32")), "npy")
    assert (draft["n_classes"], draft["ignore_index"]) == (3, 255)
    assert_fixed(project, lambda i: np.where(Y > 110, 255, ids(i, 3)))


@pytest.mark.parametrize(
    "draw",
    [lambda i: ids(i, 4) / 255, lambda i: np.eye(4, dtype="uint8")[ids(i, 4)]],
    ids=["scaled", "one-hot"],
)
def test_ids_in_another_form(project, draw):
    assert drafted(project, draw, "npy")["n_classes"] == 4
    assert_fixed(project, lambda i: ids(i, 4))


def test_strays_in_many_masks_do_not_make_the_foreground_void(project):
    draft = drafted(project, lambda i: np.where((Y > 100) & (i < 8), 3, white(i)).astype("uint8"))
    assert (draft["n_classes"], draft.get("ignore_index")) == (2, None)


def test_small_classes_beside_a_large_void(project):
    draft = drafted(project, lambda i: np.where(Y > 90, 255, ids(i, 3, radius=2) * (i < 8)).astype("uint8"))
    assert (draft["n_classes"], draft["ignore_index"]) == (3, 255)


def test_bands_that_overlap(project):
    def draw(i):
        return np.dstack([ids(i + band) for band in range(5)])

    assert drafted(project, draw, "npy")["n_classes"] == 5


def test_a_class_file_that_leaves_the_background_out(project):
    write("data/classes.txt", "cat\ndog\n")
    assert drafted(project, lambda i: ids(i, 3))["classes"] == {0: "background", 1: "cat", 2: "dog"}


def photograph(kind):
    shade = np.clip(np.random.default_rng(0).normal(X + Y // 2 + 20, 12), 0, 255).astype("uint8")
    if kind == "on black":
        return shade * ids(0, radius=36)
    if kind == "in color":
        return np.dstack([shade, shade.T, 255 - shade])
    if kind == "in 16 bits":
        return shade.astype("uint16") * 200 + X.astype("uint16")
    return shade


@pytest.mark.parametrize("kind", ["gray", "on black", "in color", "in 16 bits"])
@pytest.mark.parametrize(
    ("draw", "n_classes"),
    [
        (white, 2),
        (lambda i: resized(white(i)), 2),
        (lambda i: ids(i, 3), 3),
        (lambda i: COLORS[ids(i, 3)], 3),
    ],
    ids=["white", "soft", "ids", "colors"],
)
def test_a_photograph_among_the_masks_adds_no_class(project, draw, n_classes, kind):
    draft = drafted(project, lambda i: draw(i) if i else photograph(kind))
    assert (draft["n_classes"], draft.get("ignore_index")) == (n_classes, None)
    outcome = project.run("fix", "--out", "fixed")
    assert outcome.status == 1
    Path("labelguard.yaml").unlink()
    findings = project.run("scan", "fixed/masks", "--n-classes", n_classes, "--format", "json").json[
        "findings"
    ]
    assert [Path(finding["path"]).name for finding in findings] == ["s0.png"]


def test_sharp_colors_are_told_from_blended_ones_by_two_masks(project, monkeypatch):
    measured, measure = [], areas.measure
    monkeypatch.setattr(
        areas, "measure", lambda survey, masks, *rest: measured.extend(masks) or measure(survey, masks, *rest)
    )
    assert drafted(project, lambda i: COLORS[ids(i, 4)])["n_classes"] == 4
    assert len(measured) == 2


@pytest.mark.parametrize("specks", [[2], [3, 7, 9]])
def test_specks_beside_gray_levels_are_no_classes(project, specks):
    def draw(i):
        mask = levels([0, 128, 255], i)
        if i < len(specks):
            mask[0, : 2 if specks == [2] else 40] = specks[i]
        return mask

    config = drafted(project, draw)
    assert config["n_classes"] == 3 and "ignore_index" not in config
    outcome = project.run("fix", "--out", "fixed")
    assert outcome.status == 1 and "masks/s0.png" in outcome.out.partition("undecided")[2]
    assert np.array_equal(Image.open("fixed/masks/s9.png"), ids(9, 3))
