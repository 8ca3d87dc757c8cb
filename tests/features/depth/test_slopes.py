import numpy as np
import pytest
from range_scenes import COLUMNS, ROWS, accuracy
from scipy import ndimage

import terrazzo as tz


def slopes(depth):
    field = tz.Slopes().field_of(tz.Image(depth))
    return field.values * field.unit


def test_slopes_are_sobels():
    depth = np.random.default_rng(0).normal(50, 1, (30, 40))
    expected = np.stack([ndimage.sobel(depth, axis) / 8 for axis in (1, 0)])
    np.testing.assert_allclose(slopes(depth)[:, 1:-1, 1:-1], expected[:, 1:-1, 1:-1], atol=1e-5)


def test_holes_and_borders_change_no_slope():
    depth = 100 + 0.5 * COLUMNS - 0.25 * ROWS
    depth[np.random.default_rng(0).random(depth.shape) < 0.03] = 0
    assert abs(slopes(depth)[:, depth > 0].T - [0.5, -0.25]).max() < 1e-5


@pytest.mark.parametrize("method", ["fsd", "gt"])
def test_the_faces_of_a_pyramid_and_its_ground(method):
    x, y = COLUMNS - 160.3, ROWS - 120.1
    faces = np.stack([np.zeros(x.shape), *(60 + 0.6 * side for side in (x, -x, y, -y))])
    truth = np.where(faces[1:].min(axis=0) > 0, faces[1:].argmin(axis=0) + 2, 1)
    depth = 300 - faces[1:].min(axis=0).clip(0) + np.random.default_rng(0).normal(0, 0.1, x.shape)
    result = tz.segment(depth, features="slopes", method=method)
    assert accuracy(result.classes, truth) > 0.97
    assert result.planes().residual.iloc[0] == pytest.approx(0.1, rel=0.2)
