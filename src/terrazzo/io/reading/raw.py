"""Uncompressed values at a known place in a file."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import ReadError
from terrazzo.io.reading.axes import Key, Stored


def raw_array(path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], offset: int) -> Stored:
    """A row-major array that begins `offset` bytes into a file."""
    count = math.prod(shape)
    require_length(path, path.stat().st_size, offset + count * dtype.itemsize)

    def take(key: Key) -> Array:
        if key == tuple(slice(0, length) for length in shape):
            return np.fromfile(path, dtype, count, offset=offset).reshape(shape)
        spans = tuple(part if isinstance(part, slice) else slice(None) for part in key)
        mapped = np.asarray(np.memmap(path, dtype, "r", offset, shape))[spans]
        for axis, part in enumerate(key):
            if isinstance(part, list) and mapped.flags.c_contiguous:  # `take` would copy any other view first
                return mapped.take(part, axis)
            if isinstance(part, list):
                return mapped[(*[slice(None)] * axis, part)]
        return mapped.copy()  # a mapping would change, or fault, when the file does

    return Stored(shape, dtype, take)


def require_length(path: Path, actual: int, declared: int) -> None:
    if actual < declared:
        raise ReadError(
            f"{path} holds {actual} bytes, but its header declares {declared}; "
            "copy the file again, or correct the header"
        )
