"""xarray objects and NetCDF files."""

import netCDF4
import numpy as np
import pytest
import rasterio.shutil
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.crs import CRS

import terrazzo as tz
from terrazzo.io.reading import as_image


@pytest.fixture
def scene(cube):
    coordinates = {
        "y": 995 - 10 * np.arange(9.0),
        "x": 105 + 10 * np.arange(11.0),
        "band": list("abcdef"),
        "spatial_ref": (
            (),
            0,
            {"crs_wkt": CRS.from_epsg(32633).to_wkt(), "GeoTransform": "100 10 0 1000 0 -10"},
        ),
    }
    return xr.DataArray(np.moveaxis(cube, -1, 0), coordinates, ("band", "y", "x"), "scene")


@pytest.mark.parametrize("order", [("band", "y", "x"), ("x", "band", "y"), ("y", "x", "band")])
def test_names_give_the_axes(scene, cube, order):
    image = as_image(scene.transpose(*order))
    assert_array_equal(image.data, cube, strict=True)
    assert image.band_names == tuple("abcdef")
    assert image.georeference.transform == (10, 0, 100, 0, -10, 1000)
    assert CRS.from_wkt(image.georeference.crs).to_epsg() == 32633


def test_a_slice_keeps_its_place(scene):
    assert as_image(scene[:, 2:, 1::2]).georeference.transform == (20, 0, 105, 0, -10, 980)


def test_unnamed_axes_follow_the_rule_for_arrays(cube):
    image = as_image(xr.DataArray(cube))
    assert_array_equal(image.data, cube)
    assert image.georeference is None


def test_depth_makes_a_volume_and_time_on_a_map_makes_bands(scene, cube):
    assert as_image(xr.DataArray(cube, dims=("z", "y", "x"))).shape == (9, 11, 6)
    series = scene.rename(band="time").assign_coords(time=np.datetime64("2020-01-01") + np.arange(6))
    assert as_image(series).band_names[1] == "2020-01-02"
    assert_array_equal(tz.read(series, frame=2).data, cube[..., 1])


def test_variables_of_a_dataset_become_bands(scene, cube):
    dataset = scene.to_dataset("band")
    with pytest.raises(tz.InputError, match="--variable"):
        tz.read(dataset)
    image = tz.read(dataset, variable="c,a")
    assert_array_equal(image.data, cube[..., [2, 0]])
    assert image.georeference.transform == (10, 0, 100, 0, -10, 1000)


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_packed_values_are_unpacked_once(tmp_path, scene, cube, kind):
    path, values = tmp_path / "a.nc", scene / 100 + 5
    values[1, 2, 3] = np.nan
    values.coords["wavelength"] = ("band", np.arange(4, 10) / 10, {"units": "um"})
    packing = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 5, "_FillValue": -1}
    values.to_netcdf(path, format=kind, encoding={"scene": packing})
    with xr.open_dataarray(path) as unpacked, xr.open_dataarray(path, mask_and_scale=False) as packed:
        images = [tz.read(source) for source in (path, unpacked, packed)]
    for image in images:
        assert np.argwhere(~image.mask).tolist() == [[2, 3]]
        assert_allclose(image.data[image.mask], cube[image.mask] / 100 + 5, rtol=1e-6)
        assert image.wavelengths[0] == 400
        assert image.files == (path,)


def test_netcdf_as_gdal_writes_it(tmp_path, write_geotiff, photo):
    rasterio.shutil.copy(write_geotiff(photo), tmp_path / "a.nc", driver="netCDF")
    image = tz.read(tmp_path / "a.nc")
    assert_array_equal(image.data[::-1], photo, strict=True)  # GDAL stores the south first
    assert image.georeference.transform == (10, 0, 5e5, 0, 10, 4e6 - 90)
    assert CRS.from_wkt(image.georeference.crs).to_epsg() == 32633


def test_latitude_and_longitude_in_a_group(tmp_path, cube):
    coordinates = {"lat": 50 - np.arange(9, dtype="f4") / 10, "lon": np.arange(11, dtype="f4") / 10}
    xr.DataArray(cube[..., 0], coordinates, name="sst").to_netcdf(tmp_path / "a.nc", group="day")
    place = tz.read(tmp_path / "a.nc", variable="day/sst").georeference
    assert_allclose(place.transform, (0.1, 0, -0.05, 0, -0.1, 50.05), atol=1e-5)
    assert CRS.from_wkt(place.crs).to_epsg() == 4326


def test_a_projection_given_by_its_parameters(tmp_path, scene):
    dataset = scene[0].drop_vars(["spatial_ref", "band"]).assign_attrs(grid_mapping="crs").to_dataset()
    origin = {"longitude_of_projection_origin": 10.0, "latitude_of_projection_origin": 52.0}
    dataset["crs"] = ((), 0, {"grid_mapping_name": "lambert_azimuthal_equal_area", **origin})
    dataset.to_netcdf(tmp_path / "a.nc")
    assert CRS.from_wkt(tz.read(tmp_path / "a.nc").georeference.crs).to_dict()["lat_0"] == 52


def test_a_short_classic_file_is_refused(tmp_path):
    path = tmp_path / "a.nc"
    xr.DataArray(np.ones((40, 40)), dims=("y", "x")).to_netcdf(path, format="NETCDF3_CLASSIC")
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(tz.ReadError, match="9000 bytes"):
        tz.read(path)


@pytest.mark.parametrize("version", ["CLASSIC", "64BIT_OFFSET", "64BIT_DATA"])
@pytest.mark.parametrize(("n_steps", "others"), [(3, []), (None, []), (None, ["clock"])])
def test_a_classic_file_cut_by_one_value_is_refused(tmp_path, rng, version, n_steps, others):
    values, path = rng.integers(1, 999, (3, 5, 7), np.int16), tmp_path / "a.nc"
    with netCDF4.Dataset(path, "w", format=f"NETCDF3_{version}") as dataset:
        dataset.history = "a header much longer than the cut " * 9
        for name, length in (("time", n_steps), ("y", 5), ("x", 7)):
            dataset.createDimension(name, length)
        for name in others:
            dataset.createVariable(name, "i1", ("time",))[:] = [1, 2, 3]
        dataset.createVariable("cube", "i2", ("time", "y", "x"))[:] = values
    assert_array_equal(tz.read(path).data, values)
    content = path.read_bytes()
    end = content.rindex(values[-1].astype(">i2").tobytes()) + values[-1].nbytes
    path.write_bytes(content[: end - 1])
    with pytest.raises(tz.ReadError, match=f"holds {end - 1} bytes, but its header declares {end};"):
        tz.read(path)


def test_a_netcdf_file_that_could_not_be_opened_is_read_once_it_is_mended(tmp_path):
    xr.DataArray(np.ones((20, 30)), dims=("y", "x"), name="a").to_netcdf(path := tmp_path / "a.nc")
    content = path.read_bytes()
    path.write_bytes(content.replace(b"OHDR", b"XXXX", 1))
    with pytest.raises(tz.ReadError):
        tz.read(path)
    path.write_bytes(content)
    assert (tz.read(path).data == 1).all()
