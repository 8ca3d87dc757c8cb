"""Components, adjacency, the watershed, merging and the tree, against slow references."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.cluster import hierarchy
from skimage.measure import label
from support import same_partition

from terrazzo.core.arrays import as_volume
from terrazzo.core.relabelling import relabel
from terrazzo.regions import merging
from terrazzo.regions.adjacency import Edges, find_edges
from terrazzo.regions.components import connected_components, merged_groups
from terrazzo.regions.merging import merge_regions
from terrazzo.regions.nodes import MEANS, PERIMETER, SIZE, label_sizes, measure_nodes
from terrazzo.regions.tree import Tree
from terrazzo.regions.watershed import watershed

shapes = pytest.mark.parametrize("shape", [(1, 30), (30, 1), (17, 23), (230, 210), (5, 9, 11)])


def random_labels(shape, count=3):
    return np.random.default_rng(0).integers(0, count, shape).astype(np.int32)


@shapes
def test_components_match_scikit_image(shape):
    labels = random_labels(shape)
    components, owners = connected_components(labels)
    np.testing.assert_array_equal(components, label(labels, connectivity=1))
    np.testing.assert_array_equal(relabel(components, owners), labels)
    np.testing.assert_array_equal(label_sizes(components, len(owners)), np.bincount(components.ravel()))


@shapes
def test_edges_match_a_dictionary(shape):
    labels, cue = as_volume(random_labels(shape, 40)), np.random.default_rng(1).random(shape, np.float32)
    cue, expected = as_volume(cue), defaultdict(lambda: np.zeros(3))
    for here in np.ndindex(labels.shape):
        for axis in range(3):
            there = tuple(n + (k == axis) for k, n in enumerate(here))
            if there[axis] < labels.shape[axis] and 0 != labels[here] != labels[there] != 0:
                cues = 1, max(cue[here], cue[there]), cue[tuple(n // 2 * 2 for n in here)]
                expected[tuple(sorted((labels[here], labels[there])))] += cues
    edges = find_edges(labels, cue[None], cue[None, ::2, ::2, ::2].copy())
    assert len(edges.ends) == len(expected)
    np.testing.assert_allclose(edges.sums, [expected[tuple(ends)] for ends in edges.ends], rtol=1e-4)


@shapes
def test_each_basin_is_connected_and_holds_one_minimum(shape):
    relief = as_volume(np.random.default_rng(0).random(shape, np.float32))
    pieces, count = watershed(
        relief, np.zeros((1, *relief.shape), np.float32), np.ones(relief.shape, bool), 0
    )
    padded = np.pad(relief, 1, constant_values=2)
    lowest = np.min([np.roll(padded, side, axis) for axis in range(3) for side in (1, -1)], axis=0)
    assert sorted(pieces[relief < lowest[1:-1, 1:-1, 1:-1]]) == list(range(1, count + 1))
    np.testing.assert_array_equal(pieces, label(pieces, connectivity=1))


def ward(nodes, ends, sums, costs, start, stop):
    first, second = nodes.moments[ends[start:stop].T]
    apart = first[:, MEANS:] / first[:, [SIZE]] - second[:, MEANS:] / second[:, [SIZE]]
    costs[start:stop] = np.log2(np.square(apart).sum(axis=1) / (1 / first[:, SIZE] + 1 / second[:, SIZE]))


def test_rounds_on_a_complete_graph_give_wards_clustering():
    points = np.random.default_rng(0).normal(size=(12, 2)).astype(np.float32)
    ends = np.ascontiguousarray(np.transpose(np.triu_indices(12, 1)) + 1, np.int32)
    edges = Edges(ends, np.ones((len(ends), 1), np.float32))
    nodes = measure_nodes(np.arange(1, 13, dtype=np.int32)[None], 12, points.T.copy(), edges)
    merges, reference = merge_regions(nodes, edges, ward, 0.25), hierarchy.ward(points)
    np.testing.assert_allclose(np.sort(merges.levels), np.log2(reference[:, 2] ** 2 / 2), atol=1e-4)


@pytest.fixture
def graph():
    leaves, owners = connected_components(random_labels((30, 40), 6))
    values = np.random.default_rng(2).random((2, 30, 40), np.float32)
    edges = find_edges(leaves)
    return leaves, values, edges, measure_nodes(leaves, len(owners) - 1, values, edges)


def test_merged_nodes_equal_nodes_measured_afresh(graph):
    leaves, values, edges, nodes = graph
    groups = merged_groups(merge_regions(nodes, edges, ward, 0.5, limit=-2).pairs, len(nodes.moments))
    merged = relabel(leaves, groups)
    fresh = measure_nodes(merged, groups.max(), values, find_edges(merged)).moments
    assert 10 < groups.max() < leaves.max() / 2
    assert fresh[:, PERIMETER].any()
    np.testing.assert_allclose(nodes.moments[np.unique(groups, return_index=True)[1]], fresh)


def test_a_tree_cuts_where_its_merges_say(graph):
    leaves, _, edges, nodes = graph
    sizes, count = nodes.moments[:, SIZE].copy(), len(nodes.moments)
    merges = merge_regions(nodes, edges, ward, 0.5)
    tree = Tree.of(leaves, edges, merges, sizes, np.arange(count, dtype=np.int32))
    for level in (-6, -3, -1, 0.5):
        assert same_partition(tree.groups(level), merged_groups(merges.pairs[merges.levels < level], count))
    assert tree.groups(count=50).max() == 50
    coarse, fine = (tree.groups(level, min_size=6) for level in (-1, -3))
    assert same_partition(fine, fine * count + coarse)
    islands = label(leaves > 0, connectivity=1)
    on_the_mainland = np.unique(fine[leaves][islands == np.bincount(islands[islands > 0]).argmax()])
    assert np.bincount(fine, sizes)[on_the_mainland].min() >= 6


@pytest.mark.parametrize("shape", [(1, 700, 600), (60, 90, 90)])
def test_edges_of_many_slabs_are_each_listed_once(shape):
    labels = connected_components(random_labels(shape, 2) + 1)[0]
    sides = [np.moveaxis(labels, axis, 0) for axis in range(3)]
    faces = np.sort(np.hstack([[side[:-1].ravel(), side[1:].ravel()] for side in sides]), axis=0)
    keys, counts = np.unique(([2**32, 1] @ faces)[faces[0] != faces[1]], return_counts=True)
    edges = find_edges(labels)
    order = np.argsort(edges.ends @ [2**32, 1])
    np.testing.assert_array_equal(edges.ends[order] @ [2**32, 1], keys)
    np.testing.assert_array_equal(edges.sums[order, 0], counts)


def test_strips_merge_as_one_graph_does_and_leave_no_seam(monkeypatch):
    pixels = np.arange(1, 600 * 150 + 1, dtype=np.int32).reshape(600, 150)
    values, edges = np.random.default_rng(0).random((2, 600, 150), np.float32), find_edges(pixels)

    def regions():
        nodes = measure_nodes(pixels, pixels.size, values, edges)
        pairs = merge_regions(nodes, edges, ward, 0.5, limit=-1.5).pairs
        return relabel(pixels, merged_groups(pairs, pixels.size + 1))

    in_strips = regions()
    monkeypatch.setattr(merging, "_STRIP_EDGES", 10**9)
    whole = regions()
    assert in_strips.max() == pytest.approx(whole.max(), rel=0.01)
    parted, expected = (labels[1:] != labels[:-1] for labels in (in_strips, whole))
    assert 0.97 < (parted == expected).mean() < 1
    assert np.abs(parted.mean(axis=1) - expected.mean(axis=1)).max() < 0.15


def test_a_basin_that_winds_through_every_span_is_one_piece():
    relief = np.arange(400 * 300, 0, -1, dtype=np.float32).reshape(1, 400, 300)
    relief[0, 1::2] = relief[0, 1::2, ::-1]
    mask = np.ones(relief.shape, bool)
    mask[0, 1::4, :-1] = mask[0, 3::4, 1:] = False
    relief[0, ::2] = np.sort(relief[0, ::2])[:, ::-1]
    relief[0, 2::4] = relief[0, 2::4, ::-1]
    pieces, count = watershed(relief, np.zeros((1, *relief.shape), np.float32), mask, 0)
    assert count == 1
    np.testing.assert_array_equal(pieces, mask)
