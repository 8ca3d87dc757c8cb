"""What every feature has in common.

A feature is a frozen settings object. `fit` learns from a sample what it needs of the whole image, and
gives an encoder, which then works pixel by pixel.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.core.sample import Sample, draw_sample
from terrazzo.core.threads import map_spans


class Encoder(ABC):
    """A fitted feature: a frozen dataclass of numbers and arrays, which a model file can hold."""

    @abstractmethod
    def encode(self, image: Image) -> Field: ...


class Feature(ABC):
    name: ClassVar[str]
    sample_size: ClassVar[int] = 2048
    preferred_method: ClassVar[str | None] = None  # used where the user names no method
    is_local: ClassVar[bool] = True  # False if encoding needs the whole image, which rules out tiles

    def prepare(self, image: Image) -> Image:
        """Check the image, and give the one that is sampled and encoded."""
        return image

    @abstractmethod
    def fit(self, sample: Sample) -> Encoder: ...

    def field_of(self, image: Image, seed: int = 0) -> Field | None:
        """Prepare, fit and encode one image; None if it has no valid pixel."""
        prepared = self.prepare(image)
        if not prepared.mask.any():
            return None
        return self.fit(draw_sample(prepared.cube, prepared.mask, self.sample_size, seed)).encode(prepared)


def encode_pixels(image: Image, channels: int, convert: Callable[[Array, Array, int], None]) -> Array:
    """Planar float32 values, 0 under the mask, from `convert(pixels, planes, first_pixel)`.

    `pixels` is always a fresh float64 (n, bands) piece of the image, so no dtype or layout compiles again.
    """
    planes = np.empty((channels, image.mask.size), np.float32)
    cube, width = image.cube, image.mask[0].size

    def encode_rows(start: int, stop: int) -> None:
        pixels = np.array(cube[start:stop], np.float64, order="C").reshape(-1, image.n_channels)
        convert(pixels, planes, start * width)
        valid = image.mask[start:stop].reshape(-1)
        if not valid.all():
            planes[:, start * width : stop * width][:, ~valid] = 0

    map_spans(encode_rows, len(cube), width * max(1, image.n_channels // 4))
    return planes.reshape(channels, *image.shape)
