"""GeoTIFF, and whatever else GDAL opens, through rasterio."""

import contextlib
import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, Interleaving, MaskFlags
from rasterio.errors import RasterioIOError

from terrazzo.core.errors import InputError, ReadError
from terrazzo.core.image import Georeference
from terrazzo.core.threads import library_workers
from terrazzo.io.reading.alpha import masked_by, masked_unless_measured
from terrazzo.io.reading.appearance import through_palette
from terrazzo.io.reading.axes import frame_index
from terrazzo.io.reading.offline import open_locally, open_quietly
from terrazzo.io.reading.raster import Band, Block, Raster, Request, Window
from terrazzo.io.reading.sidecars import placed_by_sidecars
from terrazzo.io.reading.wavelengths import are_primaries, with_wavelengths

_RGB = [ColorInterp.red, ColorInterp.green, ColorInterp.blue]
_WITH_WORLD_FILES = ("GTiff", "PNG", "JPEG", "GIF", "BMP")
_WAVELENGTH_IN_NAME = re.compile(r"(?<!\d)(\d++\.?\d*+)\s*+(nm|nanometers|micrometers)\b", re.IGNORECASE)


def describe(
    path: Path, request: Request, resources: contextlib.ExitStack, plain: Raster | None = None
) -> Raster:
    """`plain` gives the same values faster, where they lie uncompressed in one run of bytes."""
    frame_index(request.frame, 1)
    try:
        dataset, files = open_locally(path, resources)
    except RasterioIOError as error:
        if "not recognized" not in str(error):
            raise
        raise ReadError(
            f"{path} is not in a supported image format; convert it to TIFF or PNG, "
            "or put an ENVI header beside raw values"
        ) from error
    if dataset.count == 0:
        parts = ", ".join(dataset.subdatasets[:4]) or "none"
        raise InputError(f"it holds no single raster (its parts: {parts}); extract one with gdal_translate")
    if not plain and _repays_threads(dataset):  # which can only be asked for on opening
        dataset = resources.enter_context(
            open_quietly(dataset.name, ["GTiff"], num_threads=library_workers())
        )
    raster = replace(_as_stored(dataset, plain), files=tuple(files))
    if dataset.driver in _WITH_WORLD_FILES:
        raster = replace(raster, georeference=placed_by_sidecars(path, files, raster.georeference))
    roles = list(dataset.colorinterp)
    if roles[0] == ColorInterp.palette and dataset.count == 1:
        colours = dataset.colormap(1)
        return through_palette(raster, np.array([colours[index] for index in sorted(colours)], np.uint8))
    numbers = list(range(1, dataset.count + 1))
    apply_alpha = masked_unless_measured if raster.georeference or raster.dtype != np.uint8 else masked_by
    for index in reversed(range(dataset.count)):
        if roles[index] == ColorInterp.alpha and len(roles) > 1:
            raster = apply_alpha(raster, index)
            if len(raster.bands) < len(roles):
                del roles[index], numbers[index]
    is_colour = roles == _RGB
    # Three bytes are tagged RGB by default, so names such as "nir" count for more.
    if any(re.search(r"nir|swir|infra|ndvi", band.name or "", re.IGNORECASE) for band in raster.bands):
        is_colour = False
    return _with_spectral_tags(
        replace(raster, is_colour=is_colour or are_primaries(raster.bands)), dataset, numbers
    )


def georeference_in(dataset: Any) -> Georeference | None:
    """Everything that places a rasterio dataset on the ground."""
    points, points_crs = dataset.gcps
    crs = dataset.crs or points_crs
    # Where there is no transform, some drivers return arbitrary numbers; only the warning tells.
    with warnings.catch_warnings(record=True, action="always") as is_unplaced:
        dataset.read_transform()
    place = Georeference(
        crs=crs.to_wkt() if crs else None,
        transform=None if is_unplaced or dataset.transform.is_identity else tuple(dataset.transform)[:6],
        control_points=tuple((point.row, point.col, point.x, point.y, point.z or 0.0) for point in points),
        rpcs=tuple(dataset.tags(ns="RPC").items()),
    )
    return None if place == Georeference() else place


