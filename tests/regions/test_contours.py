import numpy as np
import pytest
import rasterio.features
import shapely
from results import patches

from terrazzo.regions.components import partition_of
from terrazzo.regions.contours import rings_by_region, trace


def test_a_frame_has_an_outline_and_a_hole():
    rings = rings_by_region(np.array([[1, 1, 1, 1], [1, 0, 0, 1], [1, 1, 1, 1]], np.int32), 1)
    outline, hole = rings[1]
    assert outline.tolist() == [[-0.5, -0.5], [3.5, -0.5], [3.5, 2.5], [-0.5, 2.5], [-0.5, -0.5]]
    assert hole.tolist() == [[0.5, 1.5], [2.5, 1.5], [2.5, 0.5], [0.5, 0.5], [0.5, 1.5]]


@pytest.mark.parametrize("longest_side", [None, 3])
@pytest.mark.parametrize(("smooth", "n_classes"), [(0, 1), (0, 3), (0.7, 1), (2, 3)])
@pytest.mark.parametrize("shape", [(40, 50), (1, 30), (30, 1)])
def test_polygons_are_valid_share_their_points_and_equal_gdals(shape, smooth, n_classes, longest_side):
    partition = partition_of(patches(shape, 1, smooth, n_classes))
    points, *starts = trace(partition.regions, partition.n_regions, longest_side)
    polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, starts)
    assert shapely.is_valid(polygons).all()
    assert shapely.coverage_is_valid(polygons)
    for geometry, region in rasterio.features.shapes(partition.regions, partition.regions > 0):
        assert shapely.geometry.shape(geometry).equals(polygons[int(region) - 1])


def test_long_sides_are_cut():
    points = trace(np.ones((20, 100), np.int32), 1, longest_side=8).points
    assert abs(np.diff(points, axis=0)).max() == 8


def test_nothing_to_outline():
    assert rings_by_region(np.zeros((3, 3), np.int32), 0) == {}
