"""How libpng, with which OpenCV reads PNGs, turns a color into gray.

If the file declares a gamma, it weighs the channels in linear light. Gammas are in units of 1/100,000.
"""

import math
from collections.abc import Callable

SRGB_GAMMA = 45_455
WEIGHTS = (9797, 19234, 3737)
"""Of red, green and blue. They add up to 2 ** 15."""
_ONE = 100_000
_NEGLIGIBLE = range(95_000, 105_001)


def _reciprocal(gamma: int) -> int:
    return math.floor(_ONE * _ONE / gamma + 0.5)


def exponents(gamma: int | None) -> tuple[float, float] | None:
    """Return the powers that lead to linear light and back, or None if libpng applies neither."""
    if not gamma or not _reciprocal(gamma):
        return None
    there = _reciprocal(gamma)
    powers = [1 if one in _NEGLIGIBLE else one / _ONE for one in (there, _reciprocal(there))]
    if powers == [1, 1]:
        return None
    return powers[0], powers[1]


def _plain_gray(red: int, green: int, blue: int) -> int:
    """Return the gray level of an 8-bit color in a file without a gamma."""
    return (WEIGHTS[0] * red + WEIGHTS[1] * green + WEIGHTS[2] * blue) >> 15


def gray_for(gamma: int | None) -> Callable[[int, int, int], int]:
    """Return the function that gives the gray level of an 8-bit color in a file with this gamma."""
    powers = exponents(gamma)
    if powers is None:
        return _plain_gray
    to_linear, from_linear = powers

    def gray(red: int, green: int, blue: int) -> int:
        if red == green == blue:
            return red
        light = sum(weight * _raised(level, to_linear) for weight, level in zip(WEIGHTS, (red, green, blue)))
        return _raised((light + 0x4000) >> 15, from_linear)

    return gray


def _raised(level: int, power: float) -> int:
    return math.floor(255 * math.pow(level / 255, power) + 0.5)
