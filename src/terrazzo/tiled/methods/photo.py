"""The hierarchy of a large photo: the tree of its thumbnail, whose leaves each block then enlarges."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from terrazzo.clustering.points import planes_of
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.field import Field
from terrazzo.features.filters import shrink
from terrazzo.io.reading.raster import Window
from terrazzo.methods.base import Request
from terrazzo.methods.hierarchy.enlarge import enlarge_leaves, enlarge_nodes
from terrazzo.methods.hierarchy.method import context_of, leaf_graph, merge_all
from terrazzo.methods.hierarchy.scene import Scene, Sheet, shrinkage
from terrazzo.regions.adjacency import find_edges
from terrazzo.regions.components import connected_components
from terrazzo.regions.nodes import MEANS, SIZE, Nodes, label_sizes
from terrazzo.tiled import grid
from terrazzo.tiled.fields import Encoding, Fields
from terrazzo.tiled.methods.block_tree import BlockTree, Glimpse
from terrazzo.tiled.methods.counts import united
from terrazzo.tiled.stitching import Graph, Pieces, cut_out, plain_faces, same_class, stitch


@dataclass(frozen=True, eq=False)
class _Cells:
    """The thumbnail's pixels that cover a block and its halo."""

    block: Window
    window: Window  # that they cover
    scene: Scene
    leaves: Labels


def grow_photo(fields: Fields, request: Request, spooled: bool) -> tuple[BlockTree, dict[str, Any]]:
    """The tree, and what was chosen from the data."""
    factor = shrinkage(math.prod(fields.shape))
    thumbnail = _thumbnail(fields, factor)
    scene = replace(Scene.of(thumbnail, request.seed), factor=factor)
    context, wanted = context_of(scene, thumbnail), max(request.n_regions or 0, request.n_classes or 0)
    leaves, nodes, edges = leaf_graph(scene, thumbnail, context, wanted)
    merges = merge_all(nodes, edges, context)
    items = [_cells_of(block, fields.shape, scene, leaves) for block in grid.blocks_of(fields.shape)]
    work = partial(_enlarge_block, fields.encoding, fields.n_valid)
    graph = stitch(fields, work, same_class, spooled, items=items, stage="following boundaries")
    graph = united(graph, _without_crumbs(graph, factor**2))
    graph = graph._replace(nodes=enlarge_nodes(nodes, graph.keys, graph.nodes.moments[:, SIZE]))
    chosen = {
        "kind": "photo",
        "shrunk_by": factor,
        "noise": scene.noise * thumbnail.unit,
        "leaves": len(graph.keys) - 1,
    }
    return BlockTree.of(graph, merges, graph.keys, scene, context, -math.inf), chosen


def _without_crumbs(graph: Graph, cell: int) -> Labels:
    """The keys, once less than a cell that a seam or a mask has broken off a leaf has joined a neighbour."""
    sizes, (ends, sums) = graph.nodes.moments[:, SIZE], graph.edges
    largest = np.zeros(int(graph.keys.max()) + 1)
    np.maximum.at(largest, graph.keys, sizes)
    is_crumb = sizes < np.minimum(largest[graph.keys], cell)
    pairs = np.concatenate([ends, ends[:, ::-1]])[np.argsort(np.tile(sums[:, 0], 2), kind="stable")]
    crumbs, others = pairs[is_crumb[pairs[:, 0]] & ~is_crumb[pairs[:, 1]]].T
    keys = graph.keys.copy()
    keys[crumbs] = keys[others]  # the longest boundary comes last
    return keys


def _thumbnail(fields: Fields, factor: int) -> Field:
    shape = [-(-size // factor) for size in fields.shape]
    example, count = fields.example, len(planes_of(fields.example))
    values, mask = np.zeros((count, *shape), np.float32), np.zeros(shape, bool)
    windows = grid.blocks_of(fields.shape, factor)
    parts = fields.runner.map("shrinking", partial(_shrunk, fields.encoding, factor), windows)
    for window, part in zip(windows, parts, strict=True):
        cells = grid.in_cells(window, factor)
        values[:, *cells], mask[cells] = part
    nothing = np.zeros(count)  # angles are points on circles by now
    return replace(
        example,
        values=values,
        mask=mask,
        origin=nothing,
        periods=nothing,
        uncertain=None,
        is_view=True,
        is_map=False,
    )


def _shrunk(encoding: Encoding, factor: int, window: Window) -> tuple[Array, Mask | bool]:
    sheet = _sheet_of(encoding.field(window))
    planes, mask = shrink(sheet.planes, factor, sheet.mask)
    return planes[:, 0], True if mask is None else mask[0]


def _sheet_of(field: Field) -> Sheet:
    return Sheet(planes_of(field)[:, None], None if field.mask.all() else field.mask[None], (1.0, 1.0, 1.0))


def _cells_of(block: Window, shape: tuple[int, ...], scene: Scene, leaves: Labels) -> _Cells:
    factor = scene.factor
    cells = grid.in_cells(grid.padded(block, (factor, factor), shape), factor)
    rows, columns = (
        slice(span.start * factor, min(span.stop * factor, size))
        for span, size in zip(cells, shape, strict=True)
    )
    sheet = Sheet(scene.sheet.planes[..., *cells], None, scene.sheet.steps)
    return _Cells(block, (rows, columns), replace(scene, full=sheet, sheet=sheet), leaves[:, *cells].copy())


def _enlarge_block(encoding: Encoding, n_valid: int, cells: _Cells) -> Pieces | None:
    field, core = encoding.field(cells.window), grid.within(cells.block, cells.window)
    if not field.mask[core].any():
        return None
    scene = replace(cells.scene, full=_sheet_of(field))
    leaves = enlarge_leaves(scene, cells.leaves)[0]
    pieces, keys = connected_components(leaves[core])
    nodes = Nodes.of(np.zeros((len(keys), MEANS)))
    nodes.moments[:, SIZE] = label_sizes(pieces, len(keys))
    glimpse = Glimpse.of(pieces, scene.full.planes[:, 0, *core], n_valid, scene.seed)
    return cut_out(pieces, keys, leaves, core, (nodes, find_edges(pieces)), plain_faces)._replace(
        extra=glimpse
    )
