import pytest
from numpy.testing import assert_array_equal

import terrazzo as tz

LABELS = "wavelength = {0.4, 0.5, 0.6, 0.7, 0.8, 0.9}\nband names = {Violet, B 2, Red, Red-edge, NIR, nir}"


@pytest.mark.parametrize(
    ("choice", "indices"),
    [
        (2, [1]),
        ([4, "violet"], [3, 0]),
        (range(1, 3), [0, 1]),
        ("1-2, 5,", [0, 1, 4]),
        ("3-1", [2, 1, 0]),
        ("red-edge,b 2", [3, 1]),
        ("500-700nm", [1, 2, 3]),
        ("0.5 µm - 0.7 µm", [1, 2, 3]),
        ("640nm,1-3", [2, 0, 1]),
    ],
)
def test_choices(write_envi, cube, choice, indices):
    image = tz.read(write_envi(cube, LABELS), bands=choice)
    assert_array_equal(image.cube, cube[..., indices])
    assert image.wavelengths.tolist() == [400 + 100 * index for index in indices]
    assert not image.is_colour


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (0, "from 1 to 6"),
        ("450-900", "450-900nm"),
        ("swir", "Violet"),
        ("nir", "2 bands named"),
        ("1200nm", "400 to 900 nm"),
        ("510-520nm", "400 to 900 nm"),
        ([], "no band"),
        (1.5, "from 1 to 6"),
    ],
)
def test_bad_choices(write_envi, cube, choice, message):
    with pytest.raises(tz.InputError, match=message):
        tz.read(write_envi(cube, LABELS), bands=choice)


def test_unlabelled_bands_keep_their_numbers(write_envi, cube):
    assert tz.read(write_envi(cube), bands="2,5").band_names == ("band_2", "band_5")
    with pytest.raises(tz.InputError, match="no wavelengths"):
        tz.read(write_envi(cube), bands="500nm")
