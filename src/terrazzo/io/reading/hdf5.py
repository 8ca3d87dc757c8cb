"""HDF5, through h5py."""

import contextlib
import functools
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.extras import require
from terrazzo.io.reading.axes import Key, Stored
from terrazzo.io.reading.raster import Raster, Request
from terrazzo.io.reading.raw import raw_array
from terrazzo.io.reading.variables import describe_arrays


def describe(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    datasets = datasets_in(path, resources)
    if any("_Netcdf4Dimid" in dataset.attrs for dataset in datasets.values()):
        from terrazzo.io.reading import netcdf

        return netcdf.describe(path, request, resources)
    arrays = {name: as_stored(dataset) for name, dataset in datasets.items()}
    return replace(describe_arrays(arrays, request, lambda name: datasets[name].attrs), format="HDF5")


def datasets_in(path: Path, resources: contextlib.ExitStack) -> dict[str, Any]:
    """Every dataset of every group, by its path. Links to other files are not followed."""
    h5py = require("h5py", "formats")
    nodes: dict[str, Any] = {}
    resources.enter_context(h5py.File(path, "r")).visititems(nodes.__setitem__)
    return {name: node for name, node in nodes.items() if isinstance(node, h5py.Dataset) and node.shape}


def as_stored(dataset: Any) -> Stored:
    return Stored(dataset.shape, dataset.dtype, functools.partial(_take, dataset))


def _take(dataset: Any, key: Key) -> Array:
    """Plain numbers in one run of bytes are read as any raw values are, which is on several threads."""
    is_plain = dataset.id.get_type() == require("h5py", "formats").h5t.py_create(dataset.dtype)
    offset = dataset.id.get_offset() if is_plain and dataset.id.get_storage_size() else None
    if offset is None:
        return np.asarray(dataset[key])
    return raw_array(Path(dataset.file.filename), dataset.shape, dataset.dtype, offset).take(key)
