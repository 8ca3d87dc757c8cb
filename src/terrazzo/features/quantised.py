"""Mean-shift quantisation: any feature, flattened within regions and sharp between them."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from terrazzo.clustering.mean_shift import Shift, choose_range_radius
from terrazzo.clustering.points import planes_of, values_of
from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.core.sample import Sample
from terrazzo.features.base import Encoder, Feature

_NOISE_LEFT = 0.5  # in blotches, which the differences between next neighbours no longer show


@dataclass(frozen=True)
class Quantised(Shift, Feature):
    """Another feature after mean-shift filtering. See `Shift` for the other settings.

    Args:
        feature: anything that the `features` option takes. Choosing the feature replaces it by its object.
    """

    feature: Any = "auto"

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"quantised {getattr(self.feature, 'name', self.feature)}"

    @property
    def sample_size(self) -> int:  # type: ignore[override]
        return int(self.feature.sample_size)

    @property
    def is_local(self) -> bool:  # type: ignore[override]
        return bool(self.feature.is_local)

    def prepare(self, image: Image) -> Image:
        prepared: Image = self.feature.prepare(image)
        return prepared

    def titled(self, image: Image) -> Image:
        titled: Image = self.feature.titled(image)
        return titled

    def fit(self, sample: Sample) -> Encoder:
        inner: Encoder = self.feature.fit(sample)
        pixels = inner.encode(Image(sample.pixels[None], channel_axis=-1))
        points = planes_of(pixels)[:, 0].T.astype(np.float64)
        runs = np.empty((0, sample.runs.shape[1], points.shape[1]))
        if len(sample.runs):
            planes = planes_of(inner.encode(Image(sample.runs, channel_axis=-1)))
            runs = np.ascontiguousarray(np.moveaxis(planes, 0, -1), np.float64)
        encoded = Sample(points, runs)
        radius = self.range_radius or pixels.unit * choose_range_radius(encoded)
        noise = _NOISE_LEFT * float(encoded.noise.max())
        return Filtered(inner, self.spatial_radius or 0.0, radius, self.iterations, noise)


@dataclass(frozen=True, eq=False)
class Filtered(Encoder):
    """A spatial radius of 0 stands for the default, which depends on the number of axes."""

    inner: Encoder
    spatial_radius: float
    range_radius: float
    iterations: int
    noise: float | None = None

    @property
    def reach(self) -> int:
        """How far from a pixel of a flat image its window can ever look."""
        return (self.iterations + 1) * math.ceil(self._shift.reach(2))

    @property
    def _shift(self) -> Shift:
        return Shift(spatial_radius=self.spatial_radius or None, iterations=self.iterations)

    def encode(self, image: Image) -> Field:
        return self.filtered(self.inner.encode(image))

    def filtered(self, field: Field) -> Field:
        modes = self._shift.filter(planes_of(field), field.mask, self.range_radius / field.unit)
        return dataclasses.replace(field, values=values_of(modes, field.periods), noise=self.noise)
