"""`simulate`, `estimate`, `compare`, and `segment --quantise`."""

import numpy as np
import PIL.Image
import pytest
import rasterio
import scipy.io
import tifffile
from click.testing import CliRunner

import terrazzo as tz
from terrazzo.cli import command

HALVES = np.repeat([[0, 1]], 12, axis=1).repeat(20, axis=0)
PHOTO = np.array([[200, 60, 40], [0, 0, 0]], np.uint8)[HALVES]


def run(*arguments, fails_with=None):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code != 0) == bool(fails_with), result.output
    assert (fails_with or "") in result.output
    return result.output


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PIL.Image.fromarray(PHOTO).save("photo.png")
    return tmp_path


@pytest.mark.parametrize("suffix", ["tif", "hdr", "npz"])
def test_estimate_and_simulate_undo_each_other(suffix):
    run("estimate", "photo.png", "-o", f"cube.{suffix}")
    cube = tz.read(f"cube.{suffix}")
    assert cube.mask.all()
    assert cube.wavelengths.tolist() == list(range(400, 701, 10))
    np.testing.assert_array_equal(cube.data, tz.estimate(PHOTO).data)
    run("simulate", f"cube.{suffix}", "-o", "back.png")
    np.testing.assert_allclose(tz.read("back.png").data, PHOTO.astype(int), atol=2)


@pytest.mark.parametrize("suffix", ["tif", "hdr"])
def test_the_place_and_the_missing_pixels_are_kept(suffix):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 500, 0, -10, 900)}
    with rasterio.open("map.tif", "w", "GTiff", 24, 20, 3, dtype="uint8", nodata=0, **place) as dataset:
        dataset.write(np.moveaxis(PHOTO, -1, 0))
    run("estimate", "map.tif", "-o", f"cube.{suffix}")
    cube = tz.read(f"cube.{suffix}")
    assert cube.georeference.transform == (10, 0, 500, 0, -10, 900)
    np.testing.assert_array_equal(cube.mask, HALVES == 0)


def test_the_users_own_camera(folder):
    rows = (
        f"{nm};" + ";".join(str(int(abs(nm - c) < 40)) for c in (440, 510, 590, 660))
        for nm in range(400, 701, 10)
    )
    (folder / "camera.csv").write_text("\n".join(["nm;b;c;y;r", *rows]))
    np.save("cube.npy", np.full((20, 24, 31), 0.5))
    camera = ("--camera", "camera.csv", "--illuminant", "FL3.1")
    run(
        "simulate",
        "cube.npy",
        "--channel-axis",
        "last",
        "--wavelengths",
        "400::10",
        *camera,
        "-o",
        "seen.tif",
    )
    assert tz.read("seen.tif").band_names == tuple("bcyr")
    run("estimate", "seen.tif", *camera, "--estimator", "root-polynomial", "-o", "again.tif")
    assert np.median(tz.read("again.tif").data) == pytest.approx(0.5, abs=0.02)
    run("estimate", "photo.png", *camera, "-o", "wrong.tif", fails_with="3 channel(s)")


def test_nothing_is_lost_or_guessed(folder):
    run("estimate", "photo.png", "-o", "cube.tif")
    run("estimate", "photo.png", "-o", "cube.tif", fails_with="--overwrite")
    run("simulate", "cube.tif", "-o", "cube.tif", "--overwrite", fails_with="is an input")
    run("simulate", "cube.tif", "-o", "raw.png", "--camera", "nikon", fails_with="only sRGB")
    run("simulate", "cube.tif", "-o", "a.tif", "--wavelengths", "400-700", fails_with="400:700:10")
    run("simulate", "photo.png", "-o", "a.tif", fails_with="no wavelengths")
    assert sorted(path.name for path in folder.iterdir()) == ["cube.tif", "photo.png"]


def test_compare_on_matlab_cubes_without_wavelengths(folder):
    for name in ("scenes", "truths"):
        (folder / name).mkdir()
    for name, bands in (("=one", 31), ("two", 33)):
        materials = np.array([np.linspace(0.2, 0.7, bands), np.linspace(0.7, 0.2, bands)])
        scipy.io.savemat(f"scenes/{name}.mat", {"reflectances": materials[HALVES]})
        PIL.Image.fromarray(PHOTO).save(f"truths/{name}.png")
    arguments = (
        "compare",
        "scenes",
        "truths",
        "-o",
        "out",
        "--features",
        "rgb,NSP",
        "--channel-axis",
        "last",
    )
    run(*arguments, fails_with="no wavelengths")
    assert run(*arguments, "--wavelengths", "400::10").count("1.0000") == 4
    assert (folder / "out/mean.csv").read_text() == "method,rgb,nsp\nkmeans,1,1\nspectral,1,1\n"
    assert "'=one,kmeans,rgb,1" in (folder / "out/scores.csv").read_text()
    assert PIL.Image.open("out/figure.png").height > 300
    (folder / "truths/two.png").unlink()
    run(*arguments, "--overwrite", fails_with="named two")


def test_segment_can_quantise(folder):
    run(
        "segment",
        "photo.png",
        "-o",
        "out",
        "--method",
        "kmeans",
        "--n-classes",
        2,
        "--features",
        "nesp",
        "--quantise",
    )
    assert "quantised nesp" in (folder / "out/run.json").read_text()
    np.testing.assert_array_equal(tifffile.imread("out/classes.tif"), HALVES + 1)
