"""The encoder of features that are weighted sums of the channels."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.field import FARTHEST, FULL_RANGE, Field
from terrazzo.core.image import Image
from terrazzo.core.jit import inline, step
from terrazzo.core.sample import Sample
from terrazzo.features.base import Encoder, encode_pixels


@dataclass(frozen=True, eq=False)
class Affine(Encoder):
    """`weights @ (pixel - offset) / unit`; with no rows of weights, each channel stands for itself."""

    offset: Array
    weights: Array
    unit: float
    periods: Array

    @classmethod
    def spanning(cls, sample: Sample, weights: Array | None = None, periods: Array | None = None) -> "Affine":
        """The encoder under which the sample's widest output spans the full range."""
        offset = sample.quantile(0.5).copy()
        outputs = sample if weights is None else Sample((sample.pixels - offset) @ weights.T, sample.runs)
        if periods is None:
            periods = np.zeros(len(outputs.spread))
        unit = float(np.where(periods > 0, periods, outputs.spread).max()) / FULL_RANGE
        return cls(offset, np.empty((0, len(offset))) if weights is None else weights, unit or 1.0, periods)

    def encode(self, image: Image) -> Field:
        def convert(pixels: Array, planes: Array, first: int) -> None:
            _transform(pixels, self.offset, self.weights, 1 / self.unit, planes, first)

        values = encode_pixels(image, len(self.periods), convert)
        origin = self.weights @ self.offset if len(self.weights) else self.offset
        return Field(values, image.mask, origin, self.unit, self.periods / self.unit)


@step
def _transform(pixels: Array, offset: Array, weights: Array, gain: float, planes: Array, first: int) -> None:
    flat = pixels.reshape(-1)
    for channel in range(len(planes)):
        plane = planes[channel, first : first + len(pixels)]
        if len(offset) == 3:  # the same, but a stride that is known in advance can be vectorised
            _fill(flat, 3, offset, weights, channel, gain, plane)
        else:
            _fill(flat, len(offset), offset, weights, channel, gain, plane)


@inline
def _fill(
    flat: Array, bands: int, offset: Array, weights: Array, channel: int, gain: float, out: Array
) -> None:
    if len(weights) == 0:
        values, middle = flat[channel:], offset[channel]
        for i in range(len(out)):
            out[i] = max(-FARTHEST, min((values[np.uint64(bands * i)] - middle) * gain, FARTHEST))
        return
    own = weights[channel]
    for i in range(len(out)):
        total = 0.0
        for band in range(bands):
            total += (flat[np.uint64(bands * i + band)] - offset[band]) * own[band]
        out[i] = max(-FARTHEST, min(total * gain, FARTHEST))
