"""What every feature has in common.

A feature is a frozen settings object. `fit` learns from a sample what it needs of the whole image, and
gives an encoder, which then works pixel by pixel.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.core.jit import step
from terrazzo.core.partition import Partition
from terrazzo.core.sample import Sample, draw_sample
from terrazzo.core.threads import map_spans

Columns = dict[str, Array]


class Encoder(ABC):
    """A fitted feature: a frozen dataclass of numbers and arrays, which a model file can hold."""

    @abstractmethod
    def encode(self, image: Image) -> Field: ...


class Feature(ABC):
    name: ClassVar[str]
    sample_size: ClassVar[int] = 2048
    preferred_method: ClassVar[str | None] = None  # used where the user names no method
    is_local: ClassVar[bool] = True  # False if encoding needs the whole image, which rules out tiles

    def at_scale(self, scale: float) -> Self:
        """This feature under the user's `scale`. Only one that smooths over neighbourhoods changes."""
        return self

    def prepare(self, image: Image) -> Image:
        """Check the image, and give the one that is sampled and encoded."""
        return image

    @abstractmethod
    def fit(self, sample: Sample) -> Encoder: ...

    def fit_to(self, prepared: Image, seed: int) -> Encoder:
        """Fit to a sample of one prepared image, which must have a valid pixel."""
        return self.fit(draw_sample(prepared.cube, prepared.mask, self.sample_size, seed))

    def field_of(self, image: Image, seed: int = 0) -> Field | None:
        """Prepare, fit and encode one image; None if it has no valid pixel."""
        prepared = self.prepare(image)
        if not prepared.mask.any():
            return None
        return self.fit_to(prepared, seed).encode(prepared)

    def titled(self, image: Image) -> Image:
        """The image that a result keeps: this one, with its bands named if only the feature knows them."""
        return image

    def region_columns(self, image: Image, partition: Partition) -> Columns:
        """What this feature adds to the table of regions."""
        return {}

    def class_columns(self, image: Image, partition: Partition) -> Columns:
        """What this feature adds to the table of the classes that occur."""
        return {}


def painted(labels: Labels, vectors: Array) -> Array:
    """Planar float32 values that hold row `label` of `vectors` at each pixel, and 0 at label 0."""
    table = np.zeros(vectors.shape[::-1], np.float32)
    table[:, 1:] = vectors[1:].T
    planes = np.empty((len(table), labels.size), np.float32)
    map_spans(_paint, labels.size, 1, labels.reshape(-1), table, planes)
    return planes.reshape(len(table), *labels.shape)


@step
def _paint(labels: Labels, table: Array, planes: Array, start: int, stop: int) -> None:
    while start < stop:  # run by run, since filling is faster than looking up each pixel
        label, end = labels[start], start + 1
        while end < stop and labels[np.uint64(end)] == label:
            end += 1
        for channel in range(len(table)):
            run, value = planes[channel][start:end], table[channel, label]
            for pixel in range(len(run)):
                run[pixel] = value
        start = end


def encode_pixels(image: Image, channels: int, convert: Callable[[Array, Array, int], None]) -> Array:
    """Planar float32 values, 0 under the mask, from `convert(pixels, planes, first_pixel)`.

    `pixels` is always a fresh float64 (n, bands) piece of the image, so no dtype or layout compiles again.
    """
    planes = np.empty((channels, image.mask.size), np.float32)
    cube, width = image.cube, image.mask[0].size

    def encode_rows(start: int, stop: int) -> None:
        valid = image.mask[start:stop].reshape(-1)
        if valid.any():
            pixels = np.array(cube[start:stop], np.float64, order="C").reshape(-1, image.n_channels)
            convert(pixels, planes, start * width)
        if not valid.all():
            # Clearing the bits is far quicker than choosing, and clears NaN too.
            planes.view(np.int32)[:, start * width : stop * width] &= -valid.astype(np.int32)

    map_spans(encode_rows, len(cube), width * max(1, image.n_channels // 4))
    return planes.reshape(channels, *image.shape)
