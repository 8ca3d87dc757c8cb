"""Sets of leaves, each as a point whose distance from another tells how far their distributions differ."""

from typing import NamedTuple

import numpy as np

from terrazzo.clustering.groups import group_sums
from terrazzo.clustering.kmeans import fit_centres, nearest_centre
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.relabelling import ranks
from terrazzo.core.sample import sample_places
from terrazzo.methods.hierarchy.costs import COLOUR_WORDS
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.nodes import MEANS, SIZE, SQUARES, Nodes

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
        moments = group_sums(leaves.moments, groups, count)[1:]
        sizes = moments[:, SIZE]
        means = moments[:, MEANS:] / sizes[:, None]
        variances = np.maximum(moments[:, SQUARES] / sizes - np.einsum("ij,ij->i", means, means), 0)
        counts = textures_of(leaves, with_texture) ** 2 * leaves.moments[:, [SIZE]]
        words = group_sums(counts, groups, count)[1:]
        return cls(sizes, means, variances, np.sqrt(words / sizes[:, None]))

    def points(self) -> Array:
        """(areas, dimensions): the mean, the deviation, and the texture in proportion to that deviation."""
        deviations = np.sqrt(self.variances)
        strength = deviations * self.sizes / (self.sizes + _TEXTURED_SIZE)
        usual = np.average(self.textures, axis=0, weights=self.sizes) if self.textures.size else 0
        return np.column_stack([self.means, 0.5 * deviations, strength[:, None] * (self.textures - usual)])


def has_texture(scene: Scene) -> bool:
    """Whether texture should tell classes apart. One plane's says little of many bands or slices."""
    return not (scene.has_spectra or scene.is_volume)


def textures_of(leaves: Nodes, wanted: bool) -> Array:
    """The square roots of the leaves' histograms of texture; no columns unless they are `wanted`."""
    return leaves.roots[:, COLOUR_WORDS:] if wanted else leaves.roots[:, :0]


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
    return ranks(nearest)[1].astype(np.int32)
