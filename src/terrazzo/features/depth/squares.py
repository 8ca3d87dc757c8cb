"""Larger cells inside planes, so that a large image leaves little to merge but its creases."""

import numpy as np

from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.jit import step
from terrazzo.core.relabelling import ranks
from terrazzo.core.threads import map_spans
from terrazzo.features.depth.planes import allowance, misfit, scatter_of
from terrazzo.features.morphology import eroded
from terrazzo.regions.nodes import SIZE

_FEW_CELLS = 1 << 15  # so many are quickly merged one by one
_SIDES = (2, 4, 8, 16)  # cells
_PLAINLY = 0.35  # the share of the allowance within which a square is one plane


def in_squares(cells: Labels, moments: Array) -> tuple[Labels, Array]:
    """Make one cell of each square of four that lies well inside one plane, again and again.

    `cells` counts from 1 in scan order, but is 0 where one is not planar. `moments` has a row for each.
    """
    if cells.size <= _FEW_CELLS:
        return cells, moments
    parts, is_plane, rows = moments[1:].reshape(*cells.shape, -1), cells > 0, [moments]
    for side in (side for side in _SIDES if side <= min(cells.shape)):
        parts, is_plane = _squares(parts, is_plane)
        is_inner, numbers = eroded(is_plane, 3), np.zeros(is_plane.shape, np.int32)
        numbers[is_inner] = sum(map(len, rows)) + np.arange(np.count_nonzero(is_inner))
        rows.append(parts[is_inner])
        covered = cells[: side * len(parts), : side * parts.shape[1]]
        np.maximum(covered, numbers.repeat(side, axis=0).repeat(side, axis=1), out=covered)
    used, places = ranks(np.append(0, cells))
    alone, joined = np.split(used, [used.searchsorted(len(moments))])
    kept = np.vstack([moments[alone], np.vstack([moments[:0], *rows[1:]])[joined - len(moments)]])
    return places[1:].reshape(cells.shape).astype(np.int32), kept


def _squares(parts: Array, is_whole: Mask) -> tuple[Array, Mask]:
    """The moments of each two by two parts, and whether they are plainly one plane."""
    squares = np.zeros((len(parts) // 2, parts.shape[1] // 2, parts.shape[2]))
    is_plane = np.zeros(squares.shape[:2], bool)
    map_spans(_join_rows, len(squares), 4 * squares.shape[1], parts, is_whole, squares, is_plane)
    return squares, is_plane


@step
def _join_rows(parts: Array, is_whole: Mask, squares: Array, is_plane: Mask, start: int, stop: int) -> None:
    for row in range(start, stop):
        for column in range(squares.shape[1]):
            square, apart, count = squares[row, column], 0.0, 0
            for corner in range(4):
                place = 2 * row + corner // 2, 2 * column + corner % 2
                if is_whole[place]:
                    part, count = parts[place], count + 1
                    apart += misfit(scatter_of(part, part, 0.0))
                    for entry in range(len(square)):
                        square[entry] += part[entry]
            if count == 4:
                excess = misfit(scatter_of(square, square, 0.0)) - apart
                is_plane[row, column] = excess < _PLAINLY * allowance(square, square[SIZE] / 4)
