"""The distinct motions among moving objects: objects that touch may differ, and distant ones may agree."""

import numpy as np

from terrazzo.clustering.binning import periodic_grid
from terrazzo.clustering.groups import group_means
from terrazzo.clustering.histogram import build_histogram
from terrazzo.clustering.modes import Valley, cluster_roots
from terrazzo.core.arrays import Array, Labels
from terrazzo.features.motion.gaps import filled
from terrazzo.features.motion.objects import Objects
from terrazzo.regions.components import connected_components

_BIN = 0.2  # of the objects' usual speed
_VALLEY = Valley(3.0, 0.7)
_LEAST_SHARE = 0.1  # of its object, for a part to stand


def find_parts(objects: Objects, relative: Array) -> tuple[Labels, Array]:
    """Each moving cell's motion, from 1; and a row for each: whether it is a main one, and its mean flow."""
    is_moving = objects.cells > 0
    size = np.full(2, _BIN * np.hypot(*relative[:, is_moving]).mean())
    grid = periodic_grid(-size / 2, size, np.zeros(2))
    histogram, bins = build_histogram(relative.astype(np.float32), is_moving, grid, 2**0.5)
    roots = cluster_roots(histogram.counts, histogram.neighbours, _VALLEY)

    pieces, modes = connected_components(roots[bins])
    owners = np.zeros(len(modes), np.int32)
    owners[pieces] = objects.cells
    sizes, largest = np.bincount(pieces.ravel()), np.zeros(len(objects.is_main))
    np.maximum.at(largest, owners, sizes)
    least = np.minimum(_LEAST_SHARE * np.bincount(objects.cells.ravel()), largest)
    standing = (pieces * (sizes >= least[owners])[pieces]).astype(np.int32)
    modes = modes[filled(standing, standing == 0, is_moving)[is_moving]]

    kinds, numbers = np.unique(2 * modes + objects.is_main[objects.cells[is_moving]], return_inverse=True)
    parts = np.zeros(is_moving.shape, np.int32)
    parts[is_moving] = numbers + 1
    return parts, np.column_stack([kinds % 2, group_means(relative[:, is_moving].T, parts[is_moving] - 1)])
