import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal

import terrazzo as tz
from terrazzo.io.reading import as_image, memory


def test_as_image_takes_every_kind_of_source(tmp_path, photo):
    np.save(tmp_path / "a.npy", photo)
    valid = photo[..., 0] > 50
    for source in (photo, photo.tolist(), tz.Image(photo), tmp_path / "a.npy", str(tmp_path / "a.npy")):
        image = as_image(source, mask=valid)
        assert_array_equal(image.data, photo)
        assert_array_equal(image.mask, valid)
    assert_array_equal(as_image(np.ma.masked_array(photo[..., 0], ~valid)).mask, valid)


def test_an_array_imports_no_format_library():
    script = (
        "import sys, numpy; from terrazzo.io.reading import as_image; as_image(numpy.ones((2, 2))); "
        "print({'rasterio', 'tifffile', 'xarray', 'scipy', 'PIL', 'h5py'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_what_is_no_file(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.png").write_text("not a picture")
    for name, message in (
        ("a.png", "not exist"),
        ("empty.png", "0 bytes"),
        ("text.png", "format"),
        ("", "folder"),
    ):
        with pytest.raises(tz.ReadError, match=message):
            tz.read(tmp_path / name)
    for source in ([], None):
        with pytest.raises(tz.InputError, match="give a path"):
            tz.read(source)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.bmp", "a.webp", "a.ppm", "a.npy", "geo.tif"])
def test_half_a_file_is_one_line_of_error(tmp_path, rng, write_geotiff, name, capfd):
    path, values = tmp_path / name, rng.integers(0, 256, (99, 99, 3), np.uint8)
    if name == "a.npy":
        np.save(path, values)
    elif name == "geo.tif":
        write_geotiff(values, name)
    else:
        PIL.Image.fromarray(values).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(tz.ReadError, match=name) as caught:
        tz.read(path)
    assert "\n" not in str(caught.value)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("crop", [(0, 0, 12, 1), (-1, 0, 2, 2), (0, 0, 0, 2), (0, 0, 2), "0,0,2,2"])
def test_a_bad_crop(write_envi, cube, crop):
    with pytest.raises(tz.InputError, match="column, row, width"):
        tz.read(write_envi(cube), crop=crop)


def test_a_path_to_segment_must_leave_room_for_the_work(tmp_path, monkeypatch):
    np.save(tmp_path / "a.npy", np.zeros((2000, 2000), np.uint8))
    monkeypatch.setattr(memory, "available_memory", lambda: 100_000_000)
    assert tz.read(tmp_path / "a.npy").shape == (2000, 2000)
    with pytest.raises(tz.ReadError, match=r"168\.0 MB of memory, and 100\.0 MB is available"):
        as_image(tmp_path / "a.npy")


@pytest.mark.parametrize("shape", [(1100, 1000), (700, 600, 3)])
def test_a_nan_in_any_piece_of_a_large_file_is_no_data(tmp_path, shape):
    values = np.ones(shape, np.float32)
    for rows in ([], [-1], [0, -1]):
        values[rows, 5] = np.nan
        np.save(tmp_path / "a.npy", values)
        image = tz.read(tmp_path / "a.npy")
        np.testing.assert_array_equal(image.data, values, strict=True)
        np.testing.assert_array_equal(image.mask, np.isfinite(np.atleast_3d(values)[..., 0]), strict=True)
