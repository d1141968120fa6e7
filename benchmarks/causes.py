"""Injects faults into real masks and scores the causes: python benchmarks/causes.py CAMVID

CAMVID holds the SegNet form of CamVid: trainannot, valannot and testannot, with ids 0 to 10 and void as 11.
"""

import io
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from harness import LABELGUARD
from PIL import Image

from labelguard._config.loading import load_preset

COLORS = np.zeros((256, 3), "uint8")
COLORS[:11] = [info.color for info in load_preset("camvid").classes.values()]
CLASSES = json.dumps({i: {"name": f"c{i}", "color": color} for i, color in enumerate(COLORS[:11].tolist())})
CITYSCAPES_RAW = np.array([23, 11, 17, 7, 8, 21, 20, 13, 26, 24, 25] + [4] * 245, "uint8")
CITYSCAPES_TRAIN = np.array([10, 2, 5, 0, 1, 8, 7, 4, 13, 11, 12] + [255] * 245, "uint8")

# How each kind of clean dataset is made from a CamVid mask, and its flags.
BASES = {
    "void 255": (
        lambda m: np.where(m == 11, 255, m),
        ["--ignore-index", "255", "--set", f"classes={CLASSES}", "--set", "ignore_colors=[[0,0,0]]"],
    ),
    "void 11": (lambda m: m, ["--config", "camvid"]),
    "no void": (lambda m: m, ["--n-classes", "12"]),
    "binary": (lambda m: m == 3, ["--n-classes", "2"]),
    "cityscapes": (lambda m: CITYSCAPES_TRAIN[m], ["--config", "cityscapes"]),
    "label ids": (lambda m: CITYSCAPES_RAW[m], ["--config", "cityscapes-labelids"]),
}


def table(old, new):
    lookup = np.arange(256, dtype="uint8")
    lookup[old] = new
    return lambda mask: lookup[mask]


def patch(value, dtype, side):
    def apply(mask):
        mask = mask.astype(dtype)
        mask[:side, :side] = value
        return mask

    return apply


def resized(mask):
    image = Image.fromarray(mask)
    return np.array(image.resize((700, 500), Image.BILINEAR).resize(image.size, Image.BILINEAR))


def through_jpeg(mask):
    buffer = io.BytesIO()
    Image.fromarray(mask).save(buffer, "JPEG")
    return np.array(Image.open(buffer))


def gray_colors(mask):
    return np.array(Image.fromarray(COLORS[mask]).convert("L"))


def as_rgb(mask):
    return np.dstack([mask] * 3)


def instances(mask):
    return np.where(
        np.isin(mask, [8, 9]), mask.astype("uint16") * 1000 + np.arange(mask.shape[1]) // 100, mask
    ).astype("uint16")


# Cause, the clean dataset, the fault.
FAULTS = [
    ("binary-255", "binary", table([1], [255])),
    ("ignore-not-set", "no void", table([11], [255])),
    ("one-based", "no void", lambda mask: mask + 1),
    ("one-based", "void 255", table(range(11), range(1, 12))),
    ("one-based", "void 11", lambda mask: mask + 1),
    ("n-classes-too-small", "no void", patch(12, "uint8", 90)),
    ("id-gaps", "no void", lambda mask: mask * 20),
    ("id-gaps", "void 255", table(range(5, 11), range(6, 12))),
    ("id-gaps", "void 11", table(range(5, 12), range(6, 13))),
    ("raw-label-ids", "cityscapes", table(CITYSCAPES_TRAIN[:12], CITYSCAPES_RAW[:12])),
    ("already-remapped", "label ids", table(CITYSCAPES_RAW[:12], CITYSCAPES_TRAIN[:12])),
    ("palette-as-gray", "void 255", gray_colors),
    ("gray-as-rgb", "void 255", as_rgb),
    ("gray-as-rgb", "binary", as_rgb),
    ("gray-as-rgb", "no void", as_rgb),
    ("color-mask", "void 255", lambda mask: COLORS[mask]),
    ("alpha-mask", "binary", lambda mask: np.dstack([0 * mask] * 3 + [mask * 255])),
    ("blended", "binary", lambda mask: resized(mask * 255)),
    ("blended", "void 255", resized),
    ("blended", "no void", through_jpeg),
    ("nodata", "void 255", lambda mask: np.where(mask == 255, 65535, mask.astype("uint16"))),
    ("instance-ids", "void 255", instances),
    ("foreign-split", "no void", table([5, 8], [14, 17])),
    ("stray", "void 255", patch(77, "uint8", 2)),
    ("stray", "no void", patch(13, "uint8", 2)),
    ("stray", "binary", patch(7, "uint8", 2)),
]


