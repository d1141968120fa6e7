import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import contents, scratch, stripes, with_palette, write, write_pair, write_pairs

from labelguard._fix.writing.staging import staged
from labelguard._model.colors import voc_color

VOC = np.array([voc_color(i) for i in range(256)], "uint8")
FIX = ("fix", "data", "--n-classes", 2)
RAW_CITYSCAPES = [0, 7, 8, 11, 21, 23, 24, 26, 33]


def pixels(path):
    return np.array(Image.open(path))


def rgb(mask):
    return np.dstack([mask] * 3)


# The number of classes, and the damage.
DAMAGE = {
    "binary-255": (2, lambda m: m * 255),
    "one-based": (5, lambda m: m + 1),
    "one-based in color": (5, lambda m: rgb(m + 1)),
    "id-gaps": (4, lambda m: m * 60),
    "id-gaps in 16 bits": (3, lambda m: m.astype("uint16") * 300),
    "palette-as-gray": (6, lambda m: Image.fromarray(VOC[m]).convert("L")),
    "gray-as-rgb": (7, rgb),
    "color-mask": (7, lambda m: VOC[m]),
    "alpha-mask": (2, lambda m: np.dstack([rgb(0 * m), m * 255])),
}


@given(st.sampled_from(sorted(DAMAGE)), st.sampled_from(["png", "tif"]), st.integers(0, 999))
def test_fix_gives_the_original_ids_back_and_then_changes_nothing(project, damage, extension, seed):
    n_classes, apply = DAMAGE[damage]
    random = np.random.default_rng(seed)
    originals = [stripes(range(n_classes))] * 2
    originals += [stripes(random.integers(0, n_classes, random.integers(1, 4))) for _ in range(5)]
    with scratch():
        for i, mask in enumerate(originals):
            write(f"data/x/{i}.{extension}", apply(mask))
        assert project.run("fix", "data", "--n-classes", n_classes, "--out", "once").status == 0
        for i, mask in enumerate(originals):
            assert np.array_equal(pixels(f"once/x/{i}.{extension}"), mask)
        assert project.run("fix", "once", "--n-classes", n_classes, "--out", "twice").status == 0
        assert sorted(contents("once/x").values()) == sorted(contents("twice/x").values())


def test_the_plan_writes_nothing(project):
    write_pairs(stripes([0, 255]))
    before = contents(".")
    result = project.run(*FIX)
    assert result.status == 0 and "1,920 pixels in 4 files" in result.out and "255 -> 1" in result.out
    assert contents(".") == before
    write_pair("small", stripes([0, 1], size=(3, 3)))
    assert project.run(*FIX).status == 1


def test_the_output_is_complete_and_the_manifest_lists_the_changes(project):
    write_pairs(stripes([0, 1]))
    write_pair("white", stripes([0, 255]))
    os.mkdir("out")
    assert project.run(*FIX, "--out", "out").status == 0
    assert sorted(os.listdir("out")) == ["labelguard-fix.json", "masks"]
    assert Path("out/masks/s0.png").read_bytes() == Path("data/masks/s0.png").read_bytes()
    manifest = json.loads(Path("out/labelguard-fix.json").read_text())
    assert (manifest["version"], manifest["copied"]) == (1, 4)
    assert manifest["files"] == [
        {
            "path": "masks/white.png",
            "source": "data/masks/white.png",
            "repairs": ["binary-255"],
            "changed": 480,
            "map": [[255, 1]],
        }
    ]


@pytest.mark.parametrize("extension", ["png", "bmp", "gif", "tif"])
def test_map_keeps_the_format_and_the_palette(project, extension):
    write(f"data/a.{extension}", with_palette(stripes([0, 1, 9]), VOC), optimize=False)
    assert project.run(*FIX, "--ignore-index", 255, "--map", "9=255", "--out", "out").status == 0
    before, after = (Image.open(f"{folder}/a.{extension}") for folder in ("data", "out"))
    assert np.array_equal(after, stripes([0, 1, 255]))
    assert (after.format, after.getpalette()) == (before.format, before.getpalette())


def test_map_swaps_at_once_and_wins_over_a_repair(project):
    write_pairs(stripes([1, 2]), count=20)
    write_pair("odd", stripes([1, 2, 50]))
    assert project.run(*FIX, "--map", "50=1", "--out", "a").status == 0
    assert np.array_equal(pixels("a/masks/odd.png"), stripes([0, 1, 1]))
    assert project.run("fix", "a", "--n-classes", 2, "--map", "0=1", "--map", "1=0", "--out", "b").status == 0
    assert np.array_equal(pixels("b/masks/odd.png"), stripes([1, 0, 0]))


def test_a_jpeg_mask_becomes_a_png(project):
    write("data/a.jpg", stripes([0, 255, 0], size=(99, 99)))
    assert project.run(*FIX, "--out", "out").status == 0
    assert np.array_equal(pixels("out/a.png"), stripes([0, 1, 0], size=(99, 99)))


def test_a_float_mask_with_countless_blended_values(project):
    mask = stripes([0, 1], "float32", (200, 200))
    mask = np.tile(mask, 8)
    mask[98:102] = np.linspace(0, 1, 6400).reshape(4, 1600)
    write("data/a.tif", mask)
    assert project.run(*FIX, "--out", "out").status == 0
    assert np.array_equal(pixels("out/a.tif"), mask > 0.5)


def test_nodata_goes_to_the_ignore_index(project):
    write("data/a.tif", stripes([0, 1, np.nan], "float32"))
    assert project.run(*FIX, "--out", "unset").status == 1
    assert project.run(*FIX, "--ignore-index", 255, "--out", "out").status == 0
    assert np.array_equal(pixels("out/a.tif"), stripes([0, 1, 255]))


