"""Files and arrays as sources. What `read` decides about bands is decided once, for the whole."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.errors import InputError
from terrazzo.core.image import ChannelAxis, Image, find_channel_axis
from terrazzo.io.reading import read
from terrazzo.io.reading.bands import choose_bands
from terrazzo.io.reading.crop import choose_window
from terrazzo.io.reading.loading import empty_note, fetch_native, interpreted, is_grey, to_image
from terrazzo.io.reading.nodata import is_missing
from terrazzo.io.reading.raster import Band, Raster, Request, Window
from terrazzo.io.reading.reader import as_image, is_readable, is_xarray, open_raster
from terrazzo.io.reading.references import References, is_frame, open_references
from terrazzo.tiled.grid import blocks_of, moved, shape_of, strips_of
from terrazzo.tiled.inputs.calibrated import LineScan
from terrazzo.tiled.inputs.keeper import kept_open
from terrazzo.tiled.inputs.source import FIRST_PIXEL, Source, check_shape, is_lazy, source_of

_LOOK_BYTES = 16 << 20  # read at a time while looking for empty bands


def open_source(source: Any, mask: Any = None, channel_axis: ChannelAxis = "auto", **reading: Any) -> Source:
    """Anything that `segment` takes. `reading` holds keywords of `read`."""
    if isinstance(source, Source):
        opened = source
    elif is_readable(source):
        opened = _from_raster(source, channel_axis=channel_axis, **reading)
    elif is_lazy(source):
        axis = find_channel_axis(source.shape, channel_axis)
        shape = tuple(size for index, size in enumerate(source.shape) if index != axis)
        check_shape(shape)
        if np.isnan(source.shape).any() or 0 in source.shape:
            raise InputError(f"the array has shape {source.shape}; give one of known size, with some pixels")
        fetch = partial(_array_window, source, axis)
        opened = Source(shape, fetch(FIRST_PIXEL), fetch)
    else:
        opened = source_of(as_image(source, channel_axis=channel_axis))
    if mask is None:
        return opened
    mask = mask if is_lazy(mask) else np.asarray(mask)
    if mask.shape != opened.shape:
        raise InputError(f"the mask has shape {mask.shape}; give one value per pixel, {opened.shape}")
    return replace(opened, mask=mask)


def _array_window(array: Any, axis: int | None, window: Window) -> Image:
    key = list(window)
    if axis is not None:
        key.insert(axis, slice(None))
    part = array[tuple(key)]
    return Image(part.compute() if hasattr(part, "compute") else part, channel_axis=axis)


class _OpenRaster:
    """A raster that each process opens for itself. One handle serves all threads, which so share a cache."""

    def __init__(self, source: Any, request: Request) -> None:
        self._source, self._request = source, request
        if is_xarray(source):  # it holds nothing open, and may be read from any thread
            with open_raster(source, request) as self.raster:
                return
        self.raster = kept_open(source, request)

    def __reduce__(self) -> tuple[Any, ...]:
        return _OpenRaster, (_absolute(self._source), self._request)

    def window(
        self, kept: Sequence[int], as_grey: bool, notes: list[str], crop: Window, part: Window
    ) -> Image:
        raster, window = self.raster, moved(part, crop, 1)
        cube, mask = interpreted(*fetch_native(raster, kept, window), [raster.bands[band] for band in kept])
        if as_grey:
            raster, kept, cube = replace(raster, bands=(Band(),)), [0], cube[..., :1]
        return to_image(raster, kept, window, cube, mask, notes)

    def calibrated(self, scan: LineScan, notes: list[str], part: Window) -> Image:
        return scan.window(self.raster, notes, part)


def _absolute(source: Any) -> Any:
    """Paths that mean the same in a worker's working folder."""
    if isinstance(source, list | tuple):
        return [_absolute(path) for path in source]
    return Path(source).absolute() if isinstance(source, str | os.PathLike) else source


def _from_raster(source: Any, **reading: Any) -> Source:
    reading.pop("spare_bytes", None)  # blocks need no room beside an image that is read whole
    white, dark = reading.get("white"), reading.get("dark")
    request = Request.of(reading | {"icc": False} if is_calibrated(reading) else reading)
    opened = _OpenRaster(source, request)
    raster = opened.raster
    crop = choose_window(raster, reading.get("crop"))
    check_shape(raster.shape_of(crop))
    if raster.decoded_bytes:  # each window would decode it all again
        return source_of(read(source, **reading))
    chosen, notes = choose_bands(raster, reading.get("bands"))
    pixels = _LOOK_BYTES // (len(raster.bands) * raster.dtype.itemsize)
    strips = [
        moved(strip, crop, 1) for block in blocks_of(shape_of(crop)) for strip in strips_of(block, pixels)
    ]
    empty = _empty_bands(raster, chosen, strips)
    if 0 < len(empty) < len(chosen):
        chosen, notes = [band for band in chosen if band not in empty], [*notes, empty_note(raster, empty)]
    if is_calibrated(reading):
        with open_references(raster, white, dark, request) as references:
            if any(is_frame(reference, raster) for reference in references.values()):
                return source_of(read(source, **reading))  # a camera's frame, whose faults are judged whole
            scan = LineScan.of(raster, References.of(references, raster, chosen, crop), chosen, crop, pixels)
        fetch = partial(opened.calibrated, scan, list(notes))
    else:
        as_grey = bool(raster.is_colour and list(chosen) == [0, 1, 2]) and all(
            is_grey(*interpreted(*fetch_native(raster, chosen, strip), raster.bands[:3])) for strip in strips
        )
        fetch = partial(opened.window, chosen, as_grey, list(notes), crop)
    return Source(shape_of(crop), fetch(FIRST_PIXEL), fetch)


def is_calibrated(reading: Mapping[str, Any]) -> bool:
    return reading.get("white") is not None or reading.get("dark") is not None


def _empty_bands(raster: Raster, chosen: Sequence[int], strips: list[Window]) -> list[int]:
    """The bands with no data anywhere. The first strip nearly always settles it."""
    suspects = list(chosen) if len(chosen) > 1 else []
    for strip in strips:
        if not suspects:
            break
        missing = is_missing(fetch_native(raster, suspects, strip)[0], [raster.bands[b] for b in suspects])
        suspects = [band for place, band in enumerate(suspects) if missing[..., place].all()]
    return suspects
