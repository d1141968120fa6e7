"""Random class folders, and what torchvision's `ImageFolder` makes of them."""

import io
import shutil
import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from oracle import Case, Loaded
from PIL import Image

DELIBERATE = {
    "stray_folder": "Where every split has it with an image, the loader trains it as a class.",
    "cut_image": "Pillow does without the last bytes of some files.",
}
_NAMES = ["ash", "Birch", "elm", "fir tree", "oak", "oak-red", "Yew", "éclair", "_other", "train", "10", "9"]
_SPLITS = [["train"], ["train", "val"], ["train", "valid", "test"], ["training", "validation"], [""]]
_SOUND_SHARE = 0.2
TORCHVISION = Path(sys.prefix, "torchvision")
"""Where scripts/test.sh installs it, apart from the other packages."""


def _photo(random, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.frombytes("RGB", (24, 16), random.randbytes(24 * 16 * 3)).save(path)


def _new_name(random, extension=None):
    return f"{random.getrandbits(40):x}.{extension or random.choice(['jpg', 'JPEG', 'png', 'bmp'])}"


def _an_image(random, folder):
    return random.choice(sorted(path for path in folder.iterdir() if path.is_file()))


def _cut(random, folder):
    image = _an_image(random, folder)
    image.write_bytes(image.read_bytes()[: random.choice([0, 20, 500])])


def _stray(random, folder):
    stray = folder.parent / random.choice([".ipynb_checkpoints", "__MACOSX", "__pycache__", ".cache", ".old"])
    stray.mkdir(exist_ok=True)
    if random.random() < 0.5:
        _photo(random, stray / _new_name(random))


def _emptied(random, folder):
    shutil.rmtree(folder)
    folder.mkdir()


# Each takes a class folder. Those that remove or rename it come last.
FAULTS = {
    "subfolder": lambda random, folder: _photo(random, folder / "more" / _new_name(random)),
    "cut_image": _cut,
    "web_page": lambda random, folder: (folder / _new_name(random)).write_text("<html>Not found</html>"),
    "gif": lambda random, folder: _photo(random, folder / _new_name(random, "gif")),
    "resource_fork": lambda random, folder: (folder / "._a.jpg").write_bytes(b"\0\5\x16\7"),
    "notes": lambda random, folder: (folder / random.choice(["notes.txt", ".DS_Store"])).write_text("notes"),
    "cache_file": lambda random, folder: (folder.parent / "labels.cache").write_text("cache"),
    "loose_image": lambda random, folder: _photo(random, folder.parent / _new_name(random)),
    "stray_folder": _stray,
    "further_class": lambda random, folder: _photo(
        random, folder.parent / random.choice(["Alder", "larch", "ünder"]) / _new_name(random)
    ),
    "empty_class": _emptied,
    "other_spelling": lambda random, folder: folder.rename(folder.with_name(folder.name.swapcase() + " ")),
    "missing_class": lambda random, folder: shutil.rmtree(folder),
}


def make(random):
    names = random.sample(_NAMES, random.randint(3, 6))
    roots = [Path("data", split) for split in random.choice(_SPLITS)]
    for folder in (root / name for root in roots for name in names):
        for _ in range(random.randint(3, 5)):
            _photo(random, folder / _new_name(random))
    faults = []
    if random.random() > _SOUND_SHARE:
        faults = sorted(random.sample(list(FAULTS), random.choice([1, 1, 2, 3])), key=list(FAULTS).index)
    for fault in faults:
        folder = random.choice(roots) / random.choice(names)
        if folder.is_dir():
            FAULTS[fault](random, folder)
    scan = {"path": "data", "label_format": "classification", "n_classes": len(names)}
    return Case(scan, tuple(faults), roots)


@cache
def _image_folder():
    import torch

    # Beside the CPU build of PyTorch, torchvision's compiled operators do not load. `ImageFolder` needs none.
    for name in ("nms", "qnms"):
        with suppress(RuntimeError):
            torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")
    sys.path.append(str(TORCHVISION))
    from torchvision.datasets import ImageFolder

    return ImageFolder


def _is_a_picture(path):
    with suppress(OSError), Image.open(io.BytesIO(path.read_bytes())):
        return True
    return False


def load(case):
    counts = Counter()
    trained = None
    image_folder = _image_folder()
    for root in case.details:
        try:
            dataset = image_folder(root)
            targets = [target for _, target in dataset]
        except OSError as error:
            return Loaded(f"{type(error).__name__}: {error}")
        trained = trained or dataset.classes
        if max(targets) >= case.scan["n_classes"]:
            return Loaded(f"target {max(targets)} is out of bounds")
        if dataset.classes != trained[: len(dataset.classes)]:
            return Loaded(f"{root} has the classes {dataset.classes}, and training has {trained}")
        loaded = {Path(path) for path, _ in dataset.samples}
        # Images without a class are usual in a test split.
        files = root.glob("*/**/*" if root.name == "test" else "**/*")
        if dropped := [path for path in files if path not in loaded and _is_a_picture(path)]:
            return Loaded(f"dropped {dropped[0]}")
        counts.update(targets)
    return Loaded(counts=dict(counts))
