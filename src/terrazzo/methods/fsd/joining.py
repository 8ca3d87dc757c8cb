"""After the rounds, in a photo: the histogram test again, between regions that touch.

No one bin size suits both a sky and the foliage before it. So the rounds cut a photo finely, and neighbours
are joined unless their histograms differ and an edge runs between them.
"""

import math

import numpy as np

from terrazzo.clustering.histogram import Histogram, bin_keys
from terrazzo.clustering.points import planes_of
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.fastlog import log2
from terrazzo.core.field import Field
from terrazzo.core.jit import step
from terrazzo.core.relabelling import ranks, relabel
from terrazzo.features.filters import shrink, squared_gradient
from terrazzo.methods.fsd.projection import DISTINCT
from terrazzo.regions.adjacency import find_edges
from terrazzo.regions.components import merged_groups
from terrazzo.regions.merging import merge_regions
from terrazzo.regions.nodes import SIZE, Nodes, joint_size, mean_distance, measure_nodes, spread_of

_CELLS = 38_600  # the evidence is gathered on about so many, whatever the photo's size
_WORDS = 256  # the most bins of a region's histogram
# Set on the training photographs of BSDS500.
_SIZE_POWER, _HISTOGRAM_POWER, _EDGE_POWER, _LENGTH_POWER = 0.7, 1.25, 1.5, 0.45
_LIMIT = -0.1
_RUNG = 0.5
_LEAST_SPREAD = 1.0
_EDGE_WIDTH = 4  # cells, within which the features must make their whole step
_SPECK = 4  # cells; the means of cells hide the outline of anything smaller


def join_alike(
    field: Field, histogram: Histogram, bins: Labels, regions: Labels, classes: Labels, scale: float
) -> Labels:
    """The class of each region, which is that of the largest among those it is joined with.

    `classes` are the regions' own. `bins` may be negated, as on a canvas.
    """
    side = max(1, round(math.sqrt(np.count_nonzero(field.mask) / _CELLS)))
    picks, planes = _pick_pixels(regions, len(classes), side), planes_of(field)
    met, cells = ranks(np.append(0, regions.take(picks)))  # any other region stays as it is
    cells = cells[1:].astype(np.int32).reshape(picks.shape)
    edges = find_edges(cells, _steepness(planes, field, side))
    moments = measure_nodes(
        cells, len(met) - 1, planes.reshape(len(planes), -1).take(picks, 1), edges
    ).moments
    sizes = moments[:, SIZE].copy()
    nodes = Nodes(
        moments, _histogram_roots(cells, sizes, np.abs(bins[np.divmod(picks, bins.shape[1])]), histogram)
    )
    limit = _LIMIT + _SIZE_POWER * math.log2(scale**2 * sizes[1:].sum() + 1e-9)
    groups = merged_groups(merge_regions(nodes, edges, _price, _RUNG, limit).pairs, len(met))
    by_size = np.lexsort((-sizes, groups))
    largest = by_size[np.searchsorted(groups[by_size], groups)]
    joined = classes.copy()
    joined[met] = classes[met[largest]]
    return joined


def _pick_pixels(regions: Labels, count: int, side: int) -> Array:
    """The pixel that stands for each cell: its middle one, unless a region would be missed."""
    rows, columns = (np.minimum(np.arange(0, size, side) + side // 2, size - 1) for size in regions.shape)
    picks, is_missed = rows[:, None] * regions.shape[1] + columns, np.ones(count, np.int32)
    is_missed[0] = is_missed[regions.take(picks)] = 0
    missed = np.flatnonzero(relabel(regions, is_missed) > 0)
    rows, columns = np.divmod(missed, regions.shape[1])
    picks[rows // side, columns // side] = missed
    return np.asarray(picks)


def _steepness(planes: Array, field: Field, side: int) -> Array:
    """The gradient of the cells' means, as a cue for `find_edges`."""
    means = shrink(planes[:, None], side, None if field.mask.all() else field.mask[None])[0]
    means *= np.resize(np.array(field.emphasis or 1.0, np.float32), len(means))[:, None, None, None]
    return np.sqrt(squared_gradient(means, 1.0, (1.0, 1.0, 1.0))[None])


def _histogram_roots(cells: Labels, sizes: Array, bins: Labels, histogram: Histogram) -> Array:
    """Over bins that are made wider until they are few."""
    coordinates, widening = histogram.coordinates - histogram.coordinates.min(axis=0), 2.0
    while True:
        found, words = np.unique(bin_keys((coordinates / widening).astype(np.int64)), return_inverse=True)
        if len(found) <= _WORDS:
            break
        widening *= 1.4
    counts = np.bincount((cells * len(found) + words[bins]).ravel(), minlength=len(sizes) * len(found))
    shares = counts.astype(np.float32).reshape(len(sizes), -1)
    shares /= np.maximum(sizes, 1)[:, None]
    return np.sqrt(shares, out=shares)


@step
def _price(nodes: Nodes, ends: Array, sums: Array, costs: Array, start: int, stop: int) -> None:
    moments, roots = nodes
    for edge in range(start, stop):
        first, second, length = ends[edge, 0], ends[edge, 1], sums[edge, 0]
        ours, theirs, overlap = roots[first], roots[second], np.float32(0)
        for word in range(len(ours)):
            overlap += ours[word] * theirs[word]  # Bhattacharyya's coefficient
        size, steepness = joint_size(moments, first, second), sums[edge, 1] / length
        costs[edge] = (
            _SIZE_POWER * log2(size)
            + _HISTOGRAM_POWER * log2(1.01 - overlap)
            + _EDGE_POWER * log2(steepness + 1.0)
            - _LENGTH_POWER * log2(length / np.sqrt(size))
        )
        spread = spread_of(moments, first) + spread_of(moments, second) + _LEAST_SPREAD
        apart = mean_distance(moments, first, second)
        if apart > DISTINCT * spread and (size < _SPECK or apart < (_EDGE_WIDTH * steepness) ** 2):
            costs[edge] = np.inf  # as in the rounds, what is distinct and outlined stands however small it is
