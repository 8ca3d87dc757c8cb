"""The best one-to-one matching of found labels to true ones, by shortest augmenting paths.

SciPy's solvers visit every column for each row, which is quadratic. A path here stays among its neighbours.
"""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.heap import heap_item, heap_key, heap_pop, heap_push, new_heap
from terrazzo.core.jit import inline, step
from terrazzo.core.threads import spans
from terrazzo.metrics.overlap import Overlap


class _Market(NamedTuple):
    """Rows buy columns. A cell is worth its shared pixels, less its column's price."""

    starts: Array  # of each row's cells
    rows: Array
    columns: Array
    worth: Array
    prices: Array
    sold_by: Array  # the cell by which a column is held, or -1
    held: Array  # the column that a row holds, or -1


def matched_share(overlap: Overlap) -> float:
    """The share of pixels that are right under the best matching."""
    n_rows, n_columns = len(overlap.found_sizes), len(overlap.true_sizes)
    starts, worth = np.append(0, np.bincount(overlap.found).cumsum()), overlap.shared.astype(np.int64)
    prices, losses, routes, reached = np.zeros((4, n_columns), np.int64)
    market = _Market(
        starts, overlap.found, overlap.true, worth, prices, np.full(n_columns, -1), np.full(n_rows, -1)
    )
    heap, queued = new_heap(len(worth)), np.empty(len(worth), np.int64)
    for start, stop in spans(n_rows, 8):
        _admit(market, losses, routes, reached, heap, queued, start, stop)
    return float(worth[market.sold_by[market.sold_by >= 0]].sum() / overlap.n_pixels)


@step
def _admit(
    market: _Market,
    losses: Array,
    routes: Array,
    reached: Array,
    heap: Array,
    queued: Array,
    start: int,
    stop: int,
) -> None:
    """Let each row in by the best chain of moves, which ends at a free column or a row that goes without.

    Per column, `losses` is the least loss of a chain that takes it, and `routes` that chain's last cell.
    Only a loss below 0 is of interest, so 0 stands for a column that has not been reached.
    Of equal losses the first `queued` is followed first; any other order makes long detours among ties.
    """
    starts, rows, columns, worth, prices, sold_by, _ = market
    for newcomer in range(start, stop):
        row, loss, count, heap[0] = newcomer, 0, 0, 0
        least, last_row, last_column, n_queued = 0, newcomer, -1, 0
        while row >= 0:
            if loss < least:
                least, last_row, last_column = loss, row, -1
            for cell in range(starts[row], starts[row + 1]):
                column = columns[cell]
                further = loss + prices[column] - worth[cell]
                if further < min(least, losses[column]):
                    if losses[column] == 0:
                        reached[count], count = column, count + 1
                    losses[column], routes[column] = further, cell
                    if sold_by[column] < 0:
                        least, last_row, last_column = further, row, column
                    else:
                        heap_push(heap, heap_key(further, n_queued))
                        queued[n_queued], n_queued = column, n_queued + 1
            row = -1
            while row < 0 and heap[0] and heap[1] >> 32 < least:
                key = heap_pop(heap)
                column = queued[heap_item(key)]
                if key >> 32 == losses[column]:  # else a better chain has taken it since
                    row, loss = (
                        rows[sold_by[column]],
                        losses[column] + worth[sold_by[column]] - prices[column],
                    )
        for turn in range(count):
            column = reached[turn]
            prices[column] += max(least - losses[column], 0)
            losses[column] = 0
        _shift(market, routes, last_row, last_column)


@inline
def _shift(market: _Market, routes: Array, row: int, column: int) -> None:
    """Give the row this column, or none; then pass the one it held to the row before it in the chain."""
    while True:
        given_up, market.held[row] = market.held[row], column
        if column >= 0:
            market.sold_by[column] = routes[column]
        if given_up < 0:
            return
        row, column = market.rows[routes[given_up]], given_up
