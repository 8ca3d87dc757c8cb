"""Label rasters that are written a block at a time: GeoTIFF with overviews, Zarr, NumPy and ENVI."""

import re
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import WriteError
from terrazzo.core.extras import require
from terrazzo.core.image import Georeference, Image
from terrazzo.core.records import as_record
from terrazzo.core.threads import library_workers
from terrazzo.io.reading.raster import Window
from terrazzo.io.writing.gdal_rasters import (
    GEOTIFF,
    TILE,
    gdal_errors,
    georeferencing,
    write_colours,
    write_envi,
)

Blocks = Iterable[tuple[Window, Array]]

_ZARR_CHUNK = 1024


def stream_geotiff(
    path: Path, blocks: Blocks, image: Image, dtype: np.dtype[Any], colours: Array | None
) -> None:
    rows, columns = image.shape
    with (
        gdal_errors(path) as rasterio,
        rasterio.Env(GDAL_NUM_THREADS=str(library_workers()), ZLEVEL_OVERVIEW="1"),
    ):
        profile = GEOTIFF | georeferencing(rasterio, image.georeference or Georeference())
        with rasterio.open(path, "w", "GTiff", columns, rows, 1, dtype=dtype, nodata=0, **profile) as dataset:
            if colours is not None:
                write_colours(dataset, colours)
            for window, labels in blocks:
                area = tuple((span.start, span.stop) for span in window)
                dataset.write(labels.astype(dtype, copy=False), 1, window=area)
            factors = [2 << level for level in range(((max(image.shape) - 1) // TILE).bit_length())]
            if factors:
                dataset.build_overviews(factors, rasterio.enums.Resampling.nearest)
    _require_whole(path, 1 + len(factors))


def _require_whole(path: Path, n_pages: int) -> None:
    """GDAL loses the error of a disk that fills as a file closes, so see that every tile is there."""
    import tifffile

    length = path.stat().st_size
    try:
        with tifffile.TiffFile(path) as tiff:
            extents = [(np.array(page.dataoffsets), np.array(page.databytecounts)) for page in tiff.pages]
    except (tifffile.TiffFileError, struct.error):
        extents = []
    if len(extents) != n_pages or not all(size.all() and (at + size <= length).all() for at, size in extents):
        raise WriteError(f"{path.name} was cut short; check the free space")


def stream_npy(path: Path, blocks: Blocks, image: Image, dtype: np.dtype[Any]) -> None:
    with path.open("wb") as file:
        header = {"descr": dtype.str, "fortran_order": False, "shape": image.shape}
        np.lib.format.write_array_header_1_0(file, header)
        _write_rows(file, blocks, image.shape[1], dtype)


def stream_envi(
    path: Path, blocks: Blocks, image: Image, dtype: np.dtype[Any], colours: Array | None
) -> None:
    """The header is that of a few pixels in the same place, told the true size."""
    write_envi(path, np.zeros(np.minimum(image.shape, TILE), dtype), colours, image.georeference)
    header = path.with_suffix(".hdr").read_text("utf-8")
    for name, size in zip(("lines", "samples"), image.shape, strict=True):
        header = re.sub(rf"(?m)^{name} *= *\d+", f"{name} = {size}", header)
    path.with_suffix(".hdr").write_text(header, "utf-8")
    with path.open("wb") as file:
        _write_rows(file, blocks, image.shape[1], dtype)


def _write_rows(file: BinaryIO, blocks: Blocks, width: int, dtype: np.dtype[Any]) -> None:
    """Plain values, row after row, from where the file now stands."""
    start = file.tell()
    for (rows, columns), labels in blocks:
        for row, values in enumerate(labels.astype(dtype, copy=False), rows.start):
            file.seek(start + (row * width + columns.start) * dtype.itemsize)
            file.write(values)


def stream_zarr(path: Path, blocks: Blocks, image: Image, dtype: np.dtype[Any]) -> None:
    """An array whose attributes hold the CRS as WKT and the affine transform, where the image has them."""
    place = image.georeference or Georeference()
    array = require("zarr", "tiles").create_array(
        path,
        shape=image.shape,
        dtype=dtype,
        chunks=(1, _ZARR_CHUNK, _ZARR_CHUNK)[-len(image.shape) :],
        fill_value=0,
        dimension_names=list("zyx")[-len(image.shape) :],
        attributes={"nodata": 0} | {key: value for key, value in as_record(place).items() if value},
    )
    for window, labels in blocks:
        array[..., *window] = labels.astype(dtype, copy=False)
