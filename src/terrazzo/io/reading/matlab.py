"""MATLAB files: up to v7 through SciPy, and v7.3, which is HDF5 with the axes reversed."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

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
