import numpy as np
import pytest
from scipy import ndimage

from terrazzo.features.motion.layers import _keep_accompanied


@pytest.mark.parametrize("shape", [(1, 30), (30, 1), (2, 3), (40, 50)])
@pytest.mark.parametrize("kinds", [2, 6])
def test_company_is_counted_as_scipy_counts_it(shape, kinds):
    rng = np.random.default_rng(0)
    mask = rng.random(shape) < 0.6
    labels, kept = rng.integers(kinds, size=shape, dtype=np.uint8) * mask, np.empty(shape, np.uint8)
    _keep_accompanied(labels, mask, kept, 0, len(labels))

    def counts(chosen):
        return np.round(25 * ndimage.uniform_filter(1.0 * chosen, 5))

    company = np.choose(labels, [counts(labels == kind) for kind in range(kinds)])
    assert np.array_equal(kept, labels * (company >= np.minimum(np.ceil(counts(mask) / 4), 4)))
