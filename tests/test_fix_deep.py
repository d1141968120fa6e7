"""`fix --deep` turns and moves labels where the evidence settles how, and says why it leaves the others."""

import json
import shlex
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from arrays import geo_tags, load, nibabel, nrrd, save, sitk, tifffile
from PIL import Image, ImageDraw
from support import chunk, contents, need, python, raw_png, with_palette, write

from labelguard._formats import masks as mask_format
from labelguard._formats.yolo.writing import _turned
from labelguard._model.change import Change
from labelguard._model.request import Request
from labelguard._model.turns import FLAT_TURNS, Turn
from labelguard._rasters.detached import open_sample
from labelguard._storage import Storage

SHAPE = (96, 128)
COLORS = np.array([[0, 0, 0], [200, 30, 30], [20, 90, 220]], "uint8")
FLAGS = ("data", "--n-classes", "3", "--deep", "-j", "1")
QUARTER = FLAT_TURNS["rotate-90"]


@pytest.fixture(autouse=True)
def _cache_at_once(monkeypatch):
    monkeypatch.setattr("labelguard._storage.local.SETTLED_SECONDS", -1)


@cache
def ellipses(seed, shape=SHAPE):
    rng = np.random.default_rng(seed)
    rows, columns = np.indices(shape)
    mask = np.zeros(shape, "uint8")
    for i in range(7):
        (y, x), (height, width) = rng.uniform(0.1, 0.9, 2) * shape, rng.uniform(6, 17, 2)
        mask[((rows - y) / height) ** 2 + ((columns - x) / width) ** 2 < 1] = 1 + i % 2
    return mask


def photo_of(mask):
    noise = np.random.default_rng(int(mask.sum())).normal(60, 8, (*mask.shape, 3))
    return (noise + 0.6 * COLORS[mask]).clip(0, 255).astype("uint8")


def dataset(spoil=lambda i, masks: masks[i], count=6, blank=(), label="data/masks/{}.png"):
    """Writes the images and what `spoil` makes of each mask, unless that is None. Returns the true masks."""
    masks = [ellipses(i) * (i not in blank) for i in range(count)]
    for i, mask in enumerate(masks):
        write(f"data/images/{i}.png", photo_of(mask))
        if (stored := spoil(i, masks)) is not None:
            write(label.format(i), stored)
    return masks


def fix(project, *more):
    """Runs the plan and then the repair, which must end alike and leave the dataset as it is."""
    before = contents("data")
    plan = project.run("fix", *FLAGS, *more)
    done = project.run("fix", *FLAGS, *more, "--out", "fixed")
    assert (plan.status, contents("data")) == (done.status, before), plan.out + done.out + done.err
    return done._replace(out=" ".join(done.out.split()))


def written():
    return {path.name: np.asarray(Image.open(path)).tolist() for path in Path("fixed/masks").iterdir()}


def named(masks, name="{}.png", first=0):
    return {name.format(i): mask.tolist() for i, mask in enumerate(masks, first)}


def manifest():
    return json.loads(Path("fixed/labelguard-fix.json").read_text())


def assert_declined(project, why, *more):
    assert why in fix(project, *more).out
    assert [entry for entry in manifest()["files"] if "fits" in entry] == []
    assert why in manifest()["declined"][0]["reason"]
    offers = [
        line for line in project.run("scan", *FLAGS, *more).out.splitlines() if "labelguard fix" in line
    ]
    assert all("--resize" in line for line in offers)


def test_the_printed_command_turns_a_whole_set_and_its_blank_mask(project):
    masks = dataset(lambda i, masks: np.rot90(masks[i]), count=7, blank=[3])
    advice = [line for line in project.run("scan", *FLAGS).out.splitlines() if "labelguard fix" in line]
    done = project.run(*shlex.split(advice[0])[1:])
    assert (done.status, written()) == (0, named(masks))
    assert "7 labels turned 90 degrees clockwise" in done.out
    assert manifest()["files"][3] == {
        "path": "masks/3.png",
        "source": "data/masks/3.png",
        "repairs": ["turn"],
        "changed": 0,
        "map": [],
        "fits": {"transform": "rotate-270"},
    }


def test_a_mask_too_slight_to_sketch_is_flipped_with_its_set_and_a_blank_one_is_copied(project):
    masks = dataset(lambda i, masks: np.fliplr(masks[i]), blank=[3])
    thin = np.tri(8, 40, dtype="uint8")
    write("data/images/6.png", photo_of(thin))
    write("data/masks/6.png", np.fliplr(thin))
    assert (fix(project, "--faint", "follow").status, written()) == (0, named([*masks, thin]))
    assert manifest()["copied"] == 1


