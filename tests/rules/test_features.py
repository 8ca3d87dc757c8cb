"""The rules, for every feature with every method."""

import itertools

import numpy as np
import pytest
from rule_cases import (
    FREE,
    METHODS,
    SPACES,
    SUBJECTS,
    assert_canonical,
    assert_equal,
    check_odd_case,
    holes,
    layouts,
)

import terrazzo as tz
from terrazzo.features.choice import FEATURES

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# Colour spaces share all but a formula, so each takes one method in turn. Hue, an angle, takes them all.
IN_TURN = dict(zip(SUBJECTS, itertools.cycle(METHODS)))
PAIRS = [
    (name, method)
    for name, method in itertools.product(SUBJECTS, METHODS)
    if name not in SPACES or name == "hsv" or method == IN_TURN[name]
]
every_pair = pytest.mark.parametrize(("name", "method"), PAIRS)
every_feature = pytest.mark.parametrize(("name", "method"), IN_TURN.items())
# These give one vector to all of a plane or a moving object, which no count can divide.
PAINTED = ("range", "points", "flow")


def accuracy(result, truth):
    return tz.metrics.matched_accuracy(result.classes, truth + 1)


def test_no_feature_is_left_out():
    chosen = {subject.segment(subject.scene()[0], None).feature.name for subject in SUBJECTS.values()}
    assert chosen >= {*FEATURES, *SPACES, "custom", "quantised colour"}


@every_pair
def test_labels_are_canonical_and_what_lies_under_the_mask_changes_none(name, method):
    subject, seed = SUBJECTS[name], PAIRS.index((name, method))
    image, truth = subject.scene(seed, noise=4 + 10 * (seed % 3))
    assert_canonical(subject.segment(image, method))
    mask = holes(truth.shape, seed)
    masked = subject.segment(image, method, mask=mask)
    assert_canonical(masked, mask)
    other = image.astype(float)
    other[~mask] = (np.nan, np.inf, -np.inf)[seed % 3]
    assert_equal(masked, subject.segment(other, method))
    other[~mask] = -1.7e308
    assert_equal(masked, subject.segment(np.ma.masked_less(other, -1e300), method))
    assert_equal(masked, subject.segment(other, method, mask=np.ma.array(np.ones(mask.shape), mask=~mask)))


@pytest.mark.parametrize(("name", "method"), [p for p in PAIRS if p[0] not in ("slopes", *SPACES, *PAINTED)])
def test_any_feature_works_with_any_method(name, method):
    subject = SUBJECTS[name]
    truth = subject.scene()[1] % 3
    materials = np.array([(200, 40, 40), (60, 220, 90), (20, 20, 160)])[:, np.arange(7) % 3]
    shape = subject.scene()[0].shape
    image = np.random.default_rng(0).normal(materials[truth][..., : np.prod(shape) // truth.size], 2).round()
    result = subject.segment(image.reshape(shape), method, **({} if method in FREE else {"n_classes": 3}))
    assert accuracy(result, truth) > 0.97


@every_feature
def test_dtype_and_layout_change_nothing_and_inputs_stay_as_they_are(name, method):
    subject = SUBJECTS[name]
    image, truth = subject.scene(noise=15)
    mask = holes(truth.shape)
    expected = subject.segment(image, method, mask=mask)
    for form, mask_form in zip(layouts(image), layouts(mask), strict=True):
        assert_equal(expected, subject.segment(form, method, mask=mask_form))
        np.testing.assert_array_equal(form, image)
        np.testing.assert_array_equal(mask_form, mask)


@pytest.mark.parametrize(("name", "method"), [p for p in PAIRS if SUBJECTS[p[0]].kind != "flow"])
def test_units_change_nothing(name, method):
    """Except for flow, which is in pixels."""
    subject = SUBJECTS[name]
    image = subject.scene(noise=10)[0].astype(np.uint16)
    expected = subject.segment(image * 16, method)
    for gain in (2.0**-200, 2.0**200):
        assert_equal(expected, subject.segment(image * gain, method))
    if "colour" in subject.kind and name not in ("luma", "custom"):  # here 255, 65535 and 1 all mean white
        expected = subject.segment(image, method)
        for form in (image * 257, image / 255, image / np.float32(255)):
            assert_equal(expected, subject.segment(form, method))
    else:
        assert_equal(expected, subject.segment(image, method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["grey", "volume", "colour", "bands", "raw", "sp", "range", "slopes"])
def test_a_large_offset_does_not_hide_the_image(name, method):
    subject = SUBJECTS[name]
    image, truth = subject.scene(1)
    plain, shifted = (subject.segment(image.astype(np.int64) + offset, method) for offset in (0, 10**9))
    assert accuracy(shifted, truth) > accuracy(plain, truth) - 0.03
    assert_equal(shifted, subject.segment(image + 1e9, method))


@every_pair
def test_a_few_wild_outliers_do_not_hide_the_image(name, method):
    subject = SUBJECTS[name]
    image, truth = subject.scene(2, side=96 if subject.axes == 2 else 64)
    spoiled = image.astype(float)
    spoiled.reshape(truth.size, -1)[[100, 1500, 2000]] = [[1e6], [-1.7e308], [1e30]]
    before, after = (accuracy(subject.segment(form, method), truth) for form in (image, spoiled))
    assert after > before - 0.03


@pytest.mark.parametrize(("name", "method"), [pair for pair in PAIRS if pair[1] in FREE])
def test_noise_and_constants_are_one_region(name, method):
    subject, rng = SUBJECTS[name], np.random.default_rng(0)
    shape = subject.scene()[0].shape
    for image in (rng.normal(100, 10, shape), rng.integers(1, 256, shape), np.full(shape, 7)):
        result = subject.segment(image, method)
        assert (result.n_regions, result.n_classes) == (1, 1)


@every_pair
def test_counts_and_sizes_are_met(name, method):
    subject = SUBJECTS[name]
    image = subject.scene(1, noise=10)[0]
    for n_classes, n_regions in ((2, 3), (2, None)) if name in PAINTED else ((3, 25), (6, None)):
        counts = {"n_classes": n_classes} | ({"n_regions": n_regions} if n_regions else {})
        result = subject.segment(image, method, **counts)
        assert {key: getattr(result, key) for key in counts} == counts
        assert_canonical(result)
    assert np.bincount(subject.segment(image, method, min_size=300).regions.ravel())[1:].min() >= 300


@every_feature
def test_workers_change_nothing(name, method):
    subject = SUBJECTS[name]
    image = subject.scene(side=300 if subject.axes == 2 else 100, noise=10)[0]
    assert_equal(*(subject.segment(image, method, workers=count) for count in (1, 3)))


@pytest.mark.parametrize("first", range(0, 800, 100))
def test_awkward_shapes_values_masks_and_options(first):
    for seed in range(first, first + 100):
        check_odd_case(seed)
