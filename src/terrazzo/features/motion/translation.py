"""Flow vectors as they are, as in Matas and Kittler's motion experiment."""

from dataclasses import dataclass, replace

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.core.field import Field
from terrazzo.core.image import Image
from terrazzo.core.jit import kernel
from terrazzo.core.sample import Sample, sample_places
from terrazzo.core.threads import map_spans
from terrazzo.features.affine import Affine
from terrazzo.features.base import Encoder
from terrazzo.features.motion.input import FlowFeature

_RADIUS = 2  # of the window in which a vector looks for its like
_LONELY = 4.0  # times the usual distance to the third most similar vector there
_THIRD_NEAREST = 0.65  # that distance under Gaussian noise, in deviations
_ALWAYS_NEAR = 1.0  # field units


@dataclass(frozen=True)
class Translation(FlowFeature):
    """(u, v) itself, so a class is a set of pixels that shift alike.

    A vector unlike nearly all around it does not vote, and is labelled from its context.
    """

    name = "translation"
    is_local = False
    preferred_method = "fsd"

    def fit(self, sample: Sample) -> Encoder:
        return Shifts(**vars(Affine.spanning(sample)))


@dataclass(frozen=True, eq=False)
class Shifts(Affine):
    def encode(self, image: Image) -> Field:
        field = super().encode(image)
        planes = np.where(image.mask, field.values, np.float32(np.inf))
        padded = np.pad(planes, [(0, 0), (_RADIUS, _RADIUS), (_RADIUS, _RADIUS)], constant_values=np.inf)
        distances = np.concatenate(map_spans(_third_nearest, *image.shape, field.values, padded))
        usual = float(np.quantile(distances.flat[sample_places(image.mask, 2048)], 0.5, method="lower"))
        uncertain = image.mask & (distances > _LONELY * usual + _ALWAYS_NEAR)
        # Where motions interleave, the differences between next neighbours are no measure of the noise.
        noise = usual / _THIRD_NEAREST if np.isfinite(usual) else None
        return replace(field, uncertain=uncertain, noise=noise)


@kernel
def _third_nearest(planes: Array, padded: Array, start: int, stop: int) -> Array:
    """For some rows, each vector's distance from the third most similar other one in its window."""
    columns = planes.shape[2]
    result = np.full((stop - start, columns), np.inf, np.float32)
    for row in range(start, stop):
        first, second, third = result[row - start].copy(), result[row - start].copy(), result[row - start]
        for down in range(2 * _RADIUS + 1):
            for across in range(2 * _RADIUS + 1):
                us, vs = padded[0, row + down, across:], padded[1, row + down, across:]
                for x in range(0 if down == across == _RADIUS else columns):
                    du, dv = us[x] - planes[0, row, x], vs[x] - planes[1, row, x]
                    square = du * du + dv * dv
                    third[x] = min(third[x], max(second[x], square))
                    second[x] = min(second[x], max(first[x], square))
                    first[x] = min(first[x], square)
    return np.sqrt(result)
