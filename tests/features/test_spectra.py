"""Colour spaces, spectra and quantisation as features."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from skimage.data import astronaut
from support import same_partition

import terrazzo as tz
from terrazzo.features.choice import choose_feature
from terrazzo.methods.choice import METHODS
from terrazzo.spectra.curves import VISIBLE
from terrazzo.spectra.regression import METHODS as ESTIMATORS
from terrazzo.study.run import PAPER_FEATURES

THIRDS = np.repeat([[0, 1, 2]], 16, axis=1).repeat(40, axis=0)
PHOTO = astronaut()[::8, ::8]


def vectors(image, option):
    image = image if isinstance(image, tz.Image) else tz.Image(image)
    field = choose_feature(option, image).field_of(image)
    return field.origin + field.unit * np.moveaxis(field.values, 0, -1).reshape(-1, len(field.values))


def shaded_cube():
    materials = 0.4 + 0.3 * np.exp(-(((VISIBLE - [[450], [540], [650]]) / 50) ** 2))
    return tz.Image(materials[THIRDS] * np.linspace(0.1, 1, 40)[:, None, None], wavelengths=VISIBLE)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("feature", PAPER_FEATURES)
def test_every_feature_works_with_every_method(feature, method):
    photo = np.array([[200, 30, 30], [40, 220, 60], [10, 10, 120]], np.uint8)[THIRDS]
    assert same_partition(tz.segment(photo, method=method, features=feature, n_classes=3).classes, THIRDS)


@pytest.mark.parametrize("feature", [*PAPER_FEATURES, tz.Quantised("nesp")], ids=str)
def test_a_photo_gives_the_same_in_any_type(feature):
    def classes(photo):
        return tz.segment(photo, method="kmeans", features=feature, n_classes=4).classes

    for same in (PHOTO.astype(np.uint16) * 257, PHOTO / 255):
        np.testing.assert_array_equal(classes(same), classes(PHOTO))


@pytest.mark.parametrize("space", ["RGB", "xyz", "luv", "hsv", "ab"])
def test_a_colour_space_is_in_its_own_units(space):
    expected = tz.convert_colour(PHOTO, space)
    np.testing.assert_allclose(vectors(PHOTO, space).reshape(expected.shape), expected, atol=1e-5)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_estimated_coordinates_keep_the_distances_between_whole_spectra(estimator):
    fitted = tz.fit_estimator(estimator)
    spectra = tz.estimate(PHOTO, fitted).data.reshape(-1, 31)[::17]
    found = vectors(PHOTO, tz.ESP(components=31, estimator=fitted))[::17]
    np.testing.assert_allclose(pdist(found), pdist(spectra), atol=1e-3)


def test_nesp_of_a_photo_needs_only_three_channels():
    lit = PHOTO.clip(1)
    spectra = tz.estimate(lit).data.reshape(-1, 31)[::17]
    found = vectors(lit, "nesp")[::17]
    assert found.shape[1] == 3
    np.testing.assert_allclose(
        pdist(found), pdist(spectra / np.linalg.norm(spectra, axis=1)[:, None]), atol=1e-3
    )


@pytest.mark.parametrize("feature", ["rgb", "xyz", "nsp", "nesp"])
def test_normalised_features_see_through_shading(feature):
    result = tz.segment(shaded_cube(), method="kmeans", features=feature, n_classes=3)
    assert same_partition(result.classes, THIRDS)


def test_plain_spectra_do_not():
    assert not same_partition(
        tz.segment(shaded_cube(), method="kmeans", features="sp", n_classes=3).classes, THIRDS
    )


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_nesp_ignores_exposure_and_takes_black_for_grey(estimator):
    feature = tz.NESP(estimator=tz.fit_estimator(estimator, camera="nikon"))
    found = vectors(np.array([[[0.8, 0.4, 0.2], [0.2, 0.1, 0.05], [0.5, 0.5, 0.5], [0, 0, 0]]]), feature)
    np.testing.assert_allclose(found[[0, 2]], found[[1, 3]], atol=1e-4)
    assert abs(found[0] - found[2]).max() > 0.1


@pytest.mark.parametrize("feature", ["sp", "nsp", "nesp", "hsv", tz.Quantised("sp")], ids=str)
def test_nothing_under_the_mask_and_no_constant_makes_structure(feature):
    photo = np.full((30, 30, 3), (0.7, 0.3, 0.1))
    photo[:5] = np.nan
    photo[5] = np.inf
    assert tz.segment(photo, method="kmeans", features=feature, n_classes=3).n_regions == 1


def test_quantisation_rescues_a_noisy_image():
    noisy = 3.0 * THIRDS + np.random.default_rng(0).normal(0, 1, THIRDS.shape)
    plain, quantised = (
        tz.metrics.matched_accuracy(
            tz.segment(noisy, method="kmeans", features=f, n_classes=3).classes, THIRDS
        )
        for f in ("auto", tz.Quantised())
    )
    assert plain < 0.93 < 0.96 < quantised


def test_quantised_hue_is_averaged_across_zero():
    hues = np.random.default_rng(0).normal(0, 3, (20, 20)) % 360
    found = vectors(hues, tz.Quantised(tz.Raw(periods=[360]), range_radius=20))
    assert abs((found + 180) % 360 - 180).max() < 1


@pytest.mark.parametrize(
    ("channels", "feature", "words"),
    [
        (1, "nsp", "several bands"),
        (5, "nesp", "5 channel"),
        (5, "hsv", "red, green and blue"),
        (3, "Rgb", "not known"),
    ],
)
def test_the_wrong_channels_are_refused(channels, feature, words):
    with pytest.raises(tz.InputError, match=words):
        tz.segment(np.ones((8, 8, channels)), method="kmeans", features=feature, n_classes=2)
