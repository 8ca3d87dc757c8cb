"""Reading a part of an image, and keeping its place on the ground or in a scanner."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from terrazzo.core.errors import InputError
from terrazzo.core.image import Georeference, Orientation
from terrazzo.io.reading.raster import Raster, Window

Crop = Sequence[int]


def choose_window(raster: Raster, crop: Crop | None) -> Window:
    """The window of (column, row, width, height)."""
    if crop is None:
        return raster.whole
    if not (isinstance(crop, Sequence) and len(crop) == 4 and all(isinstance(n, Integral) for n in crop)):
        raise InputError(
            f"crop={crop!r} is not a rectangle; give four whole numbers: column, row, width, height"
        )
    column, row, width, height = map(int, crop)
    rows, columns = raster.shape[-2:]
    if not (0 <= column < column + width <= columns and 0 <= row < row + height <= rows):
        raise InputError(
            f"the crop {column},{row},{width},{height} is not inside {raster.name}; "
            f"give column, row, width and height within {columns} columns and {rows} rows"
        )
    return slice(row, row + height), slice(column, column + width)


def georeference_of(raster: Raster, window: Window) -> Georeference | None:
    """Where a window lies on the ground."""
    place, row, column = raster.georeference, window[0].start, window[1].start
    if place is None or row == column == 0:
        return place
    transform = place.transform
    if transform:
        a, b, c, d, e, f = transform
        transform = (a, b, c + a * column + b * row, d, e, f + d * column + e * row)
    shifts = {"LINE_OFF": row, "SAMP_OFF": column}
    return Georeference(
        place.crs,
        transform,
        tuple((r - row, c - column, x, y, z) for r, c, x, y, z in place.control_points),
        tuple(
            (key, repr(float(value.split()[0]) - shifts[key]) if key in shifts else value)
            for key, value in place.rpcs
        ),
    )


def orientation_of(raster: Raster, window: Window) -> Orientation | None:
    """Where a window lies in the scanner."""
    if raster.orientation is None:
        return None
    shift, row_axis = np.eye(4), len(raster.shape) - 2
    shift[row_axis : row_axis + 2, 3] = window[0].start, window[1].start
    return raster.orientation.of_part(shift)
