"""GT and FSD against Matas and Kittler's figure, problems and experiments."""

import numpy as np
import pytest
from scenes import paper_problem, shaded_balls, stamp
from scipy.stats import chi2_contingency
from support import same_partition, yardstick

import terrazzo as tz
from terrazzo.clustering.histogram import Grid
from terrazzo.methods.ballot import Binning
from terrazzo.methods.fsd import consistency
from terrazzo.methods.fsd.state import new_models
from terrazzo.metrics import matched_accuracy
from terrazzo.regions.components import connected_components

FIGURE_1 = np.array(
    [
        [0, 4, 2, 0, 0, 0],
        [17, 65, 0, 0, 21, 30],
        [4, 31, 20, 0, 70, 65],
        [0, 0, 0, 29, 93, 75],
        [0, 0, 0, 15, 40, 0],
    ]
)
both_methods = pytest.mark.parametrize("settings", [tz.FSD, tz.GT])


@pytest.mark.parametrize("neighbourhood", [4, 8, 12])
def test_figure_1(neighbourhood):
    points = np.argwhere(FIGURE_1).repeat(FIGURE_1[FIGURE_1 > 0], axis=0)
    method = tz.GT(bin_size=1, neighbourhood=neighbourhood)
    classes = tz.segment(points[None], method=method, features="raw").classes[0]
    expected = points[:, 1] > 2
    if neighbourhood == 12:  # the 20 reaches the 70, two bins away
        expected |= (points == (2, 2)).all(axis=1)
    assert same_partition(classes, expected)
    found = list(tz.clusters(points[None], method=method, features="raw"))
    assert [(c.peak, np.floor(c.mode).tolist()) for c in found] == [(93, [3, 4]), (65, [1, 1])]
    np.testing.assert_array_equal(found[0].mask[0], expected)


@pytest.mark.parametrize("number", range(1, 6))
def test_fsd_solves_each_problem_and_gt_does_not(number):
    for seed in range(4):
        image, truth = paper_problem(number, seed)
        fsd, gt = (tz.segment(image, method=method) for method in ("fsd", "gt"))
        assert matched_accuracy(fsd.classes, truth) > 0.999
        assert fsd.n_classes == truth.max() + 1
        if number in (1, 3):
            assert gt.n_classes == 2  # the whole foreground is one mode
        else:
            assert gt.n_classes == fsd.n_classes
            assert gt.n_regions > fsd.n_regions + 200  # the tails are scattered over the wrong class


@pytest.mark.parametrize("number", range(1, 6))
@pytest.mark.parametrize("size", [128, 300])
def test_fsd_on_the_reference_problems(number, size):
    problem = yardstick("problems").problem
    for seed in range(10):
        image, truth = problem(number, seed, size)
        result = tz.segment(image, method="fsd")
        assert matched_accuracy(result.classes, truth) >= (0.9999 if number < 3 else 0.999)
        assert result.n_classes == truth.max() + 1


@pytest.mark.parametrize("seed", range(3))
def test_the_stamp_has_cleaner_boundaries_by_fsd(seed):
    _, filtered, truth = stamp(seed)
    fsd, gt = (tz.segment(filtered, method=method) for method in ("fsd", "gt"))
    assert fsd.n_regions <= 9 < gt.n_regions / 5
    assert matched_accuracy(fsd.classes, truth) > matched_accuracy(gt.classes, truth)
    assert fsd.edges().sum() < 0.8 * gt.edges().sum()
    assert all((ring[0] == ring[-1]).all() for rings in fsd.boundaries().values() for ring in rings)


@pytest.mark.parametrize("seed", range(3))
def test_context_resolves_shadows_and_highlights(seed):
    photo, truth = shaded_balls(seed)
    fsd, gt = (tz.segment(photo, method=method, features="chromaticity") for method in ("fsd", "gt"))
    assert (fsd.n_classes, fsd.n_regions) == (5, 5)
    assert 1 - matched_accuracy(fsd.classes, truth) < (1 - matched_accuracy(gt.classes, truth)) / 2


def test_areas_apart_with_one_distribution_share_a_class():
    image = np.zeros((90, 150))
    image[10:80, 10:60], image[30:50, 90:130] = 100, 100
    result = tz.segment(np.random.default_rng(0).normal(image, image / 10), method="fsd")
    assert (result.n_regions, result.n_classes) == (3, 2)


@pytest.mark.parametrize(("other", "n_classes"), [(100.1, 2), (110.1, 3)])
def test_flat_areas_on_either_side_of_a_bins_edge_share_a_class(other, n_classes):
    image = np.zeros((90, 150))
    image[10:80, 10:60], image[30:50, 90:130] = 99.9, other
    result = tz.segment(image, method=tz.FSD(bin_size=10))
    assert (result.n_regions, result.n_classes) == (3, n_classes)


def test_small_sharp_patches_of_a_photo_are_regions():
    tiles = np.random.default_rng(0).permutation(np.argwhere(np.ones((7, 7, 7)))).reshape(49, 7, 3) * 40
    assert tz.segment(tiles.repeat(12, 0).repeat(12, 1), method="fsd").n_regions > 250


