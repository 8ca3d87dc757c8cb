import numpy as np
import pytest
from scipy.spatial.distance import cdist

from terrazzo.metrics.nearest import nearest_pixels


@pytest.mark.parametrize("shape", [(200,), (1, 50), (30, 40), (6, 9, 11)])
@pytest.mark.parametrize("reach", [0, 2.5, 9, 1e9])
def test_partners_are_the_nearest_in_order(shape, reach):
    rng = np.random.default_rng(0)
    marked, asking = rng.random((2, *shape)) < np.linspace(0, 0.6, shape[-1])
    squares = cdist(np.argwhere(asking), np.argwhere(marked), "sqeuclidean")
    order = np.argsort(squares, axis=1, kind="stable")[:, :12]
    is_near = np.take_along_axis(squares, order, 1) <= reach**2
    partners, counts = nearest_pixels(marked, asking, reach, 12)
    assert np.array_equal(counts, is_near.sum(axis=1))
    assert np.array_equal(partners, order[is_near])
