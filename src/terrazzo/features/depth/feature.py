"""The plane that each pixel lies on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.field import FULL_RANGE, Field
from terrazzo.core.image import Image
from terrazzo.core.options import check_positive
from terrazzo.core.partition import Partition
from terrazzo.core.sample import Sample
from terrazzo.features.base import Columns, Encoder, Feature, painted
from terrazzo.features.depth.chart import chart_of
from terrazzo.features.depth.description import describe_planes
from terrazzo.features.depth.input import checked_intrinsics, measured
from terrazzo.features.depth.sparse import facets_at_any_density

_UNIT = 2 / FULL_RANGE  # a normal's components run from -1 to 1
_FARTHEST = 100.0  # scene sizes
_RESOLUTION = 0.01  # so fine that facets found to differ fall in separate bins


@dataclass(frozen=True)
class Range(Feature):
    """Each pixel's plane: its unit normal, and its distance as a share of the scene's.

    The image is a depth map, or (rows, columns, 3) points, in any unit. 0 is missing.

    Args:
        intrinsics: (fx, fy, cx, cy) in pixels, or the 3 x 3 camera matrix, of a depth map.
        tolerance: larger lets a rougher or more curved surface count as one plane.
    """

    name = "range"
    preferred_method = "gt"
    is_local = False
    intrinsics: Sequence[float] | Sequence[Sequence[float]] | Array | None = None
    tolerance: float = 1.0

    def __post_init__(self) -> None:
        check_positive("tolerance", self.tolerance, most=1e9)
        object.__setattr__(self, "intrinsics", checked_intrinsics(self.intrinsics))

    def at_scale(self, scale: float) -> Self:
        return replace(self, tolerance=self.tolerance * scale)

    def prepare(self, image: Image) -> Image:
        return measured(image, checked_intrinsics(self.intrinsics))

    def fit(self, sample: Sample) -> Encoder:
        return Planes(np.array(self.intrinsics or (), np.float64), float(self.tolerance))

    def titled(self, image: Image) -> Image:
        if image.n_channels != 3 or image.band_names:
            return image
        points = image.holding(image.data, image.mask)
        points.band_names, points.is_colour = ("x", "y", "z"), False
        return points

    def region_columns(self, image: Image, partition: Partition) -> Columns:
        return describe_planes(self.prepare(image), checked_intrinsics(self.intrinsics), partition)


@dataclass(frozen=True, eq=False)
class Planes(Encoder):
    intrinsics: Array  # empty if unknown
    tolerance: float

    def encode(self, image: Image) -> Field:
        chart = chart_of(image, checked_intrinsics(self.intrinsics) if len(self.intrinsics) else None)
        facets, planes = facets_at_any_density(chart, self.tolerance)
        vectors = chart.scene_planes(planes)
        if not chart.is_perspective:  # the scene's origin may be far away, so measure from its middle
            vectors[:, 3] -= vectors[:, :3] @ np.linalg.inv(chart.matrix)[:3, 3] * chart.matrix[3, 3]
        vectors[:, 3] /= chart.size
        values = painted(facets, vectors.clip(-_FARTHEST, _FARTHEST) / _UNIT)
        return Field(values, image.mask, np.zeros(4), _UNIT, np.zeros(4), resolution=_RESOLUTION)
