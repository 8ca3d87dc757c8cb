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
_GAP = 30.0  # the squared distance, in variances of regions around their class, that is a gap between kinds
_WIDEST = 0.4  # of the variance between all regions: the squared distance that always parts classes
_RUNG = 0.5


@serial_blas()
def classes_of_regions(regions: Labels, leaves: Nodes, groups: Labels, scene: Scene) -> Labels:
    """The class of each region number, where `groups` is the region of each leaf."""
    if groups.max() == 1:
        return np.arange(2, dtype=np.int32)
    areas, noise = _discount_shading(regions, Areas.of(leaves, groups, has_texture(scene)), scene)
    points = areas.points()
    sets = prototypes_of(points, areas.sizes, _PROTOTYPES, scene.seed) + 1
    lengths = np.einsum("ij,ij->i", points, points)
    rows = np.column_stack([np.ones_like(lengths), 0 * lengths, lengths + areas.variances, points])
    moments = sum_rows(rows * areas.sizes[:, None], sets, int(sets.max()) + 1)
    widest = _WIDEST * _scatter(points, areas.sizes, np.zeros_like(sets))
    # Where regions vary without gaps, as fields do, each round finds classes wider and tolerates more.
    tolerance = 0.0
    while True:
        classes = _merged(moments, max(noise, FLAT), tolerance)[sets]
        wider = min(_GAP * _scatter(points, areas.sizes, classes), widest)
        if wider <= 1.2 * tolerance + FLAT:
            return in_scan_order(np.concatenate([[0], classes]))
        tolerance = wider


def _discount_shading(regions: Labels, areas: Areas, scene: Scene) -> tuple[Areas, float]:
    """Shorten the directions in which pixels vary most within regions; give the noise's variance too."""
    places, pixels, _ = Glimpse.of(scene, 4096)
    residuals = pixels - areas.means[regions.reshape(-1)[places] - 1]
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(places))
    variances = np.maximum(variances, 0) + FLAT
    gains = np.minimum(1, np.quantile(variances, 0.5, method="lower") / variances)
    kept = float(gains @ variances / variances.sum())
    shortened = areas._replace(means=areas.means @ (axes * np.sqrt(gains)), variances=kept * areas.variances)
    return shortened, kept * scene.noise**2


def _scatter(points: Array, sizes: Array, classes: Labels) -> float:
    """The variance of the points around the means of their classes."""
    apart = points - class_means(points, classes, sizes)[classes]
    return float(np.einsum("ij,ij->i", apart, apart) @ sizes / sizes.sum())


def _merged(moments: Array, noise: float, tolerance: float) -> Labels:
    ends = np.ascontiguousarray(np.transpose(np.triu_indices(len(moments) - 1, 1)) + 1, np.int32)
    pairs = Edges(ends, np.ones((len(ends), 1), np.float32))
    nodes = Nodes(moments.copy(), np.empty((len(moments), 0), np.float32))
    merges = merge_regions(nodes, pairs, functools.partial(_price, noise, tolerance), _RUNG, 0.0)
    return merged_groups(merges.pairs, len(moments))


@step
def _price(
    noise: float,
    tolerance: float,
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
        allowed = max(_OVERLAP * variance + chance, tolerance)
        costs[edge] = log2(mean_distance(moments, first, second) / allowed + 1e-3)
