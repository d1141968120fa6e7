"""A dataset on each side of every threshold by which the values of masks are read.

The two of a pair lie within a factor of two of their threshold, so doubling it or halving it fails one.
"""

from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from support import stripes, write

from labelguard import scan
from labelguard._rasters.areas import areas_of
from labelguard._runtime.comparing import in_memory

SIZE = (100, 100)
NO_CLASS = "an area that is of no class"
TOO_THIN = "so thin or faint"


def write_masks(masks, extension="png", **options):
    for i, mask in enumerate(masks):
        write(f"data/masks/s{i}.{extension}", mask, **options)


def blank(dtype="uint8"):
    return np.zeros(SIZE, dtype)


def with_patch(mask, value, pixels):
    """Gives the value to the mask's first pixels."""
    mask = mask.copy()
    mask.reshape(-1, *mask.shape[2:])[:pixels] = value
    return mask


def soft_squares(*levels, dtype="uint8", seed=0):
    """A square for each level in the top 30 rows. Each has a rim of values between it and black."""
    mask = blank(dtype)
    random = np.random.default_rng(seed)
    for i, level in enumerate(levels):
        square = mask[4:26, 4 + 40 * i : 26 + 40 * i]
        square[:] = level * random.uniform(0.3, 0.7, square.shape)
        square[1:-1, 1:-1] = level
    return mask


def blended_masks(*levels):
    return [soft_squares(*levels, seed=seed) for seed in range(1, 5)]


def causes(**settings):
    return [cause.cause for cause in scan("data", **settings).causes]


def drafted(project):
    outcome = project.run("init", "data")
    assert outcome.status == 0, outcome.err
    return yaml.safe_load(Path("labelguard.yaml").read_text())


def fix(project, **settings):
    write("labelguard.yaml", settings)
    return project.run("fix", "data", "--out", "fixed")


def fixed(project, **settings):
    """The first mask, as `fix` writes it."""
    outcome = fix(project, **settings)
    assert outcome.status == 0, outcome.out + outcome.err
    return np.array(Image.open("fixed/masks/s0.png"))


def assert_asks(outcome, reason, *, asks):
    """`fix` either asks for this reason, or repairs everything."""
    text = " ".join((outcome.out + outcome.err).split())
    assert (outcome.status, reason in text) == (int(asks), asks), text


# What `init` takes for a class


@pytest.mark.parametrize(("pixels", "n_classes"), [(12, 2), (20, 4)])
def test_a_speck_is_no_class_and_an_area_is(project, pixels, n_classes):
    write_masks([with_patch(stripes([0, 1]), 3, pixels)] * 5)
    assert drafted(project)["n_classes"] == n_classes


@pytest.mark.parametrize(("pixels", "n_classes"), [(350, 2), (700, 3)])
def test_the_id_of_one_mask_is_a_class_if_it_fills_much_of_it(project, pixels, n_classes):
    mask = stripes([0, 1], size=SIZE)
    write_masks([with_patch(mask, 2, pixels), *[mask] * 9])
    assert drafted(project)["n_classes"] == n_classes


@pytest.mark.parametrize(("rare", "n_classes"), [([2, 3], 2), ([2, 3, 4], 5)])
def test_several_rare_ids_are_classes_and_no_slips(project, rare, n_classes):
    mask = stripes([0, 1], size=SIZE)
    write_masks([*(with_patch(mask, value, 100) for value in rare), *[mask] * 9])
    assert drafted(project)["n_classes"] == n_classes


@pytest.mark.parametrize(("held", "n_classes"), [(15, 15), (30, 88)])
def test_only_a_long_list_of_ids_may_lack_most_of_its_classes(project, held, n_classes):
    write_masks([stripes(range(0, 3 * held, 3), size=SIZE)] * 5)
    assert drafted(project)["n_classes"] == n_classes


