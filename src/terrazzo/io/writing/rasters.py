"""Label images as TIFF, PNG, ENVI, NIfTI, NumPy and Zarr files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import WriteError
from terrazzo.core.image import Image
from terrazzo.core.threads import worker_count
from terrazzo.io.naming import suffix_of
from terrazzo.io.writing.gdal_rasters import TILE, write_envi, write_with_gdal
from terrazzo.io.writing.nifti import write_nifti
from terrazzo.io.writing.pictures import write_label_png
from terrazzo.io.writing.streams import stream_zarr
from terrazzo.report.palette import palette

SUFFIXES = (".tif", ".tiff", ".png", ".img", ".hdr", ".npy", ".zarr", ".nii", ".nii.gz")

_MOST_IN_16_BITS = 65_535
_GDAL_NODATA_TAG = (42113, "s", 0, "0", True)


def raster_files(name: str) -> list[str]:
    """The files that make up the label raster of this name."""
    path = Path(name)
    if path.suffix.lower() in (".img", ".hdr"):
        return [f"{path.stem}.img", f"{path.stem}.hdr"]
    return [name]


def check_raster(suffix: str, image: Image) -> None:
    """Raise if this format cannot hold labels of the image's shape."""
    if len(image.shape) == 3 and suffix in (".png", ".img", ".hdr"):
        raise WriteError(f"a {suffix} file cannot hold the labels of a volume; use tif, nifti or npy")


def write_raster(path: Path, labels: Labels, image: Image, *, are_classes: bool) -> None:
    """Write labels in the format that the suffix names; classes get a colour table where one fits."""
    suffix = suffix_of(path)
    check_raster(suffix, image)
    if suffix == ".npy":
        _write_npy(path, np.ascontiguousarray(labels))
        return
    largest = int(labels.max())
    if suffix == ".png" and largest > _MOST_IN_16_BITS:
        raise WriteError(f"PNG holds labels up to 65,535, and these reach {largest:,}; use tif, envi or npy")
    dtype, colours = label_type(largest if are_classes else None)
    values = labels.astype(dtype, copy=False)
    if suffix == ".zarr":
        stream_zarr(path, [((slice(None), slice(None)), values)], image, dtype)
    elif suffix in (".nii", ".nii.gz"):
        write_nifti(path, values, image)
    elif suffix == ".png":
        _write_png(path, values, colours, image)
    elif suffix in (".img", ".hdr"):
        write_envi(path.with_suffix(".img"), values, colours, image.georeference)
    elif image.georeference is not None:
        write_with_gdal(path, "GTiff", values, colours, image.georeference)
    else:
        _write_plain_tiff(path, values, colours, image.spacing)


def label_type(n_classes: int | None) -> tuple[np.dtype[Any], Array | None]:
    """The type to store, and the colour table; `n_classes` is None for regions."""
    if n_classes is None or n_classes > _MOST_IN_16_BITS:
        return np.dtype(np.int32), None
    return np.min_scalar_type(n_classes), palette(n_classes)


def _write_npy(path: Path, labels: Array) -> None:
    """`np.save` misses a disk that fills in the last block."""
    with path.open("wb") as file:
        npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(labels))
        file.write(labels.data)


def _write_png(path: Path, values: Array, colours: Array | None, image: Image) -> None:
    if colours is None or values.dtype != np.uint8:
        values, colours = values.astype(np.uint16), None
    if image.georeference is not None:
        write_with_gdal(path, "PNG", values, colours, image.georeference)
    else:
        write_label_png(path, values, colours)


def _write_plain_tiff(
    path: Path, values: Array, colours: Array | None, spacing: tuple[float, ...] | None
) -> None:
    import tifffile

    colour_table = None
    if colours is not None:
        colour_table = np.zeros((3, 256**values.itemsize), np.uint16)
        colour_table[:, : len(colours)] = colours.T.astype(np.uint16) * 257
    metadata: dict[str, object] = {"axes": "ZYX"[-values.ndim :]}
    # TIFF itself has no tag for the depth of a slice.
    is_ome = spacing is not None and values.ndim == 3 and len(values) > 1 and min(spacing) > 0
    if spacing and is_ome:
        for axis, size in zip("ZYX", spacing, strict=True):
            # An image's spacing carries no unit, and this is OME's name for an unknown one.
            metadata |= {f"PhysicalSize{axis}": size, f"PhysicalSize{axis}Unit": "reference frame"}
    elif spacing:
        metadata["spacing"] = spacing
    tifffile.imwrite(
        path,
        values,
        photometric="minisblack" if colours is None else "palette",
        colormap=colour_table,
        tile=(TILE, TILE),
        compression="zlib",
        compressionargs={"level": 1},
        bigtiff=values.nbytes > 2**31,
        resolution=(1 / spacing[-1], 1 / spacing[-2]) if spacing and min(spacing) > 0 else None,
        resolutionunit="none",
        metadata=metadata,
        extratags=[_GDAL_NODATA_TAG] if values.ndim == 2 else [],  # GDAL would see only the first slice
        maxworkers=worker_count(),
        ome=is_ome,
    )
