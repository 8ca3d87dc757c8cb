"""Regions as polygons, in a GeoPackage or GeoJSON."""

import contextlib
import io
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.errors import InputError, WriteError, shortened
from terrazzo.core.extras import require
from terrazzo.core.image import Image
from terrazzo.core.partition import Partition
from terrazzo.io.writing.geojson import write_geojson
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
    crs = place.crs if place else None
    with contextlib.closing(_placed(image, outline, simplify, suffix == ".geojson" and bool(crs))) as batches:
        (write_geojson if suffix == ".geojson" else _write_geopackage)(path, _with_rows(batches, table), crs)


def _with_rows(batches: Iterable[Array], table: Table) -> Iterator[tuple[Array, Table]]:
    done = 0
    for polygons in batches:
        yield polygons, {name: column[done : done + len(polygons)] for name, column in table.items()}
        done += len(polygons)


def _write_geopackage(path: Path, batches: Iterable[tuple[Array, Table]], crs: str | None) -> None:
    shapely, pyogrio = require("shapely", "polygons"), require("pyogrio", "polygons")
    write = partial(pyogrio.raw.write, layer="regions", driver="GPKG", geometry_type="Polygon", crs=crs)
    done = 0
    try:
        for polygons, rows in batches:
            features = shapely.to_wkb(shapely.orient_polygons(polygons)), list(rows.values()), list(rows)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "'crs' was not provided")
                if done:
                    write(str(path), *features, append=True)
                    if pyogrio.read_info(path)["features"] != done + len(polygons):
                        raise WriteError(f"{path.name} was cut short; check the free space")
                else:
                    encoded = io.BytesIO()  # so that a full disk is an error of Python's, which is never lost
                    write(encoded, *features, VERSION="1.2")  # older GDAL and QGIS warn about any later one
                    path.write_bytes(encoded.getvalue())
            done += len(polygons)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise WriteError(
            f"cannot write {path.name}: {shortened(error, 200)}; check the image's CRS and the free space"
        ) from error
