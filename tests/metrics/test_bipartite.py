import numpy as np
from scipy.optimize import linear_sum_assignment

from terrazzo.metrics.bipartite import matched_columns


def largest(graph):
    return graph[linear_sum_assignment(graph, maximize=True)].sum()


def test_the_columns_used_are_those_of_a_largest_matching():
    rng = np.random.default_rng(0)
    for _ in range(300):
        graph = rng.random(rng.integers(1, 40, 2)) < rng.uniform(0, 0.2)
        used = matched_columns(graph.nonzero()[1], graph.sum(axis=1), graph.shape[1])
        assert used.sum() == largest(graph[:, used]) == largest(graph)
