import numpy as np
import pytest
from sklearn.cluster import KMeans

import terrazzo as tz
from terrazzo.clustering.kmeans import fit_centres, nearest_centre, refine_centres


@pytest.mark.parametrize("channels", [1, 3, 4, 5, 9])
def test_nearest_centre_is_the_nearest(channels):
    random = np.random.default_rng(channels)
    points, centres = random.integers(0, 9, (channels, 1001)), random.integers(0, 9, (7, channels))
    expected = ((points.T[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(nearest_centre(points, centres), expected)


def test_there_are_no_more_centres_than_distinct_points():
    assert sorted(fit_centres(np.array([[1, 1, 2, 2, 3]]), 9).ravel()) == [1, 2, 3]


def test_an_empty_cluster_takes_the_worst_served_point():
    _, centres = refine_centres(np.array([[0, 1, 10, 11]]), np.array([[5], [1000]]), 10, np.ones(4))
    assert sorted(centres.ravel()) == [0.5, 10.5]


def test_inertia_is_that_of_scikit_learn():
    random = np.random.default_rng(0)
    points = random.normal(size=(60_000, 3)) + 4 * random.normal(size=(12, 3))[random.integers(0, 12, 60_000)]
    centres, labels = tz.kmeans(points, 8)
    assert ((points - centres[labels]) ** 2).sum() < 1.01 * KMeans(8, random_state=0).fit(points).inertia_


@pytest.mark.parametrize("repeats", [1, 20_000])
def test_weights_pull_the_centres(repeats):
    points, weights = np.tile([0, 1, 10, 500], repeats), np.tile([3, 1, 1, 0], repeats)
    centres, labels = tz.kmeans(points, 2, weights=weights)
    np.testing.assert_allclose(centres[labels[:4], 0], [0.25, 0.25, 10, 10], atol=0.02)


def test_a_value_too_rare_for_the_sample_still_gets_its_centre():
    points = np.zeros(300_000)
    points[::2], points[77], points[5] = 1, 2, np.nan
    centres, labels = tz.kmeans(points, 5)
    np.testing.assert_allclose(np.sort(centres.ravel()), [0, 1, 2], atol=1e-6)
    assert labels[5] == -1
    assert (labels == labels[77]).sum() == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"k": 0}, "k=0"), ({"weights": [1, -1, 1]}, "weights"), ({"weights": [0, 0, 0]}, "weight above 0")],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(tz.InputError, match=words):
        tz.kmeans([1, 2, 3], **{"k": 2} | arguments)
