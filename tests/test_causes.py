import shlex

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter
from support import scratch, stripes, with_palette, write, write_pair, write_pairs

from labelguard import scan
from labelguard._model.colors import voc_color

VOC = [voc_color(i) for i in range(256)]
RAW_CITYSCAPES = [0, 7, 8, 11, 21, 23, 24, 26, 33]


def causes(**settings):
    return {cause.cause: cause.files for cause in scan("data", **settings).causes}


def blurred(values):
    return np.array(Image.fromarray(stripes(values, size=(96, 40))).filter(ImageFilter.GaussianBlur(1)))


def write_masks(mask, count=6, prefix="m", extension="png"):
    for i in range(count):
        write(f"data/{prefix}{i}.{extension}", mask)


CASES = [
    ("binary-255", stripes([0, 255]), {"n_classes": 2}),
    ("binary-255", stripes([0, 255]), {"n_classes": 2, "ignore_index": 255}),
    ("binary-255", stripes([0, 1], bool), {"n_classes": 2, "read_as": "pillow-gray"}),
    ("ignore-not-set", stripes([0, 1, 255]), {"n_classes": 3}),
    ("ignore-not-set", stripes([0, 1, 255]), {"n_classes": 2, "ignore_index": -100}),
    ("ignore-not-set", stripes([0, 1, 2]), {"n_classes": 2, "reduce_zero_label": True}),
    ("one-based", stripes([1, 2, 3, 255]), {"n_classes": 3, "ignore_index": 255}),
    ("one-based", stripes([1, 2, 3, 4]), {"n_classes": 3, "ignore_index": 3}),
    ("n-classes-too-small", stripes(range(6)), {"n_classes": 3}),
    ("id-gaps", stripes([0, 127, 255]), {"n_classes": 3}),
    ("binary-255", stripes([0, 65535], "uint16"), {"n_classes": 2, "ignore_index": 255}),
    ("raw-label-ids", stripes(RAW_CITYSCAPES), {"config": "cityscapes"}),
    ("raw-label-ids", stripes(RAW_CITYSCAPES), {"n_classes": 19, "ignore_index": 255}),
    ("already-remapped", stripes([*range(19), 255]), {"config": "cityscapes-labelids"}),
    ("palette-as-gray", stripes([0, 57, 147, 220]), {"config": "voc"}),
    ("palette-as-gray", with_palette(stripes([0, 1, 2]), VOC), {"n_classes": 3, "read_as": "opencv-gray"}),
    ("gray-as-rgb", stripes([(0, 0, 0, 255), (1, 1, 1, 255)]), {"n_classes": 2}),
    ("color-mask", stripes([(0, 0, 0), (10, 200, 30)]), {"n_classes": 2}),
    ("alpha-mask", stripes([(9, 0), (9, 1)]), {"n_classes": 2}),
    ("blended", blurred([0, 255]), {"n_classes": 2}),
    ("blended", blurred([0, 1, 255]), {"n_classes": 3, "ignore_index": 255}),
    ("nodata", stripes([0, 1, 65535], "uint16"), {"n_classes": 3, "ignore_index": 255}),
    ("instance-ids", stripes([7, 23, 26000, 26001], "uint16"), {"config": "cityscapes"}),
]


@pytest.mark.parametrize(("cause", "mask", "settings"), CASES, ids=[case[0] for case in CASES])
def test_each_cause_alone(cause, mask, settings):
    write_masks(mask)
    assert causes(**settings) == {cause: 6}


@pytest.mark.parametrize(("cause", "mask", "settings"), CASES, ids=[case[0] for case in CASES])
def test_suggested_commands_run_when_pasted(project, cause, mask, settings):
    write_masks(mask)
    advice = scan("data", **settings).causes[0].advice
    statuses = [
        project.run(*shlex.split(line)[1:]).status
        for line in advice.split("\n")
        if line.startswith("  labelguard")
    ]
    assert 2 not in statuses and (0 in statuses or "labelguard stats" in advice)


@pytest.mark.parametrize(
    ("values", "settings"),
    [
        ([0, 1, 2, 9], {"n_classes": 3}),
        ([0, 255], {"n_classes": 5}),
        ([0, 40, 80], {"n_classes": 8}),
    ],
)
def test_thin_evidence_gives_no_reading(values, settings):
    write_masks(stripes(values))
    assert causes(**settings) == {"other-classes": 6}


def test_each_cause_has_its_own_files():
    write_masks(stripes([0, 1]), 20)
    write_masks(stripes([0, 255]), 5, "white")
    write_masks(stripes([(0, 0, 0), (1, 1, 1)]), 4, "rgb")
    write("data/odd.png", stripes([0, 1, 7]))
    assert causes(n_classes=2) == {"binary-255": 5, "gray-as-rgb": 4, "stray": 1}


def test_a_foreign_split():
    write_pairs(stripes([0, 1, 2]), prefix="train/s")
    write_pairs(stripes([0, 1, 2, 3]), prefix="val/s")
    assert causes(n_classes=3) == {"foreign-split": 4}


def test_another_numbering_in_some_masks_is_not_a_missing_class():
    write_masks(stripes([0, 0, 0, 1, 2]), 10)
    write_masks(stripes([1, 1, 1, 2, 3]), 5, "shifted")
    assert causes(n_classes=3) == {"one-based": 5}


def test_nodata_as_nan_or_as_the_files_tag():
    write_masks(stripes([0, 1, np.nan], "float32"), extension="tif")
    write("data/tagged.tif", stripes([0, 1, 250]), tiffinfo={42113: "250"})
    report = scan("data", n_classes=2, ignore_index=255)
    assert [(cause.cause, cause.files) for cause in report.causes] == [("nodata", 1), ("nodata", 6)]


def test_a_rule_that_is_off_takes_its_cause_along():
    write_pair("a", stripes([0, 255]))
    assert causes(n_classes=2, rules={"out-of-range": "off"}) == {}


@given(st.integers(2, 40), st.sampled_from([None, 255, 0, "next"]), st.integers(0, 999))
def test_clean_datasets_have_no_cause(n_classes, ignored, seed):
    random = np.random.default_rng(seed)
    ignored = n_classes if ignored == "next" else ignored
    legal = [*range(n_classes), *([] if ignored is None else [ignored])]
    with scratch():
        write("data/all.png", stripes(legal))
        for i in range(random.integers(12)):
            write(f"data/{i}.png", stripes(random.choice(legal, random.integers(1, 6))))
        report = scan("data", n_classes=n_classes, ignore_index=ignored, rules={"all-ignored": "off"})
    assert report.ok and report.causes == ()


def test_ids_with_gaps_in_some_masks_are_no_further_classes():
    write_masks(stripes([0, 1, 2]), 10)
    write_masks(stripes([0, 3, 4, 2]), 5, "other")
    assert causes(n_classes=3) == {"other-classes": 5}
