"""Mean-shift segmentation (Comaniciu and Meer, 2002): filter, then fuse neighbours that reached one mode."""

import functools
from dataclasses import dataclass, field

import numpy as np

from terrazzo.clustering.mean_shift import Shift, choose_range_radius
from terrazzo.clustering.points import planes_of, sample_of
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.field import Field
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.regions.adjacency import find_edges
from terrazzo.regions.components import connected_components, partition_of
from terrazzo.regions.merging import MEANS, SIZE, Nodes, measure_nodes, merge_regions
from terrazzo.regions.tree import merged_groups, relabel

_SMALLEST = 20  # pixels
_SMALLEST_IN_VIEW = 0.005  # of a photo
_ATTEMPTS = 8


@dataclass(frozen=True)
class MeanShift(Shift, Method):
    """Regions of pixels whose modes lie within the range radius. See `Shift` for the settings."""

    name = "meanshift"
    iterations: int = field(default=20, kw_only=True)

    def apply(self, field: Field, request: Request) -> Outcome:
        planes = planes_of(field)
        if self.range_radius:
            radius = self.range_radius / field.unit
        else:
            radius = request.scale * choose_range_radius(sample_of(planes, field.voters, request.seed))
        n_valid = np.count_nonzero(field.mask)
        usual = max(min(_SMALLEST, n_valid / 10), field.is_view * _SMALLEST_IN_VIEW * n_valid)
        smallest = usual * request.scale
        for attempt in range(_ATTEMPTS):  # a count that was asked for may need a finer segmentation
            min_size = request.min_size or max(1, round(smallest / 4**attempt))
            reach = radius / 2**attempt
            modes = self.filter(planes, field.mask, reach)
            partition = partition_of(_fuse(modes, field.mask, reach, min_size))
            if partition.n_regions >= (request.n_regions or 0) and partition.n_classes >= (
                request.n_classes or 0
            ):
                break
        chosen = {"spatial_radius": self.reach(field.mask.ndim), "range_radius": reach * field.unit}
        return Outcome(partition, chosen | {"iterations": self.iterations, "min_size": min_size})


def _fuse(modes: Array, mask: Mask, radius: float, min_size: int) -> Labels:
    """The class map. Regions are compared by their means, so a gradual edge does not join its two sides."""
    pieces, cells = connected_components(_cells(modes, radius / 2) * mask)
    edges = find_edges(pieces)
    nodes = measure_nodes(pieces, len(cells) - 1, modes, edges)
    price = functools.partial(_price, radius, min_size)
    groups = merged_groups(merge_regions(nodes, edges, price, rung=0.25, limit=0.0).pairs, len(cells))
    regions = relabel(pieces, groups)
    moments = nodes.moments[np.unique(groups, return_index=True)[1][1:]]  # the first piece holds the sums
    classes = _leaders(moments[:, MEANS:] / moments[:, SIZE, None], moments[:, SIZE], radius / 2)
    return relabel(regions, np.concatenate([[0], classes]).astype(np.int32))


def _cells(modes: Array, side: float) -> Labels:
    """A non-zero hash of the cell of a grid in which each mode lies."""
    hashes = np.zeros(modes.shape[1:], np.uint32)
    for plane in modes:
        hashes += np.floor(plane / np.float32(side)).clip(-1e9, 1e9).astype(np.int32).view(np.uint32)
        hashes *= np.uint32(0x9E3779B1)
        hashes ^= hashes >> 15
    return hashes.view(np.int32) | 1


def _price(
    radius: float, min_size: int, nodes: Nodes, ends: Array, sums: Array, costs: Array, start: int, stop: int
) -> None:
    """Below -1 for regions within the radius; from -1 to 0 where one is too small; else 1. Nearest first."""
    first, second = (nodes.moments.take(side, axis=0) for side in ends[start:stop].T)
    apart = first[:, MEANS:] / first[:, SIZE, None] - second[:, MEANS:] / second[:, SIZE, None]
    ratio = np.clip(np.sqrt(np.einsum("ij,ij->i", apart, apart)) / radius, 0.125, 1e6)
    is_small = np.minimum(first[:, SIZE], second[:, SIZE]) < min_size
    costs[start:stop] = np.where(ratio < 1, np.log2(ratio) - 1, np.where(is_small, -1 / ratio, 1))


def _leaders(means: Array, sizes: Array, radius: float) -> Labels:
    """From the largest region down, each that has no class founds one with the others near it."""
    from scipy.spatial import KDTree

    tree, classes = KDTree(means), np.zeros(len(means), np.int32)
    for region in np.argsort(-sizes, kind="stable"):
        if not classes[region]:
            near = np.array(tree.query_ball_point(means[region], radius))
            classes[near[classes[near] == 0]] = region + 1
    return classes
