import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.crs import CRS

import terrazzo as tz

WAVELENGTHS = "wavelength units = nm\nwavelength = {400, 500,\n 600, 700, 800, 900}"


@pytest.mark.parametrize("interleave", ["bsq", "Bil", "BIP"])
@pytest.mark.parametrize("dtype", ["<u2", ">i2", ">f4", "<f8"])
def test_layouts(write_envi, cube, interleave, dtype):
    extra = "header offset = 3\n" + "byte order = 1" * dtype.startswith(">")
    path = write_envi(cube.astype(dtype), extra, interleave=interleave, prefix=b"BM!")
    assert_array_equal(tz.read(path).data, cube.astype(dtype[1:]), strict=True)
    assert_array_equal(tz.read(path, bands="6,1,3").data, cube[..., [5, 0, 2]])
    assert_array_equal(tz.read(path, bands="6,1", crop=(1, 2, 3, 4)).data, cube[2:6, 1:4, [5, 0]])


@pytest.mark.parametrize(
    ("data", "header"),
    [
        ("x", "x.hdr"),
        ("x.bil", "x.bil.hdr"),
        ("X.RAW", "X.HDR"),
        ("a.b [1].refl", "a.b [1].hdr"),
        ("x.Dat", "x.hdr"),
    ],
)
def test_either_file_names_the_pair(tmp_path, write_envi, cube, data, header):
    write_envi(cube, data=data, header=header)
    (tmp_path / header).with_suffix(".log").write_text("recorded")
    for named, other in ((data, header), (header, data)):
        image = tz.read(tmp_path / named)
        assert_array_equal(image.data, cube)
        assert [file.name for file in image.files] == [named, other]


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.upper(),
        lambda text: text.replace(b" = ", b"\t=").replace(b"\n", b"  \n\n  "),
        lambda text: text.replace(b"900}", b"900,\n}"),
        lambda text: text.replace(b"= {", b"=\n{"),
        lambda text: text.replace(b" 600", b"; a comment, with {\n 600") + b"; bands = 2\n",
        lambda text: text.replace(b"lines = 9", b"lines = 9 ; scanned"),
        lambda text: text.replace(b"lines", b"sensor type =\nbbl = {}\nbyte order = \nlines"),
        lambda text: text + b"description = {25 \xb0C,\nlines = 2 {of 3}}",
    ],
)
def test_headers_as_programs_write_them(write_envi, cube, respell):
    path = write_envi(cube, WAVELENGTHS)
    path.write_bytes(respell(path.read_bytes()))
    image = tz.read(path)
    assert_array_equal(image.data, cube)
    assert image.wavelengths.tolist() == [400, 500, 600, 700, 800, 900]
    assert image.notes == ()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("samples = 11", "", "does not give 'samples'"),
        ("lines = 9", "lines = -9", "whole number"),
        ("lines = 9", "lines = nine", "'lines'"),
        ("lines = 9", "lines = 9\nlines = 3", "both 9 and 3"),
        ("lines = 9", "lines = 10", "1188 bytes, but its header declares 1320"),
        ("lines = 9", "lines = 9000000000000", "1188 bytes"),
        ("type = 12", "type = 1", "1188 bytes, but its header declares 594"),
        ("type = 12", "type = 7", "data type"),
        ("= bil", "= lib", "bsq, bil or bip"),
        ("interleave = bil", "", "interleave"),
        ("900}", "900", "never closed"),
        ("ENVI", "ENVI\nbbl = {1, 0}", "2 values for 6 bands"),
        ("ENVI", "ENVI\nbyte order = 2", "byte order"),
        ("ENVI", "ENVI\nreflectance scale factor = 10000,5", "decimal point"),
        ("ENVI", "ENVI\nmajor frame offsets = {8, 0}", "frame offsets"),
        ("ENVI", "", "not an ENVI header"),
    ],
)
def test_a_bad_header_is_refused_with_its_cause(write_envi, cube, old, new, message):
    path = write_envi(cube, WAVELENGTHS)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(tz.ReadError, match=message):
        tz.read(path)


