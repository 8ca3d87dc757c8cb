"""Features that take the values as they are: grey, raw, and the user's own function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.image import Image
from terrazzo.core.limits import check_bands
from terrazzo.core.sample import Sample
from terrazzo.features.affine import Affine
from terrazzo.features.base import Encoder, Feature

_LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601


def grey_weights(channels: int) -> Array:
    return np.array(_LUMA if channels == 3 else [1 / channels] * channels)


@dataclass(frozen=True)
class Grey(Feature):
    """Brightness: the one channel, the luma of three, or the mean of any other number."""

    name = "grey"

    def fit(self, sample: Sample) -> Encoder:
        channels = sample.pixels.shape[1]
        if channels == 1:
            return Affine.spanning(sample)
        return Affine.spanning(sample, grey_weights(channels)[None])


@dataclass(frozen=True)
class Raw(Feature):
    """The values as they are, all channels in the same unit.

    Args:
        periods: for each channel, 0, or the period of an angle, such as 360 for a hue in degrees.
    """

    name = "raw"
    periods: Sequence[float] | None = None

    def fit(self, sample: Sample) -> Encoder:
        if self.periods is None:
            return Affine.spanning(sample)
        try:
            periods = np.array(self.periods, np.float64, ndmin=1)
        except (TypeError, ValueError):
            periods = np.empty(0)
        channels = sample.pixels.shape[1]
        if periods.shape != (channels,) or not (np.isfinite(periods) & (periods >= 0)).all():
            raise InputError(f"periods={self.periods!r} must give {channels} number(s), each 0 or positive")
        return Affine.spanning(sample, periods=periods)


@dataclass(frozen=True)
class Custom(Feature):
    """The user's own feature.

    Args:
        function: takes a float64 copy of the image's data and returns one value, or one vector
            (channels last), per pixel. Pixels where it returns NaN or infinity become no data.
        periods: as for `Raw`.
    """

    name = "custom"
    is_local = False  # the function may look at any pixel
    function: Callable[[Array], ArrayLike]
    periods: Sequence[float] | None = None

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"function={self.function!r} cannot be called; give a function of an array")

    def prepare(self, image: Image) -> Image:
        data = np.array(image.data, np.float64)
        if image.mask.any() and not image.mask.all():
            # A function that looks at neighbours must not see what lies under the mask.
            data[~image.mask] = data[image.mask].mean(axis=0)
        result = np.asanyarray(self.function(data))
        if image.shape not in (result.shape, result.shape[:-1]):
            raise InputError(
                f"the feature function returned shape {result.shape}; it must return {image.shape}, "
                "with or without a last axis of channels"
            )
        return Image(result, image.mask, channel_axis=None if result.shape == image.shape else -1)

    def fit(self, sample: Sample) -> Encoder:
        check_bands(sample.pixels.shape[1])
        return Raw(self.periods).fit(sample)
