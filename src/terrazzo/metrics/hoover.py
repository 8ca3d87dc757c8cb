"""The region counts of Hoover et al. (1996)."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.errors import InputError
from terrazzo.metrics.overlap import Overlap


class HooverCounts(NamedTuple):
    """What became of the regions. Labels of 0 or less are not regions."""

    true_regions: int
    correct: int  # true regions that one found region matches
    over_segmented: int  # true regions found in several parts
    under_segmented: int  # found regions that join several true ones
    missed: int  # true regions in none of these cases
    noise: int  # found regions in none of these cases


def count_regions(overlap: Overlap, tolerance: float) -> HooverCounts:
    """Sort the regions into the five cases; one that is correct is counted in no other."""
    if not 0.5 < tolerance <= 1:
        raise InputError(f"the region tolerance is {tolerance}; give a share above 0.5 and at most 1")
    found, true, shared = overlap.found, overlap.true, overlap.shared
    is_found_region, is_true_region = overlap.found_labels > 0, overlap.true_labels > 0
    counted = is_found_region[found] & is_true_region[true]
    found_inside = counted & (shared >= tolerance * overlap.found_sizes[found])
    true_inside = counted & (shared >= tolerance * overlap.true_sizes[true])
    correct = found_inside & true_inside

    def parts(inside: Mask, whole: Array, sizes: Array) -> Mask:
        """The cells that together fill a region which no one of them matches."""
        filled: Mask = np.bincount(whole, shared * inside) >= tolerance * sizes
        filled[whole[correct]] = False
        return inside & filled[whole]

    split, joined = (
        parts(found_inside, true, overlap.true_sizes),
        parts(true_inside, found, overlap.found_sizes),
    )
    explained = correct | split | joined
    return HooverCounts(
        true_regions=int(is_true_region.sum()),
        correct=int(correct.sum()),
        over_segmented=_distinct(true[split]),
        under_segmented=_distinct(found[joined]),
        missed=int(is_true_region.sum()) - _distinct(true[explained]),
        noise=int(is_found_region.sum()) - _distinct(found[explained]),
    )


def _distinct(indices: Array) -> int:
    return int(np.count_nonzero(np.bincount(indices)))
