"""Three whole jobs, each one command, checked through other programs' readers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import spectral
import tifffile
from results import SKEWED, gdal_tool, gdalinfo, photo, run, save_photo
from sklearn.metrics import adjusted_rand_score
from support import same_partition

import terrazzo as tz


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_geotiff_with_nodata_becomes_a_geotiff_and_a_geopackage():
    colours, truth = photo()
    bands = np.dstack([colours, colours[..., 1]]).transpose(2, 0, 1).astype(np.uint16) * 20
    bands[2, 10:20, 5:15] = 0
    place = {"crs": SKEWED.crs, "transform": rasterio.Affine(*SKEWED.transform)}
    with rasterio.open("scene.tif", "w", "GTiff", 72, 48, 4, dtype="uint16", nodata=0, **place) as scene:
        scene.write(bands)
        scene.descriptions = "red", "green", "blue", "nir"

    assert run("segment", "scene.tif", "-o", "out", "--polygons").exit_code == 0

    regions = tifffile.imread("out/regions.tif")
    assert same_partition(regions, np.where(bands[2] > 0, truth, -1))
    for key in ("geoTransform", "coordinateSystem", "size"):
        assert gdalinfo("out/regions.tif")[key] == gdalinfo("scene.tif")[key]
    query = "SELECT region, ST_Area(geom) AS measured, mean_nir FROM regions"
    gdal_tool("ogr2ogr", "features.csv", "out/regions.gpkg", "-sql", query)
    expected = [(n, 163 * (regions == n).sum(), bands[3, regions == n].mean()) for n in (1, 2, 3)]
    np.testing.assert_allclose(pd.read_csv("features.csv"), expected)


@pytest.fixture
def materials():
    """Segment a shaded scan of four materials under a lamp that is weak at both ends."""
    rng, nm = np.random.default_rng(0), np.linspace(400, 1000, 60)
    peaks = np.array([[500], [620], [750], [880]])
    reflectances = np.vstack([np.full(60, 0.04), 0.25 + 0.4 * np.exp(-(((nm - peaks) / 80) ** 2))])
    truth, shading = np.zeros((80, 80), int), np.ones((80, 80))
    for material, (top, left) in enumerate([(5, 5), (5, 45), (45, 5), (45, 45)], start=1):
        truth[top : top + 30, left : left + 30] = material
        shading[top : top + 30, left : left + 30] = np.linspace(0.4, 1, 30)
    lamp = 3000 * np.exp(-(((nm - 700) / 150) ** 2)) * rng.uniform(0.9, 1.1, (80, 1))
    lamp[20] = 0  # a dead column
    scenes = {"cube": reflectances[truth] * shading[..., None], "white": np.ones((9, 1, 1))}
    for name, scene in (scenes | {"dark": np.zeros((7, 1, 1))}).items():
        counts = rng.normal(100 + scene * lamp, 4).round().astype(np.uint16)
        header = {"wavelength": nm.tolist(), "wavelength units": "nm"}
        spectral.envi.save_image(f"{name}.hdr", counts, interleave="bil", metadata=header)

    options = "--white white.hdr --dark dark.hdr -o out --spectra --labels envi"
    assert run("segment", "cube.hdr", *options.split()).exit_code == 0
    return truth, spectral.open_image("out/classes.hdr").read_band(0), nm


def test_an_envi_cube_with_references_becomes_materials(materials):
    truth, classes, _ = materials
    assert adjusted_rand_score(truth[truth > 0], classes[truth > 0]) >= 0.98


def test_each_material_gets_its_mean_reflectance(materials):
    _, classes, nm = materials
    reflectance = tz.read("cube.hdr", white="white.hdr", dark="dark.hdr").data
    spectra = pd.read_csv("out/spectra.csv")
    np.testing.assert_allclose(spectra.wavelength_nm, nm)
    for number in np.unique(classes):
        expected = reflectance[classes == number].mean(axis=0, dtype=float)
        np.testing.assert_allclose(spectra[f"mean_class_{number}"], expected, atol=1e-9)
    assert Path("out/spectra.png").read_bytes().startswith(b"\x89PNG")


def test_a_folder_gets_the_same_class_numbers_in_every_file_despite_a_bad_one():
    orders = {"a": (0, 1), "b": (2, 1, 0), "c": (1, 2)}
    truths = [save_photo(f"in/{name}.png", order, len(order)) for name, order in orders.items()]
    Path("in/broken.png").write_text("not a picture")

    done = run("segment", "in", "-o", "out")

    assert done.exit_code == 1
    assert "broken.png" in done.stderr
    classes = [tifffile.imread(f"out/{name}/classes.tif") for name in orders]
    assert same_partition(np.hstack(classes), np.hstack(truths))
    assert run("segment", "in/c.png", "-o", "again", "--model", "out/model.json").exit_code == 0
    np.testing.assert_array_equal(tifffile.imread("again/classes.tif"), classes[2])
