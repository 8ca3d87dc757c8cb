"""Regions as polygons, in a GeoPackage or GeoJSON."""

import functools
import io
import warnings
from collections.abc import Callable
from pathlib import Path

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import InputError, WriteError
from terrazzo.core.extras import require
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.regions.contours import trace
from terrazzo.regions.placement import placement, to_map
from terrazzo.report.tables import Table

SUFFIXES = (".gpkg", ".geojson")

Outliner = Callable[[int | None], Array]  # polygons in pixels, given the longest side they may have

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
    labels: Labels, count: int, longest_side: int | None, corner: tuple[int, int] = (0, 0)
) -> Array:
    """A Shapely polygon for each of labels 1 to `count`, in pixels. The labels begin at `corner`, as x, y."""
    shapely = require("shapely", "polygons")
    points, *starts = trace(labels, count, longest_side)
    points += corner
    polygons: Array = shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, starts)
    return polygons


def outliner(partition: Partition) -> Outliner:
    return functools.partial(outlines_of, partition.regions, partition.n_regions)


def region_polygons(image: Image, outline: Outliner, simplify: float = 0, *, bent: bool = False) -> Array:
    """A Shapely polygon for each region, on the map or else in pixels from the top left corner.

    `bent` adds points along straight sides, for polygons that will be reprojected.
    """
    check_polygons("", image)
    check_simplify(simplify)
    shapely = require("shapely", "polygons")
    place = placement(image.georeference)
    bent = place is not None and (bent or place.transform is None)
    polygons = outline(_BENT_SIDE if bent else None)
    if simplify and len(polygons):
        # Each shared side is simplified once, for both its owners. The rim stays, and so does the total area.
        polygons = shapely.coverage_simplify(polygons, simplify, simplify_boundary=False)
    if place is not None and len(polygons):
        polygons = shapely.transform(polygons, lambda corners: to_map(place, corners))
    return polygons


def write_polygons(path: Path, image: Image, outline: Outliner, table: Table, simplify: float) -> None:
    """Write one feature for each region, with its row of the region table."""
    suffix = path.suffix.lower()
    check_polygons(suffix, image)
    shapely, pyogrio = require("shapely", "polygons"), require("pyogrio", "polygons")
    place = placement(image.georeference)
    crs = place.crs if place else None
    if suffix == ".gpkg":
        # Older GDAL and QGIS warn about any later version.
        driver, options = "GPKG", {"VERSION": "1.2"}
    else:
        # GeoJSON is in longitude and latitude by definition, and readers take it so.
        driver, options = "GeoJSON", {"RFC7946": "YES" if crs else "NO", "COORDINATE_PRECISION": "13"}
    polygons = region_polygons(image, outline, simplify, bent=driver == "GeoJSON" and crs is not None)
    geometry = shapely.to_wkb(shapely.orient_polygons(polygons))
    encoded = io.BytesIO()  # so that a full disk is an error of Python's, which is never lost
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            warnings.filterwarnings(
                "ignore", "Failed to create coordinate transformation"
            )  # an error follows
            pyogrio.raw.write(
                encoded,
                geometry,
                list(table.values()),
                list(table),
                layer="regions",
                driver=driver,
                geometry_type="Polygon",
                crs=crs,
                **options,
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        fix = (
            "a GeoPackage can hold any coordinate system" if driver == "GeoJSON" else "check the image's CRS"
        )
        raise WriteError(f"cannot write {path.name}: {str(error).partition(';')[0][:200]}; {fix}") from error
    path.write_bytes(encoded.getbuffer())
