import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal
from rasterio.transform import Affine

import terrazzo as tz


def test_each_file_is_a_band_with_its_own_type_and_nodata(write_geotiff, cube):
    cube[0, 0, 0] = cube[1, 1, 1] = 5000
    paths = [
        write_geotiff(cube[..., 0], "T33_B02_10m.tif", nodata=5000),
        write_geotiff(cube[..., 1].astype(np.float32), "T33_B03_10m.tif"),
        write_geotiff(cube[..., 2], "T33_B08_10m.tif"),
    ]
    image = tz.read(paths)
    assert_array_equal(image.data, cube[..., :3])
    assert (image.band_names, image.files, image.is_colour) == (("B02", "B03", "B08"), tuple(paths), False)
    assert np.argwhere(~image.mask).tolist() == [[0, 0]]
    assert image.georeference == tz.read(paths[0]).georeference
    assert_array_equal(tz.read(paths, bands="B08,B02").data, cube[..., [2, 0]])


def test_a_folder_stacks_in_natural_order_and_grey_is_one_band(tmp_path, photo):
    for band, (number, mode) in enumerate([(1, "L"), (2, "RGBA"), (10, "P")]):
        PIL.Image.fromarray(photo[..., band]).convert(mode).save(tmp_path / f"band{number}.png")
    assert_array_equal(tz.read([tmp_path]).data, photo)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (5, {}, "one size"),
        (9, {"transform": Affine(10, 0, 5e5 + 10, 0, -10, 4e6)}, "different map grids"),
        (9, {"crs": "EPSG:32634"}, "different map grids"),
    ],
)
def test_members_must_share_a_grid(write_geotiff, cube, rows, options, message):
    with pytest.raises(tz.ReadError, match=rf"b\.tif.*{message}"):
        tz.read([write_geotiff(cube[..., 0], "a.tif"), write_geotiff(cube[:rows, :, 1], "b.tif", **options)])


def test_a_colour_picture_joins_a_stack_only_when_listed(tmp_path, photo):
    PIL.Image.fromarray(photo).save(tmp_path / "rgb.png")
    PIL.Image.fromarray(photo[..., 0]).save(tmp_path / "nir.png")
    with pytest.raises(tz.ReadError, match=r"rgb\.png has 3 bands"):
        tz.read([tmp_path])
    assert tz.read([tmp_path / "rgb.png", tmp_path / "nir.png"]).band_names == (
        "rgb 1",
        "rgb 2",
        "rgb 3",
        "nir",
    )
