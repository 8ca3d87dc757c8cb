"""What is computed from labels: components, tables and every score."""

import functools

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from skimage import measure
from skimage.metrics import contingency_table, variation_of_information
from sklearn import metrics as sklearn_metrics

import terrazzo as tz
from benchmarks.sweep import inputs
from benchmarks.sweep.case import NOT_LARGE, SIZES, Case, Job
from terrazzo.regions.components import partition_of

_PEERS = {
    "rand_index": ("scikit-learn Rand", sklearn_metrics.rand_score),
    "adjusted_rand_index": ("scikit-learn ARI", sklearn_metrics.adjusted_rand_score),
    "normalised_mutual_information": ("scikit-learn NMI", sklearn_metrics.normalized_mutual_info_score),
    "variation_of_information": ("scikit-image VI", variation_of_information),
}
_OTHER_SCORES = ("covering", "weighted_jaccard", "matched_accuracy", "hoover_counts", "boundary_counts")
_AT_LARGE = {"few_labels": ("adjusted_rand_index", "boundary_counts"), "many_labels": ("matched_accuracy",)}


@inputs.generated
def few_labels(size):
    """Two labellings of about a hundred regions."""
    shape = inputs.shape_of(size)
    return inputs.cells(shape, shape[0] / 8), inputs.cells(shape, shape[0] / 9, 2)


@inputs.generated
def many_labels(size):
    """Two labellings with a region for every 16 or 20 pixels: over a million at the largest size."""
    return inputs.cells(inputs.shape_of(size), 4), inputs.cells(inputs.shape_of(size), 4.5, 2)


def cases():
    for name in ("few_labels", "many_labels"):
        yield Case("components", name, functools.partial(_components, name))
        yield Case("table", name, functools.partial(_table, name))
        for score in (*_PEERS, *_OTHER_SCORES, "evaluate"):
            sizes = SIZES if score in _AT_LARGE[name] else NOT_LARGE
            yield Case(f"metrics.{score}", name, functools.partial(_score, score, name), sizes)


def _components(name, size, folder):
    classes = inputs.INPUTS[name](size)[0] % 7 + 1
    rivals = {"scikit-image label": lambda: measure.label(classes, connectivity=1)}
    return Job(lambda: partition_of(classes), classes, rivals)


def _table(name, size, folder):
    bands = inputs.scene(size)
    result = tz.Segmentation(tz.Image(bands), partition_of(inputs.INPUTS[name](size)[0]), {})

    def by_scipy():
        """Boxes, means and deviations, which is less than the table holds."""
        labels, index = result.regions, np.arange(1, result.n_regions + 1)
        return ndimage.find_objects(labels), [
            (ndimage.mean(band, labels, index), ndimage.standard_deviation(band, labels, index))
            for band in np.moveaxis(bands, -1, 0)
        ]

    return Job(result.table, bands, {"SciPy ndimage": by_scipy})


def _score(score, name, size, folder):
    result, truth = inputs.INPUTS[name](size)
    flat = truth.ravel(), result.ravel()
    if score in _PEERS:
        rivals = {_PEERS[score][0]: functools.partial(_PEERS[score][1], *flat)}
    elif score == "matched_accuracy" and name == "few_labels":
        rivals = {"SciPy assignment": lambda: linear_sum_assignment(contingency_table(*flat).toarray(), True)}
    elif score in ("covering", "weighted_jaccard", "hoover_counts"):
        rivals = {"scikit-image contingency table alone": lambda: contingency_table(*flat)}
    else:
        rivals = {}
    return Job(lambda: getattr(tz.metrics, score)(result, truth), result, rivals)
