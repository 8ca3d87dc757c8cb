import numpy as np
import pytest
from support import shared

import terrazzo as tz
from terrazzo.spectra.catalogue import reflectances_from
from terrazzo.spectra.curves import VISIBLE
from terrazzo.spectra.regression import METHODS, _best_ridge

SPECTRA = reflectances_from(None).at(VISIBLE)
RESPONSES = SPECTRA @ tz.Camera().matrix(VISIBLE).T


def error(estimator, responses, spectra):
    return np.sqrt(((estimator.predict(responses) - spectra) ** 2).mean(axis=1)).mean()


def held_out_errors(responses, spectra):
    training = {"training": tz.Curves(VISIBLE, spectra[::2]), "responses": responses[::2]}
    return [error(tz.fit_estimator(method, **training), responses[1::2], spectra[1::2]) for method in METHODS]


def test_the_pseudo_inverse_is_least_squares():
    fitted = tz.fit_estimator(camera="nikon", training=tz.Curves(VISIBLE, SPECTRA))
    np.testing.assert_allclose(fitted.weights, np.linalg.lstsq(RESPONSES, SPECTRA)[0], atol=1e-9)


def test_the_others_beat_it_on_unseen_reflectances():
    linear, *others = held_out_errors(RESPONSES, SPECTRA)
    assert max(others) < 0.95 * linear


def test_the_kernel_beats_it_on_real_responses():
    folder = shared("data/spectral/reflectances/textiles")
    linear, _, kernel, _ = held_out_errors(
        np.loadtxt(folder / "cotton_resp.txt", delimiter=","), np.loadtxt(folder / "cotton.txt")
    )
    assert kernel < 0.85 * linear


def test_local_maps_recover_a_linear_camera_despite_an_odd_sample():
    spectra = RESPONSES @ np.random.default_rng(0).uniform(0, 0.3, (3, len(VISIBLE)))
    spoiled = spectra.copy()
    spoiled[5] = 1
    training = {"training": tz.Curves(VISIBLE, spoiled), "responses": RESPONSES}
    local, linear = (
        error(tz.fit_estimator(m, **training), RESPONSES, spectra) for m in ("local", METHODS[0])
    )
    assert local < 0.2 * linear


@pytest.mark.parametrize("method", METHODS)
def test_black_and_negative_responses_give_finite_estimates(method):
    estimator = tz.fit_estimator(method, camera="nikon", n_training=3)
    assert np.isfinite(estimator.predict(np.array([[0.0, 0, 0], [-0.01, 0.5, 0], [1e3, 1e3, 1e3]]))).all()


def test_the_leave_one_out_error_is_that_of_refitting():
    gram, spectra = np.exp(-abs(RESPONSES[:20, :1] - RESPONSES[:20, 0])), SPECTRA[:20]
    found, duals = _best_ridge(*np.linalg.eigh(gram), spectra)
    ridged = gram + np.median((spectra - gram @ duals) / duals) * np.eye(20)
    misses = [
        spectra[i] - gram[i, rest] @ np.linalg.solve(ridged[rest][:, rest], spectra[rest])
        for i, rest in enumerate(~np.eye(20, dtype=bool))
    ]
    assert found == pytest.approx(np.sqrt(np.square(misses).mean(axis=1)).mean(), 1e-4)


def test_a_few_representatives_do_nearly_as_well_as_all():
    few, whole = (
        error(tz.fit_estimator(camera="nikon", n_training=n), RESPONSES, SPECTRA) for n in (8, None)
    )
    assert few < 1.05 * whole


def test_components_confine_the_estimates():
    fitted = tz.fit_estimator("kernel", camera="nikon", components=5)
    assert np.linalg.matrix_rank(fitted.predict(RESPONSES), 1e-6) == 5


def test_training_with_noise_helps_on_noisy_responses():
    camera = tz.Camera(
        tz.Curves(VISIBLE, np.exp(-(((VISIBLE - np.linspace(430, 670, 9)[:, None]) / 70) ** 2)))
    )
    noisy = SPECTRA @ camera.matrix(VISIBLE).T + np.random.default_rng(1).normal(0, 0.01, (len(SPECTRA), 9))
    aware, unaware = (error(tz.fit_estimator(camera=camera, noise=n), noisy, SPECTRA) for n in (0.01, 0))
    assert aware < unaware / 2


def test_an_estimated_cube_renders_as_the_photo_it_came_from():
    photo = np.random.default_rng(0).integers(30, 256, (20, 30, 3), np.uint8)
    image = tz.Image(photo, mask=photo[..., 0] > 50)
    cube = tz.estimate(image)
    assert np.isnan(cube.data[~image.mask]).all()
    np.testing.assert_allclose(tz.render(cube)[image.mask], photo[image.mask], atol=3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "wiener"}, "kernel"),
        ({"n_training": 2}, "training samples"),
        ({"responses": RESPONSES}, "training reflectances"),
        ({"training": tz.Curves(VISIBLE, SPECTRA), "responses": RESPONSES[1:]}, "each of the 289"),
        ({"training": tz.Curves(VISIBLE, 100 * SPECTRA)}, "per cent"),
        ({"wavelengths": [700, 900]}, "900 nm"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(tz.InputError, match=words):
        tz.fit_estimator(**options)


def test_an_image_that_does_not_fit_is_refused():
    with pytest.raises(tz.InputError, match="4 channel"):
        tz.estimate(np.ones((5, 5, 4)))
    with pytest.raises(tz.InputError, match="white_level"):
        tz.estimate(np.full((5, 5, 3), 200.0))
