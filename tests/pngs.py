"""PNGs with chosen row filters, which no encoder offers."""

import numpy as np
from support import chunk, raw_png

from labelguard._measure.files import measure_file
from labelguard._model.request import Request
from labelguard._storage import LocalStore

# Color type, bit depth.
KINDS = [(0, 1), (0, 2), (0, 4), (0, 8), (0, 16), (3, 1), (3, 2), (3, 4), (3, 8), (2, 8), (4, 8), (6, 8)]
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}


def filtered(rows, filters, step):
    rows = rows.astype(int)
    padded = np.pad(rows, ((1, 0), (step, 0)))
    left, up, corner = padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    near = np.argmin([abs(left + up - corner - each) for each in (left, up, corner)], axis=0)
    guesses = np.array([0 * rows, left, up, (left + up) // 2, np.choose(near, [left, up, corner])])
    return np.column_stack([filters, rows - guesses[filters, np.arange(len(rows))]]).astype("uint8").tobytes()


def make_png(seed, color, depth, width, height, run, pieces=1):
    """Even seeds filter a picture of runs. Odd ones take the runs as filtered bytes, which gives ramps."""
    random = np.random.default_rng(seed)
    bits = depth * CHANNELS[color]
    step, units = max(1, bits // 8), width if bits >= 8 else -(-width * bits // 8)
    pool = random.integers(0, 256, (6, step)) * random.integers(0, 2, (6, 1))
    lengths = random.integers(1, run + 1, units * height)
    picks = np.repeat(random.integers(0, 6, units * height), lengths)[: units * height].reshape(height, units)
    rows = pool[picks[np.sort(random.integers(0, height, height))]].reshape(height, -1)
    filters = random.integers(0, 5, height)
    data = (
        np.column_stack([filters, rows]).astype("uint8").tobytes()
        if seed % 2
        else filtered(rows, filters, step)
    )
    palette = chunk(b"PLTE", random.bytes(3 * random.integers(1, 2**depth + 1))) if color == 3 else b""
    return raw_png(width, height, data, depth, color, palette, pieces)


def by_both_decoders(path, read_as="raw"):
    return [
        measure_file(LocalStore(), str(path), Request("masks", read_as, 10**6, way))
        for way in ("auto", "pillow")
    ]
