"""Checks of range data and of its camera."""

from typing import Any

import numpy as np

from terrazzo.core.errors import InputError
from terrazzo.core.image import Image

Intrinsics = tuple[float, float, float, float]

_WIDEST_RAY = 20.0  # the tangent of 87 degrees


def checked_intrinsics(given: Any) -> Intrinsics | None:
    """(fx, fy, cx, cy) from those four numbers, or from a camera matrix."""
    if given is None:
        return None
    try:
        numbers = np.array(given, np.float64)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.shape == (3, 3) and np.array_equal(numbers.flat[[1, 3, 6, 7, 8]], [0, 0, 0, 0, 1]):
        numbers = numbers.flat[[0, 4, 2, 5]]
    if numbers.shape != (4,) or not np.isfinite(numbers).all() or (numbers[:2] <= 0).any():
        raise InputError(
            f"intrinsics={' '.join(repr(given).split())} describe no camera; give fx, fy, cx, cy in pixels "
            "with fx and fy above 0, or the 3 x 3 camera matrix without skew"
        )
    fx, fy, cx, cy = numbers.tolist()
    return fx, fy, cx, cy


def measured(image: Image, intrinsics: Intrinsics | None) -> Image:
    """The depth map or point array, valid only where the sensor measured something."""
    if len(image.shape) != 2 or image.n_channels not in (1, 3):
        raise InputError(
            f"range data is a depth map or (rows, columns, 3) points, but this has shape {image.data.shape}; "
            "choose the depth band, or x, y and z"
        )
    if image.n_channels == 3:
        if intrinsics is not None:
            raise InputError("intrinsics are for a depth map, and these are already points; leave them out")
        if image.data.dtype == np.uint8:
            raise InputError("this is an 8-bit colour picture, not range data; give the depth map or points")
        x, y, z = np.moveaxis(image.data, -1, 0)
        return image.restricted((x != 0) | (y != 0) | (z != 0))
    if intrinsics is None:
        return image.restricted(image.data != 0)
    for focal, centre, length in zip(intrinsics[:2], intrinsics[2:], image.shape[::-1], strict=True):
        if max(abs(centre), abs(length - centre)) > _WIDEST_RAY * focal:
            raise InputError(
                f"intrinsics={intrinsics} put part of this {image.shape[1]} x {image.shape[0]} image beside "
                "the camera; give fx, fy, cx, cy in pixels, not in millimetres or shares of the width"
            )
    return image.restricted(image.data > 0)
