import itertools

import numpy as np
import pytest
from PIL import Image
from scenes import paper_problem
from scipy import ndimage
from skimage import data
from skimage.measure import label
from support import same_partition, shared, yardstick

import terrazzo as tz
from terrazzo.metrics import matched_accuracy


@pytest.fixture(scope="module")
def coffee():
    return tz.segment(data.coffee())


def is_within(fine, coarse):
    return same_partition(fine, fine.astype(np.int64) << 32 | coarse)


@pytest.mark.parametrize(
    "cuts",
    [
        [{"scale": scale} for scale in (0.3, 0.6, 1, 2)],
        [{"scale": scale, "min_size": 900} for scale in (0.1, 0.6, 2)],
        [{"n_regions": count} for count in (300, 40, 39, 2)],
        [{"scale": 0.2, "min_size": size} for size in (1, 300, 3000)],
    ],
)
def test_cuts_are_nested(coffee, cuts):
    for fine, coarse in itertools.pairwise(coffee.cut(**cut) for cut in cuts):
        assert fine.n_regions > coarse.n_regions
        assert is_within(fine.regions, coarse.regions)


@pytest.mark.parametrize("options", [{"scale": 0.5}, {"n_regions": 7}, {"min_size": 5000}, {"n_classes": 3}])
def test_a_cut_equals_a_fresh_run(coffee, options):
    cut, fresh = coffee.cut(**options), tz.segment(data.coffee(), **options)
    np.testing.assert_array_equal(cut.regions, fresh.regions)
    np.testing.assert_array_equal(cut.classes, fresh.classes)
    assert cut.parameters == fresh.parameters


@pytest.mark.parametrize("scale", [0.4, 1, 2.5])
def test_boundary_strength_is_the_scale_at_which_a_boundary_goes(coffee, scale):
    np.testing.assert_array_equal(coffee.boundary_strength >= scale, coffee.cut(scale=scale).edges())


def test_more_regions_than_the_usual_tree_has_leaves():
    for count in (3000, 12_000):
        assert tz.segment(data.coffee()[:200, :200], n_regions=count).n_regions == count


def test_only_a_tree_can_be_cut():
    with pytest.raises(tz.InputError, match="no tree"):
        tz.segment(np.eye(20), method="gt").cut(scale=2)


@pytest.mark.parametrize("number", range(1, 6))
@pytest.mark.parametrize("seed", range(3))
def test_the_papers_problems(number, seed):
    image, truth = paper_problem(number, seed)
    assert matched_accuracy(tz.segment(image, n_classes=4 if number == 5 else None).classes, truth) >= 0.998


def test_a_car_in_a_field_survives_and_hot_pixels_do_not():
    rng = np.random.default_rng(0)
    field = (70, 130, 60) + 25 * ndimage.gaussian_filter(rng.normal(size=(300, 450, 3)), (1.5, 1.5, 0))
    field[rng.integers(0, 300, 40), rng.integers(0, 450, 40)] = 255
    truth = np.zeros((300, 450), int)
    field[140:146, 200:212], truth[140:146, 200:212] = (200, 30, 30), 1
    assert same_partition(tz.segment(field.astype(np.uint8)).regions, truth)


def test_small_leaves_do_not_merge_across_a_clear_outline():
    truth = np.hypot(*(np.indices((384, 384)) - 128)) < 40
    for seed in range(8):
        image = np.random.default_rng(seed).normal(120.0 * truth, 1)
        assert same_partition(tz.segment(image).regions, truth)


def test_textures_of_equal_mean_and_contrast_are_told_apart():
    noise = np.random.default_rng(0).normal(size=(256, 256))
    truth = np.hypot(*(np.indices((256, 256)) - 128)) < 80
    image = np.where(truth, *(ndimage.gaussian_filter(noise, sigma) for sigma in ((0.6, 3), (3, 0.6))))
    assert matched_accuracy(tz.segment(image, n_regions=2).regions, truth) > 0.92


def test_a_large_photo_gives_the_objects_of_its_thumbnail(coffee):
    large = tz.segment(np.array(Image.fromarray(data.coffee()).resize((2400, 1600), Image.LANCZOS)))
    assert label(large.regions, connectivity=1).max() == large.n_regions
    assert 0.6 < large.n_regions / coffee.n_regions < 1.6
    assert matched_accuracy(large.regions[2::4, 2::4], coffee.regions) > 0.7


