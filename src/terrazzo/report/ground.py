"""Areas in square metres, for maps in longitude and latitude, whose pixels shrink towards the poles."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.image import Georeference, Image
from terrazzo.core.threads import spans
from terrazzo.regions.placement import pixel_areas, placement, to_map

Part = tuple[Labels, tuple[int, int]]  # some labels, and the row and column at which they begin

_ELLIPSOID = re.compile(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([^,]+),([^,\]]+)')


class _Globe(NamedTuple):
    radius: float  # at the equator, in metres
    flattening: float
    radians: float  # in a unit of the map

    def square_metres(self, latitudes: Array) -> Array:
        """In a square unit of the map: the two radii of curvature, times the cosine."""
        angles, squashing = latitudes * self.radians, self.flattening * (2 - self.flattening)
        radii = self.radius**2 * (1 - squashing) / (1 - squashing * np.sin(angles) ** 2) ** 2
        return np.asarray(radii * np.cos(angles).clip(0) * self.radians**2)


def ground_columns(image: Image, numbers: Array, parts: Iterable[Part]) -> dict[str, Array]:
    """`area_m2` of each of these labels, if the image is flat and its CRS geographic."""
    place = placement(image.georeference)
    if len(image.shape) != 2 or place is None or (globe := _globe_of(place)) is None:
        return {}
    areas = np.zeros(numbers.max(initial=0) + 1)
    for labels, (top, left) in parts:
        for start, stop in spans(*labels.shape):
            owners, lengths, middles = _runs(labels[start:stop])
            middles += left, top + start
            each = pixel_areas(place, middles) * globe.square_metres(to_map(place, middles)[:, 1])
            np.add.at(areas, owners, lengths * each)
    return {"area_m2": areas[numbers]}


def _runs(labels: Labels) -> tuple[Labels, Array, Array]:
    """The label, length and middle x, y of each run of equal labels along a row."""
    starts = np.flatnonzero(np.diff(labels, axis=1, prepend=np.int32(-1)))
    lengths, (rows, columns) = np.diff(starts, append=labels.size), np.divmod(starts, labels.shape[1])
    return labels[rows, columns], lengths, np.column_stack([columns + lengths / 2, rows + 0.5])


def _globe_of(place: Georeference) -> _Globe | None:
    if not place.crs:
        return None
    import rasterio

    try:
        with rasterio.Env():
            crs = rasterio.CRS.from_user_input(place.crs)
            if not (crs.is_geographic and (ellipsoid := _ELLIPSOID.search(crs.to_wkt()))):
                return None
            radius, inverse_flattening = map(float, ellipsoid.groups())  # which is 0 for a sphere
            return _Globe(radius, inverse_flattening and 1 / inverse_flattening, crs.units_factor[1])
    except rasterio.errors.CRSError:  # the rest of a table needs no CRS
        return None
