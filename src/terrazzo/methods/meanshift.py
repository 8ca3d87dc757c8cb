"""Mean-shift segmentation (Comaniciu and Meer, 2002): filter, then fuse neighbours that reached one mode."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from terrazzo.clustering.mean_shift import Shift, choose_range_radius
from terrazzo.clustering.points import drawn_in, planes_of, sample_of
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.field import Field
from terrazzo.core.jit import step
from terrazzo.core.relabelling import relabel
from terrazzo.core.sample import Sample
from terrazzo.core.threads import map_spans
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.methods.counts import has_enough
from terrazzo.regions.adjacency import Edges, find_edges
from terrazzo.regions.components import connected_components, merged_groups, partition_of
from terrazzo.regions.merging import merge_regions, while_small
from terrazzo.regions.nodes import MEANS, SIZE, Nodes, mean_distance, measure_nodes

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
        radius = self.radius_for(field, request, lambda: sample_of(planes, field.voters, request.seed))
        for reach, min_size in attempts(radius, field, int(np.count_nonzero(field.mask)), request):
            regions, moments = fuse(self.filter(planes, field.mask, reach), field.mask, reach, min_size)
            partition = partition_of(relabel(regions, classes_of(moments, reach)))
            if has_enough(partition, request):
                break
        return Outcome(partition, self.chosen(field, reach, min_size))

    def radius_for(self, field: Field, request: Request, sample: Callable[[], Sample]) -> float:
        """The range radius, in the units of the field's values."""
        if self.range_radius:
            return self.range_radius / field.unit
        return request.scale * choose_range_radius(replace(sample(), known_noise=field.noise))

    def chosen(self, field: Field, radius: float, min_size: int) -> dict[str, Any]:
        radii = {"spatial_radius": self.reach(field.mask.ndim), "range_radius": radius * field.unit}
        return radii | {"iterations": self.iterations, "min_size": min_size}


def attempts(radius: float, field: Field, n_valid: int, request: Request) -> list[tuple[float, int]]:
    """Ever finer range radii and least sizes, since a count that was asked for may need them."""
    usual = request.scale * max(min(_SMALLEST, n_valid / 10), field.is_view * _SMALLEST_IN_VIEW * n_valid)
    every = [(radius / 2**n, request.min_size or max(1, round(usual / 4**n))) for n in range(_ATTEMPTS)]
    # Regions too large for so many to fit in the image are not worth a try.
    return [attempt for attempt in every if attempt[1] * (request.n_regions or 0) <= n_valid] or every[-1:]


def fuse(
    modes: Array, mask: Mask, radius: float, min_size: int, largest: float = np.inf
) -> tuple[Labels, Array]:
    """Regions, and the moments of each from 1 up. Two of more than `largest` pixels stay apart."""
    pieces, cells = connected_components(_cells(modes, mask, radius / 2))
    edges = find_edges(pieces)
    nodes = measure_nodes(pieces, len(cells) - 1, drawn_in(modes), edges)
    groups, moments = fuse_nodes(nodes, edges, radius, min_size, largest)
    return relabel(pieces, groups), moments


def fuse_nodes(
    nodes: Nodes, edges: Edges, radius: float, min_size: int, largest: float = np.inf
) -> tuple[Labels, Array]:
    """Regions are compared by their means, so a gradual edge does not join its two sides."""
    price = while_small(functools.partial(_price, float(radius), int(min_size)), largest)
    merges = merge_regions(nodes, edges, price, rung=0.25, limit=0.0)
    groups = merged_groups(merges.pairs, len(nodes.moments))
    return groups, nodes.moments[np.unique(groups, return_index=True)[1][1:]]  # the first holds the sums


def classes_of(moments: Array, radius: float) -> Labels:
    """The class of each region number."""
    classes = _leaders(moments[:, MEANS:] / moments[:, SIZE, None], moments[:, SIZE], radius / 2)
    return np.concatenate([[0], classes]).astype(np.int32)


def _cells(modes: Array, mask: Mask, side: float) -> Labels:
    """A non-zero hash of the cell of a grid in which each valid mode lies."""
    cells = np.zeros(mask.shape, np.int32)

    def fill(start: int, stop: int) -> None:
        hashes = cells[start:stop].view(np.uint32)
        for plane in modes[:, start:stop]:
            hashes += np.floor(plane / np.float32(side)).clip(-1e9, 1e9).astype(np.int32).view(np.uint32)
            hashes *= np.uint32(0x9E3779B1)
            hashes ^= hashes >> 15
        cells[start:stop] = (cells[start:stop] | 1) * mask[start:stop]

    map_spans(fill, len(mask), mask[0].size // 2 + 1)
    return cells


@step
def _price(
    radius: float, min_size: int, nodes: Nodes, ends: Array, sums: Array, costs: Array, start: int, stop: int
) -> None:
    """Below -1 for regions within the radius; from -1 to 0 where one is too small; else 1. Nearest first."""
    moments = nodes.moments
    for edge in range(start, stop):
        first, second = ends[edge, 0], ends[edge, 1]
        ratio = min(max(np.sqrt(mean_distance(moments, first, second)) / radius, 0.125), 1e6)
        is_small = min(moments[first, SIZE], moments[second, SIZE]) < min_size
        costs[edge] = np.log2(ratio) - 1 if ratio < 1 else -1 / ratio if is_small else 1


def _leaders(means: Array, sizes: Array, radius: float) -> Labels:
    """From the largest region down, each that has no class founds one with the others near it."""
    from scipy.spatial import KDTree

    tree, classes = KDTree(means), np.zeros(len(means), np.int32)
    for region in np.argsort(-sizes, kind="stable"):
        if not classes[region]:
            near = np.array(tree.query_ball_point(means[region], radius))
            classes[near[classes[near] == 0]] = region + 1
    return classes
