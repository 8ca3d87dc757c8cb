"""The rules, as far as they apply to lines, filters, models and scores."""

import numpy as np
import pytest
from rule_cases import COUNTED, METHODS, SUBJECTS, holes, layouts, odd_case

import terrazzo as tz

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ROWS, COLUMNS = np.indices((90, 100))
BOX = (abs(ROWS - 45 + 0.3 * (COLUMNS - 50)) < 22) & (abs(COLUMNS - 50) < 30)
PICTURE = np.random.default_rng(0).normal(60 + 120 * BOX, 3).round().astype(np.uint8)
MASK = (ROWS > 30) | (COLUMNS > 40)


def modelled(image, method="hierarchy", **options):
    return tz.segment(image, model=tz.fit([image], method=method, n_classes=2, **options), **options).classes


TOOLS = {
    "lines": lambda image, **options: tz.lines(image, **options).segments,
    "filter": tz.mean_shift_filter,
    **{method: lambda image, m=method, **options: modelled(image, m, **options) for method in METHODS},
}
every_tool = pytest.mark.parametrize("name", TOOLS)


@every_tool
def test_dtype_layout_and_workers_change_nothing(name):
    expected = TOOLS[name](PICTURE, workers=1)
    assert len(expected) >= 4
    for form in layouts(PICTURE):
        np.testing.assert_allclose(np.float64(TOOLS[name](form, workers=3)), expected, rtol=1e-6)
        np.testing.assert_array_equal(form, PICTURE)


@every_tool
def test_what_lies_under_the_mask_changes_nothing(name):
    expected = TOOLS[name](PICTURE.astype(float), mask=MASK)
    np.testing.assert_array_equal(TOOLS[name](np.where(MASK, PICTURE, np.nan)), expected)
    np.testing.assert_array_equal(TOOLS[name](np.where(MASK, PICTURE, -1.7e308), mask=MASK), expected)


@every_tool
@pytest.mark.parametrize(("gain", "offset"), [(1, 10**9), (2.0**-200, 0), (2.0**200, 0)])
def test_units_and_offsets_change_nothing(name, gain, offset):
    found = TOOLS[name](PICTURE.astype(np.int64) * gain + offset)
    in_first_units = (found - offset) / gain if name == "filter" else found
    np.testing.assert_allclose(in_first_units, TOOLS[name](PICTURE), atol=1e-3)


@every_tool
def test_a_few_wild_outliers_change_little(name):
    spoiled = PICTURE.astype(float)
    spoiled[[5, 45, 85], [7, 50, 20]] = 1e6, -1.7e308, 1e30
    assert np.isclose(TOOLS[name](spoiled), TOOLS[name](PICTURE), atol=0.5).mean() > 0.98


def test_noise_and_constants_have_no_lines_and_one_class():
    for image in (np.random.default_rng(0).normal(100, 10, (90, 90)), np.full((90, 90), 7)):
        assert len(tz.lines(image)) == 0
        assert tz.segment(image, model=tz.fit([image, image])).n_regions == 1


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_awkward_shapes_values_and_masks(first):
    for seed in range(first, first + 50):
        subject, method, image, mask, _ = odd_case(seed)
        given = {"mask": mask, "channel_axis": -1 if image.ndim > mask.ndim else None}
        filtered = tz.mean_shift_filter(image, **given)
        assert np.isfinite(filtered[mask]).all()
        assert np.isnan(filtered[~mask]).all()
        if mask.ndim == 2:
            assert np.isfinite(tz.lines(image, **given).segments).all()
        valid = subject.segment(image, "gt", mask=mask).regions > 0
        if valid.any():
            count = 3 if method in COUNTED or seed % 2 else None
            model = tz.fit([image] * 2, method=method, features=subject.features, n_classes=count, **given)
            np.testing.assert_array_equal(tz.segment(image, model=model, **given).classes > 0, valid)


def test_scores_follow_the_partition_and_not_how_it_is_stored():
    found, truth = (SUBJECTS["grey"].scene(seed)[1].astype(np.uint8) + 1 for seed in range(2))
    mask = holes(truth.shape)
    expected = tz.metrics.evaluate(found, truth, mask=mask)
    forms = list(zip(layouts(found), layouts(truth), strict=True))
    forms += [(found.astype(np.int64) + 2**60, truth.astype(np.uint64) << np.uint64(60))]
    forms += [(np.where(mask, found, 77), np.where(mask, truth, 0))]
    for one, other in forms:
        before = one.copy()
        assert tz.metrics.evaluate(one, other, mask=mask) == expected
        np.testing.assert_array_equal(one, before)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (1, 1, 9), (2, 3, 4)])
@pytest.mark.parametrize("count", [1, 2, 99])
def test_any_labelling_scores_perfectly_against_itself(shape, count):
    labels = np.arange(np.prod(shape)).reshape(shape) % count + 1
    scores = tz.metrics.evaluate(labels, labels)
    agreements = scores.covering, scores.pri, scores.ari, scores.matched_accuracy
    assert (*agreements, scores.vi) == pytest.approx((1, 1, 1, 1, 0))
