"""Whenever `fix` exits with 0, a plain loader gets the true classes of the true samples in the true splits.

Each image is filled with a gray of its own, by which the loader knows the sample wherever it lies.
"""

import os
import random
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from support import SIZE, stripes, write

NAMES = ["soil", "crop", "weed", "stone", "water"]
LAYOUTS = ["{split}/{role}/{stem}", "{role}/{split}/{stem}", "{role}/{stem}"]
SIDE_FILES = {
    "LICENSE": b"Free to use.\n",
    "README.txt": b"Classes:\r\n0 first\r\n1 second\r\n2 third\r\n",
    "weights.csv": b"class,weight\n0,0.5\n1,1.5\n2,3.0\n",
}


@dataclass
class Truth:
    samples: dict = field(default_factory=dict)
    """By the gray of its image: the split of each sample, and its class names in their order."""
    broken: set = field(default_factory=set)
    side_files: dict = field(default_factory=dict)
    sources: dict = field(default_factory=dict)
    """By root: its layout, and the form of its lists' rows if it has any."""


def write_source(rng, root, kind, truth):
    own = rng.sample(NAMES, rng.randint(2, 4))
    layout = rng.choice(LAYOUTS)
    role = "labels" if kind == "yolo" else "masks"
    extension = "txt" if kind == "yolo" else "png"
    has_lists = "split" not in layout or rng.random() < 0.4
    forms = (
        ["./{image}"]
        if kind == "yolo"
        else ["{image} {label}", "{image},{label}", "{root}/{image}\t{root}/{label}"]
    )
    forms += [] if kind == "yolo" else ["{top}/{image} {top}/{label}", "{stem}"]
    form = rng.choice(forms) if has_lists else None
    for split, count in (("train", 6), ("val", 3)):
        rows = []
        for i in range(count):
            gray = 3 * len(truth.samples)
            # Splits in folders of their own use the same names.
            stem = str(i if "split" in layout else gray)
            image = layout.format(split=split, role="images", stem=stem) + ".png"
            label = layout.format(split=split, role=role, stem=stem) + f".{extension}"
            ids = list(range(len(own))) if i < 2 else rng.sample(range(len(own)), 2)
            write(f"{root}/{image}", np.full((*SIZE, 3), gray, "uint8"))
            boxes = "".join(
                f"{class_id} {0.2 + 0.2 * place:.1f} .5 .1 .1\n" for place, class_id in enumerate(ids)
            )
            write(f"{root}/{label}", boxes if kind == "yolo" else stripes(ids))
            if i == 2 and rng.random() < 0.3:
                write(f"{root}/{rng.choice([image, label])}", b"broken")
                truth.broken.add(gray)
            truth.samples[gray] = split, [own[class_id] for class_id in ids]
            rows.append(
                (form or "").format(image=image, label=label, root=root, top=os.path.abspath(root), stem=stem)
            )
        if form:
            write(f"{root}/{split}.txt", rng.choice(["\n", "\r\n"]).join([*rows, ""]))
    write_names(rng, root, kind, own, layout, has_lists)
    for name in rng.sample(sorted(SIDE_FILES), rng.randint(0, 3)):
        truth.side_files[root, name] = write(f"{root}/{name}", SIDE_FILES[name]).read_bytes()
    truth.sources[root] = layout, form


def write_names(rng, root, kind, own, layout, has_lists):
    if kind == "yolo":
        places = {
            split: f"{split}.txt"
            if has_lists
            else os.path.dirname(layout.format(split=split, role="images", stem=""))
            for split in ("train", "val")
        }
        write(
            f"{root}/data.yaml", yaml.safe_dump(places | {"names": rng.choice([own, dict(enumerate(own))])})
        )
    elif rng.random() < 0.5:
        write(f"{root}/classes.txt", "\n".join(own))
    else:
        lists = {"lists": ["train.txt", "val.txt"]} if has_lists and rng.random() < 0.5 else {}
        write(f"{root}/labelguard.yaml", {"classes": own, **lists})


