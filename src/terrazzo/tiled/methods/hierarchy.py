"""The hierarchy on blocks: each grows its regions to just below the cut, and one graph takes them on."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.field import Field
from terrazzo.core.relabelling import relabel
from terrazzo.io.reading.raster import Window
from terrazzo.methods.base import Request
from terrazzo.methods.hierarchy.costs import Context, Weights, price
from terrazzo.methods.hierarchy.cues import measure_cues
from terrazzo.methods.hierarchy.graph import count_words, describe_leaves, learn_codebooks, words_of
from terrazzo.methods.hierarchy.leaves import find_leaves
from terrazzo.methods.hierarchy.method import RUNG, Hierarchy, context_of, leaf_limit, merge_all
from terrazzo.methods.hierarchy.scene import Scene, Sheet
from terrazzo.regions.adjacency import NO_EDGES, Edges, find_edges
from terrazzo.regions.components import connected_components, merged_groups
from terrazzo.regions.merging import Pricing, merge_regions, while_small
from terrazzo.regions.nodes import Nodes, measure_nodes
from terrazzo.tiled.fields import Encoding, Fields
from terrazzo.tiled.grid import HALO, LOCAL, padded, within
from terrazzo.tiled.methods.block_tree import HEADROOM, BlockTree, Glimpse, floor_for
from terrazzo.tiled.open_graph import contracted
from terrazzo.tiled.stitching import Pieces, cut_out, same_region, stitch

_ATTEMPTS = 4  # at reaching a count of regions


@dataclass(frozen=True, eq=False)
class Rules:
    """What is learned once, and is the same in every block. `scene` is the mosaic's, without its pixels."""

    method: Hierarchy
    scene: Scene
    context: Context
    codebooks: list[Array]
    chosen: dict[str, Any]

    @classmethod
    def learn(cls, fields: Fields, method: Hierarchy, seed: int) -> "Rules":
        mosaic = method.in_kind(fields.mosaic())
        scene = replace(Scene.of(mosaic, seed), area=1.0)
        context, codebooks = context_of(scene, mosaic), learn_codebooks(scene, measure_cues(scene.sheet))
        chosen = {"kind": "map" if mosaic.is_map else "plain", "noise": scene.noise * mosaic.unit}
        empty = Sheet(scene.sheet.planes[..., :0].copy(), None, scene.sheet.steps)
        return cls(method, replace(scene, full=empty, sheet=empty), context, codebooks, chosen)

    def scene_of(self, field: Field) -> Scene:
        return replace(Scene.of(field, self.scene.seed), noise=self.scene.noise, area=1.0)

    def leaves(self, field: Field) -> tuple[Labels, int]:
        scene = self.scene_of(field := self.method.in_kind(field))
        return find_leaves(scene, measure_cues(scene.sheet), self.context, leaf_limit(field), 0)


def grow_tree(
    fields: Fields, method: Hierarchy, request: Request, spooled: bool
) -> tuple[BlockTree, dict[str, Any]] | None:
    """The tree, and what was chosen from the data. None if `n_regions` is more than there are leaves."""
    rules = Rules.learn(fields, method, request.seed)
    context = rules.context
    floor, wanted = floor_for(context, request), max(request.n_regions or 0, request.n_classes or 0)
    for attempt in range(1, _ATTEMPTS + 1):
        work = partial(_grow_block, fields.encoding, fields.n_valid, rules, floor)
        coarsen = partial(_groups_below, floor, partial(price, Weights(), context))
        graph = stitch(fields, work, same_region, spooled, coarsen=coarsen)
        if (count := len(graph.keys) - 1) >= wanted or attempt == _ATTEMPTS:
            break
        # Each level down about doubles the regions. The last attempt keeps every leaf.
        floor -= HEADROOM + math.log2(wanted / count) if attempt < _ATTEMPTS - 1 else math.inf
    if count < (request.n_regions or 0):  # classes that are still lacking come from the pixels
        return None
    merges, own = merge_all(graph.nodes, graph.edges, context), np.arange(count + 1, dtype=np.int32)
    return BlockTree.of(graph, merges, own, rules.scene, context, floor), rules.chosen | {"leaves": count}


def _grow_block(encoding: Encoding, n_valid: int, rules: Rules, floor: float, block: Window) -> Pieces | None:
    window = padded(block, (HALO, HALO), encoding.source.shape)
    field, core = rules.method.in_kind(encoding.field(window)), within(block, window)
    if not field.mask[core].any():
        return None
    scene = rules.scene_of(field)
    leaves, words, leaf_nodes, leaf_edges = _leaf_graph(rules, scene, field)
    pricing = while_small(partial(price, Weights(), rules.context), LOCAL)
    groups = _groups_below(floor, pricing, Nodes(leaf_nodes.moments, leaf_nodes.roots.copy()), leaf_edges)
    regions, edges = relabel(leaves, groups)[0], contracted(leaf_edges, groups)
    pieces, keys = connected_components(regions[core])
    count, planes = len(keys) - 1, np.ascontiguousarray(scene.sheet.planes[:, 0, *core])
    colours, textures = (
        np.ascontiguousarray(w[:, core[0].start // 2 :, core[1].start // 2 :]) for w in words
    )
    moments = measure_nodes(pieces, count, planes, NO_EDGES).moments
    nodes = Nodes(moments, count_words(pieces[None], (colours, textures), count))
    face_sums, touching = partial(_face_sums, edges), find_edges(pieces)
    own_edges = Edges(touching.ends, touching.sums * face_sums(*keys[touching.ends].T))
    glimpse = Glimpse.of(pieces, planes, n_valid, scene.seed)
    glimpse = glimpse._replace(roots=leaf_nodes.roots[leaves[0][core][*glimpse.positions.T]])
    return cut_out(pieces, keys, regions, core, (nodes, own_edges), face_sums)._replace(extra=glimpse)


def _leaf_graph(rules: Rules, scene: Scene, field: Field) -> tuple[Labels, list[Labels], Nodes, Edges]:
    """As `leaf_graph`, with the pixels' words, which come from the codebooks of the whole."""
    cues = measure_cues(scene.sheet)
    leaves, count = find_leaves(scene, cues, rules.context, leaf_limit(field), 0)
    words = words_of(cues, rules.codebooks)
    return leaves, words, *describe_leaves(scene, cues, words, leaves, count)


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
