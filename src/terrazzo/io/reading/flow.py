"""Optic flow: Middlebury's .flo, and the 16-bit PNG of KITTI."""

import contextlib
import struct
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import ReadError
from terrazzo.core.flow import BAND_NAMES, UNKNOWN
from terrazzo.io.reading.axes import arrange, decoded
from terrazzo.io.reading.raster import Band, Raster, Request

_HEADER = struct.Struct("<4sii")
_KITTI_ZERO, _KITTI_STEPS = 2**15, 64  # steps to a pixel


def describe(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    with path.open("rb") as file:
        _, columns, rows = _HEADER.unpack(file.read(_HEADER.size))
    expected = _HEADER.size + 8 * rows * columns
    if min(rows, columns) < 1 or path.stat().st_size != expected:
        raise ReadError(
            f"{path} declares {columns} x {rows} flow vectors, which take {expected} bytes, "
            f"but has {path.stat().st_size}; copy or export it again"
        )

    def decode() -> Array:
        flow = np.fromfile(path, "<f4", offset=_HEADER.size).reshape(rows, columns, 2)
        flow[~(abs(flow) <= UNKNOWN)] = np.nan
        return flow

    return _flow_raster((rows, columns), decode, "Middlebury flow", request)


def is_kitti(values: Array) -> bool:
    """Whether 16-bit RGB is flow: blue marks known vectors by 1, and those lie about the middle level."""
    if values[..., 2].max() != 1:
        return False
    middles = np.median(values[values[..., 2] == 1, :2], axis=0)
    return bool((abs(middles - _KITTI_ZERO) < _KITTI_ZERO / 2).all())


def describe_kitti(values: Array, request: Request) -> Raster:
    def decode() -> Array:
        flow = (values[..., :2].astype(np.float32) - _KITTI_ZERO) / _KITTI_STEPS
        flow[values[..., 2] == 0] = np.nan
        return flow

    raster = _flow_raster(values.shape[:2], decode, "KITTI flow", request)
    return replace(raster, notes=("read this 16-bit PNG as KITTI optic flow, since its blue is 0 or 1",))


def _flow_raster(shape: tuple[int, ...], decode: Callable[[], Array], name: str, request: Request) -> Raster:
    raster = arrange(decoded((*shape, 2), np.float32, decode), "YXC", request.frame)
    return replace(raster, bands=tuple(map(Band, BAND_NAMES)), format=name)
