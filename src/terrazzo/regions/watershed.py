"""The first pieces: basins of a gradient, found by letting each pixel drain to a neighbour."""

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.jit import inline, kernel
from terrazzo.core.threads import map_spans

f32 = np.float32
_STEP_WEIGHT = 0.5  # of the jump to a neighbour, against that neighbour's relief
_CLIFF_SLOPES, _CLIFF_NOISES = 1.5, 3.5  # a larger jump is one that smoothing has hidden from the relief


def watershed(relief: Array, planes: Array, mask: Mask, noise: float) -> tuple[Labels, int]:
    """Connected pieces, numbered in scan order, and how many there are.

    A pixel drains to the lower neighbour that is lowest and most like it, but never over a sharp jump in
    `planes`, so that a speck too small to have a basin is a piece too.
    """
    slices, rows, columns = relief.shape
    ways = np.zeros(relief.shape, np.int32)
    map_spans(_drain, slices * rows, columns, relief, planes, mask, f32(_CLIFF_NOISES * noise), ways)
    count = _number_basins(
        ways.reshape(-1),
        mask.reshape(-1),
        np.array([0, -1, 1, -columns, columns, -rows * columns, rows * columns]),
    )
    return ways, count


@inline
def _offer(
    here: Array, there: Array, valid: Array, jumps: Array, cliff: float, way: int, best: Array, ways: Array
) -> None:
    """Offer each pixel one neighbour. On a plateau, only earlier neighbours (odd ways) count as lower."""
    earlier = way % 2 == 1
    for i in range(len(here)):
        jump = np.sqrt(jumps[i])
        score = there[i] + f32(_STEP_WEIGHT) * jump
        lower = (there[i] < here[i]) | (earlier & (there[i] == here[i]))
        better = lower & valid[i] & (score < best[i]) & (jump <= f32(_CLIFF_SLOPES) * here[i] + cliff)
        best[i] = score if better else best[i]
        ways[i] = np.int32(-way) if better else ways[i]


@kernel
def _drain(
    relief: Array, planes: Array, mask: Mask, cliff: float, ways: Array, start: int, stop: int
) -> None:
    slices, rows, columns = relief.shape
    best, jumps = np.empty(columns, f32), np.empty(columns, f32)
    for line in range(start, stop):
        z, y = line // rows, line % rows
        best[:] = np.inf
        for way in range(1, 7):
            sign, axis = (-1 if way % 2 else 1), (way - 1) // 2
            there_y, there_z = y + sign * (axis == 1), z + sign * (axis == 2)
            if not (0 <= there_y < rows and 0 <= there_z < slices):
                continue
            x, there_x, width = int(way == 1), int(way == 2), columns - (axis == 0)
            jumps[:] = 0
            for plane in planes:
                ours, theirs = plane[z, y, x:], plane[there_z, there_y, there_x:]
                for i in range(width):
                    jumps[i] += (ours[i] - theirs[i]) * (ours[i] - theirs[i])
            there, valid = relief[there_z, there_y, there_x:], mask[there_z, there_y, there_x:]
            _offer(relief[z, y, x : x + width], there, valid, jumps, cliff, way, best[x:], ways[z, y, x:])


@kernel
def _number_basins(ways: Array, mask: Array, steps: Array) -> int:
    """Replace each negated way by the number of the basin it leads to."""
    count = 0
    for pixel in range(len(ways)):
        if not mask[pixel]:
            ways[pixel] = 0
            continue
        end = pixel
        while ways[end] < 0:
            end += steps[-ways[end]]
        if ways[end] == 0:
            count += 1
            ways[end] = count
        label, place = ways[end], pixel
        while place != end:
            way = ways[place]
            ways[place] = label
            place += steps[-way]
    return count
