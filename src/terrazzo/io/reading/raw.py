"""Uncompressed values at a known place in a file."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import ReadError
from terrazzo.core.threads import map_threads
from terrazzo.io.reading.axes import Key, Stored

_PIECE = 4 << 20


def raw_array(path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], offset: int) -> Stored:
    """A row-major array that begins `offset` bytes into a file."""
    length = math.prod(shape) * dtype.itemsize
    require_length(path, path.stat().st_size, offset + length)

    def take(key: Key) -> Array:
        if key == tuple(slice(0, size) for size in shape):
            return _read_bytes(path, offset, length).view(dtype).reshape(shape)
        spans = tuple(part if isinstance(part, slice) else slice(None) for part in key)
        mapped = np.asarray(np.memmap(path, dtype, "r", offset, shape))[spans]
        for axis, part in enumerate(key):
            if isinstance(part, list) and mapped.flags.c_contiguous:  # `take` would copy any other view first
                return mapped.take(part, axis)
            if isinstance(part, list):
                return np.moveaxis(np.moveaxis(mapped, axis, 0)[part], 0, axis)
        return mapped.copy()  # a mapping would change, or fault, when the file does

    return Stored(shape, dtype, take)


def _read_bytes(path: Path, offset: int, length: int) -> Array:
    """Copying from the page cache is limited by one core, so large files are read on several."""
    content = np.empty(length, np.uint8)

    def read_piece(start: int) -> None:
        piece = content[start : start + _PIECE]
        with path.open("rb") as file:
            file.seek(offset + start)
            if file.readinto(piece.data) < len(piece):
                raise ReadError(f"{path} shrank while it was read; wait until it is written")

    map_threads(read_piece, range(0, length, _PIECE))
    return content


def require_length(path: Path, actual: int, declared: int) -> None:
    if actual < declared:
        raise ReadError(
            f"{path} holds {actual} bytes, but its header declares {declared}; "
            "copy the file again, or correct the header"
        )
