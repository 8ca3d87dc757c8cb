"""Which bands of an image to show, and how brightly."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.image import Image
from terrazzo.core.sample import sample_places
from terrazzo.core.threads import map_spans

_PRIMARIES = {"red": 640.0, "green": 550.0, "blue": 465.0}  # nanometres
_NEAR_ENOUGH = 40.0
SAMPLE_SIZE = 30_000


def shown_bands(image: Image) -> list[int]:
    """The one band to show as grey, or the three to show as red, green and blue."""
    if image.is_colour or image.n_channels == 1:
        return list(range(image.n_channels))
    names = [name.casefold() for name in image.band_names or ()]
    if all(primary in names for primary in _PRIMARIES):
        return [names.index(primary) for primary in _PRIMARIES]
    order = np.arange(image.n_channels)
    if image.wavelengths is not None:
        distance = abs(image.wavelengths[:, None] - list(_PRIMARIES.values()))
        if (distance.min(axis=0) <= _NEAR_ENOUGH).all():
            return [int(band) for band in distance.argmin(axis=0)]
        order = np.argsort(image.wavelengths)
    # The middle of each third: the first and last bands of a spectrometer are its noisiest.
    return [int(order[image.n_channels * sixths // 6]) for sixths in (5, 3, 1)]


def to_rgb(values: Array, valid: Mask, is_colour: bool, sample: Array | None = None) -> Array:
    """Turn (rows, columns, 1 or 3) values into uint8 colours, black where not valid.

    The range shown is that of `sample`, which has a row for each pixel; by default, of the values.
    """
    is_as_stored = is_colour and values.dtype == np.uint8
    rgb = np.array(values, order="C") if is_as_stored else np.zeros((*valid.shape, 3), np.uint8)
    if not is_as_stored and valid.any():
        if sample is None:
            sample = values[np.unravel_index(sample_places(valid, SAMPLE_SIZE), valid.shape)].astype(float)
        # Colours share one range, which keeps their hues; other bands are stretched one by one.
        ranges = [(min(sample.min(), 0), _range(sample)[1])] * 3 if is_colour else map(_range, sample.T)
        stretches = [_stretch(values.dtype, *limits) for limits in ranges]

        def paint(start: int, stop: int) -> None:
            planes = [stretch(values[start:stop, :, band]) for band, stretch in enumerate(stretches)]
            for channel, plane in enumerate(planes * (3 // len(planes))):
                rgb[start:stop, :, channel] = plane

        map_spans(paint, len(valid), valid.shape[1] // 2 + 1)
    if not valid.all():
        for channel in range(3):
            rgb[..., channel] *= valid
    return rgb


def _stretch(dtype: np.dtype[Any], low: float, high: float) -> Callable[[Array], Array]:
    """The function that takes `low` to 0 and `high` to 255: a table, for a type of few values."""

    def stretched(plane: Array) -> Array:
        if high <= low:
            return np.full(plane.shape, 128, np.uint8)
        with np.errstate(all="ignore"):  # anything may lie under the mask
            return np.asarray(
                np.rint((plane.astype(float).clip(low, high) - low) / (high - low) * 255), np.uint8
            )

    if dtype not in (np.uint8, np.uint16):
        return stretched
    return functools.partial(stretched(np.arange(256**dtype.itemsize)).take, mode="clip")


def _range(sample: Array) -> tuple[float, float]:
    low, high = np.percentile(sample, [0.5, 99.5])
    return (low, high) if high > low else (sample.min(), sample.max())
