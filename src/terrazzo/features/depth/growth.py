"""From cells to pixels: facets compete for the pixels along their borders, best fits first."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.jit import inline, step
from terrazzo.core.threads import map_spans
from terrazzo.regions.components import connected_components

CELL = 4  # pixels along a side
_LEVELS = 8  # of misfit within a facet's reach; as many again, an octave each, lie beyond it
_SMALLEST_REST = 32  # pixels that fit no facet, such as a pole, and together make one of their own


def enlarged(cells: Labels, mask: Mask) -> Labels:
    """The label of each valid pixel's cell."""
    labels = np.empty(mask.shape, np.int32)

    def fill(start: int, stop: int) -> None:
        rows = slice(CELL * start, CELL * stop)
        wide = cells[start:stop].repeat(CELL, axis=1)[:, : mask.shape[1]]
        np.multiply(wide.repeat(CELL, axis=0)[: len(mask[rows])], mask[rows], out=labels[rows])

    map_spans(fill, len(cells), mask.shape[1])
    return labels


def claim_pixels(points: Array, mask: Mask, cells: Labels, planes: Array) -> tuple[Labels, int]:
    """Label every valid pixel, given planes that measure distance in their facet's reach.

    After the facets come areas that fit none, and then, from the number returned, small islands.
    """
    is_thick = holds_square(cells, len(planes))
    labels = enlarged(_cores(cells) * is_thick[cells], mask)
    flat, coordinates, planes = labels.reshape(-1), points.reshape(3, -1), planes.astype(np.float32)

    def flood(free: Array, levels: int) -> Array:
        _flood(coordinates, planes, labels, free, _Offers.for_pixels(free, labels.shape, levels))
        left: Array = free[flat[free] == 0]
        return left

    free = flood(np.flatnonzero(mask & (labels == 0)), _LEVELS)
    # A single row of cells may just straddle a crease or a step. If the others left most of it, it is real.
    rows, columns = np.divmod(free, mask.shape[1])
    owners = cells[rows // CELL, columns // CELL]
    is_real = 2 * np.bincount(owners, minlength=len(planes)) > CELL**2 * np.bincount(cells.ravel())
    flat[free] = owners * (is_real & ~is_thick)[owners]
    free = flood(free[flat[free] == 0], _LEVELS)

    areas = connected_components((mask & (labels == 0)).astype(np.int32))[0].reshape(-1)[free]
    is_large = np.bincount(areas) >= _SMALLEST_REST
    flat[free] = ((np.cumsum(is_large) + len(planes) - 1) * is_large)[areas]
    islands = np.searchsorted(free, flood(free[~is_large[areas]], 2 * _LEVELS))
    first_island = len(planes) + np.count_nonzero(is_large)
    flat[free[islands]] = first_island + np.unique(areas[islands], return_inverse=True)[1]
    return labels, int(first_island)


def holds_square(cells: Labels, count: int) -> Mask:
    """Whether each label holds a square of four cells."""
    corner = cells[:-1, :-1]
    is_square = (corner == cells[1:, :-1]) & (corner == cells[:-1, 1:]) & (corner == cells[1:, 1:])
    return np.bincount(corner[is_square], minlength=count) > 0


def _cores(cells: Labels) -> Labels:
    """The cells whose four neighbours are of their own facet; of a narrow facet, all."""
    around = np.pad(cells, 1, "edge")
    is_core = (around[:-2, 1:-1] == cells) & (around[2:, 1:-1] == cells)
    is_core &= (around[1:-1, :-2] == cells) & (around[1:-1, 2:] == cells)
    is_narrow = 4 * np.bincount(cells.ravel(), is_core.ravel()) < np.bincount(cells.ravel())
    cores: Labels = cells * (is_core | is_narrow[cells])
    return cores


class _Offers(NamedTuple):
    """A queue for each level of misfit, as linked lists."""

    to_beat: Array  # per free pixel, one more than the best level on offer; 0 for other pixels
    entries: Array  # pixel, facet and next entry; row 0 counts them
    ends: Array  # per level, the first and last entry

    @classmethod
    def for_pixels(cls, free: Array, shape: tuple[int, ...], levels: int) -> "_Offers":
        to_beat = np.zeros(shape, np.uint8).reshape(-1)
        to_beat[free] = levels + 1
        entries = np.empty((4 * len(free) + 1, 3), np.int32)
        entries[0] = 0
        return cls(to_beat, entries, np.zeros((levels, 2), np.int32))


@inline
def _neighbours(pixel: int, labels: Labels) -> tuple[int, int, int, int]:
    """The four, where the pixel itself stands in for those outside the image."""
    columns = labels.shape[1]
    column = np.uint32(pixel) % np.uint32(columns)
    up, down = pixel - columns * (pixel >= columns), pixel + columns * (pixel + columns < labels.size)
    return pixel - int(column > 0), pixel + int(column < columns - 1), up, down


@step
def _flood(points: Array, planes: Array, labels: Labels, free: Array, offers: _Offers) -> None:
    flat = labels.reshape(-1)
    for pixel in free:
        for other in _neighbours(pixel, labels):
            if 0 < flat[other] < len(planes):
                _offer(points, planes, offers, pixel, flat[other], 0)
    for level in range(len(offers.ends)):
        entry = offers.ends[level, 0]
        while entry:
            pixel, label = offers.entries[entry, 0], offers.entries[entry, 1]
            if offers.to_beat[pixel]:
                offers.to_beat[pixel], flat[pixel] = 0, label
                for other in _neighbours(pixel, labels):
                    if offers.to_beat[other] > level + 1:
                        _offer(points, planes, offers, other, label, level)
            entry = offers.entries[entry, 2]


@inline
def _offer(points: Array, planes: Array, offers: _Offers, pixel: int, label: int, now: int) -> None:
    plane, at = planes[np.uint32(label)], np.uint32(pixel)
    apart = abs(plane[0] * points[0, at] + plane[1] * points[1, at] + plane[2] * points[2, at] + plane[3])
    level = max(now, int(apart * _LEVELS) if apart < 1 else _LEVELS + int(min(np.log2(apart), _LEVELS - 1)))
    if level + 1 < offers.to_beat[at]:
        offers.to_beat[at] = level + 1
        entries, ends = offers.entries, offers.ends
        entries[0, 0] = entry = entries[0, 0] + 1
        entries[entry, 0], entries[entry, 1], entries[entry, 2] = pixel, label, 0
        if ends[level, 0]:
            entries[ends[level, 1], 2] = entry
        else:
            ends[level, 0] = entry
        ends[level, 1] = entry
