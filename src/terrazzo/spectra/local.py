"""Locally weighted regression: a linear map around each of many colours, blended by nearness.

Each map minimises the spectra's errors and not their squares, so one odd dye does not bend it.
"""

import numpy as np

from terrazzo.core.arrays import Array

_WIDTHS = (0.125, 0.25, 0.5, 1.0, 2.0)  # times the median distance between training colours
_MOST_MAPS = 300
_BRIGHTNESS = 0.6  # its weight beside chromaticity
_ROUNDS = 4
_SMALL_ERROR = 0.005  # of reflectance; smaller ones count by their squares
_DARK = 0.05  # of white; darker samples gain no more weight
_BLOCK = 256


def fit_local(responses: Array, spectra: Array) -> tuple[Array, float, Array]:
    """The anchors, the width that predicts left-out samples best, and the maps one below another."""
    chosen = np.linspace(0, len(responses) - 1, min(len(responses), _MOST_MAPS)).astype(int)
    colours = _colours(responses)
    squares = _squared_distances(colours[chosen], colours)
    usual = float(np.median(squares[squares > 1e-12])) ** 0.5 if squares.max() > 1e-12 else 1.0
    left_out = squares.copy()
    left_out[np.arange(len(chosen)), chosen] = np.inf

    def error(width: float) -> float:
        maps = _maps(responses, spectra, left_out / width**2)
        return float(_errors(np.einsum("nc,ncb->nb", responses[chosen], maps), spectra[chosen]).mean())

    width = min((share * usual for share in _WIDTHS), key=error)
    return colours[chosen], width, np.concatenate(_maps(responses, spectra, squares / width**2))


def predict_local(responses: Array, anchors: Array, width: float, maps: Array) -> Array:
    outputs = np.empty((len(responses), maps.shape[1]))
    for start in range(0, len(responses), _BLOCK):  # so that the weights stay in cache
        part = responses[start : start + _BLOCK]
        weights = np.square(_nearness(_squared_distances(_colours(part) / width, anchors / width)))
        blended = (weights @ maps.reshape(len(anchors), -1)).reshape(*part.shape, -1)
        outputs[start : start + _BLOCK] = np.einsum(
            "nc,ncb->nb", part / weights.sum(axis=1)[:, None], blended
        )
    return outputs


def _colours(responses: Array) -> Array:
    """Chromaticity and brightness, both from square roots, which space them about as the eye does."""
    roots = np.sqrt(np.maximum(responses, 0))
    lengths = np.linalg.norm(roots, axis=1, keepdims=True) + 1e-12
    return np.hstack([roots / lengths, _BRIGHTNESS * lengths / roots.shape[1] ** 0.5])


def _squared_distances(first: Array, second: Array) -> Array:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(first, second, "sqeuclidean"))


def _nearness(squares: Array) -> Array:
    """Its tail is long, so that a colour far from all samples gets about the global map."""
    return np.asarray(np.square(1 / (1 + squares)))


def _errors(estimates: Array, spectra: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(np.square(estimates - spectra), axis=-1)))


def _maps(responses: Array, spectra: Array, squares: Array) -> Array:
    """(anchors, channels, bands), by reweighted least squares, from (anchors, samples) squared distances."""
    channels = responses.shape[1]
    own, cross = (np.einsum("nc,nb->ncb", responses, rows) for rows in (responses, spectra))
    weights = nearness = _nearness(squares) / (np.linalg.norm(responses, axis=1) + _DARK)
    for _ in range(_ROUNDS):
        grams = np.tensordot(weights, own, 1)
        grams += (1e-9 * np.trace(grams, axis1=1, axis2=2)[:, None, None] + 1e-30) * np.eye(channels)
        maps = np.linalg.solve(grams, np.tensordot(weights, cross, 1))
        weights = nearness / (np.array([_errors(responses @ one, spectra) for one in maps]) + _SMALL_ERROR)
    return np.asarray(maps)
