"""Small datasets on disk, and ways to run labelguard on them."""

import importlib
import io
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from labelguard._cli import main

REPOSITORY = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, "-m", "labelguard"]
SIZE = (24, 40)
VOC_SIZE = "<size><width>40</width><height>24</height></size>"


def _unavailable(what):
    # CI installs everything, so there a skip would hide a test that never runs.
    if os.environ.get("LABELGUARD_TEST_EVERYTHING"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"needs {what}", allow_module_level=True)


def need(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        _unavailable(module)


class NeededOnUse:
    """A heavy module, whose absence skips only the tests that use it."""

    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        # pytest looks for such names on everything that a test module holds.
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        return getattr(need(self._module), name)


def need_program(*names):
    return next(filter(None, map(shutil.which, names)), None) or _unavailable(names[0])


def stripes(values, dtype="uint8", size=SIZE):
    """Horizontal stripes, one for each value. A value may be a color."""
    pixels = np.array(values, dtype)
    flat = pixels[np.arange(size[0] * size[1]) * len(pixels) // (size[0] * size[1])]
    return flat.reshape(*size, *pixels.shape[1:])


def with_palette(mask, colors):
    image = Image.fromarray(np.asarray(mask, "uint8"))
    image.putpalette(bytes(np.ravel(colors).astype("uint8")).ljust(768, b"\0"))
    return image


def encoded(picture, file_format="PNG", **options):
    buffer = io.BytesIO()
    (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(
        buffer, file_format, **options
    )
    return buffer.getvalue()


def chunk(kind, body=b""):
    return len(body).to_bytes(4, "big") + kind + body + zlib.crc32(kind + body).to_bytes(4, "big")


def raw_png(width, height, rows, depth=8, color=0, extra=b"", pieces=1):
    """A PNG around rows that are filtered already, with its data in so many chunks."""
    data = zlib.compress(rows)
    step = -(-len(data) // pieces)
    parts = [chunk(b"IDAT", data[at : at + step]) for at in range(0, len(data), step)]
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + extra + b"".join(parts) + chunk(b"IEND")


def write(name, content, **options):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        content = Image.fromarray(content)
    if isinstance(content, Image.Image):
        content.save(path, **options)
    elif isinstance(content, dict | list):
        path.write_text(json.dumps(content), encoding="utf-8")
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_photo(name, size=SIZE, **options):
    """Each name gives another picture."""
    seed = zlib.crc32(os.fsencode(name))
    return write(name, np.random.default_rng(seed).integers(0, 256, (*size, 3), "uint8"), **options)


def write_pair(stem, mask, extension="png", size=SIZE, **options):
    write_photo(f"data/images/{stem}.jpg", size)
    return write(f"data/masks/{stem}.{extension}", mask, **options)


def write_pairs(mask, count=4, prefix="s", **options):
    for i in range(count):
        write_pair(f"{prefix}{i}", mask, **options)


def found(report):
    """Every finding as (rule, file name), so that a false alarm fails a test too."""
    return sorted((f.rule, os.path.basename(f.path or "")) for f in report.findings)


def each(rule, count=4, extension="png"):
    return sorted((rule, f"s{i}.{extension}") for i in range(count))


def counts(report):
    return {entry.id: entry.count for entry in report.classes if entry.count}


def contents(folder):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@contextmanager
def scratch():
    """A fresh working directory for one example of a property test."""
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)


def python(source, **options):
    done = subprocess.run(
        [sys.executable, "-c", source], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def git(*arguments, check=True):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], capture_output=True, text=True, check=check)


def use_lfs(pattern):
    need_program("git-lfs")
    git("lfs", "install", "--local")
    git("lfs", "track", pattern)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


class Project:
    def __init__(self, root, monkeypatch, capture):
        self.root, self._monkeypatch, self._capture = root, monkeypatch, capture

    def run(self, *arguments, stdin=b""):
        """The command line, in this process."""
        self._capture.readouterr()
        self._monkeypatch.setattr(sys, "argv", ["labelguard", *map(str, arguments)])
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = (text.decode() for text in self._capture.readouterr())
        assert "This is a bug" not in err, err
        return Outcome(stop.value.code, out, err)


def write_faulty_masks():
    write_pairs(stripes([0, 1]), 6)
    write_pair("bad", stripes([0, 9]))
    write_pair("cut", encoded(stripes([0, 1]))[:-20])
    write_pair("empty", b"")
    write_photo("data/images/lone \N{SNOWMAN}+%20.jpg")
    write("data/labelguard.yaml", "n_classes: 2")


def write_faulty_yolo():
    for split in ("train", "valid"):
        write_photo(f"data/{split}/images/a.jpg")
        write(f"data/{split}/labels/a.txt", f"0 .5 .5 .1 .1\n{len(split) * (split == 'valid')} .2 .2 .1 .1\n")
    write("data/data.yaml", "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: [a]")


def write_faulty_coco():
    write_photo("data/train/a.jpg")
    images = [
        {"id": i, "file_name": name, "width": 40, "height": 9} for i, name in enumerate(["a.jpg", "b.jpg"])
    ]
    boxes = [{"id": 1, "image_id": 0, "category_id": 1, "bbox": [1, 1, 0, 2], "area": 0, "iscrowd": 0}]
    document = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "a"}]}
    write("data/train/_annotations.coco.json", document)


def write_faulty_arrays():
    np.savez_compressed(write("data/masks/a.npz", b""), stripes([0, 1, 7]))
    header = "NDims = 2\nDimSize = 40 24\nElementType = MET_UCHAR\nElementDataFile = b.raw\n"
    write("data/masks/b.mhd", header)
    write("data/masks/b.raw", stripes([0, 1, 8]).tobytes())
    write("data/labelguard.yaml", "n_classes: 2")


FAULTY_DATASETS = (write_faulty_masks, write_faulty_yolo, write_faulty_coco, write_faulty_arrays)