def test_a_header_needs_exactly_one_data_file(tmp_path, write_envi, cube):
    path = write_envi(cube)
    write_envi(cube, data="cube.img")
    with pytest.raises(tz.ReadError, match="name the data file"):
        tz.read(path)
    (tmp_path / "cube.img").unlink()
    (tmp_path / "cube.raw").unlink()
    with pytest.raises(tz.ReadError, match="no data file"):
        tz.read(path)


def test_ignore_value_bad_bands_and_scale(write_envi, cube):
    values = cube.astype(np.int16)
    values[3, 4, 0] = values[5, 5, 1] = -9999
    extra = "data ignore value = -9.999e+03\nbbl = {1, 0, 1.0, 1, 1, 1}\nreflectance scale factor = 10000"
    path = write_envi(values, f"{WAVELENGTHS}\n{extra}")
    image = tz.read(path)
    assert_allclose(image.data, np.delete(values, 1, -1) / 10000, rtol=1e-6)
    assert np.argwhere(~image.mask).tolist() == [[3, 4]]
    assert image.notes == ("dropped band 2 (500 nm): marked as bad",)
    assert tz.read(path, bands="1-3").n_channels == 2
    assert tz.read(path, bands="1,2,3").n_channels == 3


def test_a_rounded_ignore_value_still_matches(write_envi, cube):
    values = cube.astype(np.float32)
    values[0, 1] = np.finfo(np.float32).min
    image = tz.read(write_envi(values, "data ignore value = -3.40282e+038"))
    assert np.argwhere(~image.mask).tolist() == [[0, 1]]


def test_gain_and_reflectance_scale_are_not_both_applied(write_envi, cube):
    extra = "data gain values = {" + "0.001," * 6 + "}\nreflectance scale factor = 1000"
    assert_allclose(tz.read(write_envi(cube, extra)).data, cube / 1000, rtol=1e-6)


@pytest.mark.parametrize(
    ("unit", "values", "expected", "is_colour"),
    [
        ("Micrometers", "0.65, 0.55, 0.45", [650, 550, 450], True),
        ("µm", "0.85, 0.65, 0.55", [850, 650, 550], False),
        ("Unknown", "0.45, 0.55, 0.65", [450, 550, 650], False),
        ("Wavenumber", "1000, 2000, 4000", [10000, 5000, 2500], False),
    ],
)
def test_wavelengths_become_nanometres(write_envi, photo, unit, values, expected, is_colour):
    image = tz.read(write_envi(photo, f"wavelength units = {unit}\nwavelength = {{{values}}}"))
    assert (image.wavelengths.tolist(), image.is_colour) == (expected, is_colour)


def test_lists_of_the_wrong_length_label_nothing(write_envi, cube):
    image = tz.read(write_envi(cube, "wavelength = {400, 500}\nband names = {a}"))
    assert (image.wavelengths, image.band_names, len(image.notes)) == (None, None, 2)


def test_map_info(write_envi, cube):
    extra = "Map Info = {UTM, 2, 3, 1000, 2000,\n 5, 5, 33, South, WGS-84, units=Meters}"
    place = tz.read(write_envi(cube, extra)).georeference
    assert place.transform == (5, 0, 995, 0, -5, 2010)
    assert CRS.from_wkt(place.crs).to_epsg() == 32733


def test_compressed_data(tmp_path, write_envi, cube):
    path, data = write_envi(cube, "file compression = 1"), tmp_path / "cube.raw"
    data.write_bytes(gzip.compress(data.read_bytes()))
    assert_array_equal(tz.read(path).data, cube)


def test_a_namesake_is_not_taken_for_the_data(write_envi, write_geotiff, cube, photo):
    header = write_envi(cube)
    for driver, name in (("GPKG", "cube.gpkg"), ("PNG", "cube.png"), ("GTiff", "cube.gtiff")):
        assert_array_equal(tz.read(write_geotiff(photo, name, driver=driver)).data, photo)
    assert_array_equal(tz.read(header).data, cube)
