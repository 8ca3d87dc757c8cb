"""`min_size`, `n_regions` and `n_classes` for a flat partition in blocks, step for step as in `conform`."""

from dataclasses import replace
from functools import partial

import numpy as np

from terrazzo.clustering.groups import group_sums
from terrazzo.core.arrays import Labels
from terrazzo.core.field import Field
from terrazzo.methods.base import Request
from terrazzo.methods.counts import MOST_SHADES, group_by_means, merge_alike
from terrazzo.methods.kmeans import Centres, KMeans
from terrazzo.regions.components import in_scan_order
from terrazzo.regions.nodes import Nodes
from terrazzo.tiled.fields import Fields
from terrazzo.tiled.labels import BlockPartition, Surroundings, renumbered
from terrazzo.tiled.methods.class_maps import class_areas
from terrazzo.tiled.open_graph import contracted
from terrazzo.tiled.stitching import Graph


def merges_regions(request: Request) -> bool:
    return bool(request.n_regions) or (request.min_size or 1) > 1


def has_enough(graph: Graph, request: Request) -> bool:
    n_classes = len(np.unique(graph.keys[1:]))
    return n_classes >= (request.n_classes or 0) and len(graph.keys) > (request.n_regions or 0)


def conformed_on_blocks(fields: Fields, graph: Graph, request: Request, spooled: bool) -> BlockPartition:
    """Meet the request, given the areas of some classes, with their nodes and edges."""
    k = request.n_classes
    if not has_enough(graph, request):
        graph = _split(fields, graph, request, spooled)
    classes = in_scan_order(graph.keys)
    if k and classes.max() > k and not request.n_regions:
        graph = united(graph, _grouped(graph, classes, k, request.seed)[classes])
    groups, classes = np.arange(len(graph.keys), dtype=np.int32), graph.keys
    if merges_regions(request):
        scratch = Nodes(graph.nodes.moments.copy(), graph.nodes.roots)
        groups, classes = merge_alike(scratch, graph.edges, graph.keys, request)
        if not request.n_regions:
            groups, classes = graph.areas_of(classes[groups])
    classes = in_scan_order(classes)
    if k and classes.max() != k:  # merging regions can empty a class
        classes = _grouped(graph, groups, k, request.seed)
    return graph.partition(groups, classes.copy)


def united(graph: Graph, classes: Labels) -> Graph:
    """The graph of the connected areas of equal class, given each node's. It keeps no histograms."""
    groups, keys = graph.areas_of(classes)
    nodes = Nodes.of(group_sums(graph.nodes.moments, groups, len(keys)))
    return Graph(renumbered(graph.blocks, groups), keys, nodes, contracted(graph.edges, groups), graph.extras)


def _grouped(graph: Graph, labels: Labels, k: int, seed: int) -> Labels:
    """The group of each label, given each node's label."""
    return group_by_means(group_sums(graph.nodes.moments, labels, int(labels.max()) + 1)[1:], k, seed)


def _split(fields: Fields, graph: Graph, request: Request, spooled: bool) -> Graph:
    """Divide each class by the shades of a k-means of all pixels, with as few shades as will do."""
    classes, shades = renumbered(graph.blocks, in_scan_order(graph.keys)), max(2, request.n_classes or 0)
    while True:
        wanted = replace(request, n_classes=shades, n_regions=None)
        found, _ = KMeans(restarts=1).learn(fields.draw, wanted, fields.example.unit)
        graph = class_areas(fields, partial(_shaded, found), spooled, to_meet=request, earlier=classes)
        if has_enough(graph, request) or len(found.centres) < shades or shades >= MOST_SHADES:
            return graph
        shades *= 4


def _shaded(shades: Centres, field: Field, around: Surroundings) -> Labels:
    classes = around.labels()
    return np.asarray(
        (classes * len(shades.centres) + shades.label(field).reshape(classes.shape)) * (classes > 0)
    )
