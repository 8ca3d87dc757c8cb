"""Georeferencing from the coordinates and the grid mapping of an xarray array (CF conventions)."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.image import Georeference

_MAP_NAMES = re.compile(r"r?lat|latitude|northing|projection_y_coordinate|grid_latitude", re.IGNORECASE)


def georeference_from(
    array: Any, row_dimension: Any, column_dimension: Any, neighbours: Any
) -> Georeference | None:
    """Where an array lies, if its coordinates are evenly spaced on a map. `neighbours` holds variables."""
    name = array.attrs.get("grid_mapping") or array.encoding.get("grid_mapping") or "spatial_ref"
    mapping = neighbours[name].attrs if name in neighbours else {}
    rows = array[row_dimension]
    is_geographic = rows.attrs.get("units") == "degrees_north" or str(row_dimension).lower() in (
        "lat",
        "latitude",
    )
    crs = _crs(array, mapping, is_geographic)
    if not (
        crs
        or any(_MAP_NAMES.fullmatch(str(word)) for word in (row_dimension, rows.attrs.get("standard_name")))
    ):
        return None
    down, across = (_edge_and_step(array, dimension) for dimension in (row_dimension, column_dimension))
    # The coordinates come first: the recorded transform goes stale when the array is sliced.
    if down and across:
        return Georeference(crs, (across[1], 0.0, across[0], 0.0, down[1], down[0]))
    if "GeoTransform" in mapping and row_dimension not in array.coords:
        c, a, b, f, d, e = map(float, mapping["GeoTransform"].split())
        return Georeference(crs, (a, b, c, d, e, f))
    return None


def _edge_and_step(array: Any, dimension: Any) -> tuple[float, float] | None:
    """Coordinates name the centres of pixels, and a transform their corners."""
    if (
        dimension not in array.coords
        or array[dimension].dtype.kind not in "iuf"
        or array.sizes[dimension] < 2
    ):
        return None
    stored = array[dimension].values
    centres = stored.astype(float)
    step = (centres[-1] - centres[0]) / (len(centres) - 1)
    rounding = 2 * float(np.spacing(np.abs(stored).max())) if stored.dtype.kind == "f" else 0
    errors = centres - (centres[0] + step * np.arange(len(centres)))
    is_even = step != 0 and np.abs(errors).max() <= max(0.05 * abs(step), rounding)
    return (float(centres[0] - step / 2), float(step)) if is_even else None


def _crs(array: Any, mapping: Any, is_geographic: bool) -> str | None:
    text = str(mapping.get("crs_wkt") or mapping.get("spatial_ref") or array.attrs.get("crs") or "")
    if not (text or mapping or is_geographic):
        return None
    from rasterio.crs import CRS

    # Each form is parsed as what it is, since GDAL's guess would also download an address.
    if code := re.search(r"^(?:\+init=)?epsg:(\d+)$", text, re.IGNORECASE):
        return str(CRS.from_epsg(int(code[1])).to_wkt())
    if text.startswith("+proj") or re.match(r"\s*[A-Z_]+\[", text):
        return str((CRS.from_proj4(text) if text.startswith("+") else CRS.from_wkt(text)).to_wkt())
    origin = str(array.encoding.get("source", ""))
    if "grid_mapping_name" in mapping and Path(origin).is_file():
        return _crs_from_parameters(Path(origin), str(array.name))
    return str(CRS.from_epsg(4326).to_wkt()) if is_geographic else None


def _crs_from_parameters(path: Path, variable: str) -> str | None:
    """GDAL knows the projections that CF names by their parameters."""
    import rasterio

    from terrazzo.io.reading.offline import open_quietly

    try:
        with rasterio.Env(), open_quietly(f'NETCDF:"{path.absolute()}":{variable}', ["netCDF"]) as dataset:
            return str(dataset.crs.to_wkt()) if dataset.crs else None
    except rasterio.RasterioIOError:  # the array was renamed, or lies in a group
        return None
