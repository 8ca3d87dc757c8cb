"""The colour spaces that Song, Valero and Nieves (2014) compare.

RGB, rgb, HSV and I1I2I3 (Ohta, Kanade and Sakai) are computed from the values as stored, from 0 to 1. The
CIE spaces are computed from linear light, with sRGB's primaries and its D65 white (Y = 1, L* = 100).
"""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from terrazzo.colour.lab import compress, table_to_lab
from terrazzo.colour.srgb import BLOCK, RGB_TO_XYZ, level_table, look_up
from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.jit import inline, kernel

f32 = np.float32

_LEVELS = 65535  # every 8-bit and 16-bit value falls on a level
_OHTA = np.array([[1 / 3, 1 / 3, 1 / 3], [1 / 2, 0, -1 / 2], [-1 / 4, 1 / 2, -1 / 4]])
_UCS = (np.array([[4, 0, 0], [0, 9, 0], [1, 15, 3]]) @ RGB_TO_XYZ).astype(f32)  # u', v', their denominator


@kernel
def _mix(
    matrix: Array, pixels: Array, black: float, white: float, table: Array, out: Array, first: int
) -> None:
    """Weighted sums; divided by a fourth row's sum, if the matrix has one."""
    levels, block = np.empty(3 * BLOCK, np.uint32), np.empty((3, BLOCK), f32)
    for start in range(0, len(pixels), BLOCK):
        count = look_up(pixels.reshape(-1)[3 * start :], black, white, table, levels, block)
        for channel in range(3):
            plane = out[channel, first + start :]
            if len(matrix) == 4:
                neutral = _off_neutral(block, count, matrix[channel], matrix[3], plane)
                for i in range(count):
                    plane[i] += neutral
                continue
            red, green, blue = matrix[channel, 0], matrix[channel, 1], matrix[channel, 2]
            for i in range(count):
                plane[i] = red * block[0, i] + green * block[1, i] + blue * block[2, i]


@inline
def _off_neutral(block: Array, count: int, above: Array, below: Array, out: Array) -> float:
    """How far a ratio of weighted sums lies from its value for white, which is returned.

    It is exactly 0 for every grey, black included.
    """
    x, y, z = below[0], below[1], below[2]
    neutral: float = (above[0] + above[1] + above[2]) / (x + y + z)
    red, blue = above[0] - neutral * x, above[2] - neutral * z
    for i in range(count):
        excess = red * (block[0, i] - block[1, i]) + blue * (block[2, i] - block[1, i])
        out[i] = excess / max(x * block[0, i] + y * block[1, i] + z * block[2, i], f32(1e-20))
    return neutral


@kernel
def _to_luv(pixels: Array, black: float, white: float, table: Array, out: Array, first: int) -> None:
    levels, block = np.empty(3 * BLOCK, np.uint32), np.empty((3, BLOCK), f32)
    roots = np.empty(BLOCK, f32)
    for start in range(0, len(pixels), BLOCK):
        count = look_up(pixels.reshape(-1)[3 * start :], black, white, table, levels, block)
        compress(block, 1, roots)
        lightness = out[0, first + start :]
        for i in range(count):
            lightness[i] = f32(116) * roots[i] - f32(16)
        for channel in range(2):
            plane = out[1 + channel, first + start :]
            _off_neutral(block, count, _UCS[channel], _UCS[2], plane)
            for i in range(count):
                plane[i] *= f32(13) * lightness[i]


@kernel
def _to_hsv(pixels: Array, black: float, white: float, table: Array, out: Array, first: int) -> None:
    levels, block = np.empty(3 * BLOCK, np.uint32), np.empty((3, BLOCK), f32)
    for start in range(0, len(pixels), BLOCK):
        count = look_up(pixels.reshape(-1)[3 * start :], black, white, table, levels, block)
        hue, saturation, value = out[0, first + start :], out[1, first + start :], out[2, first + start :]
        for i in range(count):
            red, green, blue = block[0, i], block[1, i], block[2, i]
            high = max(red, green, blue)
            chroma = high - min(red, green, blue)
            lean = green - blue if high == red else blue - red if high == green else red - green
            sector = f32(0) if high == red else f32(2) if high == green else f32(4)
            turn = (sector + lean / max(chroma, f32(1e-20))) / f32(6)
            hue[i] = turn + f32(turn < 0)
            saturation[i] = chroma / max(high, f32(1e-20))
            value[i] = high


def _mixed(matrix: Array) -> Callable[..., None]:
    return functools.partial(_mix, matrix.astype(f32))


def _shares(matrix: Array) -> Callable[..., None]:
    return _mixed(np.vstack([matrix, matrix.sum(axis=0)]))


class Space(NamedTuple):
    """How three channels are computed, and which of them are kept."""

    fill: Callable[..., None]
    needs_light: bool = True
    full_range: float = 1.0
    kept: slice = slice(3)
    periods: tuple[float, ...] = (0, 0, 0)

    def convert(
        self, pixels: Array, black: float, white: float, linear: bool, planes: Array, first: int
    ) -> None:
        """Convert float64 (n, 3) values, rounded to 16 bits, into `planes[:3, first : first + n]`."""
        self.fill(pixels, black, white, level_table(_LEVELS, self.needs_light and not linear), planes, first)


LINEAR_RGB = Space(_mixed(np.eye(3)))
SPACES = {
    "RGB": Space(_mixed(np.eye(3)), needs_light=False),
    "rgb": Space(_shares(np.eye(3)), needs_light=False),
    "XYZ": Space(_mixed(RGB_TO_XYZ)),
    "xyz": Space(_shares(RGB_TO_XYZ)),
    "lab": Space(table_to_lab, full_range=100),
    "luv": Space(_to_luv, full_range=100),
    "hsv": Space(_to_hsv, needs_light=False, periods=(1, 0, 0)),
    "i1i2i3": Space(_mixed(_OHTA), needs_light=False),
    "l": Space(table_to_lab, full_range=100, kept=slice(1)),
    "ab": Space(table_to_lab, full_range=100, kept=slice(1, 3)),
    "uv": Space(_to_luv, full_range=100, kept=slice(1, 3)),
}


def plain_spelling(name: str) -> str:
    """`lab` for `L*a*b*` or `Lab`. Case is kept where it matters: `RGB` is not `rgb`."""
    letters = re.sub(r"[*(), ]", "", name)
    return letters if letters.lower() in ("rgb", "xyz") else letters.lower()


def space_named(name: str) -> Space:
    if not isinstance(name, str) or plain_spelling(name) not in SPACES:
        raise InputError(f"the colour space {name!r} is not known; use {', '.join(SPACES)}")
    return SPACES[plain_spelling(name)]
