""".npy and .npz. Nothing is ever unpickled."""

import contextlib
import functools
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from terrazzo.core.arrays import Array
from terrazzo.core.errors import ReadError
from terrazzo.io.reading.axes import decoded, describe_array, reversed_axes
from terrazzo.io.reading.raster import Raster, Request
from terrazzo.io.reading.raw import raw_array
from terrazzo.io.reading.variables import describe_arrays


def describe(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    if path.suffix.lower() == ".npz":
        return _describe_archive(resources.enter_context(zipfile.ZipFile(path)), request)
    with path.open("rb") as file:
        shape, is_column_major, dtype = _header(file)
        offset = file.tell()
    if dtype.hasobject:
        raise ReadError(f"{path} holds pickled objects, which are unsafe to load; save an array of numbers")
    stored = raw_array(path, shape[::-1] if is_column_major else shape, dtype, offset)
    return replace(
        describe_array(reversed_axes(stored) if is_column_major else stored, request), format="NumPy"
    )


def _describe_archive(archive: zipfile.ZipFile, request: Request) -> Raster:
    def decode(member: str) -> Array:
        with archive.open(member) as file:
            return npy.read_array(file, allow_pickle=False)

    arrays = {}
    for member in archive.namelist():
        if member.endswith(".npy"):
            with archive.open(member) as file:
                shape, _, dtype = _header(file)
            arrays[member.removesuffix(".npy")] = decoded(shape, dtype, functools.partial(decode, member))
    return replace(describe_arrays(arrays, request), format="NumPy archive")


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    is_first_version = npy.read_magic(file) == (1, 0)
    return npy.read_array_header_1_0(file) if is_first_version else npy.read_array_header_2_0(file)
