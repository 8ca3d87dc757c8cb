"""Regions as polygons, in a GeoPackage or GeoJSON."""

import contextlib
import io
import warnings
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import InputError, WriteError
from terrazzo.core.extras import require
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.regions.contours import trace
from terrazzo.regions.placement import placement, to_map
from terrazzo.report.tables import Table

SUFFIXES = (".gpkg", ".geojson")

# Given the longest side and `simplify`: the polygons in pixels, in order, in one batch or more.
Outliner = Callable[[int | None, float], Iterator[Array]]

_BENT_SIDE = 32  # pixels: a straight side is cut so often where it will not stay straight on the map
_MOST_GEOPACKAGE_BANDS = 990  # two columns each, and SQLite allows 2,000


def check_polygons(suffix: str, image: Image) -> None:
    """Raise if the image's regions cannot be written as polygons in this format."""
    if len(image.shape) == 3:
        raise WriteError(
            "polygons are for 2-D images, and this is a volume; leave them out or segment a slice"
        )
    if suffix == ".gpkg" and image.n_channels > _MOST_GEOPACKAGE_BANDS:
        raise WriteError(
            f"a GeoPackage has columns for {_MOST_GEOPACKAGE_BANDS} bands, not {image.n_channels}; "
            "use GeoJSON or choose fewer bands"
        )


def check_simplify(simplify: float) -> None:
    """Raise unless this is a usable tolerance."""
    if not 0 <= simplify < float("inf"):
        raise InputError(f"simplify is {simplify}; give a distance in pixels, 0 or more")


def outlines_of(
    labels: Labels, count: int, longest_side: int | None, simplify: float, corner: tuple[int, int] = (0, 0)
) -> Array:
    """A Shapely polygon for each of labels 1 to `count`, in pixels. The labels begin at `corner`, as x, y."""
    shapely = require("shapely", "polygons")
    points, *starts = trace(labels, count, longest_side)
    points += corner
    polygons: Array = shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, starts)
    if simplify and count:
        # Each shared side is simplified once, for both its owners. The rim stays, and so does the total area.
        polygons = shapely.coverage_simplify(polygons, simplify, simplify_boundary=False)
    return polygons


def outliner(partition: Partition) -> Outliner:
    return lambda *manner: iter([outlines_of(partition.regions, partition.n_regions, *manner)])


def region_polygons(image: Image, outline: Outliner, simplify: float = 0) -> Array:
    """A Shapely polygon for each region, on the map or else in pixels from the top left corner."""
    check_polygons("", image)
    return np.concatenate(list(_placed(image, outline, simplify, bent=False)))


def _placed(image: Image, outline: Outliner, simplify: float, bent: bool) -> Generator[Array]:
    """`bent` adds points along straight sides, for polygons that will be reprojected."""
    check_simplify(simplify)
    shapely, place = require("shapely", "polygons"), placement(image.georeference)
    bent = place is not None and (bent or place.transform is None)
    for polygons in outline(_BENT_SIDE if bent else None, simplify):
        yield shapely.transform(polygons, partial(to_map, place)) if place and len(polygons) else polygons


def write_polygons(path: Path, image: Image, outline: Outliner, table: Table, simplify: float) -> None:
    """Write one feature for each region, with its row of the region table."""
    suffix, place = path.suffix.lower(), placement(image.georeference)
    check_polygons(suffix, image)
    crs, done = place.crs if place else None, 0
    with contextlib.closing(_placed(image, outline, simplify, suffix == ".geojson" and bool(crs))) as batches:
        for polygons in batches:
            rows = {name: column[done : done + len(polygons)] for name, column in table.items()}
            if done and suffix == ".gpkg":
                _encode(path, str(path), polygons, rows, crs, append=True)
            else:
                encoded = io.BytesIO()  # so that a full disk is an error of Python's, which is never lost
                _encode(path, encoded, polygons, rows, crs)
                (_append_features if done else Path.write_bytes)(path, encoded.getvalue())
            done += len(polygons)


def _encode(
    path: Path, target: Any, polygons: Array, rows: Table, crs: str | None, append: bool = False
) -> None:
    shapely, pyogrio = require("shapely", "polygons"), require("pyogrio", "polygons")
    if path.suffix.lower() == ".gpkg":
        # Older GDAL and QGIS warn about any later version.
        driver, options, fix = "GPKG", {"VERSION": "1.2"}, "check the image's CRS and the free space"
    else:
        # GeoJSON is in longitude and latitude by definition, and readers take it so.
        driver, options = "GeoJSON", {"RFC7946": "YES" if crs else "NO", "COORDINATE_PRECISION": "13"}
        fix = "a GeoPackage can hold any coordinate system"
    try:
        before = pyogrio.read_info(target)["features"] if append else 0
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            warnings.filterwarnings(
                "ignore", "Failed to create coordinate transformation"
            )  # an error follows
            pyogrio.raw.write(
                target,
                shapely.to_wkb(shapely.orient_polygons(polygons)),
                list(rows.values()),
                list(rows),
                layer="regions",
                driver=driver,
                geometry_type="Polygon",
                crs=crs,
                append=append,
                **({} if append else options),
            )
        if append and pyogrio.read_info(target)["features"] != before + len(polygons):
            raise WriteError(f"{path.name} was cut short; check the free space")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise WriteError(f"cannot write {path.name}: {str(error).partition(';')[0][:200]}; {fix}") from error


def _append_features(path: Path, collection: bytes) -> None:
    """Add the features of one GeoJSON text to a file. GDAL would read the whole file to do so."""
    with path.open("r+b") as file:
        file.seek(collection.rindex(b"]") - len(collection), io.SEEK_END)  # both end alike
        file.write(b"," + collection.partition(b'"features": [')[2])
