"""Colour as people see it: CIE L*a*b*."""

from dataclasses import dataclass

import numpy as np

from terrazzo.colour.lab import srgb_to_lab
from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.core.sample import Sample
from terrazzo.features.base import Encoder, Feature, encode_pixels

_USUAL_WHITES = (1.0, 255.0, 65535.0)
_EMPHASIS = (1.0, 1.7, 1.2)  # shading changes L* within an object, but hardly a* and b*


def require_rgb(image: Image, name: str) -> Image:
    if image.n_channels != 3:
        raise InputError(
            f"features={name!r} needs red, green and blue, but the image has {image.n_channels} channel(s); "
            "choose three bands, or use features='auto'"
        )
    return image


def usual_white(brightest: float) -> float | None:
    """The white of 0-1, 8-bit or 16-bit data, if the brightest value is within three stops below it."""
    return next((white for white in _USUAL_WHITES if white / 8 < brightest <= white), None)


def black_and_white(sample: Sample) -> tuple[float, float]:
    """The values that stand for black and white, judged from the data and never from its dtype."""
    low, high = float(sample.quantile(0.001).min()), float(sample.quantile(0.999).max())
    if high <= max(low, 0):
        low, high = float(sample.quantile(0).min()), float(sample.quantile(1).max())
    if high == low:
        return min(low, 0.0), usual_white(high) or max(high, 0.0) or 1.0
    if low < 0 or high - low < high / 67:  # not light as a camera records it
        return low, high
    return 0.0, usual_white(high) or high


@dataclass(frozen=True)
class Colour(Feature):
    """L*a*b* of sRGB values, under D65."""

    name = "colour"

    def prepare(self, image: Image) -> Image:
        return require_rgb(image, self.name)

    def fit(self, sample: Sample) -> Encoder:
        return Lab(*black_and_white(sample))


@dataclass(frozen=True)
class Lab(Encoder):
    black: float
    white: float

    def encode(self, image: Image) -> Field:
        def convert(pixels: Array, planes: Array, first: int) -> None:
            srgb_to_lab(pixels, self.black, self.white, planes, first)

        values = encode_pixels(image, 3, convert)
        return Field(values, image.mask, np.zeros(3), 1.0, np.zeros(3), emphasis=_EMPHASIS)
