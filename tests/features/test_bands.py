import numpy as np
import pytest
from support import shared

import terrazzo as tz
from terrazzo.metrics import matched_accuracy

ROWS, COLUMNS = np.mgrid[:80, :160]
INSIDE = (abs(ROWS % 40 - 19.5) < 15) & (abs(COLUMNS % 40 - 19.5) < 15)
TRUTH = INSIDE * ((COLUMNS // 40 + ROWS // 40) % 4 + 1)  # four materials, each in two places
RAMPS = 0.4 + 0.6 * (COLUMNS % 40) / 40


def scan(shading=RAMPS, contrast=0.4, noise=4, bands=60):
    """Reflectances, measured under a lamp that is weak at both ends of the range."""
    nm = np.linspace(400, 1000, bands)
    peaks = 0.25 + contrast * np.exp(-(((nm - np.array([[500], [620], [750], [880]])) / 80) ** 2))
    clean = np.vstack([np.full(bands, 0.04), peaks])[TRUTH] * np.where(INSIDE, shading, 1)[..., None]
    return np.random.default_rng(0).normal(clean, noise / (3000 * np.exp(-(((nm - 700) / 150) ** 2))))


def accuracy(cube, **options):
    return matched_accuracy(tz.segment(cube, channel_axis=-1, **options).classes[INSIDE], TRUTH[INSIDE])


@pytest.mark.parametrize("k", [None, 5])
@pytest.mark.parametrize(
    "variant",
    [{}, {"contrast": 0.05}, {"noise": 20}, {"bands": 8}, {"shading": 0.3 + 0.7 * COLUMNS / 160}],
    ids=["ramps", "faint", "noisy", "eight bands", "one slope"],
)
def test_shading_does_not_split_materials(variant, k):
    assert accuracy(scan(**variant), n_classes=k) > 0.99


def test_a_shaded_grey_is_not_the_black_around_it():
    cube = scan()
    cube[TRUTH == 1] = np.random.default_rng(2).normal(0.5 * RAMPS[TRUTH == 1, None] * np.ones(60), 0.005)
    assert matched_accuracy(tz.segment(cube).classes, TRUTH) > 0.99


def test_bad_bands_and_hot_pixels_do_no_harm():
    cube, rng = scan(), np.random.default_rng(1)
    cube[..., 10], cube[..., 11], cube[..., 12] = 0, 7e4, rng.normal(0, 500, TRUTH.shape)
    cube[3, 3], cube[77, 100, 30] = 1e30, -1e12
    assert accuracy(cube) > 0.99


@pytest.mark.parametrize("offset", [-0.3, 1e6])
def test_negative_values_and_offsets_are_no_obstacle(offset):
    assert accuracy(scan(shading=1) + offset) > 0.99


@pytest.mark.parametrize("coloured", [False, True])
def test_a_step_wedge_keeps_its_steps(coloured):
    truth = np.where(coloured & (ROWS >= 60), 10 + COLUMNS // 80, COLUMNS // 16)
    spectra = [np.full(30, level) for level in np.linspace(0.05, 0.9, 10)]
    spectra += [np.linspace(0.1, 0.8, 30), np.linspace(0.6, 0.1, 30)]
    cube = np.random.default_rng(0).normal(np.array(spectra)[truth], 0.005)
    assert matched_accuracy(tz.segment(cube).classes, truth) > 0.99


@pytest.mark.parametrize(("bands", "channels"), [(1, 1), (2, 2), (4, 4), (60, 8)])
def test_channels_are_few_ranked_and_span_the_range(bands, channels):
    field = tz.Bands().field_of(tz.Image(scan()[..., 30 - bands // 2 :][..., :bands], channel_axis=-1))
    spreads = field.sample(0).spread
    assert len(spreads) == channels
    assert spreads[0] == pytest.approx(100, rel=0.1)
    assert (spreads[1:] < 1.2 * spreads[:-1]).all()


def test_equal_pixels_get_equal_vectors_in_any_unit():
    cube = np.random.default_rng(0).integers(1, 4000, (5, 23))[TRUTH[:77, :151]]
    values = tz.Bands().field_of(tz.Image(cube)).values
    assert np.unique(values.reshape(len(values), -1), axis=1).shape[1] == 5
    np.testing.assert_array_equal(tz.Bands().field_of(tz.Image(cube * 16.0)).values, values)


def test_a_saved_model_encodes_as_before(tmp_path):
    cube = scan()
    tz.fit([cube], n_classes=5, channel_axis=-1).save(tmp_path / "model.json")
    classes = tz.segment(cube, model=tz.load_model(tmp_path / "model.json"), channel_axis=-1).classes
    assert matched_accuracy(classes, TRUTH) > 0.99


def test_a_real_kernel_stands_out_from_its_background():
    image = tz.read(shared("data/formats/envi/corn-kernel-hyperspectral.hdr"))
    light = image.data.mean(axis=2)
    classes = tz.segment(image, n_classes=2).classes
    assert np.mean(classes[light > 0.3 * light.max()] == 2) > 0.9
    assert classes[0, 0] == classes[0, -1] == classes[-1, -1] == 1


def test_quality_on_farmland_does_not_slip():
    scene = np.load(shared("data/spectral/labelled/indian_pines.npz"))
    known = scene["labels"] > 0
    assert (
        matched_accuracy(tz.segment(scene["cube"], n_classes=16).classes[known], scene["labels"][known])
        > 0.55
    )