def gray_of(image):
    return int(np.array(Image.open(image))[0, 0, 0])


def load_yolo():
    document = yaml.safe_load(Path("out/data.yaml").read_text())
    for split in ("train", "val"):
        for place in (Path("out", one) for one in np.ravel(document[split])):
            images = (
                place.iterdir()
                if place.is_dir()
                else [place.parent / row for row in place.read_text().split()]
            )
            for image in images:
                label = Path("/labels/".join(image.as_posix().rsplit("/images/", 1))).with_suffix(".txt")
                ids = [int(row.split()[0]) for row in label.read_text().splitlines()]
                yield gray_of(image), (split, [document["names"][class_id] for class_id in ids])


def load_masks(truth):
    classes = yaml.safe_load(Path("out/labelguard.yaml").read_text())["classes"]
    for root, (layout, form) in truth.sources.items():
        folder = Path("out", root if len(truth.sources) > 1 else "")
        for split in ("train", "val"):
            images, masks = (
                folder / layout.format(split=split, role=role, stem="") for role in ("images", "masks")
            )
            if form is None or form == "{stem}":
                stems = (
                    (folder / f"{split}.txt").read_text().split()
                    if form
                    else [one.stem for one in images.iterdir()]
                )
                pairs = [(images / f"{stem}.png", masks / f"{stem}.png") for stem in stems]
            else:
                start = Path() if form.startswith("{root}") else folder
                rows = (folder / f"{split}.txt").read_text().replace(",", " ").splitlines()
                pairs = [[start / path for path in row.split()] for row in rows]
            for image, mask in pairs:
                assert Path("out").resolve() in mask.resolve().parents
                ids = dict.fromkeys(np.array(Image.open(mask)).ravel().tolist())
                yield gray_of(image), (split, [classes[class_id] for class_id in ids if class_id != 255])


@pytest.mark.parametrize("seed", range(int(os.environ.get("LABELGUARD_TEST_SEEDS", 60))))
def test_a_plain_loader_gets_the_truth(project, seed):
    rng = random.Random(seed)
    kind, truth = rng.choice(["yolo", "masks"]), Truth()
    for root in ["first", "second", "third"][: rng.randint(1, 3)]:
        write_source(rng, root, kind, truth)
    classes = rng.sample(NAMES, rng.choice([4, 5, 5]))
    write("common.yaml", {"classes": classes, **({"ignore_index": 255} if kind == "masks" else {})})
    occurring = {name for _, names in truth.samples.values() for name in names}
    renamed = {
        name: rng.choice([*classes, "ignore"])
        for name in sorted(occurring)
        if rng.random() < (0.1 if name in classes else 0.7)
    }
    options = [word for old, new in renamed.items() for word in ("--map", f"{old}={new}")]
    options += ["--with-images", rng.choice(["link", "copy"]), *["--drop"] * (rng.random() < 0.8)]

    outcome = project.run("fix", *truth.sources, "-c", "common.yaml", *options, "--out", "out")

    wanted = {}
    for gray, (split, names) in truth.samples.items():
        new_names = [renamed.get(name, name) for name in names if renamed.get(name) != "ignore"]
        if gray not in truth.broken:
            wanted[gray] = split, new_names if kind == "yolo" else list(dict.fromkeys(new_names))
    left = {name for _, names in wanted.values() for name in names}
    can_succeed = left <= set(classes) and ("--drop" in options or not truth.broken)
    if len(left) > 1:
        assert outcome.status == (0 if can_succeed else 1), outcome.out + outcome.err
    if outcome.status == 0:
        assert sorted(load_yolo() if kind == "yolo" else load_masks(truth)) == sorted(wanted.items())
        for (root, name), content in truth.side_files.items():
            assert Path("out", root if len(truth.sources) > 1 else "", name).read_bytes() == content
