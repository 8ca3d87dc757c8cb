"""What fitting a model takes from one image. It is the same whether the image is in memory or in tiles."""

import math
from dataclasses import dataclass

import numpy as np

from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.core.sample import Sample, draw_sample
from terrazzo.core.threads import worker_count
from terrazzo.features.base import Encoder, Feature
from terrazzo.features.setting import in_setting
from terrazzo.sensor import Sensor
from terrazzo.tiled.fields import Fields, survey_of
from terrazzo.tiled.inputs.sensors import matched
from terrazzo.tiled.inputs.source import Source
from terrazzo.tiled.runner import Runner

_VIEW_PIXELS = 400 * 400  # the most that are taken of a photo


@dataclass(frozen=True, eq=False)
class _InMemory:
    image: Image
    prepared: Image
    seed: int

    def sample(self, size: int) -> Sample | None:
        """None, here and below, if no pixel is valid."""
        cube, mask = self.prepared.cube, self.prepared.mask
        return draw_sample(cube, mask, size, self.seed) if mask.any() else None

    def thinned(self, encoder: Encoder, most: int) -> Field | None:
        """Every so many pixels, which keeps the classes' distributions as they are."""
        if not self.prepared.mask.any():
            return None
        field = in_setting(encoder.encode(self.prepared), self.image)
        return field.thinned(_stride(field, int(np.count_nonzero(field.mask)), most))


@dataclass(frozen=True, eq=False)
class _InTiles:
    source: Source
    feature: Feature
    seed: int
    runner: Runner

    def sample(self, size: int) -> Sample | None:
        drawn = survey_of(self.source, self.feature, self.seed, self.runner).sample(size)
        return drawn.sample if drawn else None

    def thinned(self, encoder: Encoder, most: int) -> Field | None:
        if (fields := Fields.fit(self.source, self.feature, self.seed, self.runner, encoder)) is None:
            return None
        return fields.encoding.thinned(_stride(fields.example, fields.n_valid, most), self.runner)


Example = _InMemory | _InTiles


def example_of(image: Image | Source, sensor: Sensor, feature: Feature, seed: int) -> Example:
    if isinstance(image, Source) and feature.is_local:
        runner = Runner(worker_count())
        return _InTiles(matched(image, sensor, runner), feature, seed, runner)
    whole = sensor.matched(image.whole() if isinstance(image, Source) else image)
    return _InMemory(whole, feature.prepare(whole), seed)


def _stride(field: Field, n_valid: int, most: int) -> int:
    most = min(most, _VIEW_PIXELS) if field.is_view else most
    return max(1, math.ceil((n_valid / most) ** (1 / field.mask.ndim)))
