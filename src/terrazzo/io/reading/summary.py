"""How a file will be read, in words."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from terrazzo.core.errors import ReadError
from terrazzo.core.image import Georeference, Image, Orientation
from terrazzo.io.reading.bands import choose_bands
from terrazzo.io.reading.crop import choose_window
from terrazzo.io.reading.loading import to_image
from terrazzo.io.reading.memory import readable_size, require_memory
from terrazzo.io.reading.raster import Band, Raster, Request
from terrazzo.io.reading.reader import open_raster, read

LOADED_UP_TO = 256 << 20  # bytes; a larger file is described from its header


def summarise(source: Any, *, spare_bytes: int = 0, **keywords: Any) -> list[tuple[str, str]]:
    """(topic, fact) pairs about what `read(source, **keywords)` gives."""
    with open_raster(source, Request.of(keywords)) as raster:
        chosen, notes = choose_bands(raster, keywords.get("bands"))
        window = choose_window(raster, keywords.get("crop"))
    shape = raster.shape_of(window)
    size = math.prod(shape) * len(chosen) * raster.dtype.itemsize
    try:
        require_memory(raster, chosen, window, spare_bytes=spare_bytes)
    except ReadError as error:
        notes.append(str(error))
    if max(size, raster.decoded_bytes) <= LOADED_UP_TO:
        image = read(source, **keywords)
        values = _values(image)
    else:
        corner = np.zeros((*[1] * len(shape), len(chosen)), raster.dtype)
        image = to_image(raster, chosen, window, corner, None, notes)
        values = [("values", "not read, as the file is large; --crop looks at a part")]
    axes = ("slices", "rows", "columns")[-len(shape) :]
    return [
        ("format", raster.format),
        *(("also reads", str(file)) for file in image.files[1:]),
        ("size", " x ".join(f"{length} {axis}" for length, axis in zip(shape, axes, strict=True))),
        *_bands(image),
        *_storage(raster, [raster.bands[index] for index in chosen], size),
        *values,
        *([("spacing", " x ".join(f"{step:g}" for step in image.spacing))] if image.spacing else []),
        *([("first voxel", _first_voxel(image.orientation))] if image.orientation else []),
        *(_place(image.georeference) if image.georeference else []),
        *(("note", note) for note in dict.fromkeys([*image.notes, *notes])),
    ]


def _bands(image: Image) -> list[tuple[str, str]]:
    kind = "grey" if image.n_channels == 1 else "colour (sRGB)" if image.is_colour else "bands"
    facts = [("read as", f"{image.n_channels} bands" if kind == "bands" else kind)]
    if image.band_names:
        names = image.band_names
        facts.append(("band names", ", ".join(names if len(names) <= 16 else (*names[:3], "...", names[-1]))))
    if image.wavelengths is not None:
        facts.append(("wavelengths", f"{_range(image.wavelengths.tolist())} nm"))
    return facts


def _storage(raster: Raster, bands: Sequence[Band], size: int) -> list[tuple[str, str]]:
    facts = [("stored as", f"{raster.dtype.name}, {readable_size(size)}")]
    if nodata := sorted({value for band in bands for value in band.nodata}):
        facts.append(("nodata", ", ".join(f"{value:g}" for value in nodata)))
    if any(band.is_scaled for band in bands):
        scale, offset = _range([band.scale for band in bands]), _range([band.offset for band in bands])
        facts.append(("scaling", f"times {scale}, plus {offset}"))
    return facts


def _values(image: Image) -> list[tuple[str, str]]:
    valid = int(image.mask.sum())
    facts = [("valid", f"{valid:,} of {image.mask.size:,} pixels")]
    if valid:
        values = image.data if valid == image.mask.size else image.data[image.mask]
        facts.insert(0, ("values", f"{_range([float(values.min()), float(values.max())])} ({values.dtype})"))
    return facts


def _place(place: Georeference) -> list[tuple[str, str]]:
    facts = [("crs", _crs_name(place.crs) if place.crs else "none")]
    if place.transform:
        a, b, c, d, e, f = place.transform
        turned = ", rotated" if b or d else ""
        facts.append(("pixel size", f"{math.hypot(a, d):.8g} x {math.hypot(b, e):.8g}{turned}"))
        facts.append(("first corner", f"{c:.10g}, {f:.10g}"))
    if place.control_points:
        facts.append(("placed by", f"{len(place.control_points)} control points"))
    if place.rpcs:
        facts.append(("placed by", "rational polynomial coefficients"))
    return facts


def _first_voxel(orientation: Orientation) -> str:
    return ", ".join(f"{coordinate:g}" for coordinate in orientation.affine[:3, 3])


def _crs_name(wkt: str) -> str:
    from rasterio.crs import CRS

    code, name = CRS.from_wkt(wkt).to_epsg(), wkt.split('"')[1]
    return f"{name} (EPSG:{code})" if code else name


def _range(numbers: Sequence[float]) -> str:
    low, high = min(numbers), max(numbers)
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"
