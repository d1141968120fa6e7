"""A cause is named, and `fix` acts, only after the rival readings have been tried."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import found, need, scratch, stripes, with_palette, write, write_pair, write_pairs

from labelguard import scan

COLORS = np.array(
    [(0, 0, 0), (0, 215, 255), (255, 0, 204), (0, 255, 133), (90, 40, 10), (20, 90, 60)], "uint8"
)


def classes(count):
    return {i: {"color": COLORS[i].tolist()} for i in range(count)}


def only_cause(report):
    (cause,) = report.causes
    return cause


def commands(cause):
    return [shlex.split(line)[1:] for line in cause.advice.split("\n") if line.startswith("  labelguard")]


def read(name):
    return np.array(Image.open(name))


def test_255_may_be_the_background(project):
    write_pairs(stripes([255, 255, 255, 0]))
    cause = only_cause(scan("data", n_classes=2))
    assert cause.cause == "binary-255" and "background" in cause.advice
    assert project.run(*commands(cause)[-1]).status == 0
    assert np.array_equal(read("fixed/masks/s0.png"), stripes([0, 0, 0, 1]))


@pytest.mark.parametrize(("stray", "count"), [(1, 2), (3, 2), (254, 9)])
@pytest.mark.parametrize("ignored", [None, 255])
def test_0_and_255_with_strays_is_not_taken_for_void(project, stray, count, ignored):
    mask = stripes([0, 255], size=(100, 100))
    for i in range(12):
        write(
            f"data/{i}.png",
            np.where((np.arange(10_000).reshape(100, 100) == 0) & (i < count), stray, mask).astype("uint8"),
        )
    report = scan("data", n_classes=2, ignore_index=ignored, strict=True)
    assert not report.ok and report.causes[0].cause == "binary-255"
    assert "ignore-not-set" not in [cause.cause for cause in report.causes]


def test_a_top_id_on_thin_evidence_gets_both_readings(project):
    for value in (3, 11, 14, 16):
        write(f"data/{value}.png", stripes([19, value]))
    cause = only_cause(scan("data", "cityscapes"))
    assert project.run("fix", "data", "-c", "cityscapes").status == 1
    assert {project.run(*command).status for command in commands(cause)} == {0}
    assert np.array_equal(read("fixed/3.png"), stripes([18, 2]))


def test_the_rarest_class_of_a_long_tail_is_no_slip():
    for i in range(200):
        write(f"data/{i}.png", stripes([0, 1, 1 + i % 40]))
    cause = only_cause(scan("data", n_classes=40, ignore_index=255))
    assert cause.cause == "n-classes-too-small" and "reduce_zero_label" in cause.advice


@pytest.mark.parametrize("factor", [255, 100])
def test_ids_that_wrapped_around(project, factor):
    ids = stripes([0, 1, 2, 3])
    write_pairs((ids.astype(int) * factor).astype("uint8"))
    cause = only_cause(scan("data", n_classes=4))
    assert cause.cause == "wrapped" and project.run("fix", "data", "--n-classes", 4).status == 1
    assert project.run(*commands(cause)[0]).status == 0
    assert np.array_equal(read("fixed/masks/s0.png"), ids)


def test_ids_times_a_factor_that_does_not_wrap():
    write_pairs(stripes([0, 64, 128, 192]))
    assert only_cause(scan("data", n_classes=4)).cause == "id-gaps"


@pytest.mark.parametrize("read_as", ["raw", "color"])
def test_red_and_blue_swapped(project, read_as):
    write_pairs(COLORS[:, ::-1][stripes([0, 1, 2])])
    cause = only_cause(scan("data", classes=classes(3), read_as=read_as))
    assert cause.cause == "swapped-channels"
    (command,) = commands(cause)
    assert project.run(*command).status == 0
    assert np.array_equal(read("fixed/masks/s0.png"), stripes([0, 1, 2]))


def test_blank_masks_are_no_foreground(project):
    write_pairs(stripes([(255, 255, 255)]))
    assert "blank" in [cause.cause for cause in scan("data", n_classes=2).causes]
    assert project.run("fix", "data", "--n-classes", 2).status == 1


@pytest.mark.parametrize(
    ("size", "may_be_anothers"), [((12, 20), False), ((40, 24), False), ((40, 30), True)]
)
def test_a_mask_of_other_proportions_may_be_another_images(size, may_be_anothers):
    write_pair("a", stripes([0, 1], size=size))
    (finding,) = scan("data", n_classes=2).findings
    assert ("another image" in finding.message) == may_be_anothers


def test_ids_quantized_by_a_scale(project):
    nibabel = need("nibabel")
    ids = stripes(range(13))[..., None].repeat(3, 2)
    volume = nibabel.Nifti1Image(ids.astype(float), np.eye(4))
    volume.set_data_dtype("uint8")
    nibabel.save(volume, write("data/a.nii", b""))
    assert found(scan("data", n_classes=13))[-1] == ("non-integer", "a.nii")
    assert project.run("fix", "data", "--n-classes", 13, "--out", "fixed").status == 0
    assert np.array_equal(nibabel.load("fixed/a.nii").get_fdata(), ids)


def test_fix_reads_a_jpeg_as_the_scan_did(project):
    ids = stripes([0, 1, 0], size=(50, 50))
    write_pairs(np.dstack([ids * 255] * 3), extension="jpg", size=(50, 50))
    assert (
        project.run("fix", "data", "--n-classes", 2, "--read-as", "opencv-gray", "--out", "fixed").status == 0
    )
    assert np.array_equal(read("fixed/masks/s0.png"), ids)


def with_stray(mask, count):
    mask = mask.copy()
    mask[0, 0] = 77
    return mask


# Each takes a mask and the number of classes.
VALUE_FAULTS = {
    "count from 1": lambda mask, count: mask + np.uint8(1),
    "times 255": lambda mask, count: mask * np.uint8(255),
    "times 100": lambda mask, count: mask * np.uint8(100),
    "times 10": lambda mask, count: mask * np.uint8(10),
    "stretched": lambda mask, count: mask * np.uint8(255 // (count - 1)),
    "stray": with_stray,
}
STORAGE_FAULTS = {
    "plain": lambda mask, turn: mask,
    "gray as RGB": lambda mask, turn: np.dstack([mask] * 3),
    "in alpha": lambda mask, turn: np.dstack([mask * 0] * 3 + [mask]),
    "divided by 255": lambda mask, turn: (mask / 255).astype("float32"),
}
COLOR_FAULTS = {
    "RGB": lambda mask, turn: COLORS[mask],
    "BGR": lambda mask, turn: np.ascontiguousarray(COLORS[:, ::-1][mask]),
    "palette": lambda mask, turn: with_palette(mask, COLORS),
    "own palette": lambda mask, turn: with_palette((mask + turn) % 6, np.roll(COLORS, turn, 0)),
}
SHARES = st.sampled_from([1, 1, 1, 2, 7])


@settings(max_examples=150)
@given(
    count=st.integers(2, 6),
    faults=st.lists(
        st.tuples(st.sampled_from(list(VALUE_FAULTS)), SHARES), max_size=2, unique_by=lambda f: f[0]
    ),
    storage=st.lists(st.sampled_from([*STORAGE_FAULTS, *COLOR_FAULTS]), min_size=1, max_size=2),
    seed=st.integers(0, 99),
)
def test_whenever_fix_passes_it_has_restored_the_labels(project, count, faults, storage, seed):
    random = np.random.default_rng(seed)
    with scratch():
        originals, all_show = [], True
        for i in range(14):
            mask = stripes(random.permutation([0, count - 1, i % count, *random.integers(0, count, 2)]))
            originals.append(mask)
            store = storage[i % len(storage)]
            for name, every in faults if store in STORAGE_FAULTS else ():
                if i % every == 0:
                    mask = VALUE_FAULTS[name](mask, count)
            # Faults that leave other legal ids in a mask cannot be seen by anyone.
            all_show &= mask.max() >= count or np.array_equal(mask, originals[-1])
            extension = "tif" if store == "divided by 255" else "png"
            write(f"data/{i}.{extension}", (STORAGE_FAULTS | COLOR_FAULTS)[store](mask, i))
        write(
            "labelguard.yaml",
            {"classes": classes(count)} if COLOR_FAULTS.keys() & storage else {"n_classes": count},
        )
        if all_show and project.run("fix", "data", "--jobs", 1, "--out", "fixed").status == 0:
            for i, original in enumerate(originals):
                (path,) = Path("fixed").glob(f"{i}.*")
                assert np.array_equal(read(path), original)


def write_masks(*kinds, count=12):
    for i in range(count):
        write(f"data/{i}.png", kinds[i % len(kinds)])


def write_boxes(splits, names):
    write("data/data.yaml", {"train": "images/train", "val": "images/val", "names": names})
    for split, ids in splits.items():
        for i in range(8):
            write(f"data/images/{split}/{split}{i}.png", stripes([0]))
            write(f"data/labels/{split}/{split}{i}.txt", "".join(f"{n} 0.5 0.5 0.2 0.2\n" for n in ids))


def test_values_that_never_meet_may_be_one_class(project):
    write_masks(stripes([0, 1, 2]), stripes([0, 60, 120]))
    cause = only_cause(scan("data", n_classes=5))
    assert cause.cause == "id-gaps" and "1 and 60 never share" in cause.message
    assert project.run("fix", "data", "--n-classes", 5).status == 1


def test_init_takes_1_and_255_for_one_foreground(project):
    write_masks(stripes([0, 1]), stripes([0, 255]))
    project.run("init", "data")
    assert project.run("fix", "--out", "fixed").status == 0
    assert np.array_equal(read("fixed/1.png"), stripes([0, 1]))


def test_init_takes_no_wrapped_id_for_void(project):
    write_masks(stripes([0, 255, 254]))
    project.run("init", "data")
    assert only_cause(scan("data", "labelguard.yaml")).cause == "wrapped"


@pytest.mark.parametrize(
    ("train", "val", "reason"),
    [([1, 2], [2, 3], "train holds 1"), ([0, 2], [0, 5], "order"), ([0, 2, 7], [0, 2, 7], "order")],
)
def test_boxes_are_not_renumbered_on_a_guess(project, train, val, reason):
    write_boxes({"train": train, "val": val}, ["cone", "cube", "robot"])
    assert reason in only_cause(scan("data")).message
    assert project.run("fix", "data").status == 1


def test_advice_under_a_trainers_file_is_to_change_that_file():
    write_boxes({"train": [0, 1, 2], "val": [0, 1, 2]}, ["cone", "cube"])
    cause = only_cause(scan("data"))
    assert "data.yaml" in cause.advice and not commands(cause)


def disc(i):
    rows, columns = np.mgrid[:48, :48]
    return ((rows - 20 - i) ** 2 + (columns - 24) ** 2 < 100).astype("uint8")


@pytest.mark.parametrize(
    ("odd", "usual"),
    [(lambda ids: 255 - 255 * ids, lambda ids: 255 * ids), (lambda ids: 255 - 255 * ids, lambda ids: ids)],
    ids=["among white", "among ids"],
)
def test_inverted_masks_are_named_and_each_reading_has_its_command(project, odd, usual):
    for i in range(12):
        write(f"data/{i}.png", (odd if i in (3, 7) else usual)(disc(i)))
    outcome = project.run("fix", "data", "--n-classes", 2, "--out", "asked")
    assert outcome.status == 1 and "  data/3.png\n  data/7.png\n" in outcome.out
    assert Path("asked/3.png").read_bytes() == Path("data/3.png").read_bytes()
    expected = {"inverted": (0, 0), "rest-inverted": (1, 1), "not-inverted": (1, 0)}
    for word, flips in expected.items():
        assert f"--assume={word}" in outcome.out
        assert project.run("fix", "data", "--n-classes", 2, f"--assume={word}", "--out", word).status == 0
        assert all(np.array_equal(read(f"{word}/{i}.png"), disc(i) ^ flip) for i, flip in zip((3, 4), flips))


def test_white_is_no_foreground_where_palettes_make_it_class_0(project):
    write_masks(stripes([0, 0, 0, 255]), with_palette(stripes([1, 1, 1, 0]), [(255, 255, 255), (0, 0, 0)]))
    assert "has the color of class 0" in only_cause(scan("data", n_classes=2)).message
    assert project.run("fix", "data", "--n-classes", 2).status == 1


@pytest.mark.parametrize("values", [[255, 255, 255, 0], [0, 100, 255], [1, 2, 3], [0, 0, 0, 255]])
def test_a_usual_reading_needs_no_line(project, values):
    write_masks(stripes(values))
    outcome = project.run("fix", "data", "--n-classes", len(set(values)), "--out", "fixed")
    assert outcome.status == 0 and "  check  " not in outcome.out and "undecided" not in outcome.out
    assert np.array_equal(read("fixed/0.png"), stripes(np.unique(values, return_inverse=True)[1]))


def test_the_background_may_be_stored_as_255(project):
    write_masks(stripes([255] * 3 + [1, 2]))
    assert project.run("fix", "data", "--n-classes", 3).status == 1
    assert project.run(*commands(only_cause(scan("data", n_classes=3)))[-1]).status == 0
    assert np.array_equal(read("fixed/0.png"), stripes([0, 0, 0, 1, 2]))


def test_one_palette_for_all_may_be_for_display(project):
    write_masks(with_palette(stripes([0, 1, 2]), [(0, 0, 0), (0, 0, 255), (255, 0, 0)]))
    colors = [[0, 0, 0], [255, 0, 0], [0, 0, 255]]
    write("labelguard.yaml", {"classes": {i: {"color": color} for i, color in enumerate(colors)}})
    assert project.run("fix", "data").status == 1
    cause = only_cause(scan("data", "labelguard.yaml"))
    assert [project.run(*command).status for command in commands(cause)] == [0, 0]
    assert np.array_equal(read("fixed/0.png"), stripes([0, 2, 1]))


def test_swapped_colors_that_are_other_classes(project):
    voc = np.array([(0, 0, 0), (128, 0, 0), (0, 128, 0)], "uint8")
    ids = stripes([0, 1, 2])
    write_masks(with_palette(ids, voc), np.ascontiguousarray(voc[:, ::-1][ids]))
    assert only_cause(scan("data", "voc")).cause == "swapped-channels"
    assert project.run("fix", "data", "-c", "voc").status == 1


@pytest.mark.parametrize("stored", [[255, 254], [255, 254, 253], [100, 200, 44]])
def test_ids_from_1_that_wrapped_around_are_not_numbered_in_order(project, stored):
    write_masks(stripes(stored))
    assert project.run("fix", "data", "--n-classes", len(stored)).status == 1
    cause = only_cause(scan("data", n_classes=len(stored)))
    assert cause.cause == "wrapped" and project.run(*commands(cause)[0]).status == 0
    assert np.array_equal(read("fixed/0.png"), stripes(range(len(stored))))


@pytest.mark.parametrize(("other", "n_classes"), [([0, 1, 2], 3), ([0, 100, 200], 5)])
def test_a_few_masks_in_another_encoding_are_no_further_classes(project, other, n_classes):
    write_masks(*[stripes([0, 128, 255])] * 3, stripes(other))
    assert f"n_classes: {n_classes}" in project.run("init", "data").out
    assert project.run("fix").status == 1


def test_two_roundings_of_one_gray_are_one_class(project):
    write_masks(stripes([0, 128, 255]), stripes([0, 127, 255]))
    project.run("init", "data")
    assert project.run("fix", "--out", "fixed").status == 0
    assert all(np.array_equal(read(f"fixed/{i}.png"), stripes([0, 1, 2])) for i in (0, 1))


def test_some_masks_that_count_from_1_are_no_further_class(project):
    write_masks(*[stripes([0, 1, 2])] * 3, stripes([1, 2, 3]))
    assert "n_classes: 3" in project.run("init", "data").out
    assert project.run(*commands(only_cause(scan()))[0]).status == 0
    assert np.array_equal(read("fixed/3.png"), stripes([0, 1, 2]))


def test_each_mask_stretched_to_its_own_maximum(project):
    write_masks(stripes([0, 127, 255]), stripes([0, 255]))
    cause = only_cause(scan("data", n_classes=3))
    assert cause.cause == "own-maximum" and project.run("fix", "data", "--n-classes", 3).status == 1
    for command, class_id in zip(commands(cause), (1, 2)):
        assert project.run(*command[:-1], f"as{class_id}").status == 0
        assert np.array_equal(read(f"as{class_id}/1.png"), stripes([0, class_id]))


def test_jpeg_masks_of_0_and_1_among_white_ones(project):
    for i in range(12):
        write(f"data/masks/{i}.jpg", disc(i).repeat(2, 0).repeat(2, 1) * (1 if i < 3 else 255), quality=98)
    arguments = ("fix", "data", "--n-classes", 2)
    assert "only values near black" in project.run(*arguments).out
    for word, kept in (("faint-is-foreground", 400), ("faint-is-blank", 0)):
        assert project.run(*arguments, f"--assume={word}", "--out", word).status == 0
        assert int(read(f"{word}/masks/0.png").sum()) == pytest.approx(3 * kept, rel=0.2)


def test_a_class_file_holds_against_a_palette_too(project):
    write_pairs(with_palette(stripes([0, 1, 2]), COLORS[2::-1]))
    write("data/labelmap.txt", "".join(f"c{i}:{r},{g},{b}::\n" for i, (r, g, b) in enumerate(COLORS[:3])))
    cause = only_cause(scan("data", n_classes=3))
    assert [project.run(*command).status for command in commands(cause)] == [0, 0]
    assert np.array_equal(read("fixed/masks/s0.png"), stripes([2, 1, 0]))


def test_repaired_masks_read_alike_in_every_decoder(project):
    ids = stripes([0, 1])
    write_masks(
        ids * 255, ids.astype(bool), ids.astype("uint16"), ids * np.uint16(65535), with_palette(ids, COLORS)
    )
    assert project.run("fix", "data", "--n-classes", 2, "--out", "fixed").status == 0
    assert all(
        Image.open(path).mode == "L" and np.array_equal(read(path), ids)
        for path in Path("fixed").glob("*.png")
    )


def test_an_ignored_white_among_grays_may_be_the_class(project):
    write_masks(stripes([0, 128, 255]))
    assert project.run("fix", "data", "--n-classes", 2, "--ignore-index", 255).status == 1
    cause = only_cause(scan("data", n_classes=2, ignore_index=255))
    assert project.run(*commands(cause)[1]).status == 0
    assert np.array_equal(read("fixed/0.png"), stripes([0, 255, 1]))


def test_ids_from_1_with_void_0_and_an_absent_class_are_no_plain_gaps(project):
    write_masks(stripes([0, 1, 2, 4]))
    assert project.run("fix", "data", "--n-classes", 4, "--ignore-index", 255).status == 1
    assert "reduce_zero_label" in only_cause(scan("data", n_classes=4, ignore_index=255)).advice


@pytest.mark.parametrize(("n_classes", "flags"), [(3, []), (2, ["--map", "255=1"])])
def test_inverted_masks_of_more_classes_or_under_a_map(project, n_classes, flags):
    truths = [disc(i) * np.where(np.arange(48) < 24, 1, n_classes - 1).astype("uint8") for i in range(12)]
    for i, ids in enumerate(truths):
        grays = np.rint(ids / (n_classes - 1) * 255).astype("uint8")
        write(f"data/{i}.png", 255 - grays if i in (3, 7) else grays)
    arguments = ("fix", "data", "--n-classes", n_classes, *flags)
    assert "like the inverse" in project.run(*arguments).out
    assert project.run(*arguments, "--assume=inverted", "--out", "fixed").status == 0
    assert all(np.array_equal(read(f"fixed/{i}.png"), ids) for i, ids in enumerate(truths))


@pytest.mark.parametrize("grays", [[0, 255], [0, 128, 255]])
def test_a_few_quantized_masks_go_by_their_grays(project, grays):
    ids = stripes(range(len(grays)))
    quantized = with_palette(len(grays) - 1 - ids, np.repeat(grays[::-1], 3))
    write_masks(stripes(grays), stripes(grays), quantized)
    assert project.run("fix", "data", "--n-classes", len(grays), "--out", "fixed").status == 0
    assert all(np.array_equal(read(path), ids) for path in Path("fixed").glob("*.png"))


def test_masks_from_1_among_white_ones(project):
    write_masks(stripes([0, 255]), stripes([0, 255]), stripes([1, 2]))
    assert project.run("fix", "data", "--n-classes", 2).status == 1
    assert (
        project.run("fix", "data", "--n-classes", 2, "--assume=own-numbering", "--out", "fixed").status == 0
    )
    assert np.array_equal(read("fixed/2.png"), stripes([0, 1]))


def test_ids_under_a_black_palette_stay_among_white_masks(project):
    write_masks(stripes([0, 255]), stripes([0, 255]), with_palette(stripes([0, 1]), [(0, 0, 0)]))
    assert project.run("fix", "data", "--n-classes", 2, "--out", "fixed").status == 0
    assert np.array_equal(read("fixed/2.png"), stripes([0, 1]))
