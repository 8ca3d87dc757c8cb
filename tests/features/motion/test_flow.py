import numpy as np
import pytest
from range_scenes import accuracy
from scipy import ndimage
from support import shared, yardstick

import terrazzo as tz

Y, X = np.mgrid[-100:100, -150:150].astype(float)
DISC, BOX = np.hypot(X + 70, Y) < 35, (abs(X - 50) < 30) & (abs(Y - 20) < 25)
NEIGHBOUR = (abs(X - 100) <= 20) & (abs(Y - 20) < 25)
HOMOGRAPHY = 1 + 4e-4 * X + 3e-4 * Y


def field(u, v):
    return np.dstack(np.broadcast_arrays(u, v, X)[:2]).astype(float)


CAMERAS = {
    "still": field(0, 0),
    "panning": field(6, -2),
    "zooming and turning": field(2 + 0.03 * X - 0.02 * Y, 0.02 * X + 0.03 * Y),
    "projective": field((1.02 * X + 5) / HOMOGRAPHY - X, (Y - 3) / HOMOGRAPHY - Y),
}


def spoiled(flow, noise=0.1, outliers=0.0):
    rng = np.random.default_rng(0)
    wild = rng.random(X.shape) < outliers
    return np.where(
        wild[..., None], rng.uniform(-10, 10, flow.shape), flow + rng.normal(0, noise, flow.shape)
    )


def three_objects(camera):
    shifts = DISC[..., None] * [3, 1] + BOX[..., None] * [-2, 2] + NEIGHBOUR[..., None] * [0, -3]
    return camera + shifts, 1 + DISC + 2 * BOX + 3 * NEIGHBOUR


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize(("noise", "outliers"), [(0, 0), (0.1, 0.05), (1, 0)])
def test_a_moving_camera_is_one_background(camera, noise, outliers):
    assert tz.segment(spoiled(CAMERAS[camera], noise, outliers), features="flow").n_regions == 1


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize(("noise", "outliers"), [(0, 0), (0.1, 0.05), (0.7, 0)])
def test_each_object_is_a_region(camera, noise, outliers):
    flow, truth = three_objects(CAMERAS[camera])
    result = tz.segment(spoiled(flow, noise, outliers), features="flow")
    assert (result.n_regions, result.n_classes) == (4, 4)
    assert accuracy(result.classes, truth) > 0.99


def test_two_classes_are_the_background_and_what_moves():
    flow, truth = three_objects(CAMERAS["zooming and turning"])
    assert accuracy(tz.segment(spoiled(flow), features="flow", n_classes=2).classes, 1 + (truth > 1)) > 0.999


@pytest.mark.parametrize("method", ["fsd", "gt", "hierarchy", "kmeans"])
def test_any_method_groups_the_motions(method):
    flow, truth = three_objects(CAMERAS["projective"])
    assert (
        accuracy(tz.segment(spoiled(flow), features="flow", method=method, n_classes=4).classes, truth) > 0.98
    )


def test_a_turning_object_is_one_class_and_reports_its_motion():
    flow = np.where(DISC[..., None], field(1 - 0.08 * Y, 0.08 * (X + 70)), CAMERAS["zooming and turning"])
    result = tz.segment(spoiled(flow, outliers=0.05), features="flow")
    assert accuracy(result.classes, 1 + DISC) > 0.998
    background, disc = result.motions().to_dict("records")
    expected = {"u": 1, "v": 0, "du_dx": 0, "du_dy": -0.08, "dv_dx": 0.08, "dv_dy": 0}
    assert {name: disc[name] for name in expected} == pytest.approx(expected, abs=0.01)
    assert (background["du_dx"], background["du_dy"]) == pytest.approx((0.03, -0.02), abs=1e-4)
    assert background["residual"] == pytest.approx(0.12, abs=0.01)
    assert result.table().class_dv_dx.iloc[1] == disc["dv_dx"]


