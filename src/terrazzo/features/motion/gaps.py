"""Filling gaps in a grid."""

from terrazzo.core.arrays import Array, Mask


def filled(values: Array, is_gap: Mask) -> Array:
    """A copy in which each gap has the value of the nearest other place. There must be one."""
    from scipy.ndimage import distance_transform_edt

    result: Array = values[tuple(distance_transform_edt(is_gap, return_distances=False, return_indices=True))]
    return result
