"""The first pieces: basins of a gradient, found by letting each pixel drain to a neighbour."""

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.jit import inline, kernel, step
from terrazzo.core.threads import map_spans

f32 = np.float32
_STEP_WEIGHT = 0.5  # of the jump to a neighbour, against that neighbour's relief
# Pixels favour the axes in turn, as on a chessboard, so that a path within 22 degrees of a diagonal follows
# it. Without that, basins on smooth slopes are rectangles.
_FAVOUR = 1.55
_CLIFF_SLOPES, _CLIFF_NOISES = 0.8, 3.5  # a larger jump is one that smoothing has hidden from the relief


def watershed(relief: Array, planes: Array, mask: Mask, noise: float) -> tuple[Labels, int]:
    """Connected pieces, numbered in scan order, and how many there are.

    A pixel drains to the lower neighbour that is lowest and most like it, but never over a sharp jump in
    `planes`, so that a speck too small to have a basin is a piece too.
    """
    slices, rows, columns = relief.shape
    targets = np.empty(relief.shape, np.int32)
    map_spans(_drain, slices * rows, columns, relief, planes, mask, f32(_CLIFF_NOISES * noise), targets)
    count = _number_basins(targets.reshape(-1))
    return np.invert(targets, out=targets), count


@inline
def _offer(
    here: Array,
    there: Array,
    valid: Array,
    jumps: Array,
    cliff: float,
    way: int,
    turn: int,
    best: Array,
    ways: Array,
) -> None:
    """Offer each pixel the neighbour `way` places on. On a plateau, only earlier ones count as lower."""
    earlier = way < 0
    for i in range(len(here)):
        jump = np.sqrt(jumps[i])
        favour = f32(_FAVOUR if (i + turn) & 1 else 1 / _FAVOUR)
        score = (there[i] - here[i]) * favour + f32(_STEP_WEIGHT) * jump / favour
        lower = (there[i] < here[i]) | (earlier & (there[i] == here[i]))
        better = lower & valid[i] & (score < best[i]) & (jump <= f32(_CLIFF_SLOPES) * here[i] + cliff)
        best[i] = score if better else best[i]
        ways[i] = np.int32(way) if better else ways[i]


@kernel
def _drain(
    relief: Array, planes: Array, mask: Mask, cliff: float, targets: Array, start: int, stop: int
) -> None:
    """Give each pixel the flat index of one downstream: its own at a basin's bottom, and -1 if masked."""
    slices, rows, columns = relief.shape
    best, jumps = np.empty(columns, f32), np.empty(columns, f32)
    strides = (1, columns, rows * columns)
    for line in range(start, stop):
        z, y = line // rows, line % rows
        ways = targets[z, y]
        best[:], ways[:] = np.inf, 0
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
            here = relief[z, y, x : x + width]
            _offer(
                here, there, valid, jumps, cliff, sign * strides[axis], x + y + z + axis, best[x:], ways[x:]
            )
        own = mask[z, y]
        for i in range(columns):
            ways[i] = line * columns + i + ways[i] if own[i] else -1
    # A sweep each way takes most pixels to the end of their path, with no branch to mispredict.
    flat, first, last = targets.reshape(-1), start * columns, stop * columns
    for pixel in range(first, last):
        _shorten(flat, pixel, first, last)
    for pixel in range(last - 1, first - 1, -1):
        _shorten(flat, pixel, first, last)


@inline
def _shorten(targets: Array, pixel: int, first: int, stop: int) -> None:
    """Point past the pixel's target, if that lies between `first` and `stop`."""
    target = targets[np.uint32(pixel)]
    targets[np.uint32(pixel)] = targets[np.uint32(target if first <= target < stop else pixel)]


@step
def _number_basins(targets: Array) -> int:
    """Replace each target by the bitwise complement of the number of the basin that it leads to."""
    count = 0
    for pixel in range(len(targets)):
        end = pixel if targets[pixel] < 0 else targets[pixel]
        found = targets[np.uint32(end)]
        while (found >= 0) & (found != end):
            end, found = found, targets[np.uint32(found)]
        count += found >= 0
        label = ~count if found >= 0 else found
        place = pixel
        while True:  # the whole path, so that no long one is followed twice
            onward = targets[np.uint32(place)]
            targets[np.uint32(place)] = label
            if (onward < 0) | (onward == end):
                break
            place = onward
        targets[np.uint32(end)] = label
    return count
