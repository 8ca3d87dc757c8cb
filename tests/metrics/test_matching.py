import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from terrazzo import metrics


def test_the_matching_is_the_best_of_any_table():
    rng = np.random.default_rng(0)
    for _ in range(300):
        pairs = rng.integers(0, rng.integers(1, 30, (2, 1)), (2, rng.integers(1, 200)))
        result, truth = pairs.repeat(rng.integers(1, rng.choice([2, 4, 50]), pairs.shape[1]), axis=1)
        table = contingency_matrix(result, truth)
        best = table[linear_sum_assignment(table, maximize=True)].sum()
        assert metrics.matched_accuracy(result, truth) == pytest.approx(best / len(truth), rel=1e-12)
