"""Colour without brightness, as in Matas and Kittler's colour experiment."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.field import FULL_RANGE, Field
from terrazzo.core.image import Image
from terrazzo.core.jit import inline, step
from terrazzo.core.sample import Sample
from terrazzo.features.base import Encoder, Feature, encode_pixels
from terrazzo.features.colour import black_and_white, require_rgb
from terrazzo.features.morphology import dilated, eroded

_DARK, _BRIGHT = 0.15, 0.8  # of the brightness of well-lit pixels
_HIGHLIGHT = 0.08  # white light on top of the surroundings', as a share of white
_HIGHLIGHT_WIDTH = 1 / 6  # of the image's shorter side; wider than that, it is a white object
_LEVELS = 255 * 16


@dataclass(frozen=True)
class Chromaticity(Feature):
    """r = R / (R + G + B) and g likewise, which shading does not change.

    Dark pixels and highlights say little about the surface, so they are labelled from their context.
    """

    name = "chromaticity"
    is_local = False  # the size of a highlight is a share of the frame

    def prepare(self, image: Image) -> Image:
        return require_rgb(image, self.name)

    def fit(self, sample: Sample) -> Encoder:
        black, white = black_and_white(sample)
        brightness = (sample.pixels.mean(axis=1) - black) / (white - black)
        return ChromaticPlane(black, white, round(float(np.quantile(brightness, 0.95)), 2))


@dataclass(frozen=True)
class ChromaticPlane(Encoder):
    black: float
    white: float
    lit: float  # the brightness of well-lit pixels, as a share of white

    def encode(self, image: Image) -> Field:
        def convert(pixels: Array, planes: Array, first: int) -> None:
            _project(pixels, self.black, self.white, planes, first)

        planes = encode_pixels(image, 4, convert)
        width = 2 * round(_HIGHLIGHT_WIDTH * min(image.shape[-2:]) / 2) + 1
        highlight = planes[2] > _BRIGHT * self.lit  # a gap between two shadows is no highlight
        # A highlight adds to every channel; a small pale object on a strong colour does not.
        for plane in planes[2:]:
            levels = np.minimum(plane * (3 * _LEVELS), 2**16 - 1).astype(np.uint16)  # half the bytes to move
            highlight &= levels - dilated(eroded(levels, width), width) > int(_HIGHLIGHT * 3 * _LEVELS)
        uncertain = image.mask & (highlight | (planes[2] < _DARK * self.lit))
        if np.array_equal(uncertain, image.mask):
            uncertain[...] = False
        return Field(planes[:2].copy(), image.mask, np.zeros(2), 1 / FULL_RANGE, np.zeros(2), uncertain)


@step
def _project(pixels: Array, black: float, white: float, planes: Array, first: int) -> None:
    """Fill four planes: r, g, the mean channel and the weakest channel."""
    gain = _LEVELS / (white - black)
    flat = pixels.reshape(-1)
    r, g, mean, weakest = planes[0, first:], planes[1, first:], planes[2, first:], planes[3, first:]
    for i in range(len(pixels)):
        red, green = _level(flat[3 * i], black, gain), _level(flat[3 * i + 1], black, gain)
        blue = _level(flat[3 * i + 2], black, gain)
        total = red + green + blue
        r[i], g[i] = FULL_RANGE * red / total, FULL_RANGE * green / total
        mean[i], weakest[i] = total / (3 * _LEVELS), min(red, green, blue) / _LEVELS


@inline
def _level(value: float, black: float, gain: float) -> float:
    """Rounded, so that the dtype changes nothing; the quarter level makes black neutral."""
    return float(np.floor(min(max((value - black) * gain, 0.0), 1e9) + 0.501)) + 0.25
