"""Size, place, outline and band values of every label, in 2-D and 3-D alike."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels, as_volume
from terrazzo.core.jit import step
from terrazzo.core.threads import map_threads, spans

_BANDS_PER_TASK = 32

# A label's record of geometry: its size, then four groups with one entry for each of three axes.
_SIZE, _TWICE_SUM, _LOW, _HIGH, _FACES, _RECORD = 0, 1, 4, 7, 10, 13


class Statistics(NamedTuple):
    """One row for each label that occurs, in rising order. Axes are in array order."""

    label: Array
    size: Array
    centroid: Array
    low: Array  # the box: first and last index along each axis
    high: Array
    faces: Array  # pixel faces across each axis that meet another label or the border
    mean: Array
    deviation: Array


def measure(labels: Labels, n_labels: int, cube: Array) -> Statistics:
    """Measure labels 1 to `n_labels` over `cube`, which has a last axis of bands."""
    labels = np.require(labels, np.int32, ["C", "W"])
    geometry = np.zeros((n_labels + 1, _RECORD), np.int64)
    geometry[:, _LOW:_HIGH] = max(labels.shape)
    mean, deviation = np.empty((2, n_labels + 1, cube.shape[-1]))

    def measure_bands(first: int) -> None:
        bands = slice(first, first + _BANDS_PER_TASK)
        mean[:, bands], deviation[:, bands] = band_moments(labels, n_labels, cube[..., bands])

    # Each band is summed in scan order by one thread, so the number of workers changes no digit.
    tasks: list[Callable[[], None]] = [functools.partial(_add_geometry, as_volume(labels), geometry)]
    tasks += [functools.partial(measure_bands, first) for first in range(0, cube.shape[-1], _BANDS_PER_TASK)]
    map_threads(lambda task: task(), tasks)

    present = np.flatnonzero(geometry[1:, _SIZE]) + 1
    size = geometry[present, _SIZE]
    twice_sum, low, high, faces = (
        geometry[present, group + 3 - labels.ndim : group + 3] for group in (_TWICE_SUM, _LOW, _HIGH, _FACES)
    )
    centroid = twice_sum / (2 * size[:, None])
    return Statistics(present, size, centroid, low, high, faces, mean[present], deviation[present])


def band_moments(labels: Labels, n_labels: int, cube: Array) -> tuple[Array, Array]:
    """The mean and deviation of each band, with a row for each label from 0, whose own is all 0."""
    n_bands = cube.shape[-1]
    counts = np.zeros(n_labels + 1, np.int64)
    sums = np.zeros((n_labels + 1, 3, n_bands))
    for start, stop in spans(len(labels), cube[0].size):
        # Converting a few rows at a time lets one compiled kernel serve every dtype and layout.
        values = np.array(cube[start:stop], np.float64, order="C").reshape(-1, n_bands)
        _add_values(labels[start:stop].ravel(), values, counts, sums)
    divisor = np.maximum(counts, 1)[:, None]
    offset = sums[:, 1] / divisor
    return sums[:, 0] + offset, np.sqrt(np.maximum(sums[:, 2] / divisor - offset**2, 0))


@step
def _add_values(labels: Labels, values: Array, counts: Array, sums: Array) -> None:
    """Sum values and squares about each label's first value, so that a large offset costs no precision."""
    for pixel in range(len(labels)):
        label = np.uint32(labels[pixel])
        if label == 0:
            continue
        if counts[label] == 0:
            for band in range(values.shape[1]):
                sums[label, 0, band] = values[pixel, band]
        counts[label] += 1
        for band in range(values.shape[1]):
            difference = values[pixel, band] - sums[label, 0, band]
            sums[label, 1, band] += difference
            sums[label, 2, band] += difference * difference


@step
def _add_geometry(labels: Labels, geometry: Array) -> None:
    """Add each run of equal labels along a row to its label's record."""
    n_slices, n_rows, n_columns = labels.shape
    for z in range(n_slices):
        for y in range(n_rows):
            x = 0
            while x < n_columns:
                first, label = x, labels[z, y, x]
                shared_z = shared_y = 0
                while x < n_columns and labels[z, y, x] == label:
                    shared_z += z > 0 and labels[z - 1, y, x] == label
                    shared_y += y > 0 and labels[z, y - 1, x] == label
                    x += 1
                length = x - first
                lows, highs, shared = (z, y, first), (z, y, x - 1), (shared_z, shared_y, length - 1)
                geometry[label, _SIZE] += length
                for axis in range(3):
                    geometry[label, _TWICE_SUM + axis] += length * (lows[axis] + highs[axis])
                    geometry[label, _LOW + axis] = min(geometry[label, _LOW + axis], lows[axis])
                    geometry[label, _HIGH + axis] = max(geometry[label, _HIGH + axis], highs[axis])
                    geometry[label, _FACES + axis] += 2 * (length - shared[axis])
