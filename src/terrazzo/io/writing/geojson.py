"""Polygons as GeoJSON. Shapely and `json` write it three times as fast as GDAL's driver."""

import io
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import WriteError, shortened
from terrazzo.core.extras import require
from terrazzo.report.tables import Table

_DECIMALS = 13  # of a degree; fewer would change the area of a small pixel


def write_geojson(path: Path, batches: Iterable[tuple[Array, Table]], crs: str | None) -> None:
    """Write polygons with their rows. With a CRS they go to longitude and latitude, as RFC 7946 demands."""
    shapely, separator = require("shapely", "polygons"), ""
    with path.open("w", encoding="ascii", newline="") as file:
        file.write('{"type": "FeatureCollection", "name": "regions", "features": [')
        for polygons, rows in batches:
            shapes = shapely.orient_polygons(_in_degrees(polygons, crs, path) if crs else polygons)
            for geometry, *values in zip(
                shapely.to_geojson(shapes), *map(_cells, rows.values()), strict=True
            ):
                properties = json.dumps(dict(zip(rows, values, strict=True)))
                file.write(
                    f'{separator}\n{{"type": "Feature", "properties": {properties}, "geometry": {geometry}}}'
                )
                separator = ","
        file.write("\n]}\n")


def _cells(column: Array) -> list[object]:
    """JSON has no NaN."""
    return list(np.where(np.isfinite(column), column.astype(object), np.array(None)))


def _in_degrees(polygons: Array, crs: str, path: Path) -> Array:
    import rasterio.warp
    from rasterio._err import CPLE_BaseError

    shapely = require("shapely", "polygons")

    def to_degrees(points: Array) -> Array:
        return np.transpose(rasterio.warp.transform(crs, "OGC:CRS84", *points.T)).round(_DECIMALS)

    try:
        with rasterio.Env():
            shapes: Array = shapely.transform(polygons, to_degrees)
            west, _, east, _ = shapely.bounds(shapes).T
            if not np.isfinite(east - west).all():
                raise rasterio.errors.CRSError("a part of the image lies off the Earth")
    except (CPLE_BaseError, rasterio.errors.CRSError, rasterio.errors.RasterioError) as error:
        raise WriteError(
            f"cannot write {path.name}: {shortened(error, 200)}; a GeoPackage can hold any coordinate system"
        ) from error
    if (wraps := (east - west > 180) | (east > 180) | (west < -180)).any():
        shapes[wraps] = _cut_by_gdal(polygons[wraps], crs)
    return shapes


def _cut_by_gdal(polygons: Array, crs: str) -> Array:
    """The driver cuts what crosses the antimeridian or holds a pole; rasterio's cut can be invalid."""
    shapely, pyogrio, text = require("shapely", "polygons"), require("pyogrio", "polygons"), io.BytesIO()
    options = {"driver": "GeoJSON", "RFC7946": "YES", "COORDINATE_PRECISION": str(_DECIMALS)}
    pyogrio.raw.write(text, shapely.to_wkb(polygons), [], [], geometry_type="Polygon", crs=crs, **options)
    return np.asarray(shapely.get_parts(shapely.from_geojson(text.getvalue())))
