import cv2
import numpy as np
import pytest
from skimage.data import astronaut

import terrazzo as tz


def slow_filter(cube, mask, spatial_radius, range_radius, iterations):
    places, values = np.argwhere(mask), cube[mask]
    result = np.full(cube.shape, np.nan)
    for start, value in zip(places, values, strict=True):
        place = start
        for _ in range(iterations):
            inside = ((places - place) ** 2).sum(axis=1) <= spatial_radius**2
            inside &= ((values - value) ** 2).sum(axis=1) <= range_radius**2
            if not inside.any():
                break
            jump = np.rint((places[inside] - place).mean(axis=0) * 0.99999)
            move = values[inside].mean(axis=0) - value
            place, value = place + jump, value + move
            if not jump.any() and np.linalg.norm(move) <= 0.05 * range_radius:
                break
        result[tuple(start)] = value
    return result


@pytest.mark.parametrize(
    ("shape", "radius"),
    [
        ((14, 19, 1), 3),
        ((14, 19, 3), 7),
        ((9, 40, 2), 9.5),
        ((12, 13, 6), 2),
        ((5, 6, 7, 4), 2),
        ((1, 30, 3), 50),
    ],
)
def test_agrees_with_the_definition(shape, radius):
    random = np.random.default_rng(0)
    cube, mask = random.normal(size=shape), random.random(shape[:-1]) > 0.1
    reach = 1.1 * shape[-1] ** 0.5
    found = tz.mean_shift_filter(cube, radius, reach, mask=mask, channel_axis=-1)
    np.testing.assert_allclose(found, slow_filter(cube, mask, radius, reach, 5), atol=1e-5)


def test_is_close_to_opencv():
    photo = np.ascontiguousarray(astronaut()[:128, 150:300])
    theirs = cv2.pyrMeanShiftFiltering(photo, 7, 15, maxLevel=0)
    assert (
        abs(tz.mean_shift_filter(photo, 7, 15) - theirs).mean()
        < 0.5 * abs(photo - theirs.astype(float)).mean()
    )


def test_the_automatic_radius_removes_quantised_noise_and_keeps_the_edge():
    clean = np.repeat([[10, 20]], 30, axis=1).repeat(40, axis=0)
    noisy = np.rint(clean + np.random.default_rng(0).normal(0, 0.7, clean.shape)).astype(np.uint8)
    assert (tz.mean_shift_filter(noisy) - clean).std() < 0.2


def test_a_clean_image_is_left_as_it_is_whatever_its_offset():
    image = 1e9 + np.repeat([[0, 0.125]], 10, axis=1).repeat(8, axis=0)
    image[2, 2] = -1e300
    np.testing.assert_array_equal(tz.mean_shift_filter(image, 3, 0.01), image)
    np.testing.assert_array_equal(tz.mean_shift_filter(np.full((4, 4), 7)), 7)


def test_layout_and_workers_change_nothing():
    photo = astronaut()[:90, :120]
    expected = tz.mean_shift_filter(photo, workers=1)
    found = tz.mean_shift_filter(np.moveaxis(photo, -1, 0), channel_axis=0, workers=3)
    np.testing.assert_array_equal(np.moveaxis(found, 0, -1), expected)


@pytest.mark.parametrize("name", ["spatial_radius", "range_radius", "iterations"])
def test_bad_settings_are_named(name):
    with pytest.raises(tz.InputError, match=name):
        tz.mean_shift_filter(np.zeros((4, 4)), **{name: 0})
