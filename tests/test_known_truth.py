"""Datasets whose true labels are known, spoiled as people do. Whenever `fix` passes, it has written those.

`LABELGUARD_TEST_SEEDS` sets the number of datasets.
"""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support import scratch, with_palette, write

SEEDS = int(os.environ.get("LABELGUARD_TEST_SEEDS", 90))
COUNT, SIDE, VOID = 10, 96, 255
COLORS = np.array([(0, 0, 0), (220, 40, 30), (30, 90, 230), (120, 65, 130), (40, 200, 80)], "uint8")

# Each takes the ids and the number of classes.
ENCODINGS = {
    "ids": lambda ids, n: ids,
    "from 1": lambda ids, n: ids + np.uint8(1),
    "stretched": lambda ids, n: ids * np.uint8(255 // (n - 1)),
    "grays": lambda ids, n: np.array([0, 70, 120, 165, 215], "uint8")[ids],
    "16 bits": lambda ids, n: ids * np.uint16(65535 // (n - 1)),
    "fractions": lambda ids, n: (ids / (n - 1)).astype("float32"),
    "divided by 255": lambda ids, n: (ids / 255).astype("float32"),
    "colors": lambda ids, n: COLORS[ids],
}
CLOSE_TOGETHER = ("ids", "from 1", "divided by 255")
DAMAGES = ("none", "none", "bilinear", "lanczos", "blur", "jpeg", "bilinear and jpeg")
WRAPPINGS = ("plain", "plain", "rgb", "alpha", "palette")
SLIPS = (None, None, None, "inverted", "as ids", "own maximum", "third value")


class Case(NamedTuple):
    n_classes: int
    n_axes: int
    is_thin: bool
    encoding: str
    damage: str
    wrapping: str
    slip: str | None
    has_void: bool

    @property
    def is_plain(self):
        """The files leave no doubt."""
        return not self.slip and not (self.is_thin and self.damage != "none")


def draw_case(random):
    def pick(options):
        return list(options)[random.integers(len(options))]

    encoding, n_axes = pick(ENCODINGS), pick([2, 2, 2, 3])
    is_bytes = encoding in ("ids", "from 1", "stretched", "grays", "colors")
    n_axes = 2 if encoding == "colors" else n_axes
    damage = "none" if encoding in CLOSE_TOGETHER else pick(DAMAGES)
    if damage != "none" and (n_axes == 3 or not is_bytes):
        damage = "averaged"
    wrapping = pick(WRAPPINGS) if is_bytes and n_axes == 2 and "jpeg" not in damage else "plain"
    if encoding == "colors":
        wrapping = pick(["plain", "palette"]) if damage == "none" else "plain"
    slip = pick(SLIPS) if encoding == "stretched" else None
    n_classes = pick([2, 2, 3, 5]) if slip is None else 3 if slip == "own maximum" else 2
    has_void = encoding in CLOSE_TOGETHER and random.random() < 0.5
    is_thin = n_axes == 2 and random.random() < 0.2
    return Case(n_classes, n_axes, is_thin, encoding, damage, wrapping, slip, has_void)


def draw_ids(case, number, random):
    """A ball for each class. The last is missing from some masks, and may be a line."""
    side = SIDE if case.n_axes == 2 else 36
    places = np.mgrid[(slice(side),) * case.n_axes] / side
    ids = np.zeros(places.shape[1:], "uint8")
    for class_id in range(1, case.n_classes - (case.n_classes > 2 and number % 3 == 0)):
        angle = 2 * np.pi * class_id / 4
        center = 0.5 + 0.17 * np.array([np.cos(angle), np.sin(angle), 0][: case.n_axes])
        center += random.uniform(-0.04, 0.04, case.n_axes)
        if case.is_thin and class_id == case.n_classes - 1:
            ids[np.abs(places[0] - center[0] - (places[1] - 0.5) / 3) < 1 / side] = class_id
        else:
            ids[np.linalg.norm(np.moveaxis(places, 0, -1) - center, axis=-1) < 0.2] = class_id
    return ids


def damaged(pixels, damage):
    if damage == "averaged":
        axes = range(pixels.ndim)
        around = [np.roll(pixels, step, axis).astype(float) for axis in axes for step in (-1, 1)]
        return (0.5 * pixels + 0.5 * np.mean(around, axis=0)).astype(pixels.dtype)
    if damage == "blur":
        return np.array(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(0.7)))
    if damage.split()[0] in ("bilinear", "lanczos"):
        larger = Image.fromarray(pixels.repeat(3, 0).repeat(3, 1))
        return np.array(larger.resize((SIDE, SIDE), getattr(Image, damage.split()[0].upper())))
    return pixels


def wrapped(pixels, case, ids, random):
    if case.wrapping == "rgb":
        return np.dstack([pixels] * 3)
    if case.wrapping == "alpha":
        return np.dstack([np.zeros_like(pixels)] * 3 + [pixels])
    if case.wrapping == "palette" and case.encoding == "colors":
        order = random.permutation(case.n_classes)
        return with_palette(order.argsort()[ids], COLORS[order])
    return with_palette(pixels, np.arange(256).repeat(3)) if case.wrapping == "palette" else pixels


def write_dataset(case, random):
    """Return the true labels. A value of no class is true as -1."""
    truths = []
    for number in range(COUNT):
        ids = draw_ids(case, number, random)
        pixels, truth = ENCODINGS[case.encoding](ids, case.n_classes), ids.astype(int)
        corner = (slice(1, 12),) * case.n_axes
        if case.has_void:
            pixels[corner], truth[corner] = 1 if case.encoding == "divided by 255" else VOID, VOID
        if case.slip == "own maximum":
            pixels = (ids.astype(int) * 255 // ids.max()).astype("uint8")
        elif case.slip == "third value" and number == 1:
            pixels[corner], truth[corner] = 128, -1
        elif case.slip in ("inverted", "as ids") and number in (1, 5):
            pixels = 255 - pixels if case.slip == "inverted" else ids
        pixels = wrapped(damaged(pixels, case.damage), case, ids, random)
        if case.n_axes == 3 or np.asarray(pixels).dtype.kind == "f":
            np.save(write(f"data/masks/{number}.npy", b""), pixels)
        else:
            write(f"data/masks/{number}.{'jpg' if 'jpeg' in case.damage else 'png'}", pixels, quality=88)
        truths.append(truth)
    return truths


def around(chosen):
    """The pixels within two steps of a chosen one."""
    for axis in range(chosen.ndim):
        chosen = np.any([np.roll(chosen, step, axis) for step in range(-2, 3)], axis=0)
    return chosen


def is_true(folder, truths, case, *, any_order):
    """Damaged masks may differ along borders, if each class keeps most of its pixels and no other appears."""
    paths = [next(Path(folder).rglob(f"{number}.*")) for number in range(COUNT)]
    written = np.stack([np.load(one) if one.suffix == ".npy" else np.array(Image.open(one)) for one in paths])
    written, truth = written.astype(int), np.stack(truths)
    classes = np.unique(truth)
    if any_order:
        numbers = [np.bincount(written[truth == one]).argmax() for one in classes]
        is_void = [number == VOID for number in numbers]
        if len(set(numbers)) < len(classes) or is_void != list(classes == VOID):
            return False
        truth = np.array(numbers)[np.searchsorted(classes, truth)]
    if case.damage == "none":
        return np.array_equal(written, truth)
    for own, other in zip(truth, written):
        strays = sum(np.count_nonzero((other == one) & ~around(own == one)) for one in np.unique(other))
        if strays > 0.002 * own.size:
            return False
        if any(np.mean(other[own == one] == one) < 0.6 for one in np.unique(own)):
            return False
    return True


def run_case(project, seed):
    """Return the case, and whether `fix` passed under the true class map, and under that of `init`."""
    random = np.random.default_rng(seed)
    case = draw_case(random)
    truths = write_dataset(case, random)
    config = {"n_classes": case.n_classes, "ignore_index": VOID if case.has_void else None}
    if case.encoding == "colors":
        config["classes"] = [{"color": color} for color in COLORS[: case.n_classes].tolist()]
    write("true.yaml", config | {"labels": "masks"})
    told = project.run("fix", "data", "-c", "true.yaml", "--out", "told", "--jobs", 1).status == 0
    assert not told or is_true("told", truths, case, any_order=False), (seed, case)
    drafted = project.run("init", "data", "--labels", "masks", "--jobs", 1).status == 0
    drafted = drafted and project.run("fix", "--out", "drafted", "--jobs", 1).status == 0
    assert not drafted or is_true("drafted", truths, case, any_order=True), (seed, case)
    return case, (told, drafted)


@pytest.mark.parametrize("first", range(0, SEEDS, 30))
def test_fix_writes_the_true_labels_or_does_not_pass(project, first):
    declined = []
    for seed in range(first, first + 30):
        with scratch():
            case, passed = run_case(project, seed)
        if case.is_plain and not all(passed):
            declined.append((seed, case, passed))
    assert len(declined) <= 2, declined
