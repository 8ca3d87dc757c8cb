"""Bottom-up merging of a region graph, in rounds.

In each round every region looks only at its own edges, and the limit on cost rises by a fixed ladder.
No decision waits on a queue for the whole image, so rounds suit threads and tiles.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.jit import inline, kernel, step
from terrazzo.core.threads import map_spans, map_threads
from terrazzo.regions.adjacency import ANY_LABEL, Edges, combine_repeats, in_several, joined
from terrazzo.regions.components import find_root
from terrazzo.regions.nodes import PERIMETER, SIZE, Nodes, absorb

_NEGLIGIBLE = 8  # a region so many times smaller hardly changes the one it joins, and need not wait
_STRIP_EDGES = 32_000  # the fewest in a strip
_MOST_WAITING = 0.12  # of the ends of edges
_WIDENING = 8  # strips that become one
_UNSET = np.iinfo(np.int64).max


class Merges(NamedTuple):
    """Each row says that the region holding `pairs[i, 0]` joined the one holding `pairs[i, 1]`."""

    pairs: Array
    levels: Array  # never below those of the merges that formed either region


# Fills `costs[start:stop]` with the base-2 logarithm of each edge's cost.
Pricing = Callable[[Nodes, Array, Array, Array, int, int], None]


def merge_regions(nodes: Nodes, edges: Edges, price: Pricing, rung: float, limit: float = np.inf) -> Merges:
    """Merge while any cost is below `limit`, raising the ceiling by `rung` each round. Changes `nodes`.

    Each strip of a large graph merges what it can on a thread, and in cache. Regions that reach into another
    strip wait for the next, wider strips, so no seam is left.
    """
    count = len(nodes.moments)
    forest = _Forest(
        parents=np.arange(count, dtype=np.int32),
        heights=np.full(count, -np.inf, np.float32),
        cheapest=np.full(count, _UNSET),
        changed=np.zeros(count, bool),
        waiting=np.zeros(count, bool),
    )
    rounds = functools.partial(_run_rounds, nodes, forest, price, rung, limit)
    found: list[Merges] = []
    strips, forest.waiting[:] = _strips(edges, count)
    while True:
        merges, left = zip(*map_threads(rounds, strips), strict=True)
        found += merges
        if len(strips) == 1:
            return Merges(*map(np.concatenate, zip(*found, strict=True)))
        strips = [joined(left[first : first + _WIDENING]) for first in range(0, len(left), _WIDENING)]
        forest.waiting[:] = in_several(strips, count)


def _strips(edges: Edges, count: int) -> tuple[list[Edges], Mask]:
    """Stretches of the rows, which follow the image, and the labels that reach into two.

    The strips of a volume touch widely, so it gets fewer.
    """
    number = 1 << max(0, (len(edges.ends) // _STRIP_EDGES).bit_length() - 1)
    while number > 1:
        strips = [Edges(*rows) for rows in zip(*(np.array_split(a, number) for a in edges), strict=True)]
        waiting = in_several(strips, count)
        if (excess := waiting[edges.ends[::97]].mean() / _MOST_WAITING) <= 1:
            return strips, waiting
        number >>= int(excess).bit_length()
    return [edges], np.zeros(count, bool)


def _run_rounds(
    nodes: Nodes, forest: "_Forest", price: Pricing, rung: float, limit: float, edges: Edges
) -> tuple[Merges, Edges]:
    """The merges, and the edges that are left."""
    ends, sums = edges.ends.copy(), edges.sums.copy()
    costs, most = np.empty(len(ends), np.float32), min(len(ends), len(nodes.moments))
    merges = Merges(np.empty((most, 2), np.int32), np.empty(most, np.float32))
    priced, live, merged, ceiling = 0, len(ends), 0, -np.inf
    while live:
        stale = slice(priced, live)
        map_spans(price, live - priced, 4, nodes, ends[stale], sums[stale], costs[stale])
        lowest = float(costs[:live].min())
        if lowest >= limit:
            break
        ceiling = min(limit, max(ceiling + rung, (lowest // rung + 1) * rung))
        before = merged
        merged, priced, live = _merge_round(nodes, ends, sums, costs[:live], ceiling, forest, merges, merged)
        live = combine_repeats(ends, sums, priced, live, ANY_LABEL)
        if merged == before and not ((costs[:live] >= ceiling) & (costs[:live] < limit)).any():
            break  # all that is left waits for another strip
    return Merges(*(rows[:merged].copy() for rows in merges)), Edges(ends[:live].copy(), sums[:live].copy())


def while_small(price: Pricing, largest: float) -> Pricing:
    """The same pricing, except that two regions of more than `largest` pixels each never merge."""

    def limited(nodes: Nodes, ends: Array, sums: Array, costs: Array, start: int, stop: int) -> None:
        price(nodes, ends, sums, costs, start, stop)
        _forbid_large(nodes.moments, largest, ends, costs, start, stop)

    return price if largest == np.inf else limited


@step
def _forbid_large(moments: Array, largest: float, ends: Array, costs: Array, start: int, stop: int) -> None:
    for edge in range(start, stop):
        if min(moments[ends[edge, 0], SIZE], moments[ends[edge, 1], SIZE]) > largest:
            costs[edge] = np.inf


class _Forest(NamedTuple):
    parents: Array
    heights: Array
    cheapest: Array
    changed: Mask
    waiting: Mask  # shared between threads: never merged, and their `cheapest` decides nothing


@inline
def _rank(cost: float, low: int, high: int) -> int:
    """Orders edges by cost. Ties fall at random, or a row of equal costs would merge one a round."""
    return (int(cost * 4096.0) << 32) + ((low * 0x9E3779B1 + high * 0x85EBCA6B) >> 8 & 0xFFFFFFFF)


@kernel
def _merge_round(
    nodes: Nodes,
    ends: Array,
    sums: Array,
    costs: Array,
    ceiling: float,
    forest: _Forest,
    merges: Merges,
    merged: int,
) -> tuple[int, int, int]:
    """Merge regions that are each other's cheapest; count the merges, the priced edges and all edges."""
    cheapest, sizes, first = forest.cheapest, nodes.moments[:, SIZE], merged
    candidates, found = np.empty(len(costs) + 1, np.int32), 0
    for edge in range(len(costs)):
        candidates[found] = edge
        found += costs[edge] < ceiling
    for place in range(found):
        edge = candidates[place]
        low, high = ends[edge, 0], ends[edge, 1]
        rank = _rank(costs[edge], low, high)
        cheapest[low], cheapest[high] = min(cheapest[low], rank), min(cheapest[high], rank)
    chosen, count = np.empty(found + 1, np.int32), 0
    for place in range(found):
        edge = candidates[place]
        low, high = ends[edge, 0], ends[edge, 1]
        rank = _rank(costs[edge], low, high)
        chosen[count] = edge
        count += (
            ((cheapest[low] == rank) | (sizes[low] >= _NEGLIGIBLE * sizes[high]))
            & ((cheapest[high] == rank) | (sizes[high] >= _NEGLIGIBLE * sizes[low]))
            & ~(forest.waiting[low] | forest.waiting[high])
        )
    for place in range(found):
        cheapest[ends[candidates[place], 0]] = cheapest[ends[candidates[place], 1]] = _UNSET
    for place in range(count):
        edge = chosen[place]
        low, high = find_root(forest.parents, ends[edge, 0]), find_root(forest.parents, ends[edge, 1])
        if low != high:
            kept, lost = min(low, high), max(low, high)
            absorb(nodes, kept, lost)
            forest.parents[lost] = kept
            forest.changed[kept] = forest.changed[lost] = True
            forest.heights[kept] = max(costs[edge], forest.heights[kept], forest.heights[lost])
            merges.pairs[merged, 0], merges.pairs[merged, 1] = kept, lost
            merges.levels[merged] = forest.heights[kept]
            merged += 1
    priced, live = _contract(nodes, ends, sums, costs, forest)
    for row in range(first, merged):
        forest.changed[merges.pairs[row, 0]] = False
    return merged, priced, live


