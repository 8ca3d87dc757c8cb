import numpy as np
import pytest
import skimage.data
import tifffile
from results import run
from scipy import ndimage
from support import same_partition, shared, yardstick

import terrazzo as tz
from terrazzo.methods.hierarchy.classes.areas import prototypes_of
from terrazzo.methods.hierarchy.classes.blends import purest
from terrazzo.methods.hierarchy.classes.gaussians import entropy_in_place
from terrazzo.methods.hierarchy.classes.lighting import Lighting
from terrazzo.methods.hierarchy.classes.tones import Tones
from terrazzo.metrics import matched_accuracy


def noisy(values, deviation, seed=0):
    return np.random.default_rng(seed).normal(values, deviation)


def tiles(kinds, side):
    return np.array(kinds).repeat(side, axis=0).repeat(side, axis=1)


def nuclei(gains):
    """Blurred discs of these brightnesses, and their true mask."""
    rows, columns = np.mgrid[:160, :160]
    discs = np.hypot(rows % 40 - 20, columns % 40 - 20) < 9
    glow = ndimage.gaussian_filter(discs * tiles(np.resize(gains, (4, 4)), 40).astype(float), 1.5)
    return noisy(10 + glow, 1), discs


def test_regions_that_lie_apart_share_a_class():
    truth = tiles([[0, 1, 2], [2, 0, 1], [1, 2, 0]], 40)
    result = tz.segment(noisy(40 * truth, 6))
    assert result.n_regions > result.n_classes == 3
    assert matched_accuracy(result.classes, truth) > 0.995


def test_equal_means_with_unequal_spreads_are_two_classes():
    mask = np.arange(200) % 50 > 3
    truth = tiles([[0, 1, 0, 1]], 50)
    result = tz.segment(noisy(100, np.where(truth, 20, 3)), mask=np.broadcast_to(mask, truth.shape))
    assert same_partition(result.classes[:, mask], truth[:, mask])


def test_every_patch_of_a_clean_chart_is_a_class():
    truth = tiles(np.arange(64).reshape(8, 8), 16)
    colours = (np.transpose(np.unravel_index(np.arange(64), (4, 4, 4))) * 60 + 40).astype(np.uint8)
    result = tz.segment(colours[truth])
    assert result.n_classes == result.n_regions > 56


def test_thousands_of_fields_that_vary_without_gaps_make_a_few_classes():
    fields = np.random.default_rng(0).uniform(20, 200, (50, 50, 4))
    mask = tiles(np.ones((50, 50), bool), 8) & (np.mgrid[:400, :400] % 8 > 0).all(axis=0)
    result = tz.segment(noisy(tiles(fields, 8), 1), mask=mask)
    assert result.n_regions >= 2500
    assert 4 <= result.n_classes <= 100


def test_a_point_too_rare_for_the_sample_gets_its_own_prototype():
    points = np.random.default_rng(0).normal(size=(50_000, 2))
    points[12_345] = 60
    sets = prototypes_of(points, np.ones(len(points)), 32, 0)
    assert np.count_nonzero(sets == sets[12_345]) == 1


def test_entropy_is_half_the_log_determinant():
    covariance = np.cov(np.random.default_rng(0).normal(size=(5, 20)))
    assert entropy_in_place(covariance.copy()) == pytest.approx(np.linalg.slogdet(covariance)[1] / 2)


@pytest.mark.parametrize(
    ("number", "k"), [(1, None), (2, None), (3, None), (4, None), (1, 3), (3, 4), (5, 4)]
)
def test_the_papers_problems(number, k):
    image, truth = yardstick("problems").problem(number, seed=7)
    assert matched_accuracy(tz.segment(image, n_classes=k).classes, truth) >= 0.998


def test_dim_and_bright_objects_are_both_outlined_halfway_up():
    image, truth = nuclei([100, 200, 140])
    found = tz.segment(image, n_classes=2).classes == 2
    assert (found & truth).sum() / (found | truth).sum() > 0.92


