"""Colour spaces as features."""

from dataclasses import dataclass

import numpy as np

from terrazzo.colour.spaces import plain_spelling, space_named
from terrazzo.core.arrays import Array
from terrazzo.core.field import FULL_RANGE, Field
from terrazzo.core.image import Image
from terrazzo.core.sample import Sample
from terrazzo.features.base import Encoder, Feature, encode_pixels
from terrazzo.features.colour import black_and_white, require_rgb


def is_cube(image: Image) -> bool:
    return image.n_channels > 3 and image.wavelengths is not None


def in_true_colour(image: Image) -> Image:
    """A cube as linear sRGB under D65; any other image as it is."""
    if not is_cube(image):
        return image
    from terrazzo.spectra.camera import Camera
    from terrazzo.spectra.imaging import responses_to

    return Image(responses_to(image, Camera("srgb")), image.mask, channel_axis=-1)


@dataclass(frozen=True)
class ColourSpace(Feature):
    """Red, green and blue in another space.

    Args:
        space: RGB, rgb, XYZ, xyz, lab, luv, hsv, i1i2i3, l, ab or uv.
        linear: whether the values are linear in light, as a sensor's are, and not sRGB's encoded values.
            A cube with wavelengths is then taken in its true colours.
    """

    space: str = "lab"
    linear: bool = False

    def __post_init__(self) -> None:
        space_named(self.space)

    @property
    def name(self) -> str:  # type: ignore[override]
        return plain_spelling(self.space)

    def prepare(self, image: Image) -> Image:
        return require_rgb(in_true_colour(image) if self.linear else image, self.name)

    def fit(self, sample: Sample) -> Encoder:
        if self.linear:  # light has no unit of its own
            return InSpace(self.name, 0.0, max(float(sample.pixels.max()), 0.0) or 1.0, True)
        return InSpace(self.name, *black_and_white(sample), False)


@dataclass(frozen=True)
class InSpace(Encoder):
    space: str
    black: float
    white: float
    linear: bool

    def encode(self, image: Image) -> Field:
        space = space_named(self.space)
        gain = FULL_RANGE / space.full_range

        def convert(pixels: Array, planes: Array, first: int) -> None:
            space.convert(pixels, self.black, self.white, self.linear, planes, first)
            if gain != 1:
                planes[:, first : first + len(pixels)] *= gain

        values = encode_pixels(image, 3, convert)[space.kept]
        return Field(
            values, image.mask, np.zeros(len(values)), 1 / gain, gain * np.array(space.periods)[space.kept]
        )
