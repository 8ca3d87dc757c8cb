import numpy as np
import pytest
from results import patches, result_of

from terrazzo import Image, InputError
from terrazzo.report.display import shown_bands
from terrazzo.report.palette import palette

HALVES = np.repeat([[1, 2]], 20, axis=1).repeat(30, axis=0)
STYLES = ["boundaries", "means", "classes", "regions"]


def test_boundaries_are_drawn_on_the_untouched_photo():
    photo = np.random.default_rng(0).integers(0, 200, (30, 40, 3), np.uint8)
    picture = result_of(HALVES, photo).picture()
    assert np.flatnonzero((picture != photo).any(axis=(0, 2))).tolist() == [19, 20]
    assert (picture[:, 19] == (255, 235, 0)).all()


def test_mean_colours():
    photo = np.random.default_rng(0).integers(0, 200, (30, 40, 3), np.uint8)
    picture = result_of(HALVES, photo).picture("means")
    assert (picture[:, 20:] == np.rint(photo[:, 20:].mean(axis=(0, 1)))).all()


@pytest.mark.parametrize("n_bands", [1, 2, 3, 50])
def test_dim_16_bit_data_fill_the_range_whatever_lies_under_the_mask(n_bands):
    classes = patches()
    data = np.repeat(np.where(classes > 0, 300 * classes, 65535)[..., None], n_bands, axis=2)
    picture = result_of(classes, data.astype(np.uint16)).picture("means")
    assert (picture[classes == 0] == 0).all()
    assert (picture[classes == 3] == 255).all()
    assert (picture[classes == 1] < 100).all()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("classes", [np.zeros((4, 5)), np.ones((1, 5)), np.ones((1, 1))])
def test_empty_constant_and_thin_images(classes, style):
    picture = result_of(classes, np.where(classes, 7.0, np.nan)).picture(style)
    assert (picture.shape, picture.dtype) == ((*classes.shape, 3), np.uint8)
    assert picture.any() == classes.any()


def test_a_colour_depends_on_the_class_number_alone():
    result = result_of()
    np.testing.assert_array_equal(result.picture("classes"), palette(1000)[result.classes])
    assert len(np.unique(palette(5000), axis=0)) == 5001


def test_a_volume_shows_three_cuts_in_true_proportion_or_one_slice():
    result = result_of(patches((5, 20, 30)), spacing=(8, 1, 1))
    assert result.picture().shape == (40, 30 + 4 + 30 + 4 + 20, 3)
    np.testing.assert_array_equal(result.picture("classes", slice_index=2), palette(3)[result.classes[2]])


@pytest.mark.parametrize("shape", [(300, 200), (2, 900), (20, 50, 60)])
def test_size_is_bounded(shape):
    assert 60 <= max(result_of(patches(shape)).picture(max_size=64).shape) <= 64


def test_bands_are_chosen_by_name_or_wavelength():
    cube = np.zeros((9, 9, 4))
    assert shown_bands(Image(cube, band_names=["Blue", "Green", "Red", "NIR"])) == [2, 1, 0]
    assert shown_bands(Image(cube, wavelengths=[850, 490, 560, 665])) == [3, 2, 1]
    assert shown_bands(Image(cube, wavelengths=[2200, 1000, 1200, 1600])) == [0, 3, 1]


@pytest.mark.parametrize("options", [{"style": "oil"}, {"slice_index": 0}, {"max_size": 0}])
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        result_of().picture(**options)