@pytest.mark.parametrize(("count", "status"), [(200, 0), (300, 2)])
def test_too_many_colors_are_not_drafted_as_classes(project, count, status):
    colors = [(30 * (i % 7), 30 * (i // 7 % 7), 10 + 30 * (i // 49)) for i in range(count)]
    write_masks([stripes(colors[at : at + 20], size=SIZE) for at in range(0, count, 20)] * 2)
    assert project.run("init", "data").status == status


# How values are unwrapped and numbered


@pytest.mark.parametrize(("dark", "cause"), [(18, "binary-255"), (34, "id-gaps")])
def test_a_dark_gray_passes_for_black(dark, cause):
    write_masks([stripes([dark, 255])] * 5)
    assert causes(n_classes=2) == [cause]


@pytest.mark.parametrize(("one", "is_rounded"), [(1.009, True), (1.017, False)])
def test_only_floats_a_hair_off_whole_numbers_are_rounded(one, is_rounded):
    write_masks([stripes([0, one, 2], "float32")] * 5, "tif")
    assert ("scaled" in causes(n_classes=3)) == is_rounded


@pytest.mark.parametrize(("pixels", "asks"), [(700, False), (1400, True)])
def test_a_transparent_area_larger_than_a_margin_may_be_a_class(project, pixels, asks):
    mask = stripes([(i, i, i, 255) for i in range(3)], size=SIZE)
    write_masks([with_patch(mask, 0, pixels)] * 5)
    assert_asks(fix(project, n_classes=3), "both opaque and, over a large area, transparent", asks=asks)


@pytest.mark.parametrize(("value", "cause"), [(-70, "stray"), (-140, "nodata")])
def test_a_value_far_below_the_ids_marks_missing_data(value, cause):
    write_masks([stripes([0, 1, value], "float32"), *[stripes([0, 1], "float32")] * 9], "tif")
    assert causes(n_classes=2) == [cause]


@pytest.mark.parametrize(("value", "cause"), [(7e29, "stray"), (1.4e30, "nodata")])
def test_a_value_far_above_the_ids_marks_missing_data(value, cause):
    write_masks([stripes([0, 1, value], "float32"), *[stripes([0, 1], "float32")] * 9], "tif")
    assert causes(n_classes=2) == [cause]


@pytest.mark.parametrize(("n_classes", "cause"), [(18, "palette-as-gray"), (36, "other-classes")])
def test_one_gray_fits_a_class_color_by_chance_if_there_are_many(n_classes, cause):
    classes = {i: {"color": [0, 7 * i, 0]} for i in range(n_classes)}
    colored = Image.fromarray(stripes([classes[0]["color"], classes[17]["color"]]))
    write_masks([colored.convert("L")] * 5)
    assert causes(classes=classes) == [cause]


@pytest.mark.parametrize(("held", "asks"), [(6, True), (8, False)])
def test_ids_count_from_one_only_if_most_of_them_occur(project, held, asks):
    write_masks([stripes([*range(1, held), 10])] * 5)
    assert_asks(fix(project, n_classes=10), "few of the ids occur", asks=asks)


@pytest.mark.parametrize(("gap", "asks"), [(13, True), (25, False)])
def test_white_that_parts_objects_from_their_background_may_be_void(project, gap, asks):
    mask = blank()
    mask[50:] = 128
    mask[48:50, gap:] = 255
    write_masks([mask] * 5)
    assert_asks(fix(project, n_classes=3), "255 only outlines the objects", asks=asks)


@pytest.mark.parametrize(("shifted", "cause"), [(2, "stray"), (3, "one-based")])
def test_enough_masks_without_zero_have_a_numbering_of_their_own(shifted, cause):
    write_masks([stripes([1, 2, 3])] * shifted + [stripes([0, 1, 2])] * 15)
    assert causes(n_classes=3) == [cause]


@pytest.mark.parametrize(("rows", "asks"), [(6, False), (62, True)])
def test_a_mostly_white_mask_looks_inverted_if_much_of_its_rim_is_white(project, rows, asks):
    usual, odd = blank(), blank()
    usual[40:60, 40:60] = odd[5:95, 5:95] = odd[:rows] = 255
    write_masks([odd, *[usual] * 9])
    assert_asks(fix(project, n_classes=2), "like the inverse of the others", asks=asks)


# Which masks are blended


@pytest.mark.parametrize(("pixels", "is_blended"), [(8, False), (16, True)])
def test_masks_are_blended_if_enough_of_their_borders_are_ramps(pixels, is_blended):
    mask = stripes([0, 255], size=SIZE)
    mask[50, :pixels] = np.resize([100, 150], pixels)
    write_masks([mask] * 5)
    assert ("blended" in causes(n_classes=2)) == is_blended


@pytest.mark.parametrize(("values", "blended"), [(5, 4), (11, 5)])
def test_among_blended_masks_one_with_many_values_is_blended_without_ramps(values, blended):
    odd = blank()
    odd[4:26, 4:26] = 255
    for i in range(values):
        odd[40 + 4 * i, 10:30] = 100 + i
    write_masks([odd, *blended_masks(255)])
    files = {cause.cause: cause.files for cause in scan("data", n_classes=2).causes}
    assert files["blended"] == blended


@pytest.mark.parametrize(("black", "is_a_photograph"), [(140, True), (280, False)])
def test_a_picture_in_which_no_value_is_common_is_a_photograph(black, is_a_photograph):
    noise = np.random.default_rng(0).integers(1, 256, SIZE, "uint8")
    write_masks([with_patch(noise, 0, black), *blended_masks(255)])
    messages = [cause.message for cause in scan("data", n_classes=2).causes]
    assert any("looks like a photograph" in message for message in messages) == is_a_photograph


@pytest.mark.parametrize(("ripple", "is_blended"), [(0.07, True), (0.14, False)])
def test_floats_that_ripple_closely_around_whole_numbers_are_areas(ripple, is_blended):
    checkers = np.indices(SIZE).sum(axis=0) % 2 * 2 - 1
    write_masks([(soft_squares(1, dtype="float32") + ripple * checkers).astype("float32")] * 5, "tif")
    assert ("blended" in causes(n_classes=2)) == is_blended


@pytest.mark.parametrize(("steps", "is_an_area"), [(6, True), (12, False)])
def test_many_thin_areas_are_the_steps_of_a_ramp_and_no_classes(steps, is_an_area):
    mask = stripes([0, 255], size=SIZE)
    for i in range(steps):
        mask[49:52, 6 * i : 6 * i + 6] = 60 + 10 * i
    assert (60 in [area.value for area in areas_of(in_memory(mask), "value").areas]) == is_an_area


# How blended masks are restored


def write_slivers(gray, length):
    """JPEG masks in which a line of this gray parts black from white, along some of their border."""
    mask = stripes([0, 255], size=SIZE)
    mask[10:30, 10:30] = 128
    mask[50, :length] = gray
    write_masks([mask] * 5, "jpg", quality=98)


@pytest.mark.parametrize(("gray", "class_id"), [(137, 1), (145, 2)])
def test_in_a_sharp_jpeg_a_sliver_close_to_a_level_is_of_its_class(project, gray, class_id):
    write_slivers(gray, 20)
    assert set(fixed(project, n_classes=3)[50, 2:18]) == {class_id}


@pytest.mark.parametrize(("length", "class_id"), [(60, 1), (100, 2)])
def test_slivers_along_much_of_a_jpegs_borders_are_mixtures(project, length, class_id):
    write_slivers(132, length)
    assert set(fixed(project, n_classes=3)[50, 2:38]) == {class_id}


@pytest.mark.parametrize(("distance", "written"), [(3, 0), (5, 255)])
def test_an_odd_pixel_is_ignored_unless_a_border_is_near(project, distance, written):
    mask = soft_squares(200)
    mask[60:] = 200
    mask[60 - distance, 50] = 60
    write_masks([mask] * 5)
    assert fixed(project, n_classes=2, ignore_index=255)[60 - distance, 50] == written


@pytest.mark.parametrize(("gray", "class_id"), [(142, 1), (182, 2)])
def test_thin_lines_are_brightened_by_no_more_than_bilinear_resizing_dims_them(project, gray, class_id):
    odd = soft_squares(255)
    odd[40::4] = gray
    write_masks([odd, *blended_masks(128, 255)])
    assert set(fixed(project, n_classes=3)[40::4].ravel()) == {class_id}


@pytest.mark.parametrize(("gray", "asks"), [(111, False), (120, True)])
def test_a_class_that_is_well_off_its_level_is_faint(project, gray, asks):
    odd = soft_squares(200)
    odd[50:70, 10:30] = gray
    write_masks([odd, *blended_masks(100, 200)])
    assert_asks(fix(project, n_classes=3), TOO_THIN, asks=asks)


@pytest.mark.parametrize(("columns", "asks"), [(5, False), (12, True)])
def test_a_class_is_restored_unless_much_of_it_is_faint(project, columns, asks):
    odd = soft_squares(100, 200)
    odd[50:70, 10 : 10 + columns] = 120
    write_masks([odd, *blended_masks(100, 200)])
    assert_asks(fix(project, n_classes=3), TOO_THIN, asks=asks)


@pytest.mark.parametrize(("pixels", "asks"), [(12, False), (24, True)])
def test_a_few_faint_pixels_are_too_few_to_judge(project, pixels, asks):
    odd = soft_squares(200)
    odd[50:53, 10 : 10 + pixels // 3] = 120
    write_masks([odd, *blended_masks(100, 200)])
    assert_asks(fix(project, n_classes=3), TOO_THIN, asks=asks)


@pytest.mark.parametrize(("rows", "asks"), [(3, False), (7, True)])
def test_a_mask_is_restored_unless_many_pixels_are_far_from_every_class(project, rows, asks):
    odd = soft_squares(200, 200)
    for top in range(30, 70, 5):
        odd[top : top + 2] = 200
    odd[80 : 80 + 2 * rows : 2, ::2] = 60
    write_masks([odd, *blended_masks(200)])
    assert_asks(fix(project, n_classes=2), TOO_THIN, asks=asks)


# What is rare, and what is evenly spaced


@pytest.mark.parametrize(
    ("faulty", "total", "cause"),
    [
        (8, 200, "stray"),
        (14, 200, "other-classes"),
        (3, 30, "stray"),
        (5, 30, "other-classes"),
        (2, 10, "stray"),
        (3, 10, "other-classes"),
    ],
)
def test_a_value_in_few_files_is_a_slip(faulty, total, cause):
    write_masks([stripes([0, 1, 2, 77])] * faulty + [stripes([0, 1, 2])] * (total - faulty))
    assert [one.cause for one in scan("data", n_classes=3).causes] == [cause]


@pytest.mark.parametrize(("highest", "n_classes"), [(5, 6), (8, 3)])
def test_ids_may_leave_some_gaps_for_absent_classes(project, highest, n_classes):
    write_masks([stripes([0, 1, highest])] * 5)
    assert f"n_classes: {n_classes} " in project.run("init", "data").out


@pytest.mark.parametrize(("gray", "is_offered"), [(87, True), (89, False)])
def test_grays_a_rounding_off_even_steps_are_multiples(gray, is_offered):
    write_masks([stripes([0, gray, 255])] * 5)
    (cause,) = scan("data", n_classes=4).causes
    assert ("multiplied by 85" in cause.advice) == is_offered
