from collections import Counter

import numpy as np
import pytest
from support import same_partition

from terrazzo.clustering.binning import choose_grid, periodic_grid
from terrazzo.clustering.histogram import build_histogram
from terrazzo.clustering.modes import Valley, cluster_roots
from terrazzo.core.sample import draw_sample


def clusters_of(histogram):
    return cluster_roots(histogram.counts, histogram.neighbours, Valley(0.0, 0.0))


@pytest.mark.parametrize(("dimensions", "radius"), [(1, 2), (2, 1), (2, 1.5), (3, 1.5), (6, 1)])
def test_bins_and_neighbours_match_a_dictionary(dimensions, radius):
    rng = np.random.default_rng(dimensions)
    values = rng.normal(0, 3 / dimensions**1.3, (dimensions, 300, 200)).astype(np.float32)
    mask, periods = rng.random((300, 200)) > 0.2, np.r_[5.0, np.zeros(dimensions - 1)]
    grid = periodic_grid(np.zeros(dimensions), np.ones(dimensions), periods)
    histogram, bins = build_histogram(values, mask, grid, radius)

    expected = np.floor(values[:, mask]).astype(int).T
    expected[:, 0] %= 5
    np.testing.assert_array_equal(histogram.coordinates[bins[mask]], expected)
    assert not bins[~mask].any()
    cells = histogram.coordinates[1:]
    assert dict(zip(map(tuple, cells), histogram.counts[1:], strict=True)) == Counter(map(tuple, expected))
    for own, cell in enumerate(cells, start=1):
        apart = np.abs(cells - cell)
        apart[:, 0] = np.minimum(apart[:, 0], 5 - apart[:, 0])
        near = set(np.flatnonzero(np.linalg.norm(apart, axis=1) <= radius) + 1) - {own}
        assert set(histogram.neighbours[own]) - {0} == near


def histogram_of(counts):
    values = np.argwhere(counts).repeat(counts[counts > 0], axis=0).T[:, None].astype(np.float32)
    grid = periodic_grid(np.full(2, -0.5), np.ones(2), np.zeros(2))
    return build_histogram(np.ascontiguousarray(values), np.ones(values.shape[1:], bool), grid, 1)[0]


@pytest.mark.parametrize("seed", range(5))
def test_clusters_are_the_trees_of_links_to_the_largest_neighbour(seed):
    histogram = histogram_of(np.random.default_rng(seed).permutation(120).reshape(10, 12))

    def root(own):
        best = max([own, *histogram.neighbours[own]], key=histogram.counts.__getitem__)
        return own if best == own else root(best)

    assert same_partition(clusters_of(histogram)[1:], np.array([root(b) for b in range(1, 120)]))


def test_a_plateau_of_any_shape_is_one_mode():
    horseshoe = np.array([[5, 0, 5, 0, 3], [5, 0, 5, 0, 3], [5, 5, 5, 0, 3]])
    assert len(set(clusters_of(histogram_of(horseshoe))[1:])) == 2


@pytest.mark.parametrize("level", [1, 3, 0.37])
def test_bins_of_quantised_values_hold_equally_many_levels(level):
    values = np.random.default_rng(0).integers(0, 75, (90, 90, 1)).cumsum(axis=1) % 200 * level
    grid = choose_grid(draw_sample(values, np.ones((90, 90), bool)), np.zeros(1))
    held = np.unique(np.floor((np.arange(200) * level - grid.origin) / grid.size), return_counts=True)[1]
    assert len(set(held[1:-1])) == 1
