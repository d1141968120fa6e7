"""Layouts whose names do not say what is what."""

import os
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import found, scratch, stripes, write, write_photo

from labelguard import ScanError, scan

ANIMALS = [start + end for start in ("ko", "la", "mi", "nu") for end in ("bra", "do", "fel", "gus")]


def size_of(i):
    return 30 + i, 32


def disc(i, radius=9):
    rows, columns = np.indices(size_of(i))
    return ((rows - 14 - i % 3) ** 2 + (columns - 15) ** 2 < radius**2).astype("uint8")


def spelled(pattern, i, split="train"):
    return "data/" + pattern.format(n=i, word=ANIMALS[i % len(ANIMALS)], split=split)


def build(photos, masks, count=8, split="train", start=0):
    """Write each pattern of photos and of masks. Each sample has a size of its own."""
    for i in range(start, start + count):
        for pattern in photos:
            write_photo(spelled(pattern, i, split), size_of(i))
        for pattern, draw in masks.items():
            write(spelled(pattern, i, split), draw(i))


def check(**settings):
    report = scan("data", n_classes=2, **settings)
    return found(report), report.summary.labels, report.summary.images


LAYOUTS = [
    ("{split}/{n}.bmp", "{split}/{n}.png"),
    ("{split}/{n}.png", "{split}/{n}.bmp"),
    ("{split}/{word}.tif", "{split}/{word}_outline.tif"),
    ("{split}/{word}_scan.png", "{split}/{word}.png"),
    ("{split}/foto_{n}.png", "{split}/kontur_{n:03}.png"),
    ("{split}/p{n}_us_7.png", "{split}/p{n}_cyst_7.png"),
    ("{split}/x/{n}.png", "{split}/y/{n}.png"),
    ("{split}/y/{word}.png", "{split}/x/{word}.png"),
    ("x/{split}/{n}.png", "y/{split}/{n}.png"),
    ("x_{split}/{n}.png", "y_{split}/{n}.png"),
    ("{split}/原图/{n}.png", "{split}/标注/{n}.png"),
    ("{split}/Bilder/bild_{n:04}.png", "{split}/Masken/maske_{n}.png"),
    ("{split}/input/img({n}).png", "{split}/labels/target({n}).png"),
    ("{split}/images/{word}_a.png", "{split}/masks/b_{word}.png"),
    ("{split}/ortho/t_{n}_RGBIR.tif", "{split}/t_{n}_label.tif"),
    ("{split}/case{n}/case{n}_photo/case{n}.bmp", "{split}/case{n}/case{n}_lesion/case{n}_lesion.bmp"),
    ("{split}/case{n}/scan.png", "{split}/case{n}/outline.png"),
    ("{split}/{word}/scan.png", "{split}/{word}/outline.png"),
    ("{split}/{word}/x/1.png", "{split}/{word}/y/1.png"),
    ("{split}/x/p{n}/1.png", "{split}/y/p{n}/1.png"),
    ("{split}/p{n}_ct/1.png", "{split}/p{n}_liver/1.png"),
    ("{split}/Imgs/{n}.bmp", "{split}/Imgs/{n}.png"),
]


@pytest.mark.parametrize("count", [4, 16])
@pytest.mark.parametrize(("photo", "mask"), LAYOUTS)
def test_contents_tell_masks_from_images_and_no_fault_hides(photo, mask, count):
    for split in ("train", "val"):
        build([photo], {mask: disc}, count, split)
    assert check() == ([], 2 * count, 2 * count)

    victim = Path(spelled(mask, 2, "val"))
    write(victim, disc(2) * 7)
    assert check()[0] == [("out-of-range", victim.name)]
    write_photo(str(victim), size_of(2))
    # Among a few folders of one case each, the photograph reads as an image without a mask.
    assert {("multi-channel", victim.name), ("missing-label", victim.name)} & set(check()[0])
    victim.unlink()
    assert check()[0] == [("missing-label", Path(spelled(photo, 2, "val")).name)]

    write(victim, disc(2))
    os.remove(spelled(photo, 2, "val"))
    assert check()[0] == [("orphan-label", victim.name)]


