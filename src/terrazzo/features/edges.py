"""Edge points: where a field's gradient is steepest, to a fraction of a pixel."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.field import Field
from terrazzo.core.image import in_every_channel
from terrazzo.core.jit import kernel, step
from terrazzo.core.threads import map_spans

X, Y, NORMAL_X, NORMAL_Y, CONTRAST = range(5)  # the columns of `EdgePoints.values`

_SIGMA = 0.7  # pixels; Sobel's operator smooths a little more
_BELL = np.exp(-0.5 * (np.arange(-2, 3) / _SIGMA) ** 2)
_FAR, _NEAR, _MIDDLE = (_BELL / _BELL.sum()).astype(np.float32)[:3]
_PROBE_STEP, _LEAST_PROBES = 9, 8
RAYLEIGH_QUARTILE = 0.7585  # the lower quartile of the length of a standard normal vector in the plane


class EdgePoints(NamedTuple):
    """Points in scan order, and what the gradient is like away from edges.

    Attributes:
        values: a row for each point: its place, the unit normal towards the brighter side, and the
            slope there, in field units per pixel.
        pixels: flat indices.
        noise: the deviation of each component of the gradient.
        grain: over how many pixels that noise is correlated.
    """

    values: Array
    pixels: Array
    noise: float
    grain: float


def find_edge_points(field: Field, least_contrast: float) -> EdgePoints:
    """The edge points of a 2-D field, each from the channel that changes most there."""
    # NaN spreads through the filters, so that the rim of missing data is no edge.
    planes = field.values if field.mask.all() else np.where(field.mask, field.values, np.float32(np.nan))
    rows, columns = field.mask.shape
    parts = map_spans(_points_of_rows, rows, columns // 2, planes, np.float32(least_contrast))
    values, pixels, probes = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    if not (is_known := np.isfinite(probes)).all():
        probes = probes[in_every_channel(is_known)]
    return EdgePoints(values, pixels, *_noise_and_grain(probes, least_contrast))


def _noise_and_grain(probes: Array, least_contrast: float) -> tuple[float, float]:
    """From the slope at some pixels, and the change of the gradient to the neighbours below and beside."""
    if len(probes) == 0:
        return 0.0, 1.0
    slope, change = np.sort(probes[:, :2].T)[:, len(probes) // 4].tolist()
    # Blank areas and sparse specks fool that quartile. But only noise changes in every direction.
    steep = probes[probes[:, 0] > least_contrast, 1:]
    restless = float(np.median(np.minimum.reduce(steep.T))) if len(steep) >= _LEAST_PROBES else 0.0
    return max(slope / RAYLEIGH_QUARTILE, restless), slope / change if change else 1.0


@step
def _blur_row(plane: Array, row: int, line: Array, out: Array) -> None:
    """One blurred row with a pixel to spare at each end; beyond the image, its last pixel repeats."""
    last = len(plane) - 1
    far_up, up = plane[min(max(row - 2, 0), last)], plane[min(max(row - 1, 0), last)]
    far_down, down = plane[min(max(row + 2, 0), last)], plane[min(max(row + 1, 0), last)]
    own, inner = plane[min(max(row, 0), last)], line[3:]
    for x in range(len(own)):
        inner[x] = _FAR * (far_up[x] + far_down[x]) + _NEAR * (up[x] + down[x]) + _MIDDLE * own[x]
    for x in range(3):
        line[x], inner[len(own) + x] = inner[0], inner[len(own) - 1]
    for x in range(len(out)):
        out[x] = _FAR * (line[x] + line[x + 4]) + _NEAR * (line[x + 1] + line[x + 3]) + _MIDDLE * line[x + 2]


@step
def _sobel_row(up: Array, own: Array, down: Array, gradient: Array) -> None:
    across, along, slopes, eighth = gradient[0], gradient[1], gradient[2], np.float32(0.125)
    for x in range(len(slopes)):
        rise, fall = down[x + 2] - up[x], up[x + 2] - down[x]
        level, drop = own[x + 2] - own[x], down[x + 1] - up[x + 1]
        dx, dy = (rise + fall + level + level) * eighth, (rise - fall + drop + drop) * eighth
        across[x], along[x], slopes[x] = dx, dy, np.sqrt(dx * dx + dy * dy)


@step
def _peak_shifts(up: Array, gradient: Array, down: Array, least: float, shifts: Array) -> None:
    """How far the steepest place is along the row or the column, whichever is nearer the gradient.

    It is 1 at pixels that are no maximum.
    """
    dx, dy, own = gradient[0], gradient[1], gradient[2]
    for x in range(len(own) - 2):
        upright, slope = abs(dx[x + 1]) > abs(dy[x + 1]), own[x + 1]
        left, right, above, below = own[x], own[x + 2], up[x + 1], down[x + 1]
        before, after = (left if upright else above), (right if upright else below)
        bend = (slope - before) + (slope - after)
        shift = (after - before) / (bend + bend)
        is_bent = bend > np.float32(1e-3) * slope  # on a ramp, only rounding makes maxima
        is_peak = (slope > least) & (slope > before) & (slope >= after) & is_bent
        shifts[x + 1] = shift if is_peak else np.float32(1)


@step
def _list_peaks(gradient: Array, shifts: Array, row: int, peaks: Array, values: Array, pixels: Array) -> int:
    """Write a row's points at the start of `values`, one to a row, and give their number."""
    found = np.uint64(0)
    for x in range(len(shifts)):
        peaks[found] = x
        found += np.uint64(shifts[x] < 1)
    for point, x in enumerate(peaks[:found]):
        dx, dy, slope = gradient[0, x], gradient[1, x], gradient[2, x]
        sideways = shifts[x] * np.float32(abs(dx) > abs(dy))
        values[point, X], values[point, Y] = (
            np.float32(x) + sideways,
            np.float32(row) + (shifts[x] - sideways),
        )
        values[point, NORMAL_X], values[point, NORMAL_Y] = dx / slope, dy / slope
        values[point, CONTRAST], pixels[point] = slope, row * len(shifts) + x
    return int(found)


