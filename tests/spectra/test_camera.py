import subprocess
import sys

import numpy as np
import pytest

import terrazzo as tz
from terrazzo.spectra.catalogue import _colour_science, reflectances_from
from terrazzo.spectra.curves import VISIBLE

colour = _colour_science()


def cube(wavelengths=VISIBLE):
    return tz.Image(reflectances_from(None).at(wavelengths)[None], channel_axis=-1, wavelengths=wavelengths)


@pytest.mark.filterwarnings("ignore:Aligning")
def test_true_colour_agrees_with_colour_science():
    patches = list(colour.SDS_COLOURCHECKERS["ColorChecker N Ohta"].values())
    xyz = [colour.sd_to_XYZ(patch, illuminant=colour.SDS_ILLUMINANTS["D65"]) / 100 for patch in patches]
    found = tz.render(np.array([[patch.values for patch in patches]]), wavelengths=patches[0].wavelengths)
    np.testing.assert_allclose(found[0], 255 * colour.XYZ_to_sRGB(xyz).clip(0, 1), atol=1)


def test_responses_are_the_balanced_integral():
    grid = np.arange(380, 781, 5)
    sensitivities = colour.MSDS_CAMERA_SENSITIVITIES["Nikon 5100 (NPL)"].values
    weights = sensitivities * colour.SDS_ILLUMINANTS["A"][grid][:, None]
    expected = cube(grid).data @ weights / weights.sum(axis=0)
    np.testing.assert_allclose(tz.simulate(cube(grid), tz.Camera("nikon", "A")).data, expected, atol=2e-3)


def test_the_grid_and_its_order_hardly_matter():
    shuffled = np.random.default_rng(0).permutation(np.r_[np.arange(383.3, 770, 3.1), 550, 550])
    np.testing.assert_allclose(tz.simulate(cube(shuffled)).data, tz.simulate(cube()).data, atol=0.006)


def test_any_number_of_channels_with_seeded_noise():
    camera = tz.Curves(VISIBLE, np.exp(-(((VISIBLE - np.linspace(430, 670, 7)[:, None]) / 20) ** 2)))
    white = np.ones((50, 50, 31))
    np.testing.assert_allclose(
        tz.simulate(white, camera, wavelengths=VISIBLE).data, np.ones((50, 50, 7)), 1e-6
    )
    first, second = (tz.simulate(white, camera, wavelengths=VISIBLE, noise=0.02).data for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert first.std() == pytest.approx(0.02, 0.05)


def test_a_guessed_white_is_named():
    counts = tz.simulate(cube().data * 60_000, wavelengths=VISIBLE)
    assert "65535" in counts.notes[0]
    given = tz.simulate(cube().data * 60_000, wavelengths=VISIBLE, white_level=60_000)
    np.testing.assert_allclose(given.data, tz.simulate(cube()).data, atol=1e-6)


@pytest.mark.parametrize(
    ("wavelengths", "words"),
    [
        (np.linspace(500, 900, 31), "channel B"),
        (np.r_[400:460:4, 640:704:4], "channel G"),
        (VISIBLE / 1000, "nanometres"),
        (VISIBLE[1:], "30 entries"),
        (None, "no wavelengths"),
    ],
)
def test_wavelengths_that_do_not_fit_are_refused(wavelengths, words):
    with pytest.raises(tz.InputError, match=words):
        tz.simulate(np.ones((2, 2, 31)), wavelengths=wavelengths)


def test_unknown_names_and_short_illuminants_are_refused():
    with pytest.raises(tz.InputError, match="nikon"):
        tz.Camera("leica")
    with pytest.raises(tz.InputError, match="D65"):
        tz.Camera(illuminant="sun")
    with pytest.raises(tz.InputError, match="illuminant"):
        tz.Camera(illuminant=tz.Curves([500, 550], [1, 1]))


def test_resampling_averages_a_finer_grid_and_keeps_an_equal_one():
    fine = np.arange(380.0, 721)
    ripple = tz.Curves(fine, fine / 1000 + 0.1 * (-1) ** fine)
    np.testing.assert_allclose(ripple.at(VISIBLE)[0], VISIBLE / 1000, atol=0.01)
    np.testing.assert_array_equal(ripple.at(fine), ripple.values)


def test_colour_science_loads_late_and_leaves_no_trace():
    code = (
        "import sys, numpy as np, terrazzo as tz; tz.segment; assert 'colour' not in sys.modules;"
        "before = np.get_printoptions(); tz.Camera(); assert np.get_printoptions() == before"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
