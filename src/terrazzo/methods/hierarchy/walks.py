"""Cues that see past the two leaves of an edge, by short random walks that avoid boundaries."""

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.jit import inline, step
from terrazzo.core.threads import map_spans
from terrazzo.methods.hierarchy.costs import COLOUR_WORDS, CONTRAST, LENGTH
from terrazzo.regions.adjacency import Edges

f32 = np.float32
_STEPS = 4
_INERTIA = 0.2  # the chance of staying in a leaf, as faces of open boundary per pixel of its width
_RESISTANCE = 2.4  # of a boundary, per unit of contrast


def histogram_steps(histograms: Array, sizes: Array, edges: Edges) -> Array:
    """For each edge, its length times how unlike the colours met from its two sides are; then textures."""
    ends, faces = edges.ends, edges.sums[:, LENGTH].copy()
    ease = faces * np.exp(-_RESISTANCE * edges.sums[:, CONTRAST] / faces)
    starts = np.cumsum(np.bincount(ends.reshape(-1), minlength=len(sizes)))
    ways, chances = np.empty(ends.size, np.int32), np.empty(ends.size, f32)
    _list_ways(ends, ease, starts, ways, chances)
    graph = np.append(starts, ends.size), ways, chances, (_INERTIA * np.sqrt(sizes) + 1e-6).astype(f32)
    met, buffers = histograms, np.empty((2, *histograms.shape), f32)
    for turn in range(_STEPS):
        map_spans(_walk_once, len(sizes), 10, *graph, met, buffers[turn % 2])
        met = buffers[turn % 2]
    steps = np.empty((len(ends), 2), f32)
    map_spans(_compare, len(ends), 4, met, ends, faces, steps)
    return steps


@step
def _list_ways(ends: Array, ease: Array, starts: Array, ways: Array, chances: Array) -> None:
    """Sort both directions of each edge by leaf. `starts` comes in as where each leaf's list ends."""
    for edge in range(len(ends)):
        for side in range(2):
            leaf = ends[edge, side]
            starts[leaf] -= 1
            ways[starts[leaf]], chances[starts[leaf]] = ends[edge, 1 - side], ease[edge]


@step
def _walk_once(
    starts: Array,
    ways: Array,
    chances: Array,
    inertia: Array,
    before: Array,
    after: Array,
    start: int,
    stop: int,
) -> None:
    """Average each leaf's values with its neighbours'."""
    for leaf in range(start, stop):
        total = inertia[leaf]
        for way in range(starts[leaf], starts[leaf + 1]):
            total += chances[way]
        own, out = before[leaf], after[leaf]
        for word in range(len(out)):
            out[word] = inertia[leaf] / total * own[word]
        for way in range(starts[leaf], starts[leaf + 1]):
            other, share = before[np.uint32(ways[way])], chances[way] / total
            for word in range(len(out)):
                out[word] += share * other[word]


@step
def _compare(met: Array, ends: Array, faces: Array, steps: Array, start: int, stop: int) -> None:
    for edge in range(start, stop):
        ours, theirs = met[ends[edge, 0]], met[ends[edge, 1]]
        steps[edge, 0] = faces[edge] * _hellinger(ours[:COLOUR_WORDS], theirs[:COLOUR_WORDS])
        steps[edge, 1] = faces[edge] * _hellinger(ours[COLOUR_WORDS:], theirs[COLOUR_WORDS:])


@inline
def _hellinger(first: Array, second: Array) -> f32:
    shared = f32(0)
    for word in range(len(first)):
        shared += np.sqrt(first[word] * second[word])
    return f32(np.sqrt(max(f32(1) - shared, f32(0))))
