import numpy as np

from terrazzo.features.motion.layers import errors_of
from terrazzo.features.motion.models import terms_at


def test_the_kernel_evaluates_the_polynomial():
    rng = np.random.default_rng(0)
    flow, motion = rng.normal(size=(23, 31, 2)).astype(np.float32), rng.normal(size=(6, 2))
    expected = np.linalg.norm(terms_at(*np.mgrid[:23, :31], (23, 31)) @ motion - flow, axis=2)
    np.testing.assert_allclose(errors_of(flow, motion), expected, rtol=1e-5)
