import numpy as np
import PIL.Image
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.enums import ColorInterp
from rasterio.transform import Affine

import terrazzo as tz


@pytest.mark.parametrize("interleave", ["pixel", "band"])
def test_values_and_place(write_geotiff, cube, interleave):
    transform = Affine(10, 2, 500, 3, -10, 900)
    path = write_geotiff(cube, transform=transform, interleave=interleave)
    image = tz.read(path)
    assert_array_equal(image.data, cube, strict=True)
    assert image.georeference.transform == transform[:6]
    assert CRS.from_wkt(image.georeference.crs).to_epsg() == 32633
    part = tz.read(path, bands="6,2", crop=(3, 2, 4, 5))
    assert_array_equal(part.data, cube[2:7, 3:7, [5, 1]])
    assert part.georeference.transform == (10, 2, 534, 3, -10, 889)


def test_control_points_follow_a_crop(write_geotiff, cube):
    points = [
        GroundControlPoint(row, column, column * 2, -row * 2) for row, column in ((0, 0), (0, 9), (8, 0))
    ]
    place = tz.read(write_geotiff(cube, transform=None, gcps=points), crop=(1, 2, 4, 4)).georeference
    assert place.transform is None
    assert place.crs
    assert place.control_points[1] == (-2, 8, 18, 0, 0)


def test_a_pixel_missing_in_one_used_band_is_no_data(write_geotiff, cube):
    cube[1, 2, 3] = 0
    path = write_geotiff(cube, nodata=0)
    assert np.argwhere(~tz.read(path).mask).tolist() == [[1, 2]]
    assert tz.read(path, bands="1-3").mask.all()


@pytest.mark.parametrize(("missing", "nodata"), [(-9999, -9999), (np.nan, None), (np.nan, np.nan)])
def test_a_band_missing_everywhere_is_dropped_and_named(write_geotiff, cube, missing, nodata):
    values = cube.astype(np.float32)
    values[..., 1] = missing
    image = tz.read(write_geotiff(values, nodata=nodata, then={"descriptions": tuple("abcdef")}))
    assert image.band_names == tuple("acdef")
    assert image.mask.all()
    assert image.notes == ("dropped band 2 (b): no data anywhere",)


def test_a_band_with_one_value_left_is_kept(write_geotiff):
    values = np.ones((40, 40, 2), np.uint8)
    values[..., 1] = 0
    values[5, 7, 1] = 3
    image = tz.read(write_geotiff(values, nodata=0))
    assert (image.n_channels, image.mask.sum()) == (2, 1)


def test_an_empty_scene_keeps_its_bands(write_geotiff, cube):
    image = tz.read(write_geotiff(cube * 0, nodata=0))
    assert (image.n_channels, image.mask.any()) == (6, False)


def test_scale_and_offset_are_applied_once_and_after_nodata(write_geotiff, cube):
    cube[0, 0] = 0
    scales = np.arange(1, 7) / 1000
    image = tz.read(write_geotiff(cube, nodata=0, then={"scales": scales, "offsets": [-0.1] * 6}))
    assert image.data.dtype == np.float32
    assert_allclose(image.data, cube * scales - 0.1, atol=1e-5)
    assert np.argwhere(~image.mask).tolist() == [[0, 0]]


@pytest.mark.parametrize(("count", "position"), [(2, 1), (4, 3), (6, 5), (6, 2)])
@pytest.mark.parametrize("opaque", [255, 65535])
def test_alpha_is_a_mask_wherever_it_is(write_geotiff, cube, count, position, opaque):
    values = cube[..., :count]
    values[..., position] = opaque
    values[0, :, position], values[1, :, position] = 0, np.arange(1, 12)  # a feathered edge
    roles = [ColorInterp.alpha if band == position else ColorInterp.undefined for band in range(count)]
    image = tz.read(write_geotiff(values, then={"colorinterp": roles}))
    assert_array_equal(image.cube, np.delete(values, position, -1))
    assert_array_equal(image.mask, values[..., position] > 0)


@pytest.mark.parametrize("strip", [slice(None), slice(0, 9)])
def test_continuous_alpha_is_near_infrared(write_geotiff, rng, strip):
    values = np.zeros((300, 300, 4), np.uint8)
    values[:, strip] = rng.integers(0, 256, values[:, strip].shape)
    image = tz.read(write_geotiff(values, photometric="RGB", alpha="YES"))
    assert_array_equal(image.data, values)
    assert image.mask.all()
    assert "near-infrared" in image.notes[0]


def test_an_internal_mask(write_geotiff, photo):
    path, valid = write_geotiff(photo), photo[..., 0] > 99
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), rasterio.open(path, "r+") as dataset:
        dataset.write_mask(valid)
    assert_array_equal(tz.read(path).mask, valid)


def test_a_colour_table(write_geotiff):
    path = write_geotiff(np.array([[0, 1], [2, 1]], np.uint8), nodata=0)
    with rasterio.open(path, "r+") as dataset:
        dataset.write_colormap(1, {1: (255, 0, 0), 2: (0, 9, 200)})
    image = tz.read(path)
    assert image.data[1].tolist() == [[0, 9, 200], [255, 0, 0]]
    assert image.mask.tolist() == [[False, True], [True, True]]


