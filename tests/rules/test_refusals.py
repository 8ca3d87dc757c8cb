"""Bad input, and work past the limits, is refused with its cause."""

import numpy as np
import pytest
from rule_cases import METHODS, SUBJECTS

import terrazzo as tz

SMALL = SUBJECTS["grey"].scene()[0]
VAST = np.broadcast_to(np.uint8(0), (10**6, 10**6))
DEEP = np.broadcast_to(np.uint8(0), (3, 3, 100_000))


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (np.zeros((0, 5)), {}, "empty"),
        (np.zeros(5), {}, "spatial axes"),
        (np.zeros((2, 3, 4, 5)), {}, "channel_axis"),
        (np.zeros((6, 200, 200)), {}, "channel_axis"),
        (np.zeros((5, 5), complex), {}, "complex"),
        (np.full((5, 5), "a"), {}, "dtype"),
        ("nowhere.png", {}, "nowhere.png"),
        (np.zeros((5, 5)), {"mask": np.ones((5, 4))}, "mask has shape"),
        (np.zeros((5, 5)), {"channel_axis": 2}, "not an axis"),
        (np.zeros((5, 5)), {"method": "magic"}, "magic"),
        (np.zeros((5, 5)), {"features": "magic"}, "magic"),
        (np.zeros((5, 5)), {"features": "colour"}, "red, green and blue"),
        (np.zeros((5, 5)), {"features": np.sum}, "returned shape"),
        (np.zeros((5, 5)), {"n_classes": 0}, "n_classes"),
        (np.zeros((5, 5)), {"n_regions": 2.5}, "n_regions"),
        (np.zeros((5, 5)), {"n_regions": 2, "n_classes": 3}, "needs a region"),
        (np.zeros((5, 5)), {"scale": np.nan}, "scale"),
        (np.zeros((5, 5)), {"workers": 0}, "workers"),
        (np.zeros((5, 5)), {"scale": None}, "scale"),
        (np.zeros((5, 5)), {"scale": 1e-300}, "scale"),
        (np.zeros((5, 5)), {"scale": 10**400}, "scale"),
        (np.zeros((5, 5)), {"seed": None}, "seed"),
        (np.zeros((5, 5)), {"features": np.zeros(3)}, "not known"),
        (np.zeros((5, 5)), {"features": tz.Raw(periods="a")}, "periods"),
    ],
)
def test_bad_input_names_its_cause(source, options, cause):
    with pytest.raises(tz.TerrazzoError, match=cause):
        tz.segment(source, **options)


REFUSED = {
    "n_classes.*4,096": lambda: tz.segment(SMALL, n_classes=10**6),
    "k=.*4,096": lambda: tz.kmeans(SMALL, 10**6),
    "100,000 bands": lambda: tz.segment(DEEP, channel_axis=-1),
    "100,000 band": lambda: tz.fit([DEEP], channel_axis=-1),
    "4,097 bands": lambda: tz.segment(SMALL[:3, :3], features=lambda a: np.dstack([a] * 4097)),
    "2,000,000,000 pixels": lambda: tz.segment(VAST),
    "2,000,000,000 pixel": lambda: tz.lines(VAST),
    "spatial_radius": lambda: tz.mean_shift_filter(np.eye(200), 158),
    "spatial_radius=23": lambda: tz.mean_shift_filter(np.ones((30, 30, 30)), 23, channel_axis=None),
    "min_size": lambda: tz.segment(SMALL, min_size=10**30),
    "iterations": lambda: tz.MeanShift(iterations=10**30),
    "restarts": lambda: tz.KMeans(10**9),
    "min_peak": lambda: tz.FSD(min_peak=10**30),
    "tile_size": lambda: tz.segment(SMALL, tile_size=10**30),
    "spacing": lambda: tz.Image(SMALL, spacing=(0, 1)),
    "cannot be called": lambda: tz.Custom(3),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_past_a_limit_is_refused(cause):
    with pytest.raises(tz.InputError, match=cause):
        REFUSED[cause]()


def test_a_function_may_reduce_any_number_of_bands():
    assert tz.segment(DEEP, features=lambda cube: cube.mean(axis=2), channel_axis=-1).n_regions == 1


@pytest.mark.parametrize("method", METHODS)
def test_counts_that_no_image_can_meet_give_the_nearest(method):
    segment, levels = SUBJECTS["grey"].segment, np.arange(40) // 10 + np.zeros((9, 1))
    assert segment(SMALL, method, min_size=10**18, seed=10**30).n_regions == 1
    assert segment(levels, method, n_regions=10**18).n_regions >= 4
    assert segment(levels, method, n_classes=4096).n_classes == 4
