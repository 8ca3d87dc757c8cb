import csv

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner
from range_scenes import CAMERA, DISTANCES, room
from scipy import ndimage

from terrazzo.cli import command


def run(*arguments):
    return CliRunner().invoke(command, ["segment", *map(str, arguments)])


def column(path, name):
    with path.open() as file:
        return [float(row[name]) for row in csv.DictReader(file)]


@pytest.fixture
def depth(tmp_path):
    PIL.Image.fromarray(np.round(1000 * room(2e-4)[0]).astype(np.uint16)).save(tmp_path / "depth.png")
    return tmp_path / "depth.png"


def test_regions_report_their_planes(depth, tmp_path):
    assert run(depth, "-o", tmp_path / "out", "--intrinsics", ",".join(map(str, CAMERA))).exit_code == 0
    distances = sorted(column(tmp_path / "out/regions.csv", "distance"))
    np.testing.assert_allclose(distances, 1000 * np.sort(DISTANCES), atol=5)


@pytest.mark.parametrize("intrinsics", ["500,500", "a,b,c,d", "0,500,160,120"])
def test_impossible_intrinsics_give_one_line(depth, tmp_path, intrinsics):
    outcome = run(depth, "-o", tmp_path / "out", "--intrinsics", intrinsics)
    assert outcome.exit_code == 1
    assert len(outcome.output.splitlines()) == 1
    assert "fx, fy, cx, cy" in outcome.output


def test_classes_report_their_motion_between_two_frames(tmp_path):
    pytest.importorskip("cv2")
    ground, card = 128 + 300 * ndimage.gaussian_filter(
        np.random.default_rng(0).normal(size=(2, 160, 220)), (0, 2, 2)
    )
    for time in (0, 1):
        frame = np.roll(ground, -2 * time, axis=1)
        frame[50 + 3 * time : 110 + 3 * time, 70:150] = card[:60, :80]
        PIL.Image.fromarray(frame.clip(0, 255).astype(np.uint8)).save(tmp_path / f"{time}.png")
    outcome = run(
        tmp_path / "0.png", "--next-frame", tmp_path / "1.png", "-o", tmp_path / "out", "--class-table"
    )
    assert "2 class(es)" in outcome.output
    motions = [column(tmp_path / "out/classes.csv", name) for name in "uv"]
    np.testing.assert_allclose(motions, [[-2, 0], [0, 3]], atol=0.2)