def test_three_bands_are_colour_only_if_the_file_agrees(write_geotiff, photo):
    assert tz.read(write_geotiff(photo)).is_colour
    assert not tz.read(write_geotiff(photo), bands="3,2,1").is_colour
    assert not tz.read(write_geotiff(photo, photometric="MINISBLACK")).is_colour
    assert not tz.read(write_geotiff(photo, then={"descriptions": ("NIR", "red", "green")})).is_colour
    named = {"descriptions": ("Red", "Green", "Blue")}
    assert tz.read(write_geotiff(photo, photometric="MINISBLACK", then=named)).is_colour


def test_wavelengths_from_tags(write_geotiff, cube):
    path = write_geotiff(cube)
    with rasterio.open(path, "r+") as dataset:
        for band in range(1, 7):
            dataset.update_tags(band, wavelength=band / 2, wavelength_units="Micrometers", bbl=int(band != 2))
    assert tz.read(path).wavelengths.tolist() == [500, 1500, 2000, 2500, 3000]


@pytest.mark.parametrize(("driver", "name"), [("HFA", "a.img"), ("EHdr", "a.bil"), ("ENVI", "a.dat")])
def test_other_formats(write_geotiff, cube, driver, name):
    image = tz.read(write_geotiff(cube, name, driver=driver))
    assert_array_equal(image.data, cube)
    assert_allclose(image.georeference.transform, (10, 0, 5e5, 0, -10, 4e6))


def test_complex_values_are_refused(write_geotiff, cube):
    with pytest.raises(tz.ReadError, match="complex"):
        tz.read(write_geotiff(cube.astype(np.complex64)))


def test_a_raster_larger_than_memory_is_refused_but_can_be_cropped(tmp_path):
    path = tmp_path / "huge.tif"
    size = {"width": 400_000, "height": 400_000, "count": 8, "dtype": "float64"}
    tiles = {"tiled": True, "blockxsize": 1024, "blockysize": 1024, "sparse_ok": True}
    with rasterio.open(path, "w", transform=Affine.scale(2, -2), **size, **tiles):
        pass
    with pytest.raises(tz.ReadError, match=r"needs 10\.4 TB of memory.*--crop.*--bands"):
        tz.read(path)
    assert tz.read(path, crop=(300_000, 5, 7, 4), bands=2).shape == (4, 7)


def test_large_tiles_are_decoded_on_threads_and_their_loss_is_noticed(write_geotiff, rng):
    values = rng.integers(0, 9, (1024, 1024), np.uint8)
    path = write_geotiff(values, tiled=True, compress="lzw")
    assert_array_equal(tz.read(path).data, values)
    path.write_bytes(path.read_bytes()[:200_000])
    with pytest.raises(tz.ReadError, match="damaged"):
        tz.read(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.pgw", "10\n0\n0\n-10\n500,005.0\n3,999,995.0\n"),
        ("a.pgw", "10\n0\n0\n-10\n500005\n"),
        ("a.pgw", "10\n0\n0\n-10\nnan\n3999995\n"),
        ("a.png.aux.xml", "<PAMDataset><GeoTransform>5e5, 10, 0, 4e6"),
    ],
)
def test_a_damaged_sidecar_does_not_move_or_lose_the_place(tmp_path, photo, name, text):
    PIL.Image.fromarray(photo).save(tmp_path / "a.png")
    (tmp_path / name).write_text(text)
    with pytest.raises(tz.ReadError, match=name):
        tz.read(tmp_path / "a.png")


def test_a_small_raw_raster_cut_by_one_byte_is_refused(tmp_path, photo):
    PIL.Image.fromarray(photo).save(tmp_path / "a.ppm")
    (tmp_path / "a.ppm").write_bytes((tmp_path / "a.ppm").read_bytes()[:-1])
    with pytest.raises(tz.ReadError, match="damaged"):
        tz.read(tmp_path / "a.ppm")


def test_a_world_file_as_notepad_saves_it(tmp_path, photo):
    PIL.Image.fromarray(photo).save(tmp_path / "a.png")
    (tmp_path / "a.pgw").write_bytes("\ufeff10,5\r\n1\r\n2\r\n-10\r\n\r\n500\r\n400\r\n".encode())
    assert tz.read(tmp_path / "a.png").georeference.transform == (10.5, 2, 493.75, 1, -10, 404.5)


@pytest.mark.parametrize("options", [{}, {"interleave": "band"}, {"endianness": "big"}, {"nbits": 12}])
def test_uncompressed_values_are_the_same_whole_and_through_gdal_s_windows(write_geotiff, cube, options):
    path = write_geotiff(cube, **options)
    assert_array_equal(tz.read(path).data, cube, strict=True)
    assert_array_equal(tz.read(path, bands=[5, 2]).data, cube[..., [4, 1]], strict=True)
    assert_array_equal(tz.read(path, crop=(1, 0, 9, 9)).data, cube[:, 1:10], strict=True)


def test_a_sparse_file_whose_only_strip_is_left_out_is_empty(tmp_path):
    profile = {"dtype": "uint8", "transform": rasterio.Affine(2, 0, 0, 0, -2, 50), "sparse_ok": True}
    rasterio.open(path := tmp_path / "sparse.tif", "w", "GTiff", 8, 6, 1, **profile).close()
    np.testing.assert_array_equal(tz.read(path).data, np.zeros((6, 8)))
