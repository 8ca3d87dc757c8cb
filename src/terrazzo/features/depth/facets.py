"""Facets: for each pixel, the largest planar neighbourhood, which ends at depth edges and creases."""

import math

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import step
from terrazzo.core.threads import map_spans
from terrazzo.features.depth.chart import Chart
from terrazzo.features.depth.growth import CELL, claim_pixels, enlarged
from terrazzo.features.depth.noise import measure_noise
from terrazzo.features.depth.planes import (
    COLUMNS,
    GRAIN,
    RIPPLE,
    TILT,
    X,
    Z,
    allowance,
    misfit,
    misfits,
    moments_of,
    scatter_of,
)
from terrazzo.features.depth.squares import in_squares
from terrazzo.regions.adjacency import Edges, find_edges
from terrazzo.regions.components import merged_groups
from terrazzo.regions.merging import merge_regions
from terrazzo.regions.nodes import SIZE, Nodes

_REACH, _LEAST_REACH = 4.0, 0.2  # how far from its plane a facet takes pixels, in deviations and in tilts
_SMALLEST = 64  # pixels of whole cells
_RUNG = 3.0  # octaves of cost in each round of merging
_LEADERS = 32  # the largest facets, which others may join without touching them


def find_facets(chart: Chart, tolerance: float) -> tuple[Labels, Array]:
    """Each pixel's facet, from 1, and the plane of each in the chart; coplanar facets share theirs."""
    cells, moments = _planar_cells(chart, tolerance)
    groups, moments = _merged(moments, find_edges(cells))
    is_large = moments[:, SIZE] >= _SMALLEST
    numbers = (np.cumsum(is_large) * is_large).astype(np.int32)
    cells, moments = numbers[groups][cells], np.vstack([moments[:1], moments[is_large]])
    spread = np.maximum(misfits(moments), moments[:, GRAIN] + moments[:, RIPPLE])
    reach = _REACH * np.sqrt((spread + _LEAST_REACH**2 * moments[:, TILT]) / np.maximum(moments[:, SIZE], 1))
    reach[0] = 1
    labels, first_island = claim_pixels(
        chart.points, chart.mask, cells, chart.fitted_planes(moments) / reach[:, None]
    )

    leaders = 1 + np.argsort(-moments[1:, SIZE], kind="stable")[:_LEADERS]
    groups, merged = _merged(moments, _pairs(leaders, len(moments)))
    rest = moments_of(chart.points, labels, len(moments), int(labels.max()))
    planes = np.vstack([chart.fitted_planes(merged)[groups], chart.fitted_planes(rest)])
    if len(leaders):  # a few pixels cut off by missing depth fix no plane, but may lie on a known one
        islands = rest[first_island - len(moments) :]
        centres = islands[:, X : Z + 1] / islands[:, SIZE, None]
        apart = abs(centres @ planes[leaders, :3].T + planes[leaders, 3]) / reach[leaders]
        fitting = np.flatnonzero(apart.min(axis=1) < 1)
        planes[first_island + fitting] = planes[leaders[apart.argmin(axis=1)[fitting]]]
    return labels, planes


def _planar_cells(chart: Chart, tolerance: float) -> tuple[Labels, Array]:
    """A grid of numbered cells, 0 where one is not planar, and the moments of each."""
    grid = (-(-chart.mask.shape[0] // CELL), -(-chart.mask.shape[1] // CELL))
    cells = np.arange(1, math.prod(grid) + 1, dtype=np.int32).reshape(grid)
    moments = np.zeros((cells.size + 1, COLUMNS))

    def measure(start: int, stop: int) -> None:
        rows, first, last = slice(CELL * start, CELL * stop), start * grid[1] + 1, stop * grid[1]
        labels = enlarged(cells[start:stop], chart.mask[rows])
        moments[first : last + 1] = moments_of(chart.points[:, rows].copy(), labels, first, last)

    map_spans(measure, grid[0], CELL * chart.mask.shape[1])
    noise = measure_noise(chart, moments, grid, tolerance)

    def add_noise(start: int, stop: int) -> None:
        for column, variance in ((GRAIN, noise.grain), (RIPPLE, noise.ripple), (TILT, noise.tilt)):
            moments[start:stop, column] = variance[start:stop] * moments[start:stop, SIZE]

    map_spans(add_noise, len(moments), 2)
    cells *= noise.is_planar[1:].reshape(grid)
    return in_squares(cells, moments)


def _pairs(leaders: Array, count: int) -> Edges:
    """An edge from each leader to every other label below `count`."""
    first, second = np.meshgrid(leaders, np.arange(1, count))
    is_new = (first < second) | ~np.isin(second, leaders)
    ends = np.sort(np.column_stack([first[is_new], second[is_new]]), axis=1).astype(np.int32)
    return Edges(ends, np.ones((len(ends), 1), np.float32))


def _merged(moments: Array, edges: Edges) -> tuple[Labels, Array]:
    """Each label's group once the coplanar have merged, and the groups' moments. `moments` stays as it is."""
    nodes = Nodes.of(moments.copy())
    groups = merged_groups(merge_regions(nodes, edges, _price, _RUNG, 0.0).pairs, len(moments))
    return groups, nodes.moments[np.unique(groups, return_index=True)[1]]


@step
def _price(nodes: Nodes, ends: Array, sums: Array, costs: Array, start: int, stop: int) -> None:
    for edge in range(start, stop):
        own, other = nodes.moments[ends[edge, 0]], nodes.moments[ends[edge, 1]]
        apart = misfit(scatter_of(own, other, 0.0)) + misfit(scatter_of(other, own, 0.0))
        size = own[SIZE] * other[SIZE] / (own[SIZE] + other[SIZE])
        allowed = allowance(own if own[SIZE] < other[SIZE] else other, size)
        excess = misfit(scatter_of(own, other, 1.0)) - apart
        costs[edge] = np.log2(np.float32(max(excess / allowed, 0.0) + 1e-3))
