import numpy as np
import pytest
from range_scenes import CAMERA, COLUMNS, DISTANCES, NORMALS, RAYS, ROWS, accuracy, room

import terrazzo as tz

CHANCE = np.random.default_rng(0).random(ROWS.shape)
MEASURED = {
    "half": CHANCE < 0.5,
    "a quarter": CHANCE < 0.25,
    "checks": (ROWS + COLUMNS) % 2 == 0,
    "curved beams": ((ROWS + 8 * (COLUMNS / 160 - 1) ** 2).round() % 6 == 0) & (CHANCE < 0.5),
}


@pytest.mark.parametrize("pattern", MEASURED)
@pytest.mark.parametrize("as_points", [False, True])
def test_the_planes_of_sparse_depth_are_found(pattern, as_points):
    depth, truth = room(0.0005)
    depth *= MEASURED[pattern]
    result = tz.segment(RAYS * depth[..., None] if as_points else depth, features="range")
    np.testing.assert_array_equal(result.classes > 0, MEASURED[pattern])
    assert accuracy(result.classes, truth) > 0.97


def test_a_lone_pixel_is_given_the_plane_of_its_class():
    depth, truth = room()
    result = tz.segment(depth * MEASURED["checks"], features=tz.Range(CAMERA))
    planes = result.planes()[["normal_x", "normal_y", "normal_z", "distance"]].to_numpy()
    expected = np.column_stack([NORMALS, DISTANCES])[truth[MEASURED["checks"]] - 1]
    assert (abs(planes - expected).max(axis=1) < 0.02).mean() > 0.99
