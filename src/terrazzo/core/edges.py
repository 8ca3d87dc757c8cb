"""Where labels change."""

import numpy as np

from terrazzo.core.arrays import Array, Mask


def label_edges(labels: Array, valid: Mask | None = None) -> Mask:
    """True at each pixel whose next neighbour along some axis has another label, so lines are thin.

    With `valid`, a change counts only between two valid pixels.
    """
    edges = np.zeros(labels.shape, bool)
    for axis in range(labels.ndim):
        here = (slice(None),) * axis + (slice(None, -1),)
        after = (slice(None),) * axis + (slice(1, None),)
        changes = labels[here] != labels[after]
        edges[here] |= changes if valid is None else changes & valid[here] & valid[after]
    return edges
