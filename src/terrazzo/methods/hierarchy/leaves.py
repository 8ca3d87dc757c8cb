"""The leaves of the tree: watershed pieces, joined by their mean values until they can hold a histogram."""

import functools

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.fastlog import log2
from terrazzo.core.jit import step
from terrazzo.core.relabelling import relabel
from terrazzo.core.threads import alongside
from terrazzo.methods.hierarchy.backdrop import are_parted
from terrazzo.methods.hierarchy.costs import Context, is_distinct
from terrazzo.methods.hierarchy.cues import Cues
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.adjacency import NO_EDGES, find_edges
from terrazzo.regions.components import merged_groups
from terrazzo.regions.merging import merge_regions
from terrazzo.regions.nodes import SIZE, Nodes, by_size, joint_size, mean_distance, measure_nodes, spread_of
from terrazzo.regions.watershed import watershed

_RUNG = 2.0


def find_leaves(
    scene: Scene, cues: Cues, context: Context, limit: float, at_least: int
) -> tuple[Labels, int]:
    """The leaves and their number, which is `at_least` or more if the image has that many pixels."""
    sheet = scene.sheet
    pieces, count = watershed(cues.relief, sheet.planes, sheet.valid, scene.noise)
    if count < at_least:
        pieces, count = _single_pixels(sheet.valid)
    edges, nodes = alongside(
        lambda: find_edges(pieces, cues.fine[None]),
        lambda: measure_nodes(pieces, count, sheet.planes, NO_EDGES),
    )
    merges = merge_regions(nodes, edges, functools.partial(_price, context), _RUNG, limit)
    pairs = merges.pairs
    if count - len(pairs) < at_least:
        pairs = pairs[np.argsort(merges.levels, kind="stable")[: max(0, count - at_least)]]
    groups = merged_groups(pairs, count + 1)
    return relabel(pieces, groups), int(groups.max())


def _single_pixels(mask: Array) -> tuple[Labels, int]:
    pixels = np.cumsum(mask, dtype=np.int32).reshape(mask.shape)
    return pixels * mask, int(pixels.flat[-1])


@step
def _price(
    context: Context, nodes: Nodes, ends: Array, sums: Array, costs: Array, start: int, stop: int
) -> None:
    moments = nodes.moments
    for edge in range(start, stop):
        small, large = by_size(moments, ends[edge, 0], ends[edge, 1])
        apart, few = mean_distance(moments, small, large), moments[small, SIZE]
        could_be = few >= context.speck and is_distinct(context, apart, 0.0, few)  # spares the variance
        is_thing = are_parted(context.backdrop, moments, small, large)
        if is_thing or (could_be and is_distinct(context, apart, spread_of(moments, large), few)):
            costs[edge] = np.inf
        else:
            error = context.area * joint_size(moments, small, large) * (np.sqrt(apart) + 3)
            costs[edge] = log2(error) + 0.7 * log2(sums[edge, 1] / sums[edge, 0] + 0.5)
