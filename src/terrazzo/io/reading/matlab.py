"""MATLAB files: up to v7 through SciPy, and v7.3, which is HDF5 with the axes reversed."""

import contextlib
import functools
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import scipy.io

from terrazzo.core.arrays import Array
from terrazzo.io.reading.axes import Stored, decoded, reversed_axes
from terrazzo.io.reading.hdf5 import as_stored, datasets_in
from terrazzo.io.reading.raster import Raster, Request
from terrazzo.io.reading.variables import describe_arrays

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_NUMERIC_CLASSES = {"double": "float64", "single": "float32", "logical": "uint8"} | {
    name: name for name in _INTEGERS
}
_MATRIX, _COMPRESSED, _PLAIN_TYPES = 14, 15, {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CHECKED_BYTES = 1 << 16  # of each variable


def describe(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    file = resources.enter_context(path.open("rb"))
    if scipy.io.matlab.matfile_version(file)[0] == 2:
        arrays = {
            name.replace("/", "."): reversed_axes(as_stored(dataset))
            for name, dataset in datasets_in(path, resources).items()
            if not name.startswith("#") and dataset.attrs.get("MATLAB_class") != b"char"
        }
        return replace(describe_arrays(arrays, request), format="MATLAB v7.3")

    def decode(name: str) -> Array:
        return np.asarray(scipy.io.loadmat(file, variable_names=[name])[name])

    require_sound_tags(file)
    listing = scipy.io.whosmat(file)
    arrays = {
        name: decoded(shape, _NUMERIC_CLASSES[kind], functools.partial(decode, name))
        for name, shape, kind in listing
        if kind in _NUMERIC_CLASSES
    }
    # The fields of a struct cannot be listed without loading it, so look there only when needed.
    if request.variable not in arrays and (
        request.variable or all(1 in one.shape for one in arrays.values())
    ):
        for name, _, kind in listing:
            arrays.update(_fields(name, decode(name)) if kind == "struct" else ())
    return replace(describe_arrays(arrays, request), format="MATLAB")


def _fields(name: str, value: Any) -> Iterator[tuple[str, Stored]]:
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names is None:
        yield name, decoded(value.shape, value.dtype, lambda: value)
    elif value.size == 1:
        for field in value.dtype.names:
            yield from _fields(f"{name}.{field}", value[field].item())


def require_sound_tags(file: BinaryIO) -> None:
    """SciPy crashes the process on an element of an unknown type, so look at the start of each variable."""
    if scipy.io.matlab.matfile_version(file)[0] != 1:
        return
    file.seek(126)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    while len(start := file.read(8)) == 8:
        kind, size = tag.unpack(start)
        content = file.read(min(size, _CHECKED_BYTES))
        file.seek(size - len(content), 1)
        content = (
            zlib.decompressobj().decompress(content, _CHECKED_BYTES)
            if kind == _COMPRESSED
            else start + content
        )
        at = n_plain = 0  # how many more elements of numbers the current matrix must have
        while at + 8 <= len(content):
            kind, size = tag.unpack_from(content, at)
            if kind == _MATRIX and not n_plain:
                flags = tag.unpack_from(content, at + 16)[0] if size and at + 24 <= len(content) else 0
                n_plain = 4 + bool(flags & 0x800) if 4 <= flags % 256 <= 15 else 0  # 0x800 is "complex"
                at += 8
            elif kind % 65536 in _PLAIN_TYPES:  # a short element has its size in the upper half
                at, n_plain = at + 8 + (0 if kind >> 16 else -(-size // 8) * 8), max(n_plain - 1, 0)
            else:
                raise ValueError(f"an element has the type {kind}")
        if n_plain and at == len(content) < _CHECKED_BYTES // 2:
            raise ValueError("a matrix lacks its values")
