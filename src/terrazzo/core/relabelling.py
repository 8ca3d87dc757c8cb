"""Giving labels other numbers."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import step
from terrazzo.core.threads import map_spans


def relabel(labels: Labels, numbers: Labels, out: Labels | None = None) -> Labels:
    """`numbers[labels]`, on threads and without NumPy's 64-bit copy of the indices. `out` may be `labels`."""
    result = np.empty(labels.shape, np.int32) if out is None else out
    source, table = (np.require(one, np.int32, ["C", "W"]).reshape(-1) for one in (labels, numbers))
    map_spans(_look_up, labels.size // 8 + 1, 1, source, table, result.reshape(-1))
    return result


@step
def _look_up(labels: Labels, numbers: Labels, result: Labels, start: int, stop: int) -> None:
    source, target = labels[8 * start : 8 * stop], result[8 * start : 8 * stop]
    for i in range(len(source)):
        target[i] = numbers[np.uint32(source[i])]


def ranks(values: Array) -> tuple[Array, Array]:
    """The distinct ones of 1-D values, and each value's place among them; small integers need no sorting."""
    if values.dtype.kind in "iu" and len(values) and values.min() >= 0 and values.max() < 4 * len(values):
        values = values.astype(np.intp, copy=False)
        present = np.bincount(values) > 0
        return np.flatnonzero(present), (np.cumsum(present) - 1)[values]
    return np.unique(values, return_inverse=True)
