"""A field's vectors as points between which plain distance is meaningful."""

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.field import Field
from terrazzo.core.sample import Sample, draw_sample, sample_places
from terrazzo.core.threads import map_spans


def planes_of(field: Field) -> Array:
    """The values, with each angle as a point on a circle whose length is its period.

    Cosines take the angles' places, and sines follow the last channel.
    """
    angles = np.flatnonzero(field.periods)
    if not len(angles):
        return field.values
    planes = np.empty((len(field.values) + len(angles), *field.mask.shape), np.float32)

    def fill(start: int, stop: int) -> None:
        rows = planes[:, start:stop]
        rows[: len(field.values)] = field.values[:, start:stop]
        for sine, cosine in enumerate(angles, len(field.values)):
            period, radius = (np.float32(field.periods[cosine] / part) for part in (1, 2 * np.pi))
            turns = rows[cosine] / period
            turned = (turns - np.floor(turns)) * np.float32(2 * np.pi)  # `np.mod` takes ten times as long
            rows[cosine], rows[sine] = radius * np.cos(turned), radius * np.sin(turned)

    map_spans(fill, len(field.mask), field.mask[0].size)
    return planes


def values_of(planes: Array, periods: Array) -> Array:
    """The inverse of `planes_of`, for points on or off the circles."""
    values = planes[: len(periods)]
    for sine, cosine in enumerate(np.flatnonzero(periods), len(periods)):
        values[cosine] = np.arctan2(planes[sine], planes[cosine]) / (2 * np.pi) % 1 * periods[cosine]
    return values


def sample_of(planes: Array, mask: Mask, seed: int) -> Sample:
    return draw_sample(np.moveaxis(planes, 0, -1), mask, seed=seed)


def sample_points(planes: Array, mask: Mask, size: int, seed: int) -> Array:
    """(channels, at most `size`) points spread over the mask."""
    return planes.reshape(len(planes), -1).take(sample_places(mask, size, seed), axis=1)
