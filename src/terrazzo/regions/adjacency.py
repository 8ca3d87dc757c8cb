"""Which regions touch, with sums along each shared boundary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask, as_volume
from terrazzo.core.jit import inline, kernel, step
from terrazzo.core.threads import map_threads, spans

NO_CUES = np.empty((0, 1, 1, 1), np.float32)
ANY_LABEL = np.empty(0, bool)
_SPANS_IN_SLAB, _THINNEST_SLAB = 8, 12  # the second in rows, or in slices of a volume


class Edges(NamedTuple):
    """One row per pair of touching regions. `sums[:, 0]` counts the faces they share; cues follow."""

    ends: Array  # int32, lower label first
    sums: Array  # float32


NO_EDGES = Edges(np.empty((0, 2), np.int32), np.empty((0, 1), np.float32))


def find_edges(labels: Labels, fine: Array = NO_CUES, coarse: Array = NO_CUES) -> Edges:
    """The edges between non-zero labels, with the sum of each cue plane along them.

    `fine` planes have the labels' resolution, and `coarse` ones half of it.
    """
    volume = as_volume(labels)
    lines = spans(volume[..., 0].size, volume.shape[2])
    # Spans keep the hash table in cache; slabs of them leave few edges to be combined on one thread.
    layers = len(volume) if len(volume) > 1 else volume.shape[1]
    size = max(_SPANS_IN_SLAB, _THINNEST_SLAB * len(lines) // max(layers, 1))

    def of_slab(first: int) -> Edges:
        slab = lines[first : first + size]
        return _united(map_threads(lambda span: Edges(*_edges_of_lines(volume, fine, coarse, *span)), slab))

    return _united(map_threads(of_slab, range(0, len(lines), size)))


def joined(parts: Sequence[Edges]) -> Edges:
    return Edges(*map(np.concatenate, zip(*parts, strict=True)))


def in_several(parts: Sequence[Edges], count: int) -> Mask:
    """Which of `count` labels occur in more than one of the parts."""
    homes = np.zeros(count, np.int32)
    for home, part in enumerate(parts, 1):
        _note_home(part.ends.reshape(-1), home, homes)
    return homes < 0


@step
def _note_home(labels: Labels, home: int, homes: Array) -> None:
    """A label with a second home gets -1."""
    for label in labels:
        before = homes[np.uint32(label)]
        homes[np.uint32(label)] = home if (before == 0) | (before == home) else -1


def _united(parts: Sequence[Edges]) -> Edges:
    if len(parts) == 1:
        return parts[0]
    ends, sums = joined(parts)
    count = combine_repeats(ends, sums, 0, len(ends), in_several(parts, ends.max(initial=0) + 1))
    return Edges(ends[:count], sums[:count])


@inline
def _slot_of(table: Array, ends: Array, low: int, high: int) -> int:
    """Where a hash table holds this edge's row plus one, or the empty slot where it belongs."""
    # Edges come roughly in order of `low`, so this hash walks through the table and stays in cache.
    mask = len(table) - 1
    slot = (8 * low + (high * 0x9E3779B1 >> 16 & 7)) & mask
    stride = (high * 0x85EBCA6B >> 12 & 0xFFFF) | 1  # a region with many neighbours must not pile up
    while table[slot] and (ends[table[slot] - 1, 0] != low or ends[table[slot] - 1, 1] != high):
        slot = (slot + stride) & mask
    return slot


@kernel
def _new_table(entries: int) -> Array:
    return np.zeros(2 << int(np.log2(entries + 1) + 0.6), np.int32)


@kernel
def combine_repeats(ends: Array, sums: Array, start: int, stop: int, suspects: Mask) -> int:
    """Add up the rows from `start` to `stop` that have the same ends, in place; give the new stop.

    Only rows between two suspect labels can repeat, unless `suspects` is `ANY_LABEL`.
    """
    entries = 0 if len(suspects) else stop - start
    for row in range(start + entries, stop):
        entries += suspects[ends[row, 0]] & suspects[ends[row, 1]]
    table, count = _new_table(entries), start
    for row in range(start, stop):
        low, high = ends[row, 0], ends[row, 1]
        if len(suspects) == 0 or suspects[low] & suspects[high]:
            slot = _slot_of(table, ends, low, high)
            if table[slot]:
                for cue in range(sums.shape[1]):
                    sums[table[slot] - 1, cue] += sums[row, cue]
                continue
            table[slot] = count + 1
        ends[count, 0], ends[count, 1] = low, high
        for cue in range(sums.shape[1]):
            sums[count, cue] = sums[row, cue]
        count += 1
    return count


@kernel
def _edges_of_lines(labels: Labels, fine: Array, coarse: Array, start: int, stop: int) -> tuple[Array, Array]:
    slices, rows, columns = labels.shape
    flat, fine_planes = labels.reshape(-1), fine.reshape(len(fine), fine[:1].size)
    steps = (1, columns, rows * columns)
    # First list the faces without branching, since whether neighbours differ is unpredictable.
    faces = np.empty((stop - start) * columns * (2 + (slices > 1)) + 1, np.uint32)
    bounds = np.zeros(3 * (stop - start) + 1, np.int64)
    total = 0
    for line in range(start, stop):
        widths = (columns - 1, columns * (line % rows < rows - 1), columns * (line // rows < slices - 1))
        for axis in range(3):
            here, there = flat[line * columns :], flat[line * columns + steps[axis] :]
            for x in range(widths[axis]):
                faces[total] = x
                total += (here[x] != there[x]) & (min(here[x], there[x]) != 0)
            bounds[3 * (line - start) + axis + 1] = total
    table = _new_table(total)
    ends = np.empty((total, 2), np.int32)
    sums = np.empty((total, 1 + len(fine) + len(coarse)), np.float32)
    count = 0
    for group in range(len(bounds) - 1):
        line, across = start + group // 3, steps[group % 3]
        z, y = line // rows >> 1, line % rows >> 1
        for face in range(bounds[group], bounds[group + 1]):
            pixel = line * columns + faces[face]
            low, high = min(flat[pixel], flat[pixel + across]), max(flat[pixel], flat[pixel + across])
            slot = _slot_of(table, ends, low, high)
            if table[slot] == 0:
                ends[count, 0], ends[count, 1] = low, high
                for cue in range(sums.shape[1]):
                    sums[count, cue] = 0
                count += 1
                table[slot] = count
            row = table[slot] - 1
            sums[row, 0] += 1
            for cue in range(len(fine)):
                sums[row, 1 + cue] += max(fine_planes[cue, pixel], fine_planes[cue, pixel + across])
            for cue in range(len(coarse)):
                sums[row, 1 + len(fine) + cue] += coarse[cue, z, y, faces[face] >> 1]
    return ends[:count].copy(), sums[:count].copy()