@pytest.mark.parametrize(("photo", "mask"), LAYOUTS)
@pytest.mark.parametrize("lost", ["masks", "images"])
def test_a_split_that_lost_one_half_is_reported(photo, mask, lost):
    build([photo], {mask: disc}, 16)
    if lost == "masks":
        build([photo], {}, 8, "val")
    else:
        build([], {mask: disc}, 8, "val")
    rule = {"masks": "missing-label", "images": "orphan-label"}[lost]
    assert [rule for rule, _ in check()[0]] == [rule] * 8


@pytest.mark.parametrize(
    "photos",
    [
        ["A/{n}.png", "B/{n}.png"],
        ["before/{n}.png", "after_storm/{n}.png"],
        ["images/{n}_pre.png", "images/{n}_post.png"],
        ["images/{n}.png", "images/{n}_nir.png"],
        ["images/t1/{n}.png", "images/t2/{n}.png"],
    ],
)
def test_several_images_make_one_sample(photos):
    build(photos, {"label/{n}.png": disc})
    assert check() == ([], 8, 16)
    write_photo(spelled(photos[1], 3), (9, 9))
    assert check()[0] == [("size-mismatch", "3.png")]
    os.remove(spelled(photos[1], 3))
    assert check()[0] == [("missing-file", "3.png")]
    os.remove("data/label/3.png")
    assert [rule for rule, _ in check()[0]] == ["missing-label"]


@pytest.mark.parametrize("other", ["images/dog{n}_flipped.png", "images/cat{n}.png"])
def test_images_that_only_resemble_bands_need_masks(other):
    build(["images/dog{n}.png", other], {"masks/dog{n}.png": disc})
    assert [rule for rule, _ in check()[0]] == ["missing-label"] * 8


@pytest.mark.parametrize(
    "extra",
    [
        "masks/{n}_preview.png",
        "masks/{n}_shown.png",
        "masks/old-ori/{n}.png",
        "masks_255/{n}.png",
        "bright/{n}.png",
        "results/{n}.png",
        "runs/exp/masks/{n}.png",
    ],
)
def test_renderings_and_predictions_are_left_out_and_named(extra):
    build(["images/{n}.png"], {"masks/{n}_mask.png": disc, extra: lambda i: disc(i) * 255})
    assert check() == ([], 8, 8)
    assert "left out: data/" + extra.partition("/")[0] in str(scan("data", n_classes=2))


FIGURES = ["loss_curve.png", "network.png", "result_1.jpg"]


@pytest.mark.parametrize("folder", ["readme_images", "docs/images", "assets/img", "images"])
@pytest.mark.parametrize("count", [8, 160])
def test_a_folder_of_figures_holds_no_images(folder, count):
    build(["set/images/{n}.png"], {"set/masks/{n}.png": disc}, count)
    for i, name in enumerate(FIGURES):
        write_photo(f"data/{folder}/{name}", (20 + i, 50))
    assert check() == ([], count, count)
    assert f"left out: data/{folder}/" in str(scan("data", n_classes=2))


def test_figures_beside_masks_without_images():
    build([], {"masks/{n}.png": disc})
    for name in FIGURES:
        write_photo(f"data/readme_images/{name}")
    assert check() == ([], 8, 0)


@pytest.mark.parametrize(
    "lost", ["other/images/{n}.png", "set/images/more/{word}.png", "set/val/images/{word}.png"]
)
def test_images_that_lost_their_masks_are_no_figures(lost):
    build(["set/images/{n}.png"], {"set/masks/{n}.png": disc})
    build([lost], {}, 4, start=20)
    assert [rule for rule, _ in check()[0]] == ["missing-label"] * 4


