"""From the pieces of every block to one graph of regions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from terrazzo.core import progress
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.jit import step
from terrazzo.io.reading.raster import Window
from terrazzo.regions.adjacency import Edges
from terrazzo.regions.components import in_scan_order, merged_groups
from terrazzo.regions.nodes import Nodes
from terrazzo.tiled import grid
from terrazzo.tiled.fields import Fields
from terrazzo.tiled.labels import BlockLabels, BlockPartition, Packed, blank, pack, renumbered
from terrazzo.tiled.open_graph import Coarsening, OpenGraph, Part
from terrazzo.tiled.spool import Spool

_GROWTH = 3  # of the graph between coarsenings, whose total time so stays in proportion to the last


class Rim(NamedTuple):
    """One side of a block, with an entry for each pixel along it."""

    pieces: Labels
    keys: Labels  # what its piece is a part of: a class, or a region of the block with its halo
    beyond: Labels  # the key of the pixel across the seam, as this block sees it
    sums: Array  # what the face between the two adds to an edge


class Pieces(NamedTuple):
    """What a block gives. `nodes.roots` hold plain histograms."""

    labels: Packed
    keys: Labels  # of each piece
    firsts: Array  # the flat place in the block of each piece's first pixel
    rims: list[tuple[Rim, Rim]]  # for each axis, before and after
    nodes: Nodes
    edges: Edges
    extra: Any = None


class Graph(NamedTuple):
    """Regions that cross seams freely, numbered in scan order."""

    blocks: list[BlockLabels]
    keys: Labels
    nodes: Nodes
    edges: Edges
    extras: list[Any]

    def partition(self, groups: Labels, classify: Callable[[], Labels]) -> BlockPartition:
        return BlockPartition(renumbered(self.blocks, groups), int(groups.max()), classify)

    def by_keys(self) -> BlockPartition:
        """The partition whose regions are the nodes, and whose classes their keys."""
        return BlockPartition(self.blocks, len(self.keys) - 1, in_scan_order(self.keys).copy)

    def by_classes(self, classes: Labels) -> BlockPartition:
        """The partition whose regions are the connected areas of equal class, given each node's."""
        groups, shared = self.areas_of(classes)
        return self.partition(groups, in_scan_order(shared).copy)

    def areas_of(self, classes: Labels) -> tuple[Labels, Labels]:
        """As `connected_components`: the area that each node lies in, and the class of each area."""
        ends = self.edges.ends
        groups = merged_groups(ends[classes[ends[:, 0]] == classes[ends[:, 1]]], len(classes))
        shared = np.zeros(int(groups.max()) + 1, np.int32)
        shared[groups] = classes
        return groups, shared


def cut_out(
    labels: Labels,
    keys: Labels,
    around: Labels,
    core: Window,
    graph: tuple[Nodes, Edges],
    face_sums: Callable[[Labels, Labels], Array],
) -> Pieces:
    """A block's pieces. `around` holds the keys of a window, in which the block lies at `core`."""

    def rim(axis: int, side: int) -> Rim:
        lines = np.moveaxis(around, axis, 0)[:, core[1 - axis]]
        line = core[axis].stop - 1 if side else core[axis].start
        own, beyond = lines[line].copy(), lines[np.clip(line + 2 * side - 1, 0, len(lines) - 1)].copy()
        return Rim(np.moveaxis(labels, axis, 0)[-side].copy(), own, beyond, face_sums(own, beyond))

    firsts = np.zeros(len(keys), np.int64)
    _find_firsts(labels.reshape(-1), firsts)
    return Pieces(labels, keys, firsts, [(rim(axis, 0), rim(axis, 1)) for axis in range(2)], *graph)


def plain_faces(own: Labels, beyond: Labels) -> Array:
    return np.ones((len(own), 1), np.float32)


def same_class(before: Rim, after: Rim) -> Mask:
    return np.asarray(before.keys == after.keys)


def same_region(before: Rim, after: Rim) -> Mask:
    """Where both blocks see one region run across the seam, and mean the same one.

    Nearly everywhere they agree. Where they do not, the face is left as a boundary for merging to judge.
    """
    crossed = (
        (before.keys == before.beyond)
        & (after.keys == after.beyond)
        & (np.minimum(before.keys, after.keys) > 0)
    )
    both = before.keys[crossed].astype(np.int64) << 32 | after.keys[crossed]
    pairs, inverse, faces = np.unique(both, return_inverse=True, return_counts=True)
    order, votes = np.argsort(-faces, kind="stable"), np.zeros(len(faces), int)
    for keys in np.divmod(pairs, 1 << 32):
        votes[order[np.unique(keys[order], return_index=True)[1]]] += 1
    crossed[crossed] = (votes == 2)[inverse]
    return np.asarray(crossed)


