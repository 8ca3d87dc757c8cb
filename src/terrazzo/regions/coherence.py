"""Whether classes hang together in space any more than chance would make them."""

import numpy as np

from terrazzo.core.partition import Partition

_DEVIATIONS = 6.0


def is_scattered(partition: Partition) -> bool:
    """True if, for every class, neighbouring pixels share it as often as pixels taken at random would."""
    count = partition.n_classes + 1
    if count <= 2 or partition.n_regions < 4 * count:
        return False
    classes = partition.classes
    # Most images show their structure in the first few lines, and only noise pays for the whole.
    for part in (classes[: len(classes) // 16 + 1], classes):
        ends, alike = np.zeros((2, count))
        for axis in range(part.ndim):
            lines = np.moveaxis(part, axis, 0)
            valid = (lines[1:] > 0) & (lines[:-1] > 0)
            first, second = lines[1:][valid], lines[:-1][valid]
            ends += np.bincount(first, minlength=count) + np.bincount(second, minlength=count)
            alike += np.bincount(first[first == second], minlength=count)
        share = ends / max(ends.sum(), 1)
        expected = ends * share / 2
        if (np.abs(alike - expected) > _DEVIATIONS * np.sqrt(expected) * (1 - share) + 3).any():
            return False
    return True
