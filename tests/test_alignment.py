"""Whether each label belongs to its image."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from support import NeededOnUse, found, write

from labelguard import scan
from labelguard._model.turns import AS_STORED, EXIF_TURNS, FLAT_TURNS, all_turns
from labelguard._rasters import fitting
from labelguard._rasters.edge_maps import image_maps, sketch_maps
from labelguard._rasters.fitting import Edges, Overlay
from labelguard._rasters.small import Scales, turned

nibabel = NeededOnUse("nibabel")
tifffile = NeededOnUse("tifffile")

TINTS = np.array([(70, 90, 60), (180, 80, 70), (60, 110, 200)])
NUMPY_TURNS = {
    "flip-left-right": np.fliplr,
    "flip-top-bottom": np.flipud,
    "rotate-90": np.rot90,
    "rotate-180": lambda mask: np.rot90(mask, 2),
    "rotate-270": lambda mask: np.rot90(mask, 3),
    "transpose": np.transpose,
    "transverse": lambda mask: np.rot90(mask, 2).T,
}


def polygons(seed, size):
    """Return two irregular polygons, as x and y in pixels."""
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 7, endpoint=False)
    rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    shapes = (rng.uniform(0.27, 0.73, 2) + rays * rng.uniform(0.06, 0.22, (7, 1)) for _ in range(2))
    return [shape * size[::-1] for shape in shapes]


def scene(seed, size=(96, 96), contrast=1.0, noise=8):
    drawing = Image.new("L", size[::-1])
    for class_id, polygon in enumerate(polygons(seed, size), 1):
        ImageDraw.Draw(drawing).polygon(polygon.ravel().tolist(), class_id)
    mask = np.array(drawing)
    grain = np.random.default_rng(seed).normal(0, noise, (*size, 3))
    return np.clip(110 + (TINTS[mask] - 110) * contrast + grain, 0, 255).astype("uint8"), mask


def write_scenes(edit=lambda i, mask: mask, count=3, folder="", first=0, **look):
    for i in range(first, first + count):
        picture, mask = scene(i, **look)
        write(f"data/images/{folder}{i}.png", picture)
        write(f"data/masks/{folder}{i}.png", np.ascontiguousarray(edit(i, mask)))


def only(number, change):
    return lambda i, mask: change(mask) if i == number else mask


def deep(**settings):
    return scan("data", deep=True, jobs=1, **{"n_classes": 3, **settings})


def misfits(report):
    return {os.path.basename(f.path): f.fits for f in report.findings if f.rule == "misaligned-mask"}


def causes(report):
    return [(cause.cause, cause.files) for cause in report.causes]


def every_mask(count):
    return sorted([("misaligned-dataset", ""), *(("misaligned-mask", f"{i}.png") for i in range(count))])


def test_turns_are_numpy_s_and_exif_s():
    pixels = np.arange(6, dtype="uint8").reshape(2, 3)
    for name, turn in FLAT_TURNS.items():
        assert np.array_equal(np.flip(pixels.transpose(turn.axes), turn.flipped), NUMPY_TURNS[name](pixels))
    for orientation, turn in EXIF_TURNS.items():
        image = Image.fromarray(pixels)
        image.getexif()[274] = orientation
        assert np.array_equal(
            np.flip(pixels.transpose(turn.axes), turn.flipped), ImageOps.exif_transpose(image)
        )
    volume = np.arange(24).reshape(2, 3, 4)
    for turn in all_turns(3):
        back = turn.inverse()
        there = np.flip(volume.transpose(turn.axes), turn.flipped)
        assert np.array_equal(np.flip(there.transpose(back.axes), back.flipped), volume)


@pytest.mark.parametrize("name", NUMPY_TURNS)
def test_the_named_transform_is_the_one_that_mends_the_mask(name):
    def spoil(mask):
        # Four of any turn make none.
        for _ in range(3):
            mask = NUMPY_TURNS[name](mask)
        return mask

    write_scenes(only(1, spoil))
    report = deep()
    assert found(report) == [("misaligned-mask", "1.png")]
    assert misfits(report) == {"1.png": {"transform": name}}


@pytest.mark.parametrize("rough_from", [0, 99])
def test_a_turn_scores_about_as_the_turned_mask_would(monkeypatch, rough_from):
    picture, mask = scene(0, size=(256, 256))
    image = Edges(image_maps(Scales.of(np.moveaxis(picture, -1, 0)[:, np.newaxis])))
    sketches = {turn: Edges(sketch_maps(turned(mask[np.newaxis], turn))) for turn in all_turns(2)}
    monkeypatch.setattr(fitting, "_UNRIVALED_SCORE", rough_from)
    scores = Overlay(image, sketches[AS_STORED]).scores(all_turns(2))
    fits = fitting._fits_of_lines(image.lines, sketches[AS_STORED].lines, all_turns(2))
    for turn, sketch in sketches.items():
        exact = Overlay(image, sketch).scores([AS_STORED])[AS_STORED]
        assert scores[turn] == pytest.approx(exact, abs=0.01 if rough_from else 2.5)
        assert fits[turn] == pytest.approx(np.vdot(image.lines, sketch.lines), abs=0.01)


def test_a_shift_says_how_far_to_move_the_mask():
    write_scenes(only(0, lambda mask: np.roll(mask, (6, -9), (0, 1))), size=(96, 160))
    report = deep()
    assert misfits(report) == {"0.png": {"transform": "shift", "by": [-6, 9]}}
    assert "6 pixels up and 9 pixels right" in report.findings[0].message
    assert causes(report) == [("shifted", 1)]


def test_a_border_drawn_a_pixel_off_is_sound():
    write_scenes(lambda i, mask: np.roll(mask, 1, 0), count=6)
    assert found(deep()) == []


def test_a_symmetric_mask_gets_no_single_remedy():
    mask = np.zeros((96, 96), "uint8")
    mask[8:20, 28:68] = 1
    mask[20:34, 42:54] = 2
    write("data/images/0.png", TINTS[mask].astype("uint8"))
    write("data/masks/0.png", np.flipud(mask))
    report = deep()
    assert misfits(report) == {"0.png": None}
    assert "top to bottom" in report.findings[0].message and "180 degrees" in report.findings[0].message


def test_two_masks_that_changed_places():
    write_scenes(lambda i, mask: scene({1: 4, 4: 1}.get(i, i))[1], count=6)
    report = deep()
    assert misfits(report) == {
        "1.png": {"image": "data/images/4.png"},
        "4.png": {"image": "data/images/1.png"},
    }
    assert causes(report) == [("swapped-pair", 2)]


def test_numbering_that_is_off_goes_by_the_numbers_and_not_the_letters():
    write_scenes(lambda i, mask: scene(i + 2)[1], count=12)
    report = deep()
    assert misfits(report) == {f"{i}.png": {"image": f"data/images/{i + 2}.png"} for i in range(10)}
    assert causes(report) == [("numbering-offset", 10)] and not report.ok


def test_masks_in_another_order():
    order = [3, 0, 5, 1, 2, 6, 4]
    write_scenes(lambda i, mask: scene(order[i])[1], count=7)
    report = deep()
    assert found(report) == every_mask(7)
    assert misfits(report) == {f"{i}.png": {"image": f"data/images/{j}.png"} for i, j in enumerate(order)}


def test_faint_masks_are_found_together_and_not_alone():
    faint = {"contrast": 0.07, "noise": 14}
    write_scenes(only(0, np.flipud), count=16, **faint)
    assert found(deep()) == []
    write_scenes(lambda i, mask: np.flipud(mask), count=16, **faint)
    report = deep()
    assert found(report) == every_mask(16)
    assert causes(report) == [("flipped", 16)]


def test_faint_masks_of_which_most_are_turned_fail_and_are_not_repaired(project):
    write_scenes(lambda i, mask: np.flipud(mask), count=16, contrast=0.07, noise=14)
    write_scenes(lambda i, mask: np.flipud(mask), count=3, first=16)
    write_scenes(count=2, first=19)
    report = deep()
    accused = misfits(report)
    faint = {name: fits for name, fits in accused.items() if int(name[:-4]) < 16}
    assert not report.ok and causes(report) == [("flipped", len(accused))]
    assert accused.keys() - faint.keys() == {"16.png", "17.png", "18.png"}
    assert len(faint) >= 5 and not any(faint.values())
    project.run("fix", "data", "--n-classes", "3", "--deep", "--out", "fixed")
    manifest = json.loads(Path("fixed/labelguard-fix.json").read_text())
    assert [file["path"] for file in manifest["files"]] == [f"masks/{i}.png" for i in (16, 17, 18)]


def test_faint_masks_that_are_off_in_a_part_of_the_numbering_fail():
    write_scenes(count=30)
    for i in range(30, 48):
        write_scenes(
            lambda i, mask: scene(i + 1)[1], count=1, first=i, contrast=0.1 if i % 3 else 1, noise=14
        )
    report = deep()
    assert not report.ok and causes(report) == [("numbering-offset", len(misfits(report)))]
    assert {int(name[:-4]) for name in misfits(report)} <= set(range(30, 48))


def test_fix_says_which_labels_only_follow_their_set(project):
    write_scenes(lambda i, mask: np.flipud(mask), count=6)
    command = ("fix", "data", "--n-classes", "3", "--deep")
    assert "too faint" not in project.run(*command).out
    write_scenes(lambda i, mask: np.flipud(mask), count=1, first=6, contrast=0)
    asked = project.run(*command)
    assert asked.status == 1 and "1 label is too faint" in asked.out and "  data/masks/6.png\n" in asked.out


def test_a_pass_says_when_most_pairs_could_not_be_judged():
    write_scenes(count=2)
    assert "Most pairs" not in str(deep())
    write_scenes(count=3, first=2, contrast=0)
    assert "Most pairs could not be judged" in str(deep())


def test_one_split_is_turned_and_the_other_is_not():
    write_scenes(count=26, folder="train/", size=(64, 64))
    write_scenes(lambda i, mask: np.fliplr(mask), count=5, folder="val/", first=30, size=(64, 64))
    report = deep()
    assert sorted(misfits(report)) == [f"{i}.png" for i in range(30, 35)]
    assert report.findings[0].message.startswith("5 of the 5 labels in val ")


def test_a_sound_mask_among_mirrored_ones_is_not_accused():
    write_scenes(lambda i, mask: np.fliplr(mask) if i < 7 else mask, count=8)
    assert found(deep()) == every_mask(7)


def test_pairs_that_cannot_be_judged_are_counted(project):
    write_scenes(count=2)
    write_scenes(count=3, first=2, contrast=0)
    write_scenes(lambda i, mask: mask * 0, count=1, first=5)
    arguments = ("scan", "data", "--n-classes", 3, "--deep")
    result = project.run(*arguments, "--format", "json").json
    assert (result["findings"], result["compared"]) == ([], {"fit": 2, "misfit": 0, "not_judged": 4})
    assert "4 could not be judged" in project.run(*arguments).out


def test_a_change_to_either_half_is_compared_again():
    write_scenes()
    assert found(deep()) == []
    write("data/masks/0.png", np.flipud(scene(0)[1]))
    write("data/images/1.png", np.flipud(scene(1)[0]))
    assert sorted(misfits(deep())) == ["0.png", "1.png"]


def test_a_mask_that_was_drawn_on_the_upright_photo():
    picture, mask = scene(0, (80, 120))
    exif = Image.Exif()
    exif[274] = 6
    write("data/images/0.jpg", np.rot90(picture), exif=exif)
    write("data/masks/0.png", mask)
    report = deep()
    assert misfits(report) == {"0.png": {"transform": "rotate-90"}}
    assert causes(report) == [("exif-one-half", 1)]
    assert found(deep(read_as="opencv-gray")) == [("exif-rotation", "0.jpg")]


@pytest.mark.parametrize(
    "encode",
    [
        lambda mask: TINTS[mask].astype("uint8"),
        lambda mask: np.array(Image.fromarray(mask * 127).resize((150, 150), 3).resize((96, 96), 3)),
        lambda mask: mask.astype("uint16") * 3000,
    ],
    ids=["colors", "blended", "16 bits"],
)
def test_masks_are_compared_whatever_their_values(encode):
    write_scenes(lambda i, mask: encode(np.fliplr(mask) if i == 2 else mask))
    assert misfits(deep()) == {"2.png": {"transform": "flip-left-right"}}


def test_a_large_jpeg_is_compared_at_a_reduced_size():
    picture, mask = scene(0, (700, 1100))
    write("data/images/0.jpg", picture)
    write("data/masks/0.png", np.roll(mask, 55, 1))
    rows, columns = misfits(deep())["0.png"]["by"]
    assert abs(rows) <= 2 and abs(columns + 55) <= 3


def test_a_tiled_tiff_of_many_bands_with_missing_data():
    for i in range(2):
        picture, mask = scene(i)
        bands = np.tile(picture, 4).astype("float32") * 40
        bands[:5] = np.nan
        bands[-5:] = np.finfo("float32").min
        path = write(f"data/images/{i}.tif", b"")
        tifffile.imwrite(path, bands, tile=(32, 48), photometric="minisblack", planarconfig="contig")
        write(f"data/masks/{i}.tif", np.flipud(mask) if i else mask)
    assert misfits(deep()) == {"1.tif": {"transform": "flip-top-bottom"}}


@pytest.mark.parametrize("bands_first", [False, True])
def test_arrays_with_bands_on_either_side(bands_first):
    for i in range(2):
        picture, mask = scene(i)
        np.save(write(f"data/images/{i}.npy", b""), np.moveaxis(picture, -1, 0) if bands_first else picture)
        np.save(write(f"data/masks/{i}.npy", b""), mask.T if i else mask)
    assert misfits(deep()) == {"1.npy": {"transform": "transpose"}}


@pytest.mark.parametrize(
    ("depth", "spoil", "fits"),
    [
        (9, lambda mask: mask, None),
        (9, lambda mask: mask[::-1], {"transform": "flip-top-bottom", "axes": [0, 1, 2], "flip": [0]}),
        (9, lambda mask: mask.swapaxes(0, 1), {"transform": "transpose", "axes": [1, 0, 2], "flip": []}),
        (9, lambda mask: mask[..., ::-1], {"transform": "reorder-axes", "axes": [0, 1, 2], "flip": [2]}),
        (48, lambda mask: mask.T, {"transform": "reorder-axes", "axes": [2, 1, 0], "flip": []}),
    ],
)
def test_volumes(depth, spoil, fits):
    mask = np.stack([scene(3 * z // depth, (48, 48))[1] for z in range(depth)], axis=-1)
    image = mask * 200 + np.random.default_rng(0).normal(0, 15, mask.shape)
    for name, voxels in (("images/a", image.astype("int16")), ("masks/a", spoil(mask).copy())):
        nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), write(f"data/{name}.nii.gz", b""))
    assert misfits(deep()) == ({"a.nii.gz": fits} if fits else {})


def test_one_detailed_mask_for_several_images():
    write_scenes(lambda i, mask: scene(0)[1] if i < 3 else mask, count=5)
    assert found(deep()) == [("reused-mask", "1.png"), ("reused-mask", "2.png")]


def test_one_faint_mask_for_several_images():
    write_scenes(lambda i, mask: scene(0)[1], count=4, contrast=0)
    assert [rule for rule, _ in found(deep())] == ["reused-mask"] * 3
    for i in range(4):
        write(f"data/images/{i}.png", scene(0, contrast=0)[0] + 10 * i)
    assert found(deep()) == []


def test_a_faint_pair_may_be_repeated_among_clear_ones():
    write_scenes(count=5)
    for name in ("a", "b", "c"):
        picture, mask = scene(9, contrast=0)
        write(f"data/images/{name}.png", picture)
        write(f"data/masks/{name}.png", mask)
    assert found(deep()) == []


def test_one_scene_under_two_exposures_may_share_its_mask():
    write_scenes()
    write("data/images/dark.png", scene(0)[0] // 2)
    write("data/masks/dark.png", scene(0)[1])
    assert found(deep()) == []


def mirrored_outlines(i, size=(96, 128)):
    """Write one image, and return its polygons. Those of the second image are mirrored."""
    write(f"data/images/{i}.jpg", scene(i, size)[0])
    return [shape * (-1, 1) + (size[1], 0) if i == 1 else shape for shape in polygons(i, size)]


def write_yolo():
    for i in range(3):
        rows = [[k, *(shape / (128, 96)).ravel().round(4)] for k, shape in enumerate(mirrored_outlines(i))]
        write(f"data/labels/{i}.txt", "".join(" ".join(map(str, row)) + "\n" for row in rows))
    return "1.txt"


def write_labelme():
    for i in range(3):
        shapes = [
            {"label": "ab"[k], "points": shape.tolist(), "shape_type": "polygon"}
            for k, shape in enumerate(mirrored_outlines(i))
        ]
        image = {"imagePath": f"{i}.jpg", "imageData": None, "imageHeight": 96, "imageWidth": 128}
        write(f"data/images/{i}.json", {"shapes": shapes, **image})
    return "1.json"


def as_runs(shape):
    drawing = Image.new("L", (128, 96))
    ImageDraw.Draw(drawing).polygon(shape.ravel().tolist(), 1)
    changes = np.flatnonzero(np.diff(np.array(drawing).ravel("F"))) + 1
    return {"size": [96, 128], "counts": np.diff([0, *changes, 96 * 128]).tolist()}


def write_coco(encode=lambda shape: [shape.ravel().tolist()]):
    annotations = [
        {
            "id": 2 * i + k + 1,
            "image_id": i + 1,
            "category_id": k + 1,
            "bbox": [*shape.min(axis=0), *np.ptp(shape, axis=0)],
            "area": 100,
            "iscrowd": 0,
            "segmentation": encode(shape),
        }
        for i in range(3)
        for k, shape in enumerate(mirrored_outlines(i))
    ]
    images = [{"id": i + 1, "file_name": f"{i}.jpg", "width": 128, "height": 96} for i in range(3)]
    categories = [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]
    write("data/instances.json", {"images": images, "annotations": annotations, "categories": categories})
    return "instances.json"


@pytest.mark.parametrize("write_labels", [write_yolo, write_labelme, write_coco, lambda: write_coco(as_runs)])
def test_outlines(write_labels):
    label = write_labels()
    report = deep(n_classes=2, category_ids="contiguous")
    assert found(report) == [("misaligned-mask", label)]
    assert misfits(report) == {label: {"transform": "flip-left-right"}}
    assert "data/images/1.jpg" in report.findings[0].message


def test_boxes_are_judged_only_together():
    def write_boxes(flipped):
        for i in range(12):
            write(f"data/images/{i}.png", scene(i)[0])
            rows = []
            for k, shape in enumerate(polygons(i, (1, 1))):
                x, y = (shape.min(axis=0) + shape.max(axis=0)) / 2
                rows.append([k, x, 1 - y if i in flipped else y, *np.ptp(shape, axis=0)])
            write(f"data/labels/{i}.txt", "".join(" ".join(map(str, row)) + "\n" for row in rows))

    write_boxes({0})
    assert found(deep(n_classes=2)) == []
    write_boxes(range(12))
    assert causes(deep(n_classes=2)) == [("flipped", 12)]


@pytest.mark.parametrize(
    ("images", "expected"),
    [
        ("images", {}),
        (
            "[x[:, :, ::-1] if i == 2 else x for i, x in enumerate(images)]",
            {2: {"transform": "flip-left-right"}},
        ),
        (
            "images[[1, 0, 2, 3]]",
            {0: {"image": "the image of sample 1"}, 1: {"image": "the image of sample 0"}},
        ),
    ],
)
def test_probe_compares_targets_with_their_images(project, monkeypatch, images, expected):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "paired", raising=False)
    pictures, masks = zip(*(scene(i, (64, 80)) for i in range(4)))
    np.savez("pairs.npz", images=(np.moveaxis(pictures, -1, 1) - 120.0) / 60, masks=masks)
    source = "import numpy\nimages, masks = numpy.load('pairs.npz').values()\n"
    write("paired.py", f"{source}data = list(zip({images}, masks))")
    findings = project.run("probe", "paired:data", "--n-classes", 3, "--format", "json").json["findings"]
    assert {finding["sample"]: finding["fits"] for finding in findings} == expected


def test_a_baseline_hides_known_misfits_and_no_new_one(project):
    write_scenes(lambda i, mask: np.flipud(mask) if i < 5 else mask, count=7)
    arguments = ("scan", "data", "--n-classes", 3, "--deep", "--format", "json")
    project.run(*arguments, "--write-baseline", "known.json")
    assert project.run(*arguments, "--baseline", "known.json").json["findings"] == []
    write("data/masks/5.png", np.flipud(scene(5)[1]))
    findings = project.run(*arguments, "--baseline", "known.json").json["findings"]
    assert [finding["path"] for finding in findings] == [None, "data/masks/5.png"]
