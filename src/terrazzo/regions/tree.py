"""A hierarchy of regions that is built once and cut many times."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import kernel
from terrazzo.regions.adjacency import Edges
from terrazzo.regions.components import find_root, join, number_sets
from terrazzo.regions.merging import Merges


@dataclass(frozen=True, eq=False)
class Tree:
    """The finest regions, and every boundary between them in the order in which it disappears."""

    leaves: Labels
    sizes: Array  # of each leaf, by label
    ends: Array
    levels: Array  # rising

    @classmethod
    def of(cls, leaves: Labels, edges: Edges, merges: Merges, sizes: Array, sources: Labels) -> "Tree":
        """`sources` gives for each leaf the label that `merges` knows it by; no two neighbours share one."""
        order = np.argsort(merges.levels, kind="stable")
        moments = _vanishing_moments(sources[edges.ends], merges.pairs[order], int(sources.max()) + 1)
        # Of the boundaries that go at once, the longest comes first: there a small region is attached.
        rows = np.argsort((moments << 32) - edges.sums[:, 0].astype(np.int64))
        return cls(leaves, sizes, edges.ends[rows], merges.levels[order][moments[rows]])

    def groups(self, level: float = -np.inf, count: int | None = None, min_size: int | None = None) -> Labels:
        """Each leaf's region number when the tree is cut into `count` regions, or else at `level`."""
        below = len(self.ends) if count else int(np.searchsorted(self.levels, level))
        return _cut(self.ends, self.sizes, below, min(count or 1, len(self.sizes)), float(min_size or 0))

    def strength(self) -> Array:
        """For each pixel, the highest level at which it is parted from a next neighbour; else -infinity."""
        strength = np.full(self.leaves.shape, -np.inf, np.float32)
        keys = self.ends[:, 0].astype(np.int64) * len(self.sizes) + self.ends[:, 1]
        order = np.argsort(keys)
        for axis in range(self.leaves.ndim):
            leaves, out = np.moveaxis(self.leaves, axis, 0), np.moveaxis(strength, axis, 0)[:-1]
            faces = (leaves[:-1] != leaves[1:]) & (leaves[:-1] > 0) & (leaves[1:] > 0)
            low, high = np.sort([leaves[:-1][faces], leaves[1:][faces]], axis=0).astype(np.int64)
            rows = order[np.searchsorted(keys[order], low * len(self.sizes) + high)]
            out[faces] = np.maximum(out[faces], self.levels[rows])
        return strength


@kernel
def _vanishing_moments(ends: Array, pairs: Array, count: int) -> Array:
    """For each edge, the row of `pairs` that first puts its ends together."""
    parents, weights = np.arange(count), np.ones(count, np.int64)
    linked = np.full(count, len(pairs))
    for row in range(len(pairs)):
        first, second = pairs[row, 0], pairs[row, 1]
        while parents[first] != first:  # paths stay whole, since their links carry the times
            first = parents[first]
        while parents[second] != second:
            second = parents[second]
        light, heavy = (first, second) if weights[first] < weights[second] else (second, first)
        parents[light], linked[light] = heavy, row
        weights[heavy] += weights[light]
    moments = np.zeros(len(ends), np.int64)
    for edge in range(len(ends)):
        first, second = ends[edge, 0], ends[edge, 1]
        while first != second:
            if linked[second] < linked[first]:
                first, second = second, first
            moments[edge], first = linked[first], parents[first]
    return moments


@kernel
def _cut(ends: Array, sizes: Array, below: int, count: int, min_size: float) -> Labels:
    parents = np.arange(len(sizes)).astype(np.int32)
    regions = len(sizes) - 1
    if min_size > 1:
        # Small regions are found on the whole tree, not on this cut, so that all cuts stay nested.
        whole, totals = parents.copy(), sizes.copy()
        for edge in range(len(ends)):
            first, second = find_root(whole, ends[edge, 0]), find_root(whole, ends[edge, 1])
            if first != second:
                if min(totals[first], totals[second]) < min_size:
                    join(parents, ends[edge, 0], ends[edge, 1])
                    regions -= 1
                totals[join(whole, first, second)] = totals[first] + totals[second]
    for edge in range(below):
        if regions > count and find_root(parents, ends[edge, 0]) != find_root(parents, ends[edge, 1]):
            join(parents, ends[edge, 0], ends[edge, 1])
            regions -= 1
    number_sets(parents, len(parents))
    return parents
