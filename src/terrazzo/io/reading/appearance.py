"""Pictures stored otherwise than they look: palettes, inks, negatives, and rotated cameras."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.threads import map_spans
from terrazzo.io.reading.alpha import full_scale
from terrazzo.io.reading.nodata import valid_pixels
from terrazzo.io.reading.raster import Band, Block, Raster, Window, both

ORIENTATION_TAG = 274  # in TIFF and in EXIF


def through_palette(raster: Raster, palette: Array) -> Raster:
    """Look each value up in rows of red, green, blue and perhaps alpha."""

    def fetch(bands: Sequence[int], window: Window) -> Block:
        indices, mask = raster.fetch([0], window)
        mask = both(mask, valid_pixels(indices, raster.bands))
        if palette.shape[1] == 4 and not palette[:, 3].all():
            mask = both(mask, (palette[:, 3] > 0).take(indices[..., 0], mode="clip"))
        return palette[:, list(bands)].take(indices[..., 0], axis=0, mode="clip"), mask

    return replace(raster, bands=(Band(),) * 3, dtype=palette.dtype, fetch=fetch, is_colour=True)


def from_inks(raster: Raster) -> Raster:
    """Cyan, magenta, yellow and black as red, green and blue."""
    white = full_scale(raster.dtype)

    def fetch(bands: Sequence[int], window: Window) -> Block:
        inks, mask = raster.fetch(range(4), window)
        light = np.empty((*inks.shape[:-1], len(bands)), inks.dtype)

        def convert(start: int, stop: int) -> None:
            unblackened = 1 - inks[start:stop, ..., 3] / np.float32(white)
            for position, band in enumerate(bands):
                plane = (white - inks[start:stop, ..., band]) * unblackened
                light[start:stop, ..., position] = plane if white == 1 else plane.round()

        map_spans(convert, len(inks), inks[0].size // 8 + 1)
        return light, mask

    return replace(raster, bands=(Band(),) * 3, fetch=fetch, is_colour=True)


def converted(raster: Raster, convert: Callable[[Array], Array]) -> Raster:
    """Apply a function to every value, keeping the dtype."""

    def fetch(bands: Sequence[int], window: Window) -> Block:
        cube, mask = raster.fetch(bands, window)
        return convert(cube), mask

    return replace(raster, fetch=fetch)


def upright(raster: Raster, orientation: object) -> Raster:
    """Turn and mirror a picture as its orientation tag, 1 to 8, says."""
    if orientation not in range(2, 9):
        return raster
    swaps = orientation in (5, 6, 7, 8)
    # Whether the stored rows, and the stored columns, run backwards.
    mirrors = (orientation in (3, 4, 6, 7), orientation in (2, 3, 7, 8))
    row_axis = len(raster.shape) - 2

    def turn(array: Array) -> Array:
        array = np.flip(array, tuple(row_axis + axis for axis in (0, 1) if mirrors[axis]))
        return array.swapaxes(row_axis, row_axis + 1) if swaps else array

    def fetch(bands: Sequence[int], window: Window) -> Block:
        rows, columns = (
            slice(length - span.stop, length - span.start) if mirror else span
            for span, length, mirror in zip(
                window[::-1] if swaps else window, raster.shape[-2:], mirrors, strict=True
            )
        )
        cube, mask = raster.fetch(bands, (rows, columns))
        return turn(cube), None if mask is None else turn(mask)

    if not swaps:
        return replace(raster, fetch=fetch)
    spacing = raster.spacing and (*raster.spacing[:-2], *raster.spacing[:-3:-1])
    return replace(raster, fetch=fetch, shape=(*raster.shape[:-2], *raster.shape[:-3:-1]), spacing=spacing)