def test_figures_and_tag_vectors_are_no_samples():
    build(["crack/pictures/{n}.jpg"], {"crack/pictures/{n}.png": disc}, 20)
    for name in ("overview.png", "overview.jpg", "docs/example.jpg"):
        write_photo(f"data/{name}")
    write("data/docs/example_mask.png", disc(0) * 255)
    os.mkdir("data/labels")
    for i in range(20):
        np.save(f"data/labels/{i}.npy", np.arange(5))
    assert check() == ([], 20, 20)


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("{split}/images/{n}.png", "{split}/masks/{n}.png"),
        ("{split}/x/{n}.png", "{split}/y/{n}.png"),
        ("images/{split}/{n}.png", "masks/{split}/{n}.png"),
        ("{split}/{n}.png", "{split}_gt/{n}.png"),
        ("{split}/{n}.jpg", "{split}/{n}.png"),
    ],
)
def test_parts_with_the_same_file_names_pair_apart(photo, mask):
    for part in ("part1", "part2"):
        build([photo], {mask: disc}, split=part)
    assert check() == ([], 16, 16)
    for i in range(8):
        os.remove(spelled(mask, i, "part2"))
    assert [rule for rule, _ in check()[0]] == ["missing-label"] * 8


def test_datasets_of_different_layouts_under_one_root_are_all_checked():
    build(["one/images/{n}.jpg"], {"one/masks/{n}.png": disc})
    build(["two/{n}.bmp"], {"two/{n}.png": disc})
    build(["three/x/{n}.png"], {"three/y/{n}_z.png": lambda i: disc(i) * (1 + (i == 5))})
    assert check() == ([("out-of-range", "5_z.png")], 24, 24)


def test_masks_that_are_all_wrong_keep_their_place():
    build(["images/{n}.png", "masks/{n}.png"], {"results/{n}.png": disc})
    assert [rule for rule, _ in check()[0]] == ["multi-channel"] * 8


def test_a_figure_does_not_displace_masks_without_images():
    build([], {"y/{n}.png": lambda i: disc(i) * (1 + (i == 5))})
    build(["demo/example.jpg"], {"demo/example.png": disc}, 1)
    assert ("out-of-range", "5.png") in check()[0]


def test_a_few_second_masks_stay_findings():
    build(["images/{n}.png"], {"masks/{n}.png": disc}, 20)
    build([], {"masks/{n}.bmp": disc}, 6)
    assert [rule for rule, _ in check()[0]] == ["ambiguous-pair"] * 6


def test_a_lossy_copy_of_each_mask_is_left_out():
    build(["x/{n}.png"], {"y/{n}.bmp": disc, "y/{n}.jpg": disc})
    assert check() == ([], 8, 8)


def test_numbers_alone_pair_nothing_of_another_size():
    build([], {"y/plan{n}.png": disc})
    for i in range(8):
        write_photo(f"data/x/holiday{i}.png", (20, 20))
    assert "size-mismatch" not in {rule for rule, _ in check()[0]}


def test_blurred_masks_are_still_masks():
    def blurred(i):
        return (
            Image.fromarray(disc(i) * 255)
            .resize((13, 13), Image.LANCZOS)
            .resize(size_of(i)[::-1], Image.BILINEAR)
        )

    build(["x/{n}.png"], {"y/{n}.png": blurred})
    assert check(threshold=127) == ([], 8, 8)