@kernel
def _contract(nodes: Nodes, ends: Array, sums: Array, costs: Array, forest: _Forest) -> tuple[int, int]:
    """Move the edges of merged regions to the back, renamed; give where they start and stop.

    Both parts keep their order, which follows the image, so that later rounds stay in cache.
    """
    changed, parents, cues = forest.changed, forest.parents, sums.shape[1]
    rows, kept, moved = np.empty(len(costs) + 1, np.int32), 0, 0
    for edge in range(len(costs)):  # without a branch: unchanged rows from the front, the rest from the back
        rows[kept] = rows[len(costs) - moved] = edge
        is_moved = changed[ends[edge, 0]] | changed[ends[edge, 1]]
        kept, moved = kept + 1 - is_moved, moved + is_moved
    new_ends, new_sums, renamed = np.empty((moved, 2), np.int32), np.empty((moved, cues), np.float32), 0
    for place in range(moved):
        edge = rows[len(costs) - place]
        low, high = find_root(parents, ends[edge, 0]), find_root(parents, ends[edge, 1])
        if low == high:
            nodes.moments[low, PERIMETER] -= 2 * sums[edge, 0]
        else:
            _copy_edge(min(low, high), max(low, high), sums, edge, new_ends, new_sums, renamed)
            renamed += 1
    for place in range(kept):
        edge = rows[place]
        costs[place] = costs[edge]
        _copy_edge(ends[edge, 0], ends[edge, 1], sums, edge, ends, sums, place)
    for place in range(renamed):
        _copy_edge(new_ends[place, 0], new_ends[place, 1], new_sums, place, ends, sums, kept + place)
    return kept, kept + renamed


@inline
def _copy_edge(low: int, high: int, source: Array, edge: int, ends: Array, sums: Array, place: int) -> None:
    ends[place, 0], ends[place, 1] = low, high
    for cue in range(sums.shape[1]):
        sums[place, cue] = source[edge, cue]
