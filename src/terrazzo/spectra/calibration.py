"""Counts to reflectance, (counts - dark) / (white - dark), on a detector and a lamp that have faults."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.errors import InputError

_REACH = 4  # columns; a pixel further than this from a live one is no data, since a copy would be invented
_DEAD_SHARE = 0.2  # of the neighbours' response
_UNLIT_SHARE = 0.02  # of the band's typical response; far below any vignetting
_DIM_SHARE = 0.1  # of the brightest band's response
_WEAK_SIGNAL_TO_NOISE = 6


@dataclass(frozen=True)
class Calibration:
    """Calibrated float32 values, NaN where there is no data, and the faults that were found.

    Attributes:
        dead_columns: columns copied from the nearest live one.
        n_dead_elements: how many other detector elements were copied from the nearest live one.
        unlit_columns: columns with pixels too far from any live one, which became NaN.
        weak_bands: bands in which the white reference is lost in noise.
    """

    values: Array
    dead_columns: Array
    n_dead_elements: int
    unlit_columns: Array
    weak_bands: Array


def calibrate(
    counts: Array,
    white: Array | None,
    dark: Array | None,
    *,
    overwrite: bool = False,
    stuck: Mask | None = None,
) -> Calibration:
    """Reflectance; or, without `white`, counts above the dark level.

    All arrays are (lines, columns, bands), with NaN for no data. A reference with another number of lines
    than `counts` is averaged per column, as befits a line scanner. `overwrite` lets float32 `counts` be
    used for the result. For some lines of a longer scan, `stuck` has the `stuck_columns` of all.
    """
    stuck = stuck_columns(counts) if stuck is None else stuck
    values = counts.astype(np.float32, copy=not overwrite)
    floor = np.zeros((1, 1, 1), np.float32) if dark is None else _aligned(dark, counts)
    values -= floor
    response = np.isfinite(floor).astype(np.float32) if white is None else _aligned(white, counts) - floor
    response = np.broadcast_to(response, (len(response), *counts.shape[1:]))
    response = np.where(np.isfinite(response), response, np.float32(0))
    typical, noise = _band_levels(response)
    if not (typical > 0).any() or typical.sum() <= 0:
        raise InputError(
            "the white reference is no brighter than the dark one; check that they are not swapped"
        )
    weak = (typical <= 0) | (
        (typical < _WEAK_SIGNAL_TO_NOISE * noise) & (typical < _DIM_SHARE * typical.max())
    )
    dead = _dead_elements(response, typical) & ~weak
    dead_pixels = (2 * dead.sum(axis=-1) > np.count_nonzero(~weak)) | stuck
    dead |= dead_pixels[..., None]

    # A weak band's response crosses zero by chance; one with no light at all gives zero.
    response = np.maximum(response, np.where(weak, np.maximum(typical / 2, noise), 0))
    values *= np.divide(1, response, out=np.zeros_like(response), where=response > 0)
    _copy_from_nearest(values, dead)
    unlit = dead_pixels & (np.abs(_nearest_live(dead_pixels) - np.arange(counts.shape[1])) > _REACH)
    unlit = dead_pixels & _spread(unlit, _REACH) | dead_pixels.all(axis=1, keepdims=True)
    if unlit.any():
        values[np.broadcast_to(unlit, values.shape[:2])] = np.nan
    dead_columns = (dead_pixels & ~unlit).all(axis=0)
    others = dead & ~(unlit | dead_columns)[..., None]
    return Calibration(
        values,
        dead_columns=np.flatnonzero(dead_columns),
        n_dead_elements=int(others.sum()),
        unlit_columns=np.flatnonzero(unlit.any(axis=0)),
        weak_bands=np.flatnonzero(weak),
    )


def column_means(reference: Array) -> Array:
    """One line: the mean of the finite values of each column and band, or NaN where there are none."""
    finite = np.isfinite(reference)
    total = reference.sum(axis=0, dtype=np.float64, keepdims=True, where=finite)
    with np.errstate(invalid="ignore"):
        return np.asarray(total / finite.sum(axis=0), np.float32)


def _aligned(reference: Array, counts: Array) -> Array:
    is_frame = len(reference) in (1, len(counts))
    return reference.astype(np.float32, copy=False) if is_frame else column_means(reference)


def _band_levels(response: Array) -> tuple[Array, Array]:
    """Each band's response where the white reference lies, and its noise from column to column."""
    lines = response[:: len(response) // 16 + 1]
    brightness = lines.sum(axis=-1)
    # A tile may fill only a part of the view.
    is_lit = brightness >= min(np.quantile(brightness, 0.9) / 4, brightness.max())
    lit = lines[is_lit]
    steps = np.abs(np.diff(lit, axis=0)) if len(lit) > 1 else np.zeros_like(lit)
    return np.median(lit, axis=0), np.median(steps, axis=0)  # the median step is about one deviation


def _dead_elements(response: Array, typical: Array) -> Mask:
    dim: Mask = response <= _DEAD_SHARE * typical
    if dim.any():  # vignetting dims a column together with its neighbours
        dim &= (response <= _DEAD_SHARE * _spread(response, _REACH)) | (response <= _UNLIT_SHARE * typical)
    return dim


def stuck_columns(counts: Array) -> Mask:
    """Lone columns that give one number in every line and band, though the references found them alive."""
    n_lines, n_columns, n_bands = counts.shape
    stuck = np.zeros(n_columns, bool)
    if n_bands > 4 and n_lines > 1:  # in a colour picture this is only a black or a white line
        for column in np.flatnonzero((counts[0] == counts[0, :, :1]).all(axis=-1)):
            stuck[column] = (counts[:, column] == counts[0, column, 0]).all()
    is_wide = stuck[1:-1] & stuck[:-2] & stuck[2:]
    stuck[_spread(np.pad(is_wide, 1)[None, :n_columns], 1)[0]] = False  # a background, and no fault
    return stuck


def _spread(array: Array, reach: int) -> Array:
    """The largest value within `reach` columns."""
    largest = array.copy()
    for shift in range(1, reach + 1):
        np.maximum(largest[:, shift:], array[:, :-shift], out=largest[:, shift:])
        np.maximum(largest[:, :-shift], array[:, shift:], out=largest[:, :-shift])
    return largest


def _nearest_live(dead: Mask) -> Array:
    """For each entry of (lines, columns), the nearest live column of its line, if there is one."""
    count = dead.shape[1]
    columns = np.arange(count)
    left = np.maximum.accumulate(np.where(dead, -2 * count, columns), axis=1)
    right = np.minimum.accumulate(np.where(dead, 3 * count, columns)[:, ::-1], axis=1)[:, ::-1]
    return np.where(columns - left <= right - columns, left, right).clip(0, count - 1)


def _copy_from_nearest(values: Array, dead: Mask) -> None:
    """A mean of two neighbours would invent a mixed spectrum wherever they lie in different regions."""
    lines, bands = np.nonzero(dead.any(axis=1))
    faults = dead[lines, :, bands]
    which, columns = np.nonzero(faults)
    rows = slice(None) if len(dead) == 1 else lines[which]
    values[rows, columns, bands[which]] = values[rows, _nearest_live(faults)[which, columns], bands[which]]
