"""k-means of many points: centres from a sample, then every point to its nearest."""

import numpy as np

from terrazzo.clustering.kmeans import fit_centres, nearest_centre, refine_centres
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.sample import sample_places
from terrazzo.core.threads import map_threads

_SEARCH_SIZE = 2048  # points on which restarts compete
_REFINE_SIZE = 16384
_FINALISTS = 2
_POINTS_PER_CENTRE = 16


def cluster_points(
    points: Array, valid: Mask, k: int, *, seed: int, restarts: int, weights: Array | None = None
) -> tuple[Array, Labels]:
    """Centres for the valid ones of (channels, n) points, and the nearest centre of every point.

    Each centre is the nearest of some valid point. There are `k`, unless fewer valid points differ.
    """
    few, many = (
        _sample(points, valid, weights, max(size, k * share), seed)
        for size, share in ((_SEARCH_SIZE, _POINTS_PER_CENTRE), (_REFINE_SIZE, 2 * _POINTS_PER_CENTRE))
    )

    def search(attempt: int) -> tuple[float, Array]:
        start = fit_centres(few[0], k, seed=seed * restarts + attempt, weights=few[1])
        return refine_centres(many[0], start, 1, many[1])

    def refine(fit: tuple[float, Array]) -> tuple[float, Array]:
        return refine_centres(many[0], fit[1], 50, many[1])

    finalists = sorted(map_threads(search, range(restarts)), key=lambda fit: fit[0])[:_FINALISTS]
    centres = min(map_threads(refine, finalists), key=lambda fit: fit[0])[1]
    centres = centres[np.unique(nearest_centre(many[0], centres))]
    labels = nearest_centre(points, centres)
    return (centres, labels) if len(centres) == k else _complete(points, valid, k, centres, labels)


def _sample(points: Array, valid: Mask, weights: Array | None, size: int, seed: int) -> tuple[Array, Array]:
    """Points and their weights. Where there are too many, heavier ones are drawn more often."""
    if weights is None or np.count_nonzero(valid) <= size:
        places = sample_places(valid, size, seed)
        masses = np.ones(len(places)) if weights is None else weights[places]
    else:
        running = np.cumsum(weights * valid, dtype=np.float64)
        marks = (np.arange(size) + np.random.default_rng(seed).random(size)) * (running[-1] / size)
        places, masses = np.unique(np.searchsorted(running[:-1], marks, side="right"), return_counts=True)
    return points.take(places, axis=1), (masses / masses.max()).astype(np.float32)


def _complete(points: Array, valid: Mask, k: int, centres: Array, labels: Labels) -> tuple[Array, Labels]:
    """Add centres for values too rare to be in the sample."""
    residuals = np.zeros(points.shape[1], np.float32)
    for row, coordinates in zip(points, centres.T, strict=True):
        residuals += (row - coordinates[labels]) ** 2
    missed = np.flatnonzero(valid & (residuals > 0))
    if len(missed):
        centres = np.vstack([centres, fit_centres(points[:, missed], k - len(centres), iterations=0)])
        labels = nearest_centre(points, centres)
    return centres, labels