def test_a_faint_label_among_turned_ones_waits_for_the_user(project):
    masks = dataset(lambda i, masks: np.fliplr(masks[i]), count=9)
    write("data/images/0.png", photo_of(0 * masks[0]))
    write("data/masks/0.png", masks[0])
    asked = project.run("fix", *FLAGS, "--out", "fixed")
    assert (asked.status, written()) == (1, named(masks)) and "passed" not in asked.out
    assert [one["source"] for one in manifest()["declined"]] == ["data/masks/0.png"]
    commands = [line for line in asked.out.splitlines() if "labelguard fix" in line]
    for command, first in zip(commands, [np.fliplr(masks[0]), masks[0]], strict=True):
        shutil.rmtree("fixed-2", ignore_errors=True)
        assert project.run(*shlex.split(command)[1:]).status == 0
        assert np.array_equal(Image.open("fixed-2/masks/0.png"), first)
        assert np.array_equal(Image.open("fixed-2/masks/1.png"), masks[1])


def test_a_turn_goes_with_a_repair_of_values_and_the_plan_keeps_the_flag(project):
    masks = dataset(lambda i, masks: np.dstack([masks[i][::-1] if i == 2 else masks[i]] * 3), count=3)
    assert "--deep --with-images link --out fixed" in project.run("fix", *FLAGS).out
    assert (fix(project).status, written()) == (0, named(masks))
    assert manifest()["files"][2]["repairs"] == ["gray-as-rgb", "turn"]


def test_plain_fix_turns_nothing_and_loads_no_deep_code():
    dataset(lambda i, masks: np.fliplr(masks[i]), count=1)
    source = """
import sys
from labelguard._commands.fix import FixTask, Options, run_fix
from labelguard._config.overrides import from_keywords
from labelguard._scan.source import open_source
run_fix(open_source(["data"], None, from_keywords({"n_classes": 3})), Options(jobs=1), FixTask(), "fixed")
print([name for name in sys.modules if name.endswith(("_scan.deep", ".realign", "_deep.alignment"))])
"""
    assert python(source) == "[]\n"
    assert list(contents("fixed/masks").values()) == list(contents("data/masks").values())


def test_a_cycle_moves_with_each_file_s_own_extension_and_world_file(project):
    masks = dataset(lambda i, masks: None if i == 0 else masks[{1: 2, 2: 0}.get(i, i)], count=4)
    write("data/masks/0.tif", masks[1])
    write("data/masks/0.tfw", "1 0 0 -1 5 5")
    done = fix(project)
    assert Path("fixed/masks/1.tfw").read_text() == "1 0 0 -1 5 5"
    Path("fixed/masks/1.tfw").unlink()
    expected = named(masks)
    expected["1.tif"] = expected.pop("1.png")
    assert (done.status, written()) == (0, expected)
    assert "cp -R" not in done.out
    assert manifest()["files"][0]["fits"] == {"image": "data/images/1.png"}


def test_an_offset_takes_blank_labels_along_and_keeps_the_label_past_its_end(project):
    masks = dataset(lambda i, masks: masks[i + 1] if i < 8 else ellipses(50), count=9, blank=[4])
    done = fix(project)
    assert (done.status, written()) == (1, named(masks[1:], first=1))
    assert "error[missing-label] 1 image has no label data/images/0.png" in done.out
    assert np.array_equal(Image.open("fixed/labelguard-unplaced/masks/8.png"), ellipses(50))
    assert manifest()["unplaced"] == [
        {"path": "labelguard-unplaced/masks/8.png", "source": "data/masks/8.png"}
    ]


@pytest.mark.parametrize(("orphan", "count"), [(8, 8), (80, 7)])
def test_labels_counted_from_one_take_an_unlabeled_image_and_the_orphan_that_is_next(project, orphan, count):
    masks = dataset(lambda i, masks: masks[i - 1] if i else None, count=8, label="data/masks/{}_mask.png")
    write(f"data/masks/{orphan}_mask.png", masks[7])
    expected = named(masks[:count], "{}_mask.png")
    if count < 8:
        expected["80_mask.png"] = masks[7].tolist()
    assert (fix(project, "--faint", "follow").status, written()) == (int(count < 8), expected)


@pytest.mark.parametrize("last", [11, 50])
def test_an_offset_in_a_part_of_the_numbering_sets_aside_the_label_at_its_end(project, last):
    masks = dataset(lambda i, masks: ellipses(last if i == 11 else i + (i >= 4)), count=12)
    expected = named(masks)
    del expected["4.png"]
    assert (fix(project).status, written()) == (1, expected)
    assert len(manifest()["unplaced"]) == 1 and "declined" not in manifest()


