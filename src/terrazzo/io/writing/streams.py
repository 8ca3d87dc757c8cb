"""Label rasters that are written a block at a time: GeoTIFF with overviews, and Zarr."""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import WriteError
from terrazzo.core.extras import require
from terrazzo.core.image import Georeference, Image
from terrazzo.core.records import as_record
from terrazzo.core.threads import worker_count
from terrazzo.io.reading.raster import Window
from terrazzo.io.writing.gdal_rasters import GEOTIFF, TILE, gdal_errors, georeferencing, write_colours

Blocks = Iterable[tuple[Window, Array]]

_ZARR_CHUNK = 1024


def stream_geotiff(
    path: Path, blocks: Blocks, image: Image, dtype: np.dtype[Any], colours: Array | None
) -> None:
    rows, columns = image.shape
    with (
        gdal_errors(path) as rasterio,
        rasterio.Env(GDAL_NUM_THREADS=str(worker_count()), ZLEVEL_OVERVIEW="1"),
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
