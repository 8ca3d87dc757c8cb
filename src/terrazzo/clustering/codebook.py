"""k-means of many points: centres from a sample, then every point to its nearest."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from terrazzo.clustering.kmeans import fit_centres, nearest_centre, refine_centres
from terrazzo.clustering.points import FAR
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.sample import sample_places
from terrazzo.core.threads import map_spans, map_threads

_SEARCH_SIZE = 2048  # points on which restarts compete
_REFINE_SIZE = 16384
_MOST_MISSED = 1 << 18
_MOST_STRAYS = 4  # so few far points in a sample are hot pixels, which would each take a centre
_FINALISTS = 2
_POINTS_PER_CENTRE = 16


class Draw(Protocol):
    """Gives (channels, at most `size`) valid points spread over an image, of those that `where` accepts."""

    def __call__(self, size: int, where: Callable[[Array], Mask] | None = None) -> Array: ...


def drawing_from(points: Array, valid: Mask, seed: int) -> Draw:
    """Draws from the valid ones of (channels, n) points."""

    def draw(size: int, where: Callable[[Array], Mask] | None = None) -> Array:
        return points.take(sample_places(valid & where(points) if where else valid, size, seed), axis=1)

    return draw


def drawing_through(draw: Draw, convert: Callable[[Array], Array]) -> Draw:
    """The same draws in other coordinates."""

    def converted(size: int, where: Callable[[Array], Mask] | None = None) -> Array:
        return convert(draw(size, (lambda points: where(convert(points))) if where else None))

    return converted


def cluster_points(
    points: Array, valid: Mask, k: int, *, seed: int, restarts: int, weights: Array | None = None
) -> tuple[Array, Labels]:
    """Centres for the valid ones of (channels, n) points, and the nearest centre of every point.

    Each centre is the nearest of some valid point. There are `k`, unless fewer valid points differ.
    """
    few, many = (_sample(points, valid, weights, size, seed) for size in _sample_sizes(k))
    centres = _completed(_best_centres(few, many, k, seed, restarts), drawing_from(points, valid, seed), k)
    return centres, nearest_centre(points, centres)


def learn_centres(draw: Draw, k: int, *, seed: int, restarts: int) -> Array:
    """The centres of `cluster_points`, for points that need not be in memory."""
    samples = [draw(size) for size in _sample_sizes(k)]
    are_far = [(abs(points) > FAR).any(axis=0) for points in samples]
    if 0 < are_far[1].sum() <= _MOST_STRAYS and not any(is_far.all() for is_far in are_far):
        samples = [points.compress(~is_far, axis=1) for points, is_far in zip(samples, are_far, strict=True)]
    few, many = ((points, np.ones(points.shape[1], np.float32)) for points in samples)
    return _completed(_best_centres(few, many, k, seed, restarts), draw, k)


def _sample_sizes(k: int) -> tuple[int, int]:
    return max(_SEARCH_SIZE, k * _POINTS_PER_CENTRE), max(_REFINE_SIZE, 2 * k * _POINTS_PER_CENTRE)


def _best_centres(
    few: tuple[Array, Array], many: tuple[Array, Array], k: int, seed: int, restarts: int
) -> Array:
    def search(attempt: int) -> tuple[float, Array]:
        start = fit_centres(few[0], k, seed=seed * restarts + attempt, weights=few[1])
        return refine_centres(many[0], start, 0, many[1])

    def refine(fit: tuple[float, Array]) -> tuple[float, Array]:
        return refine_centres(many[0], fit[1], 50, many[1])

    finalists = sorted(map_threads(search, range(restarts)), key=lambda fit: fit[0])[:_FINALISTS]
    centres = min(map_threads(refine, finalists), key=lambda fit: fit[0])[1]
    return centres[np.unique(nearest_centre(many[0], centres))]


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


def _completed(centres: Array, draw: Draw, k: int) -> Array:
    """Add centres for values too rare to be in the sample."""

    def is_missed(points: Array) -> Mask:
        labels = nearest_centre(points, centres)

        def differs(start: int, stop: int) -> Mask:
            apart = points[:, start:stop] - centres.T.take(labels[start:stop], axis=1)
            return np.asarray(np.einsum("ij,ij->j", apart, apart) > 0)

        return np.concatenate(map_spans(differs, len(labels), len(points) // 4 + 1))

    if len(centres) == k or not (missed := draw(_MOST_MISSED, is_missed)).size:
        return centres
    return np.vstack([centres, fit_centres(missed, k - len(centres), iterations=0)])
