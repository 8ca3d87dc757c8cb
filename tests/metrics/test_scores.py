import numpy as np
import pytest
from results import patches
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn import metrics as peer
from support import shared, yardstick

from terrazzo import InputError, metrics
from terrazzo.core.edges import label_edges
from terrazzo.io.labels import read_labels

RNG = np.random.default_rng(0)
PAIRS = [
    (patches(seed=1), patches(seed=2, n_classes=6)),
    (patches(n_classes=40), np.roll(patches(n_classes=40), 1, axis=0)),
    (patches((6, 7, 8)), patches((6, 7, 8), smooth=2)),
    (RNG.integers(0, 300, (30, 30)), RNG.integers(0, 200, (30, 30))),
    (np.ones((5, 5), int), np.ones((5, 5), int)),
    (np.ones((5, 5), int), np.arange(25).reshape(5, 5)),
    (np.arange(25).reshape(5, 5), np.arange(25).reshape(5, 5).T),
]


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize(("result", "truth"), PAIRS)
def test_agrees_with_scikit_learn(result, truth):
    flat = truth.ravel(), result.ravel()
    table = peer.cluster.contingency_matrix(*flat)
    best = table[linear_sum_assignment(-table)].sum() / truth.size
    assert metrics.matched_accuracy(result, truth) == pytest.approx(best)
    assert metrics.rand_index(result, truth) == pytest.approx(peer.rand_score(*flat))
    assert metrics.adjusted_rand_index(result, truth) == pytest.approx(peer.adjusted_rand_score(*flat))
    expected = peer.normalized_mutual_info_score(*flat)
    assert metrics.normalised_mutual_information(result, truth) == pytest.approx(expected)


@pytest.mark.parametrize(("result", "truth"), PAIRS)
def test_agrees_with_the_yardstick(result, truth):
    reference = yardstick("scores")
    found = metrics.covering(result, truth), metrics.variation_of_information(result, truth)
    assert found == pytest.approx(reference.berkeley_row(result, [truth])[:3:2])
    counts = metrics.hoover_counts(result, truth, tolerance=0.6)
    assert (counts.correct, counts.true_regions) == reference.correct_regions(result, truth, 0.6)


def test_a_berkeley_summary_agrees_with_the_yardstick():
    reference = yardstick("scores")
    images = [read_labels(path) for path in sorted(shared("data/bsds/groundTruth/val").glob("*.mat"))[:3]]
    expected = reference.berkeley_summary(reference.berkeley_row(first, rest) for first, *rest in images)
    found = metrics.summarise(metrics.evaluate(first, rest) for first, *rest in images)
    assert (found.covering, found.pri, found.vi) == pytest.approx(tuple(expected.values()))


def test_covering_and_vi_by_hand():
    assert metrics.covering([[1, 1, 1, 1]], [[1, 1, 1, 2]]) == 3 / 4 * 3 / 4 + 1 / 4 * 1 / 4
    assert metrics.variation_of_information([[1, 1, 1, 1]], [[[1, 1, 2, 2]], [[1, 2, 3, 4]]]) == 1.5


def test_hoovers_five_cases():
    truth = np.repeat([1, 2, 2, 3, 4, 5, 5, 0, 0], 10)
    result = np.repeat([1, 2, 3, 4, 4, 0, 5, 5, 6], 10)
    assert metrics.hoover_counts(result, truth)._asdict() == {
        "true_regions": 5,
        "correct": 1,
        "over_segmented": 1,
        "under_segmented": 1,
        "missed": 1,
        "noise": 2,
    }


@pytest.mark.parametrize("tolerance", [0, 1, 2.5])
@pytest.mark.parametrize(("result", "truth"), PAIRS[:3])
def test_boundaries_match_as_many_pixels_as_an_assignment_can(result, truth, tolerance):
    near = cdist(np.argwhere(label_edges(result)), np.argwhere(label_edges(truth))) <= tolerance
    best = near[linear_sum_assignment(near, maximize=True)].sum()
    assert metrics.boundary_counts(result, truth, tolerance=tolerance) == (len(near), best, len(near.T), best)


def test_a_doubled_boundary_halves_precision_and_any_truth_may_confirm_one():
    def stripes(*cuts):
        return np.tile(np.searchsorted(cuts, np.arange(40)), (20, 1))

    doubled = metrics.boundary_counts(stripes(9, 11), stripes(10), tolerance=2)
    assert (doubled.precision, doubled.recall, doubled.f_score) == (0.5, 1, pytest.approx(2 / 3))
    several = metrics.boundary_counts(stripes(10, 20), [stripes(10), stripes(20, 30)])
    assert (several.precision, several.recall) == (1, pytest.approx(2 / 3))


def test_ways_to_leave_pixels_out_agree():
    result, truth = PAIRS[0]
    expected = metrics.evaluate(result, truth, ignore=0)
    assert expected.ari == pytest.approx(peer.adjusted_rand_score(truth[truth > 0], result[truth > 0]))
    assert metrics.evaluate(result, truth, mask=truth > 0) == expected
    assert metrics.evaluate(result, np.ma.masked_equal(truth, 0)) == expected
    assert metrics.evaluate(result, np.where(truth > 0, truth, np.nan)) == expected


def test_label_values_do_not_matter():
    result, truth = PAIRS[0]
    renamed = metrics.covering(result.astype(np.uint64) << 60, -truth.astype(float))
    assert renamed == pytest.approx(metrics.covering(result, truth))


def test_many_labels_need_no_dense_table():
    labels = np.arange(300_000).reshape(500, 600)
    assert metrics.matched_accuracy(labels, labels[::-1]) == metrics.covering(labels, labels[::-1]) == 1


@pytest.mark.parametrize(
    ("truths", "options", "message"),
    [
        ([[1, 2, 3]], {}, "shape"),
        ([], {}, "empty"),
        ([[0.5, 1]], {}, "fractions"),
        ([["a", "b"]], {}, "not an array of labels"),
        ([[1, 1]], {"ignore": 1}, "no pixel"),
        ([[1, 1]], {"mask": [True]}, "mask"),
        ([[1, 1]], {"region_tolerance": 0.5}, "above 0.5"),
        ([[1, 1]], {"boundary_tolerance": -1}, "distance"),
    ],
)
def test_bad_input(truths, options, message):
    with pytest.raises(InputError, match=message):
        metrics.evaluate([[1, 2]], truths, **options)