RIVALS = [
    (
        "{split}/images/{n}_{split}.tif",
        "{split}/mask/{n}_{split}_mask.gif",
        "{split}/1st_manual/{n}_manual1.gif",
    ),
    ("{split}/images/{n}.png", "{split}/mask/{n}.png", "{split}/vessel/{n}.png"),
    ("{split}/images/{n}.png", "{split}/mask/{n}.png", "{split}/vessel_mask/{n}.png"),
    ("images/{split}/{n}.jpg", "labels/one/{split}/{n}.png", "labels/two/{split}/{n}.png"),
    ("{split}/{n}.png", "{split}/{n}_cup.png", "{split}/{n}_disc.png"),
    ("{split}/{word}.png", "{split}/cup {word}.png", "{split}/disc {word}.png"),
    ("{split}/c{n}/scan.png", "{split}/c{n}/liver.png", "{split}/c{n}/tumor.png"),
    ("{split}/x/{n}.png", "{split}/y/{n}.png", "{split}/z/{n}.png"),
]


@pytest.mark.parametrize(("photo", "one", "other"), RIVALS)
@pytest.mark.parametrize("command", ["scan", "init"])
def test_two_sets_of_masks_are_a_question_whose_commands_work(photo, one, other, command, project):
    for split in ("training", "test"):
        build([photo], {one: disc, other: lambda i: disc(i, 5)}, split=split)
    refusal = project.run(command, "data", "--n-classes", "2")
    offered = [shlex.split(line)[1:] for line in refusal.err.splitlines() if line.startswith("  labelguard")]
    assert refusal.status == 2 and [words[0] for words in offered] == [command] * 2
    foregrounds = set()
    for words in offered:
        if command == "init":
            assert project.run(*words).status == 0
            words = ["scan"]
        report = project.run(*words, "--format", "json").json
        assert (report["findings"], report["summary"]["labels"], report["summary"]["images"]) == ([], 16, 16)
        foregrounds.add(report["classes"][1]["count"])
        Path("labelguard.yaml").unlink(missing_ok=True)
    assert len(foregrounds) == 2


def offered_commands(project):
    refusal = project.run("scan", "data", "--n-classes", "2")
    assert refusal.status == 2
    return [shlex.split(line)[1:] for line in refusal.err.splitlines() if line.startswith("  labelguard")]


@pytest.mark.parametrize(
    ("photo", "one", "other"),
    [
        ("test/images/{n}.png", "test/masks/{n}.png", "test/expert/{n}.png"),
        ("test/images/a, b/{n}.png", "test/masks/a, b one/{n}.png", "test/masks/a, b two/{n}.png"),
        ("test/{n}.png", "test/{n}_cup.bmp", "test/{n}_disc.bmp"),
        ("test/c{n}/scan.png", "test/c{n}/liver.png", "test/c{n}/tumor.png"),
    ],
)
def test_each_offered_command_covers_the_splits_that_have_one_set(photo, one, other, project):
    build(["train/images/{n}.png"], {"train/masks/{n}.png": lambda i: disc(i) * (1 + (i == 5))})
    build(["val/images/deep/{n}.png"], {"val/masks/deep/{n}.png": disc})
    build([photo], {one: disc, other: lambda i: disc(i, 5)})
    reports = [project.run(*words, "--format", "json").json for words in offered_commands(project)]
    assert len(reports) == len({report["classes"][1]["count"] for report in reports}) == 2
    for report in reports:
        assert [(f["rule"], f["path"]) for f in report["findings"]] == [
            ("out-of-range", "data/train/masks/5.png")
        ]
        assert (report["summary"]["labels"], report["summary"]["images"]) == (24, 24)


def test_each_offered_command_keeps_a_split_that_lost_its_images(project):
    build(
        ["train/images/{n}.png"], {"train/masks/{n}.png": disc, "train/expert/{n}.png": lambda i: disc(i, 5)}
    )
    build([], {"val/masks/{n}.png": disc, "val/expert/{n}.png": disc}, start=20)
    commands = offered_commands(project)
    assert len(commands) == 2
    for words in commands:
        findings = project.run(*words, "--format", "json").json["findings"]
        assert [finding["rule"] for finding in findings] == ["orphan-label"] * 8


