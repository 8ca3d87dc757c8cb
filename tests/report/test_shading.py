import base64
import io
import re

import numpy as np
import PIL.Image
import pytest
from results import patches, photo, result_of

import terrazzo as tz
from terrazzo.core.edges import label_edges


def test_flow_is_hue_for_direction_and_white_at_rest():
    flow = np.repeat([[(0, 0), (4, 0), (-4, 0), (2, 0), (1e10, 0)]], 4, axis=1).repeat(4, axis=0)
    result = result_of(np.ones(flow.shape[:2]), flow)
    picture = tz.Segmentation(result.image, result.partition, {}, tz.Flow()).picture()
    assert picture[0, ::4].tolist() == [
        [255, 255, 255],
        [255, 0, 0],
        [0, 255, 255],
        [255, 128, 128],
        [0, 0, 0],
    ]


def test_depth_runs_from_warm_to_cool_and_missing_depth_takes_no_part():
    depth = np.tile(np.linspace(5000, 5100, 60), (40, 1)).astype(np.uint16)
    depth[:10] = 0
    result = result_of(np.ones(depth.shape), depth)
    picture = tz.Segmentation(result.image, result.partition, {}, tz.Range()).picture().astype(int)
    assert not picture[:10].any()
    assert picture[20, 0, 0] - picture[20, 0, 2] > 40 < picture[20, -1, 2] - picture[20, -1, 0]


def test_regions_that_touch_differ_clearly_in_colour():
    result = result_of(patches((150, 150), n_classes=6))
    picture = result.picture("regions").astype(int)
    codes = picture @ [1 << 16, 1 << 8, 1]
    np.testing.assert_array_equal(label_edges(codes), result.edges())
    steps = np.linalg.norm(np.diff(picture, axis=1), axis=-1)
    assert steps[steps > 0].min() > 40


@pytest.mark.parametrize(("find", "caption"), [(tz.segment, "3 region(s)"), (tz.lines, "2 segment(s)")])
def test_a_notebook_shows_a_picture_and_a_summary(find, caption):
    text = find(photo()[0])._repr_html_()
    picture = PIL.Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]+)', text)[1])))
    assert picture.width / picture.height == 1.5
    assert caption in re.search("<figcaption>(.*)</figcaption>", text)[1]


def test_all_slices_of_a_volume_share_one_range():
    volume = np.random.default_rng(0).normal(size=(2, 20, 20)) + np.reshape([0, 100], (2, 1, 1))
    result = result_of(np.ones(volume.shape), volume)
    assert result.picture(slice_index=0).max() < 30 < 225 < result.picture(slice_index=1).min()
