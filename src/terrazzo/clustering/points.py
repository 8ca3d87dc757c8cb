"""A field's vectors as points between which plain distance is meaningful."""

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.field import FULL_RANGE, Field
from terrazzo.core.sample import Sample, draw_sample, sample_places
from terrazzo.core.threads import map_spans

FAR = 2 * FULL_RANGE  # beyond this lie outliers, and objects too rare to have set the range


def planes_of(field: Field) -> Array:
    return on_circles(field.values, field.periods)


def on_circles(values: Array, periods: Array) -> Array:
    """Planar values, with each angle as a point on a circle whose length is its period.

    Cosines take the angles' places, and sines follow the last channel.
    """
    angles = np.flatnonzero(periods)
    if not len(angles):
        return values
    flat = values.reshape(len(values), values[0].size)
    planes = np.empty((len(values) + len(angles), flat.shape[1]), np.float32)

    def fill(start: int, stop: int) -> None:
        part = planes[:, start:stop]
        part[: len(values)] = flat[:, start:stop]
        for sine, cosine in enumerate(angles, len(values)):
            turns, radius = (
                part[cosine] / np.float32(periods[cosine]),
                np.float32(periods[cosine] / (2 * np.pi)),
            )
            turned = (turns - np.floor(turns)) * np.float32(2 * np.pi)  # `np.mod` takes ten times as long
            part[cosine], part[sine] = radius * np.cos(turned), radius * np.sin(turned)

    map_spans(fill, flat.shape[1], 1)
    return planes.reshape(len(planes), *values.shape[1:])


def points_of(field: Field) -> Array:
    """The same as (channels, pixels)."""
    return planes_of(field).reshape(-1, field.mask.size)


def values_of(planes: Array, periods: Array) -> Array:
    """The inverse of `planes_of`, for points on or off the circles."""
    values = planes[: len(periods)]
    for sine, cosine in enumerate(np.flatnonzero(periods), len(periods)):
        values[cosine] = np.arctan2(planes[sine], planes[cosine]) / (2 * np.pi) % 1 * periods[cosine]
    return values


def drawn_in(values: Array, slope: float = FULL_RANGE) -> Array:
    """Values with the far ones on a log scale, so that a hot pixel does not outweigh a whole region."""
    flat = values.reshape(-1)

    def has_far(start: int, stop: int) -> bool:
        return bool(abs(flat[16 * start : 16 * stop]).max(initial=0) > FAR)

    if not any(map_spans(has_far, flat.size // 16 + 1, 1)):
        return values
    near, is_far = values.copy(), abs(values) > FAR
    near[is_far] = np.copysign(FAR + slope * np.log1p((abs(near[is_far]) - FAR) / slope), near[is_far])
    return near


def sample_of(planes: Array, mask: Mask, seed: int) -> Sample:
    return draw_sample(np.moveaxis(planes, 0, -1), mask, seed=seed)


def sample_points(planes: Array, mask: Mask, size: int, seed: int) -> Array:
    """(channels, at most `size`) points spread over the mask."""
    return planes.reshape(len(planes), -1).take(sample_places(mask, size, seed), axis=1)
