"""`min_size`, `n_regions` and `n_classes` for the methods that give one flat partition."""

import numpy as np

from terrazzo.clustering.codebook import cluster_points
from terrazzo.clustering.points import drawn_in, planes_of
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.fastlog import log2
from terrazzo.core.field import Field
from terrazzo.core.jit import step
from terrazzo.core.partition import Partition
from terrazzo.core.relabelling import relabel
from terrazzo.methods.base import Method, Outcome, Request
from terrazzo.regions.adjacency import NO_EDGES, Edges, find_edges
from terrazzo.regions.components import in_scan_order, partition_of
from terrazzo.regions.merging import merge_regions
from terrazzo.regions.nodes import MEANS, SIZE, Nodes, joint_size, mean_distance, measure_nodes
from terrazzo.regions.tree import Tree

_RUNG = 0.5
_RESTARTS = 8
MOST_SHADES = 256


def conformed(method: Method, field: Field, request: Request) -> Outcome:
    """Apply a method, and meet the request where it has no tree to do so with."""
    outcome = method.apply(field, request)
    if outcome.layers is not None:
        return outcome
    return outcome._replace(partition=conform(outcome.partition, field, request))


def conform(partition: Partition, field: Field, request: Request) -> Partition:
    """Split what is too coarse for the request, then merge the most alike until it is met."""
    k, regions, small = request.n_classes, request.n_regions, (request.min_size or 1) > 1
    if not (regions or small or (k and partition.n_classes != k)) or partition.n_regions == 0:
        return partition
    planes = planes_of(field)
    if not has_enough(partition, request):
        partition = _split(partition, planes, request)
    if k and partition.n_classes > k and not regions:
        groups = _group(partition.classes, partition.n_classes, planes, k, request.seed)
        partition = partition_of(relabel(partition.classes, groups))
    if regions or small:
        partition = _merge_regions(partition, planes, request)
    if k and partition.n_classes != k:  # merging regions can empty a class
        groups = _group(partition.regions, partition.n_regions, planes, k, request.seed)
        partition = Partition.classified(partition.regions, groups)
    return partition


def has_enough(partition: Partition, request: Request) -> bool:
    return partition.n_classes >= (request.n_classes or 0) and partition.n_regions >= (request.n_regions or 0)


def _split(partition: Partition, planes: Array, request: Request) -> Partition:
    """Divide each class by the shades of a k-means of all pixels, with as few shades as will do."""
    classes, shades = partition.classes, max(2, request.n_classes or 0)
    points, valid = planes.reshape(len(planes), -1), classes.reshape(-1) > 0
    while True:
        centres, labels = cluster_points(points, valid, shades, seed=request.seed, restarts=1)
        partition = partition_of(classes * shades + labels.reshape(classes.shape) * (classes > 0))
        if has_enough(partition, request) or len(centres) < shades or shades >= MOST_SHADES:
            return partition
        shades *= 4


def _group(labels: Labels, count: int, planes: Array, k: int, seed: int) -> Labels:
    return group_by_means(measure_nodes(labels, count, planes, NO_EDGES).moments[1:], k, seed)


def group_by_means(moments: Array, k: int, seed: int) -> Labels:
    """Put labels 1 and up, whose moments these are, into `k` groups by their mean values."""
    means = drawn_in(np.ascontiguousarray(moments[:, MEANS:].T / moments[:, SIZE], np.float32))
    _, groups = cluster_points(
        means, np.ones(len(moments), bool), k, seed=seed, restarts=_RESTARTS, weights=moments[:, SIZE]
    )
    return in_scan_order(np.concatenate([[0], groups]))


def _merge_regions(partition: Partition, planes: Array, request: Request) -> Partition:
    edges = find_edges(partition.regions)
    nodes = measure_nodes(partition.regions, partition.n_regions, planes, edges)
    groups, classes = merge_alike(nodes, edges, partition.region_classes, request)
    if request.n_regions:
        return Partition.classified(relabel(partition.regions, groups), in_scan_order(classes))
    return partition_of(relabel(partition.regions, classes[groups]))


def merge_alike(nodes: Nodes, edges: Edges, classes: Labels, request: Request) -> tuple[Labels, Labels]:
    """Each region's group under `n_regions` and `min_size`, and the class of each group's largest region."""
    sizes, own = nodes.moments[:, SIZE].copy(), np.arange(len(classes), dtype=np.int32)
    tree = Tree.of(own, edges, merge_regions(nodes, edges, _price, _RUNG), sizes, own)
    groups = tree.groups(count=request.n_regions, min_size=request.min_size)
    by_size = np.lexsort((-sizes, groups))
    return groups, classes[by_size[np.unique(groups[by_size], return_index=True)[1]]]


@step
def _price(nodes: Nodes, ends: Array, sums: Array, costs: Array, start: int, stop: int) -> None:
    """Ward's criterion: how much a merge adds to the squared error."""
    moments = nodes.moments
    for edge in range(start, stop):
        first, second = ends[edge, 0], ends[edge, 1]
        costs[edge] = log2(
            joint_size(moments, first, second) * (mean_distance(moments, first, second) + 1e-6)
        )
