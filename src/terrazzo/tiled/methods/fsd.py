"""FSD on blocks: one pass gathers an overview, and a second labels each block with its guidance."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from terrazzo.clustering.points import planes_of
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.field import Field
from terrazzo.core.sample import RUN, Sample, pixels_and_runs
from terrazzo.io.reading.raster import Window
from terrazzo.methods.ballot import DIMENSIONS
from terrazzo.methods.base import Request
from terrazzo.methods.fsd.method import FSD
from terrazzo.methods.fsd.overview import Guide, Overview, survey
from terrazzo.methods.fsd.tallies import Tallies
from terrazzo.methods.fsd.window import Seeds, label_window
from terrazzo.regions.adjacency import NO_EDGES, find_edges
from terrazzo.regions.coherence import are_scattered, count_pairs
from terrazzo.regions.components import connected_components, merged_groups
from terrazzo.regions.nodes import Nodes, measure_nodes
from terrazzo.tiled import grid
from terrazzo.tiled.fields import Encoding, Fields
from terrazzo.tiled.labels import BlockPartition
from terrazzo.tiled.methods.counts import conformed_on_blocks, merges_regions, united
from terrazzo.tiled.stitching import Graph, Pieces, Rim, cut_out, plain_faces, same_class, same_region, stitch

_LEAST_STRIDE = 3
_PHOTO_SHARE = 1 / 8  # a photo's overview can be smaller, since more pixels would show the same things

Lines = tuple[Array, ...]  # the rows and the columns that the overview shows


def cluster_blocks(
    fields: Fields, method: FSD, request: Request, spooled: bool
) -> tuple[BlockPartition, dict[str, Any]]:
    most = grid.LARGEST_WHOLE * (_PHOTO_SHARE if fields.example.is_view else 1)
    stride = max(_LEAST_STRIDE, math.ceil(math.sqrt(math.prod(fields.shape) / most)))
    lines = _pick_lines(fields.shape, stride, request.seed)
    field, sample = _gather(fields, lines)
    binning = method.binning(field, sample, request.scale)
    overview = survey(method, field, stride, binning, fields.n_valid, request.scale)
    chosen = binning.chosen(field) | {"overview_stride": stride}
    is_conformed = merges_regions(request) or bool(request.n_classes)
    items = [_seeds_around(block, overview, lines, fields.shape) for block in grid.blocks_of(fields.shape)]
    work = partial(_label_block, fields.encoding, overview.guide, is_conformed)
    graph = stitch(fields, work, partial(_continues, overview.guide.shared), spooled, items=items)
    classes = _classes(graph, overview)
    if is_conformed:
        return conformed_on_blocks(fields, united(graph, classes), request, spooled), chosen
    partition = graph.by_classes(classes)
    if method.may_be_noise(field, request) and _is_scattered(partition, overview):
        partition = graph.by_classes(np.minimum(classes, 1))
    return partition, chosen


def _is_scattered(partition: BlockPartition, overview: Overview) -> bool:
    """As `is_scattered`. The blocks are read again only if the overview shows no structure."""
    count = partition.n_classes + 1
    if count <= 2 or not overview.is_unstructured:
        return False
    pairs = np.zeros((2, count))
    for block in partition.classes:
        pairs += count_pairs(block(), count)
    return are_scattered(pairs, partition.n_regions)


def _pick_lines(shape: tuple[int, ...], stride: int, seed: int) -> Lines:
    """One line of every `stride`, out of step with any pattern in the raster."""
    rng, starts = np.random.default_rng(seed), [np.arange(0, size, stride) for size in shape]
    return tuple(
        at + rng.integers(np.minimum(size - at, stride)) for at, size in zip(starts, shape, strict=True)
    )


def _part_in(window: Window, lines: Lines) -> tuple[tuple[slice, ...], Lines]:
    """The part of the overview that shows a window, and its lines as the window counts them."""
    part = tuple(
        slice(*np.searchsorted(own, [span.start, span.stop])) for own, span in zip(lines, window, strict=True)
    )
    return part, tuple(own[at] - span.start for own, at, span in zip(lines, part, window, strict=True))


def _gather(fields: Fields, lines: Lines) -> tuple[Field, Sample]:
    """The overview's field, and a sample at full resolution, where neighbours show the noise."""
    example, shape = fields.example.leading(DIMENSIONS), [len(own) for own in lines]
    values, mask = np.zeros((len(example.values), *shape), np.float32), np.zeros(shape, bool)
    blocks, samples = grid.blocks_of(fields.shape), []
    pick = partial(_pick, fields.encoding, lines, np.divmod(fields.places, fields.shape[1]))
    for block, found in zip(blocks, fields.runner.map("overview", pick, blocks), strict=True):
        part = _part_in(block, lines)[0]
        values[:, *part], mask[part], sample = found
        samples.append(sample)
    return replace(example, values=values, mask=mask), replace(
        Sample.joined(samples), known_noise=example.noise
    )


