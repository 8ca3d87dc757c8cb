import numpy as np
import pytest
from scipy import ndimage

import terrazzo as tz

pytest.importorskip("cv2")


def texture(shape):
    return ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2)


@pytest.mark.parametrize("shape", [(120, 160), (30, 200)])
def test_flow_points_from_the_first_frame_to_the_second(shape):
    first = texture(shape)
    flow = tz.optical_flow(first, np.roll(first, (-1, 3), (0, 1)))
    assert flow.shape == shape
    np.testing.assert_allclose(np.median(flow.data, axis=(0, 1)), [3, -1], atol=0.1)


def test_a_zooming_camera_is_one_region():
    first = texture((200, 280))
    second = ndimage.affine_transform(first, [0.98, 0.98], [1, 4], mode="reflect")
    assert tz.segment(tz.optical_flow(first, second)).n_regions == 1


def test_frames_of_different_sizes_are_refused():
    with pytest.raises(tz.InputError, match="60 x 50 and 61 x 50"):
        tz.optical_flow(np.zeros((50, 60)), np.zeros((50, 61)))
