"""The hierarchy on blocks: each grows its regions to just below the cut, and one graph takes them on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from terrazzo.core import progress
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.field import Field
from terrazzo.core.partition import Partition
from terrazzo.core.sample import sample_places
from terrazzo.io.reading.raster import Window
from terrazzo.methods.base import Request
from terrazzo.methods.hierarchy.classes.areas import neighbours_of
from terrazzo.methods.hierarchy.costs import Context, Weights, price
from terrazzo.methods.hierarchy.cues import measure_cues
from terrazzo.methods.hierarchy.graph import count_words, describe_leaves, learn_codebooks, words_of
from terrazzo.methods.hierarchy.layers import TreeLayers
from terrazzo.methods.hierarchy.leaves import find_leaves
from terrazzo.methods.hierarchy.method import RUNG, Hierarchy, context_of, leaf_limit
from terrazzo.methods.hierarchy.scene import Scene, Sheet
from terrazzo.regions.adjacency import NO_EDGES, Edges, find_edges
from terrazzo.regions.components import connected_components
from terrazzo.regions.merging import SIZE, Nodes, Pricing, measure_nodes, merge_regions, while_small
from terrazzo.regions.tree import Tree, merged_groups, relabel
from terrazzo.tiled.fields import Encoding, Fields
from terrazzo.tiled.grid import HALO, LOCAL, padded, within
from terrazzo.tiled.labels import BlockPartition, assembled
from terrazzo.tiled.open_graph import contracted
from terrazzo.tiled.stitching import Graph, Pieces, cut_out, same_region, stitch

_HEADROOM = 1.0  # levels between where the blocks stop and the cut, in which merging sees across seams
_GLIMPSE = 32768  # pixels, from which classes are learned
_ATTEMPTS = 3  # at reaching a count of regions


@dataclass(frozen=True, eq=False)
class _Rules:
    """What is learned once, and is the same in every block."""

    encoding: Encoding
    method: Hierarchy
    seed: int
    noise: float
    context: Context
    codebooks: list[Array]
    glimpsed_share: float


@dataclass(frozen=True, eq=False)
class BlockTree:
    """The tree above `floor`. `layers` knows it by a sample of pixels, which is all that classes need."""

    graph: Graph
    layers: TreeLayers
    floor: float
    is_map: bool

    def serves(self, request: Request) -> bool:
        if request.n_classes and not self.is_map:
            return False
        if request.n_regions:
            return request.n_regions < len(self.graph.keys)
        return self.floor <= _floor_for(self.layers.context, request)

    def cut(self, request: Request) -> BlockPartition:
        tree, level = self.layers.tree, self.layers.context.level_at(request.scale)
        groups = tree.groups(level, request.n_regions, request.min_size)
        if request.n_classes and groups.max() < request.n_classes:
            groups = tree.groups(count=request.n_classes, min_size=request.min_size)
        same_regions = replace(request, n_regions=int(groups.max()), n_classes=None)
        if request.n_classes:
            same_regions = replace(same_regions, n_classes=min(request.n_classes, int(groups.max())))

        def classify() -> Labels:
            return self.layers.cut(same_regions).region_classes

        if request.n_classes and not request.n_regions:
            return self.graph.by_classes(classify()[groups])
        return self.graph.partition(groups, classify)


@dataclass(frozen=True, eq=False)
class LayersInMemory(TreeLayers):
    """A block tree with its leaves in one array. For a cut that it does not reach, `again` segments anew."""

    blocks: BlockTree
    again: Callable[[Request], Partition]

    @classmethod
    def of(cls, blocks: BlockTree, again: Callable[[Request], Partition]) -> "LayersInMemory":
        tree = replace(blocks.layers.tree, leaves=assembled(blocks.graph.blocks))
        return cls(**vars(replace(blocks.layers, tree=tree)), blocks=blocks, again=again)

    def cut(self, request: Request) -> Partition:
        return self.blocks.cut(request).whole() if self.blocks.serves(request) else self.again(request)


def grow_tree(
    fields: Fields, method: Hierarchy, request: Request, spooled: bool
) -> tuple[BlockTree, dict[str, Any]] | None:
    """The tree, and what was chosen from the data. None if `n_regions` is more than there are leaves."""
    mosaic = method.in_kind(fields.mosaic())
    scene = replace(Scene.of(mosaic, request.seed), area=1.0)
    context, codebooks = context_of(scene, mosaic), learn_codebooks(scene, measure_cues(scene.sheet))
    share = _GLIMPSE / fields.n_valid
    rules = _Rules(fields.encoding, method, request.seed, scene.noise, context, codebooks, share)
    floor, wanted = _floor_for(context, request), max(request.n_regions or 0, request.n_classes or 0)
    for _ in range(_ATTEMPTS):
        coarsen = partial(_groups_below, floor, partial(price, Weights(), context))
        graph = stitch(fields, partial(_grow_block, rules, floor), same_region, spooled, coarsen=coarsen)
        if (count := len(graph.keys) - 1) >= wanted:
            break
        floor -= _HEADROOM + math.log2(wanted / count)  # each level down about doubles the regions
    else:
        return None
    progress.report("merging")
    nodes, edges, own = graph.nodes, graph.edges, np.arange(count + 1, dtype=np.int32)
    scratch = Nodes(nodes.moments.copy(), nodes.roots.copy())
    merges = merge_regions(scratch, edges, partial(price, Weights(), context), RUNG)
    del scratch
    glimpsed = [(block, extra) for block, extra in zip(graph.blocks, graph.extras, strict=True) if extra]
    owners = np.concatenate([block.numbers[pieces] for block, (pieces, _) in glimpsed])
    pixels = np.concatenate([values for _, (_, values) in glimpsed], axis=-1)
    sheet = Sheet(pixels[:, None], None, scene.sheet.steps)
    tree = Tree.of(np.stack([owners, owners]), edges, merges, nodes.moments[:, SIZE].copy(), own)
    layers = TreeLayers(tree, nodes, edges, replace(scene, full=sheet, sheet=sheet, is_sample=True), context)
    chosen = {
        "kind": "map" if mosaic.is_map else "plain",
        "noise": scene.noise * mosaic.unit,
        "leaves": count,
    }
    return BlockTree(graph, layers, floor, mosaic.is_map), chosen


def _floor_for(context: Context, request: Request) -> float:
    """Every scale from 1 up shares one floor, and so one tree."""
    return context.level_at(min(request.scale, 1.0)) - _HEADROOM


def _grow_block(rules: _Rules, floor: float, block: Window) -> Pieces | None:
    window = padded(block, (HALO, HALO), rules.encoding.source.shape)
    field, core = rules.method.in_kind(rules.encoding.field(window)), within(block, window)
    if not field.mask[core].any():
        return None
    scene = replace(Scene.of(field, rules.seed), noise=rules.noise, area=1.0)
    regions, words, edges = _regions_below(floor, rules, scene, field)
    pieces, keys = connected_components(regions[core])
    count, planes = len(keys) - 1, np.ascontiguousarray(scene.sheet.planes[:, 0, *core])
    colours, textures = (
        np.ascontiguousarray(w[:, core[0].start // 2 :, core[1].start // 2 :]) for w in words
    )
    moments = measure_nodes(pieces, count, planes, NO_EDGES).moments
    nodes = Nodes(moments, count_words(pieces[None], colours, textures, count)[0])
    face_sums, touching = partial(_face_sums, edges), find_edges(pieces)
    own_edges = Edges(touching.ends, touching.sums * face_sums(*keys[touching.ends].T))
    places = sample_places(pieces > 0, math.ceil(rules.glimpsed_share * moments[1:, SIZE].sum()), rules.seed)
    pairs = np.stack([places, neighbours_of(places, pieces[None] > 0)])
    glimpse = pieces.reshape(-1)[places], planes.reshape(len(planes), -1).take(pairs, axis=1)
    return cut_out(pieces, keys, regions, core, (nodes, own_edges), face_sums)._replace(extra=glimpse)


def _regions_below(
    floor: float, rules: _Rules, scene: Scene, field: Field
) -> tuple[Labels, list[Labels], Edges]:
    """A window's regions, its pixels' words, and the edges between the regions."""
    cues = measure_cues(scene.sheet)
    leaves, count = find_leaves(scene, cues, rules.context, leaf_limit(field), 0)
    words = words_of(cues, rules.codebooks)
    nodes, edges = describe_leaves(scene, cues, words, leaves, count)
    pricing = while_small(partial(price, Weights(), rules.context), LOCAL)
    groups = _groups_below(floor, pricing, nodes, edges)
    return relabel(leaves, groups)[0], words, contracted(edges, groups)


def _groups_below(floor: float, pricing: Pricing, nodes: Nodes, edges: Edges) -> Labels:
    return merged_groups(merge_regions(nodes, edges, pricing, RUNG, floor).pairs, len(nodes.moments))


def _face_sums(edges: Edges, first: Labels, second: Labels) -> Array:
    """The mean cues of the boundary between each two regions; inside a region, a face has none."""
    sums = np.zeros((len(first), edges.sums.shape[1]), np.float32)
    sums[:, 0] = 1
    parted = (first != second) & (np.minimum(first, second) > 0)
    known = (edges.ends[:, 0].astype(np.int64) << 32) + edges.ends[:, 1]
    asked = (np.minimum(first, second).astype(np.int64) << 32) + np.maximum(first, second)
    order = np.argsort(known)
    rows = edges.sums[order[np.searchsorted(known[order], asked[parted])]]
    sums[parted] = rows / rows[:, :1]
    return sums
