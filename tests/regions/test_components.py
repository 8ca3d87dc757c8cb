import numpy as np
import pytest
from skimage.measure import label

from terrazzo.regions import components
from terrazzo.regions.components import connected_components, in_scan_order


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (61, 45), (23, 9, 17), (40, 1, 8)])
@pytest.mark.parametrize("strip_size", [1, 300, 10**6])
def test_components_are_scikit_images_however_the_image_is_cut(shape, strip_size, monkeypatch):
    monkeypatch.setattr(components, "_STRIP_SIZE", strip_size)
    monkeypatch.setattr(components, "_THINNEST_STRIP", 1)
    values = np.int32([0, -1, 5, 2**31 - 1])
    for shares in ([0.1, 0.6, 0.2, 0.1], [0.7, 0.1, 0.1, 0.1], [1, 0, 0, 0], [0, 0, 1, 0]):
        labels = np.random.default_rng(0).choice(values, shape, p=shares)
        found, owners = connected_components(labels)
        assert np.array_equal(found, label(labels, connectivity=1))
        assert np.array_equal(owners[found], labels)
        assert len(owners) == found.max() + 1


@pytest.mark.parametrize("gain", [1, -1, 10**9])
def test_scan_order_numbers_by_first_appearance(gain):
    assert in_scan_order(np.array([7, 3, 0, 3, 7, 1, 0]) * gain).tolist() == [0, 1, 2, 1, 3, 4, 2]
    assert in_scan_order(np.array([0])).tolist() == [0]
