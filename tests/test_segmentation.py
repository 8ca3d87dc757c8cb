import numpy as np
import pytest
from results import patches, result_of
from skimage.measure import points_in_poly

import terrazzo as tz


@pytest.mark.parametrize(("shape", "slice_index"), [((20, 25), None), ((4, 20, 25), 2)])
def test_closed_contours_enclose_exactly_each_regions_pixel_centres(shape, slice_index):
    result = result_of(patches(shape, smooth=0.8, n_classes=1))
    plane = result.regions if slice_index is None else result.regions[slice_index]
    centres = np.indices(plane.shape)[::-1].reshape(2, -1).T
    boundaries = result.boundaries(slice_index)
    assert list(boundaries) == np.unique(plane)[1:].tolist()
    for region, rings in boundaries.items():
        assert all((ring[0] == ring[-1]).all() for ring in rings)
        inside = sum(points_in_poly(centres, ring) for ring in rings) % 2
        np.testing.assert_array_equal(inside, plane.ravel() == region)


def test_a_volume_has_edges_but_contours_only_by_slice():
    classes = np.ones((4, 3, 3))
    classes[2:] = 2
    result = result_of(classes)
    assert result.edges().sum(axis=(1, 2)).tolist() == [0, 9, 0, 0]
    with pytest.raises(tz.InputError, match="slice_index"):
        result.boundaries()
    with pytest.raises(tz.InputError, match="0 to 3"):
        result.boundaries(4)
