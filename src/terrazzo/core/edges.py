"""Where labels change."""

import numpy as np

from terrazzo.core.arrays import Array, Mask


def label_edges(labels: Array, valid: Mask | None = None, *, far_side: bool = False) -> Mask:
    """True at each pixel whose next neighbour along some axis has another label, so lines are thin.

    With `valid`, a change counts only between two valid pixels. `far_side` marks the neighbours instead.
    """
    edges = np.zeros(labels.shape, bool)
    for axis in range(labels.ndim):
        here = (slice(None),) * axis + (slice(None, -1),)
        after = (slice(None),) * axis + (slice(1, None),)
        changes = labels[here] != labels[after]
        edges[after if far_side else here] |= (
            changes if valid is None else changes & valid[here] & valid[after]
        )
    return edges