def test_a_jointed_object_in_blurred_flow_is_found_whole():
    flow = CAMERAS["panning"] + DISC[..., None] * field(4 + np.sin(Y / 9), 2 * np.cos(X / 12))
    classes = tz.segment(ndimage.gaussian_filter(spoiled(flow, 0.5), (2, 2, 0)), features="flow", n_classes=2)
    assert ((classes.classes == 2) & DISC).sum() / ((classes.classes == 2) | DISC).sum() > 0.88


@pytest.mark.parametrize("share", [0.25, 0.5])
@pytest.mark.parametrize("camera", ["still", "zooming and turning"])
@pytest.mark.parametrize("width", [70, 200])
def test_transparency_gives_two_classes_and_outliers_none(share, camera, width):
    front = (np.random.default_rng(1).random(X.shape) < share) & (abs(X) < width)
    result = tz.segment(spoiled(CAMERAS[camera] + front[..., None] * [-3, 1], outliers=0.03), features="flow")
    assert result.n_classes == 2
    assert accuracy(result.classes, 1 + front) > 0.96


@pytest.mark.parametrize("method", ["fsd", "gt"])
def test_the_papers_translations(method):
    flow, truth = three_objects(CAMERAS["panning"])
    assert accuracy(tz.segment(spoiled(flow), features="translation", method=method).classes, truth) > 0.995


def test_fsd_keeps_interleaved_translations_and_absorbs_outliers():
    front = (X + Y // 20) % 8 < 3
    result = tz.segment(spoiled(front[..., None] * field(3, -1), outliers=0.03), features="translation")
    assert result.n_classes == 2
    assert accuracy(result.classes, 1 + front) > 0.97


def test_unknown_vectors_are_unassigned_and_change_nothing():
    flow, truth = three_objects(CAMERAS["zooming and turning"])
    unknown = (np.random.default_rng(1).random(X.shape) < 0.5) | (Y < -70)
    first, second = (
        tz.segment(
            np.where(unknown[..., None], mark, spoiled(flow)), features="flow", workers=workers
        ).classes
        for mark, workers in ((np.nan, 1), (1e10, 3))
    )
    assert np.array_equal(first, second)
    assert np.array_equal(first == 0, unknown)
    assert accuracy(first, truth) > 0.995


@pytest.mark.parametrize("features", ["flow", "translation"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (2, 2), (9, 7), (40, 40)])
def test_a_small_field_of_noise_is_one_region(features, shape):
    result = tz.segment(np.random.default_rng(0).normal(size=(*shape, 2)), features=features)
    assert result.n_regions == len(result.motions()) == 1


def test_the_whole_numbers_of_block_matching_are_no_layers():
    flow, truth = three_objects(CAMERAS["panning"])
    assert tz.segment(np.round(spoiled(CAMERAS["panning"], 0.5)), features="flow").n_regions == 1
    assert accuracy(tz.segment(np.round(spoiled(flow, 0.4)), features="flow").classes, truth) > 0.99


def test_a_model_serves_frames_whose_camera_moves_otherwise(tmp_path):
    flows = [spoiled(camera + DISC[..., None] * [3, 1]) for camera in CAMERAS.values()]
    tz.fit(flows[:2], features="flow", n_classes=2).save(tmp_path / "model.json")
    result = tz.segment(flows[3], model=tz.load_model(tmp_path / "model.json"))
    assert np.mean(result.classes == 1 + DISC) > 0.995


@pytest.mark.parametrize("shape", [(20, 20), (20, 20, 3)])
def test_a_field_needs_two_channels(shape):
    with pytest.raises(tz.InputError, match=r"rows, columns, 2"):
        tz.segment(np.zeros(shape), features="flow")


def test_two_stacked_frames_are_not_flow():
    with pytest.raises(tz.InputError, match="optical_flow"):
        tz.segment(np.zeros((20, 20, 2), np.uint8), features="flow")


def test_a_cow_in_a_video():
    pytest.importorskip("cv2")
    folder = shared("data/flow/davis/cows")
    classes = tz.segment(tz.optical_flow(folder / "00052.jpg", folder / "00053.jpg"), n_classes=2).classes
    assert yardstick("scores").foreground_jaccard(classes, tz.read(folder / "00052_mask.png").data) > 0.7
