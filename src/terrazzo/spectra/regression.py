"""Regressions from responses to spectra. Each is a weighted sum of terms computed from a response."""

import itertools
from dataclasses import dataclass

import numpy as np

from terrazzo.core.arrays import Array
from terrazzo.spectra.local import fit_local, predict_local

METHODS = ("pseudo-inverse", "root-polynomial", "kernel", "local")

_WIDTHS = (0.5, 1.0, 2.0, 4.0, 8.0)  # times the median distance between training responses
_RIDGES = 10.0 ** np.arange(-8, 0, 0.5)
_LINEAR_PRIOR = 100.0  # the variance of the kernel's linear part, which carries on beyond the training set
_MOST_SAMPLES = 1300  # for "local", and for the kernel, whose time is cubic in them


@dataclass(frozen=True, eq=False)
class Regression:
    """`terms(responses) @ weights`. For "kernel" and "local", the terms hang on distances from `anchors`."""

    method: str
    anchors: Array
    width: float
    weights: Array

    def predict(self, responses: Array) -> Array:
        """(n, outputs) from linear (n, channels)."""
        if self.method == "local":
            return predict_local(responses, self.anchors, self.width, self.weights)
        if self.method != "kernel":
            outputs: Array = _terms(self.method, responses) @ self.weights
            return outputs
        from scipy.spatial.distance import cdist

        channels = responses.shape[1]
        outputs = responses @ self.weights[:channels]
        for start in range(0, len(responses), 256):  # so that the kernel's values stay in cache
            part = slice(start, start + 256)
            distances = cdist(_roots(responses[part]) / self.width, self.anchors / self.width)
            outputs[part] += _matern(distances) @ self.weights[channels:]
        return outputs


def fit_regression(method: str, responses: Array, spectra: Array) -> Regression:
    kept = np.linspace(0, len(responses) - 1, min(len(responses), _MOST_SAMPLES)).astype(int)
    if method == "local":
        return Regression(method, *fit_local(responses[kept], spectra[kept]))
    if method == "kernel":
        return _fit_kernel(responses[kept], spectra[kept])
    terms = _terms(method, responses)
    if method == "pseudo-inverse":
        weights = np.linalg.pinv(terms) @ spectra
    else:  # root terms are nearly collinear, and many channels give more terms than samples
        weights = terms.T @ _best_ridge(*_eigen_of_gram(terms), spectra)[1]
    return Regression(method, np.empty((0, responses.shape[1])), 0.0, weights)


def representatives(responses: Array, spectra: Array, count: int) -> Array:
    """Indices of samples, each added because it most lowers a linear estimate's error on the whole set."""
    inverse = np.eye(responses.shape[1]) / (1e-6 * (responses**2).mean())
    gram, residuals = responses.T @ responses, spectra.copy()
    chosen: list[int] = []
    for _ in range(min(count, len(responses))):
        # Adding sample i changes the weights by the outer product of gains[i] and residuals[i].
        pulls = responses @ inverse
        gains = pulls / (1 + (pulls * responses).sum(axis=1, keepdims=True))
        change = ((gains @ gram) * gains).sum(axis=1) * (residuals**2).sum(axis=1)
        change -= 2 * ((gains @ (responses.T @ residuals)) * residuals).sum(axis=1)
        change[chosen] = np.inf
        chosen.append(best := int(change.argmin()))
        residuals -= np.outer(responses @ gains[best], residuals[best])
        inverse -= np.outer(gains[best], pulls[best])
    return np.array(chosen)


def _roots(responses: Array) -> Array:
    roots: Array = np.sqrt(np.maximum(responses, 0))
    return roots


def _terms(method: str, responses: Array) -> Array:
    """Root-polynomial terms (Finlayson, Mackiewicz and Hurlbert) scale with exposure, as responses do."""
    if method == "pseudo-inverse" or responses.shape[1] == 1:
        return responses
    first, second = np.array(list(itertools.combinations(range(responses.shape[1]), 2))).T
    roots = _roots(responses)
    return np.hstack([responses, roots[:, first] * roots[:, second]])


def _matern(distances: Array) -> Array:
    values: Array = (1 + distances) * np.exp(-distances)
    return values


def _fit_kernel(responses: Array, spectra: Array) -> Regression:
    """Kernel ridge regression, with the width and ridge that predict left-out samples best."""
    from scipy.spatial.distance import cdist

    anchors = _roots(responses)
    distances = cdist(anchors, anchors)
    usual = float(np.median(distances[distances > 0])) if distances.any() else 1.0
    prior = _LINEAR_PRIOR / (responses**2).mean()
    linear = prior * responses @ responses.T
    fits = [
        (*_best_ridge(*np.linalg.eigh(_matern(distances / width) + linear), spectra), width)
        for width in np.multiply(_WIDTHS, usual).tolist()
    ]
    _, duals, width = min(fits, key=lambda fit: fit[0])
    return Regression("kernel", anchors, width, np.vstack([prior * responses.T @ duals, duals]))


def _eigen_of_gram(terms: Array) -> tuple[Array, Array]:
    vectors, singular, _ = np.linalg.svd(terms, full_matrices=False)
    return singular**2, vectors


def _best_ridge(values: Array, vectors: Array, spectra: Array) -> tuple[float, Array]:
    """The leave-one-out error and dual weights of the best ridge, from a Gram matrix's leading eigenpairs."""
    projected, squares = vectors.T @ spectra, vectors**2
    fits = []
    for ridge in _RIDGES:
        fitted = values / (values + ridge)
        misses = spectra - vectors @ (fitted[:, None] * projected)
        left_out = misses / np.maximum(1 - squares @ fitted, 1e-12)[:, None]
        fits.append((float(np.sqrt((left_out**2).mean(axis=1)).mean()), ridge))
    error, ridge = min(fits)
    return error, vectors @ (projected / (values + ridge)[:, None])