def test_a_run_does_not_take_along_a_label_that_fits_no_image(project):
    dataset(lambda i, masks: ellipses(50 if i == 8 else i + (i >= 4)), count=14)
    assert "would overwrite data/masks/8.png" in fix(project).out
    assert manifest()["files"] == []


@pytest.mark.parametrize(("verdict", "why"), [("drop", "or drop both"), ("keep", "which you keep")])
def test_half_of_a_swap_is_not_repaired_against_a_decision_on_the_other(project, verdict, why):
    dataset(lambda i, masks: masks[{0: 1, 1: 0}.get(i, i)], count=3)
    write("d.csv", f"path,decision,map\ndata/masks/0.png,{verdict},\ndata/masks/1.png,repair,\n")
    refused = project.run("fix", *FLAGS, "--decisions", "d.csv")
    assert refused.status == 2 and why in refused.err


def test_a_chain_that_would_overwrite_a_label_is_declined(project):
    dataset(lambda i, masks: {0: masks[1], 1: masks[2], 2: ellipses(50)}.get(i, masks[i]), count=5)
    assert_declined(project, "would overwrite data/masks/2.png")


def test_a_swap_that_may_be_part_of_an_unsettled_offset_is_declined(project):
    stored = {0: 1, 1: 2, 2: 50, 5: 6, 6: 5}
    dataset(lambda i, masks: ellipses(stored.get(i, i)), count=9)
    assert "whole numbering may be off" in fix(project).out
    assert manifest()["files"] == []


def test_a_shift_is_declined(project):
    dataset(lambda i, masks: np.roll(masks[i], 9 * (i == 2), axis=1), count=3)
    assert_declined(project, "lost the pixels")


def test_a_tie_is_declined(project):
    mask = ellipses(0).copy()
    mask[48:] = mask[47::-1]
    write("data/images/0.png", photo_of(mask))
    write("data/masks/0.png", np.fliplr(mask))
    assert_declined(project, "No one remedy")


def test_exif_is_declined(project):
    exif = Image.Exif()
    exif[274] = 3
    write("data/images/0.jpg", photo_of(ellipses(0)), exif=exif)
    write("data/masks/0.png", np.rot90(ellipses(0), 2))
    assert_declined(project, "EXIF")


def test_a_rule_that_is_off_repairs_nothing(project):
    dataset(lambda i, masks: np.fliplr(masks[i]), count=1)
    assert_declined(project, "turned off", "--set", "rules={misaligned-mask: off}")


def test_masks_at_another_scale_are_turned_and_moved_only_with_resize(project):
    stored = [ellipses(1), ellipses(0), np.fliplr(ellipses(2))]
    masks = dataset(lambda i, masks: stored[i].repeat(2, 0).repeat(2, 1), count=3)
    assert_declined(project, "image's shape without --resize")
    assert "--resize --deep" in project.run("scan", *FLAGS).out
    shutil.rmtree("fixed")
    assert (fix(project, "--resize").status, written()) == (0, named(masks))


def test_a_faint_mask_at_another_scale_still_waits_for_the_user(project):
    masks = dataset(lambda i, masks: np.fliplr(masks[i]).repeat(2, 0).repeat(2, 1), count=9)
    write("data/images/0.png", photo_of(0 * masks[0]))
    write("data/masks/0.png", masks[0].repeat(2, 0).repeat(2, 1))
    assert (fix(project, "--resize").status, written()) == (1, named(masks))


def volume_of(seed):
    return np.stack([ellipses(seed, (64, 80))] * 2 + [ellipses(seed + 20, (64, 80))] * 4, axis=-1)


def save_nifti(name, array, spacing):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(array, np.diag([*spacing, 1])), name)


@pytest.mark.parametrize(
    ("spoil", "spacing", "repaired"),
    [
        (np.flipud, (1, 2, 3), True),
        (np.flipud, (-1, 2, 3), False),
        (lambda array: array.swapaxes(0, 1), (1, 2, 3), True),
        (lambda array: array.swapaxes(0, 1), (2, 1, 3), False),
    ],
)
def test_a_volume_is_turned_only_under_its_image_s_geometry(project, spoil, spacing, repaired):
    mask = volume_of(0)
    save_nifti("data/images/0.nii.gz", photo_of(mask)[..., 2], (1, 2, 3))
    save_nifti("data/masks/0.nii.gz", spoil(mask), spacing)
    if repaired:
        assert fix(project).status == 0
        assert np.array_equal(load("fixed/masks/0.nii.gz"), mask)
    else:
        assert_declined(project, "header")


