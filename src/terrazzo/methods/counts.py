"""`min_size`, `n_regions` and `n_classes` for the methods that give one flat partition."""

import numpy as np

from terrazzo.clustering.points import planes_of
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import InputError
from terrazzo.core.fastlog import log2
from terrazzo.core.field import Field
from terrazzo.core.jit import step
from terrazzo.core.partition import Partition
from terrazzo.methods.base import Request
from terrazzo.regions.adjacency import Edges, find_edges
from terrazzo.regions.components import in_scan_order, partition_of
from terrazzo.regions.merging import SIZE, Nodes, mean_distance, measure_nodes, merge_regions
from terrazzo.regions.tree import Tree, merged_groups, relabel

_RUNG = 0.5
_MOST_CLASSES = 4096  # every pair of them is compared


def conform(partition: Partition, field: Field, request: Request) -> Partition:
    """Merge the most alike classes, and then regions, until the request is met."""
    if request.n_classes and partition.n_classes > request.n_classes:
        partition = _fewer_classes(partition, field, request.n_classes)
    if (request.min_size or 1) > 1 or partition.n_regions > (request.n_regions or np.inf):
        partition = _fewer_regions(partition, field, request)
    return partition


def _fewer_classes(partition: Partition, field: Field, count: int) -> Partition:
    if partition.n_classes > _MOST_CLASSES:
        raise InputError(
            f"{partition.n_classes:,} classes were found, and at most {_MOST_CLASSES:,} can be merged down to "
            "n_classes; use a larger scale or bin_size"
        )
    ends = np.ascontiguousarray(np.transpose(np.triu_indices(partition.n_classes, 1)) + 1, np.int32)
    pairs = Edges(ends, np.ones((len(ends), 1), np.float32))
    nodes = measure_nodes(partition.classes, partition.n_classes, planes_of(field), pairs)
    merges = merge_regions(nodes, pairs, _price, _RUNG)
    first = np.argsort(merges.levels, kind="stable")[: partition.n_classes - count]
    return partition_of(relabel(partition.classes, merged_groups(merges.pairs[first], len(nodes.moments))))


def _fewer_regions(partition: Partition, field: Field, request: Request) -> Partition:
    edges = find_edges(partition.regions)
    nodes = measure_nodes(partition.regions, partition.n_regions, planes_of(field), edges)
    sizes, own = nodes.moments[:, SIZE].copy(), np.arange(partition.n_regions + 1, dtype=np.int32)
    tree = Tree.of(partition.regions, edges, merge_regions(nodes, edges, _price, _RUNG), sizes, own)
    groups = tree.groups(count=request.n_regions, min_size=request.min_size)
    classes = _largest_members(groups, sizes, partition.region_classes)
    if request.n_regions:
        return Partition.classified(relabel(partition.regions, groups), in_scan_order(classes))
    return partition_of(relabel(partition.regions, classes[groups]))


def _largest_members(groups: Labels, sizes: Array, classes: Labels) -> Labels:
    """For each group, the class of its largest region."""
    order = np.lexsort((-sizes, groups))
    return classes[order[np.unique(groups[order], return_index=True)[1]]]


@step
def _price(nodes: Nodes, ends: Array, sums: Array, costs: Array, start: int, stop: int) -> None:
    """Ward's criterion: how much a merge adds to the squared error."""
    moments = nodes.moments
    for edge in range(start, stop):
        first, second = ends[edge, 0], ends[edge, 1]
        size = moments[first, SIZE] * moments[second, SIZE] / (moments[first, SIZE] + moments[second, SIZE])
        costs[edge] = log2(size * (mean_distance(moments, first, second) + 1e-6))
