"""The primaries and the transfer curve of sRGB (IEC 61966-2-1), whose white is D65."""

import functools

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.jit import inline

BLOCK = 1024  # pixels converted together
RGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
HEADROOM = 2  # times white, for highlights


def encode_srgb(linear: Array) -> Array:
    """Linear light, clipped to 0 to 1, as the values that a picture stores."""
    light: Array = np.clip(linear, 0, 1)
    encoded: Array = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return encoded


@functools.cache
def level_table(levels: int, decode: bool) -> Array:
    """The value of each of so many equal steps from black to white, and on through the headroom.

    White is 1. With `decode`, the steps are sRGB's encoded values and the table holds linear light.
    """
    steps = np.arange(HEADROOM * levels + 1) / levels
    if decode:
        steps = np.where(steps <= 0.04045, steps / 12.92, ((steps + 0.055) / 1.055) ** 2.4)
    return steps.astype(np.float32)


@inline
def look_up(flat: Array, black: float, white: float, table: Array, levels: Array, planes: Array) -> int:
    """Round up to `BLOCK` interleaved pixels to levels, put their values in `planes`, and count them."""
    top = len(table) - 1.0
    gain = top / HEADROOM / (white - black)
    count = min(BLOCK, len(flat) // 3)
    for i in range(3 * count):
        level = (flat[i] - black) * gain + 0.501  # off the half, where rounding error would decide
        levels[i] = np.int32(min(level, top) if level > 0 else 0.0)
    for i in range(count):
        for channel in range(3):
            planes[channel, i] = table[levels[3 * i + channel]]
    return count
