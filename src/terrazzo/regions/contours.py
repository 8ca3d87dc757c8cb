"""Closed outlines of the regions of a 2-D label image, along the sides of their pixels."""

import itertools
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.jit import step


class Contours(NamedTuple):
    """Rings of points, grouped by region; a face-connected region's first ring is its outer one.

    Points are pixel corners (x, y), with (0, 0) the top left corner of the image. Ring r is
    `points[ring_starts[r]:ring_starts[r + 1]]` and ends where it starts. Region n has rings
    `region_starts[n - 1]` up to `region_starts[n]`.
    """

    points: Array
    ring_starts: Array
    region_starts: Array


def trace(labels: Labels, n_labels: int, longest_side: int | None = None) -> Contours:
    """Outline labels 1 to `n_labels`.

    A point is kept wherever the outline turns or the neighbour changes, so two neighbours have the
    same points along what they share. `longest_side` adds points, for outlines that are to be bent.
    """
    padded = np.zeros((labels.shape[0] + 2, labels.shape[1] + 2), np.int32)
    padded[1:-1, 1:-1] = labels
    period = longest_side or 0

    def walk(next_point: Array, next_ring: Array, points: Array, ring_ends: Array) -> None:
        seen = np.zeros(padded.size, bool)
        _walk(padded.ravel(), padded.shape[1], period, seen, next_point, next_ring, points, ring_ends)

    # The first walk only counts, which tells the second where each region's points belong.
    n_points, n_rings = np.zeros((2, n_labels + 1), np.int64)
    walk(n_points, n_rings, np.empty((0, 2)), np.empty(0, np.int64))
    points = np.empty((n_points.sum(), 2))
    ring_starts = np.zeros(n_rings.sum() + 1, np.int64)
    region_starts = np.cumsum(n_rings)
    walk(np.cumsum(n_points) - n_points, region_starts - n_rings, points, ring_starts[1:])
    return Contours(points, ring_starts, region_starts)


def rings_by_region(labels: Labels, n_labels: int) -> dict[int, list[Array]]:
    """The rings of each label that occurs, in coordinates where pixel centres are whole numbers."""
    points, ring_starts, region_starts = trace(labels, n_labels)
    points -= 0.5
    rings = [points[start:stop] for start, stop in itertools.pairwise(ring_starts.tolist())]
    extents = enumerate(itertools.pairwise(region_starts.tolist()), start=1)
    return {region: rings[start:stop] for region, (start, stop) in extents if stop > start}


@step
def _walk(
    labels: Labels,
    width: int,
    period: int,
    seen: Mask,
    next_point: Array,
    next_ring: Array,
    points: Array,
    ring_ends: Array,
) -> None:
    """Follow every ring with its region on the right hand; `seen` marks the top sides already walked."""
    for start in range(width, len(labels) - width):
        label = labels[start]
        if label == 0 or label == labels[start - width] or seen[start]:
            continue
        x, y, dx, dy = start % width - 1, start // width - 1, 1, 0
        pixel, count = start, next_point[label]
        keep, closed = True, False
        while True:
            if keep:
                if len(points):
                    points[count, 0], points[count, 1] = x, y
                count += 1
            if closed:
                break
            if dx == 1:
                seen[pixel] = True
            x, y = x + dx, y + dy
            ahead, left = dy * width + dx, dy - dx * width
            # Where a region touches itself at a corner, turning left keeps the hole a ring of its own.
            # A ring that touched itself would not be a valid polygon.
            if labels[pixel + ahead + left] == label:
                pixel, dx, dy, keep = pixel + ahead + left, dy, -dx, True
            elif labels[pixel + ahead] == label:
                keep = labels[pixel + left] != labels[pixel + ahead + left]
                keep |= period > 0 and (x + y) % period == 0
                pixel += ahead
            else:
                dx, dy, keep = -dy, dx, True
            closed = pixel == start and dx == 1
        if len(points):
            ring_ends[next_ring[label]] = count
        next_point[label] = count
        next_ring[label] += 1