@pytest.mark.parametrize(("preset", "void"), [("cityscapes", 255), ("cityscapes-bonnetal", 19)])
def test_raw_ids_take_the_presets_name_and_void(project, preset, void):
    write("data/gtFine/train/x/a_gtFine_labelIds.png", stripes(RAW_CITYSCAPES))
    write("data/gtFine/train/x/legal_gtFine_labelIds.png", stripes([7, 8]))
    assert project.run("fix", "data", "--config", preset, "--out", "out").status == 0
    assert np.array_equal(
        pixels("out/gtFine/train/x/a_gtFine_labelTrainIds.png"), stripes([void, 0, 1, 2, 8, 10, 11, 13, 18])
    )
    assert np.array_equal(pixels("out/gtFine/train/x/legal_gtFine_labelTrainIds.png"), stripes([0, 1]))


@pytest.mark.parametrize(
    ("masks", "config"),
    [
        ([RAW_CITYSCAPES, [0, 1, 255]], "extends: cityscapes"),
        ([RAW_CITYSCAPES, range(20)], "extends: cityscapes-bonnetal"),
        ([[1, 2, 3]], "classes: [void, a, b]"),
        ([[0, 1, 2, 4]], "classes: ['0', '4', '1', '2']"),
        ([[0, 255]], "classes: {0: {color: [255, 255, 255]}, 1: {color: [0, 0, 0]}}"),
        ([[0, 20, 60]], "n_classes: 3"),
        ([[0, 1, 2], [1, 2, 3], [1, 2]], "n_classes: 3"),
        ([[0, 75, 147], [0, 1, 15], [0, 15]], "extends: voc"),
        ([[0, 128, 255]], "n_classes: 2"),
    ],
)
def test_fix_does_nothing_where_it_would_have_to_guess(project, masks, config):
    for i, values in enumerate(masks * 4):
        write(f"data/{i}.png", stripes(values))
    write("labelguard.yaml", config)
    assert project.run("fix", "data", "--out", "out").status == 1
    assert all(Path("out", path.name).read_bytes() == path.read_bytes() for path in Path("data").iterdir())


@pytest.mark.parametrize("out", ["data", "data/new", "link/new", "store/new", "taken", "taken/file", "."])
def test_fix_refuses_the_dataset_and_folders_in_use(project, out):
    write("store/a.png", stripes([0, 255]))
    write("taken/file", b"x")
    os.mkdir("data")
    os.symlink("../store", "data/masks")
    os.symlink("data", "link")
    before = contents(".")
    assert project.run(*FIX, "--out", out).status == 2
    assert contents(".") == before


@pytest.mark.parametrize("word", ["3", "a=1", "3=1.5", "3=-1", "3=1,3=0"])
def test_a_bad_map_is_refused_before_anything_is_written(project, word):
    write_pairs(stripes([0, 1, 3]))
    assert project.run(*FIX, "--map", word, "--out", "out").status == 2
    assert os.listdir(".") == ["data"]


def test_a_full_disk_leaves_nothing_behind(project, monkeypatch):
    write_pairs(stripes([0, 255]))

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("labelguard._rasters.writers.picture.rewrite", full)
    result = project.run(*FIX, "--out", "out")
    assert result.status == 2 and "No space left" in result.err and os.listdir(".") == ["data"]


def test_a_label_that_cannot_be_copied_still_fails(project):
    write_pairs(stripes([0, 255]))
    os.symlink("gone.png", "data/masks/s9.png")
    result = project.run(*FIX, "--out", "out")
    assert result.status == 1 and "broken link" in result.out


@pytest.mark.parametrize(("out", "mine"), [("", "s0.png"), (" ", "s0.png"), ("new/../keep", "keep/s0.png")])
def test_no_spelling_of_out_writes_over_a_file(project, out, mine):
    write("data/s0.png", stripes([0, 255]))
    write(mine, "mine")
    before = contents(".")
    assert project.run("fix", "data", "--n-classes", 2, "--out", out).status == 2
    assert contents(".") == before


def test_a_tilde_in_out_is_the_home_folder(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.root / "home"))
    write("data/s0.png", stripes([0, 255]))
    assert project.run("fix", "data", "--n-classes", 2, "--out=~/fixed").status == 0
    assert sorted(contents("home")) == ["home/fixed/labelguard-fix.json", "home/fixed/s0.png"]
    assert project.run("fix", "data", "--n-classes", 2, "--out=~/fixed").status == 2


def test_a_file_that_appears_in_out_while_fix_runs_is_kept(project):
    target = project.root / "out"
    target.mkdir()
    with pytest.raises(FileExistsError), staged(target) as folder:
        write(folder / "a.png", "new")
        write("out/a.png", "mine")
    assert contents("out") == {"out/a.png": b"mine"}


def test_the_command_that_a_scan_of_several_paths_prints_works(project):
    for root in "ab":
        write(f"{root}/masks/0.png", stripes([0, 255]))
    assert (
        "labelguard fix a b --n-classes 2 --out fixed" in project.run("scan", "a", "b", "--n-classes", 2).out
    )
    assert project.run("fix", "a", "b", "--n-classes", 2, "--out", "fixed").status == 0
    assert sorted(contents("fixed")) == [
        "fixed/a/masks/0.png",
        "fixed/b/masks/0.png",
        "fixed/labelguard-fix.json",
    ]


def test_a_mapping_of_a_value_that_no_label_holds_is_mentioned(project):
    write("data/0.png", stripes([0, 1, 7]))
    said = project.run("fix", "data", "--n-classes", 2, "--map", "7=1,77=1").out
    assert "No label holds 77, which" in said