def stitch(
    fields: Fields,
    work: Callable[[Any], Pieces | None],
    joins: Callable[[Rim, Rim], Mask],
    spooled: bool,
    with_edges: bool = True,
    *,
    coarsen: Coarsening | None = None,
    items: Sequence[Any] | None = None,
    stage: str = "segmenting",
) -> Graph:
    """Run `work` on every block, of which one at least has pieces, and unite those that `joins` pairs up.

    `work` is given a block's window, or else its entry in `items`. Whenever the graph has grown several
    times over, it merges as `coarsen` says, so that its size follows the regions and not the pixels.
    """
    windows, spool = grid.blocks_of(fields.shape), Spool() if spooled else None
    seams, settled = _Seams(fields.shape, joins, with_edges), 0
    kept: list[tuple[Callable[[], Packed], int | None, Any]] = []
    results = fields.runner.map(stage, partial(_packed, work, spooled), windows if items is None else items)
    for window, pieces in zip(windows, results, strict=True):
        part = seams.add(window, pieces)
        if pieces is None:
            kept.append((blank(window), None, None))
        elif spool and isinstance(pieces.labels, bytes):
            kept.append((spool.keep(pieces.labels), part, pieces.extra))
        else:
            kept.append((partial(np.asarray, pieces.labels), part, pieces.extra))
        if coarsen and window != windows[-1] and seams.graph.count > max(grid.FEW_NODES, _GROWTH * settled):
            seams.graph.coarsen(coarsen, seams.open_nodes)
            settled = seams.graph.count
    progress.report("joining blocks")
    keys, nodes, edges = seams.graph.closed()
    blocks = [
        BlockLabels(window, load, np.zeros(1, np.int32) if part is None else seams.graph.numbers[part])
        for window, (load, part, _) in zip(windows, kept, strict=True)
    ]
    return Graph(blocks, keys, nodes, edges, [extra for *_, extra in kept])


class _Seams:
    """Takes blocks row by row into a graph. A rim is kept only until the block beyond it comes."""

    def __init__(self, shape: tuple[int, ...], joins: Callable[[Rim, Rim], Mask], with_edges: bool) -> None:
        self.graph = OpenGraph()
        self._width, self._joins, self._with_edges = shape[1], joins, with_edges
        self._open: grid.OpenSeams[tuple[int, Rim]] = grid.OpenSeams(shape)

    def add(self, window: Window, pieces: Pieces | None) -> int | None:
        """Give the block's place among the graph's parts."""
        if pieces is None:
            self._open.advance(window, None)
            return None
        rows, columns = np.divmod(pieces.firsts, grid.shape_of(window)[1])
        firsts = (rows + window[0].start) * self._width + columns + window[1].start
        part = self.graph.add(Part(pieces.keys, firsts, pieces.nodes), pieces.edges)
        for axis, (earlier, before) in self._open.advance(window, [(part, rims[1]) for rims in pieces.rims]):
            after, numbers = pieces.rims[axis][0], self.graph.numbers
            pairs = np.column_stack([numbers[earlier][before.pieces], numbers[part][after.pieces]])
            touch, joined = pairs.all(axis=1), self._joins(before, after)
            parted = touch & ~joined & self._with_edges
            sums = np.maximum(before.sums, after.sums)
            self.graph.connect(pairs[touch & joined], Edges(pairs[parted], sums[parted]))
        return part

    def open_nodes(self) -> Labels:
        rims = (self.graph.numbers[part][rim.pieces] for part, rim in self._open.waiting.values())
        return np.concatenate([np.empty(0, np.int32), *rims])


def _packed(work: Callable[[Any], Pieces | None], spooled: bool, item: Any) -> Pieces | None:
    pieces = work(item)
    return pieces._replace(labels=pack(np.asarray(pieces.labels))) if pieces and spooled else pieces


@step
def _find_firsts(labels: Labels, firsts: Array) -> None:
    highest = 0
    for pixel in range(len(labels)):
        if labels[pixel] > highest:
            highest = labels[pixel]
            firsts[highest] = pixel
