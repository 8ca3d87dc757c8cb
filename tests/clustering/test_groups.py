import numpy as np

from terrazzo.clustering.groups import group_means, group_medians


def test_means_and_medians_are_those_of_each_group():
    rng = np.random.default_rng(0)
    rows, groups, weights = rng.normal(50, 30, (101, 2)), rng.choice([1, 2, 4], 101), rng.uniform(1, 2, 101)
    medians, means = group_medians(rows, groups, np.full((6, 2), -7.0)), group_means(rows, groups, weights)
    for group in (1, 2, 4):
        own = groups == group
        np.testing.assert_allclose(medians[group], np.median(rows[own], axis=0))
        np.testing.assert_allclose(means[group], np.average(rows[own], axis=0, weights=weights[own]))
    assert (medians[[0, 3, 5]] == -7).all()
