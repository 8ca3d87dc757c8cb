"""From pixels to the map."""

from typing import Any

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.errors import InputError
from terrazzo.core.image import Georeference


def placement(georeference: Georeference | None) -> Georeference | None:
    """The georeference, if it fixes each pixel on the map; RPCs alone do not, without terrain heights."""
    if georeference and (georeference.transform or len(georeference.control_points) >= 3):
        return georeference
    return None


def to_map(place: Georeference, points: Array) -> Array:
    """Map coordinates of (n, 2) points x, y, counted from the top left corner of the image."""
    x, y = points.T
    if place.transform is None:
        return _by_control_points(place, x, y)
    a, b, c, d, e, f = place.transform
    return np.stack([a * x + b * y + c, d * x + e * y + f], axis=1)


def pixel_sides(place: Georeference, centres: Array) -> tuple[Array, Array]:
    """The map vectors of one step along a row and one down a column, at each of (n, 2) points."""
    if place.transform is None:
        across, down = (
            to_map(place, centres + half) - to_map(place, centres - half) for half in np.eye(2) / 2
        )
        return across, down
    a, b, _, d, e, _ = place.transform
    return np.array([[a, d]], float), np.array([[b, e]], float)


def pixel_areas(place: Georeference, centres: Array) -> Array:
    """The map area of a pixel at each of (n, 2) points; one number where all are alike."""
    across, down = pixel_sides(place, centres)
    return np.asarray(abs(across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0]))


def gdal_control_points(place: Georeference) -> list[Any]:
    """The control points as rasterio takes them."""
    from rasterio.control import GroundControlPoint

    return [GroundControlPoint(*point, id=str(n)) for n, point in enumerate(place.control_points, start=1)]


def _by_control_points(place: Georeference, x: Array, y: Array) -> Array:
    """The polynomial that GDAL fits, and so what gdalwarp and a GIS show."""
    import rasterio
    from rasterio._err import CPLE_BaseError

    try:
        with rasterio.Env(), rasterio.transform.GCPTransformer(gdal_control_points(place)) as transformer:
            return np.stack(transformer.xy(y, x, offset="ul"), axis=1)
    except CPLE_BaseError as error:
        raise InputError(f"the control points do not place the image ({error}); correct them") from error
