"""A vector per pixel: what a feature hands to a method."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.sample import Sample, draw_sample

FULL_RANGE = 100.0  # as from black to white in L*
FARTHEST = 1000 * FULL_RANGE  # outliers beyond this are all alike, and their squares stay far from overflow


@dataclass(frozen=True, eq=False)
class Field:
    """Feature vectors, scaled so that the data spans about `FULL_RANGE`.

    Attributes:
        values: float32, (channels, *shape), 0 where `mask` is False.
        origin, unit: `origin + unit * values` is in the feature's own units, which options are given in.
        periods: per channel, after what distance an angle repeats; 0 for other channels.
        uncertain: valid pixels whose vector is too unreliable to vote; their context labels them.
        ranked: whether later channels matter less, so that a method may drop them.
        emphasis: per channel, how much a difference in it says about a boundary; None if all say alike.
        is_view: True for a photo, where more pixels mean more detail of the same things.
        is_map: True for a satellite or spectral scene, where they mean more things, each few pixels across.
        is_mosaic: True for many images side by side, which share no light.
        spacing: the size of a pixel along each spatial axis, or None.
        resolution: the least difference between vectors that means something, if the feature knows; else 0.
        noise: the deviation of each channel's noise, if the feature knows it better than a sample would.
    """

    values: Array
    mask: Mask
    origin: Array
    unit: float
    periods: Array
    uncertain: Mask | None = None
    ranked: bool = False
    emphasis: tuple[float, ...] | None = None
    is_view: bool = False
    is_map: bool = False
    spacing: tuple[float, ...] | None = None
    resolution: float = 0.0
    noise: float | None = None
    is_mosaic: bool = False

    @property
    def voters(self) -> Mask:
        """The valid pixels that are not uncertain."""
        return self.mask if self.uncertain is None else self.mask & ~self.uncertain

    def leading(self, count: int) -> "Field":
        """The first `count` channels if the channels are ranked, else all."""
        if not self.ranked:
            return self
        kept = slice(count)
        return replace(self, values=self.values[kept], origin=self.origin[kept], periods=self.periods[kept])

    def thinned(self, stride: int) -> "Field":
        """Every so many pixels along each axis."""
        every: Any = (..., *[slice(None, None, stride)] * self.mask.ndim)
        values, mask = np.ascontiguousarray(self.values[every]), np.ascontiguousarray(self.mask[every])
        uncertain = None if self.uncertain is None else np.ascontiguousarray(self.uncertain[every])
        return replace(self, values=values, mask=mask, uncertain=uncertain)

    def sample(self, seed: int, size: int = 2048) -> Sample:
        sample = draw_sample(np.moveaxis(self.values, 0, -1), self.voters, size, seed)
        return replace(sample, known_noise=self.noise)
