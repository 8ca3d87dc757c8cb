"""k-means, spectral clustering and GT on blocks: learn as from the whole, label, and join equal classes."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from terrazzo.clustering.histogram import Grid, build_histogram
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.field import Field
from terrazzo.io.reading.raster import Window
from terrazzo.methods.ballot import DIMENSIONS, Ballot
from terrazzo.methods.base import Method, Request
from terrazzo.methods.gt import GT
from terrazzo.methods.kmeans import CentreMethod, Centres
from terrazzo.regions.coherence import is_scattered
from terrazzo.regions.components import partition_of
from terrazzo.tiled.fields import Encoding, Fields
from terrazzo.tiled.grid import blocks_of
from terrazzo.tiled.labels import BlockPartition
from terrazzo.tiled.methods.class_maps import Labeller, anywhere, class_areas
from terrazzo.tiled.methods.counts import conformed_on_blocks, merges_regions


def label_pixels(
    fields: Fields, method: CentreMethod | GT, request: Request, spooled: bool
) -> tuple[BlockPartition, dict[str, Any]]:
    """The partition, and what was chosen from the data."""
    if isinstance(method, GT):
        labeller, chosen = _learn_modes(fields, method, request)
    else:
        centres, chosen = method.learn(fields.draw, request, fields.example.unit)
        labeller = partial(_nearest, centres)
    if is_conformed(method, request):
        graph = class_areas(fields, anywhere(labeller), spooled, to_meet=request)
        return conformed_on_blocks(fields, graph, request, spooled), chosen
    graph = class_areas(fields, anywhere(labeller), spooled)
    return graph.by_keys(), chosen


def is_conformed(method: Method, request: Request) -> bool:
    """Whether the pixels' classes are not yet what was asked for."""
    return merges_regions(request) or bool(request.n_classes and not isinstance(method, CentreMethod))


def _nearest(centres: Centres, field: Field) -> Labels:
    return (centres.label(field).reshape(field.mask.shape) + np.int32(1)) * field.mask


def _learn_modes(fields: Fields, method: GT, request: Request) -> tuple[Labeller, dict[str, Any]]:
    """Add up the blocks' histograms, and let each bin vote once with the weight of its pixels."""
    example = fields.example.leading(DIMENSIONS)
    sample = fields.sample(lambda field: field.leading(DIMENSIONS).values)
    binning = method.binning(example, sample, request.scale)
    grid = binning.grid
    cells: Array = np.empty((0, len(grid.size)), np.int32)
    counts: Array = np.empty(0)
    count_block = partial(_count_block, fields.encoding, grid)
    for more_cells, more_counts in fields.runner.map("voting", count_block, blocks_of(fields.shape)):
        both = np.concatenate([cells, more_cells])
        _, first, inverse = np.unique(_keys(both), return_index=True, return_inverse=True)
        cells, counts = both[first], np.bincount(inverse, np.concatenate([counts, more_counts]))
    middles = np.ascontiguousarray((grid.origin + (cells + 0.5) * grid.size).T[:, None], np.float32)
    voters = replace(example, values=middles, mask=np.ones((1, len(cells)), bool))
    ballot = Ballot.cast(voters, binning)
    ballot.histogram.counts[:] = np.bincount(ballot.bins[0], counts)
    labeller = partial(_of_bins, grid, cells, method.label(ballot, request)[0])
    mosaic = fields.mosaic()
    if method.may_be_noise(mosaic, request) and is_scattered(partition_of(labeller(mosaic))):
        return lambda field: field.mask.astype(np.int32), ballot.chosen
    return labeller, ballot.chosen


def _binned(grid: Grid, field: Field) -> tuple[Array, Array, Labels]:
    """The coordinates and counts of the occupied bins, and each pixel's bin, from 1."""
    histogram, bins = build_histogram(field.leading(DIMENSIONS).values, field.mask, grid, 1.0)
    return histogram.coordinates[1:], histogram.counts[1:], bins


def _count_block(encoding: Encoding, grid: Grid, block: Window) -> tuple[Array, Array]:
    field = encoding.field(block)
    return (
        _binned(grid, field)[:2]
        if field.mask.any()
        else (np.empty((0, len(grid.size)), np.int32), np.empty(0))
    )


def _of_bins(grid: Grid, cells: Array, classes: Labels, field: Field) -> Labels:
    own, _, bins = _binned(grid, field)
    return np.insert(classes[np.searchsorted(_keys(cells), _keys(own))], 0, 0)[bins]


def _keys(cells: Array) -> Array:
    """Each row as one value that can be sorted."""
    return np.ascontiguousarray(cells).view(f"V{cells.itemsize * cells.shape[1]}")[:, 0]