class Trial:
    def __init__(self, source: Path) -> None:
        self.names = sorted(path.relative_to(source) for path in source.glob("*annot/*.png"))
        self.masks = [np.array(Image.open(source / name)) for name in self.names]
        self.order = np.random.default_rng(0).permutation(len(self.names))
        self.saved = cache(self._save)
        self.numbers = itertools.count()

    def clean(self, base, index):
        return BASES[base][0](self.masks[index]).astype("uint8")

    def _save(self, base, faults, index):
        mask = self.clean(base, index)
        for fault in faults:
            mask = fault(mask)
        path = f"store/{next(self.numbers)}.png"
        Image.fromarray(mask).save(path, compress_level=1)
        return path

    def chosen(self, cause, start, share):
        """A foreign export is a share of the training split. The other faults fall anywhere."""
        pool = [i for i in self.order if cause != "foreign-split" or "train" in str(self.names[i])]
        return set(pool[round(start * len(pool)) : round((start + share) * len(pool))])

    def run(self, base, injections):
        """The causes given, and whether `fix` passed labels that differ from the originals."""
        for folder in ("data", "fixed"):
            shutil.rmtree(folder, ignore_errors=True)
        for index, name in enumerate(self.names):
            ("data" / name.parent).mkdir(parents=True, exist_ok=True)
            faults = tuple(fault for fault, chosen in injections if index in chosen)
            os.link(self.saved(base, faults, index), "data" / name)
        arguments = ["data", "--no-cache", *BASES[base][1]]
        report = subprocess.run(
            [LABELGUARD, "scan", *arguments, "--format", "json"], capture_output=True, check=False
        )
        causes = {entry["cause"] for entry in json.loads(report.stdout)["causes"]} - {"other-classes"}
        if subprocess.run(
            [LABELGUARD, "fix", *arguments, "--out", "fixed"], capture_output=True, check=False
        ).returncode:
            return causes, "errors remain"
        differing = [
            np.mean(np.array(Image.open("fixed" / name)) != self.clean(base, i))
            for i, name in enumerate(self.names)
        ]
        return causes, "restored" if max(differing) <= 0.01 * ("blended" in causes) else "DIFFERS"


def score(cause, given, injected, few):
    """`stray` is true of any fault in a few files, though it says less. Alpha masks here hold 0 and 255."""
    true = {*injected, *["stray"] * few, *["binary-255"] * ("alpha-mask" in injected)}
    return (
        "WRONG"
        if given - true
        else "right"
        if cause in given
        else "stray"
        if "stray" in given - {*injected}
        else "none"
    )


def main(source: Path) -> None:
    trial, rows, fixes = Trial(source), defaultdict(lambda: defaultdict(Counter)), Counter()
    os.mkdir("store")

    def record(column, base, *parts):
        given, fixed = trial.run(
            base, [(fault, trial.chosen(cause, start, share)) for cause, fault, start, share in parts]
        )
        fixes[fixed] += 1
        injected, few = [part[0] for part in parts], any(part[3] < 0.05 for part in parts)
        scores = [score(cause, given, injected, few) for cause in injected]
        for cause, result in zip(injected, scores):
            rows[cause][column][result] += 1
        print(column, base, injected, sorted(given), scores, fixed, file=sys.stderr, flush=True)

    for (cause, base, fault), share in itertools.product(FAULTS, (0.01, 0.3, 1)):
        record(f"{share:.0%}", base, (cause, fault, 0, share))
    for first, second in itertools.combinations(FAULTS, 2):
        if first[1] == second[1] and first[0] != second[0]:
            shares = [0.01 if cause == "stray" else 0.3 for cause, _, _ in (first, second)]
            record(
                "Two, apart",
                first[1],
                (first[0], first[2], 0, shares[0]),
                (second[0], second[2], 0.5, shares[1]),
            )
            if second[0] in ("gray-as-rgb", "stray") and first[0] not in (
                "gray-as-rgb",
                "color-mask",
                "alpha-mask",
            ):
                record(
                    "Two, stacked",
                    first[1],
                    (first[0], first[2], 0, 1),
                    (second[0], second[2], 0.5, shares[1]),
                )

    columns = ["1%", "30%", "100%", "Two, apart", "Two, stacked"]
    print(f"| Cause | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for cause, cells in rows.items():
        shown = (
            ", ".join(f"{n} {result}" for result, n in sorted(cells[c].items(), reverse=True))
            for c in columns
        )
        print(f"| `{cause}` | {' | '.join(shown)} |")
    print(f"\nfix: {dict(fixes)}")


if __name__ == "__main__":
    camvid = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(camvid)
