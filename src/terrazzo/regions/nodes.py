"""What is known of each region of a graph: sums that add up when two regions merge."""

from typing import NamedTuple

import numpy as np

from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import inline, kernel, step
from terrazzo.regions.adjacency import Edges

SIZE, PERIMETER, SQUARES, MEANS = range(4)  # the columns of `Nodes.moments`; sums of values from MEANS on


class Nodes(NamedTuple):
    """One row per label. `roots` are the square roots of normalised histograms, and may have no columns."""

    moments: Array
    roots: Array

    @classmethod
    def of(cls, moments: Array) -> "Nodes":
        """Without histograms."""
        return cls(moments, np.empty((len(moments), 0), np.float32))


def measure_nodes(labels: Labels, count: int, planes: Array, edges: Edges) -> Nodes:
    """The moments of the planar values over each of `count` labels, without histograms."""
    moments = np.zeros((count + 1, MEANS + len(planes)))
    _add_moments(labels.reshape(-1), planes.reshape(len(planes), -1), moments)
    add_perimeters(*edges, moments)
    return Nodes.of(moments)


def label_sizes(labels: Labels, count: int) -> Array:
    """The pixels of each label below `count`, as floats."""
    return _count_runs(labels.reshape(-1), count)


@kernel
def _count_runs(labels: Labels, count: int) -> Array:
    sizes, start = np.zeros(count), 0
    for pixel in range(1, len(labels) + 1):
        if pixel == len(labels) or labels[pixel] != labels[start]:
            sizes[labels[start]] += pixel - start
            start = pixel
    return sizes


@inline
def by_size(moments: Array, first: int, second: int) -> tuple[int, int]:
    """The smaller region, then the larger."""
    return (first, second) if moments[first, SIZE] <= moments[second, SIZE] else (second, first)


@inline
def joint_size(moments: Array, first: int, second: int) -> float:
    """Ward's weight of a pair: half of equal sizes, and nearly the smaller of unequal ones."""
    size: float = (
        moments[first, SIZE] * moments[second, SIZE] / (moments[first, SIZE] + moments[second, SIZE])
    )
    return size


@inline
def mean_distance(moments: Array, first: int, second: int) -> float:
    """The squared distance between two regions' means."""
    total, ours, theirs = 0.0, 1 / moments[first, SIZE], 1 / moments[second, SIZE]
    for column in range(MEANS, moments.shape[1]):
        total += (moments[first, column] * ours - moments[second, column] * theirs) ** 2
    return total


@inline
def spread_of(moments: Array, region: int) -> float:
    """A region's variance, summed over the planes."""
    share: float = 1 / moments[region, SIZE]
    total: float = moments[region, SQUARES] * share
    for column in range(MEANS, moments.shape[1]):
        total -= (moments[region, column] * share) ** 2
    return max(total, 0.0)


@inline
def absorb(nodes: Nodes, kept: int, lost: int) -> None:
    moments, roots = nodes
    share = np.float32(moments[lost, SIZE] / (moments[kept, SIZE] + moments[lost, SIZE]))
    ours, theirs = roots[kept], roots[lost]
    for word in range(len(ours)):
        ours[word] = np.sqrt((np.float32(1) - share) * ours[word] ** 2 + share * theirs[word] ** 2)
    for column in range(moments.shape[1]):
        moments[kept, column] += moments[lost, column]


@step
def _add_moments(labels: Array, planes: Array, moments: Array) -> None:
    for pixel in range(len(labels)):
        label, squares = np.uint32(labels[pixel]), 0.0
        for channel in range(len(planes)):
            value = np.float64(planes[channel, pixel])
            moments[label, MEANS + channel] += value
            squares += value * value
        moments[label, SIZE] += 1
        moments[label, SQUARES] += squares


@step
def add_perimeters(ends: Array, sums: Array, moments: Array) -> None:
    for edge in range(len(ends)):
        moments[ends[edge, 0], PERIMETER] += sums[edge, 0]
        moments[ends[edge, 1], PERIMETER] += sums[edge, 0]