@pytest.mark.parametrize("shift", [0, 0.2, 0.5, 2])
def test_the_chi_square_test_agrees_with_scipy(shift):
    rng, bins = np.random.default_rng(1), np.arange(-2, 2.5, 0.5)
    first, second = (np.histogram(rng.normal(mean, 1, n), bins)[0] for mean, n in ((0, 3000), (shift, 300)))
    binning = Binning(Grid(*np.zeros((3, 1))), 1.0, None, np.zeros(1))
    models = new_models(np.arange(9)[:, None], binning, 1)
    models.tallied[:8], models.tally[1:] = np.arange(1, 9), first
    consistency._add_tally(models, 1, 8, first.sum())
    models.tally[1:] = second
    expected = chi2_contingency([first, second]).pvalue > 0.05
    assert consistency._passes_chi_square(models, 1, 8, second.sum()) == expected


@pytest.fixture
def bars():
    """Four noisy bars, from the widest to the narrowest."""
    truth = np.repeat([[1, 2, 3, 4]], [50, 35, 20, 10], axis=1).repeat(40, axis=0)
    return np.random.default_rng(0).normal(np.array([0, 120, 40, 200, 80])[truth], 3), truth


@both_methods
@pytest.mark.parametrize(
    ("stop", "kept"),
    [
        ({"max_regions": 2}, [1, 2]),
        ({"max_share": 0.5}, [1, 2]),
        ({"min_peak": 600, "bin_size": 8}, [1, 2]),
        ({"within": (70, 130)}, [1, 4]),
        ({"within": (500, 600)}, []),
    ],
)
def test_partial_segmentation(settings, stop, kept, bars):
    image, truth = bars
    result = tz.segment(image, method=settings(**stop))
    assert result.n_regions == len(kept)
    assert np.mean((result.regions > 0) == np.isin(truth, kept)) > 0.998


def test_regions_are_counted_as_the_rounds_add_them(monkeypatch):
    from terrazzo.methods.fsd.run import Run

    counts, count_regions = [], Run.count_regions

    def checked(run, last):
        counts.append(count_regions(run, last))
        assert counts[-1] == connected_components(run.classes)[0].max()
        return counts[-1]

    monkeypatch.setattr(Run, "count_regions", checked)
    rng = np.random.default_rng(0)
    image = rng.normal(rng.integers(0, 6, (12, 12, 2)).repeat(10, 0).repeat(10, 1) * 8, 1)
    assert tz.segment(image, method=tz.FSD(max_regions=100), features="raw").n_regions == 100
    assert len(set(counts)) > 10


def test_a_body_in_one_thick_slice_is_a_region():
    truth = np.zeros((5, 60, 60), int)
    truth[2, 15:45, 15:45] = 1
    volume = np.random.default_rng(0).normal(5 * truth, 1)
    thick = tz.segment(tz.Image(volume, channel_axis=None, spacing=(6, 1, 1)), method="fsd")
    assert thick.n_regions == 2
    assert np.mean(thick.classes[truth == 1] == 2) > 0.99
    assert tz.segment(volume, channel_axis=None, method="fsd").n_regions == 1  # in cubic voxels, a mere film


@both_methods
def test_clusters_come_by_salience(settings, bars):
    image, truth = bars
    found = list(tz.clusters(image, method=settings()))[:4]
    np.testing.assert_allclose([cluster.mode[0] for cluster in found], [120, 40, 200, 80], atol=6)
    for number, cluster in enumerate(found, start=1):
        assert np.mean(cluster.mask == (truth == number)) > 0.998


def test_clusters_are_found_only_when_asked_for(bars, monkeypatch):
    from terrazzo.methods.fsd import run

    calls, run_rounds = [], run.run_rounds
    monkeypatch.setattr(run, "run_rounds", lambda *state: calls.append(1) or run_rounds(*state))
    assert next(tz.clusters(bars[0])).size == pytest.approx(2000, abs=5)
    assert len(calls) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"bin_size": 0},
        {"bin_size": "big"},
        {"bin_size": (1, 2)},
        {"neighbourhood": 5},
        {"radius": 0.5},
        {"max_share": 2},
        {"within": (3, 1)},
        {"within": [(1, 2), (1, 2)]},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(tz.InputError, match=next(iter(settings))):
        tz.segment(np.eye(9), method=tz.FSD(**settings))


@pytest.mark.parametrize("number", range(1, 6))
def test_the_problems_as_colour_photos(number):
    image, truth = paper_problem(number, seed=1)
    assert matched_accuracy(tz.segment(np.dstack([image] * 3), method="fsd").classes, truth) > 0.999


def test_a_shaded_sky_is_joined_but_not_across_an_edge():
    rows, columns = np.indices((200, 300))
    truth = np.hypot(rows - 100, columns - 150) < 45
    sky = 90 + 12 * np.tanh((columns - 80) / 20) + 12 * np.tanh((columns - 220) / 20)
    photo = np.where(truth[..., None], (60, 110, 50), sky[..., None] * (1, 1.1, 1.5))
    photo = np.random.default_rng(0).normal(photo, 0.7).astype(np.uint8)
    assert same_partition(tz.segment(photo, method="fsd").regions, truth)
    assert tz.segment(photo, method="fsd", scale=0.1).n_regions > 2
