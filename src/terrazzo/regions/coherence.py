"""Whether classes hang together in space any more than chance would make them."""

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.partition import Partition

_DEVIATIONS = 6.0
_FEW_REGIONS, _REGIONS_PER_CLASS = 12, 4  # fewer may be things, however small
_BACKGROUND = 0.9  # a class with this share leaves only stray pixels, of however many classes


def is_scattered(partition: Partition) -> bool:
    """True if, for every class, neighbouring pixels share it as often as pixels taken at random would."""
    if partition.n_classes < 2 or partition.n_regions < _FEW_REGIONS:
        return False
    classes, count = partition.classes, partition.n_classes + 1
    return is_unstructured(classes, count) and are_scattered(count_pairs(classes, count), partition.n_regions)


def is_unstructured(classes: Labels, count: int) -> bool:
    """A first look: most images show their structure in a few lines, and only noise pays for the whole."""
    return _is_chance(*count_pairs(classes[::16], count))


def count_pairs(classes: Labels, count: int) -> Array:
    """Per class, its pixels in pairs of valid neighbours, and the pairs that it has both pixels of."""
    pairs = np.zeros((2, count))
    for axis in range(classes.ndim):
        lines = np.moveaxis(classes, axis, 0)
        valid = (lines[1:] > 0) & (lines[:-1] > 0)
        first, second = lines[1:][valid], lines[:-1][valid]
        pairs[0] += np.bincount(first, minlength=count) + np.bincount(second, minlength=count)
        pairs[1] += np.bincount(first[first == second], minlength=count)
    return pairs


def are_scattered(pairs: Array, n_regions: int) -> bool:
    """As `is_scattered`, from the sum of `count_pairs` over the parts of an image."""
    ends, alike = pairs
    has_background = ends.max() > _BACKGROUND * ends.sum()
    enough = _FEW_REGIONS if has_background else _REGIONS_PER_CLASS * len(ends)
    return n_regions >= enough and _is_chance(ends, alike)


def _is_chance(ends: Array, alike: Array) -> bool:
    share = ends / max(ends.sum(), 1)
    expected = ends * share / 2
    return bool((np.abs(alike - expected) <= _DEVIATIONS * np.sqrt(expected) * (1 - share) + 3).all())
