"""From the leaves of a shrunken photo to leaves that follow the full one to the pixel."""

import functools

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline, kernel
from terrazzo.core.threads import map_spans, map_threads
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.nodes import SIZE, Nodes

_RING_ROWS = np.array([-1, -1, -1, 0, 1, 1, 1, 0])  # the eight neighbours in turn; the odd ones share a face
_RING_COLUMNS = np.array([-1, 0, 1, 1, 1, 0, -1, -1])
_BAND = 128  # rows
_CONTEXT = 12.0  # what a neighbour in another leaf costs, in squared field units


def enlarge_leaves(scene: Scene, leaves: Labels) -> Labels:
    """Blow the leaves up, then move each boundary pixel to the leaf whose nearby cells are most like it."""
    rows, columns = scene.full.planes.shape[2:]
    wide = leaves[0].take(np.arange(columns) // scene.factor, axis=1)
    large = np.empty((rows, columns), np.int32)

    def blow_up(start: int, stop: int) -> None:
        large[start:stop] = wide[np.arange(start, stop) // scene.factor]
        if scene.full.mask is not None:
            large[start:stop] *= scene.full.mask[0, start:stop]

    map_spans(blow_up, rows, columns // 4 + 1)
    cells = np.ascontiguousarray(np.moveaxis(scene.sheet.planes[:, 0], 0, -1))
    arguments = large, scene.full.planes[:, 0], scene.gains, leaves[0], cells, scene.factor
    for first in (0, _BAND):  # every other band at a time, so that no two threads meet
        map_threads(functools.partial(_follow_pixels, *arguments), range(first, rows, 2 * _BAND))
    return large[None]


def enlarge_nodes(nodes: Nodes, sources: Labels, sizes: Array) -> Nodes:
    """The nodes of enlarged leaves, which have these sizes and come from these small ones."""
    moments = nodes.moments[sources]
    return Nodes(moments * (sizes / np.maximum(moments[:, SIZE], 1))[:, None], nodes.roots[sources])


@inline
def _misfit(pixel: Array, leaves: Labels, cells: Array, row: int, column: int, label: int) -> float:
    least = np.inf
    for y in range(max(row - 1, 0), min(row + 2, leaves.shape[0])):
        for x in range(max(column - 1, 0), min(column + 2, leaves.shape[1])):
            if leaves[y, x] == label:
                total = 0.0
                for channel in range(len(pixel)):
                    total += (pixel[channel] - cells[y, x, channel]) ** 2
                least = min(least, total)
    return least


@inline
def _may_leave(ring: Array, own: int) -> bool:
    """Whether a pixel's leaf stays connected without it: one arc of the ring holds its face neighbours."""
    arcs = 0
    for face in range(1, 8, 2):
        arcs += (ring[face] == own) & ~((ring[face - 1] == own) & (ring[(face - 2) & 7] == own))
    return arcs == 1


@kernel
def _follow_pixels(
    large: Labels, planes: Array, gains: Array, leaves: Labels, cells: Array, factor: int, first: int
) -> None:
    """Work through the band of rows from `first`. Moves may spread halfway into the next bands."""
    rows, columns = large.shape
    ring, pixel = np.empty(8, np.int32), np.empty(len(planes), np.float32)
    pending = np.empty((1 << 16, 2), np.int64)
    stop, spill = min(first + _BAND, rows), _BAND // 2 - 1
    for row in range(first, stop):
        above, own_row, below = large[max(row - 1, 0)], large[row], large[min(row + 1, rows - 1)]
        for column in range(columns):
            own = own_row[column]
            beside = (own_row[max(column - 1, 0)] ^ own) | (own_row[min(column + 1, columns - 1)] ^ own)
            if beside | (above[column] ^ own) | (below[column] ^ own) == 0:
                continue
            pending[0, 0], pending[0, 1], count = row, column, 1
            while count:
                count -= 1
                y, x = pending[count, 0], pending[count, 1]
                own = large[y, x]
                for place in range(8):
                    ring_y, ring_x = y + _RING_ROWS[place], x + _RING_COLUMNS[place]
                    ring[place] = large[ring_y, ring_x] if 0 <= ring_y < rows and 0 <= ring_x < columns else 0
                if own == 0 or not _may_leave(ring, own):
                    continue
                for channel in range(len(pixel)):
                    pixel[channel] = planes[channel, y, x] * gains[channel]
                best, least, last = own, np.inf, 0
                for place in range(-1, 8, 2):
                    label = own if place < 0 else ring[place]
                    if label == 0 or label == last or (place > 0 and label == own):
                        continue
                    last, cost = label, _misfit(pixel, leaves, cells, y // factor, x // factor, label)
                    for other in ring:
                        cost += _CONTEXT * (other != label)
                    if cost < least - 1e-3:  # each move lowers one total cost, so moving ends
                        best, least = label, cost
                if best == own:
                    continue
                large[y, x] = best
                for face in range(1, 8, 2):
                    ring_y, ring_x = y + _RING_ROWS[face], x + _RING_COLUMNS[face]
                    is_ahead = row < ring_y < stop or (ring_y == row and ring_x >= column)
                    may_move = first - spill <= ring_y < stop + spill and not is_ahead
                    if may_move and ring[face] != best and ring[face] and count < len(pending):
                        pending[count, 0], pending[count, 1] = ring_y, ring_x
                        count += 1
