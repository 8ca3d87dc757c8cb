"""Mean shift on blocks: each filters and fuses its own pixels, and one graph fuses what is left."""

from functools import partial
from typing import Any

import numpy as np

from terrazzo.clustering.points import drawn_in, planes_of
from terrazzo.core.arrays import Labels
from terrazzo.io.reading.raster import Window
from terrazzo.methods.base import Request
from terrazzo.methods.meanshift import MeanShift, attempts, classes_of, fuse, fuse_nodes
from terrazzo.regions.adjacency import NO_EDGES, Edges, find_edges
from terrazzo.regions.components import connected_components
from terrazzo.regions.nodes import Nodes, measure_nodes
from terrazzo.tiled.fields import Encoding, Fields
from terrazzo.tiled.grid import LOCAL, padded, within
from terrazzo.tiled.labels import BlockPartition
from terrazzo.tiled.methods.counts import conformed_on_blocks, has_enough, united
from terrazzo.tiled.stitching import Pieces, cut_out, plain_faces, same_region, stitch

_REACHES, _CONTEXT = 2, 16  # the halo: spatial radii, which few windows travel, and pixels for fusing
_LARGEST_LOCAL = 64  # pixels; a `min_size` beyond this is met on the graph, where no halo limits it


def shift_and_fuse(
    fields: Fields, method: MeanShift, request: Request, spooled: bool
) -> tuple[BlockPartition, dict[str, Any]]:
    widest = method.radius_for(fields.example, request, lambda: fields.sample(planes_of))
    for radius, min_size in attempts(widest, fields.example, fields.n_valid, request):
        work = partial(_fuse_block, fields.encoding, method, radius, min(min_size, _LARGEST_LOCAL))
        graph = stitch(fields, work, same_region, spooled, coarsen=partial(_fused, radius, min_size))
        groups, moments = fuse_nodes(_copied(graph.nodes), graph.edges, radius, min_size)
        graph = united(graph, classes_of(moments, radius)[groups])
        if has_enough(graph, request):
            break
    return conformed_on_blocks(fields, graph, request, spooled), method.chosen(
        fields.example, radius, min_size
    )


def _copied(nodes: Nodes) -> Nodes:
    return Nodes(nodes.moments.copy(), nodes.roots)


def _fused(radius: float, min_size: int, nodes: Nodes, edges: Edges) -> Labels:
    return fuse_nodes(nodes, edges, radius, min_size)[0]


def _fuse_block(
    encoding: Encoding, method: MeanShift, radius: float, min_size: int, block: Window
) -> Pieces | None:
    halo = _CONTEXT + int(_REACHES * method.reach(2))
    window = padded(block, (halo, halo), encoding.source.shape)
    field, core = encoding.field(window), within(block, window)
    if not field.mask[core].any():
        return None
    modes = method.filter(planes_of(field), field.mask, radius)
    regions = fuse(modes, field.mask, radius, min_size, LOCAL)[0]
    pieces, keys = connected_components(regions[core])
    nodes = measure_nodes(pieces, len(keys) - 1, drawn_in(np.ascontiguousarray(modes[:, *core])), NO_EDGES)
    return cut_out(pieces, keys, regions, core, (nodes, find_edges(pieces)), plain_faces)
