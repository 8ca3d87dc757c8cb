"""How far a sensor's points stray from a plane, measured on the image at each distance."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.sample import sample_places
from terrazzo.core.threads import alongside, map_spans
from terrazzo.features.depth.chart import Chart
from terrazzo.features.depth.planes import ZZ, Z, misfits
from terrazzo.regions.nodes import SIZE

_BLOCK = 4  # cells along a side
_BANDS, _BAND_SIZE = 8, 48  # of distance; the least number of windows in each
_PLANAR_SHARE = 0.35  # of the windows in a band, so many at least are taken to lie on planes
_PLANAR_DEVIATE = -0.385  # that quantile of the normal distribution
_FEWEST_PIXELS = 6
_ROUGHEST, _CREASE = 9.0, 0.15  # what a planar cell may stray by, in variances of noise and in tilts
_AIM = 0.1  # the error in a ray's direction, in about pixels
_FLOAT_ERROR = 1e-6
_MOST_RIPPLE = 16.0  # times the grain; more is the shape of the scene
_FEWEST_LEVELS, _WIDEST_LEVEL = 8, 8.0  # fewer, or steps of more tilts, are terraces and not rounding


class Noise(NamedTuple):
    """For each cell, three variances and a verdict.

    Attributes:
        grain: of the errors that differ between neighbouring pixels.
        ripple: of the errors that a patch of pixels shares.
        tilt: the square of `Chart.tilt` there.
    """

    grain: Array
    ripple: Array
    tilt: Array
    is_planar: Mask


def measure_noise(chart: Chart, moments: Array, grid: tuple[int, int], tolerance: float) -> Noise:
    """`moments` has a row for label 0, and then for each cell. `tolerance` multiplies every deviation."""
    sizes, heights, rise, spread = np.empty((4, len(moments)))

    def describe(start: int, stop: int) -> None:
        span, own = slice(start, stop), moments[start:stop]
        sizes[span], divisor = own[:, SIZE], np.maximum(own[:, SIZE], 1)
        heights[span] = own[:, Z] / divisor
        rise[span] = np.maximum(own[:, ZZ] / divisor - heights[span] ** 2, 0)
        spread[span] = misfits(own) / np.maximum(divisor - 3, 1)

    map_spans(describe, len(moments), 2)
    sample = chart.points[2].reshape(-1)[sample_places(chart.mask, 4096)]
    usual_height = float(np.quantile(abs(sample), 0.99, method="lower"))
    measured, rounding = alongside(
        lambda: _by_distance(moments, heights), lambda: _rounding(chart, np.unique(sample), heights)
    )
    grain = np.maximum(measured, rounding + (_FLOAT_ERROR * usual_height) ** 2)
    tilt = chart.tilt_at(heights) ** 2

    # Cells with an edge or an outlier are left out of the blocks.
    rows, columns = grid[0] // _BLOCK, grid[1] // _BLOCK
    inside = np.s_[: rows * _BLOCK, : columns * _BLOCK]
    is_smooth = (spread <= _ROUGHEST * _MOST_RIPPLE * grain)[1:].reshape(grid)[inside]
    cells = moments[1:].reshape(*grid, -1)[inside].reshape(rows, _BLOCK, columns, _BLOCK, moments.shape[1])
    blocks = np.einsum("aibj,aibjm->abm", is_smooth.reshape(cells.shape[:-1]).astype(float), cells)
    ripple = _by_distance(blocks.reshape(-1, moments.shape[1]), heights) - grain
    ripple = ripple.clip(0, _MOST_RIPPLE * grain / chart.side**2)  # points far apart share little of it
    if chart.is_perspective:  # a ray that is slightly off meets a steep surface at quite another depth
        grain = grain + (_AIM / chart.side) ** 2 * rise
    for variance in (grain, ripple, tilt):
        variance *= tolerance**2
    is_planar = (sizes >= _FEWEST_PIXELS) & (spread <= _ROUGHEST * (grain + ripple) + _CREASE**2 * tilt)
    return Noise(grain, ripple, tilt, is_planar)


def _by_distance(windows: Array, heights: Array) -> Array:
    """The usual variance about the planes of well-filled windows, interpolated at these heights."""
    is_filled = windows[:, SIZE] >= max(_FEWEST_PIXELS, windows[:, SIZE].max(initial=0) / 2)
    if not is_filled.any():
        return np.zeros(len(heights))
    windows = windows[sample_places(is_filled, 2048)]
    freedom = windows[:, SIZE] - 3
    # Wilson and Hilferty's quantile of chi-square undoes the bias of taking a low quantile.
    bias = (1 - 2 / (9 * freedom) + _PLANAR_DEVIATE * np.sqrt(2 / (9 * freedom))) ** 3
    return _banded(
        windows[:, Z] / windows[:, SIZE], misfits(windows) / (freedom * bias), _PLANAR_SHARE, heights
    )


def _rounding(chart: Chart, levels: Array, heights: Array) -> Array:
    """The variance of quantisation, which a window that lies within one level cannot show."""
    if len(levels) < _FEWEST_LEVELS:
        return np.zeros(len(heights))
    steps = _banded(levels[1:], np.diff(levels), 0.25, heights)
    return np.where(steps < _WIDEST_LEVEL * chart.tilt_at(heights), steps**2 / 12, 0)


def _banded(keys: Array, values: Array, share: float, heights: Array) -> Array:
    bands = np.array_split(np.argsort(keys, kind="stable"), min(_BANDS, len(keys) // _BAND_SIZE + 1))
    middles = [keys[band[len(band) // 2]] for band in bands]
    result: Array = np.interp(heights, middles, [np.sort(values[b])[int(share * len(b))] for b in bands])
    return result
