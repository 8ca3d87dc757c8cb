"""A given number of classes from a tree in blocks: learned from its graph, and painted block by block."""

from dataclasses import replace
from functools import partial

import numpy as np

from terrazzo.core.arrays import Labels
from terrazzo.core.field import Field
from terrazzo.methods.base import Request
from terrazzo.methods.hierarchy.classes.counted import ClassCounter
from terrazzo.methods.hierarchy.classes.painters import AreaPainter, TonePainter
from terrazzo.methods.hierarchy.layers import TreeLayers
from terrazzo.methods.hierarchy.scene import Scene, Sheet
from terrazzo.methods.kmeans import KMeans
from terrazzo.tiled.fields import Fields
from terrazzo.tiled.grid import HALO
from terrazzo.tiled.labels import BlockPartition, Surroundings, renumbered
from terrazzo.tiled.methods.class_maps import class_areas
from terrazzo.tiled.methods.counts import conformed_on_blocks, has_enough, merges_regions
from terrazzo.tiled.methods.pixelwise import label_pixels
from terrazzo.tiled.stitching import Graph


def paint_classes(
    fields: Fields, leaves: Graph, layers: TreeLayers, groups: Labels, request: Request, spooled: bool
) -> BlockPartition:
    """As `ClassCounter.partition`, for a request with `n_classes` and without `n_regions`."""
    k, seed = request.n_classes or 1, request.seed
    counter = ClassCounter(layers.tree, layers.nodes, layers.edges, layers.scene, request)
    classes = counter.leaf_classes(groups, k)
    painter = counter.painter(classes, k, _sheet_of(fields.mosaic(), seed))
    if isinstance(painter, AreaPainter) and painter.tones is None:
        found = leaves.by_classes(painter.classes)
    else:
        found = _painted(fields, leaves, painter, request, spooled)
    if found.n_classes >= k:
        return found
    if classes.max() == k:  # a class lay in specks alone, which the cut has none of
        return leaves.by_classes(classes)
    by_pixels, _ = label_pixels(fields, KMeans(), request, spooled)  # the others are too rare for the sample
    return by_pixels if by_pixels.n_classes >= found.n_classes else found


def _painted(
    fields: Fields, leaves: Graph, painter: AreaPainter | TonePainter, request: Request, spooled: bool
) -> BlockPartition:
    k, earlier, to_meet = request.n_classes or 1, None, request if merges_regions(request) else None
    if isinstance(painter, AreaPainter):  # each block is then sent its classes, and not those of all leaves
        earlier = renumbered(leaves.blocks, painter.classes)
        painter = replace(painter, classes=np.arange(k + 1, dtype=np.int32))
    for is_part in (True, False):  # only if a class vanishes everywhere does each block give it back
        paint = partial(_paint, painter, request.seed, is_part)
        graph = class_areas(fields, paint, spooled, to_meet=to_meet, halo=HALO, earlier=earlier)
        if has_enough(graph, request):
            break
    return conformed_on_blocks(fields, graph, request, spooled) if to_meet else graph.by_keys()


def _sheet_of(field: Field, seed: int) -> Sheet:
    """At full resolution, in the units of the leaves' moments."""
    return Scene.of(replace(field, is_view=False), seed).sheet


def _paint(
    painter: AreaPainter | TonePainter, seed: int, is_part: bool, field: Field, around: Surroundings
) -> Labels:
    sheet = _sheet_of(field, seed)
    if isinstance(painter, AreaPainter):
        return painter.paint(sheet, around.labels(), is_part).reshape(field.mask.shape)
    corner = (0, around.window[0].start, around.window[1].start)
    return painter.paint(sheet, corner, is_part).reshape(field.mask.shape)
