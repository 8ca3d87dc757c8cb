import numpy as np
from scipy import ndimage

import terrazzo as tz
from terrazzo.features.edges import CONTRAST, NORMAL_X, find_edge_points


def test_points_are_the_maxima_of_scipys_gradient():
    picture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(400, 500)), 2)
    field = tz.Grey().field_of(tz.Image(picture))
    padded = np.pad(field.values[0].astype(float), 3, "edge")
    blurred = ndimage.gaussian_filter(padded, 0.7, radius=2)
    dy, dx = (ndimage.sobel(blurred, axis)[3:-3, 3:-3] / 8 for axis in (0, 1))
    slope = np.hypot(dx, dy)
    rivals = [ndimage.maximum_filter(slope, size) for size in ((1, 3), (3, 1))]
    expected = (slope == np.where(np.abs(dx) > np.abs(dy), *rivals)) & (slope > 2)
    expected[[0, -1]] = expected[:, [0, -1]] = False

    points = find_edge_points(field, 2)

    assert len(np.setxor1d(points.pixels, np.flatnonzero(expected))) < 0.005 * expected.sum()
    np.testing.assert_allclose(points.values[:, CONTRAST], slope.flat[points.pixels], rtol=1e-4)
    np.testing.assert_allclose(points.values[:, NORMAL_X], (dx / slope).flat[points.pixels], atol=1e-4)
    assert abs(points.noise / dx.std() - 1) < 0.1
