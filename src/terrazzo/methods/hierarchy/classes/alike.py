"""Classes without a count: regions share one if their distributions overlap."""

import functools

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.blas import serial_blas
from terrazzo.core.fastlog import log2
from terrazzo.core.jit import step
from terrazzo.methods.hierarchy.classes.areas import (
    FLAT,
    Areas,
    Glimpse,
    class_means,
    has_texture,
    pixels_at,
    prototypes_of,
    sum_rows,
)
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.adjacency import Edges
from terrazzo.regions.components import in_scan_order
from terrazzo.regions.merging import SIZE, Nodes, mean_distance, merge_regions, spread_of
from terrazzo.regions.tree import merged_groups

_PROTOTYPES = 192
_OVERLAP = 0.8  # the squared distance between means, in variances, up to which distributions are the same
_VIEW_OVERLAP = 2.4  # in a photo, light and pose make two things of one kind differ more
_MOTTLED = 11.0**2  # a variance beyond this is a pattern, which excuses no larger difference
_GAP = 30.0  # the squared distance, in variances of regions around their class, that is a gap between kinds
_WIDEST = 0.25  # of the variance between all regions: the squared distance that always parts classes
_RUNG = 0.5
_DRIFT, _CHANCE_DRIFT = 2.5, 0.04  # a plane shows shading if it drifts so many times more than most do
_SHADING_REACH = 10.0  # of that drift: the differences between regions that shading may explain


@serial_blas()
def classes_of_regions(regions: Labels, leaves: Nodes, groups: Labels, scene: Scene) -> Labels:
    """The class of each region number, where `groups` is the region of each leaf."""
    if groups.max() == 1:
        return np.arange(2, dtype=np.int32)
    areas, channels = Areas.of(leaves, groups, has_texture(scene)), len(scene.gains)
    if channels > 3:  # only spectra say enough without their brightness
        areas = _discount_shading(regions, areas, scene)
    points = areas.points()
    sets = prototypes_of(points, areas.sizes, _PROTOTYPES, scene.seed) + 1
    lengths = np.einsum("ij,ij->i", points, points)
    rows = np.column_stack([np.ones_like(lengths), 0 * lengths, lengths + areas.variances, points])
    moments = sum_rows(rows * areas.sizes[:, None], sets, int(sets.max()) + 1)
    widest = _WIDEST * _scatter(points, areas.sizes, np.zeros_like(sets))
    # Where regions vary without gaps, as fields do, each round finds classes wider and tolerates more.
    tolerance, overlap = 0.0, (_VIEW_OVERLAP if scene.is_view else _OVERLAP) / channels**0.3
    while True:
        classes = _merged(moments, max(scene.noise**2, FLAT), tolerance, overlap)[sets]
        wider = min(_GAP * _scatter(points, areas.sizes, classes), widest)
        if wider <= 1.2 * tolerance + FLAT:
            return in_scan_order(np.concatenate([[0], classes]))
        tolerance = wider


def _discount_shading(regions: Labels, areas: Areas, scene: Scene) -> Areas:
    """Shorten any plane that drifts within regions while the others stay put, as brightness does in shade."""
    places, pixels, neighbours = Glimpse.of(scene, 4096)
    means = areas.means[regions.take(places) - 1]
    residuals, beside = pixels - means, pixels_at(scene, neighbours) - means
    # Neighbours fall on the same side of their region's mean only as far as it is not noise that moves them.
    drifts = np.mean(np.sign(residuals.round(2) * beside.round(2)), axis=0)
    shaded = drifts > _DRIFT * max(float(np.median(drifts)), _CHANCE_DRIFT)
    within = np.quantile(abs(residuals), 0.85, axis=0) + 1e-3
    steady = np.sum(within[~shaded] ** 2) / 2 + FLAT
    gains = np.where(shaded, np.minimum(1, np.sqrt(steady) / (_SHADING_REACH * within)), 1)
    kept = np.sum((gains * within) ** 2) / np.sum(within**2)
    return areas._replace(means=areas.means * gains, variances=kept * areas.variances)


def _scatter(points: Array, sizes: Array, classes: Labels) -> float:
    """The variance of the points around the means of their classes."""
    apart = points - class_means(points, classes, sizes)[classes]
    return float(np.einsum("ij,ij->i", apart, apart) @ sizes / sizes.sum())


def _merged(moments: Array, noise: float, tolerance: float, overlap: float) -> Labels:
    ends = np.ascontiguousarray(np.transpose(np.triu_indices(len(moments) - 1, 1)) + 1, np.int32)
    pairs = Edges(ends, np.ones((len(ends), 1), np.float32))
    nodes = Nodes(moments.copy(), np.empty((len(moments), 0), np.float32))
    merges = merge_regions(nodes, pairs, functools.partial(_price, noise, tolerance, overlap), _RUNG, 0.0)
    return merged_groups(merges.pairs, len(moments))


@step
def _price(
    noise: float,
    tolerance: float,
    overlap: float,
    nodes: Nodes,
    ends: Array,
    sums: Array,
    costs: Array,
    start: int,
    stop: int,
) -> None:
    moments = nodes.moments
    for edge in range(start, stop):
        first, second = ends[edge, 0], ends[edge, 1]
        variance = np.sqrt(max(spread_of(moments, first), noise) * max(spread_of(moments, second), noise))
        chance = 9 * noise * (1 / moments[first, SIZE] + 1 / moments[second, SIZE])
        allowed = max(overlap * min(variance, max(2 * noise, _MOTTLED)) + chance, tolerance)
        costs[edge] = log2(mean_distance(moments, first, second) / allowed + 1e-3)
