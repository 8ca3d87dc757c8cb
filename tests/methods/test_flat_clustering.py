"""The rules that k-means, spectral clustering and mean shift share, and what sets each apart."""

import numpy as np
import pytest
from sklearn.datasets import make_circles
from support import same_partition

import terrazzo as tz

every_method = pytest.mark.parametrize("method", ["kmeans", "spectral", "meanshift"])


def classes_of(image, method, k, **options):
    return tz.segment(image, method=method, n_classes=None if method == "meanshift" else k, **options).classes


def stripes(shape, levels=(40, 120, 200, 40), noise=4):
    clean = np.broadcast_to(np.repeat(levels, shape[-1] // len(levels)), shape)
    return np.rint(clean + np.random.default_rng(0).normal(0, noise, shape)), clean


@every_method
@pytest.mark.parametrize("shape", [(40, 60), (8, 12, 40)])
def test_finds_classes_in_pictures_and_volumes(method, shape):
    image, truth = stripes(shape)
    assert same_partition(classes_of(image, method, 3, channel_axis=None), truth)


@every_method
def test_values_under_the_mask_change_nothing(method):
    image, truth = stripes((40, 60))
    mask = np.ones(image.shape, bool)
    mask[5:20, 10:40] = False
    found = classes_of(image, method, 3, mask=mask)
    assert same_partition(found, truth * mask)
    assert not found[~mask].any()
    np.testing.assert_array_equal(classes_of(np.where(mask, image, np.nan), method, 3), found)


@every_method
def test_units_and_workers_change_nothing(method):
    image = stripes((220, 240), noise=25)[0].clip(0, 255).astype(np.uint8)
    expected = classes_of(image, method, 5, workers=1)
    np.testing.assert_array_equal(classes_of(16.0 * image, method, 5, workers=3), expected)


@every_method
def test_an_angle_wraps_around(method):
    angles, truth = stripes((40, 60), (0, 120, 240, 0))
    assert same_partition(classes_of(angles % 360, method, 3, features=tz.Raw(periods=[360])), truth)


@every_method
def test_more_classes_than_values_gives_one_for_each(method):
    image = stripes((20, 40), noise=0)[0]
    assert same_partition(tz.segment(image, method=method, n_classes=7).classes, image)
    for constant in (np.full((9, 9), 3), np.ones((1, 1))):
        assert tz.segment(constant, method=method, n_classes=2).n_regions == 1


@pytest.mark.parametrize("method", ["kmeans", "spectral"])
def test_the_count_is_needed_and_met(method):
    noise = np.random.default_rng(0).random((30, 30))
    assert tz.segment(noise, method=method, n_classes=40).n_classes == 40
    with pytest.raises(tz.InputError, match="n_classes"):
        tz.segment(noise, method=method)


def test_spectral_clustering_follows_rings_where_kmeans_cannot():
    points, truth = make_circles(3600, noise=0.05, factor=0.5, random_state=0)
    image, truth = points.reshape(60, 60, 2), truth.reshape(60, 60)
    assert tz.metrics.matched_accuracy(classes_of(image, "spectral", 2, features="raw"), truth) > 0.99
    assert tz.metrics.matched_accuracy(classes_of(image, "kmeans", 2, features="raw"), truth) < 0.6


def test_spectral_clustering_keeps_the_closer_of_separate_values_together():
    image = stripes((20, 60), (0, 10, 100), noise=0)[0]
    assert same_partition(classes_of(image, "spectral", 2), image > 50)


@pytest.mark.parametrize("channels", [1, 3, 12])
@pytest.mark.parametrize("kind", ["normal", "uniform", "poisson"])
def test_mean_shift_finds_nothing_in_noise(channels, kind):
    noise = getattr(np.random.default_rng(0), kind)(size=(80, 80, channels))
    assert tz.segment(noise, method="meanshift").n_regions == 1


def test_mean_shift_takes_its_radius_in_the_features_units():
    image = stripes((30, 60), (100, 110, 200), noise=0)[0]
    counts = [tz.segment(image, method=tz.MeanShift(range_radius=r)).n_regions for r in (5, 30, 300)]
    assert counts == [3, 2, 1]


def test_mean_shift_refines_to_reach_a_count():
    image = stripes((30, 60), (100, 101, 200), noise=0)[0]
    assert tz.segment(image, method="meanshift").n_classes == 2
    assert same_partition(tz.segment(image, method="meanshift", n_classes=3).classes, image)


def test_spectral_clustering_refuses_more_classes_than_it_can_hold():
    with pytest.raises(tz.InputError, match="at most 512 classes"):
        tz.segment(np.random.default_rng(0).random((60, 60)), method="spectral", n_classes=3000)


@pytest.mark.parametrize("method", ["kmeans", "spectral"])
@pytest.mark.parametrize("features", ["colour", "hsv"])
def test_a_few_islands_in_a_mask_are_labelled(method, features):
    stripes = np.indices((400, 300))[1] // 100
    picture = 200 * np.eye(3)[stripes] + np.random.default_rng(0).uniform(10, 20, (400, 300, 3))
    mask = np.indices(stripes.shape)[0] > 370  # the first spans hold no pixel at all
    result = tz.segment(picture, method=method, features=features, n_classes=3, mask=mask)
    assert np.array_equal(result.classes, (stripes + 1) * mask)
