import numpy as np
import pytest
from scipy import ndimage
from support import shared, yardstick

import terrazzo as tz


def drawn(inside, shape=(200, 300), noise=0.0):
    """An antialiased picture, bright where `inside(x, y)`."""
    y, x = (np.mgrid[: shape[0] * 4, : shape[1] * 4] + 0.5) / 4 - 0.5
    cover = inside(x, y).reshape(shape[0], 4, shape[1], 4).mean(axis=(1, 3))
    return 50 + 150 * cover + np.random.default_rng(0).normal(0, noise, shape)


def square(degrees, noise=0.0):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))

    def local(x, y):
        return (x - 150.25) * cos + (y - 99.75) * sin, (y - 99.75) * cos - (x - 150.25) * sin

    return drawn(lambda x, y: np.abs(local(x, y)).max(axis=0) < 60, noise=noise), local


@pytest.mark.parametrize("degrees", [0, 0.7, 13, 45, 88, 89.6])
def test_each_side_of_a_square_is_one_sub_pixel_segment(degrees):
    picture, local = square(degrees, noise=2)
    found = tz.lines(picture)
    assert len(found) == 4
    ends = np.sort(np.abs(local(*found.segments.reshape(-1, 2).T)), axis=0)
    assert np.abs(ends[1] - 60).max() < 0.12
    assert np.abs(ends[0] - 60).max() < 2.5
    assert sorted(found.groups) == [1, 2, 3, 4]


def test_an_edge_is_one_segment_at_any_angle_and_place():
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:120, :160]
    for angle in np.linspace(0, 2 * np.pi, 240):
        side = (x - rng.uniform(40, 120)) * np.cos(angle) + (y - rng.uniform(40, 80)) * np.sin(angle)
        for picture in (side > 0, np.clip(side, -0.5, 0.5) + rng.normal(0, 0.02, side.shape)):
            found = tz.lines(picture)
            # Without antialiasing, an edge close to an axis is a few level steps.
            assert len(found) == 1 or (picture.dtype == bool and abs(np.sin(2 * angle)) < 0.06), angle
            assert found.support.sum() > 50


def test_the_brighter_side_is_on_the_left():
    ((_, y1, _, y2),) = tz.lines(drawn(lambda x, y: x > 100)).segments
    assert y2 > y1  # going down the screen, the left hand points to larger x


@pytest.mark.parametrize("degrees", [1.5, 3, 8])
def test_a_slight_kink_gives_two_lines_and_no_average(degrees):
    def height(x):
        return 80.3 + 0.05 * x + np.maximum(x - 150, 0) * np.tan(np.radians(degrees))

    found = tz.lines(drawn(lambda x, y: y > height(x), noise=2))
    x, y = found.segments.reshape(-1, 2).T
    assert len(found) == len(set(found.groups)) == 2
    assert np.abs(y - height(x)).max() < 0.4


@pytest.mark.parametrize("step", [1.0, 1.5, 3.0])
def test_slightly_offset_lines_stay_apart(step):
    found = tz.lines(drawn(lambda x, y: y > 100.25 + step * (x > 150), noise=2))
    heights = np.sort(found.segments[:, 1::2], axis=0)
    np.testing.assert_allclose(heights, [[100.25] * 2, [100.25 + step] * 2], atol=0.15)
    assert sorted(found.groups) == [1, 2]


