import numpy as np
import pytest

import terrazzo as tz
from terrazzo.colour.spaces import SPACES
from terrazzo.spectra.catalogue import _colour_science

colour = _colour_science()
WHITE = colour.RGB_COLOURSPACES["sRGB"].whitepoint


def reference(rgb, space):
    xyz = colour.sRGB_to_XYZ(rgb)
    red, green, blue = np.moveaxis(rgb, -1, 0)
    lab, luv = colour.XYZ_to_Lab(xyz, WHITE), colour.XYZ_to_Luv(xyz, WHITE)
    return {
        "RGB": rgb,
        "rgb": rgb / rgb.sum(axis=-1, keepdims=True),
        "XYZ": xyz,
        "xyz": xyz / xyz.sum(axis=-1, keepdims=True),
        "lab": lab,
        "luv": luv,
        "hsv": colour.RGB_to_HSV(rgb),
        "i1i2i3": np.stack([(red + green + blue) / 3, (red - blue) / 2, (2 * green - red - blue) / 4], -1),
        "l": lab[..., :1],
        "ab": lab[..., 1:],
        "uv": luv[..., 1:],
    }[space]


@pytest.fixture(scope="module")
def photo():
    return np.random.default_rng(0).integers(0, 256, (50, 70, 3), np.uint8)


@pytest.mark.parametrize("space", SPACES)
def test_agrees_with_colour_science(photo, space):
    tolerance = 3e-4 * SPACES[space].full_range
    np.testing.assert_allclose(tz.convert_colour(photo, space), reference(photo / 255, space), atol=tolerance)


@pytest.mark.parametrize("space", SPACES)
def test_the_type_changes_nothing_and_black_is_finite(photo, space):
    expected = tz.convert_colour(photo, space)
    for same in (photo.astype(np.uint16) * 257, photo / 255, (photo / 255).astype(np.float32)):
        np.testing.assert_array_equal(tz.convert_colour(same, space), expected)
    assert np.isfinite(tz.convert_colour([0.0, 0.0, 0.0], space)).all()


@pytest.mark.parametrize("space", ["rgb", "xyz", "ab", "uv"])
def test_every_grey_has_the_chromaticity_of_white(space):
    greys = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)
    assert len(np.unique(tz.convert_colour(greys, space), axis=0)) == 1


def test_linear_values_are_not_decoded(photo):
    linear = colour.cctf_decoding(photo / 255)
    np.testing.assert_allclose(
        tz.convert_colour(linear, "lab", linear=True), tz.convert_colour(photo, "lab"), atol=0.03
    )


def test_no_data_stays_no_data():
    colours = np.ma.array([[0.5, 0.2, 0.1], [np.nan, 0, 0], [900, 0, 0], [-np.inf, 0, 0]])
    colours[2, 0] = np.ma.masked
    assert np.isnan(tz.convert_colour(colours, "L*a*b*")).all(axis=1).tolist() == [False, True, True, True]


def test_bad_input_names_the_fix(photo):
    with pytest.raises(tz.InputError, match="white_level"):
        tz.convert_colour(photo.astype(float), "lab")
    with pytest.raises(tz.InputError, match="last axis"):
        tz.convert_colour(photo[..., :2], "lab")
    with pytest.raises(tz.InputError, match="luv"):
        tz.convert_colour(photo, "cmyk")
