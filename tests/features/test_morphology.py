import numpy as np
import pytest
from scipy import ndimage

from terrazzo.features.morphology import dilated, eroded
from terrazzo.features.motion.gaps import filled


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 2), (310, 270), (9, 20, 35)])
@pytest.mark.parametrize("width", [1, 3, 5, 11, 45])
def test_windows_are_scipys(shape, width):
    values = np.random.default_rng(0).random(shape, np.float32)
    assert np.array_equal(eroded(values, width), ndimage.minimum_filter(values, width, mode="nearest"))
    assert np.array_equal(dilated(values, width), ndimage.maximum_filter(values, width, mode="nearest"))


@pytest.mark.parametrize("share", [0.1, 0.8, 0.999])
def test_a_gap_takes_a_nearest_value(share):
    is_gap = np.random.default_rng(0).random((60, 70)) < share
    sources = np.divmod(filled(np.arange(is_gap.size).reshape(is_gap.shape), is_gap), 70)
    assert not is_gap[sources].any()
    assert np.allclose(
        np.hypot(*(np.indices(is_gap.shape) - sources)), ndimage.distance_transform_edt(is_gap)
    )
