"""sRGB to CIE L*a*b*, with the D65 white of sRGB (IEC 61966-2-1) and L* from 0 to 100."""

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.jit import kernel

_LEVELS = 255 * 16  # every 8-bit value falls on a level
_ENCODED = np.arange(2 * _LEVELS + 1) / _LEVELS  # to twice white, for highlights
_LINEAR = np.where(_ENCODED <= 0.04045, _ENCODED / 12.92, ((_ENCODED + 0.055) / 1.055) ** 2.4).astype(
    np.float32
)
_RGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_RGB_TO_RELATIVE_XYZ = (_RGB_TO_XYZ / _RGB_TO_XYZ.sum(axis=1, keepdims=True)).astype(np.float32)
_BLOCK = 1024
f32 = np.float32


@kernel
def srgb_to_lab(pixels: Array, black: float, white: float, lab: Array, first: int) -> None:
    """Convert float64 (n, 3) encoded values into the planes `lab[:, first : first + n]`.

    Values are rounded to 12 bits first, so a photo gives the same numbers as uint8, uint16 or float.
    """
    gain = _LEVELS / (white - black)
    flat = pixels.reshape(-1)
    levels = np.empty(3 * _BLOCK, np.uint32)
    linear = np.empty((3, _BLOCK), f32)
    roots = np.empty((3, _BLOCK), f32)
    for start in range(0, len(pixels), _BLOCK):
        count = min(_BLOCK, len(pixels) - start)
        source = flat[3 * start : 3 * (start + count)]
        for i in range(len(source)):
            level = (source[i] - black) * gain + 0.501  # off the half, where rounding error would decide
            levels[i] = np.int32(min(level, 2.0 * _LEVELS) if level > 0 else 0.0)
        for i in range(count):
            for channel in range(3):
                linear[channel, i] = _LINEAR[levels[3 * i + channel]]
        for channel in range(3):
            _compress(linear, _RGB_TO_RELATIVE_XYZ[channel], roots[channel])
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
def _compress(linear: Array, weights: Array, out: Array) -> None:
    """CIE's cube-root curve of one tristimulus value. Halley's method vectorises; `cbrt` does not."""
    red, blue = weights[0], weights[2]
    for i in range(_BLOCK):
        # Written around green, so that a grey pixel has a* and b* of exactly 0.
        value = linear[1, i] + red * (linear[0, i] - linear[1, i]) + blue * (linear[2, i] - linear[1, i])
        safe = value if value > f32(0.008856) else f32(1)
        root = f32(0.08) + f32(0.95) * np.sqrt(safe)
        for _ in range(2):
            cube = root * root * root
            root *= (cube + safe + safe) / (cube + cube + safe)
        out[i] = root if value > f32(0.008856) else f32(7.787) * value + f32(16 / 116)
