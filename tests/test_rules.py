"""The rules that hold for every method."""

import json
import multiprocessing
import pkgutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from skimage.measure import label
from support import same_partition

import terrazzo as tz

FREE = ["hierarchy", "fsd", "gt"]
KINDS = ["grey", "colour", "bands", "volume"]
every_method = pytest.mark.parametrize("method", FREE)
every_kind = pytest.mark.parametrize("kind", KINDS)


def blobs(kind, seed=0, side=72, noise=4):
    """An 8-bit image of four materials in random blobs, and the options that read it."""
    rng = np.random.default_rng(seed)
    shape = (side // 3, side // 2, side // 2 + 3) if kind == "volume" else (side, side + 9)
    truth = np.argmax([ndimage.gaussian_filter(rng.normal(size=shape), side / 10) for _ in range(4)], axis=0)
    channels = {"colour": 3, "bands": 7}.get(kind, 1)
    values = np.array([rng.permutation([30, 90, 150, 210]) for _ in range(channels)]).T
    image = rng.normal(values[truth], noise).round().clip(0, 255).astype(np.uint8).squeeze()
    return image, {"channel_axis": None} if kind == "volume" else {}


def holes(shape, seed=0):
    """A mask with a cut right across, a block missing, and scattered single pixels."""
    mask = np.random.default_rng(seed).random(shape) > 0.05
    mask[..., shape[-1] // 2] = mask[..., :9, :12] = False
    return mask


def assert_canonical(result, mask=None):
    for labels, count in ((result.regions, result.n_regions), (result.classes, result.n_classes)):
        assert labels.dtype == np.int32
        np.testing.assert_array_equal(labels > 0, np.ones(labels.shape, bool) if mask is None else mask)
        numbers, first = np.unique(labels[labels > 0], return_index=True)
        np.testing.assert_array_equal(numbers, np.arange(1, count + 1))
        assert (np.diff(first) > 0).all()
    assert label(result.regions, connectivity=1).max() == result.n_regions
    assert same_partition(result.regions, result.regions.astype(np.int64) << 32 | result.classes)


def assert_equal(first, second):
    np.testing.assert_array_equal(first.regions, second.regions)
    np.testing.assert_array_equal(first.classes, second.classes)


@every_method
@every_kind
@pytest.mark.parametrize("seed", range(3))
def test_labels_are_canonical_and_what_lies_under_the_mask_changes_none(method, kind, seed):
    image, options = blobs(kind, seed, noise=4 + 10 * seed)
    assert_canonical(tz.segment(image, method=method, **options))
    mask = holes(image.shape[: 3 if kind == "volume" else 2], seed)
    masked = tz.segment(image, method=method, mask=mask, **options)
    assert_canonical(masked, mask)
    for filler in (np.nan, np.inf, -1e30):
        other = image.astype(float)
        other[~mask] = filler
        given = {"mask": mask} if np.isfinite(filler) else {}
        assert_equal(masked, tz.segment(other, method=method, **given, **options))
    assert_equal(masked, tz.segment(np.ma.masked_equal(other, filler), method=method, **options))


@every_method
@every_kind
@pytest.mark.parametrize("seed", range(3))
def test_four_clear_materials_are_four_classes(method, kind, seed):
    image, options = blobs(kind, seed)
    assert tz.segment(image, method=method, **options).n_classes == 4


@every_method
@every_kind
def test_dtype_units_and_layout_change_nothing(method, kind):
    image, options = blobs(kind, noise=15)
    expected, wide = tz.segment(image, method=method, **options), image.astype(np.uint16)
    frozen = image.copy()
    frozen.flags.writeable = False
    forms = [image.astype(t) for t in ("f2", "f4", "f8", "i8", ">u2")]
    forms += [frozen, np.asfortranarray(image), image.repeat(2, axis=1)[:, ::2]]
    forms += [wide * 257, image / 255, image / np.float32(255)] if kind == "colour" else [wide * 16]
    for form in forms:
        before = form.copy()
        assert_equal(expected, tz.segment(form, method=method, **options))
        np.testing.assert_array_equal(form, before)


@every_method
def test_offsets_tiny_units_and_wild_outliers_do_not_hide_the_image(method):
    image = blobs("grey")[0].astype(float)
    expected = tz.segment(image, method=method)
    assert_equal(expected, tz.segment(image + 2.0**40, method=method))
    assert_equal(expected, tz.segment(image * 2.0**-200, method=method))
    image[[5, 30, 60], [7, 50, 20]] = 1e30, -1e30, 1e12
    assert tz.metrics.matched_accuracy(tz.segment(image, method=method).regions, expected.regions) > 0.98


@every_method
@every_kind
def test_workers_change_nothing(method, kind):
    image, options = blobs(kind, side=120 if kind == "volume" else 330, noise=20)
    assert_equal(*(tz.segment(image, method=method, workers=n, **options) for n in (1, 3)))


@every_method
@pytest.mark.parametrize("shape", [(40, 40), (300, 260), (90, 90, 3), (90, 90, 6)])
def test_noise_and_constants_are_one_region(method, shape):
    rng = np.random.default_rng(0)
    noises = rng.normal(100, 10, shape), rng.integers(0, 256, shape, np.uint8), rng.random(shape) > 0.5
    for image in (*noises, rng.poisson(0.3, shape), np.zeros(shape), np.full(shape, 7), np.full(shape, -3.5)):
        result = tz.segment(image, method=method)
        assert (result.n_regions, result.n_classes) == (1, 1)


@every_method
@pytest.mark.parametrize("levels", [(0, 1), (0, 1, 2, 3), (0, 60, 120, 255), (False, True)])
def test_flat_levels_are_each_a_class(method, levels):
    image = np.repeat([[*levels, levels[0]]], 20, axis=1).repeat(30, axis=0)
    result = tz.segment(image, method=method)
    assert same_partition(result.classes, image)
    assert result.n_regions == len(levels) + 1


@every_method
def test_an_object_too_small_for_the_sample_is_found(method):
    image = np.zeros((700, 700))
    image[300:304, 411:415] = 1
    assert same_partition(tz.segment(image, method=method).regions, image)


@every_method
@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 2), (3, 1), (1, 80), (80, 1), (1, 80, 3), (2, 3, 3)])
def test_thin_and_tiny_images(method, shape):
    assert tz.segment(np.ones(shape), method=method).n_regions == 1
    assert_canonical(tz.segment(np.random.default_rng(0).random(shape), method=method))
    if max(shape) == 80:
        step = (np.arange(np.prod(shape)).reshape(shape) >= np.prod(shape) // 2) * 200
        assert tz.segment(step, method=method).regions.ravel().tolist() == [1] * 40 + [2] * 40


@every_method
def test_a_fully_masked_image_has_no_regions(method):
    result = tz.segment(np.full((9, 9), np.nan), method=method, n_classes=2)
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
        result = tz.segment(image, method=method, **{name: count}, **options)
        assert getattr(result, name) == count
        assert_canonical(result)
    both = tz.segment(image, method=method, n_classes=3, n_regions=4, **options)
    assert (both.n_classes, both.n_regions) == (3, 4)
    result = tz.segment(image, method=method, min_size=300, **options)
    assert np.bincount(result.regions.ravel())[1:].min() >= 300
    assert_canonical(result)


@every_method
@pytest.mark.parametrize("features", ["grey", "colour", "chromaticity", "bands", "raw", lambda a: a[..., :2]])
def test_any_feature_works_with_any_method(method, features):
    truth = np.arange(60)[:, None] // 20 + np.zeros(50, int)
    colours = np.array([(200, 40, 40), (60, 220, 90), (20, 20, 160)])
    photo = np.random.default_rng(0).normal(colours[truth], 2).round()
    result = tz.segment(photo, method=method, features=features)
    assert tz.metrics.matched_accuracy(result.classes, truth) > 0.99
    assert json.loads(json.dumps(result.parameters))["method"] == method


@every_method
def test_an_angle_has_no_seam(method):
    truth = np.arange(80) // 40 + np.zeros((60, 1), int)
    hue = np.random.default_rng(0).normal(np.array([0, 150])[truth], 8) % 360
    assert same_partition(tz.segment(hue, method=method, features=tz.Raw(periods=[360])).classes, truth)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (np.zeros((0, 5)), {}, "empty"),
        (np.zeros(5), {}, "spatial axes"),
        (np.zeros((2, 3, 4, 5)), {}, "channel_axis"),
        (np.zeros((6, 200, 200)), {}, "channel_axis"),
        (np.zeros((5, 5), complex), {}, "complex"),
        (np.full((5, 5), "a"), {}, "dtype"),
        ("nowhere.png", {}, "nowhere.png"),
        (np.zeros((5, 5)), {"mask": np.ones((5, 4))}, "mask has shape"),
        (np.zeros((5, 5)), {"channel_axis": 2}, "not an axis"),
        (np.zeros((5, 5)), {"method": "magic"}, "magic"),
        (np.zeros((5, 5)), {"features": "magic"}, "magic"),
        (np.zeros((5, 5)), {"features": "colour"}, "red, green and blue"),
        (np.zeros((5, 5)), {"features": np.sum}, "returned shape"),
        (np.zeros((5, 5)), {"n_classes": 0}, "n_classes"),
        (np.zeros((5, 5)), {"n_regions": 2.5}, "n_regions"),
        (np.zeros((5, 5)), {"n_regions": 2, "n_classes": 3}, "needs a region"),
        (np.zeros((5, 5)), {"scale": np.nan}, "scale"),
        (np.zeros((5, 5)), {"workers": 0}, "workers"),
    ],
)
def test_bad_input_names_its_cause(source, options, cause):
    with pytest.raises(tz.TerrazzoError, match=cause):
        tz.segment(source, **options)


def test_calls_from_threads_and_after_a_fork_agree():
    image = blobs("colour", side=260)[0]
    expected = tz.segment(image, workers=2)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(tz.segment, [image] * 4):
            assert_equal(result, expected)
    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    child = context.Process(target=lambda: answers.put(tz.segment(image, workers=2).n_regions))
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert answers.get() == expected.n_regions


def test_no_module_hides_a_public_name():
    modules = {module.name for module in pkgutil.iter_modules(tz.__path__)}
    assert modules & set(tz.__all__) <= {"metrics", "plot"}


@every_method
def test_options_may_be_narrow_numpy_numbers(method):
    image, options = blobs("grey")[0], {"n_regions": 5, "seed": 200, "min_size": 100}
    narrow = {name: np.uint8(value) for name, value in options.items()}
    assert_equal(tz.segment(image, method=method, **options), tz.segment(image, method=method, **narrow))


@every_method
def test_a_smaller_scale_is_finer(method):
    counts = [tz.segment(data.coffee(), method=method, scale=scale).n_regions for scale in (0.1, 1, 4)]
    assert counts[0] > counts[1] > counts[2]
