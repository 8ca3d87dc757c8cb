"""The slopes of a depth map, as in Matas and Kittler's range experiment."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.field import FARTHEST, FULL_RANGE, Field
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.core.sample import Sample
from terrazzo.features.base import Columns, Encoder, Feature
from terrazzo.features.depth.description import describe_planes
from terrazzo.features.depth.input import measured

_STEEP = 0.95  # the quantile of slopes that spans half the field's range
_EDGE = 0.5  # a change of slope, as a share of that, which is a depth edge or a crease


@dataclass(frozen=True)
class Slopes(Feature):
    """(dz/dx, dz/dy) by Sobel's operator, in depth per pixel. 0 is missing.

    Parallel planes share a vector. Under perspective a plane's slopes vary, so prefer `Range` for a camera.
    """

    name = "slopes"
    is_local = False
    preferred_method = "fsd"

    def prepare(self, image: Image) -> Image:
        if image.n_channels != 1:
            raise InputError("features='slopes' needs a depth map; choose one band, or use features='range'")
        return measured(image, None)

    def fit(self, sample: Sample) -> Encoder:
        slopes = np.sort(abs(sample.runs[:, 3] - sample.runs[:, 1]), axis=None) / 2
        steep = slopes[int(_STEEP * len(slopes))] if len(slopes) else 0.0
        steep = float(steep or sample.spread[0] / FULL_RANGE or 1.0)
        return Sobel(2 * steep / FULL_RANGE, _EDGE * steep + 12 * float(sample.noise[0]))

    def region_columns(self, image: Image, partition: Partition) -> Columns:
        return describe_planes(self.prepare(image), None, partition)


@dataclass(frozen=True)
class Sobel(Encoder):
    unit: float
    edge: float

    def encode(self, image: Image) -> Field:
        depth = image.data.astype(np.float64).clip(-1e300, 1e300)
        depth = np.pad(np.where(image.mask, depth, np.nan), 1, constant_values=np.nan)
        (across, unsure_across), (down, unsure_down) = self._slope(depth), self._slope(depth.T)
        values = np.clip(np.stack([across, down.T]) / self.unit, -FARTHEST, FARTHEST)
        uncertain = image.mask & (unsure_across | unsure_down.T)
        return Field(
            np.ascontiguousarray(values * image.mask, np.float32),
            image.mask,
            np.zeros(2),
            self.unit,
            np.zeros(2),
            None if np.array_equal(uncertain, image.mask) else uncertain,
        )

    def _slope(self, depth: Array) -> tuple[Array, Array]:
        """The slope along rows, and where it is unsure. Sobel's is a weighted mean of six differences,
        and those that touch missing depth are left out."""
        differences = np.diff(depth)
        known = np.isfinite(differences)
        total, weight = _sobel_sum(np.where(known, differences, 0)), _sobel_sum(known.astype(np.int8))
        bent = abs(np.diff(differences)) > self.edge
        return total / np.maximum(weight, 1), (weight == 0) | bent[:-2] | bent[1:-1] | bent[2:]


def _sobel_sum(differences: Array) -> Array:
    pairs = differences[:, :-1] + differences[:, 1:]
    total: Array = pairs[:-2] + 2 * pairs[1:-1] + pairs[2:]
    return total
