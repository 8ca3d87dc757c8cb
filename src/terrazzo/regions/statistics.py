"""Size, place, outline and band values of every label, in 2-D and 3-D alike."""

import itertools
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels, as_volume
from terrazzo.core.jit import step
from terrazzo.core.threads import alongside, map_threads, spans

_BANDS_PER_TASK = 32
_SLAB_SIZE, _PIXELS_PER_SUM = 1 << 18, 64  # the fewest pixels in a slab: in all, and for each label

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
    moments, geometry = alongside(
        lambda: band_moments(labels, n_labels, cube), lambda: _geometry(labels, n_labels)
    )
    mean, deviation = (one.take(geometry[0], axis=0) for one in moments)
    return Statistics(*geometry, mean, deviation)


def _geometry(labels: Labels, n_labels: int) -> tuple[Array, Array, Array, Array, Array, Array]:
    """The fields of `Statistics` before the mean."""
    geometry = np.zeros((n_labels + 1, _RECORD), np.int64)
    geometry[:, _LOW:_HIGH] = max(labels.shape)
    _add_geometry(as_volume(labels), geometry)
    present = np.flatnonzero(geometry[1:, _SIZE]) + 1
    size = geometry[present, _SIZE]
    twice_sum, low, high, faces = (
        geometry[present, group + 3 - labels.ndim : group + 3] for group in (_TWICE_SUM, _LOW, _HIGH, _FACES)
    )
    centroid = twice_sum / (2 * size[:, None])
    return present, size, centroid, low, high, faces


def band_moments(labels: Labels, n_labels: int, cube: Array) -> tuple[Array, Array]:
    """The mean and deviation of each band, with a row for each label from 0, whose own is all 0."""
    # Each slab of rows needs sums of its own, so there are few unless the labels are large.
    n_slabs = max(1, min(labels.size // max(_SLAB_SIZE, _PIXELS_PER_SUM * n_labels), len(labels)))
    slabs = list(itertools.pairwise(len(labels) * slab // n_slabs for slab in range(n_slabs + 1)))
    counts = np.empty((len(slabs), n_labels + 1, 1))
    means, variances = np.empty((2, len(slabs), n_labels + 1, cube.shape[-1]))

    def measure_part(part: tuple[int, int]) -> None:
        slab, rows, bands = part[0], slice(*slabs[part[0]]), slice(part[1], part[1] + _BANDS_PER_TASK)
        found = _moments(labels[rows], n_labels, cube[rows, ..., bands])
        counts[slab], means[slab, :, bands], variances[slab, :, bands] = found

    map_threads(
        measure_part, list(itertools.product(range(len(slabs)), range(0, cube.shape[-1], _BANDS_PER_TASK)))
    )
    if len(slabs) == 1:
        return means[0], np.sqrt(variances[0])
    shares, anchor = (
        counts / np.maximum(counts.sum(axis=0), 1),
        np.take_along_axis(means, counts.argmax(axis=0)[None], 0),
    )
    apart = np.where(counts > 0, means - anchor, 0)  # so that a constant stays exact
    offset = (shares * apart).sum(axis=0)
    return anchor[0] + offset, np.sqrt((shares * (variances + (apart - offset) ** 2)).sum(axis=0))


def _moments(labels: Labels, n_labels: int, cube: Array) -> tuple[Array, Array, Array]:
    """Each label's size, as a column, and its means and variances."""
    n_bands = cube.shape[-1]
    counts = np.zeros(n_labels + 1, np.int64)
    sums = np.zeros((n_labels + 1, 3, n_bands))
    for start, stop in spans(len(labels), cube[0].size // 2 + 1):
        # Converting a few rows at a time lets one compiled kernel serve every dtype and layout.
        values = np.array(cube[start:stop], np.float64, order="C").reshape(-1, n_bands)
        _add_values(labels[start:stop].ravel(), values, counts, sums)
    divisor = np.maximum(counts, 1)[:, None]
    offset = sums[:, 1] / divisor
    return counts[:, None], sums[:, 0] + offset, np.maximum(sums[:, 2] / divisor - offset**2, 0)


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