@pytest.mark.parametrize(
    ("folder", "count"), [("masks_b", 16), ("masks_corrected", 16), ("masks_v2", 4), ("fixed", 4)]
)
def test_a_copy_with_one_mask_redrawn_is_a_question(folder, count, project):
    build(["images/{n}.png"], {"masks/{n}.png": disc}, 16)
    build([], {folder + "/{n}.png": lambda i: disc(i, 9 if i else 5)}, count)
    assert sorted(words[-1] for words in offered_commands(project)) == sorted(["masks", folder])


def test_an_exact_copy_is_left_out():
    build(["images/{n}.png"], {"masks/{n}.png": disc, "masks_b/{n}.png": disc}, 16)
    assert check() == ([], 16, 16)


def test_a_second_set_needs_no_word_of_the_images_folder(project):
    build(["train/images/{n}.png"], {"train/masks/{n}.png": disc})
    masks = {"test/masks/clinic_drawn/{n}.png": disc, "test/masks/annotator2/{n}.png": lambda i: disc(i, 5)}
    build(["test/images/clinic_scans/{n}.png"], masks)
    commands = offered_commands(project)
    assert len(commands) == 2
    for words in commands:
        report = project.run(*words, "--format", "json").json
        assert (report["findings"], report["summary"]["labels"]) == ([], 16)


def test_excluding_one_set_chooses_the_other():
    build(["images/{n}.png"], {"mask/{n}.png": disc, "vessel/{n}.png": lambda i: disc(i, 5)})
    with pytest.raises(ScanError, match="several sets of masks"):
        check()
    assert check(exclude=["mask"]) == ([], 8, 8)


def test_named_folders_learn_how_their_names_pair():
    build(["x/bild_{n:04}.png"], {"y/maske_{n}.png": disc})
    assert check(labels="y", images="x") == check(labels="y") == check(images="x") == ([], 8, 8)


_WORDS = st.text("bcdfghjkqvwxzäßж图", min_size=2, max_size=6)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(words=st.lists(_WORDS, min_size=4, max_size=4, unique=True), apart=st.booleans(), first=st.booleans())
def test_the_words_in_the_names_do_not_matter(words, apart, first):
    folders = words[:2] if apart else [words[0]] * 2
    names = [f"{word}_{{n}}.png" if first else f"{{n}}-{word}.png" for word in words[2:]]
    photo, mask = (f"{folder}/{name}" for folder, name in zip(folders, names))
    with scratch():
        build([photo], {mask: lambda i: disc(i) * (1 + (i == 5))})
        assert check() == ([("out-of-range", Path(spelled(mask, 5)).name)], 8, 8)


def test_photographs_alone_are_no_masks():
    build(["holiday/{n}.png"], {})
    with pytest.raises(ScanError, match=r"(?s)no labels found.*look like photographs"):
        check()
    assert [rule for rule, _ in check(labels="holiday")[0]] == ["multi-channel"] * 8


def test_photographs_whose_names_pair_with_no_mask_lack_their_labels():
    build(["x/{word}.png"], {"y/{n}.png": disc})
    assert [rule for rule, _ in check()[0]] == ["missing-label"] * 8 + ["orphan-label"] * 8


def test_a_figure_beside_masks_without_images_is_left_out():
    build([], {"y/{n}.png": disc}, 20)
    write_photo("data/overview.png")
    assert check() == ([], 20, 0)


def test_the_choice_survives_the_request_for_a_class_map():
    build(["images/{n}.png"], {"mask/{n}.png": disc, "vessel/{n}.png": lambda i: disc(i, 5)})
    with pytest.raises(ScanError, match="labelguard scan data --labels vessel"):
        scan("data", labels="vessel")


def test_masks_that_pair_only_with_their_overlays_are_predictions():
    build(["images/{n}.png"], {"masks/{n}.png": disc})
    build(["inference/{n}.png", "results/overlay_{n}.png"], {"results/mask_{n}.png": disc}, start=20)
    assert check() == ([], 8, 8)


