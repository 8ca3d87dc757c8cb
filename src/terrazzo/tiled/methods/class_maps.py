"""From a rule that gives each pixel a class, to the graph of the classes' connected areas."""

from collections.abc import Callable
from functools import partial

import numpy as np

from terrazzo.clustering.points import planes_of
from terrazzo.core.arrays import Labels
from terrazzo.core.field import Field
from terrazzo.methods.base import Request
from terrazzo.methods.counts import merge_alike
from terrazzo.regions.adjacency import NO_EDGES, Edges, find_edges
from terrazzo.regions.components import connected_components
from terrazzo.regions.nodes import Nodes, measure_nodes
from terrazzo.tiled.fields import Encoding, Fields
from terrazzo.tiled.grid import blocks_of, within
from terrazzo.tiled.labels import BlockLabels, Surroundings
from terrazzo.tiled.stitching import Graph, Pieces, cut_out, plain_faces, same_class, stitch

Labeller = Callable[[Field], Labels]  # the class of each pixel, and 0 under the mask
WindowLabeller = Callable[[Field, Surroundings], Labels]  # the same, knowing where the field lies

_NO_NODES = Nodes.of(np.empty((0, 0)))


def class_areas(
    fields: Fields,
    labeller: WindowLabeller,
    spooled: bool,
    *,
    to_meet: Request | None = None,
    halo: int = 0,
    earlier: list[BlockLabels] | None = None,
) -> Graph:
    """The graph's keys are the classes. It has nodes and edges only if there is a request `to_meet`."""
    items = [Surroundings.of(block, halo, fields.shape, earlier or []) for block in blocks_of(fields.shape)]
    work = partial(_label_block, fields.encoding, labeller, to_meet is not None)
    has_specks = to_meet and (to_meet.min_size or 1) > 1 and not to_meet.n_regions
    coarsen = partial(_without_specks, to_meet.min_size) if to_meet and has_specks else None
    stage = "refining" if earlier or halo else "segmenting"
    return stitch(
        fields, work, same_class, spooled, to_meet is not None, coarsen=coarsen, items=items, stage=stage
    )


def anywhere(labeller: Labeller) -> WindowLabeller:
    return lambda field, _: labeller(field)


def areas_of_labels(fields: Fields, blocks: list[BlockLabels], spooled: bool) -> Graph:
    """The same for classes that are known already."""
    return stitch(fields, _split_block, same_class, spooled, False, items=blocks, stage="joining classes")


def _label_block(
    encoding: Encoding, labeller: WindowLabeller, measured: bool, around: Surroundings
) -> Pieces | None:
    field, core = encoding.field(around.window), within(around.block, around.window)
    if not field.mask[core].any():
        return None
    classes = labeller(field, around)
    pieces, keys = connected_components(classes[core])
    graph = _NO_NODES, NO_EDGES
    if measured:
        planes = np.ascontiguousarray(planes_of(field)[:, *core])
        graph = measure_nodes(pieces, len(keys) - 1, planes, NO_EDGES), find_edges(pieces)
    return cut_out(pieces, keys, classes, core, graph, plain_faces)


def _split_block(block: BlockLabels) -> Pieces:
    classes, core = block(), within(block.window, block.window)
    return cut_out(*connected_components(classes), classes, core, (_NO_NODES, NO_EDGES), plain_faces)


def _without_specks(min_size: int | None, nodes: Nodes, edges: Edges) -> Labels:
    return merge_alike(nodes, edges, np.zeros(len(nodes.moments), np.int32), Request(min_size=min_size))[0]
