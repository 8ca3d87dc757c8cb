"""A largest matching in a bipartite graph, by push and relabel.

Boundaries make graphs with very long alternating paths, on which SciPy's matching and flow solvers
take minutes where this takes a second.
"""

import numpy as np
from scipy.sparse import csr_array

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.jit import inline, step


def matched_columns(neighbours: Array, counts: Array, n_columns: int) -> Mask:
    """Which columns a largest matching uses, where each row in turn has `counts` of the `neighbours`."""
    n_rows = len(counts)
    if not len(neighbours):
        return np.zeros(n_columns, bool)
    # With 64-bit starts, SciPy would make a 64-bit copy of every index.
    starts = np.append(0, counts.cumsum()).astype(np.int32 if len(neighbours) < 2**31 else np.int64)
    by_row = csr_array((np.ones(len(neighbours), bool), neighbours, starts), (n_rows, n_columns))
    by_column = by_row.tocsc()
    row_of, column_of = np.full(n_columns, -1, np.int32), np.full(n_rows, -1, np.int32)
    distance, frontier = np.zeros((2, n_columns), np.int32)
    rows, columns = (
        (one.indptr.astype(np.int64), one.indices.astype(np.int32, copy=False)) for one in (by_row, by_column)
    )
    _match(*rows, *columns, row_of, column_of, distance, frontier, np.arange(n_rows, dtype=np.int32))
    return row_of >= 0


@step
def _match(
    row_starts: Array,
    columns: Array,
    column_starts: Array,
    rows: Array,
    row_of: Array,
    column_of: Array,
    distance: Array,
    frontier: Array,
    queue: Array,
) -> None:
    """Each waiting row takes the column that seems nearest a free one, and whoever held it waits in turn."""
    n_rows, unreachable = len(queue), len(distance) + 1
    turn, end = 0, n_rows
    while turn < end:
        row = queue[turn % n_rows]
        turn += 1
        choice, least, second = -1, unreachable, unreachable
        for edge in range(row_starts[row], row_starts[row + 1]):
            steps = distance[columns[edge]]
            if steps < least:
                choice, least, second = columns[edge], steps, least
            elif steps < second:
                second = steps
        if choice >= 0:
            if row_of[choice] >= 0:
                column_of[row_of[choice]] = -1
                queue[end % n_rows] = row_of[choice]
                end += 1
            row_of[choice], column_of[row], distance[choice] = row, choice, min(second + 1, unreachable)
        if turn % n_rows == 0:
            _measure_distances(column_starts, rows, row_of, column_of, distance, frontier)


@inline
def _measure_distances(
    column_starts: Array, rows: Array, row_of: Array, column_of: Array, distance: Array, frontier: Array
) -> None:
    """Replace the estimates by the true number of moves from each column to a free one."""
    unreachable, done, end = len(distance) + 1, 0, 0
    for column in range(len(distance)):
        distance[column] = unreachable
        if row_of[column] < 0:
            distance[column], frontier[end] = 0, column
            end += 1
    while done < end:
        column = frontier[done]
        done += 1
        for edge in range(column_starts[column], column_starts[column + 1]):
            held = column_of[rows[edge]]
            if held >= 0 and distance[held] == unreachable:
                distance[held], frontier[end] = distance[column] + 1, held
                end += 1
