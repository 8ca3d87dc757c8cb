"""From the pieces of every block to one graph of regions."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from terrazzo.core import progress
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.errors import InputError
from terrazzo.core.jit import step
from terrazzo.io.reading.raster import Window
from terrazzo.regions.adjacency import Edges, combine_repeats
from terrazzo.regions.components import in_scan_order
from terrazzo.regions.merging import PERIMETER, SIZE, Nodes
from terrazzo.regions.tree import merged_groups
from terrazzo.tiled.fields import Fields
from terrazzo.tiled.grid import blocks_of, seams_of
from terrazzo.tiled.labels import BlockLabels, BlockPartition, Packed, Spool, blank, pack, renumbered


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
    both = np.stack([before.keys[crossed], after.keys[crossed]])
    pairs, inverse, faces = np.unique(both, axis=1, return_inverse=True, return_counts=True)
    order, votes = np.argsort(-faces, kind="stable"), np.zeros(len(faces), int)
    for keys in pairs:
        votes[order[np.unique(keys[order], return_index=True)[1]]] += 1
    crossed[crossed] = (votes == 2)[inverse.ravel()]
    return np.asarray(crossed)


def stitch(
    fields: Fields,
    work: Callable[[Window], Pieces | None],
    joins: Callable[[Rim, Rim], Mask],
    spooled: bool,
    with_edges: bool = True,
) -> Graph:
    """Run `work` on every block, of which one at least has pieces, and unite those that `joins` pairs up."""
    windows, spool = blocks_of(fields.shape), Spool() if spooled else None
    loads: list[Callable[[], Packed]] = []
    found: dict[int, Pieces] = {}
    for index, pieces in enumerate(fields.runner.map("segmenting", partial(_packed, work, spooled), windows)):
        if pieces is None:
            loads.append(blank(windows[index]))
            continue
        labels = pieces.labels
        loads.append(
            spool.keep(labels) if spool and isinstance(labels, bytes) else partial(np.asarray, labels)
        )
        found[index] = pieces._replace(labels=b"")
    progress.report("joining blocks")
    numbers = _in_scan_order(found, windows, fields.shape[1])
    links, ends, sums = [np.empty((0, 2), np.int32)], [], []
    for axis, first, second in seams_of(windows):
        if first in found and second in found:
            before, after = found[first].rims[axis][1], found[second].rims[axis][0]
            pairs = np.column_stack([numbers[first][before.pieces], numbers[second][after.pieces]])
            touch, joined = pairs.all(axis=1), joins(before, after)
            links.append(pairs[touch & joined])
            parted = touch & ~joined & with_edges
            ends.append(pairs[parted])
            sums.append(np.maximum(before.sums, after.sums)[parted])
    groups = merged_groups(np.concatenate(links), 1 + sum(len(own) - 1 for own in numbers.values()))
    ends += [numbers[index][pieces.edges.ends] for index, pieces in found.items()]
    sums += [pieces.edges.sums for pieces in found.values()]
    edges = contracted(Edges(np.concatenate(ends), np.concatenate(sums)), groups)
    del ends, sums
    blocks = [
        BlockLabels(window, load, groups[numbers.get(index, [0])])
        for index, (window, load) in enumerate(zip(windows, loads, strict=True))
    ]
    extras = [found[index].extra if index in found else None for index in range(len(windows))]
    return Graph(blocks, *_pooled(found, blocks, edges, int(groups.max()) + 1), edges, extras)


def contracted(edges: Edges, groups: Labels) -> Edges:
    """The edges between groups."""
    first, second = groups[edges.ends].T
    ends = np.column_stack([np.minimum(first, second), np.maximum(first, second)])[first != second]
    sums = edges.sums[first != second]
    count = combine_repeats(ends, sums, 0, len(ends))
    return Edges(ends[:count].copy(), sums[:count].copy())


def _packed(work: Callable[[Window], Pieces | None], spooled: bool, window: Window) -> Pieces | None:
    pieces = work(window)
    return pieces._replace(labels=pack(np.asarray(pieces.labels))) if pieces and spooled else pieces


def _in_scan_order(found: dict[int, Pieces], windows: list[Window], width: int) -> dict[int, Labels]:
    """For each block, the numbers of its pieces among those of all blocks."""
    places = []
    for index, pieces in found.items():
        down, across = windows[index]
        rows, columns = np.divmod(pieces.firsts[1:], across.stop - across.start)
        places.append((rows + down.start) * width + columns + across.start)
    order = np.argsort(np.concatenate(places), kind="stable")
    if len(order) >= np.iinfo(np.int32).max:
        raise InputError(f"{len(order):,} regions are more than int32 labels can number; use --crop")
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(1, len(order) + 1, dtype=np.int32)
    parts = np.split(ranks, np.cumsum([len(part) for part in places])[:-1])
    return {index: np.insert(part, 0, 0) for index, part in zip(found, parts, strict=True)}


def _pooled(
    found: dict[int, Pieces], blocks: list[BlockLabels], edges: Edges, count: int
) -> tuple[Labels, Nodes]:
    """Each region's key and node. Empties `found` as it goes, to make room."""
    keys = np.zeros(count, np.int32)
    nodes = Nodes(
        *(np.zeros((count, part.shape[1]), part.dtype) for part in next(iter(found.values())).nodes)
    )
    for index in list(found):
        pieces = found.pop(index)
        keys[blocks[index].numbers] = pieces.keys
        if nodes.moments.size:
            _add_nodes(pieces.nodes, blocks[index].numbers, nodes)
    if nodes.moments.size:
        moments, roots = nodes
        moments[:, PERIMETER] = sum(np.bincount(side, edges.sums[:, 0], count) for side in edges.ends.T)
        roots /= np.maximum(moments[:, [SIZE]], 1).astype(np.float32)
        np.sqrt(roots, out=roots)
    return keys, nodes


@step
def _add_nodes(pieces: Nodes, owners: Labels, totals: Nodes) -> None:
    for piece in range(1, len(owners)):
        owner, size = owners[piece], np.float32(pieces.moments[piece, SIZE])
        for column in range(pieces.moments.shape[1]):
            totals.moments[owner, column] += pieces.moments[piece, column]
        for word in range(pieces.roots.shape[1]):
            totals.roots[owner, word] += size * pieces.roots[piece, word]


@step
def _find_firsts(labels: Labels, firsts: Array) -> None:
    highest = 0
    for pixel in range(len(labels)):
        if labels[pixel] > highest:
            highest = labels[pixel]
            firsts[highest] = pixel