def test_a_number_that_most_names_end_with_is_no_suffix():
    for i, tile in enumerate(["00", "01", "00"]):
        write_photo(f"data/images/{i // 2}.jpgtile_{tile}.jpg", size_of(0))
        write(f"data/masks/{i // 2}.pngtile_{tile}.png", disc(0))
    assert check() == ([], 3, 3)


def test_a_word_for_images_hides_no_mask():
    build([], {"s{n}.png": disc, "rgb{n}.png": lambda i: disc(i) * (1 + (i == 5))})
    assert check() == ([("out-of-range", "rgb5.png")], 16, 0)


def test_predictions_among_masks_that_are_named_for_a_split():
    build(["raw/test{n}.jpg", "masks/pred_test{n}.jpg"], {"masks/test{n}.png": disc})
    assert check() == ([], 8, 8)


@pytest.mark.parametrize(
    ("photo", "mask", "is_checked"),
    [
        ("JPEGImages_Origin/{n}.png", "SegmentationClass_Origin/{n}.png", False),
        ("aug/image_{n}_81725.png", "aug/mask_{n}_81725.png", False),
        ("aug/images/{n}.png", "aug/masks/{n}.png", True),
        ("aug/image_{n}.png", "aug/mask_{n}.png", True),
        ("old/images/{word}.png", "old/masks/{word}.png", True),
    ],
)
def test_an_old_copy_and_a_generator_s_previews_are_no_second_dataset(photo, mask, is_checked):
    build(["images/{n}.png", photo], {"masks/{n}.png": disc, mask: disc})
    files = 16 if is_checked else 8
    assert check() == ([], files, files)


def test_other_versions_of_the_images_need_no_masks():
    build(
        ["crop/original_images/a{n}.png", "crop/heat_images/heat{n}.png"],
        {"json_to_image/SegmentationClass/a{n}.png": disc},
    )
    build(["crop/dark_images/a{n}.png"], {}, 3)
    assert check() == ([], 8, 8)


def test_exported_masks_outrank_their_sources_under_any_name():
    build(["x/{n}.png"], {"y/{n}.png": lambda i: disc(i) * 7})
    for i in range(8):
        height, width = size_of(i)
        shape = {"label": "cat", "shape_type": "rectangle", "points": [[1, 1], [5, 5]]}
        write(
            f"data/x/{i}.json",
            {"shapes": [shape], "imagePath": f"{i}.png", "imageHeight": height, "imageWidth": width},
        )
    assert [rule for rule, _ in check()[0]] == ["out-of-range"] * 8


def test_a_folder_of_all_sorts_of_files_is_checked_whole():
    for i in range(5):
        for first in ("ka", "lo", "mi", "nu", "po", "ru"):
            write(f"data/{first}_{i}_east.png", disc(0))
            write(f"data/{first}_{i}_west.png", disc(0))
        for first in ("ka", "lo", "mi", "nu", "po", "ru"):
            write_photo(f"data/{first}_{i + 3}_north.png", size_of(0))
    assert check()[1:] == (90, 0)


@pytest.mark.parametrize("folder", ["predictions", "pred_masks", "out/predicted2"])
def test_predictions_do_not_stand_in_for_lost_labels(folder):
    for i in range(4):
        write_photo(f"data/images/{i}.jpg")
        write(f"data/{folder}/{i}.png", stripes([0, 1]))
        write_photo(f"boxes/images/{i}.jpg")
        write(f"boxes/{folder}/{i}.txt", "0 .5 .5 .2 .2")
    with pytest.raises(ScanError, match="named as predictions"):
        scan("data", n_classes=2)
    assert found(scan("data", n_classes=2, labels=folder)) == []
    with pytest.raises(ScanError, match=folder):
        scan("boxes", n_classes=1)
    for i in range(4):
        write(f"boxes/labels/{i}.txt", "0 .5 .5 .2 .2")
    assert found(scan("boxes", n_classes=1)) == []