@kernel
def _points_of_rows(planes: Array, least: float, start: int, stop: int) -> tuple[Array, Array, Array]:
    channels, rows, columns = planes.shape
    line = np.empty(columns + 6, np.float32)
    blurred = np.empty((channels, 4, columns + 2), np.float32)  # the last few rows, by row number modulo 4
    gradients = np.empty((5, 3, columns), np.float32)  # likewise dx, dy and slope; the last is scratch
    shifts, peaks = np.ones(columns, np.float32), np.empty(columns + 1, np.uint32)
    values = np.empty(((stop - start) * columns, 5), np.float32)
    pixels = np.empty(len(values), np.int64)
    probes = np.empty((((stop - start) // _PROBE_STEP + 1) * (columns // _PROBE_STEP + 1), 5), np.float32)
    count = probed = 0
    for row in range(start - 4, stop):
        own, ahead = gradients[row & 3], gradients[(row + 1) & 3]
        for channel in range(channels):
            ring, out = blurred[channel], gradients[4] if channel else ahead
            _blur_row(planes[channel], row + 2, line, ring[(row + 2) & 3])
            if row >= start - 2:
                _sobel_row(ring[row & 3], ring[(row + 1) & 3], ring[(row + 2) & 3], out)
                for x in range(columns if channel else 0):
                    if out[2, x] > ahead[2, x]:
                        ahead[0, x], ahead[1, x], ahead[2, x] = out[0, x], out[1, x], out[2, x]
        if max(start, 1) <= row < rows - 1:
            _peak_shifts(gradients[(row - 1) & 3, 2], own, ahead[2], least, shifts)
            count += _list_peaks(own, shifts, row, peaks, values[count:], pixels[count:])
            for x in range(1, columns - 1 if row % _PROBE_STEP == 1 else 0, _PROBE_STEP):
                probes[probed, 0] = own[2, x]
                for slot, (other, beside) in enumerate(
                    ((ahead, x + 1), (ahead, x), (ahead, x - 1), (own, x + 1))
                ):
                    dx, dy = other[0, beside] - own[0, x], other[1, beside] - own[1, x]
                    probes[probed, slot + 1] = np.sqrt(dx * dx + dy * dy)
                probed += 1
    return values[:count].copy(), pixels[:count].copy(), probes[:probed].copy()