def _pick(encoding: Encoding, lines: Lines, places: Lines, block: Window) -> tuple[Array, Mask, Sample]:
    window = grid.padded(block, (RUN, RUN), encoding.source.shape)
    field, core = encoding.field(window).leading(DIMENSIONS), grid.within(block, window)
    rows, columns = (own + span.start for own, span in zip(_part_in(block, lines)[1], core, strict=True))
    values, mask = (array.take(rows, -2).take(columns, -1) for array in (field.values, field.mask))
    inside = np.all(
        [(span.start <= at) & (at < span.stop) for at, span in zip(places, block, strict=True)], axis=0
    )
    down, across = (at[inside] - span.start for at, span in zip(places, window, strict=True))
    flat = (down * field.mask.shape[1] + across)[field.mask[down, across]]
    pixels, runs, is_whole = pixels_and_runs(np.moveaxis(field.values, 0, -1), field.mask, flat)
    return values, mask, Sample(pixels, runs[is_whole])


def _seeds_around(
    block: Window, overview: Overview, lines: Lines, shape: tuple[int, ...]
) -> tuple[Window, Window, Seeds]:
    window = grid.padded(block, (overview.guide.halo,) * 2, shape)
    part, (rows, columns) = _part_in(window, lines)
    return block, window, Seeds(rows, columns, overview.seeds[part], overview.is_grown[part])


def _label_block(
    encoding: Encoding, guide: Guide, with_nodes: bool, item: tuple[Window, Window, Seeds]
) -> Pieces | None:
    block, window, seeds = item
    field, core = encoding.field(window), grid.within(block, window)
    if not field.mask[core].any():
        return None
    labels, tallies = label_window(field, guide, seeds, core)
    pieces, keys = connected_components(labels[core])
    nodes = Nodes.of(np.empty((len(keys), 0)))
    if with_nodes:
        nodes = measure_nodes(
            pieces, len(keys) - 1, np.ascontiguousarray(planes_of(field)[:, *core]), NO_EDGES
        )
    return cut_out(pieces, keys, labels, core, (nodes, find_edges(pieces)), plain_faces)._replace(
        extra=(keys, tallies)
    )


def _continues(shared: int, before: Rim, after: Rim) -> Mask:
    """Labels up to `shared` mean the same in every window, and higher ones in one only."""
    is_local = np.minimum(before.keys, after.keys) > shared
    return np.where(is_local, same_region(before, after), same_class(before, after))


def _classes(graph: Graph, overview: Overview) -> Labels:
    """The class of each node. The windows' own labels that share a node are tested as one."""
    guide = overview.guide
    # A node stands for its label: the pieces of one label are linked through the first of them.
    links, parts = [np.empty((0, 2), np.int32)], []
    for block, extra in zip(graph.blocks, graph.extras, strict=True):
        if extra:
            keys, tallies = extra
            nodes = np.zeros(keys.max() + 1, np.int32)
            nodes[keys] = block.numbers
            links.append(np.column_stack([nodes[keys], block.numbers])[keys > guide.shared])
            parts.append(tallies._replace(labels=nodes[tallies.labels]))
    groups = merged_groups(np.concatenate(links), len(graph.keys))
    labels = np.where(graph.keys > guide.shared, guide.shared + groups, graph.keys)
    labels[labels <= guide.known] = overview.classes[labels[labels <= guide.known]]
    parts = [overview.tallies, *(part._replace(labels=labels[part.labels]) for part in parts)]
    return Tallies(*map(np.concatenate, zip(*parts, strict=True))).classify(guide.known, guide.binning)[
        labels
    ]