@pytest.mark.parametrize(
    "seen",
    [
        lambda values, dome: (values + 100) * (1 - dome),
        lambda values, dome: values + 300 * dome,
        lambda values, dome: np.dstack([(250 - values) * (1 - dome) * tint for tint in (1, 0.9, 0.8)]),
    ],
    ids=["vignette", "haze", "shaded colour page"],
)
def test_strongly_uneven_light_is_undone(seen):
    image, truth = nuclei([120])
    rows, columns = np.mgrid[:160, :160] / 160
    classes = tz.segment(seen(image, (rows - 0.3) ** 2 + 0.5 * (columns - 0.6) ** 2), n_classes=2).classes
    assert matched_accuracy(classes, truth) > 0.98


def test_a_window_is_evened_as_its_pixels_are():
    rng = np.random.default_rng(0)
    box, degrees = np.array([[0, 0, 0], [19, 29, 39]]), rng.integers(0, 4, (6, 3))
    lighting = Lighting(box, degrees, rng.normal(size=6), np.array([1.0, 0.5]), np.array([0.1, -0.2]))
    planes, corner = rng.normal(size=(2, 3, 4, 5)).astype(np.float32), (7, 20, 11)
    expected, _ = lighting.corrected(planes.reshape(2, -1).T, np.argwhere(np.ones((3, 4, 5))) + corner)
    np.testing.assert_allclose(lighting.evened(planes, corner).reshape(2, -1).T, expected, atol=1e-5)


def test_a_ramp_is_cut_into_bands_and_not_flattened():
    assert tz.segment(noisy(np.mgrid[:200, :200][1], 1), n_classes=3).n_regions < 10


@pytest.mark.parametrize("name", ["camera", "coins"])
@pytest.mark.parametrize("k", [3, 5])
def test_a_grey_photo_is_not_speckled(name, k):
    assert tz.segment(getattr(skimage.data, name)(), n_classes=k).n_regions < 100


def test_materials_that_mingle_are_told_apart_pixel_by_pixel():
    rng = np.random.default_rng(0)
    shares = np.exp(20 * ndimage.gaussian_filter(rng.normal(size=(100, 100, 4)), (1.5, 1.5, 0)))
    cube = noisy(shares / shares.sum(axis=-1, keepdims=True) @ rng.uniform(20, 100, (4, 30)), 0.5)
    assert matched_accuracy(tz.segment(cube, n_classes=4).classes, shares.argmax(axis=-1)) > 0.9


def test_the_centres_that_are_kept_are_those_that_others_mix():
    corners = np.array([[0.0, 0], [10, 0], [0, 10]])
    centres = np.vstack([[[5, 0.1], [4, 6], [0, 2]], corners])
    np.testing.assert_array_equal(purest(centres, np.array([30, 30, 30, 10, 10, 10]), 3), corners)


def test_tones_label_as_their_costs_say():
    rng = np.random.default_rng(0)
    tones = Tones(*(rng.uniform(0.5, 2, shape).astype(np.float32) for shape in [(5, 3), 3, 5, 5]))
    points = rng.normal(1, 1, (700, 3))
    costs = tones.sharpness * ((points[:, None] - tones.centres) ** 2 @ tones.weights) + tones.rarity
    np.testing.assert_array_equal(tones.label(points.T), costs.argmin(axis=1))


def test_textures_give_areas_and_not_speckle():
    truth = tiles([[0, 1], [1, 0]], 96)
    rows, columns = np.mgrid[:192, :192]
    result = tz.segment(noisy(30 * np.sin(np.where(truth, rows, columns)), 5), n_classes=2)
    assert matched_accuracy(result.classes, truth) > 0.8
    assert result.n_regions < 20


