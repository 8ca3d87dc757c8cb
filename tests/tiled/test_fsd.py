"""FSD's overview and windows: what one piece finds, they find, and the grid leaves no trace."""

import numpy as np
import pytest
from scenes import paper_problem
from support import same_partition

import terrazzo as tz
from terrazzo.metrics import matched_accuracy
from terrazzo.tiled import grid

pytestmark = pytest.mark.usefixtures("small_blocks")


def fsd(image, **options):
    result = tz.segment(image, method="fsd", **options)
    assert "overview_stride" in result.parameters
    return result


def noisy(truth, step=60):
    return step * truth + np.random.default_rng(0).normal(0, 1, truth.shape)


@pytest.mark.parametrize("number", range(1, 6))
@pytest.mark.parametrize("size", [384, 640])
def test_the_five_problems_across_blocks(number, size):
    image, truth = paper_problem(number, seed=size, size=size)
    result = fsd(image)
    assert matched_accuracy(result.classes, truth) > 0.9995
    assert result.n_classes == truth.max() + 1


def test_what_the_overview_is_too_coarse_for_is_found():
    truth = np.zeros((640, 640), int)
    truth[20:620, 255] = truth[384, 20:620] = 1  # a river of one pixel, along two seams
    truth[123:133, 123:133] = 2
    truth[511, 512] = 3
    result = fsd(noisy(truth))
    assert same_partition(result.classes, truth)


def test_small_fields_have_their_classes_in_every_block(fields):
    crops = fields((512, 512), 700)[1] % 6
    result = fsd(noisy(crops, step=10))
    assert result.n_classes == 6
    assert matched_accuracy(result.classes, crops) > 0.999


@pytest.mark.parametrize("bands", [3, 4], ids=["photo", "map"])
def test_the_grid_moves_no_boundary(fields, monkeypatch, bands):
    cube = (fields((400, 500), 150, bands)[0] // 17).astype(np.uint8)
    blocked = fsd(cube)
    monkeypatch.setattr(grid, "BLOCK", 1024)
    assert blocked.n_regions > 15
    # A lone speck may differ, since specks are weighed together with those of their window.
    assert np.sum(blocked.edges() != fsd(cube).edges()) < blocked.edges().sum() / 1000


@pytest.mark.parametrize("is_photo", [False, True])
@pytest.mark.parametrize("share", [0.5, 0.02, 0.00002])
def test_every_valid_pixel_is_labelled_under_a_sparse_mask(share, is_photo):
    image = noisy(np.indices((300, 300))[1] // 100) + 20
    mask = np.random.default_rng(1).random(image.shape) < share
    result = fsd(np.dstack([image, image / 2, image]).astype(np.uint8) if is_photo else image, mask=mask)
    np.testing.assert_array_equal(result.regions > 0, mask)


@pytest.mark.parametrize("shape", [(1, 20_000), (20_000, 2)], ids=str)
def test_a_strip(shape):
    truth = np.indices(shape).max(axis=0) // 7000
    assert same_partition(fsd(noisy(truth)).regions, truth)


def test_heavy_tailed_noise_is_one_region():
    assert fsd(np.random.default_rng(0).standard_t(2, (400, 400))).n_regions == 1


@pytest.mark.parametrize(
    "options", [{"n_classes": 3}, {"n_classes": 20}, {"n_regions": 9}, {"min_size": 900}], ids=str
)
def test_counts(fields, assert_same, options):
    cube, _ = fields()
    whole = fsd(cube, **options)
    assert_same(fsd(cube, tile_size=100, **options), whole)
    assert whole.n_classes == options.get("n_classes", whole.n_classes)
    assert whole.n_regions == options.get("n_regions", whole.n_regions)
    assert np.bincount(whole.regions.ravel())[1:].min() >= options.get("min_size", 1)


def test_a_partial_result_needs_the_whole(fields, assert_same):
    cube, method = fields()[0], tz.FSD(max_regions=3)
    assert_same(tz.segment(cube, method=method, tile_size=100), tz.segment(cube, method=method))
    with pytest.raises(tz.InputError, match="partial result"):
        tz.segment(cube, method=method, tile_size=100, memory="1MB")
