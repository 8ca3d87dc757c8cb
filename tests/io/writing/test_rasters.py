import multiprocessing

import numpy as np
import PIL.Image
import pytest
import rasterio
import spectral
import tifffile
from rasterio.crs import CRS
from results import CONTROL_POINTS, NORTH_UP, SKEWED, UTM, gdalinfo, patches, result_of

import terrazzo as tz
from terrazzo.io.labels import read_one_labelling
from terrazzo.report.palette import palette

NO_EPSG_CODE = CRS.from_proj4("+proj=laea +lat_0=47.3 +lon_0=11.1 +ellps=GRS80").to_wkt()
BEYOND_GEOTIFF = CRS.from_proj4("+proj=ob_tran +o_proj=longlat +o_lat_p=39 +lon_0=18 +R=6371000").to_wkt()
ROTATED = tz.Georeference(UTM, (8.0, 6.0, 500_000.0, 6.0, -8.0, 4_100_000.0))


@pytest.mark.parametrize("content", ["regions", "classes"])
@pytest.mark.parametrize("place", [None, NORTH_UP])
@pytest.mark.parametrize("suffix", [".tif", ".png", ".img", ".npy"])
@pytest.mark.parametrize("classes", [patches(), np.arange(600).reshape(20, 30), np.zeros((3, 5))])
def test_labels_come_back(tmp_path, classes, suffix, place, content):
    result = result_of(classes, georeference=place)
    result.write(tmp_path / f"labels{suffix}", content)
    np.testing.assert_array_equal(read_one_labelling(tmp_path / f"labels{suffix}"), getattr(result, content))


@pytest.mark.parametrize("place", [None, SKEWED])
def test_gdal_sees_tiles_compression_nodata_and_colours(tmp_path, place):
    result_of(georeference=place).save(tmp_path)
    for name in ("regions.tif", "classes.tif"):
        info = gdalinfo(tmp_path / name)
        assert info["metadata"]["IMAGE_STRUCTURE"]["COMPRESSION"] == "DEFLATE"
        assert (info["bands"][0]["block"], info["bands"][0]["noDataValue"]) == ([256, 256], 0)
    assert [entry[:3] for entry in info["bands"][0]["colorTable"]["entries"][:4]] == palette(3).tolist()


@pytest.mark.parametrize(
    ("suffix", "place"),
    [
        (".tif", SKEWED),
        (".tif", tz.Georeference(NO_EPSG_CODE, SKEWED.transform)),
        (".tif", tz.Georeference(BEYOND_GEOTIFF, (0.1, 0, -5, 0, -0.1, 5))),
        (".png", SKEWED),
        (".img", ROTATED),
        (".img", tz.Georeference(NO_EPSG_CODE, NORTH_UP.transform)),
        (".img", tz.Georeference(CRS.from_epsg(4326).to_wkt(), (0.1, 0, -5, 0, -0.1, 5))),
    ],
)
def test_the_place_is_kept(tmp_path, suffix, place):
    path = tmp_path / f"labels{suffix}"
    result_of(georeference=place).write(path, "classes")
    info = gdalinfo(path)
    np.testing.assert_allclose(info["geoTransform"], rasterio.Affine(*place.transform).to_gdal(), atol=1e-9)
    assert CRS.from_wkt(info["coordinateSystem"]["wkt"]).to_dict() == CRS.from_wkt(place.crs).to_dict()


@pytest.mark.parametrize("suffix", [".tif", ".png", ".img"])
def test_control_points_are_kept(tmp_path, suffix):
    result_of(georeference=CONTROL_POINTS).write(tmp_path / f"labels{suffix}")
    gcps = gdalinfo(tmp_path / f"labels{suffix}")["gcps"]
    found = tuple((one["line"], one["pixel"], one["x"], one["y"], one["z"]) for one in gcps["gcpList"])
    assert found == CONTROL_POINTS.control_points
    assert CRS.from_wkt(gcps["coordinateSystem"]["wkt"]).to_epsg() == 32633


def test_rpcs_are_kept(tmp_path):
    axes = ("LINE", "SAMP", "LAT", "LONG", "HEIGHT")
    rpcs = {f"{axis}_{kind}": "2" for axis in axes for kind in ("OFF", "SCALE")}
    rpcs |= {f"{axis}_{part}_COEFF": " ".join("1" * 20) for axis in axes[:2] for part in ("NUM", "DEN")}
    result_of(georeference=tz.Georeference(rpcs=tuple(rpcs.items()))).write(tmp_path / "labels.tif")
    assert rpcs.items() <= gdalinfo(tmp_path / "labels.tif")["metadata"]["RPC"].items()


@pytest.mark.parametrize("place", [SKEWED, tz.Georeference(BEYOND_GEOTIFF, (0.1, 0, -5, 0, -0.1, 5))])
def test_envi_refuses_a_place_it_would_change(tmp_path, place):
    with pytest.raises(tz.WriteError, match="use tif"):
        result_of(georeference=place).write(tmp_path / "labels.img")
    assert not list(tmp_path.iterdir())


def test_envi_classification_as_spectral_python_reads_it(tmp_path):
    result = result_of(georeference=NORTH_UP)
    result.write(tmp_path / "classes.hdr", "classes")
    file = spectral.open_image(str(tmp_path / "classes.hdr"))
    np.testing.assert_array_equal(file.read_band(0), result.classes)
    assert file.metadata["file type"] == "ENVI Classification"
    assert file.metadata["class names"] == ["Unclassified", "Class 1", "Class 2", "Class 3"]
    assert list(map(int, file.metadata["class lookup"])) == palette(3).ravel().tolist()
    assert file.metadata["map info"][0] == "UTM"


def test_a_class_png_shows_colours(tmp_path):
    result = result_of()
    result.write(tmp_path / "classes.png", "classes")
    with PIL.Image.open(tmp_path / "classes.png") as picture:
        np.testing.assert_array_equal(np.asarray(picture.convert("RGBA"))[..., :3], result.picture("classes"))


def test_more_than_65535_labels_survive_or_are_refused(tmp_path):
    result = result_of(np.arange(1, 70_001).reshape(200, 350))
    for name in ("a.tif", "b.img", "c.npy"):
        result.write(tmp_path / name, "classes")
        np.testing.assert_array_equal(read_one_labelling(tmp_path / name), result.classes)
    with pytest.raises(tz.WriteError, match="65,535"):
        result.write(tmp_path / "d.png")


@pytest.mark.parametrize("shape", [(5, 20, 30), (3, 20, 3), (1, 6, 7)])
def test_volumes(tmp_path, shape):
    result = result_of(patches(shape), spacing=(2, 0.5, 0.5))
    result.save(tmp_path)
    for content in ("regions", "classes"):
        np.testing.assert_array_equal(tifffile.imread(tmp_path / f"{content}.tif"), getattr(result, content))
        assert read_one_labelling(tmp_path / f"{content}.tif").tolist() in (
            getattr(result, content).tolist(),
            getattr(result, content).squeeze().tolist(),
        )
    with pytest.raises(tz.WriteError, match="volume"):
        result.write(tmp_path / "labels.png")


def test_a_forked_child_does_not_wait_for_gdal_s_threads(tmp_path):
    result = result_of(
        np.arange(1100 * 1100).reshape(1100, 1100) // 2200 + 1, n_bands=1, georeference=NORTH_UP
    )

    def write_and_read():
        result.write(tmp_path / "a.tif", overwrite=True)
        assert np.array_equal(tz.read(tmp_path / "a.tif").data, result.regions)

    write_and_read()
    child = multiprocessing.get_context("fork").Process(target=write_and_read)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
