"""Boundary precision and recall, with boundary pixels matched one to one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.edges import label_edges
from terrazzo.core.errors import InputError
from terrazzo.core.threads import map_spans, map_threads
from terrazzo.metrics.bipartite import matched_columns
from terrazzo.metrics.comparison import Comparison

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
        found, true = (np.flatnonzero(label_edges(labels, scored)) for labels in (result, truth))
        points = (np.stack(np.unravel_index(pixels, shape), axis=1) for pixels in (found, true))
        return found, found[_matched(*points, reach=reach)], len(true)

    found, matched, n_true = zip(*map_threads(match, comparisons), strict=True)
    n_found, n_matched = (len(np.unique(np.concatenate(pixels))) for pixels in (found, matched))
    return BoundaryCounts(n_found, n_matched, sum(n_true), sum(map(len, matched)))


def _matched(found: Array, true: Array, *, reach: float) -> Mask:
    """Which found points have a partner in a largest one-to-one matching."""
    if not len(found) or not len(true):
        return np.zeros(len(found), bool)
    tree = KDTree(found)

    def partners(start: int, stop: int) -> tuple[Array, Array]:
        nearest = tree.query(true[start:stop], _MOST_PARTNERS, distance_upper_bound=reach + 1e-6)[1]
        exists = nearest < len(found)
        return nearest[exists].astype(np.int32), exists.sum(axis=1)

    near, n_near = map(np.concatenate, zip(*map_spans(partners, len(true), _MOST_PARTNERS), strict=True))
    return matched_columns(near, n_near, len(found))
