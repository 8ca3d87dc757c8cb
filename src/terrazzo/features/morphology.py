"""The least and the greatest in a square window of odd width about each pixel, mirrored at the edges.

Each is a few whole-array operations on strips that stay in cache, several times as fast as SciPy's filters.
"""

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.threads import map_spans

_ACROSS = 16  # lines in the narrowest strip, so that it is read in whole cache lines


def eroded(values: Array, width: int) -> Array:
    return _in_windows(values, width, np.minimum)


def dilated(values: Array, width: int) -> Array:
    return _in_windows(values, width, np.maximum)


def _in_windows(values: Array, width: int, combine: np.ufunc) -> Array:
    result = values.copy()
    for axis in range(values.ndim):
        lines = np.moveaxis(result, axis, 0)
        weight = _ACROSS * lines[:, 0].nbytes // 8 + 1
        map_spans(_along_lines, -(-lines.shape[1] // _ACROSS), weight, lines, width, combine)
    return result


def _along_lines(lines: Array, width: int, combine: np.ufunc, start: int, stop: int) -> None:
    """In place, along the first axis. Windows double in width; those that make up `width` are combined."""
    strip, length, half = lines[:, start * _ACROSS : stop * _ACROSS], len(lines), width // 2
    windows = np.empty_like(strip, shape=(length + 2 * half, *strip.shape[1:]))
    rim = np.arange(half) % (2 * length)
    rim = np.minimum(rim, 2 * length - 1 - rim)
    np.concatenate([strip[rim[::-1]], strip, strip[::-1][rim]], out=windows)
    strip[...], covered = windows[:length], 1
    for bit in range(1, width.bit_length()):
        windows = combine(windows[: -(1 << bit - 1)], windows[1 << bit - 1 :])
        if width >> bit & 1:
            combine(strip, windows[covered : covered + length], out=strip)
            covered += 1 << bit
