import numpy as np
import PIL.Image
import pytest
from range_scenes import CAMERA, COLUMNS, DISTANCES, NORMALS, RAYS, ROWS, accuracy, room
from scipy.spatial.transform import Rotation
from support import same_partition, shared, yardstick

import terrazzo as tz


@pytest.mark.parametrize("noise", [0, 2e-4, 1.5e-3])
@pytest.mark.parametrize("as_points", [False, True])
def test_each_plane_is_a_region_and_is_reported(noise, as_points):
    depth, truth = room(noise)
    source, feature = (RAYS * depth[..., None], "range") if as_points else (depth, tz.Range(CAMERA))
    result = tz.segment(source, features=feature)
    assert (result.n_regions, result.n_classes) == (5, 5)
    assert accuracy(result.regions, truth) > 0.985
    for row in result.planes().itertuples():
        inside = result.regions == row.region
        plane = np.bincount(truth[inside]).argmax() - 1
        np.testing.assert_allclose([row.normal_x, row.normal_y, row.normal_z], NORMALS[plane], atol=0.01)
        assert row.distance == pytest.approx(DISTANCES[plane], abs=0.03)
        errors = depth[inside] * (RAYS[inside] @ NORMALS[plane]) - DISTANCES[plane]
        assert row.residual == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.1, abs=1e-3)


@pytest.mark.parametrize(
    ("method", "counts"),
    [("fsd", {}), ("hierarchy", {"n_regions": 5}), ("kmeans", {"n_classes": 5}), ("gt", {"min_size": 50})],
)
def test_any_method_groups_the_planes(method, counts):
    depth, truth = room(2e-4)
    assert accuracy(tz.segment(depth, features="range", method=method, **counts).regions, truth) > 0.96


@pytest.mark.parametrize("noise", [0, 2e-4, 1.5e-3])
def test_the_squares_of_a_large_image_find_the_same_planes(noise, monkeypatch):
    depth, truth = room(noise)
    monkeypatch.setattr("terrazzo.features.depth.squares._FEW_CELLS", 0)
    result = tz.segment(depth, features="range")
    assert result.n_regions == 5
    assert accuracy(result.regions, truth) > 0.985


def test_a_scan_in_site_coordinates():
    depth, truth = room(2e-4)
    turn = Rotation.from_euler("xyz", [-100, 10, 40], degrees=True).as_matrix()
    result = tz.segment(RAYS * depth[..., None] @ turn.T + [4e5, 5e6, 80], features="range")
    assert accuracy(result.regions, truth) > 0.98
    wall = result.planes().iloc[result.regions[20, 250] - 1]
    assert abs(wall[["normal_x", "normal_y", "normal_z"]] @ (turn @ NORMALS[0])) > 0.9999


def test_without_intrinsics_planes_are_given_over_pixels():
    depth, _ = room(2e-4)
    result = tz.segment(depth, features="range")
    assert np.array_equal(result.regions, tz.segment(depth, features=tz.Range(CAMERA)).regions)
    floor = result.planes().iloc[result.regions[-1, 160] - 1]
    assert floor.inverse_depth_per_y == pytest.approx(1 / CAMERA[1], rel=0.01)


@pytest.mark.parametrize("base", [-20, 500])
def test_a_height_map_has_no_perspective(base):
    truth = 1 + (COLUMNS > 161) + 2 * (ROWS > 150)
    heights = base - 0.5 * abs(COLUMNS - 161.5) + 0.1 * ROWS + 4.0 * (ROWS > 150)
    result = tz.segment(heights + np.random.default_rng(0).normal(0, 0.1, truth.shape), features="range")
    assert accuracy(result.classes, truth) > 0.995
    first = result.planes().iloc[0, 1:]
    np.testing.assert_allclose(first, [0.5, 0.1, base - 80.75, 0.1], atol=0.01)


def test_exact_parallel_planes_differ():
    truth = 1 + (COLUMNS > 101) + (COLUMNS > 200)
    assert same_partition(tz.segment(1000 + 10 * truth, features="range").classes, truth)


def test_a_plane_seen_on_both_sides_of_a_post_is_one_class():
    depth = np.where(abs(COLUMNS - 200) < 5, 1.5, 3 / (RAYS @ [0.3, 0.1, 0.95]))
    result = tz.segment(depth + np.random.default_rng(0).normal(0, 0.003, depth.shape), features="range")
    assert (result.n_regions, result.n_classes) == (3, 2)