@pytest.mark.parametrize("k", [1, 2, 7, 100])
@pytest.mark.parametrize("options", [{}, {"n_regions": 150}, {"min_size": 12}, {"scale": 8}], ids=str)
def test_counts_are_exact(k, options):
    image = ndimage.gaussian_filter(noisy(np.zeros((160, 160, 4)), 1), (1.5, 1.5, 0))
    result = tz.segment(image, n_classes=k, **options)
    assert np.array_equal(np.unique(result.classes), np.arange(1, k + 1))
    assert result.n_regions == options.get("n_regions", result.n_regions)
    assert np.bincount(result.regions.ravel())[1:].min() >= options.get("min_size", 1)


def test_there_are_never_more_classes_than_values_and_a_lone_pixel_is_one():
    image = tiles([[0, 50], [50, 100]], 150)
    image[7, 9] = 3
    assert same_partition(tz.segment(image, n_classes=6).classes, image)


def test_a_larger_scale_gives_fewer_regions():
    tree = tz.segment(noisy(ndimage.gaussian_filter(noisy(np.zeros((200, 200)), 1), 3), 0.02))
    counts = [tree.cut(n_classes=3, scale=scale).n_regions for scale in (0.25, 1, 6)]
    assert counts[0] > counts[1] > counts[2]


def test_quality_on_nuclei_does_not_slip():
    scores = []
    for path in sorted(shared("data/grey/nuclei").glob("*_label.png"))[1::3]:
        classes = tz.segment(str(path).replace("_label", ""), n_classes=2).classes
        scores.append(yardstick("scores").foreground_jaccard(classes, tz.read(path).data))
    assert np.mean(scores) > 0.82


def test_quality_on_a_brain_does_not_slip():
    brain = np.load(shared("data/volumes/brainweb_2mm.npz"))
    inside = brain["labels"] > 0
    classes = tz.segment(brain["t1"], mask=inside, channel_axis=None, n_classes=3).classes
    assert matched_accuracy(classes[inside], brain["labels"][inside]) > 0.915
    biased = brain["t1"] * np.linspace(0.4, 1.1, inside.shape[2])
    classes = tz.segment(biased, mask=inside, channel_axis=None, n_classes=3).classes
    assert matched_accuracy(classes[inside], brain["labels"][inside]) > 0.88
    classes = tz.segment(brain["t1"][45], mask=inside[45], n_classes=3).classes
    assert matched_accuracy(classes[inside[45]], brain["labels"][45][inside[45]]) > 0.88


@pytest.fixture(scope="module")
def ball():
    """A ball with a core, in voxels twice as deep as they are wide."""
    z, y, x = np.mgrid[:24, :48, :48]
    truth = np.digitize(np.sqrt((2 * z - 23) ** 2 + (y - 23.5) ** 2 + (x - 23.5) ** 2), [11, 19])
    return noisy(200 - 70 * truth, 6).astype(np.float32), truth


@pytest.mark.parametrize("method", ["hierarchy", "fsd", "gt", "kmeans", "spectral"])
def test_a_stack_is_segmented_whole_and_keeps_its_spacing(method, ball, tmp_path):
    volume, truth = ball
    tags = {"axes": "ZYX", "spacing": 1.0, "unit": "um"}
    tifffile.imwrite(tmp_path / "ball.tif", volume, imagej=True, resolution=(2, 2), metadata=tags)

    done = run("segment", tmp_path / "ball.tif", "-o", tmp_path / "out", "--method", method, "--n-classes", 3)

    assert done.exit_code == 0
    written = tz.read(tmp_path / "out/classes.tif")
    assert written.spacing == pytest.approx((1, 0.5, 0.5))
    assert matched_accuracy(written.data, truth) > 0.98
    image = tz.Image(volume, channel_axis=None, spacing=(1, 0.5, 0.5))
    np.testing.assert_array_equal(tz.segment(image, method=method, n_classes=3).classes, written.data)


def test_noise_as_large_as_half_the_contrast_is_cleared_from_a_volume(ball):
    truth = ball[1]
    assert (
        matched_accuracy(tz.segment(noisy(2 * truth, 1), channel_axis=None, n_classes=3).classes, truth)
        > 0.93
    )
