"""Sets of leaves, each as a point whose distance from another tells how far their distributions differ."""

from typing import NamedTuple

import numpy as np

from terrazzo.clustering.kmeans import fit_centres, nearest_centre
from terrazzo.core.arrays import Array, Labels, Mask
from terrazzo.core.jit import kernel
from terrazzo.core.sample import sample_places
from terrazzo.methods.hierarchy.costs import COLOUR_WORDS
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.merging import MEANS, SIZE, SQUARES, Nodes

FLAT = 0.5**2  # the least variance credited to anything
_TEXTURED_SIZE = 4000  # pixels; the texture of a smaller area is mostly chance, and that of its outline
_AREAS_PER_PROTOTYPE = 24  # in the sample


class Areas(NamedTuple):
    """One row for each area; label 0 has none."""

    sizes: Array
    means: Array
    variances: Array  # summed over the planes
    textures: Array  # the square roots of histograms; may have no columns

    @classmethod
    def of(cls, leaves: Nodes, groups: Labels, with_texture: bool) -> "Areas":
        count = int(groups.max()) + 1
        moments = sum_rows(leaves.moments, groups, count)[1:]
        sizes = moments[:, SIZE]
        means = moments[:, MEANS:] / sizes[:, None]
        variances = np.maximum(moments[:, SQUARES] / sizes - np.einsum("ij,ij->i", means, means), 0)
        if not with_texture:
            return cls(sizes, means, variances, np.empty((count - 1, 0)))
        words = sum_rows(leaves.roots[:, COLOUR_WORDS:] ** 2 * leaves.moments[:, [SIZE]], groups, count)[1:]
        return cls(sizes, means, variances, np.sqrt(words / sizes[:, None]))

    def points(self) -> Array:
        """(areas, dimensions): the mean, the deviation, and the texture in proportion to that deviation."""
        deviations = np.sqrt(self.variances)
        strength = deviations * self.sizes / (self.sizes + _TEXTURED_SIZE)
        usual = np.average(self.textures, axis=0, weights=self.sizes) if self.textures.size else 0
        return np.column_stack([self.means, 0.5 * deviations, strength[:, None] * (self.textures - usual)])


def has_texture(scene: Scene) -> bool:
    """Whether texture should tell classes apart. One plane's says little of many bands or slices."""
    return len(scene.gains) <= 3 and not scene.is_volume


class Glimpse(NamedTuple):
    """The bounded sample of pixels from which classes are learned."""

    places: Array  # flat indices
    pixels: Array  # (n, channels)
    neighbours: Array  # the place of a valid pixel next to each, or else its own

    @classmethod
    def of(cls, scene: Scene, size: int) -> "Glimpse":
        valid = scene.full.valid
        places = sample_places(valid[:, :1] if scene.is_sample else valid, size, scene.seed)
        neighbours = places + valid.shape[2] if scene.is_sample else neighbours_of(places, valid)
        return cls(places, pixels_at(scene, places), neighbours)


def neighbours_of(places: Array, valid: Mask) -> Array:
    """The flat place of a valid pixel next to each, along the axes in turn; or else its own."""
    _, rows, columns = valid.shape
    strides = np.array([1, columns, rows * columns][: 3 if min(valid.shape) > 1 else 2])
    neighbours = np.minimum(places + strides[np.arange(len(places)) % len(strides)], valid.size - 1)
    return np.where(valid.reshape(-1)[neighbours], neighbours, places)


def pixels_at(scene: Scene, places: Array) -> Array:
    """(n, channels) values at flat places of the full image, in the units of the leaves' moments."""
    sheet, gains = (scene.sheet, 1.0) if scene.factor == 1 else (scene.full, scene.gains)
    pixels = sheet.planes.reshape(len(sheet.planes), -1).take(places, axis=1).T * gains
    return np.ascontiguousarray(pixels, np.float64)


def sum_rows(rows: Array, groups: Array, count: int) -> Array:
    """The sum of the rows in each of `count` groups."""
    return _sum_rows(np.ascontiguousarray(rows, np.float64), groups.astype(np.int32, copy=False), count)


def class_means(rows: Array, classes: Labels, weights: Array | None = None) -> Array:
    """The mean row of each class up to the highest; 0 for one without rows."""
    totals = np.bincount(classes, weights)
    sums = sum_rows(rows if weights is None else rows * weights[:, None], classes, len(totals))
    return sums / np.maximum(totals, 1)[:, None]


@kernel
def _sum_rows(rows: Array, groups: Labels, count: int) -> Array:
    sums = np.zeros((count, rows.shape[1]))
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[groups[row], column] += rows[row, column]
    return sums


def prototypes_of(points: Array, sizes: Array, count: int, seed: int) -> Labels:
    """Sort the points into about `count` tight sets, numbered from 0; few points are each a set."""
    if len(points) <= count:
        return np.unique(points.round(2) + 0.0, axis=0, return_inverse=True)[1].astype(np.int32).ravel()
    planar = np.ascontiguousarray(points.T, np.float32)
    places = sample_places(np.ones(len(points), bool), _AREAS_PER_PROTOTYPE * count, seed)
    centres = fit_centres(planar[:, places], count, seed=seed, weights=np.sqrt(sizes[places]), iterations=6)
    nearest = nearest_centre(planar, centres)
    if len(places) < len(points):  # things too rare to be in the sample get prototypes of their own
        misfits = sum((row - column[nearest]) ** 2 for row, column in zip(planar, centres.T, strict=True))
        missed = np.flatnonzero(misfits > 2 * np.asarray(misfits)[places].max())
        if len(missed):
            extra = fit_centres(planar[:, missed], count // 8, seed=seed, iterations=2)
            nearest[missed] = len(centres) + nearest_centre(planar[:, missed], extra)
    return (np.cumsum(np.bincount(nearest) > 0, dtype=np.int32) - 1)[nearest]