@pytest.mark.parametrize("tilt", [-0.004, 0, 0.004, 0.4])
def test_collinear_pieces_share_a_group_whichever_side_is_bright(tilt):
    found = tz.lines(drawn(lambda x, y: (x - tilt * y > 120) ^ (abs(y) // 50 % 2 == 1), noise=1))
    upright = np.abs(found.segments[:, 1] - found.segments[:, 3]) > 20
    assert upright.sum() == 4
    assert len(set(found.groups[upright])) == 1
    assert found.groups.max() == 4


NOISES = {
    "white": lambda rng, shape: rng.normal(size=shape),
    "uniform colour": lambda rng, shape: rng.integers(0, 256, (*shape, 3)),
    "blurred": lambda rng, shape: ndimage.gaussian_filter(rng.normal(size=shape), 3),
    "salt": lambda rng, shape: rng.random(shape) < 0.05,
    "photons": lambda rng, shape: rng.poisson(0.5, shape),
    "half blank": lambda rng, shape: rng.normal(size=shape) * (np.arange(shape[1]) > shape[1] // 2),
    "constant": lambda rng, shape: np.full(shape, 7),
    "ramp": lambda rng, shape: np.add.outer(np.arange(shape[0]) * 0.3, np.arange(shape[1]) * 0.7),
}


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("shape", [(48, 64), (500, 700)])
def test_noise_has_no_lines(kind, shape):
    found = tz.lines(NOISES[kind](np.random.default_rng(1), shape), sensitivity=3)
    assert found.segments.shape == (0, 4)
    assert found.groups.shape == (0,)
    assert not found.chains.any()


def test_an_edge_is_found_in_heavy_noise():
    found = tz.lines(drawn(lambda x, y: y > 60 + 0.2 * x, noise=35))
    x, y = found.segments.reshape(-1, 2).T
    assert np.abs(y - 60 - 0.2 * x).max() < 1.5
    assert found.support.sum() > 220


def test_dense_stripes_are_not_taken_for_noise():
    assert len(tz.lines(drawn(lambda x, y: (x + 0.1 * y) % 8 < 4), min_length=150)) >= 68


def test_chains_are_the_support():
    found = tz.lines(square(20)[0])
    assert np.array_equal(np.bincount(found.chains.ravel())[1:], found.support)


def test_units_workers_and_masked_values_change_nothing():
    picture = np.tile(square(20, noise=3)[0].round(), (3, 2))
    mask = np.ones(picture.shape, bool)
    mask[:, 130:170] = False
    expected = tz.lines(picture.astype(np.uint8), mask=mask, workers=1).segments
    assert np.array_equal(tz.lines(np.where(mask, 16 * picture, np.nan), workers=3).segments, expected)
    assert len(expected) == 3 * (4 + 6)  # the mask cuts two sides of a square, and its rim is no line


def test_colour_finds_an_edge_between_equally_bright_colours():
    picture = np.where(np.arange(120)[:, None] < 60, [200, 98, 100], [100, 149, 100]) * np.ones((90, 1, 1))
    picture += np.random.default_rng(0).normal(0, 1, picture.shape)
    assert len(tz.lines(picture)) == 0
    np.testing.assert_allclose(tz.lines(picture, features="colour").segments[:, ::2], [[59.5] * 2], atol=0.3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 2), (3, 30)])
def test_tiny_images_have_no_lines(shape):
    assert len(tz.lines(np.random.default_rng(0).random(shape))) == 0


def test_the_table_gives_hough_parameters_and_map_coordinates():
    place = tz.Georeference("EPSG:32633", (10.0, 0.0, 500.0, 0.0, -10.0, 9000.0))
    (row,) = tz.lines(tz.Image(drawn(lambda x, y: y < 70.5), georeference=place)).table().itertuples()
    assert (row.rho, row.theta, row.map_y1) == pytest.approx((70.5, 90, 9000 - 710), abs=1e-3)


def test_bad_input_is_named():
    with pytest.raises(tz.InputError, match="volume"):
        tz.lines(np.zeros((9, 9, 9)), channel_axis=None)
    with pytest.raises(tz.InputError, match="sensitivity"):
        tz.lines(np.zeros((9, 9)), sensitivity=0)


def test_photos_agree_with_the_labelled_lines():
    totals = np.zeros(3)
    for path in sorted(shared("data/lines/images").iterdir())[1::10]:
        truth = np.loadtxt(shared(f"data/lines/truth/{path.stem}.txt")) - 1
        totals += yardstick("scores").line_lengths(tz.lines(path).segments, truth)
    assert 2 * totals[0] / totals[1:].sum() > 0.62


def test_a_large_image_gives_the_same_lines_on_any_threads(monkeypatch):
    y, x = np.indices((200, 200)) - 100
    angles = np.radians(np.arange(15, 375, 30))  # some sides face where two threads' shares meet
    picture = (80 - np.max([x * np.cos(a) + y * np.sin(a) for a in angles], axis=0)).clip(-1, 1)
    whole = tz.lines(picture)
    monkeypatch.setattr("terrazzo.methods.lines.detection._MANY_VOTERS", 0)
    shared = tz.lines(picture, workers=3)
    assert len(whole) == len(shared) == 12
    assert np.array_equal(shared.segments, tz.lines(picture, workers=1).segments)
    assert abs(shared.segments[:, None] - whole.segments).max(axis=2).min(axis=1).max() < 2
    assert np.array_equal(np.bincount(shared.chains.ravel())[1:], shared.support)
