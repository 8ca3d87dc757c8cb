"""Finding the values that a file declares missing."""

from collections.abc import Sequence

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.image import in_every_channel
from terrazzo.core.threads import map_spans
from terrazzo.io.reading.raster import Band


def has_nodata(bands: Sequence[Band]) -> bool:
    return any(band.nodata for band in bands)


def is_nodata(cube: Array, bands: Sequence[Band]) -> Mask:
    """Which values, of any array whose last axis is `bands`, are their band's nodata."""
    if all(band.nodata == bands[0].nodata for band in bands):
        return _among(cube, bands[0].nodata)
    planes = [_among(cube[..., position], band.nodata) for position, band in enumerate(bands)]
    return np.moveaxis(np.array(planes), 0, -1)


def valid_pixels(cube: Array, bands: Sequence[Band]) -> Mask | None:
    """The pixels that no band declares missing; None if no band has a nodata value."""
    if not has_nodata(bands):
        return None
    valid = np.ones(cube.shape[:-1], bool)

    def mark(start: int, stop: int) -> None:
        missing = is_nodata(cube[start:stop], bands)
        if missing.any():
            valid[start:stop] = in_every_channel(np.logical_not(missing, out=missing))

    map_spans(mark, len(cube), cube[0].size // 32 + 1)
    return valid


def empty_bands(cube: Array, bands: Sequence[Band]) -> list[int]:
    """The positions of the bands in which every value is nodata, NaN or infinite."""
    if len(bands) == 1 or not (cube.dtype.kind == "f" or has_nodata(bands)):
        return []
    sample = cube[tuple(slice(None, None, length // 8 + 1) for length in cube.shape[:-1])]
    suspects = np.flatnonzero(is_missing(sample, bands).reshape(-1, len(bands)).all(axis=0)).tolist()
    return [
        position for position in suspects if is_missing(cube[..., position, None], [bands[position]]).all()
    ]


def is_missing(cube: Array, bands: Sequence[Band]) -> Mask:
    return is_nodata(cube, bands) | ~np.isfinite(cube)


def _among(values: Array, nodata: tuple[float, ...]) -> Mask:
    if not nodata:
        return np.zeros_like(values, bool)
    found = _equals(values, nodata[0])
    for other in nodata[1:]:
        found |= _equals(values, other)
    return found


def _equals(values: Array, nodata: float) -> Mask:
    found: Mask
    if values.dtype.kind != "f":
        found = values == (int(nodata) if float(nodata).is_integer() else nodata)
    elif abs(nodata) > 1e30:
        # Headers round the largest float to a few digits, so it never compares equal.
        limit = min(abs(nodata), float(np.finfo(values.dtype).max)) * (1 - 1e-4)
        found = values >= limit if nodata > 0 else values <= -limit
    else:
        found = values == values.dtype.type(nodata)
    return found
