"""What only mixes two kinds is not a kind of its own."""

import numpy as np

from terrazzo.clustering.groups import group_means
from terrazzo.core.arrays import Array, Labels
from terrazzo.methods.hierarchy.classes.areas import FLAT, Areas

_MOST_FOREIGN = 200  # pixels; a region with more of a second class is a pattern
_NEARNESS = 0.05  # of all the mixtures on one line, the one nearest another centre goes first


def without_blends(areas: Areas, classes: Labels) -> Labels:
    """The areas' classes, where one that only straddles two others has joined the one it has more of."""
    classes = np.unique(classes, return_inverse=True)[1].astype(np.int32)
    means, variances, sizes = (
        group_means(rows, classes, areas.sizes)
        for rows in (areas.means, areas.variances[:, None] + FLAT, areas.sizes[:, None])
    )
    distances, targets = _squared_distances(means), np.arange(len(means), dtype=np.int32)
    for index in np.argsort(variances[:, 0]):
        pure, variance = np.flatnonzero(4 * variances < variances[index]), variances[index, 0]
        if len(pure) > 1:
            between = distances[np.ix_(pure, pure)]
            shares, aside = _mixtures(between, distances[index, pure])
            misfits = (4 * aside + abs(shares * (1 - shares) * between - variance)) / variance
            misfits[shares > min(0.5, _MOST_FOREIGN / sizes[index, 0])] = np.inf
            if misfits.min() < 0.5:
                targets[index] = targets[pure[misfits.min(axis=1).argmin()]]
    return targets[classes]


def purest(centres: Array, sizes: Array, k: int) -> Array:
    """The `k` centres that are left when those are dropped that two others best mix to."""
    distances, sizes, kept = _squared_distances(centres), sizes.copy(), list(range(len(centres)))

    def loss(index: int) -> float:
        others = [other for other in kept if other != index]
        away = distances[index, others]
        shares, aside = _mixtures(distances[np.ix_(others, others)], away)
        off_line = aside[(shares >= 0) & (shares <= 1)].min()
        return float(sizes[index] * (off_line + _NEARNESS * away.min()))

    while len(kept) > k:
        kept.remove(dropped := min(kept, key=loss))
        sizes[kept[distances[dropped, kept].argmin()]] += sizes[dropped]
    return centres[kept]


def _squared_distances(points: Array) -> Array:
    return np.array([np.sum((points - point) ** 2, axis=1) for point in points], np.float64)


def _mixtures(between: Array, away: Array) -> tuple[Array, Array]:
    """For each two kinds: the second's share in the mixture nearest a point, and its squared distance.

    `between` holds the squared distances between the kinds, and `away` those from the point.
    """
    shares = (away[:, None] - away + between) / (2 * between + 1e-9)
    return shares, abs(away[:, None] - shares**2 * between)
