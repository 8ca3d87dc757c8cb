"""The Hough transform's voting procedure, and the connected components of its clusters (steps 1 to 4b)."""

import numpy as np

from terrazzo.clustering.binning import periodic_grid
from terrazzo.clustering.histogram import Histogram, build_histogram
from terrazzo.clustering.modes import Valley, cluster_roots
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import kernel
from terrazzo.features.edges import NORMAL_X, NORMAL_Y, X, Y
from terrazzo.regions.components import join, number_sets

SMALLEST_SEED = 4  # points
_POINT_BIN = np.radians(10)  # with less, the votes of a jagged edge fall into separate clusters


def vote(places: Array, shape: tuple[int, ...], angle: float) -> tuple[Histogram, Labels]:
    """The (rho, theta) histogram of points with normals, in bins `angle` wide, and the bin of each.

    Theta goes round a whole turn, so it wraps without rho changing sign. Rho is measured from the middle
    of the image, and its bins are as wide as an error of one bin in theta can make it; so the votes of one
    line spread at most diagonally, and a bin has 8 neighbours.
    """
    x, y, normal_x, normal_y = (places[:, column].copy() for column in (X, Y, NORMAL_X, NORMAL_Y))
    rho = (x - shape[1] / 2) * normal_x + (y - shape[0] / 2) * normal_y
    votes = np.stack([rho, np.arctan2(normal_y, normal_x)], dtype=np.float32)
    sizes = np.array([angle * np.linalg.norm(shape) / 2, angle])
    grid = periodic_grid(-sizes / 2, sizes, np.array([0, 2 * np.pi]))
    return build_histogram(votes, np.ones(len(rho), bool), grid, 2**0.5)


def seed_components(points: Array, pixels: Array, voters: Array, numbers: Labels) -> tuple[Labels, Labels]:
    """The voters, component by component from the largest down, and where each component stops.

    `numbers` is the image of each point's number, with -1 elsewhere.
    """
    histogram, bins = vote(points.take(voters, axis=0), numbers.shape, _POINT_BIN)
    roots = cluster_roots(histogram.counts, histogram.neighbours, Valley(0.0, 0.0))
    return _components_by_size(pixels, voters, roots.take(bins), numbers)


@kernel
def _components_by_size(
    pixels: Array, voters: Array, clusters: Labels, numbers: Labels
) -> tuple[Labels, Labels]:
    """Edges are one pixel thin, so here diagonal neighbours are connected."""
    flat, width = numbers.reshape(-1), numbers.shape[1]
    ranks = np.zeros((len(pixels) + 1, 2), np.int32)  # by number + 1: the place among voters, and the cluster
    components = np.arange(len(voters), dtype=np.int32)
    for rank, point in enumerate(voters):
        cluster, linked = clusters[rank], -1
        ranks[point + 1, 0], ranks[point + 1, 1] = rank, cluster
        for back in (1, width + 1, width, width - 1):
            other = np.uint32(flat[np.uint64(pixels[point] - back)] + 1)
            is_alike = ranks[other, 1] == cluster
            if is_alike & (linked >= 0):
                join(components, linked, ranks[other, 0])
            linked = ranks[other, 0] if is_alike else linked
        components[rank] = components[linked if linked >= 0 else rank]
    sizes = np.zeros(number_sets(components, len(voters)) + 1, np.int32)
    for component in components:
        sizes[component] += 1
    seeds = np.flatnonzero(sizes >= SMALLEST_SEED)
    seeds = seeds[np.argsort(-sizes[seeds], kind="mergesort")]
    stops = np.cumsum(sizes[seeds]).astype(np.int32)
    total = stops[-1] if len(stops) else 0
    slots = np.full(len(sizes), total, np.int32)  # the other components all write to one spare slot
    slots[seeds] = stops - sizes[seeds]
    members = np.empty(total + 1, np.int32)
    for rank, component in enumerate(components):
        members[slots[component]] = voters[rank]
        slots[component] += slots[component] < total
    return members[:total], stops
