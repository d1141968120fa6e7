"""`fix` asks before it makes a loss permanent, or hides it in a merge."""

from pathlib import Path

import numpy as np
import pytest
from support import found, write, write_photo
from test_fix_by_name import WHOLE, commands, common, run
from test_fix_dataset import pixels

from labelguard import scan

NAMES = ["soil", "crack"]


def square(value, dtype="uint8"):
    mask = np.zeros((24, 40), dtype)
    mask[8:16, 10:20] = value
    return mask


def source(root, masks, **settings):
    for i, mask in enumerate(masks):
        write_photo(f"{root}/images/{root}{i}.jpg")
        write(f"{root}/masks/{root}{i}.png", mask)
    write(f"{root}/labelguard.yaml", {"classes": NAMES, **settings})


def follow(project, said, position):
    outcome = project.run(*commands(said)[position])
    assert outcome.status == 0, outcome.out + outcome.err


@pytest.mark.parametrize("kept", [{}, {"threshold": 127}])
def test_a_merge_does_not_erase_a_whole_source(project, kept):
    source("a", [square(255)] * 4, threshold=127)
    source("b", [square(1, bool)] * 4, threshold=127)
    common(*reversed(NAMES), **kept)
    said = run(project, "a", "b", *WHOLE, status=1)
    assert "4 masks have a foreground that `threshold` would erase" in said
    assert "`threshold: 0` in b/labelguard.yaml" in said and not Path("out").exists()


@pytest.mark.parametrize(
    ("mask", "settings"), [(square(0), {}), (square(1), {"remap": {255: 1}, "remap_default": 0})]
)
def test_a_merge_does_not_hide_the_error_of_a_whole_source(project, mask, settings):
    source("a", [square(1)] * 4)
    source("b", [mask] * 4, **settings)
    common(*NAMES)
    said = run(project, "a", "b", *WHOLE, status=1)
    assert "`single-class` of b" in said and not Path("out").exists()
    follow(project, said, 0)


@pytest.mark.parametrize("flags", [["--apply-config"], WHOLE])
def test_masks_that_read_as_erases_are_reported_and_asked_about(project, flags):
    source("a", [square(1, "uint16"), *[square(1)] * 5], read_as="opencv-gray")
    common(*reversed(NAMES))
    assert found(scan("a")) == [("foreground-ignored", "a0.png")]
    said = run(project, "a", *flags, status=1)
    assert "1 mask has a foreground that `read_as` would erase" in said and not Path("out").exists()
    follow(project, said, 0)
    assert np.array_equal(*(pixels(next(Path("out").rglob(f"a{i}.png"))) for i in (0, 1)))


@pytest.mark.parametrize("settings", [{"threshold": 127}, {"remap": {255: 1}}])
@pytest.mark.parametrize("flags", [["--apply-config"], WHOLE])
def test_inverted_masks_are_seen_behind_a_step_of_the_loader(project, settings, flags):
    source("a", [255 - square(255), *[square(255)] * 7], **settings)
    common(*reversed(NAMES))
    said = run(project, "a", *flags, status=1)
    assert "1 mask looks like the inverse" in said and not Path("out").exists()
    follow(project, said, 0)
    written = [pixels(next(Path("out").rglob(f"a{i}.png"))) for i in (0, 1)]
    assert np.array_equal(*written) and written[0][10, 12] == (flags != WHOLE)


def test_masks_that_a_threshold_fills_are_asked_about(project):
    source("a", [square(1) + 1, *[square(255)] * 5], threshold=0)
    said = run(project, "a", "--apply-config", status=1)
    assert "1 mask has a background that `threshold` would erase" in said and not Path("out").exists()
    follow(project, said, 0)


def test_drop_takes_no_object_out_of_a_label_in_doubt(project):
    for i in range(24):
        write_photo(f"a/images/{i}.jpg")
        write(f"a/labels/{i}.txt", f"{int(i < 3)} .2 .2 .1 .1\n{int(i < 3) + 1} .6 .6 .1 .1\n")
    assert "undecided" in run(project, "a", "--n-classes", "2", "--drop", status=1)
    assert Path(next(Path("out").rglob("0.txt"))).read_text() == Path("a/labels/0.txt").read_text()
