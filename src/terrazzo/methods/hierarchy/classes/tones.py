"""A given number of classes, each a range of pixel values, as for nuclei, tissues or mingled materials."""

from typing import NamedTuple

import numpy as np

from terrazzo.clustering.groups import group_means, group_medians
from terrazzo.clustering.kmeans import fit_centres, nearest_centre
from terrazzo.core.arrays import Array, Labels
from terrazzo.core.jit import kernel
from terrazzo.core.threads import map_spans
from terrazzo.methods.hierarchy.classes.areas import FLAT
from terrazzo.methods.hierarchy.classes.blends import purest

f32 = np.float32
_ROUNDS, _MATERIAL_ROUNDS = 20, 6
_SAMPLE = 8192
_BLOCK = 256
_OWN_SPREAD = 0.12  # the power of a class's own variance in its distance: wide classes reach a little further
_PRIOR = 1.2  # above 1, since the variance around the nearest centre is less than the true one
_USUAL_SQUARE = 0.455  # the median square of a standard normal value
_SPARE_CENTRES = (3, 6, 9, 12)  # one try with each


class Tones(NamedTuple):
    """A pixel's cost in a class is `sharpness * sum(weights * (pixel - centre) ** 2) + rarity`, in nats."""

    centres: Array
    weights: Array
    sharpness: Array
    rarity: Array

    @classmethod
    def of(cls, pixels: Array, classes: Labels, centres: Array) -> "Tones":
        """Medians throughout, so that a class's bright tail moves nothing. Unseen classes keep `centres`."""
        sizes, centres = np.bincount(classes, minlength=len(centres)), group_medians(pixels, classes, centres)
        squares = (pixels - centres[classes]) ** 2
        weights = 0.5 / (np.median(squares, axis=0) / _USUAL_SQUARE + FLAT)
        spreads = (np.bincount(classes, squares @ weights, len(sizes)) + 1) / (sizes + 1) + 0.1
        rarity = -_PRIOR * np.log((sizes + 1) / len(classes))
        parts = centres, weights, spreads**-_OWN_SPREAD, rarity
        return cls(*(np.ascontiguousarray(part, f32) for part in parts))

    @classmethod
    def around(cls, centres: Array, variances: Array | float) -> "Tones":
        """Equally likely classes, which share these variances of the channels."""
        weights, ones = np.full(centres.shape[1], 0.5 / variances, f32), np.ones(len(centres), f32)
        return cls(np.ascontiguousarray(centres, f32), weights, ones, 0 * ones)

    def label(self, points: Array) -> Labels:
        """The cheapest class, from 0, of each of (channels, n) points."""
        classes = np.empty(points.shape[1], np.int32)
        blocks, work = -(-len(classes) // _BLOCK), self.centres.size + 32
        map_spans(_label, blocks, work, np.require(points, f32, ["C", "W"]), self, classes)
        return classes


def fit_tones(pixels: Array, k: int, seed: int) -> Tones:
    """At most `k` classes of (n, channels) pixels: k-means, then medians and the classes' shares."""
    pixels = _thinned(pixels, k)
    planar = np.ascontiguousarray(pixels.T, f32)
    centres = fit_centres(planar[:, :: 1 + len(pixels) // max(4096, 8 * k)], k, seed=seed, restarts=6)
    tones = Tones.around(centres, FLAT)
    classes = tones.label(planar)
    for _ in range(_ROUNDS):
        refined = Tones.of(pixels, classes, tones.centres)
        before, classes = classes, refined.label(planar)
        if np.bincount(classes, minlength=len(centres)).min() == 0:
            break
        tones = refined
        if np.count_nonzero(before != classes) <= len(classes) // 1000:
            break
    return tones


def fit_materials(pairs: Array, k: int, seed: int) -> tuple[Array, Tones]:
    """At most `k` classes of (2, n, channels) neighbouring spectra: axes, and the tones of `pixel @ axes`.

    k-means alone would spend classes on mixtures, and on whatever varies most within a material.
    """
    pixels, steps = _thinned(pairs[0], k), _thinned(pairs[1] - pairs[0], k)
    axes = _whitening(steps / 2**0.5, 0.5)  # all the way would promote whatever is faint but smooth
    spares = _SPARE_CENTRES if k <= len(axes) + 1 else [0]  # among more, any material is a mixture of others
    fits = [_materials_from(pixels, axes, k, spare, seed) for spare in spares]
    return max(fits, key=lambda fit: np.linalg.slogdet(fit[0])[1])  # the classes of the least volume


def _materials_from(pixels: Array, axes: Array, k: int, spare: int, seed: int) -> tuple[Array, Tones]:
    """k-means with `spare` centres for the mixtures, which are dropped; then Gaussians of one covariance."""
    points = (pixels @ axes).T
    centres = fit_centres(points, k + spare, seed=seed, restarts=2)
    centres = purest(centres, np.bincount(nearest_centre(points, centres), minlength=len(centres)), k)
    for _ in range(_MATERIAL_ROUNDS):
        classes = nearest_centre((pixels @ axes).T, centres)
        if np.bincount(classes, minlength=len(centres)).min() == 0:
            break
        means = group_means(pixels, classes)
        axes = _whitening(pixels - means[classes], 1.0)
        centres = means @ axes
    return axes, Tones.around(centres, 1.0)


def least_gap(centres: Array) -> float:
    """The distance between the nearest two; 0 if there is only one."""
    gaps = [np.linalg.norm(centres[:i] - centres[i], axis=1).min() for i in range(1, len(centres))]
    return float(min(gaps, default=0.0))


def _thinned(pixels: Array, k: int) -> Array:
    return pixels[:: max(1, len(pixels) // max(_SAMPLE // min(pixels.shape[1], 4), 8 * k))]


def _whitening(residuals: Array, power: float) -> Array:
    """(channels, axes), along which the residuals are uncorrelated and, at a power of 1, of variance 1."""
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    return np.asarray(axes * (np.maximum(variances, 0) + FLAT) ** (-power / 2))


@kernel
def _label(points: Array, tones: Tones, classes: Labels, start: int, stop: int) -> None:
    centres, weights, sharpness, rarity = tones
    totals, least = np.empty(_BLOCK, f32), np.empty(_BLOCK, f32)
    for first in range(start * _BLOCK, stop * _BLOCK, _BLOCK):
        best = classes[first : first + _BLOCK]
        for i in range(len(best)):
            least[i], best[i] = np.inf, 0
        for index in range(len(centres)):
            for i in range(len(best)):
                totals[i] = rarity[index]
            for channel in range(len(weights)):
                row, centre = points[channel, first:], centres[index, channel]
                weight = sharpness[index] * weights[channel]
                for i in range(len(best)):
                    totals[i] += weight * (row[i] - centre) ** 2
            for i in range(len(best)):
                best[i] ^= (best[i] ^ np.int32(index)) & -np.int32(totals[i] < least[i])
                least[i] = min(totals[i], least[i])
