"""The best one-to-one matching of found labels to true ones."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from terrazzo.core.arrays import Array
from terrazzo.metrics.overlap import Overlap

_WORTH_ANOTHER_ROUND = 0.98  # share of the cells left


def matched_share(overlap: Overlap) -> float:
    """The share of pixels that are right under the best matching."""
    rows, columns, shared = overlap.found, overlap.true, overlap.shared
    matched = 0.0
    # A cell larger than its best rivals in its row and column together is in every best matching.
    # That settles most of a segmentation in a few passes; the solver's time is quadratic in what is left.
    while len(shared):
        sure = shared > _best_rival(rows, shared) + _best_rival(columns, shared)
        matched += shared[sure].sum()
        left = ~(np.isin(rows, rows[sure]) | np.isin(columns, columns[sure]))
        rows, columns, shared = rows[left], columns[left], shared[left]
        if left.sum() > _WORTH_ANOTHER_ROUND * len(left):
            matched += _solve(rows, columns, shared)
            break
    return float(matched / overlap.n_pixels)


def _best_rival(group: Array, shared: Array) -> Array:
    """For each cell, the largest other cell of its group."""
    largest, runner_up = np.zeros((2, group.max() + 1))
    np.maximum.at(largest, group, shared)
    leads = shared == largest[group]
    leads &= np.bincount(group, leads)[group] == 1
    np.maximum.at(runner_up, group[~leads], shared[~leads])
    rivals: Array = np.where(leads, runner_up[group], largest[group])
    return rivals


def _solve(rows: Array, columns: Array, shared: Array) -> float:
    rows, columns = sorted((np.unique(side, return_inverse=True)[1] for side in (rows, columns)), key=np.max)
    # The solver matches every row, so each gets a spare column that stands for no match.
    spare = np.arange(rows.max() + 1)
    cells = np.r_[rows, spare].astype(np.int32), np.r_[columns, columns.max() + 1 + spare].astype(np.int32)
    gains = csr_array((np.r_[shared, np.zeros(len(spare))] + 1, cells))
    return float(gains[min_weight_full_bipartite_matching(gains, maximize=True)].sum() - len(spare))
