"""How many pixels each found label shares with each true one, and the scores that follow from that."""

from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.relabelling import ranks
from terrazzo.metrics.comparison import Comparison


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
        first, second = (labels.ravel() if scored is None else labels[scored] for labels in (result, truth))
        # Labels come in long runs, and only the runs need sorting.
        changes = (first[1:] != first[:-1]) | (second[1:] != second[:-1])
        starts = np.flatnonzero(np.concatenate([[True], changes]))
        found_labels, rows = ranks(first[starts])
        true_labels, columns = ranks(second[starts])
        cells, cell_of_run = ranks(rows * len(true_labels) + columns)
        shared = np.bincount(cell_of_run, np.diff(starts, append=len(first)))
        found, true = np.divmod(cells, len(true_labels))
        sizes = np.bincount(found, shared), np.bincount(true, shared)
        return cls(found, true, shared, found_labels, true_labels, *sizes)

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
        order = np.lexsort((-self.shared, self.found))
        best = order[np.unique(self.found[order], return_index=True)[1]]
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
        """Pairs of pixels together in both, in the result, in the truth, and at all; exact at any size."""
        groups = (self.shared, self.found_sizes, self.true_sizes, np.array([self.n_pixels]))
        return tuple(sum(n * (n - 1) // 2 for n in sizes.astype(np.int64).tolist()) for sizes in groups)

    def _entropies(self) -> tuple[float, ...]:
        shares = (sizes / self.n_pixels for sizes in (self.shared, self.found_sizes, self.true_sizes))
        return tuple(float(-(share * np.log2(share)).sum()) for share in shares)
