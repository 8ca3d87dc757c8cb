import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import block_reduce

from terrazzo.features.filters import blur, shrink, squared_gradient

shapes = pytest.mark.parametrize("shape", [(1, 1, 9), (1, 7, 1), (1, 31, 45), (6, 9, 14)])


def planes_of(shape):
    return np.random.default_rng(0).random((2, *shape), np.float32)


@shapes
def test_blur_matches_scipy(shape):
    planes = planes_of(shape)
    expected = ndimage.gaussian_filter(planes, (0, 0.7, 1, 4), mode="nearest", truncate=2.5)
    np.testing.assert_allclose(blur(planes, (0.7, 1, 4)), expected, atol=1e-5)


def test_a_masked_blur_sees_only_valid_pixels():
    mask = planes_of((1, 20, 20))[0] > 0.4
    planes = np.where(mask, 3, 1000).astype(np.float32)[None]
    np.testing.assert_allclose(blur(planes, (2, 2, 2), mask)[0][mask], 3, rtol=1e-5)


@shapes
def test_the_gradient_is_of_central_differences(shape):
    planes, steps = planes_of(shape), (3, 1, 2)
    parts = [ndimage.correlate1d(planes, [-0.5, 0, 0.5], k + 1, mode="nearest") / steps[k] for k in range(3)]
    np.testing.assert_allclose(
        squared_gradient(planes, 2, steps), 2 * np.square(parts).sum((0, 1)), atol=1e-6
    )


@shapes
@pytest.mark.parametrize("factor", [2, 5])
def test_shrinking_averages_the_valid_pixels_of_each_block(shape, factor):
    planes = planes_of(shape)
    mask = planes[0] > 0.3
    totals, counts = (block_reduce(a, (1, *[factor] * 3), np.sum) for a in (planes * mask, mask[None]))
    small, valid = shrink(planes * mask, factor, mask)
    np.testing.assert_array_equal(valid, counts[0] > 0)
    np.testing.assert_allclose(small, totals / np.maximum(counts, 1), atol=1e-5)
