"""`fix` merges noise and borders into the classes, and never an area that may be a class of its own."""

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support import found, write

from labelguard import scan

SIDE = 192
COUNT = 20
Y, X = np.mgrid[:SIDE, :SIDE]
BLOCK = (slice(136, 184), slice(136, 184))


def disc(i):
    return ((Y - 60 - i) ** 2 + (X - 64) ** 2 < 40**2).astype("uint8")


def sharp(i):
    return disc(i) * 255


def soft(i):
    return np.array(Image.fromarray(sharp(i)).filter(ImageFilter.GaussianBlur(1)))


def with_block(mask, value, block=BLOCK):
    mask = mask.copy()
    mask[block] = value
    return mask


def write_masks(draw, extension="png"):
    for i in range(COUNT):
        write(f"data/{i}.{extension}", draw(i))


def fix(project, *flags, out="fixed"):
    return project.run("fix", "data", "--n-classes", 2, "--out", out, *flags)


def read(name):
    return np.array(Image.open(name))


def errors_in(folder, **settings):
    return found(scan(folder, n_classes=2, **settings))


@pytest.mark.parametrize("value", [38, 128])
@pytest.mark.parametrize("draw", [sharp, soft])
@pytest.mark.parametrize("holders", [1, 3])
def test_a_solid_region_stays_and_its_mask_is_named(project, draw, value, holders):
    write_masks(lambda i: with_block(draw(i), value) if i < holders else draw(i))
    plan = project.run("fix", "data", "--n-classes", 2)
    assert plan.status == 1 and "data/0.png" in plan.out
    assert fix(project).status == 1
    assert errors_in("fixed") == [("out-of-range", f"{i}.png") for i in range(holders)]
    assert (read("fixed/0.png")[BLOCK] == value).all()
    assert fix(project, "--map", f"{value}=0", out="chosen").status == 0
    assert np.mean(read("chosen/0.png") == disc(0)) > 0.99


@pytest.mark.parametrize("value", [38, 128])
def test_a_region_in_many_masks_is_not_renumbered_into_the_foreground(project, value):
    write_masks(lambda i: with_block(sharp(i), value) if i < 4 else sharp(i))
    assert fix(project).status == 1
    assert (read("fixed/0.png")[BLOCK] == value).all()


@pytest.mark.parametrize("value", [38, 200])
def test_a_solid_region_under_jpeg(project, value):
    write_masks(lambda i: with_block(sharp(i), value) if i == 0 else sharp(i), "jpg")
    assert fix(project).status == 1
    assert errors_in("fixed") == [("lossy-format", "0.jpg"), ("out-of-range", "0.jpg")]


def test_a_small_region_in_a_sharp_mask_among_soft_ones(project):
    write_masks(lambda i: soft(i) if i else with_block(sharp(i), 38, np.s_[:5, :5]))
    assert fix(project).status == 1
    assert errors_in("fixed") == [("out-of-range", "0.png")]


def test_two_regions_do_not_hide_each_other(project):
    write_masks(lambda i: soft(i) if i else with_block(with_block(soft(i), 38), 75, np.s_[:48, 136:184]))
    assert fix(project).status == 1
    assert errors_in("fixed") == [("out-of-range", "0.png")]


def test_one_gray_among_black_and_white_masks_is_no_color_of_voc(project):
    write_masks(lambda i: sharp(i) if i else disc(i) * 38)
    assert fix(project).status == 1
    assert errors_in("fixed") == [("out-of-range", "0.png")]


def test_fix_does_not_recommend_itself(project):
    write_masks(lambda i: sharp(i) if i else disc(i) * 38)
    outcome = fix(project)
    offered = [line for line in outcome.out.splitlines() if "  labelguard fix" in line]
    assert outcome.status == 1 and offered and all(line.split()[5] != "--out" for line in offered)


def test_a_dark_region_among_soft_colors(project):
    def red(i):
        return np.dstack([soft(i), 0 * soft(i), 0 * soft(i)])

    write_masks(lambda i: red(i) if i else with_block(red(i), (0, 30, 0)))
    outcome = fix(project)
    assert outcome.status == 1
    assert errors_in("fixed") == [("multi-channel", "0.png")]


def test_a_photograph_among_jpeg_masks_is_not_thresholded(project):
    photo = np.random.default_rng(0).integers(0, 256, (SIDE, SIDE), "uint8")
    write_masks(lambda i: sharp(i) if i else photo, "jpg")
    outcome = fix(project)
    assert outcome.status == 1 and "looks like a photograph" in outcome.out
    assert errors_in("fixed") == [("lossy-format", "0.jpg"), ("out-of-range", "0.jpg")]


@pytest.mark.parametrize("method", [Image.BILINEAR, Image.BICUBIC, Image.LANCZOS, Image.BOX])
@pytest.mark.parametrize("side", [96, 150, 384])
def test_straight_borders_are_no_regions(project, method, side):
    def boxes(i):
        mask = with_block(sharp(i), 255, np.s_[131 : 170 + i, 21 + i : 171])
        return Image.fromarray(mask).filter(ImageFilter.SMOOTH).resize((side, side), method)

    write_masks(boxes)
    assert fix(project).status == 0


def test_values_near_black_beside_white_are_background(project):
    def numbered(i):
        mask = sharp(i)
        if i < 4:
            mask[55:65, 60:70] = 3
        if i == 0:
            mask[70:80, 60:70] = 4
        return mask

    write_masks(numbered)
    assert fix(project).status == 0
    assert np.array_equal(read("fixed/0.png"), numbered(0) == 255)


def test_thin_lines_of_two_grays_are_not_taken_for_one_class(project):
    lines = np.where((X + Y // 3) % 48 < 2, 255, np.where((Y + X // 3) % 64 < 2, 127, 0)).astype("uint8")
    write_masks(lambda i: np.roll(lines, i, 0), "jpg")
    outcome = project.run("fix", "data", "--n-classes", 2, "--labels", "*.jpg")
    assert outcome.status == 1 and "so thin or faint" in outcome.out


def test_a_thin_line_of_a_like_color_is_not_merged_under_jpeg(project):
    colors = np.array([(0, 0, 0), (51, 169, 124), (81, 167, 73)], "uint8")
    write_masks(lambda i: colors[np.where((Y > 130) & ((Y + X // 3) % 24 < 2), 2, disc(i))], "jpg")
    outcome = project.run("fix", "data", "--n-classes", 2, "--labels", "*.jpg")
    assert outcome.status == 1 and "so thin or faint" in outcome.out


def test_a_class_of_slivers_between_two_others_is_not_eaten(project):
    def draw(i):
        mask = with_block(soft(i), 128, np.s_[2:12, 2:12])
        mask[150], mask[151:] = 128, 255
        return mask

    write_masks(draw)
    outcome = project.run("fix", "data", "--n-classes", 3)
    assert outcome.status == 1 and "so thin or faint" in outcome.out
