"""The rules that hold for every method."""

import pkgutil

import numpy as np
import pytest
from rule_cases import COUNTED, FREE, METHODS, SUBJECTS, assert_canonical, assert_equal
from skimage import data
from support import same_partition

import terrazzo as tz

KINDS = ["grey", "colour", "bands", "volume"]
every_method = pytest.mark.parametrize("method", METHODS)
uncounted_methods = pytest.mark.parametrize("method", FREE)
every_kind = pytest.mark.parametrize("kind", KINDS)


def blobs(kind, seed=0, side=72, noise=4):
    """An 8-bit image of four materials in random blobs, and the options that read it."""
    return SUBJECTS[kind].scene(seed, side, noise)[0], {"channel_axis": None} if kind == "volume" else {}


def segment(image, method, count=4, **options):
    """`count` is the number of classes for a method that needs one."""
    if method in COUNTED:
        options.setdefault("n_classes", min(count, options.get("n_regions", count)))
    return tz.segment(image, method=method, **options)


@uncounted_methods
@every_kind
@pytest.mark.parametrize("seed", range(3))
def test_four_clear_materials_are_four_classes(method, kind, seed):
    image, options = blobs(kind, seed)
    assert segment(image, method, **options).n_classes == 4


@every_method
@every_kind
def test_workers_change_nothing(method, kind):
    image, options = blobs(kind, side=120 if kind == "volume" else 330, noise=20)
    assert_equal(*(segment(image, method, workers=n, **options) for n in (1, 3)))


@uncounted_methods
@pytest.mark.parametrize("shape", [(40, 40), (300, 260), (90, 90, 3), (90, 90, 6)])
def test_noise_and_constants_are_one_region(method, shape):
    rng = np.random.default_rng(0)
    noises = rng.normal(100, 10, shape), rng.integers(0, 256, shape, np.uint8), rng.random(shape) > 0.5
    for image in (*noises, rng.poisson(0.3, shape), np.zeros(shape), np.full(shape, 7), np.full(shape, -3.5)):
        result = segment(image, method)
        assert (result.n_regions, result.n_classes) == (1, 1)


@every_method
@pytest.mark.parametrize("levels", [(0, 1), (0, 1, 2, 3), (0, 60, 120, 255), (False, True)])
def test_flat_levels_are_each_a_class(method, levels):
    image = np.repeat([[*levels, levels[0]]], 20, axis=1).repeat(30, axis=0)
    result = segment(image, method, len(levels))
    assert same_partition(result.classes, image)
    assert result.n_regions == len(levels) + 1


@every_method
def test_an_object_too_small_for_the_sample_is_found(method):
    image = np.zeros((700, 700))
    image[300:305, 411:416] = 1
    assert same_partition(segment(image, method).regions, image)


@every_method
@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 2), (3, 1), (1, 80), (80, 1), (1, 80, 3), (2, 3, 3)])
def test_thin_and_tiny_images(method, shape):
    assert segment(np.ones(shape), method).n_regions == 1
    assert_canonical(segment(np.random.default_rng(0).random(shape), method))
    if max(shape) == 80:
        step = (np.arange(np.prod(shape)).reshape(shape) >= np.prod(shape) // 2) * 200
        assert segment(step, method, 2).regions.ravel().tolist() == [1] * 40 + [2] * 40


@every_method
def test_a_fully_masked_image_has_no_regions(method):
    result = segment(np.full((9, 9), np.nan), method, n_classes=2)
    assert (result.n_regions, result.n_classes, result.regions.any(), result.classes.any()) == (0, 0, 0, 0)


@every_method
@every_kind
def test_counts_and_sizes_are_met(method, kind):
    image, options = blobs(kind, noise=10)
    for name, count in (
        ("n_regions", 1),
        ("n_regions", 3),
        ("n_regions", 25),
        ("n_classes", 2),
        ("n_classes", 6),
    ):
        result = segment(image, method, **{name: count}, **options)
        assert getattr(result, name) == count
        assert_canonical(result)
    both = segment(image, method, n_classes=3, n_regions=4, **options)
    assert (both.n_classes, both.n_regions) == (3, 4)
    result = segment(image, method, min_size=300, **options)
    assert np.bincount(result.regions.ravel())[1:].min() >= 300
    assert_canonical(result)


@every_method
def test_an_angle_has_no_seam(method):
    truth = np.arange(80) // 40 + np.zeros((60, 1), int)
    hue = np.random.default_rng(0).normal(np.array([0, 150])[truth], 8) % 360
    assert same_partition(segment(hue, method, 2, features=tz.Raw(periods=[360])).classes, truth)


def test_no_module_hides_a_public_name():
    modules = {module.name for module in pkgutil.iter_modules(tz.__path__)}
    assert modules & set(tz.__all__) <= {"metrics", "plot"}


@every_method
def test_options_may_be_narrow_numpy_numbers(method):
    image, options = blobs("grey")[0], {"n_regions": 5, "seed": 200, "min_size": 100}
    narrow = {name: np.uint8(value) for name, value in options.items()}
    assert_equal(segment(image, method, **options), segment(image, method, **narrow))


@uncounted_methods
def test_a_smaller_scale_is_finer(method):
    counts = [segment(data.coffee(), method, scale=scale).n_regions for scale in (0.1, 1, 4)]
    assert counts[0] > counts[1] > counts[2]
