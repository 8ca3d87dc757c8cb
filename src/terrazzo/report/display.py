"""Which bands of an image to show, and how brightly."""

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.image import Image

_PRIMARIES = {"red": 640.0, "green": 550.0, "blue": 465.0}  # nanometres
_NEAR_ENOUGH = 40.0
SAMPLE_SIZE = 100_000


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
    rgb = np.zeros((*valid.shape, 3), np.uint8)
    if is_colour and values.dtype == np.uint8:
        np.multiply(values, valid[..., None], out=rgb)
    elif valid.any():
        if sample is None:
            places = np.flatnonzero(valid)
            sample = values.reshape(valid.size, -1)[places[:: len(places) // SAMPLE_SIZE + 1]].astype(float)
        for band in range(values.shape[-1]):
            # Colours share one range, which keeps their hues; other bands are stretched one by one.
            low, high = (min(sample.min(), 0), _range(sample)[1]) if is_colour else _range(sample[:, band])
            plane = np.where(valid, values[..., band].astype(float), low).clip(low, high)
            rgb[..., band] = np.rint((plane - low) / (high - low) * 255) if high > low else 128 * valid
        if values.shape[-1] == 1:
            rgb[..., 1:] = rgb[..., :1]
    return rgb


def _range(sample: Array) -> tuple[float, float]:
    low, high = np.percentile(sample, [0.5, 99.5])
    return (low, high) if high > low else (sample.min(), sample.max())
