"""Uncompressed values at a known place in a file."""

import math
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import ReadError
from terrazzo.core.threads import map_threads
from terrazzo.io.reading.axes import Key, Stored

_PIECE = 4 << 20
_finite: WeakValueDictionary[int, Array] = WeakValueDictionary()


def raw_array(path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], offset: int) -> Stored:
    """A row-major array that begins `offset` bytes into a file."""
    require_length(path, path.stat().st_size, offset + math.prod(shape) * dtype.itemsize)

    def take(key: Key) -> Array:
        if key == tuple(slice(0, size) for size in shape):
            return _read_whole(path, offset, math.prod(shape), dtype).reshape(shape)
        spans = tuple(part if isinstance(part, slice) else slice(None) for part in key)
        mapped = np.asarray(np.memmap(path, dtype, "r", offset, shape))[spans]
        for axis, part in enumerate(key):
            if isinstance(part, list) and mapped.flags.c_contiguous:  # `take` would copy any other view first
                return mapped.take(part, axis)
            if isinstance(part, list):
                return np.moveaxis(np.moveaxis(mapped, axis, 0)[part], 0, axis)
        return mapped.copy()  # a mapping would change, or fault, when the file does

    return Stored(shape, dtype, take)


def _read_whole(path: Path, offset: int, count: int, dtype: np.dtype[Any]) -> Array:
    """On several threads, since one core limits copying. Floats are checked while they are in the cache."""
    values, step = np.empty(count, dtype), _PIECE // dtype.itemsize

    def read_piece(start: int) -> bool:
        piece = values[start : start + step]
        with path.open("rb") as file:
            file.seek(offset + start * dtype.itemsize)
            if file.readinto(piece.view(np.uint8).data) < piece.nbytes:
                raise ReadError(f"{path} shrank while it was read; wait until it is written")
        return dtype.kind == "f" and bool(np.isfinite(piece).all())

    if all(map_threads(read_piece, range(0, count, step))):
        _finite[id(values)] = values
    return values


def is_known_finite(fetched: Array) -> bool:
    """Whether values just fetched are a view of floats among which reading found no NaN or infinity."""
    return id(fetched.base) in _finite


def require_length(path: Path, actual: int, declared: int) -> None:
    if actual < declared:
        raise ReadError(
            f"{path} holds {actual} bytes, but its header declares {declared}; "
            "copy the file again, or correct the header"
        )
