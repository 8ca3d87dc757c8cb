"""The marked pixels nearest to others. On a grid, reading along rows is far quicker than a k-d tree."""

import math

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.jit import kernel
from terrazzo.core.threads import map_spans

_FARTHEST = 46340.0  # pixels; a squared distance must fit in 31 bits


def nearest_pixels(marked: Mask, asking: Mask, reach: float, most: int) -> tuple[Array, Array]:
    """For each asking pixel in turn, the marked ones within reach, nearest first; and how many each has.

    Both kinds are numbered from 0 in scan order. No pixel gets more than `most`.
    """
    shape, reach = np.array([1, *marked.shape]), min(reach, _FARTHEST)
    margins = np.minimum(shape[:-1] - 1, int(reach))
    steps = np.argwhere(np.ones(2 * margins + 1, bool)) - margins  # to each row that may be within reach
    steps = steps[np.argsort((steps**2).sum(axis=1), kind="stable")]
    before = np.zeros(marked.size + 1, np.int32)
    np.cumsum(marked, dtype=np.int32, out=before[1:])
    columns = (np.flatnonzero(marked) % shape[-1]).astype(np.int32)
    places = np.column_stack(np.unravel_index(np.flatnonzero(asking), shape))
    arguments = before, columns, shape, np.ascontiguousarray(steps), places, reach, most
    parts = map_spans(_search, len(places), 4, *arguments)
    neighbours, counts = map(np.concatenate, zip(*parts, strict=True))
    return neighbours, counts


@kernel
def _search(
    before: Array,
    columns: Array,
    shape: Array,
    steps: Array,
    places: Array,
    reach: float,
    most: int,
    start: int,
    stop: int,
) -> tuple[Array, Array]:
    neighbours, counts = np.empty((stop - start) * most, np.int32), np.empty(stop - start, np.int32)
    best = np.empty(most + 1, np.int64)  # rising; a squared distance in the high half, an index in the low
    width, total, enough = shape[-1], 0, reach
    for turn in range(start, stop):
        place, moved = places[turn], 0
        for axis in range(len(place)):
            moved += (place[axis] - places[max(turn - 1, 0), axis]) ** 2
        # What held enough for the pixel before holds enough for this one, once widened by the move.
        limit, x, count = int(min(reach, enough + math.sqrt(moved) + 1e-6) ** 2), place[-1], 0
        for index in range(len(steps)):
            row, across, is_inside = 0, 0, True
            for axis in range(len(place) - 1):
                at = place[axis] + steps[index, axis]
                row, across = row * shape[axis] + at, across + steps[index, axis] ** 2
                is_inside &= 0 <= at < shape[axis]
            if across > limit:
                break
            if not is_inside:
                continue
            half, line = int(math.sqrt(limit - across)), before[row * width :]
            for other in range(line[max(x - half, 0)], line[min(x + half + 1, width)]):
                key, slot = (across + (columns[other] - x) ** 2 << 32) + other, np.uint32(count)
                while slot and best[np.uint32(slot - 1)] > key:
                    best[slot], slot = best[np.uint32(slot - 1)], np.uint32(slot - 1)
                best[slot], count = key, min(count + 1, most)
            if count == most:
                limit = min(limit, best[most - 1] >> 32)
        enough = math.sqrt(limit) if count == most else reach
        for entry in range(count):
            neighbours[total + entry] = best[entry] & 0xFFFFFFFF
        counts[turn - start], total = count, total + count
    return neighbours[:total], counts
