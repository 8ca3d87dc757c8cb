"""Transparency: an alpha band is a mask, unless it is plainly a measurement."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from terrazzo.io.reading.raster import Block, Raster, Window, as_index, both


def masked_by(raster: Raster, alpha: int, *, is_premultiplied: bool = False) -> Raster:
    """Take a band out and make no data of the pixels where it is 0."""
    others = [index for index in range(len(raster.bands)) if index != alpha]

    def fetch(bands: Sequence[int], window: Window) -> Block:
        cube, mask = raster.fetch([*(others[band] for band in bands), alpha], window)
        colours, opacity = cube[..., as_index(range(len(bands)))], cube[..., -1]
        visible = opacity > 0
        if is_premultiplied:
            opaque = full_scale(cube.dtype)
            straight = colours * (opaque / np.where(visible, opacity, opaque).astype(np.float32))[..., None]
            colours = (straight if opaque == 1 else straight.round().clip(0, opaque)).astype(cube.dtype)
        return colours, both(mask, visible)

    return replace(raster, bands=tuple(raster.bands[index] for index in others), fetch=fetch)


def masked_unless_measured(raster: Raster, alpha: int, *, is_premultiplied: bool = False) -> Raster:
    """Like `masked_by`, but keep the band as data if it holds continuous values.

    Programs tag the fourth band of any raster as alpha by default, and that is usually near-infrared.
    """
    if not _is_continuous(raster, alpha):
        return masked_by(raster, alpha, is_premultiplied=is_premultiplied)
    note = f"band {alpha + 1} is tagged alpha but holds continuous values; kept it as data (near-infrared?)"
    return replace(raster, is_colour=False, notes=(*raster.notes, note))


def full_scale(dtype: np.dtype[np.generic]) -> int:
    """The value of white, or of an opaque pixel."""
    return int(np.iinfo(dtype.name).max) if dtype.kind in "iu" else 1


def _is_continuous(raster: Raster, band: int) -> bool:
    """Whether most visible pixels are partly transparent, and not all to the same degree."""
    windows = [raster.whole] if raster.decoded_bytes else _sample_windows(raster)
    values = np.concatenate([raster.fetch([band], window)[0].ravel() for window in windows])
    if not values.any() and len(windows) > 1:  # a narrow strip of data: look along whole rows
        rows = np.unique(np.linspace(0, raster.shape[-2] - 1, 64).astype(int)).tolist()
        lines = [(slice(row, row + 1), raster.whole[1]) for row in rows]
        values = np.concatenate([raster.fetch([band], line)[0].ravel() for line in lines])
    values = values[:: len(values) // 100_000 + 1]
    visible = values[values > 0]
    partial = visible[~np.isin(visible, (1, 255, 65535, full_scale(raster.dtype)))]
    return bool(2 * len(partial) > len(visible) and partial.min() < partial.max())


def _sample_windows(raster: Raster) -> list[Window]:
    def spread(length: int) -> list[slice]:
        if length <= 256:
            return [slice(0, length)]
        return [slice(length * part // 8 - 16, length * part // 8 + 16) for part in (1, 3, 5, 7)]

    return [(rows, columns) for rows in spread(raster.shape[-2]) for columns in spread(raster.shape[-1])]
