"""sRGB to CIE L*a*b*, with the D65 white of sRGB (IEC 61966-2-1) and L* from 0 to 100."""

import numpy as np

from terrazzo.colour.srgb import BLOCK, RGB_TO_XYZ, level_table, look_up
from terrazzo.core.arrays import Array
from terrazzo.core.jit import kernel

_LINEAR = level_table(255 * 16, decode=True)  # every 8-bit value falls on a level
_RGB_TO_RELATIVE_XYZ = (RGB_TO_XYZ / RGB_TO_XYZ.sum(axis=1, keepdims=True)).astype(np.float32)
f32 = np.float32


def srgb_to_lab(pixels: Array, black: float, white: float, lab: Array, first: int) -> None:
    """Convert float64 (n, 3) encoded values into the planes `lab[:, first : first + n]`.

    Values are rounded to 12 bits first, so a photo gives the same numbers as uint8, uint16 or float.
    """
    table_to_lab(pixels, black, white, _LINEAR, lab, first)


@kernel
def table_to_lab(pixels: Array, black: float, white: float, table: Array, lab: Array, first: int) -> None:
    """The same, with a `level_table` that gives linear light."""
    levels = np.empty(3 * BLOCK, np.uint32)
    linear = np.empty((3, BLOCK), f32)
    roots = np.empty((3, BLOCK), f32)
    for start in range(0, len(pixels), BLOCK):
        count = look_up(pixels.reshape(-1)[3 * start :], black, white, table, levels, linear)
        for channel in range(3):
            compress(linear, channel, roots[channel])
        lightness, green_red, blue_yellow = (
            lab[0, first + start :],
            lab[1, first + start :],
            lab[2, first + start :],
        )
        for i in range(count):
            lightness[i] = f32(116) * roots[1, i] - f32(16)
            green_red[i] = f32(500) * (roots[0, i] - roots[1, i])
            blue_yellow[i] = f32(200) * (roots[1, i] - roots[2, i])


@kernel
def compress(linear: Array, channel: int, out: Array) -> None:
    """CIE's cube-root curve of one tristimulus value. Halley's method vectorises; `cbrt` does not."""
    red, blue = _RGB_TO_RELATIVE_XYZ[channel, 0], _RGB_TO_RELATIVE_XYZ[channel, 2]
    for i in range(BLOCK):
        # Written around green, so that a grey pixel has a* and b* of exactly 0.
        value = linear[1, i] + red * (linear[0, i] - linear[1, i]) + blue * (linear[2, i] - linear[1, i])
        safe = value if value > f32(0.008856) else f32(1)
        root = f32(0.08) + f32(0.95) * np.sqrt(safe)
        for _ in range(2):
            cube = root * root * root
            root *= (cube + safe + safe) / (cube + cube + safe)
        out[i] = root if value > f32(0.008856) else f32(7.787) * value + f32(16 / 116)
