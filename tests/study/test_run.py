import numpy as np
import pytest
from support import yardstick

import terrazzo as tz
from terrazzo.study.run import PAPER_FEATURES

TRUTH = np.repeat([[1, 2]], 15, axis=1).repeat(24, axis=0)
BANDS = np.arange(395, 760, 7)


def shaded(name="cube"):
    materials = np.array([np.linspace(0.3, 0.6, len(BANDS)), np.linspace(0.6, 0.3, len(BANDS))])
    cube = materials[TRUTH - 1] * np.linspace(0.1, 1, 24)[:, None, None]
    return tz.Scene(name, tz.Image(cube, channel_axis=-1, wavelengths=BANDS), TRUTH)


def test_sim_by_hand():
    assert tz.metrics.weighted_jaccard([1, 1, 1, 2], [5, 5, 6, 6]) == pytest.approx(
        3 / 4 * 2 / 3 + 1 / 4 * 1 / 2
    )


def test_sim_agrees_with_the_yardstick():
    for result, truth in np.random.default_rng(0).integers(0, 5, (20, 2, 6, 6)):
        expected = yardstick("scores").weighted_jaccard(result, truth)
        assert tz.metrics.weighted_jaccard(result, truth) == pytest.approx(expected)


def test_normalised_features_win_under_shading():
    study = tz.compare([shaded()])
    assert (study.features, study.scores.shape) == (PAPER_FEATURES, (1, 2, 15))
    score = dict(zip(study.features, study.mean[0], strict=True))
    assert min(score["rgb"], score["nsp"], score["nesp"]) == 1
    assert max(score["RGB"], score["sp"], score["esp"]) < 0.6


def test_a_photo_has_no_measured_spectra():
    photo = tz.Scene("photo", tz.render(shaded().image), TRUTH)
    study = tz.compare([shaded(), photo], methods=["kmeans"], quantise=False)
    assert set(PAPER_FEATURES) - set(study.features) == {"sp", "nsp"}
    np.testing.assert_allclose(study.deviation, abs(study.scores[0] - study.scores[1]) / 2**0.5, atol=1e-12)
    with pytest.raises(tz.InputError, match="photo: a photo has no measured spectra"):
        tz.compare([photo], features=["nsp"])


def test_an_ignored_label_is_no_class():
    scene = shaded()._replace(truth=TRUTH * (np.arange(24) > 5)[:, None])
    assert tz.compare([scene], features=["nsp"], ignore=0).mean.tolist() == [[1], [1]]


def test_a_truth_of_another_shape_names_the_scene():
    with pytest.raises(tz.InputError, match=r"cube: .*shape"):
        tz.compare([shaded()._replace(truth=TRUTH.T)])
