import numpy as np
from scipy import ndimage

from terrazzo.features.motion.cells import relative_cells
from terrazzo.features.motion.models import errors_of, terms_at


def test_the_kernel_evaluates_the_polynomial():
    rng = np.random.default_rng(0)
    flow, motion = rng.normal(size=(23, 31, 2)).astype(np.float32), rng.normal(size=(6, 2))
    expected = np.linalg.norm(terms_at(*np.mgrid[:23, :31], (23, 31)) @ motion - flow, axis=2)
    np.testing.assert_allclose(errors_of(flow, motion), expected, rtol=1e-5)


def test_cells_hold_scipys_median():
    flow = np.random.default_rng(0).normal(size=(24, 30, 2)).astype(np.float32)
    expected = ndimage.median_filter(flow, (3, 3, 1), mode="nearest")[1::2, 1::2]
    assert np.array_equal(relative_cells(flow, np.zeros((6, 2)), 2), np.moveaxis(expected, -1, 0))
