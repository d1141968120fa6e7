"""What the generators of mask datasets share: random regions, faults by name, and a quiet loader."""

import contextlib
import io
import warnings
from pathlib import Path

import numpy as np
from oracle import Loaded
from PIL import Image


class _Skipped(Exception):
    pass


def skip_if(condition):
    """Leave a fault that does not apply to this project."""
    if condition:
        raise _Skipped


class Faults(dict):
    """The functions that change a sound project, by name."""

    def add(self, function):
        self[function.__name__.replace("_", "-")] = function
        return function

    def apply(self, project, random):
        """Apply none, or up to three, and return their names."""
        wanted = random.choice([0, 1, 1, 1, 2, 3])
        applied = []
        for name in random.sample(sorted(self), len(self)):
            with contextlib.suppress(_Skipped):
                skip_if(len(applied) == wanted)
                self[name](project, random)
                applied.append(name)
        return tuple(applied)


def regions(random, shape, values):
    """Return bands of all the values along the last axis, with a box of one of them."""
    values = random.sample(list(values), len(values))
    bands = np.array(values)[np.arange(shape[-1]) * len(values) // shape[-1]]
    mask = np.broadcast_to(bands, shape).copy()
    top, left = random.randrange(shape[-2] - 6), random.randrange(shape[-1] - 6)
    mask[..., top : top + 6, left : left + 6] = random.choice(values)
    return mask


def noise(random, shape):
    return np.random.default_rng(random.getrandbits(32)).integers(0, 256, shape, np.uint8)


def with_palette(mask):
    picture = Image.fromarray(mask.astype(np.uint8))
    picture.putpalette([(index * factor) % 256 for index in range(256) for factor in (37, 91, 153)])
    return picture


def turned_by_exif(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def cut_short(path):
    content = Path(path).read_bytes()
    put(path, content[: len(content) * 3 // 4])


def quietly(load, case):
    """Return what `load` does, without its output. Whatever it raises would have stopped the trainer."""
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return load(case)
        except Exception as error:
            return Loaded(f"{type(error).__name__}: {error}"[:200])
