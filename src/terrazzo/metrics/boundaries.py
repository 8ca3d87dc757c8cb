"""Boundary precision and recall, with boundary pixels matched one to one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.edges import label_edges
from terrazzo.core.errors import InputError
from terrazzo.core.threads import map_threads
from terrazzo.metrics.bipartite import matched_columns
from terrazzo.metrics.comparison import Comparison
from terrazzo.metrics.nearest import nearest_pixels

_SHARE_OF_DIAGONAL = 0.0075  # the Berkeley benchmark's tolerance
# Partners considered for each true pixel. That is all there can be within 4.4 pixels in 2-D,
# and it keeps the memory of a larger tolerance in proportion to the length of the boundary.
_MOST_PARTNERS = 64


class BoundaryCounts(NamedTuple):
    """Boundary pixels, and how many of them found a partner. Counts of several images add up."""

    found: int
    found_matched: int  # in at least one truth
    true: int  # summed over the truths
    true_matched: int

    @property
    def precision(self) -> float:
        return self.found_matched / self.found if self.found else 1.0

    @property
    def recall(self) -> float:
        return self.true_matched / self.true if self.true else 1.0

    @property
    def f_score(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


def count_boundaries(comparisons: Sequence[Comparison], tolerance: float | None) -> BoundaryCounts:
    """Match the result's boundary to each truth's, within `tolerance` pixels."""
    shape = comparisons[0].result.shape
    reach = _SHARE_OF_DIAGONAL * math.hypot(*shape) if tolerance is None else tolerance
    if not 0 <= reach < math.inf:
        raise InputError(f"the boundary tolerance is {tolerance}; give a distance in pixels, 0 or more")

    def match(comparison: Comparison) -> tuple[Array, Array, int]:
        result, truth, scored = comparison
        found, true = (label_edges(labels, scored) for labels in (result, truth))
        pixels = np.flatnonzero(found)
        partners, counts = nearest_pixels(found, true, reach + 1e-6, _MOST_PARTNERS)
        return pixels, pixels[matched_columns(partners, counts, len(pixels))], len(counts)

    found, matched, n_true = zip(*map_threads(match, comparisons), strict=True)
    n_found, n_matched = (_count_distinct(pixels, math.prod(shape)) for pixels in (found, matched))
    return BoundaryCounts(n_found, n_matched, sum(n_true), sum(map(len, matched)))


def _count_distinct(lists: Sequence[Array], size: int) -> int:
    is_listed = np.zeros(size, bool)
    for pixels in lists:
        is_listed[pixels] = True
    return int(np.count_nonzero(is_listed))
