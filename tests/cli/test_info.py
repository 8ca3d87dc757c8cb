import numpy as np
import pytest
import rasterio
from click.testing import CliRunner

from terrazzo.cli.info import info


def run(*arguments):
    return CliRunner().invoke(info, list(map(str, arguments)))


def write(path, size, values=None):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 500, 0, -10, 900)}
    layout = {"count": 3, "dtype": "uint16", "tiled": True, "blockxsize": 1024, "blockysize": 1024}
    with rasterio.open(
        path, "w", "GTiff", size, size, nodata=0, sparse_ok=True, **layout, **place
    ) as dataset:
        dataset.descriptions = ("red", "nir", "swir")
        if values is not None:
            dataset.write(values)
    return path


@pytest.fixture
def scene(tmp_path):
    values = np.arange(48, dtype=np.uint16).reshape(3, 4, 4)
    values[2] = 0
    return write(tmp_path / "scene.tif", 4, values)


def test_it_says_how_a_file_will_be_read(scene):
    output = run(scene).output
    for fact in (
        "GeoTIFF",
        "4 rows x 4 columns",
        "2 bands",
        "15 of 16",
        "EPSG:32633",
        "dropped band 3 (swir)",
    ):
        assert fact in output


def test_options_change_the_answer(scene):
    output = run(scene, "--bands", "nir", "--crop", "1,0,3,2").output
    for fact in ("2 rows x 3 columns", "grey", "17 to 23", "510, 900"):
        assert fact in output
    assert "4 bands" in run(scene, scene, "--stack").output


def test_a_huge_file_is_described_without_being_read(tmp_path):
    result = run(write(tmp_path / "huge.tif", 400_000))
    assert result.exit_code == 0
    for fact in ("400000 rows", "960.0 GB", "not read", "of memory"):
        assert fact in result.output


def test_a_folder_goes_on_past_a_bad_file(scene):
    scene.with_name("bad.png").write_text("?")
    result = run(scene.parent)
    assert result.exit_code != 0
    assert "bad.png" in result.stderr
    assert "GeoTIFF" in result.stdout


def test_channel_axis_and_bad_options(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((6, 30, 30)))
    assert "6 slices" in run(tmp_path / "a.npy", "--channel-axis", "None").output
    assert "6 bands" in run(tmp_path / "a.npy", "--channel-axis", "0").output
    assert "not an axis" in run(tmp_path / "a.npy", "--channel-axis", "z").output
    assert "not a rectangle" in run(tmp_path / "a.npy", "--crop", "1,2").output