@pytest.mark.parametrize(("extension", "more"), [("nhdr", ()), ("mhd", ("--map", "2=1"))])
def test_a_detached_header_moves_with_its_data_file(project, extension, more):
    for i in range(2):
        save(f"data/images/{i}.{extension}", photo_of(volume_of(i))[..., 2])
        save(f"data/masks/{i}.{extension}", volume_of(1 - i))
    assert fix(project, *more).status == 0
    for path in Path("fixed/masks").glob("1.*"):
        path.unlink()
    assert np.array_equal(load(f"fixed/masks/0.{extension}"), volume_of(0).clip(max=1 if more else 2))


def polygons(seed):
    rng = np.random.default_rng(seed)
    return (rng.uniform(0.2, 0.8, (5, 1, 2)) + rng.uniform(-0.19, 0.19, (5, 3, 2))).round(4)


def yolo_rows(shapes):
    return "".join(f"1 {' '.join(f'{n:.4f}' for n in shape.ravel())}\n" for shape in shapes)


def draw_polygons(i):
    drawing = Image.new("L", SHAPE[::-1])
    for shape in polygons(i):
        ImageDraw.Draw(drawing).polygon((shape * SHAPE[::-1]).ravel().tolist(), 1)
    write(f"data/images/{i}.png", photo_of(np.asarray(drawing)))


def test_labelme_shapes_are_declined(project):
    draw_polygons(0)
    shapes = [{"label": "a", "points": ((1 - shape) * SHAPE[::-1]).tolist()} for shape in polygons(0)]
    write(
        "data/images/0.json", {"shapes": shapes, "imagePath": "0.png", "imageHeight": 96, "imageWidth": 128}
    )
    assert_declined(project, "Only masks and YOLO")


def test_yolo_rows_of_which_one_is_malformed_are_declined(project):
    draw_polygons(0)
    write("data/labels/0.txt", yolo_rows(1 - polygons(0)) + "1 0.5 0.5\n")
    assert_declined(project, "neither sound boxes")


def test_yolo_polygons_are_turned_and_moved(project):
    for i in range(4):
        draw_polygons(i)
    stored = [polygons(1), polygons(0), polygons(2)[..., ::-1] * [-1, 1] + [1, 0], polygons(3)]
    for i, shapes in enumerate(stored):
        write(f"data/labels/{i}.txt", yolo_rows(shapes))
    assert fix(project).status == 0
    for i in range(4):
        assert Path(f"fixed/labels/{i}.txt").read_text() == yolo_rows(polygons(i))


def turn_file(name, turn=QUARTER, table=None, **reading):
    """Runs the writer alone, and returns the name of what it wrote."""
    with open_sample(Storage(), name) as original:
        facts = mask_format.read(original, Request("masks", has_room=True, **reading))
    change = Change(("--map",) if table else (), table or {}, facts, 0, {}, facts.palette, turn=turn)
    Path("out").mkdir(exist_ok=True)
    out = "out/" + mask_format.output_name(name, name, change)
    with open_sample(Storage(), name) as original, open(out, "x+b") as output:
        mask_format.rewrite(original, output, change)
    return out


def test_a_yolo_box_keeps_its_size_and_its_line_ending():
    assert _turned("2 0.10 0.3 0.05 0.2\r\n", QUARTER) == "2 0.3 0.90 0.2 0.05\r\n"


@pytest.mark.parametrize("extension", ["npy", "npz", "mat", "tif", "nii.gz", "nrrd", "nhdr", "mha", "mhd"])
@pytest.mark.parametrize("kind", ["floats", "new values", "one-hot", "thin"])
def test_arrays_are_turned_exactly(extension, kind):
    ids = np.random.default_rng(0).integers(0, 3, (5, 6, 7)).astype("uint8")
    turn = Turn((2, 0, 1), (1,))
    expected = np.flip(ids.transpose(2, 0, 1), 1)
    name = f"a.{extension}"
    if kind == "floats":
        save(name, ids.astype("float32"))
        out, expected = turn_file(name, turn), expected.astype("float32")
    elif kind == "new values":
        save(name, ids)
        out, expected = turn_file(name, turn, {0: 0, 1: 1, 2: 1}), expected.clip(max=1)
    elif kind == "one-hot":
        one_hot = np.stack([ids[0] == i for i in range(3)]).astype("uint8")
        save(name, one_hot)
        out, expected = turn_file(name, channel_axis=0, one_hot=True), np.rot90(one_hot, axes=(1, 2))
    else:
        save(name, ids[:1])
        out, expected = turn_file(name), np.rot90(ids[:1], axes=(1, 2))
    assert (load(out).dtype, load(out).tolist()) == (expected.dtype, expected.tolist())


