"""Filling gaps in a grid."""

import numpy as np

from terrazzo.core.arrays import Array, Mask
from terrazzo.core.jit import step

_REACH = 12  # pixels
_MOST_STEPS = 16  # for each pixel of the grid; by then a distance transform would have finished
_STEPS = np.argwhere(np.hypot(*np.indices((2 * _REACH + 1,) * 2) - _REACH) <= _REACH) - _REACH
_NEAREST_FIRST = _STEPS[np.argsort(np.hypot(*_STEPS.T), kind="stable")]


def filled(values: Array, is_gap: Mask, is_wanted: Mask | bool = True) -> Array:
    """A copy in which each gap that is wanted has the value of the nearest other place. There must be one."""
    gaps = np.flatnonzero(is_gap & is_wanted)
    sources, result = gaps.copy(), values.copy()
    if not _find_nearby(np.ascontiguousarray(is_gap), _NEAREST_FIRST, sources):
        from scipy.ndimage import distance_transform_edt

        nearest = distance_transform_edt(is_gap, return_distances=False, return_indices=True)
        sources = np.ravel_multi_index(nearest.reshape(2, -1)[:, gaps], is_gap.shape)
    result.reshape(-1)[gaps] = values.take(sources)
    return result


@step
def _find_nearby(is_gap: Mask, steps: Array, places: Array) -> bool:
    """Move each flat place to the nearest that is no gap; give up if the gaps are wide or many."""
    (rows, columns), budget = is_gap.shape, _MOST_STEPS * is_gap.size
    for turn in range(len(places)):
        row, column = divmod(places[turn], columns)
        for index in range(len(steps)):
            y, x = row + steps[index, 0], column + steps[index, 1]
            if 0 <= y < rows and 0 <= x < columns and not is_gap[y, x]:
                places[turn], budget = y * columns + x, budget - index
                break
        else:
            return False
        if budget < 0:
            return False
    return True
