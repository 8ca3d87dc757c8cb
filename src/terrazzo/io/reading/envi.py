"""ENVI cubes: raw values beside a text header.

GDAL reads the map information only. It misreads the headers of several cameras, and pads a short file.
"""

import contextlib
import gzip
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import ReadError
from terrazzo.core.image import Georeference
from terrazzo.io.reading.axes import Stored, decoded, describe_array
from terrazzo.io.reading.envi_header import Header
from terrazzo.io.reading.raster import Band, Raster, Request
from terrazzo.io.reading.raw import raw_array, require_length
from terrazzo.io.reading.sidecars import data_file_of, envi_header_of
from terrazzo.io.reading.wavelengths import with_wavelengths

_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 6: "c8", 9: "c16"}
_TYPES |= {12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_AXES = {"bsq": "CYX", "bil": "YCX", "bip": "YXC"}
_MAP_FIELDS = ("map info", "projection info", "coordinate system string", "geo points", "rpc info")


def describe(path: Path, request: Request, resources: contextlib.ExitStack) -> Raster:
    header = Header(envi_header_of(path) or path)
    data = data_file_of(path) if path.suffix.lower() == ".hdr" else path
    _refuse_unsupported(header)
    lengths = {
        axis: header.whole_number(key, least=1)
        for axis, key in zip("YXC", ("lines", "samples", "bands"), strict=True)
    }
    axes = _axes(header, data, lengths["C"])
    stored, notes = _stored(header, data, tuple(lengths[axis] for axis in axes))
    raster = describe_array(stored, replace(request, channel_axis="auto"), axes)
    raster = replace(
        raster, format="ENVI", files=(header.path, data), georeference=_georeference(header), notes=notes
    )
    raster = _with_bands(raster, header)
    if wavelengths := header.numbers("wavelength") or header.numbers("wavelengths"):
        return with_wavelengths(raster, wavelengths, header.text("wavelength units"))
    return raster


def _refuse_unsupported(header: Header) -> None:
    if "spectral library" in header.text("file type").lower():
        raise ReadError(f"{header.path} describes a spectral library; give an image")
    if any(header.numbers("major frame offsets") + header.numbers("minor frame offsets")):
        raise ReadError(
            f"{header.path} has frame offsets, which are not supported; export the cube without them"
        )


def _axes(header: Header, data: Path, n_bands: int) -> str:
    interleave = header.text("interleave").lower()
    axes = _AXES.get(interleave or ("bsq" if n_bands == 1 else data.suffix.lower()[1:]))
    if axes is None:
        raise header.error("interleave", "bsq, bil or bip")
    return axes


def _dtype(header: Header) -> np.dtype[Any]:
    code = header.whole_number("data type", least=1)
    order = header.whole_number("byte order", least=0, default=0)
    if code not in _TYPES:
        raise header.error("data type", f"one of {', '.join(map(str, _TYPES))}")
    if order > 1:
        raise header.error("byte order", "0 for little-endian or 1 for big-endian")
    return np.dtype("<>"[order] + _TYPES[code])


def _stored(header: Header, data: Path, shape: tuple[int, ...]) -> tuple[Stored, tuple[str, ...]]:
    dtype, offset = _dtype(header), header.whole_number("header offset", least=0, default=0)
    declared = offset + math.prod(shape) * dtype.itemsize

    def decompress() -> Array:
        with gzip.open(data) as file:
            content = bytearray(file.read(declared))
        require_length(data, len(content), declared)
        return np.frombuffer(content, dtype, offset=offset)

    if header.number("file compression"):
        return decoded(shape, dtype, decompress), ()
    actual = data.stat().st_size
    # A trailer, or lines recorded after the header was written, is harmless. A file twice as long has
    # another type or other bands than declared, and would read as garbage.
    if (actual - offset) / (declared - offset) in (2, 4, 8):
        raise ReadError(
            f"{data} holds {actual} bytes, but its header declares {declared}; "
            "correct 'data type', 'bands', 'lines' or 'samples' in the header"
        )
    notes = (
        (f"ignored {actual - declared} bytes beyond what the header declares",) if actual > declared else ()
    )
    return raw_array(data, shape, dtype, offset), notes


def _with_bands(raster: Raster, header: Header) -> Raster:
    count, notes = len(raster.bands), list(raster.notes)
    # A name that only repeats the band's number would hide its wavelength in tables.
    numbered = enumerate(header.words("band names"), 1)
    names = [None if name.lower() in ("", str(n), f"band {n}") else name for n, name in numbered]
    if len(names) != count:
        notes += [f"ignored {len(names)} band names given for {count} bands"] if names else []
        names = [None] * count
    gains = header.per_band("data gain values", count, 1)
    offsets = header.per_band("data offset values", count, 0)
    factor = header.number("reflectance scale factor") or 1
    # Each of the two converts stored numbers, so a header that has both says one thing twice.
    if set(gains) == {1}:
        gains, offsets = [1 / factor] * count, [offset / factor for offset in offsets]
    elif factor != 1:
        notes.append("applied the data gain values, and not the reflectance scale factor as well")
    ignored = (
        None if header.text("data ignore value").lower() == "none" else header.number("data ignore value")
    )
    nodata = () if ignored is None or math.isnan(ignored) else (ignored,)
    details = zip(names, gains, offsets, header.per_band("bbl", count, 1), strict=True)
    bands = tuple(
        Band(name, None, nodata, gain or 1, offset, not is_good) for name, gain, offset, is_good in details
    )
    return replace(raster, bands=bands, notes=tuple(notes))


def _georeference(header: Header) -> Georeference | None:
    """Let GDAL, which knows ENVI's projections and datums, read the map fields from a clean header."""
    fields = [f"{key} = {{{' '.join(header.text(key).split())}}}" for key in _MAP_FIELDS if header.text(key)]
    if not fields:
        return None
    import rasterio

    from terrazzo.io.reading.gdal import georeference_in
    from terrazzo.io.reading.offline import open_quietly

    text = "\n".join(["ENVI", "samples = 1", "lines = 1", "bands = 1", "data type = 1", *fields, ""])
    with rasterio.Env(), rasterio.MemoryFile(text.encode(), filename="map.hdr") as clean:
        folder = clean.name.split("/")[-2]
        with (
            rasterio.MemoryFile(bytes(16), dirname=folder, filename="map.img") as pixel,
            open_quietly(pixel.name, ["ENVI"]) as dataset,
        ):
            return georeference_in(dataset)
