"""Facets of sparse depth, such as lidar projected into a photograph.

One measured pixel stands for each block of a coarser grid. It keeps its true place, so no plane is bent.
"""

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.features.depth.chart import Chart
from terrazzo.features.depth.facets import find_facets

_DENSE = 0.7  # the share of measured pixels whose next neighbour is measured too
_SHORTEST = 32  # pixels; a shorter side is not halved


def facets_at_any_density(chart: Chart, tolerance: float) -> tuple[Labels, Array]:
    """As `find_facets`, on a grid coarse enough to be well filled."""
    if not _sparse_axes(chart.mask):
        return find_facets(chart, tolerance)
    places, block = np.flatnonzero(chart.mask), [1, 1]
    picks = np.full(chart.mask.shape, -1, np.int32)
    picks.flat[places] = places
    while axes := _sparse_axes(picks >= 0):
        axis = min(axes, key=block.__getitem__)  # so that blocks stay square where they can
        picks = np.maximum.reduceat(picks, np.arange(0, picks.shape[axis], 2), axis=axis)
        block[axis] *= 2
    points, side = chart.points.reshape(3, -1), (block[0] * block[1]) ** 0.5
    tilt = side * chart.tilt[0], side * chart.tilt[1]
    coarse = chart._replace(points=points.take(picks, axis=1), mask=picks >= 0, tilt=tilt, side=side)
    facets, planes = find_facets(coarse, tolerance)

    # Each pixel takes the nearest plane among those of its block and the eight around it.
    rows, columns = np.divmod(places, chart.mask.shape[1]) // np.array(block)[:, None]
    around, points = np.pad(facets, 1), np.vstack([points[:, places], np.ones(len(places))])
    offers = np.array([around[rows + down, columns + across] for down, across in np.ndindex(3, 3)])
    apart = np.array([abs(np.einsum("ij,ji->i", planes[offer], points)) for offer in offers])
    labels = np.zeros(chart.mask.shape, np.int32)
    labels.flat[places] = offers[np.where(offers > 0, apart, np.inf).argmin(axis=0), np.arange(len(places))]
    return labels, planes


def _sparse_axes(mask: Mask) -> list[int]:
    return [
        axis
        for axis, lines in enumerate((mask, mask.T))
        if len(lines) >= _SHORTEST
        and np.count_nonzero(lines[1:] & lines[:-1]) < _DENSE * np.count_nonzero(mask)
    ]
