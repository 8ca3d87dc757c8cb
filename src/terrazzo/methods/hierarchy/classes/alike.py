"""Classes without a count: regions share one if their distributions overlap."""

import functools
from typing import NamedTuple

import numpy as np

from terrazzo.clustering.groups import group_means, group_sums
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.blas import serial_blas
from terrazzo.core.fastlog import log2
from terrazzo.core.jit import inline, step
from terrazzo.methods.hierarchy.classes.areas import FLAT, Areas, has_texture, prototypes_of
from terrazzo.methods.hierarchy.classes.blends import without_blends
from terrazzo.methods.hierarchy.classes.glimpse import Glimpse
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.adjacency import Edges
from terrazzo.regions.components import in_scan_order, merged_groups
from terrazzo.regions.merging import merge_regions
from terrazzo.regions.nodes import MEANS, SIZE, Nodes, mean_distance, spread_of

_PROTOTYPES = 192
_OVERLAP = 0.8  # the squared distance between means, in variances, up to which distributions are the same
_VIEW_OVERLAP = 2.4  # in a photo, light and pose make two things of one kind differ more
_MOTTLED = 14.0**2  # a variance beyond this is a pattern, which excuses no larger difference
_GAP = 30.0  # the squared distance, in variances of regions around their class, that is a gap between kinds
_WIDEST = 0.25  # of the variance between all regions: the squared distance that always parts classes
_RUNG = 0.5
_STRAY = 3  # pixels; a smaller leaf is noise to its region
_FEW_PIXELS = 50  # the variance of fewer is not believed to be below the noise's
_DRIFT, _CHANCE_DRIFT = 2.5, 0.04  # a plane shows shading if it drifts so many times more than most do
_REACH = 30.0  # of that drift: the differences between distant regions that shading may explain
_TOUCHING_GAIN = 8.0  # light changes slowly, so between regions that touch it explains so many times less


class _Limits(NamedTuple):
    """How far apart the means of one class may lie."""

    noise: float
    overlap: float
    tolerance: float
    steps: Array  # per plane, the extra weight of a squared difference between classes that touch


@serial_blas()
def classes_of_regions(regions: Labels, leaves: Nodes, edges: Edges, groups: Labels, scene: Scene) -> Labels:
    """The class of each region number, where `groups` is the region of each leaf."""
    if groups.max() == 1:
        return np.arange(2, dtype=np.int32)
    areas = Areas.of(_without_strays(leaves, groups), groups, has_texture(scene))
    gains, kept = _shading_gains(regions, areas, scene)
    unshaded = areas._replace(means=areas.means * gains, variances=areas.variances * kept)
    points = unshaded.points()
    sets = prototypes_of(points, areas.sizes, _PROTOTYPES, scene.seed) + 1
    squares = np.einsum("ij,ij->i", points, points) + unshaded.variances
    rows = np.column_stack([np.ones_like(squares), np.zeros_like(squares), squares, points])
    moments = group_sums(rows * areas.sizes[:, None], sets, int(sets.max()) + 1)
    pairs = _all_pairs(sets[groups[edges.ends] - 1], len(moments))
    # Variances are summed over the planes, while two means differ along one line.
    overlap = (_VIEW_OVERLAP if scene.is_view else _OVERLAP) / len(gains) ** 0.3
    limits = _Limits(scene.noise**2, overlap, 0.0, np.minimum(_TOUCHING_GAIN, 1 / gains) ** 2 - 1)
    widest = _WIDEST * _scatter(points, areas.sizes, np.zeros_like(sets))
    # Where regions vary without gaps, as fields do, each round finds classes wider and tolerates more.
    while True:
        nodes = Nodes.of(moments.copy())
        merges = merge_regions(nodes, pairs, functools.partial(_price, limits), _RUNG, 0.0)
        classes = merged_groups(merges.pairs, len(moments))[sets]
        wider = min(_GAP * _scatter(points, areas.sizes, classes), widest)
        if wider <= 1.2 * limits.tolerance + FLAT:
            return in_scan_order(np.insert(without_blends(areas, classes), 0, 0))
        limits = limits._replace(tolerance=wider)


def _without_strays(leaves: Nodes, groups: Labels) -> Nodes:
    """One hot pixel would otherwise set the variance, and so the class, of the region that swallowed it."""
    sizes = leaves.moments[:, SIZE]
    has_body = np.bincount(groups, sizes >= _STRAY) > 0
    return leaves._replace(moments=leaves.moments * ~((sizes < _STRAY) & has_body[groups])[:, None])


def _shading_gains(regions: Labels, areas: Areas, scene: Scene) -> tuple[Array, float]:
    """For each plane 1, or less if it drifts within regions while the others stay put.

    Also give the share of the regions' variance that is left under these gains.
    """
    if not scene.has_spectra:  # only spectra say enough without their brightness
        return np.ones(len(scene.gains)), 1.0
    places, pairs, _ = Glimpse.of(scene, 4096)
    residuals, beside = pairs - areas.means[regions.take(places[0]) - 1]
    # Neighbours fall on the same side of their region's mean only as far as it is not noise that moves them.
    drifts = np.mean(np.sign(residuals.round(2) * beside.round(2)), axis=0)
    shaded = drifts > _DRIFT * max(float(np.median(drifts)), _CHANCE_DRIFT)
    within = np.quantile(abs(residuals), 0.85, axis=0) + 1e-3
    gains = np.where(shaded, np.minimum(1, max(scene.noise, FLAT**0.5) / (_REACH * within)), 1)
    return gains, float(np.sum((gains * within) ** 2) / np.sum(within**2))


def _scatter(points: Array, sizes: Array, classes: Labels) -> float:
    """The variance of the points around the means of their classes."""
    apart = points - group_means(points, classes, sizes)[classes]
    return float(np.einsum("ij,ij->i", apart, apart) @ sizes / sizes.sum())


def _all_pairs(touching: Array, count: int) -> Edges:
    """An edge for every two labels from 1 below `count`, whose sum is 1 if they are among `touching`."""
    touch = np.zeros((count, count), np.float32)
    touch[touching[:, 0], touching[:, 1]] = touch[touching[:, 1], touching[:, 0]] = 1
    ends = np.ascontiguousarray(np.transpose(np.triu_indices(count - 1, 1)) + 1, np.int32)
    return Edges(ends, touch[ends[:, :1], ends[:, 1:]])


@inline
def _believed_variance(moments: Array, index: int, noise: float) -> float:
    return float(max(spread_of(moments, index), noise * min(1.0, _FEW_PIXELS / moments[index, SIZE]), FLAT))


@step
def _price(
    limits: _Limits, nodes: Nodes, ends: Array, sums: Array, costs: Array, start: int, stop: int
) -> None:
    moments, noise = nodes.moments, limits.noise
    most = max(2 * noise, _MOTTLED)
    for edge in range(start, stop):
        first, second = ends[edge, 0], ends[edge, 1]
        ours, theirs = _believed_variance(moments, first, noise), _believed_variance(moments, second, noise)
        our_size, their_size = moments[first, SIZE], moments[second, SIZE]
        overlap = limits.overlap * min(np.sqrt(ours * theirs), most)
        chance = 9 * (min(ours, most) / our_size + min(theirs, most) / their_size)
        allowed = max(overlap + chance, limits.tolerance)
        apart = mean_distance(moments, first, second)
        for plane in range(len(limits.steps) if sums[edge, 0] else 0):
            difference = (
                moments[first, MEANS + plane] / our_size - moments[second, MEANS + plane] / their_size
            )
            apart += limits.steps[plane] * difference**2
        costs[edge] = log2(apart / allowed + 1e-3)
