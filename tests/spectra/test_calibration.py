import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import terrazzo as tz
from terrazzo.spectra.calibration import calibrate

COLUMNS, BANDS = 40, 30


def record(reflectance, lamp, seed):
    """Counts of a line scanner with a dark level, uneven pixels and read noise."""
    pixels = np.random.default_rng(0).uniform(0.9, 1.1, (COLUMNS, BANDS))
    signal = reflectance * lamp * pixels + 200
    return np.random.default_rng(seed).normal(signal, 3).round().astype(np.uint16)


def scan(lamp=3000):
    """The truth, with an edge at column 20, then counts, white and dark."""
    truth = np.zeros((12, COLUMNS, BANDS)) + np.linspace(0.2, 0.6, BANDS)
    truth[:, 20:] = 0.8
    white, dark = np.ones((16, 1, 1)), np.zeros((20, 1, 1))
    return truth, record(truth, lamp, 1), record(white, lamp, 2), record(dark, lamp, 3)


def test_references_of_other_lengths_are_averaged_per_column():
    truth, counts, white, dark = scan()
    result = calibrate(counts, white, dark)
    assert_allclose(result.values, (counts - dark.mean(0)) / (white.mean(0) - dark.mean(0)), atol=1e-6)
    assert_allclose(result.values, truth, atol=0.01)
    assert (len(result.dead_columns), result.n_dead_elements, len(result.weak_bands)) == (0, 0, 0)


def test_a_reference_of_the_same_size_applies_pixel_by_pixel():
    light = np.linspace(500, 3000, 12)[:, None, None] * np.ones((1, COLUMNS, 3))
    white = light.copy()
    white[5, 7] = 0
    result = calibrate(light / 2, white, None)
    assert_allclose(result.values, 0.5, rtol=1e-6)
    assert result.n_dead_elements == 3


def test_counts_below_the_dark_level_go_negative_and_inputs_stay():
    counts, dark = np.full((2, 3, 1), 90, np.uint16), np.full((1, 3, 1), 100, np.uint16)
    assert_allclose(calibrate(counts, dark * 2, dark).values, -0.1)
    floats = counts.astype(np.float32)
    assert_array_equal(calibrate(floats, None, dark).values, -10)
    assert_array_equal(floats, counts)


@pytest.mark.parametrize("columns", [[0], [10], [20], [10, 11], [39]])
@pytest.mark.parametrize("fault", ["zero", "dark", "saturated", "white only", "scan only"])
def test_a_dead_column_is_a_copy_of_a_neighbour(columns, fault):
    truth, counts, white, dark = scan()
    affected = {"white only": [white], "scan only": [counts]}.get(fault, [counts, white, dark])
    for seed, array in enumerate(affected):
        unlit = record(np.zeros((len(array), 1, 1)), 0, 9 + seed)[:, columns]
        array[:, columns] = {"dark": unlit, "saturated": 4095}.get(fault, 0)
    result = calibrate(counts, white, dark)
    truth[:, 20] = truth[:, 19 if columns == [20] else 20]
    assert_allclose(result.values, truth, atol=0.01)
    assert result.dead_columns.tolist() == columns


def test_one_dead_element_changes_one_band():
    truth, counts, white, dark = scan()
    counts[:, 5, 7] = white[:, 5, 7] = 0
    result = calibrate(counts, white, dark)
    assert_allclose(result.values, truth, atol=0.01)
    assert (len(result.dead_columns), result.n_dead_elements) == (0, 1)


def test_bands_that_the_lamp_barely_lights_stay_bounded():
    lamp = 3000 * np.exp(-(np.linspace(-3.5, 3.5, BANDS) ** 2))
    truth, counts, white, dark = scan(lamp)
    for array in (counts, white, dark):
        array[:, 10] = array[..., 0] = 200
    result = calibrate(counts, white, dark)
    assert np.abs(result.values).max() < 30
    assert_allclose(result.values[..., lamp > 300], truth[..., lamp > 300], atol=0.06)
    assert {0, 1, BANDS - 1} <= set(result.weak_bands) <= set(np.flatnonzero(lamp < 20))
    assert (result.dead_columns.tolist(), result.n_dead_elements) == ([10], 0)


def test_vignetting_is_no_fault():
    truth, counts, white, dark = scan(np.geomspace(2000, 40000, COLUMNS)[:, None])
    result = calibrate(counts, white, dark)
    assert_allclose(result.values, truth, atol=0.01)
    assert len(result.dead_columns) == 0


def test_columns_beyond_the_white_tile_are_no_data():
    truth, counts, white, dark = scan()
    white[:, 15:] = dark[:16, 15:]
    result = calibrate(counts, white, dark)
    assert result.unlit_columns.tolist() == list(range(15, COLUMNS))
    assert np.isnan(result.values[:, 15:]).all()
    assert_allclose(result.values[:, :15], truth[:, :15], atol=0.01)


def test_swapped_references_are_refused():
    _, counts, white, dark = scan()
    white[:, 3] = dark[:, 3] = 0
    for first, second in ((dark, white), (white, white)):
        with pytest.raises(tz.InputError, match="swapped"):
            calibrate(counts, first, second)
