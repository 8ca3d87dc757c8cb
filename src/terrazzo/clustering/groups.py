"""Sums, means and medians of (n, columns) rows, by group. Groups are numbered from 0."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import kernel


def group_sums(rows: Array, groups: Array, count: int) -> Array:
    return _sum_rows(np.ascontiguousarray(rows, np.float64), groups.astype(np.int32, copy=False), count)


def group_means(rows: Array, groups: Labels, weights: Array | None = None) -> Array:
    """For each group up to the highest; 0 for one without rows."""
    totals = np.bincount(groups, weights)
    sums = group_sums(rows if weights is None else rows * weights[:, None], groups, len(totals))
    return sums / np.maximum(totals, 1)[:, None]


def group_medians(rows: Array, groups: Labels, defaults: Array) -> Array:
    """For each row of `defaults`, which a group without rows keeps."""
    sizes = np.bincount(groups, minlength=len(defaults))
    # With the groups shifted apart, one sort orders each of them.
    shifts = np.arange(len(sizes)) * (float(np.ptp(rows)) + 1)
    ordered, starts = np.sort(rows.T + shifts[groups]), np.cumsum(sizes) - sizes
    low, high = (ordered.take(starts + middle // 2, axis=1, mode="clip") for middle in (sizes - 1, sizes))
    return np.where(sizes[:, None] > 0, ((low + high) / 2 - shifts).T, defaults)


@kernel
def _sum_rows(rows: Array, groups: Labels, count: int) -> Array:
    sums = np.zeros((count, rows.shape[1]))
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[groups[row], column] += rows[row, column]
    return sums
