"""How many pixels each found label shares with each true one, and the scores that follow from that."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from terrazzo.core.arrays import Array
from terrazzo.core.jit import kernel
from terrazzo.core.relabelling import ranks
from terrazzo.core.threads import map_spans, map_threads
from terrazzo.metrics.comparison import Comparison

_GRAIN = 4  # pixels that count as one element of a span
_SLOTS = 1 << 13


@dataclass(frozen=True, eq=False)
class Overlap:
    """The cells of the contingency table that are not empty, so that memory follows the pixels."""

    found: Array  # for each cell: an index into `found_labels`, one into `true_labels`, and the pixels shared
    true: Array
    shared: Array
    found_labels: Array
    true_labels: Array
    found_sizes: Array
    true_sizes: Array

    @classmethod
    def of(cls, comparison: Comparison) -> "Overlap":
        result, truth, scored = comparison
        first, second = result.reshape(-1), truth.reshape(-1)

        def runs(start: int, stop: int) -> tuple[Array, Array, Array]:
            span = slice(start * _GRAIN, stop * _GRAIN)
            ours, theirs = first[span], second[span]
            if scored is not None:
                ours, theirs = (labels[scored.reshape(-1)[span]] for labels in (ours, theirs))
            kept, sizes = _gathered_runs(_as_keys(ours), _as_keys(theirs))
            return ours[kept], theirs[kept], sizes

        parts = map_spans(runs, -(-len(first) // _GRAIN), 1)
        ours, theirs, sizes = map(np.concatenate, zip(*parts, strict=True))
        (found_labels, rows), (true_labels, columns) = map_threads(ranks, (ours, theirs))
        table = csr_array((sizes, (rows, columns))).tocoo()  # adds up repeats, and sorts
        found, true, shared = table.row.astype(np.intp), table.col.astype(np.intp), table.data
        totals = np.bincount(found, shared), np.bincount(true, shared)
        return cls(found, true, shared, found_labels, true_labels, *totals)

    @property
    def n_pixels(self) -> float:
        return float(self.true_sizes.sum())

    def covering(self) -> float:
        union = self.found_sizes[self.found] + self.true_sizes[self.true] - self.shared
        best = np.zeros(len(self.true_sizes))
        np.maximum.at(best, self.true, self.shared / union)
        return float((best * self.true_sizes).sum() / self.n_pixels)

    def weighted_jaccard(self) -> float:
        # Cells are in order of true label within each found one, so a tie goes to the lower true label.
        starts = np.flatnonzero(np.diff(self.found, prepend=-1))
        leaders = np.flatnonzero(self.shared == np.maximum.reduceat(self.shared, starts)[self.found])
        best = leaders[np.diff(self.found[leaders], prepend=-1) > 0]
        union = self.found_sizes + self.true_sizes[self.true[best]] - self.shared[best]
        return float((self.found_sizes * self.shared[best] / union).sum() / self.n_pixels)

    def rand_index(self) -> float:
        both, found, true, every = self._pairs()
        return 1 - (found + true - 2 * both) / every if every else 1.0

    def adjusted_rand_index(self) -> float:
        both, found, true, every = self._pairs()
        if both == found == true:
            return 1.0
        return 2 * (both * every - found * true) / ((found + true) * every - 2 * found * true)

    def variation_of_information(self) -> float:
        joint, found, true = self._entropies()
        return max(2 * joint - found - true, 0.0)

    def normalised_mutual_information(self) -> float:
        joint, found, true = self._entropies()
        return min(max(2 - 2 * joint / (found + true), 0.0), 1.0) if found + true else 1.0

    def _pairs(self) -> tuple[int, ...]:
        """Pairs of pixels together in both, in the result, in the truth, and at all; exact to 4e9 pixels."""
        groups = (self.shared, self.found_sizes, self.true_sizes, np.array([self.n_pixels]))
        return tuple(int(sizes @ (sizes - 1)) // 2 for sizes in (group.astype(np.uint64) for group in groups))

    def _entropies(self) -> tuple[float, ...]:
        shares = (sizes / self.n_pixels for sizes in (self.shared, self.found_sizes, self.true_sizes))
        return tuple(float(-(share * np.log2(share)).sum()) for share in shares)


def _as_keys(labels: Array) -> Array:
    """Int64 numbers that differ wherever the labels do."""
    return labels.astype(np.float64).view(np.int64) if labels.dtype.kind == "f" else labels.astype(np.int64)


@kernel
def _gathered_runs(first: Array, second: Array) -> tuple[Array, Array]:
    """The start and size of each run of one pair of labels. A repeat of a recent run is added to that."""
    starts, n_runs = np.zeros(len(first) + 1, np.intp), min(1, len(first))
    is_new = np.empty(len(first), np.bool_)
    for pixel in range(len(first) - 1):
        is_new[pixel] = (first[pixel] != first[pixel + 1]) | (second[pixel] != second[pixel + 1])
    for pixel in range(1, len(first)):
        starts[np.uint32(n_runs)] = pixel
        n_runs += is_new[pixel - 1]
    starts[n_runs] = len(first)
    recent, kept, sizes, count = np.zeros(_SLOTS, np.uint32), np.zeros(n_runs, np.intp), np.zeros(n_runs), 0
    for run in range(n_runs):
        here = np.uint32(starts[run])
        slot = (first[here] * 0x1E3779B97F4A7C15 + second[here] * 0x42B2AE3D27D4EB4F >> 45) & (_SLOTS - 1)
        there = np.uint32(kept[recent[slot]])
        is_repeat = (first[there] == first[here]) & (second[there] == second[here]) & (run > 0)
        recent[slot], kept[count] = count + is_repeat * (np.intp(recent[slot]) - count), here
        sizes[recent[slot]] += starts[run + 1] - starts[run]
        count += 1 - is_repeat
    return kept[:count], sizes[:count].copy()
