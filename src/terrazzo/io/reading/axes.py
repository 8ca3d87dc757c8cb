"""From a stored array, whose axes may come in any order, to rows, columns and bands."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.image import find_channel_axis
from terrazzo.io.reading.raster import Band, Block, Raster, Request, Window, as_index

Key = tuple[slice | list[int], ...]  # one entry per axis; at most one is a list, and it ascends

MOST_BANDS = 100_000


@dataclass(frozen=True)
class Stored:
    """An array in a file. `take` reads a part; unless `is_sliceable`, it decodes all to do so."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    take: Callable[[Key], Array]
    is_sliceable: bool = True


def decoded(shape: tuple[int, ...], dtype: Any, decode: Callable[[], Array]) -> Stored:
    """An array that can only be decoded whole."""
    return Stored(shape, np.dtype(dtype), lambda key: decode().reshape(shape)[key], is_sliceable=False)


def reversed_axes(stored: Stored) -> Stored:
    """The array that a column-major program meant."""
    return replace(stored, shape=stored.shape[::-1], take=lambda key: stored.take(key[::-1]).T)


def name_axes(shape: tuple[int, ...], named: str | None, request: Request) -> str:
    """A letter for each axis: Y rows, X columns, C bands, T time, and Z or any other a stack of images.

    `named` is what the file says. The request can name the channels of a file that names none, and can
    turn the channels of a single image into slices.
    """
    if named and request.channel_axis is None:
        return named.replace("C", "Z") if len(named) == 3 else named
    if named and (request.channel_axis == "auto" or "C" in named or len(named) == 2):
        return named
    channels = find_channel_axis(shape, request.channel_axis)
    letters = list("ZYX"[(channels is not None) - len(shape) :])
    if channels is not None:
        letters.insert(channels, "C")
    return "".join(letters)


def arrange(stored: Stored, axes: str, frame: int | None = None) -> Raster:
    """Describe an array whose axes `name_axes` has named."""
    if min(stored.shape) < 1:
        raise InputError(f"the image is empty (shape {stored.shape}); give at least one pixel")
    row, column, channel = axes.index("Y"), axes.index("X"), axes.find("C")
    if channel >= 0 and stored.shape[channel] > MOST_BANDS:
        raise InputError(
            f"it declares {stored.shape[channel]:,} bands, and at most {MOST_BANDS:,} are read; "
            "check the header and --channel-axis"
        )
    stacked = [axis for axis, length in enumerate(stored.shape) if axes[axis] not in "YXC" and length > 1]
    fixed = [slice(0, length) for length in stored.shape]
    if frame is not None:
        timed = next((axis for axis in stacked if axes[axis] == "T"), stacked[0] if stacked else None)
        index = frame_index(frame, 1 if timed is None else stored.shape[timed])
        if timed is not None:
            fixed[timed] = slice(index, index + 1)
            stacked.remove(timed)
    if len(stacked) > 1:
        raise InputError(
            f"axes {axes} with lengths {stored.shape} are more than one volume; "
            + ("choose a time point with --frame" if frame is None else "save one volume by itself")
        )
    spatial = [*stacked, row, column]
    kept = [*spatial, channel] if channel >= 0 else spatial

    def fetch(bands: Sequence[int], window: Window) -> Block:
        key: list[slice | list[int]] = list(fixed)
        key[row], key[column] = window
        ascending = sorted(bands)
        if channel >= 0:
            key[channel] = as_index(ascending)
        part = np.moveaxis(stored.take(tuple(key)), kept, range(len(kept)))
        cube = part.reshape(*part.shape[: len(spatial)], len(bands))
        return (cube if ascending == list(bands) else cube[..., np.searchsorted(ascending, bands)]), None

    meanings = {"T": "time points", "I": "pages"}
    return Raster(
        shape=tuple(stored.shape[axis] for axis in spatial),
        dtype=stored.dtype,
        bands=(Band(),) * (stored.shape[channel] if channel >= 0 else 1),
        fetch=fetch,
        decoded_bytes=0 if stored.is_sliceable else math.prod(stored.shape) * stored.dtype.itemsize,
        notes=tuple(
            f"read {stored.shape[axis]} {meanings[axes[axis]]} as the slices of a volume; --frame chooses one"
            for axis in stacked
            if axes[axis] in meanings
        ),
    )


def describe_array(stored: Stored, request: Request, named: str | None = None) -> Raster:
    """Describe an array, and say so where its axes were a guess."""
    raster = arrange(stored, name_axes(stored.shape, named, request), request.frame)
    if named or request.channel_axis != "auto" or len(raster.bands) <= 4:
        return raster
    note = f"took the last axis as {len(raster.bands)} bands; for a grey volume, give --channel-axis none"
    return replace(raster, notes=(note,))


def frame_index(frame: int | None, count: int) -> int:
    """The index, from 0, of a frame counted from 1; the first if none was asked for."""
    if frame is not None and not (isinstance(frame, int | np.integer) and 1 <= frame <= count):
        raise InputError(f"there is no frame {frame!r}; give a number from 1 to {count}")
    return 0 if frame is None else frame - 1
