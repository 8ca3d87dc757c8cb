"""Results in the hands of scikit-image and xarray."""

import numpy as np
import pytest
import xarray as xr
from results import NORTH_UP, SKEWED, UTM, patches, photo, result_of
from skimage.measure import regionprops

import terrazzo as tz


@pytest.mark.parametrize("shape", [(30, 40), (6, 12, 14)])
def test_labels_go_straight_into_regionprops(shape):
    result = result_of(patches(shape))
    found, table = regionprops(result.regions, result.image.data), result.table()
    assert [region.label for region in found] == table["region"].tolist()
    assert [region.area for region in found] == table["pixels"].tolist()
    np.testing.assert_allclose([region.intensity_mean[1] for region in found], table["mean_band_2"])


@pytest.fixture
def scene():
    coordinates = {
        "band": ["red", "green", "blue"],
        "northing": ("northing", 900 - 2.0 * np.arange(48), {"units": "m"}),
        "easting": np.arange(72) ** 1.1,
        "height_above_sea": (("northing", "easting"), np.ones((48, 72))),
        "time": np.datetime64("2020-05-01"),
        "spatial_ref": ((), 0, {"crs_wkt": UTM}),
    }
    return xr.DataArray(photo()[0], coordinates, ("northing", "easting", "band"), name="light")


@pytest.mark.parametrize(
    "arranged",
    [
        lambda scene: scene,
        lambda scene: scene.transpose("band", "easting", "northing"),
        lambda scene: scene.expand_dims("time"),
        lambda scene: scene.to_dataset(),
    ],
)
def test_an_xarray_input_comes_back_with_its_coordinates(scene, arranged):
    result = tz.segment(arranged(scene))
    for labels in (result.to_xarray(), result.cut(n_regions=3).to_xarray()):
        xr.testing.assert_identical(labels.coords.to_dataset(), scene.drop_vars("band").coords.to_dataset())
        assert labels.classes.attrs == {"grid_mapping": "spatial_ref"}
        assert scene.where(labels.classes == 2).mean(["northing", "easting"]).argmax("band") == 1


@pytest.mark.parametrize(("axis", "dimensions"), [(0, "qr"), (-1, "pq"), (None, "pqr")])
def test_dimensions_of_equal_length_follow_channel_axis(axis, dimensions):
    cube = xr.DataArray(patches((8, 8, 8)), dims=list("pqr"))
    assert tz.segment(cube, channel_axis=axis).to_xarray().regions.dims == tuple(dimensions)


@pytest.mark.parametrize("place", [NORTH_UP, SKEWED])
def test_other_inputs_keep_their_place_on_the_map(place):
    assert tz.read(result_of(georeference=place).to_xarray().regions).georeference == place


def test_spacing_gives_a_volume_its_coordinates():
    labels = result_of(patches((3, 10, 12)), spacing=(2.5, 1, 1)).to_xarray()
    assert (labels.regions.dims, labels.z.values.tolist()) == (("z", "y", "x"), [0, 2.5, 5])