@pytest.mark.parametrize("masked", [False, True])
def test_boundaries_of_a_large_photo_are_right_to_the_pixel(masked):
    y, x = np.indices((1203, 1601))
    truth = 1 + (np.hypot(y - 600, x - 500) < 333) + 2 * (x + 0.3 * y > 1350)
    colours = np.array([(0, 0, 0), (200, 60, 50), (40, 150, 200), (220, 220, 90)])
    photo = np.random.default_rng(0).normal(colours[truth], 3).astype(np.uint8)
    mask = (x != 401) | (not masked)  # a cut thinner than the shrunken photo's pixels
    result = tz.segment(photo, mask=mask)
    assert result.parameters["shrunk_by"] > 2
    expected = label(truth * mask, connectivity=1)
    assert result.n_regions == expected.max()
    assert np.count_nonzero(result.regions != expected) < 20


def test_a_map_keeps_its_scale_whatever_its_extent():
    scene = tz.read(shared("data/formats/geotiff/L7_ETMs.tif")).data
    ninefold = np.pad(scene, [(0, 2 * len(scene)), (0, 2 * scene.shape[1]), (0, 0)], "symmetric")
    assert 6 < tz.segment(ninefold).n_regions / tz.segment(scene).n_regions < 12


def test_quality_on_photographs_does_not_slip():
    scores, rows = yardstick("scores"), []
    for path in sorted(shared("data/bsds/images/train").glob("*.jpg"))[::4]:
        truths = scores.berkeley_truths(shared(f"data/bsds/groundTruth/train/{path.stem}.mat"))
        rows.append(scores.berkeley_row(tz.segment(path).regions, truths))
    assert scores.berkeley_summary(rows)["covering"] > 0.64


@pytest.mark.parametrize("sign", [1, -1])
def test_very_many_spots_stay_apart_from_their_background(sign):
    rng = np.random.default_rng(0)
    peaks = np.zeros((300, 300))
    places = tuple(rng.integers(3, 297, (2, 300)))
    peaks[places] = sign * rng.uniform(200, 600, 300)
    regions = tz.segment(ndimage.gaussian_filter(peaks, 1.5) + rng.normal(size=peaks.shape)).regions
    assert np.mean(regions[places] != np.bincount(regions.ravel()).argmax()) > 0.85


def test_crowded_things_that_glow_stay_apart_from_their_background():
    rng = np.random.default_rng(0)
    peaks = np.zeros((400, 400))
    places = tuple(rng.integers(3, 397, (2, 450)))
    peaks[places] = rng.uniform(30, 60, 450)
    discs = ndimage.grey_dilation(peaks, footprint=np.hypot(*np.ogrid[-6:7, -6:7]) < 6.5)
    image = ndimage.gaussian_filter(discs, 2) + 0.8 * ndimage.gaussian_filter(discs, 5)
    regions = tz.segment(rng.normal(image, 0.5)).regions
    assert np.mean(regions[places] != np.bincount(regions.ravel()).argmax()) > 0.85


@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_photon_noise_on_black_is_not_things_on_a_backdrop(rate):
    assert tz.segment(np.random.default_rng(0).poisson(rate, (200, 200))).n_regions == 1


def test_boundaries_on_smooth_slopes_do_not_snap_to_the_axes():
    smooth = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(200, 200, 4)), (7, 7, 0))
    regions = tz.segment(smooth).regions
    faces = regions[1:] != regions[:-1]
    # Of the faces of a boundary that runs in any direction, 0.41 continue straight on.
    assert (faces[:, 1:] & faces[:, :-1]).sum() / faces.sum() < 0.55


def test_thin_parts_of_flat_colours_do_not_drain_across_their_edges():
    colours, strays = np.array([(200, 40, 40), (60, 220, 90), (20, 20, 160)]), 0
    for rng in map(np.random.default_rng, range(10)):
        truth = ndimage.gaussian_filter(rng.normal(size=(4, 64, 73)), (0, 6, 6)).argmax(axis=0) % 3
        regions = tz.segment(rng.normal(colours[truth], 2).round()).regions
        counts = np.bincount((3 * regions + truth).ravel(), minlength=3 * regions.max() + 3).reshape(-1, 3)
        strays += truth.size - counts.max(axis=1).sum()
    assert strays < 70