def _repays_threads(dataset: Any) -> bool:
    """Large tiles decode faster on several threads, and strips of a row or two more slowly."""
    is_large = math.prod(dataset.shape) >= 1 << 20 and math.prod(dataset.block_shapes[0]) >= 1 << 16
    return is_large and dataset.driver == "GTiff" and library_workers() > 1


def _as_stored(dataset: Any, plain: Raster | None) -> Raster:
    types = {name.replace("complex_int16", "complex64") for name in dataset.dtypes}
    dtype = np.result_type(*types)
    # JPEG 2000 decodes to planes whatever it says, and asking can hang on a damaged file.
    is_interleaved = dataset.driver != "JP2OpenJPEG" and dataset.interleaving == Interleaving.pixel
    flags = dataset.mask_flag_enums[0]
    has_mask = MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags

    def fetch(bands: Sequence[int], window: Window) -> Block:
        if plain and window == plain.whole and not has_mask:
            return plain.fetch(bands, window)
        area = tuple((span.start, span.stop) for span in window)
        size = [stop - start for start, stop in area]
        # In the file's own order GDAL only copies.
        if is_interleaved:
            planes = np.moveaxis(np.empty((*size, len(bands)), dtype), -1, 0)
        else:
            planes = np.empty((len(bands), *size), dtype)
        if len(types) == 1:
            dataset.read([band + 1 for band in bands], out=planes, window=area)
        else:
            for plane, band in zip(planes, bands, strict=True):
                plane[:] = dataset.read(band + 1, window=area)
        return np.moveaxis(planes, 0, -1), dataset.read_masks(1, window=area) > 0 if has_mask else None

    place = georeference_in(dataset)
    # A colour key, as in PNG, is missing only where every band matches; the mask has it already.
    nodata = [None] * dataset.count if has_mask and MaskFlags.nodata in flags else dataset.nodatavals
    details = zip(dataset.descriptions, nodata, dataset.scales, dataset.offsets, strict=True)
    return Raster(
        shape=dataset.shape,
        dtype=dtype,
        bands=tuple(
            Band(
                name or None,
                None,
                () if missing is None or np.isnan(missing) else (missing,),
                scale or 1,
                offset,
            )
            for name, missing, scale, offset in details
        ),
        fetch=fetch,
        format={"GTiff": "GeoTIFF" if place else "TIFF"}.get(dataset.driver, dataset.driver),
        georeference=place,
    )


def _with_spectral_tags(raster: Raster, dataset: Any, numbers: list[int]) -> Raster:
    """Wavelengths and bad bands, as ENVI conversions, the EnMAP-Box and GDAL 3.10 record them."""
    tags = [{key.lower(): value for key, value in dataset.tags(number).items()} for number in numbers]
    marked = zip(raster.bands, tags, strict=True)
    bands = (replace(band, is_bad=True) if tag.get("bbl") in ("0", "0.0") else band for band, tag in marked)
    raster = replace(raster, bands=tuple(bands))
    with contextlib.suppress(KeyError, ValueError):
        unit = tags[0].get("wavelength_units") or dataset.tags().get("wavelength_units", "")
        return with_wavelengths(raster, [float(tag["wavelength"].split()[0]) for tag in tags], unit)
    with contextlib.suppress(KeyError, ValueError):
        centres = [float(dataset.tags(number, ns="IMAGERY")["CENTRAL_WAVELENGTH_UM"]) for number in numbers]
        return with_wavelengths(raster, centres, "um")
    found = [match for band in raster.bands if (match := _WAVELENGTH_IN_NAME.search(band.name or ""))]
    if len(found) == len(raster.bands):
        return with_wavelengths(raster, [float(match[1]) for match in found], found[0][2])
    return raster
