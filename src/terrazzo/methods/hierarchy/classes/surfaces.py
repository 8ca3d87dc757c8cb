"""A given number of classes, each a set of whole areas.

Sets are joined in the order that least lengthens a description of the image: each pixel by its set's Gaussian
and its histogram of textures, plus the boundaries between sets.
"""

import math
from typing import NamedTuple

import numpy as np

from terrazzo.clustering.codebook import cluster_points
from terrazzo.clustering.groups import group_means
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.fastlog import log2
from terrazzo.core.jit import inline, kernel
from terrazzo.methods.hierarchy.classes.areas import FLAT, Areas, prototypes_of
from terrazzo.methods.hierarchy.classes.gaussians import (
    covariances_of,
    entropy_in_place,
    leading_axes,
    padded,
)
from terrazzo.methods.hierarchy.scene import Scene
from terrazzo.regions.adjacency import Edges

_PROTOTYPES = 160
MOST_GAUSSIANS = 80  # more classes than this are found by k-means
_VIEW_FLOOR = 6.0**2  # a variance; without it, the bands of a photo's smooth sky would outrank its objects
_STRANGEST = 30.0  # nats a pixel: a set that would cost more joins as outliers, and changes no Gaussian


class _Sets(NamedTuple):
    sizes: Array
    means: Array
    covariances: Array
    textures: Array  # histograms
    borders: Array  # (sets, sets): the nats that their shared boundary costs


def group_areas(areas: Areas, borders: Edges, pixels: Array, owners: Labels, k: int, scene: Scene) -> Labels:
    """Each area's class, from 0: `k` of them, unless fewer areas differ.

    `borders` joins rows of `areas` and holds each boundary's cost; `owners` has each sampled pixel's row.
    """
    points = areas.points()
    if k > MOST_GAUSSIANS:
        planar, everything = np.ascontiguousarray(points.T, np.float32), np.ones(len(points), bool)
        return cluster_points(planar, everything, k, seed=scene.seed, restarts=1, weights=areas.sizes)[1]
    members = prototypes_of(points, areas.sizes, _PROTOTYPES, scene.seed)
    sizes, axes = np.bincount(members, areas.sizes), leading_axes(pixels)
    count, means = len(sizes), group_means(areas.means, members, areas.sizes)
    covariances = covariances_of((pixels - means[members[owners]]) @ axes, members[owners], count)
    covariances = padded(covariances, sizes, _VIEW_FLOOR if scene.is_view else FLAT)
    first, second = members[borders.ends].T
    shared = np.bincount(first * count + second, borders.sums[:, 0], count * count).reshape(count, count)
    textures = group_means(areas.textures**2, members, areas.sizes)
    sets = _Sets(sizes, means @ axes, covariances, textures, (shared + shared.T).astype(np.float64))
    return _join_cheapest(sets, k)[members]


@inline
def _pool(sets: _Sets, first: int, second: int, covariance: Array) -> float:
    """Fill in the lower triangle of the two sets' joint covariance, and give the second's share."""
    share: float = sets.sizes[second] / (sets.sizes[first] + sets.sizes[second])
    for row in range(len(covariance)):
        apart = share * (1 - share) * (sets.means[first, row] - sets.means[second, row])
        for column in range(row + 1):
            ours, theirs = sets.covariances[first, row, column], sets.covariances[second, row, column]
            between = apart * (sets.means[first, column] - sets.means[second, column])
            covariance[row, column] = ours + share * (theirs - ours) + between
    return share


@kernel
def _joint_entropy(sets: _Sets, first: int, second: int, scratch: Array) -> float:
    share = _pool(sets, first, second, scratch)
    total = 0.0
    for word in range(sets.textures.shape[1]):
        chance = (1 - share) * sets.textures[first, word] + share * sets.textures[second, word]
        total -= chance * log2(chance + 1e-9)
    return entropy_in_place(scratch) + math.log(2) * total


@kernel
def _join_cheapest(sets: _Sets, k: int) -> Labels:
    """Join the cheapest pair until `k` sets are left; give the set that each ends in."""
    count, sizes, scratch = len(sets.sizes), sets.sizes, np.zeros(sets.covariances.shape[1:])
    classes = np.arange(count).astype(np.int32)
    own = np.array([_joint_entropy(sets, index, index, scratch) for index in range(count)])
    costs, outliers = np.full((count, count), np.inf), np.zeros((count, count), np.bool_)
    start, stop = 0, count
    for _ in range(count - k):
        for first in range(start, stop):
            for second in range(first if stop - start > 1 else count):
                if second == first or classes[second] != second:
                    continue
                joint = _joint_entropy(sets, first, second, scratch)
                rise = sizes[first] * (joint - own[first]) + sizes[second] * (joint - own[second])
                cost, most = rise - sets.borders[first, second], _STRANGEST * min(sizes[first], sizes[second])
                costs[first, second] = costs[second, first] = min(cost, most)
                outliers[first, second] = outliers[second, first] = cost > most
        kept, lost = divmod(int(costs.argmin()), count)
        if sizes[kept] < sizes[lost]:
            kept, lost = lost, kept
        if not outliers[kept, lost]:
            _absorb(sets, kept, lost)
            own[kept] = _joint_entropy(sets, kept, kept, scratch)
        for other in range(count):
            costs[lost, other] = costs[other, lost] = np.inf
            classes[other] = kept if classes[other] == lost else classes[other]
        start, stop = kept, kept + 1
    return classes


@kernel
def _absorb(sets: _Sets, kept: int, lost: int) -> None:
    share = _pool(sets, kept, lost, sets.covariances[kept])
    for rows in (sets.means, sets.textures):
        for column in range(rows.shape[1]):
            rows[kept, column] += share * (rows[lost, column] - rows[kept, column])
    for other in range(len(sets.sizes)):
        sets.borders[kept, other] += sets.borders[lost, other]
        sets.borders[other, kept] = sets.borders[kept, other]
    sets.sizes[kept] += sets.sizes[lost]
