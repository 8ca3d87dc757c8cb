"""Small regions that straddle a boundary are not a kind of their own."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.methods.hierarchy.classes.areas import FLAT, Areas, class_means

_LARGEST = 400  # pixels; a larger region that mixes two classes is a pattern


def without_blends(areas: Areas, classes: Labels) -> Labels:
    """The areas' classes, where one that only mixes two others has joined the greater part of the mixture."""
    classes = np.unique(classes, return_inverse=True)[1].astype(np.int32)
    means, variances, sizes = (
        class_means(rows, classes, areas.sizes)
        for rows in (areas.means, areas.variances[:, None] + FLAT, areas.sizes[:, None])
    )
    distances = np.array([np.sum((means - mean) ** 2, axis=1) for mean in means])
    targets = np.arange(len(means), dtype=np.int32)
    for index in np.argsort(variances[:, 0]):
        pure = np.flatnonzero(4 * variances < variances[index])
        if sizes[index, 0] <= _LARGEST and len(pure) > 1:
            misfits = _misfits(distances[np.ix_(pure, pure)], distances[index, pure], variances[index, 0])
            if misfits.min() < 0.5:
                targets[index] = targets[pure[misfits.min(axis=1).argmin()]]
    return targets[classes]


def _misfits(between: Array, away: Array, variance: float) -> Array:
    """How badly each class, with a smaller share of each other, explains a mean and its variance.

    `between` holds the squared distances between the classes, and `away` those from the mean.
    """
    shares = (away[:, None] - away + between) / (2 * between + 1e-9)
    aside = abs(away[:, None] - shares**2 * between)
    misfits = (4 * aside + abs(shares * (1 - shares) * between - variance)) / variance
    return np.where(shares <= 0.5, misfits, np.inf)