def test_declared_channels_and_a_scale_stay():
    colors = COLORS[ellipses(0)]
    sitk.WriteImage(sitk.GetImageFromArray(colors, isVector=True), "a.mha")
    assert np.array_equal(load(turn_file("a.mha")), np.rot90(colors))
    nrrd.write("a.nrrd", np.moveaxis(colors, -1, 0), {"kinds": ["RGB-color", "domain", "domain"]})
    assert np.array_equal(np.moveaxis(load(turn_file("a.nrrd")), 0, -1), np.rot90(colors))
    scaled = nibabel.Nifti1Image(ellipses(0), np.eye(4))
    scaled.header.set_slope_inter(2, 1)
    nibabel.save(scaled, "a.nii")
    assert np.array_equal(load(turn_file("a.nii")), np.rot90(load("a.nii")))


@pytest.mark.parametrize("extension", ["png", "bmp", "gif", "tif", "ppm", "jpg", "webp"])
@pytest.mark.parametrize("mode", ["P", "L", "1", "RGB", "RGBA", "I;16"])
def test_pictures_keep_their_values_palette_and_channels(extension, mode):
    picture = with_palette(ellipses(0), COLORS)
    if mode == "I;16":
        picture = Image.fromarray(ellipses(0).astype("uint16") * 300)
    try:
        write(f"a.{extension}", picture.convert(mode))
    except (OSError, ValueError):
        return
    before, after = Image.open(f"a.{extension}"), Image.open(turn_file(f"a.{extension}"))
    assert np.array_equal(after, np.rot90(before))
    assert after.getpalette() == before.getpalette()
    assert after.format == "PNG" or extension not in ("jpg", "webp")


@pytest.mark.parametrize(
    ("depth", "color", "bits"), [(1, 0, 1), (2, 0, 2), (4, 0, 4), (16, 2, 48), (16, 4, 32)]
)
def test_a_png_keeps_its_depth_and_its_other_chunks(depth, color, bits):
    png_decode = need("imagecodecs").png_decode
    rows = np.random.default_rng(0).integers(0, 256, (5, 1 + bits), "uint8")
    rows[:, 0] = 0
    gamma = chunk(b"gAMA", (50000).to_bytes(4, "big"))
    before = write("a.png", raw_png(8, 5, rows.tobytes(), depth, color, gamma)).read_bytes()
    after = Path(turn_file("a.png")).read_bytes()
    assert np.array_equal(png_decode(after), np.rot90(png_decode(before)))
    assert (after[24:26], gamma in after) == (before[24:26], True)


@pytest.mark.parametrize("mode", ["P", "RGB"])
def test_a_tiff_is_turned_without_tifffile(monkeypatch, mode):
    for module in ("readers.tiff_extra", "writers.tiff"):
        monkeypatch.setattr(f"labelguard._rasters.{module}.with_tifffile", lambda: None)
    before = Image.open(write("a.tif", with_palette(ellipses(0), COLORS).convert(mode)))
    after = Image.open(turn_file("a.tif"))
    assert (np.array_equal(after, np.rot90(before)), after.getpalette()) == (True, before.getpalette())


def test_a_geotiff_keeps_its_tags_its_planes_and_its_overview():
    bands = np.moveaxis(COLORS[ellipses(0)], -1, 0)
    options = {"photometric": "minisblack", "planarconfig": "separate", "metadata": None}
    with tifffile.TiffWriter("a.tif") as writer:
        writer.write(bands, extratags=geo_tags(nodata=9), **options)
        writer.write(bands[:, 1::2, 1::2], subfiletype=1, **options)
    with tifffile.TiffFile(turn_file("a.tif")) as tiff:
        full, overview = tiff.pages
        assert np.array_equal(full.asarray(), np.rot90(bands, axes=(1, 2)))
        assert np.array_equal(overview.asarray(), full.asarray()[:, 1::2, 1::2])
        assert (full.nodata, full.is_geotiff) == (9, True)


def test_a_label_that_the_user_keeps_is_neither_turned_nor_accused_again(project):
    masks = dataset(lambda i, masks: masks[i][:, ::-1] if i < 2 else masks[i], count=8)
    write("data/labelguard.yaml", "rules: {misaligned-mask: error}")
    write("d.csv", "path,decision,map\ndata/masks/0.png,keep,\ndata/masks/1.png,repair,\n")
    assert fix(project, "--decisions", "d.csv").status == 0
    assert written()["0.png"] == masks[0][:, ::-1].tolist() and written()["1.png"] == masks[1].tolist()
