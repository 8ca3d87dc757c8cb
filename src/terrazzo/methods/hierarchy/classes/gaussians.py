"""Sets of pixels as Gaussians: how many nats it takes to describe a pixel of each."""

import numpy as np

from terrazzo.clustering.groups import group_sums
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline
from terrazzo.methods.hierarchy.classes.areas import FLAT

_MOST_AXES = 8
_PADDING = 0.15  # keeps an even patch from passing for a sharply defined class


def leading_axes(pixels: Array) -> Array:
    """(channels, at most eight) principal axes, since a determinant's time is cubic in them."""
    if pixels.shape[1] <= _MOST_AXES:
        return np.eye(pixels.shape[1])
    return np.linalg.eigh(np.cov(pixels.T, bias=True))[1][:, -_MOST_AXES:]


def covariances_of(residuals: Array, sets: Labels, count: int) -> Array:
    """The mean outer product of the residuals in each of `count` sets; 0 where a set has none."""
    sums = np.stack([group_sums(residuals * column[:, None], sets, count) for column in residuals.T], axis=1)
    return np.asarray(sums / np.maximum(np.bincount(sets, minlength=count), 1)[:, None, None])


def padded(covariances: Array, sizes: Array, floor: float = FLAT) -> Array:
    """Each covariance plus `floor` and a share of the typical one, which wild sets hardly change."""
    traces = np.trace(covariances, axis1=1, axis2=2)
    order = np.argsort(traces)
    limit = 4 * traces[order[np.searchsorted(np.cumsum(sizes[order]), 0.75 * sizes.sum())]] + FLAT
    typical = np.tensordot(sizes / sizes.sum() * limit / np.maximum(traces, limit), covariances, 1)
    return np.asarray(covariances + _PADDING * typical + floor * np.eye(len(typical)))


@inline
def entropy_in_place(covariance: Array) -> float:
    """Half the log-determinant, by elimination on the lower triangle, which is overwritten."""
    determinant = 1.0
    for pivot in range(len(covariance)):
        variance = max(covariance[pivot, pivot], 1e-9)
        determinant *= variance
        for row in range(pivot + 1, len(covariance)):
            ratio = covariance[row, pivot] / variance
            for column in range(pivot + 1, row + 1):
                covariance[row, column] -= ratio * covariance[column, pivot]
    return float(np.log(determinant)) / 2