@pytest.mark.parametrize("missing", [0, np.nan])
@pytest.mark.parametrize("share", [0.05, 0.4])
def test_missing_depth_is_unassigned_and_spoils_nothing(missing, share):
    depth, truth = room(2e-4)
    holes = (np.random.default_rng(1).random(depth.shape) < share) | (np.hypot(ROWS - 90, COLUMNS - 170) < 20)
    classes = tz.segment(np.where(holes, missing, depth), features=tz.Range(CAMERA)).classes
    assert np.array_equal(classes == 0, holes)
    assert accuracy(classes, truth) > 0.98


def test_stray_points_are_absorbed():
    depth, truth = room(2e-4)
    rng = np.random.default_rng(1)
    depth = np.where(rng.random(depth.shape) < 0.02, rng.uniform(1, 6, depth.shape), depth)
    assert accuracy(tz.segment(depth, features=tz.Range(CAMERA)).classes, truth) > 0.97


def test_the_steps_of_a_stereo_sensor_are_no_terraces():
    depth = 1 / (np.round(300 * (RAYS @ [0.12, 0.03, 1]) / 3) / 300)
    assert tz.segment(depth, features=tz.Range(CAMERA)).n_regions == 1


def test_units_and_workers_change_nothing():
    millimetres = np.round(1000 * room(5e-4)[0]).astype(np.uint16)
    expected = tz.segment(millimetres, features="range", workers=1).regions
    assert np.array_equal(tz.segment(millimetres / 1024, features="range", workers=3).regions, expected)
    assert accuracy(tz.segment(millimetres * 1e-6, features="range").regions, expected) > 0.999


def test_a_larger_scale_cuts_a_curved_surface_less():
    depth = 3 - np.sqrt(1 - ((COLUMNS - 160) / 200) ** 2)
    fine, coarse = (tz.segment(depth, features=tz.Range(CAMERA), scale=s).n_regions for s in (1, 8))
    assert fine > 2 * coarse


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (3, 3), (7, 9), (120, 160), (1, 1, 3), (60, 80, 3)])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_constant_or_noise_is_one_region(shape, noise):
    result = tz.segment(np.random.default_rng(0).normal(100, noise, shape), features="range")
    assert result.n_regions == len(result.planes()) == 1


def test_no_depth_at_all_gives_no_regions():
    assert len(tz.segment(np.zeros((20, 20)), features="range").planes()) == 0


def test_a_model_keeps_the_camera(tmp_path):
    tz.fit([room(2e-4, seed)[0] for seed in (0, 1)], features=tz.Range(CAMERA), n_classes=5).save(
        tmp_path / "m"
    )
    depth, truth = room(2e-4, 2)
    result = tz.segment(depth, model=tz.load_model(tmp_path / "m"))
    assert accuracy(result.classes, truth) > 0.98
    assert "distance" in result.table()


def test_a_camera_matrix_gives_the_four_numbers():
    assert tz.Range(np.array([[500, 0, 320], [0, 510, 240], [0, 0, 1]])) == tz.Range((500, 510, 320, 240))


@pytest.mark.parametrize(
    "intrinsics",
    [(0, 5, 1, 1), (-500, 500, 1, 1), (500, 500, np.nan, 1), (500, 500), "500", (0.8, 1, 0.5, 0.5)],
)
def test_impossible_intrinsics_are_refused(intrinsics):
    with pytest.raises(tz.InputError, match="fx, fy, cx, cy in pixels"):
        tz.segment(room()[0], features=tz.Range(intrinsics))


def test_other_images_are_refused():
    with pytest.raises(tz.InputError, match="depth map or"):
        tz.segment(np.ones((20, 20, 2)), features="range")
    with pytest.raises(tz.InputError, match="colour picture"):
        tz.segment(np.ones((20, 20, 3), np.uint8), features="range")
    with pytest.raises(tz.InputError, match="features='range'"):
        tz.segment(np.ones((20, 20)), method="gt").planes()


def test_public_scenes():
    correct = yardstick("scores").correct_regions
    scan = np.load(shared("data/range/synpeb/test_500.npz"))
    truth = np.where(scan["intensity"] >= 10, scan["intensity"], 0)
    assert correct(tz.segment(scan["xyz"], features="range").regions, truth)[0] >= 31
    truth = np.array(PIL.Image.open(shared("data/range/icl/planes.png")))
    assert correct(tz.segment(shared("data/range/icl/depth.png"), features="range").regions, truth)[0] >= 14
    labels = np.array(PIL.Image.open(shared("data/range/mosd/learn5_label.png")))
    classes = tz.segment(shared("data/range/mosd/learn5_depth.png"), features="range").classes
    table, found = (labels > 0) & (labels < 10), classes == np.bincount(classes[classes > 0]).argmax()
    assert (table & found).sum() / (table | found).sum() > 0.9
