"""A graph of regions that grows block by block, and is contracted on the way so that it stays small."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import InputError
from terrazzo.core.jit import step
from terrazzo.regions.adjacency import ANY_LABEL, Edges, combine_repeats, joined
from terrazzo.regions.components import merged_groups
from terrazzo.regions.nodes import PERIMETER, SIZE, Nodes

Coarsening = Callable[[Nodes, Edges], Labels]  # the group that each node would merge into; may change `nodes`

_WELL_KNOWN = 6400  # pixels; what is still to come of so large a region hardly changes it


class Part(NamedTuple):
    """Some regions, after a row for label 0. `nodes` may have no columns, and hold plain histograms."""

    keys: Labels
    firsts: Array  # the flat place in the raster of each one's first pixel
    nodes: Nodes


class OpenGraph:
    """`numbers` has, for each part that was added, the node that each of its regions now lies in."""

    def __init__(self) -> None:
        self.numbers: list[Labels] = []
        self.count = 1  # with label 0
        self._parts: list[Part] = []
        self._edges: list[Edges] = []
        self._links: list[Array] = []

    def add(self, part: Part, edges: Edges) -> int:
        """Give the part's place in `numbers`."""
        if (stop := self.count + len(part.keys) - 1) >= np.iinfo(np.int32).max:
            raise InputError(f"{stop:,} regions are more than int32 labels can number; use --crop")
        self.numbers.append(_numbers(self.count, part))
        self.count = stop
        self._parts.append(part)
        self._edges.append(Edges(self.numbers[-1][edges.ends], edges.sums))
        return len(self.numbers) - 1

    def connect(self, same: Array, edges: Edges) -> None:
        """Pairs of nodes that are one region, and edges between others."""
        self._links.append(same[np.diff(same, axis=0, prepend=0).any(axis=1)])
        self._edges.append(edges)

    def coarsen(self, groups_of: Coarsening, on_rim: Callable[[], Labels]) -> None:
        """Merge as `groups_of` would, except for small nodes on the rim of what has been seen so far."""
        self._contract(self._links)
        (moments, histograms), edges = self._parts[0].nodes, self._edges[0]
        groups, rim = groups_of(Nodes(moments.copy(), np.sqrt(histograms)), edges), on_rim()
        waiting = rim[moments[rim, SIZE] < _WELL_KNOWN]
        groups[waiting] = -waiting
        del moments, histograms
        self._contract([edges.ends[np.equal(*groups[edges.ends].T)]])

    def closed(self) -> tuple[Labels, Nodes, Edges]:
        """The key and node of each region, in scan order, and their edges."""
        self._contract(self._links)
        keys, _, nodes = self._parts.pop()
        np.sqrt(nodes.roots, out=nodes.roots)
        return keys, nodes, self._edges.pop()

    def _contract(self, pairs: list[Array]) -> None:
        """Unite these pairs of nodes. What remains is one part, in scan order."""
        groups = merged_groups(np.concatenate([np.empty((0, 2), np.int32), *pairs]), self.count)
        firsts = np.full(int(groups.max()) + 1, np.iinfo(np.int64).max)
        np.minimum.at(firsts, groups, np.concatenate([[-1], *(part.firsts[1:] for part in self._parts)]))
        order = np.argsort(firsts, kind="stable")
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order), dtype=np.int32)
        groups, self.count, self._links = ranks[groups], len(order), []
        self.numbers = [groups[numbers] for numbers in self.numbers]
        self._edges = [joined(self._edges)]
        self._edges = [contracted(self._edges[0], groups)]
        self._parts = [self._pooled(groups, firsts[order])]

    def _pooled(self, groups: Labels, firsts: Array) -> Part:
        """A group has the key of its largest node. Drops the parts as it goes, to make room."""
        count, start = self.count, 1
        keys, largest = np.zeros(count, np.int32), np.zeros(count)
        nodes = Nodes(*(np.zeros((count, rows.shape[1]), rows.dtype) for rows in self._parts[0].nodes))
        while self._parts:
            part = self._parts.pop(0)
            owners = groups[_numbers(start, part)]
            start += len(owners) - 1
            if nodes.moments.size:
                _add_nodes(part.keys, part.nodes, owners, keys, nodes, largest)
            else:
                keys[owners] = part.keys
        if nodes.moments.size:
            (moments, histograms), (ends, sums) = nodes, self._edges[0]
            moments[:, PERIMETER] = sum(np.bincount(side, sums[:, 0], count) for side in ends.T)
            histograms /= np.maximum(moments[:, [SIZE]], 1).astype(np.float32)
        return Part(keys, firsts, nodes)


def contracted(edges: Edges, groups: Labels) -> Edges:
    """The edges between groups."""
    first, second = groups[edges.ends].T
    ends = np.column_stack([np.minimum(first, second), np.maximum(first, second)])[first != second]
    sums = edges.sums[first != second]
    count = combine_repeats(ends, sums, 0, len(ends), ANY_LABEL)
    return Edges(ends[:count].copy(), sums[:count].copy())


def _numbers(start: int, part: Part) -> Labels:
    numbers = np.arange(start - 1, start - 1 + len(part.keys), dtype=np.int32)
    numbers[0] = 0
    return numbers


@step
def _add_nodes(
    keys: Labels, nodes: Nodes, owners: Labels, chosen: Labels, totals: Nodes, largest: Array
) -> None:
    for node in range(1, len(owners)):
        owner, size = owners[node], np.float32(nodes.moments[node, SIZE])
        if size > largest[owner]:
            chosen[owner], largest[owner] = keys[node], size
        for column in range(nodes.moments.shape[1]):
            totals.moments[owner, column] += nodes.moments[node, column]
        for word in range(nodes.roots.shape[1]):
            totals.roots[owner, word] += size * nodes.roots[node, word]
