import imagecodecs
import numpy as np
import pytest
from support import shared

import terrazzo as tz

FLOW = np.random.default_rng(0).integers(-640, 640, (6, 9, 2)).astype(np.float32) / 64


def test_flo_as_opencv_writes_it(tmp_path):
    flow = FLOW.copy()
    flow[2, 3, 0] = 1e10
    pytest.importorskip("cv2").writeOpticalFlow(str(tmp_path / "a.flo"), flow)
    image = tz.read(tmp_path / "a.flo")
    assert np.argwhere(~image.mask).tolist() == [[2, 3]]
    assert np.array_equal(image.data[image.mask], FLOW[image.mask])
    assert np.array_equal(tz.read(tmp_path / "a.flo", crop=(5, 1, 3, 2)).data, FLOW[1:3, 5:8])
    assert tz.segment(image).parameters["features"] == "flow"


@pytest.mark.parametrize("size", [(9, 7), (-9, -6), (2**30, 2**30)])
def test_a_flo_of_the_wrong_length_is_refused(tmp_path, size):
    (tmp_path / "a.flo").write_bytes(b"PIEH" + np.array(size, "<i4").tobytes() + FLOW.tobytes())
    with pytest.raises(tz.ReadError, match="declares"):
        tz.read(tmp_path / "a.flo")


def test_kitti_png(tmp_path):
    known = np.eye(6, 9) == 0
    stored = (np.dstack([FLOW * 64 + 32768, known]) * known[..., None]).astype(np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(stored))
    image = tz.read(tmp_path / "a.png")
    assert np.array_equal(image.mask, known)
    assert np.array_equal(image.data[known], FLOW[known])


@pytest.mark.parametrize("colour", [(32768, 32768, 0), (32768, 32768, 500), (1, 0, 1)])
def test_other_16_bit_pictures_stay_colour(tmp_path, colour):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(np.full((4, 5, 3), colour, np.uint16)))
    assert tz.read(tmp_path / "a.png").is_colour


def test_public_files():
    assert 0.9 < tz.read(shared("data/flow/RubberWhale/flow10.flo")).mask.mean() < 1
    kitti = tz.read(shared("data/flow/kitti/flow_gt.png"))
    assert kitti.n_channels == 2
    assert abs(kitti.data[kitti.mask]).max() < 300
