"""Names for the array types that signatures use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]
Labels = NDArray[np.int32]


def as_volume(array: Array) -> Array:
    """View a per-pixel array as (slices, rows, columns), so that one kernel serves 2-D and 3-D."""
    return array.reshape((1, *array.shape)) if array.ndim == 2 else array
